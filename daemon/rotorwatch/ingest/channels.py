"""Which of a file's columns are the vibration."""

import re
from collections.abc import Sequence

import numpy as np

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, split_unit
from rotorwatch.ingest.facts import RATE_NAME, SPEED_NAME, is_frequency, is_named, stated_rate
from rotorwatch.ingest.text import snake_case
from rotorwatch.ingest.timing import HEAD, is_axis
from rotorwatch.signals.frame import MAX_CHANNELS
from rotorwatch.signals.units import g_per_unit

_OTHER_QUANTITY = (
    rf"{SPEED_NAME}|{RATE_NAME}|.*(tach|temperature|keyphas|torque|current|battery|humidity).*"
    r"|.*(pressure|rms|peak|alarm)|gyro.*|(.*temp|load|labels?|class|fault|trigger|status|id)[cf\d]?"
)
_VIBRATION = r".*(accel|vib).*|acc(?!u).*|.*acc|a[xyz]"
_LISTED = 24


def choose_channels(columns: list[Column], wanted: Sequence[str]) -> list[Column]:
    """The columns with these names or numbers; if none is asked for, all that are vibration."""
    _refuse_spectrum(columns)
    if wanted:
        chosen = [column for name in wanted for column in _look_up(columns, name)]
    else:
        chosen = _vibration(columns)
    if len({_recording_of(column) for column in chosen}) > 1:
        raise _choice_needed("its channels differ in length, rate or kind of unit", columns)
    if len(chosen) > MAX_CHANNELS:
        raise _choice_needed(f"it has more than {MAX_CHANNELS} channels", columns)
    return chosen


def _refuse_spectrum(columns: list[Column]) -> None:
    if columns and is_frequency(columns[0].name) and is_axis(columns[0]):
        raise InputError("it holds a spectrum, not a waveform: export the time signal")


def _look_up(columns: list[Column], name: str) -> list[Column]:
    name = name.strip()
    found = _with_name(columns, name)
    # pandas writes a column of numbers that has empty cells as 0.0, 1.0.
    if number := re.fullmatch(r"([0-9]{1,9})(\.0)?", name):
        found = found or columns[int(number[1]) :][:1]
    else:
        found = found or _with_words(columns, name)
    if not found:
        raise _choice_needed(f"it has no channel {name!r}", columns)
    if not (signals := [column for column in found if _is_signal(column)]):
        raise _choice_needed(f"column {name!r} holds time, a count or no samples", columns)
    if len({column.group for column in signals}) > 1:
        raise _choice_needed(f"it has several channels named {name!r}", columns)
    return signals


def _with_name(columns: list[Column], name: str) -> list[Column]:
    """Letter case counts only where it tells columns apart."""
    alike = [one for one in columns if name and name.lower() in map(str.lower, _names(one))]
    return [one for one in alike if name in _names(one)] or alike


def _with_words(columns: list[Column], words: str) -> list[Column]:
    """`DE` finds `X097_DE_time`, if it finds no other name."""
    pattern = f"_{snake_case(words)}_"
    found = [column for column in columns if words and pattern in f"_{snake_case(column.name)}_"]
    if len({column.name for column in found}) > 1:
        raise _choice_needed(f"it has several channels named {words!r}", columns)
    return found


def _names(column: Column) -> list[str]:
    return [column.name, split_unit(column.name)[0], column.full_name, column.group]


def _is_signal(column: Column) -> bool:
    return len(column.values) > 0 and not is_axis(column)


def _vibration(columns: list[Column]) -> list[Column]:
    chosen = [column for column in columns if _is_signal(column)]
    possible = [column for column in chosen if not _is_called(_OTHER_QUANTITY, column)]
    chosen = (
        [column for column in chosen if g_per_unit(column.unit)]
        or [column for column in possible if _is_called(_VIBRATION, column)]
        or possible
    )
    if len(chosen) > 1:
        chosen = [column for column in chosen if not _has_two_levels(column)] or chosen
    if not chosen:
        raise InputError("it holds no waveform" + (f", only {_list(columns)}" if columns else ""))
    if len({column.group for column in chosen}) > 1:
        raise _choice_needed("it holds several recordings", columns)
    return chosen


def _is_called(pattern: str, column: Column) -> bool:
    return is_named(pattern, split_unit(column.name)[0])


def _has_two_levels(column: Column) -> bool:
    """A tachometer's pulses, a flag or a constant."""
    head = column.values[HEAD].astype(float)
    low, high = np.percentile(head, [0.5, 99.5]) if np.isfinite(head).all() else (np.nan, np.nan)
    at_a_level = np.abs(head - (low + high) / 2) >= 0.4 * (high - low)
    return bool(at_a_level.mean() > 0.9)


def _recording_of(column: Column) -> tuple[int, float | None, str | None]:
    unit = "g" if g_per_unit(column.unit) else column.unit
    return len(column.values), stated_rate(column.facts), unit


def _choice_needed(cause: str, columns: list[Column]) -> InputError:
    return InputError(
        f"{cause}: choose by name or number with --channels (in a manifest, the channels column)"
        f" among {_list(columns)}"
    )


def _list(columns: list[Column]) -> str:
    entries = [
        f"{number}{f' {column.full_name!r}' if column.full_name else ''}"
        f" ({len(column.values)} samples{f', {column.unit}' if column.unit else ''})"
        for number, column in enumerate(columns[:_LISTED])
        if len(column.values)
    ]
    return ", ".join(entries) + (" and more" if len(columns) > _LISTED else "")
