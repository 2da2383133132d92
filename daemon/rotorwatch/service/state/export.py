"""One file that holds all that a gateway has gathered: its backup, and the input of `retrain`."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from rotorwatch.errors import InputError
from rotorwatch.monitor.messages import Alarm, Waveform, WaveformKind
from rotorwatch.service.state.directory import DATABASE, locked
from rotorwatch.service.state.store import Store
from rotorwatch.signals.kinematics import Kinematics


class ExportedSensor(Struct, frozen=True, eq=False):
    """A sensor's alarms with their feedback, and its kept waveforms, oldest first by kind."""

    name: str
    machine: str | None
    kinematics: Kinematics
    alarms: list[Alarm]
    waveforms: list[Waveform]


def read_export(
    path: Path, kinds: tuple[WaveformKind, ...] = ("baseline", "alarm")
) -> list[ExportedSensor]:
    with closing(_open(path)) as store:
        return [
            ExportedSensor(
                saved.name,
                saved.machine,
                saved.kinematics,
                saved.alarms,
                [waveform for kind in kinds for waveform in store.waveforms(saved.name, kind)],
            )
            for saved in store.sensors()
        ]


def write_export(state_dir: Path, path: Path) -> None:
    if path.resolve().parent == state_dir.resolve():
        raise InputError(f"{path}: keep an export outside the state_dir that it backs up")
    if os.path.exists(path) and not _is_replaceable(path):  # noqa: PTH110 - never raises
        raise InputError(f"{path} exists and is not an export: choose another name")
    with closing(_open(state_dir / DATABASE)) as store:
        try:
            with TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, DATABASE)
                store.copy_to(draft)
                with draft.open("rb") as file:
                    os.fsync(file.fileno())
                draft.replace(path)
        except OSError as error:
            raise InputError(f"{path}: cannot write: {error.strerror}") from None
        except sqlite3.Error as error:
            raise InputError(f"{path}: cannot write: {error}") from None


def restore_export(path: Path, state_dir: Path) -> int:
    """Fill a stopped gateway that has learned nothing yet. Returns the number of sensors."""
    with closing(_open(path)) as export, locked(state_dir):
        export.check_integrity()
        count = sum(1 for _ in export.sensors())
        with closing(Store(state_dir / DATABASE)) as store:
            if any(saved.last_seen is not None for saved in store.sensors()):
                raise InputError(
                    f"{state_dir} already holds what sensors have sent, which restoring would"
                    " lose: move it away first"
                )
            store.replace_with(export)
        if os.geteuid() == 0:
            owner = state_dir.stat()
            os.chown(store.path, owner.st_uid, owner.st_gid)
        return count


def _is_replaceable(path: Path) -> bool:
    """Only an empty file or an earlier export is: a slip must not cost a model or a config."""
    if not path.is_file():
        return False
    try:
        if path.stat().st_size:
            _open(path).close()
    except InputError:
        return False
    return True


def _open(path: Path) -> Store:
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return Store(path, read_only=True)
