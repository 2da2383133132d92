"""Commands for a running gateway."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rotorwatch.errors import InputError
from rotorwatch.service.config.file import state_dir_of
from rotorwatch.service.control.requests import (
    Ack,
    Feedback,
    Forget,
    Rebaseline,
    Rollback,
    Save,
    Status,
    ask,
    is_running,
)

ConfigFile = Annotated[
    Path, Parameter(env_var="ROTORWATCH_CONFIG", help="The daemon's config file.")
]
Flag = Annotated[bool, Parameter(negative=())]

DEFAULT_CONFIG = Path("/etc/rotorwatch/rotorwatch.toml")

_MAX_SHELVE_HOURS = 366 * 24


def status(
    sensor: str | None = None, /, *, config: ConfigFile = DEFAULT_CONFIG, json: Flag = False
) -> None:
    """Show every sensor, worst first, or all that is known of one.

    Args:
        sensor: The sensor to show in full.
        json: Print one JSON object.
    """
    print(ask(state_dir_of(config), Status(sensor, json)))


def ack(
    sensor: str, /, *, shelve_hours: float | None = None, config: ConfigFile = DEFAULT_CONFIG
) -> None:
    """Acknowledge a sensor's open alarm.

    Args:
        sensor: As `status` names it.
        shelve_hours: Also shelve it, and be reminded after this long.
    """
    if shelve_hours is not None and not 0 < shelve_hours <= _MAX_SHELVE_HOURS:
        raise InputError(f"--shelve-hours must be above 0 and at most {_MAX_SHELVE_HOURS}")
    print(ask(state_dir_of(config), Ack(sensor, shelve_hours and shelve_hours * 3600)))


def feedback(
    sensor: str,
    label: str | None = None,
    /,
    *,
    alarm: str | None = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Confirm, correct or reject an alarm, for `retrain` to learn from.

    Args:
        sensor: As `status` names it.
        label: What was really wrong; `healthy` rejects the alarm. Leave it out to confirm.
        alarm: The alarm's id. By default the open alarm, or else the latest.
    """
    print(ask(state_dir_of(config), Feedback(sensor, label, alarm)))


def rebaseline(sensor: str, /, *, reason: str = "", config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Learn a new baseline after a repair or a sensor swap. The history stays.

    Args:
        sensor: As `status` names it.
        reason: For the history.
    """
    print(ask(state_dir_of(config), Rebaseline(sensor, reason)))


def rollback(sensor: str, /, *, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Undo a sensor's latest re-adaptation.

    Args:
        sensor: As `status` names it.
    """
    print(ask(state_dir_of(config), Rollback(sensor)))


def forget(sensor: str, /, *, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Delete a retired sensor, with its baseline, alarms and waveforms.

    Args:
        sensor: As `status` names it.
    """
    print(ask(state_dir_of(config), Forget(sensor)))


def export(out: Path, *, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Write all that the gateway has gathered to one file, for `retrain` and as a backup.

    Args:
        out: The file to write.
    """
    from rotorwatch.service.state.export import write_export

    state_dir = state_dir_of(config)
    if is_running(state_dir) and (warning := ask(state_dir, Save())):
        print(warning)
    write_export(state_dir, out)
    print(f"Wrote {out} ({out.stat().st_size / 1e6:.1f} MB).")


def restore(file: Path, /, *, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Fill an empty, stopped gateway from an export.

    Args:
        file: What `export` wrote.
    """
    from rotorwatch.service.state.export import restore_export

    state_dir = state_dir_of(config)
    print(f"Restored {restore_export(file, state_dir)} sensor(s) into {state_dir}.")
