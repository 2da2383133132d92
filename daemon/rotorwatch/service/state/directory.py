"""The state directory: its lock, the gateway's identity, and the sockets in it."""

import fcntl
import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from rotorwatch.errors import InputError
from rotorwatch.files import write_atomically

DATABASE = "state.db"
CONTROL_SOCKET = "control.sock"
WORKER_SOCKET = "worker.sock"

_MAX_SOCKET_PATH_BYTES = 100


@contextmanager
def locked(state_dir: Path) -> Iterator[None]:
    """Be the only writer. The kernel lifts the lock however the process ends."""
    try:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        descriptor = os.open(state_dir, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{state_dir}: unusable as state_dir: {error.strerror}") from None
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"{state_dir}: another rotorwatch is already running on this state_dir"
            ) from None
        yield
    finally:
        os.close(descriptor)


def identity(state_dir: Path) -> str:
    """Twelve hex digits that outlast restarts. Host names would not do: gateways share them."""
    seed = state_dir / "identity"
    if not seed.exists():
        write_atomically(seed, secrets.token_hex().encode())
    return hashlib.sha256(seed.read_bytes() + bytes(state_dir.resolve())).hexdigest()[:12]


@cache
def socket_path(state_dir: Path, name: str) -> str:
    """A path to a socket that fits a socket address, however deep the directory lies."""
    if len(bytes(state_dir / name)) <= _MAX_SOCKET_PATH_BYTES:
        return str(state_dir / name)
    return f"/proc/self/fd/{os.open(state_dir, os.O_RDONLY)}/{name}"
