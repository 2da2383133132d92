"""Columns of time or sample numbers, and the rate and gaps that they show."""

from typing import NamedTuple

import numpy as np

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column
from rotorwatch.ingest.facts import SECONDS_IN, factor_of, is_named, nominal_rate
from rotorwatch.signals.frame import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

# Enough of a column to tell what it is.
HEAD = slice(0, 65536)
EARLIEST_UNIX_TIME = 1e9

_TIME_NAME = (
    rf"(t|ts|zeit|temps|tiempo|tempo|xvalue|elapsed|(date|rel|relative|elapsed|unix)?time(stamp)?)"
    rf"({'|'.join(SECONDS_IN)})?|secs?|seconds|millis|micros"
)
_INDEX_NAME = r"index|idx|row|seq|no|nr|sample(no|nr|number|index|id)|unnamed0"
# Rounding and a logger's jitter stretch a step, but not this many times.
_GAP_STEPS = 20


class Timing(NamedTuple):
    """What a time column shows.

    Attributes:
        sample_rate: In Hz.
        start: Unix seconds, if the column holds dates.
        stretches: Each unbroken stretch's first sample, and its seconds from the start.
    """

    sample_rate: float
    start: float | None
    stretches: dict[int, float]


def is_axis(column: Column) -> bool:
    """Whether a column holds time or a count. Unlike any vibration, those hardly ever fall."""
    if _is_time(column) or is_named(_INDEX_NAME, column.name):
        return True
    steps = np.diff(column.values[HEAD].astype(float))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) > 50 * min(rises, falls) + 5)


def timing_of(columns: list[Column]) -> Timing | None:
    """The timing in the first of these columns that holds time and gives a possible rate."""
    for position, column in enumerate(columns):
        may_be_time = _is_time(column) or (position == 0 and is_axis(column))
        if may_be_time and (timing := _timing(column)):
            return timing
    return None


def _is_time(column: Column) -> bool:
    is_stamped = column.values[:1].dtype.kind in "mM"
    return (
        is_stamped or is_named(_TIME_NAME, column.name) or (column.unit or "").lower() in SECONDS_IN
    )


def _seconds_per_unit(column: Column) -> float:
    if seconds := factor_of(column.name, column.unit, SECONDS_IN):
        return seconds
    # Unix time in a finer unit betrays itself by its size.
    first = float(column.values[:1][0])
    return next((unit for unit in (1e-9, 1e-6, 1e-3) if first * unit > EARLIEST_UNIX_TIME), 1.0)


def _timing(column: Column) -> Timing | None:
    values = column.values[:]
    if values.dtype.kind in "mM":
        values, unit = values.astype(f"{values.dtype.kind}8[ns]").astype(np.int64), 1e-9
    else:
        unit = _seconds_per_unit(column)
    values = values.astype(float if values.dtype.kind == "f" else np.int64)
    if not np.isfinite(values).all():
        raise InputError(f"the time of sample {np.isfinite(values).argmin()} is not a number")
    seconds = (values - values[0]) * unit
    steps = np.diff(seconds)
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        raise InputError("its time runs backwards: sort the rows from earliest to latest")
    if not steps.any():
        return None
    breaks = np.flatnonzero(np.abs(steps) > _GAP_STEPS * np.median(steps[steps > 0])) + 1
    longest = max(np.split(seconds, breaks), key=len)
    rate = _fitted_rate(longest)
    if not MIN_SAMPLE_RATE <= rate <= MAX_SAMPLE_RATE:
        return None
    start = float(values[0]) * unit
    stretches = {int(first): float(seconds[first]) for first in (0, *breaks)}
    return Timing(rate, start if start > EARLIEST_UNIX_TIME else None, stretches)


def _fitted_rate(seconds: np.ndarray) -> float:
    """A line through all the stamps, since each alone is rounded. 0 if they are too coarse."""
    counts = np.arange(len(seconds)) - (len(seconds) - 1) / 2
    centred = seconds - seconds.mean()
    period = float(counts @ centred / max(counts @ counts, 1))
    if period <= 0:
        return 0.0
    tolerance = float(np.abs(centred - period * counts).max()) / (period * len(seconds))
    return nominal_rate(1 / period, tolerance) if tolerance < 0.02 else 0.0
