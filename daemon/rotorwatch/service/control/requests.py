"""What commands ask of a running daemon. This imports little, so that they start fast.

The socket is a file in the state directory, so only local users in the daemon's group reach it.
"""

import socket
from pathlib import Path
from typing import TypeAlias

import msgspec
import zmq
from msgspec import Struct

from rotorwatch.errors import InputError
from rotorwatch.service.state.directory import CONTROL_SOCKET, socket_path

_ANSWER_SECONDS = 30


class Status(Struct, tag=True):
    sensor: str | None = None
    json: bool = False


class Ack(Struct, tag=True):
    sensor: str
    shelve_seconds: float | None = None


class Feedback(Struct, tag=True):
    sensor: str
    label: str | None = None
    alarm_id: str | None = None


class Rebaseline(Struct, tag=True):
    sensor: str
    reason: str = ""


class Rollback(Struct, tag=True):
    sensor: str


class Forget(Struct, tag=True):
    sensor: str


class Save(Struct, tag=True):
    """Bring the store up to date."""


Request: TypeAlias = Status | Ack | Feedback | Rebaseline | Rollback | Forget | Save


class Reply(Struct):
    text: str
    refused: bool = False


def is_running(state_dir: Path) -> bool:
    """ZeroMQ would wait for a daemon to appear, and say nothing of permissions."""
    try:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.connect(socket_path(state_dir, CONTROL_SOCKET))
    except PermissionError:
        raise InputError(
            f"{state_dir}: permission denied; only the daemon's user and group may control it"
        ) from None
    except OSError:
        return False
    return True


def ask(state_dir: Path, request: Request) -> str:
    """The daemon's answer, ready to print. Raises `InputError` if it refuses."""
    if not is_running(state_dir):
        raise InputError(f"no daemon is running on {state_dir}")
    try:
        question = msgspec.msgpack.encode(request)
    except UnicodeEncodeError:
        raise InputError("an argument is not valid UTF-8 text") from None
    with zmq.Context() as context, context.socket(zmq.REQ) as channel:
        channel.linger = 0
        channel.connect(f"ipc://{socket_path(state_dir, CONTROL_SOCKET)}")
        channel.send(question)
        if not channel.poll(1000 * _ANSWER_SECONDS):
            raise InputError(f"the daemon on {state_dir} gave no answer in {_ANSWER_SECONDS} s")
        reply = msgspec.msgpack.decode(channel.recv(), type=Reply)
    if reply.refused:
        raise InputError(reply.text)
    return reply.text
