"""What healthy looks like, for each speed that the machine runs at.

A baseline is frozen once it is learned: one that follows the data hides a growing fault.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from rotorwatch.arrays import Floats
from rotorwatch.monitor.indicators import MODEL, Layout
from rotorwatch.monitor.reading import Reading
from rotorwatch.signals.window import Context

MIN_WINDOWS = 20
MIN_READINGS = 2

_SPEED_TOLERANCE = 0.05
_RATE_TOLERANCE = 0.05
# Enough for speeds over a range of 10 to 1.
_MAX_REGIMES = 48
# A speed must have run for this share of the learning time, so as to have met the usual loads.
_RUNNING_SHARE = 0.25


class Regime(Struct, eq=False):
    """Running statistics of the readings of one kind of signal at one speed.

    Attributes:
        key: That of the readings' layout.
        model_version: That of the model whose indicator it holds. Another's is not comparable.
        started: The monitor's clock at the first reading.
        seconds: How long the machine has run in it while it was learning.
        squares: Summed squared deviations from `mean`.
        line_db: The prominence of the strongest line in its envelope.
        loud_readings: The latest ones in a row that were far above it.
        reach: Once it is learned, how far from `mean` each indicator may go.
    """

    key: str
    model_version: str
    sample_rate: float
    rpm: float | None
    started: float
    mean: Floats
    squares: Floats
    peak: Floats
    rms: float = 0.0
    line_db: float = 0.0
    readings: int = 0
    windows: float = 0.0
    seconds: float = 0.0
    loud_readings: int = 0
    reach: Floats | None = None

    @property
    def learned(self) -> bool:
        return self.reach is not None

    def add(self, reading: Reading, windows: float, seconds: float) -> None:
        self.readings += 1
        self.windows += windows
        self.seconds += seconds
        self.rms += (reading.levels.rms - self.rms) / self.readings
        step = reading.values - self.mean
        self.mean = self.mean + step / self.readings
        self.squares = self.squares + step * (reading.values - self.mean)
        self.peak = np.maximum(self.peak, reading.values)

    def freeze(self, layout: Layout) -> None:
        # A few readings say little about the spread.
        least = layout.least_rise * (1 + 2 / self.readings)
        spread = layout.deviations * np.sqrt(self.squares / (self.readings - 1))
        # Two loads make a wide spread, though the machine never goes far above the higher one.
        seen = np.where(layout.two_sided, np.inf, self.peak - self.mean + least)
        self.reach = np.maximum(least, np.minimum(spread, seen))

    def change_model(self, reading: Reading, model_version: str) -> None:
        """Take another model's indicator from one healthy reading, with twice the usual slack."""
        self.model_version = model_version
        of_model = np.isin(np.arange(len(self.mean)), reading.levels.layout.where[MODEL])
        self.mean = np.where(of_model, reading.values, self.mean)
        if self.reach is not None:
            self.reach = np.where(of_model, 2 * MODEL.least_rise, self.reach)

    def distance(self, rpm: float | None) -> float:
        return abs(math.log(rpm / self.rpm)) if rpm and self.rpm else 0.0


class Comparison(NamedTuple):
    """A reading against a learned regime.

    Attributes:
        own: Whether that is the reading's own regime, and not a neighbour.
        rise: Of each indicator, beyond what a difference in speed explains.
        excess: `rise` as a share of what is allowed: over 1 is a change.
    """

    regime: Regime
    own: bool
    rise: Floats
    excess: Floats


class Baseline(Struct):
    """A sensor's regimes. `clock` arguments are the monitor's, which never runs backwards."""

    regimes: list[Regime] = []

    def comparable(self, context: Context, layout: Layout) -> list[Regime]:
        """The regimes of this kind of signal, nearest in speed first."""
        regimes = [
            regime
            for regime in self.regimes
            if regime.key == layout.key
            and abs(regime.sample_rate / context.sample_rate - 1) < _RATE_TOLERANCE
        ]
        return sorted(regimes, key=lambda regime: regime.distance(context.rpm))

    def start(
        self, reading: Reading, model_version: str, clock: float, replacing: Regime | None
    ) -> Regime:
        """An empty regime for readings like this one."""
        if replacing is None and len(self.regimes) >= _MAX_REGIMES:
            replacing = min(self.regimes, key=lambda regime: (regime.learned, regime.windows))
        if replacing:
            self.regimes.remove(replacing)
        context, values = reading.context, reading.values
        key = reading.levels.layout.key
        regime = Regime(
            key,
            model_version,
            context.sample_rate,
            context.rpm,
            clock,
            values,
            0 * values,
            values,
        )
        self.regimes.append(regime)
        return regime


def own_regime(regimes: list[Regime], rpm: float | None) -> Regime | None:
    """Of `Baseline.comparable`, the one that this speed belongs to; a learned one if possible."""
    near = [regime for regime in regimes if regime.distance(rpm) <= _SPEED_TOLERANCE]
    return max(near, key=lambda regime: regime.learned, default=None)


def same_speed(rpm: float | None, other: float | None) -> bool:
    return not rpm or not other or abs(math.log(rpm / other)) <= _SPEED_TOLERANCE


def compare(reading: Reading, regimes: list[Regime], model_version: str) -> Comparison | None:
    """With the nearest of `Baseline.comparable` that is learned, if any is."""
    regime = next((regime for regime in regimes if regime.learned), None)
    if regime is None or regime.reach is None:
        return None
    context, layout, rpm = reading.context, reading.levels.layout, reading.context.rpm
    rise = reading.values - regime.mean
    if rpm and regime.rpm and rpm != regime.rpm:
        rise -= math.log10(rpm / regime.rpm) * (
            layout.faster if rpm > regime.rpm else -layout.slower
        )
    own = same_speed(rpm, regime.rpm)
    reach = regime.reach if own else regime.reach + layout.elsewhere
    resolved = (layout.seconds <= context.duration) & (layout.turns <= context.turns)
    resolved[layout.where[MODEL]] = model_version == regime.model_version
    excess = np.where(layout.two_sided, np.abs(rise), rise) * resolved / reach
    return Comparison(regime, own, rise, excess)


def progress(regime: Regime, clock: float, learning_seconds: float) -> float:
    """From 0 to 1: by time or by the amount of signal, whichever is behind."""
    if regime.learned:
        return 1.0
    elapsed = (clock - regime.started) / learning_seconds if learning_seconds else 1.0
    return min(1.0, elapsed, regime.windows / MIN_WINDOWS, regime.readings / MIN_READINGS)


def freeze_ripe(regimes: list[Regime], layout: Layout, clock: float, seconds: float) -> None:
    """Freeze those of `Baseline.comparable` that have learned for `seconds`.

    Commissioning ends on time even if no speed has had its share of it.
    """
    ripe = [one for one in regimes if not one.learned and progress(one, clock, seconds) == 1]
    for regime in sorted(ripe, key=lambda regime: -regime.windows):
        if regime.seconds >= _RUNNING_SHARE * seconds or not any(one.learned for one in regimes):
            regime.freeze(layout)
