"""The config file as plain tables. This imports little, so that control commands start fast."""

import os
import tomllib
from pathlib import Path
from typing import Any

from rotorwatch.errors import InputError

MAX_CONFIG_BYTES = 10_000_000


def read_tables(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path}: a config may hold at most {MAX_CONFIG_BYTES // 10**6} MB")
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: TOML must be saved as UTF-8, and this is not") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: it is not valid TOML: {error}") from None


def resolve(written: str, config_path: Path) -> Path:
    """A path in a config, which is relative to the config's folder."""
    return config_path.absolute().parent / os.path.expanduser(written)  # noqa: PTH111 - never raises


def default_state_dir() -> Path:
    return Path(os.environ.get("STATE_DIRECTORY", "/var/lib/rotorwatch"))


def state_dir_of(config_path: Path) -> Path:
    written = read_tables(config_path).get("state_dir", str(default_state_dir()))
    if not isinstance(written, str):
        raise InputError(f"{config_path}: state_dir must be a path in quotes")
    return resolve(written, config_path)
