"""What rose against the baseline, how serious that is, and what it is consistent with."""

from typing import NamedTuple

import numpy as np

from rotorwatch.monitor.bands import octave_centre
from rotorwatch.monitor.baseline import Comparison
from rotorwatch.monitor.findings import PLAIN, SLIGHT, Finding
from rotorwatch.monitor.indicators import (
    BROADBAND,
    LOW_OCTAVE,
    MMPE,
    MODEL,
    OCTAVE,
    VELOCITY,
    Indicator,
)
from rotorwatch.monitor.messages import Evidence, Severity
from rotorwatch.monitor.reading import Reading

# Twice and four times the baseline's amplitude.
_PLAN_DB = 6.0
_URGENT_DB = 12.0
_LEVELS = (BROADBAND, OCTAVE, LOW_OCTAVE, VELOCITY)
_MOST_EVIDENCE = 4
_PLAIN_EXCESS = 2.0

_HINTS = {
    "velocity_mesh_sidebands": "gear wear",
    "velocity_mesh": "gear load or wear",
    "velocity_vane_pass": "vane damage or disturbed flow",
    "velocity_cage": "cage wear",
    "velocity_below_1x": "rub, whirl or a worn belt",
    "high_frequency_floor": "poor lubrication or early wear",
}
# Where several shafts' bands hold the same tone, the simplest reading of it wins.
_SHAFT_BANDS = {"velocity_1x": 1.0, "velocity_2x": 0.9, "velocity_harmonics": 0.8}
# A band that rose no more than the whole spectrum did says nothing about its cause.
_STANDS_OUT_DB = 3.0


class _Change(NamedTuple):
    indicator: Indicator
    axis: str | None
    value: float
    rise: float

    @property
    def added_power(self) -> float:
        return float(10 ** (self.value / 10) * (1 - 10 ** (-self.rise / 10)))


def axis_name(axes: tuple[str, ...], channel: int) -> str:
    return axes[channel] if channel < len(axes) else f"channel {channel}"


def change_finding(reading: Reading, comparison: Comparison, axes: tuple[str, ...]) -> Finding:
    """The warning for a reading that has left its baseline."""
    layout = reading.levels.layout
    excess = comparison.excess[layout.not_lines]
    several = len(reading.context.samples) > 1
    changes = []
    for index in np.argsort(-excess)[: np.count_nonzero(excess > 1)]:
        indicator = layout.indicators[index]
        channel = indicator.channel
        axis = axis_name(axes, channel) if channel is not None and (several or axes) else None
        value, rise = float(reading.values[index]), float(comparison.rise[index])
        changes.append(_Change(indicator, axis, value, rise))
    hint, cause = _hint(changes, float(np.median(comparison.rise[layout.where[OCTAVE]])))
    worst_of_each = {change.indicator.family: change for change in reversed(changes)}
    others = [change for change in changes if change in worst_of_each.values()]
    shown = dict.fromkeys([cause, *others] if cause else others)
    plain = excess.max() >= _PLAIN_EXCESS or MODEL in worst_of_each
    return Finding(
        state="warning",
        severity=_severity(changes),
        evidence=tuple(_evidence(change, reading) for change in shown)[:_MOST_EVIDENCE],
        confirmations=PLAIN if plain else SLIGHT,
        part=cause.indicator.part if cause else None,
        hint=hint,
        may_pass=True,
    )


def _severity(changes: list[_Change]) -> Severity:
    levels = [one for one in changes if one.indicator.family in _LEVELS]
    # Wear shows in the upper octaves. The shaft's own tones are for the velocity limits to judge.
    if any(one.rise >= _URGENT_DB and one.indicator.family is OCTAVE for one in levels):
        return "urgent"
    return "plan" if any(one.rise >= _PLAN_DB for one in levels) else "watch"


def _hint(changes: list[_Change], general_rise: float) -> tuple[str | None, _Change | None]:
    """The likeliest cause, and the change that points to it."""
    bands = [
        change
        for change in changes
        if change.indicator.part and change.rise > general_rise + _STANDS_OUT_DB
    ]
    if not bands:
        floors = (one for one in changes if one.indicator.name == "high_frequency_floor")
        floor = next((one for one in floors if one.rise > general_rise + _STANDS_OUT_DB), None)
        return (_HINTS[floor.indicator.name] if floor else None), floor

    def weight(change: _Change) -> float:
        return change.added_power * _SHAFT_BANDS.get(change.indicator.name, 0.7)

    by_part: dict[str | None, list[_Change]] = {}
    for change in bands:
        by_part.setdefault(change.indicator.part, []).append(change)
    of_part = max(by_part.values(), key=lambda group: sum(map(weight, group)))
    strongest = max(of_part, key=weight)
    if strongest.indicator.name in _SHAFT_BANDS:
        return _shaft_hint(of_part)
    return _HINTS[strongest.indicator.name], strongest


def _shaft_hint(changes: list[_Change]) -> tuple[str, _Change]:
    """Unbalance shakes at 1x, misalignment at 2x or along the shaft, looseness in harmonics."""
    worst = {one.indicator.name: one for one in sorted(changes, key=lambda one: one.added_power)}
    first, second, higher = (
        worst[name].added_power if name in worst else 0.0 for name in _SHAFT_BANDS
    )
    if higher > max(second, 0.2 * first):
        return "looseness", worst["velocity_harmonics"]
    if second > 0.25 * first:
        return "misalignment", worst["velocity_2x"]
    along_shaft = "axial" in (worst["velocity_1x"].axis or "").lower()
    return "misalignment" if along_shaft else "unbalance", worst["velocity_1x"]


def _evidence(change: _Change, reading: Reading) -> Evidence:
    indicator, rise = change.indicator, change.rise
    title = indicator.title
    if indicator.family in (MMPE, MODEL):
        text = f"{title} went from {change.value - rise:.2f} to {change.value:.2f}"
        return Evidence(name=indicator.name, text=text)
    if indicator.family in (OCTAVE, LOW_OCTAVE):
        octave = int(indicator.name.removeprefix("octave_")) - 1
        title += (
            f" around {float(f'{octave_centre(octave, reading.context.sample_rate):.2g}'):g} Hz"
        )
    if change.axis:
        title += f" on {change.axis}"
    return Evidence(
        name=indicator.name,
        text=f"{title} is {rise:.0f} dB above the baseline",
        part=indicator.part,
        axis=change.axis,
        above_baseline_db=round(rise, 1),
    )
