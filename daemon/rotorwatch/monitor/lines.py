"""Bearing fault lines in the envelope: accumulated over short bursts, and graded."""

import math
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.orders import (
    LineEvidence,
    best_matches,
    line_prominence,
    order_evidence,
    shaft_comb,
)
from rotorwatch.monitor.messages import Evidence
from rotorwatch.monitor.wording import spoken
from rotorwatch.signals.kinematics import BEARING_FAULTS, Kinematics
from rotorwatch.signals.window import Context
from rotorwatch.signals.windower import CONTEXT_TURNS

# Each new burst has at least this share in the average, so that old ones fade.
AVERAGED_BURSTS = 5
# With fewer turns, one context does not show a line reliably.
ENOUGH_TURNS = 0.75 * CONTEXT_TURNS
# With fewer than this, the lines and their sidebands share bins, and no average parts them.
FEWEST_TURNS = 2.0
DB_PER_NEPER = 20 / math.log(10)

# Strengths, as (fixed, by chance): averaging shrinks the part that is chance, but not the faint
# lines of a sound bearing. In one context, a visible line is 5 times its floor, a clear one 7.
_CHANCE = (0.0, 0.9)
_VISIBLE = (0.45, 1.15)
_CLEAR = (0.8, 1.2)
_MAINS_HUM_HZ = (50.0, 60.0, 100.0, 120.0)


class Lines(NamedTuple):
    """The best match for each bearing fault of each bearing.

    Attributes:
        short: Whether the context is too short to be read alone.
        scatter: The noise left after averaging, as a share of one context's.
    """

    context: Context
    matches: list[LineEvidence]
    short: bool = False
    scatter: float = 1.0

    def is_visible(self, match: LineEvidence) -> bool:
        return match.strength >= self._strength(_VISIBLE)

    def is_clear(self, match: LineEvidence) -> bool:
        return match.strength >= self._strength(_CLEAR)

    def is_explained(self, match: LineEvidence) -> bool:
        """Whether mains hum or the shaft's harmonics could have drawn the line."""
        resolution = 1 / self.context.duration
        if any(abs(match.frequency - hum) <= 1.5 * resolution for hum in _MAINS_HUM_HZ):
            return True
        return match.strength <= shaft_comb(self.context)

    def above_chance(self) -> list[float]:
        """Strengths for the baseline, which mean the same however many bursts were averaged."""
        return [max(0.0, match.strength - self._strength(_CHANCE)) for match in self.matches]

    def evidence(self, match: LineEvidence, rise: float | None = None) -> Evidence:
        """`rise` is that of the line's strength over its baseline."""
        harmonics = sum(one >= 0.75 * self._strength(_VISIBLE) for one in match.harmonics)
        above = None if rise is None else round(rise * DB_PER_NEPER, 1)
        text = (
            f"the {spoken(match.line.kind)} line at {match.frequency:.1f} Hz stands"
            f" {match.strength * DB_PER_NEPER:.0f} dB out of the envelope spectrum, with"
            f" {harmonics} {'harmonic' if harmonics == 1 else 'harmonics'}"
        )
        return Evidence(
            name=match.line.kind,
            text=text if above is None else f"{text}, {above:.0f} dB more than in the baseline",
            part=match.line.part,
            frequency_hz=round(match.frequency, 2),
            harmonics=harmonics,
            above_baseline_db=above,
        )

    def _strength(self, level: tuple[float, float]) -> float:
        return level[0] + level[1] * self.scatter


def lines_of(context: Context) -> Lines:
    """From this context alone."""
    if not bearing_turns(context.duration, context.rpm, context.kinematics):
        return Lines(context, [])
    return Lines(context, _of_bearings(order_evidence(context)))


class LineAverage:
    """Averages one sensor's short bursts, on a grid of orders that is the same at any speed."""

    def __init__(self) -> None:
        self._mean: Floats | None = None
        self._bursts = 0
        self._variance = 1.0

    def add(self, context: Context) -> Lines:
        turns = bearing_turns(context.duration, context.rpm, context.kinematics)
        if not context.rpm or not 0 < turns < ENOUGH_TURNS:
            self._mean = None
            return lines_of(context)
        prominence = line_prominence(context) * (turns >= FEWEST_TURNS)
        if self._mean is None or self._mean.shape != prominence.shape:
            self._mean, self._bursts = prominence, 0
        self._bursts += 1
        share = 1 / min(self._bursts, AVERAGED_BURSTS)
        mean = self._mean + share * (prominence - self._mean)
        self._mean = mean.astype(np.float16)
        self._variance = (1 - share) ** 2 * self._variance + share**2
        matches = _of_bearings(best_matches(mean, context.kinematics, context.rpm))
        return Lines(context, matches, short=True, scatter=math.sqrt(self._variance))


def bearing_turns(seconds: float, rpm: float | None, kinematics: Kinematics) -> float:
    """Turns of the slowest bearing in that time; 0 if the speed or the bearing is unknown."""
    orders = (line.shaft_order for line in kinematics if line.kind in BEARING_FAULTS)
    return seconds * (rpm or 0.0) / 60 * min(orders, default=0.0)


def _of_bearings(matches: list[LineEvidence]) -> list[LineEvidence]:
    return [match for match in matches if match.line.kind in BEARING_FAULTS]
