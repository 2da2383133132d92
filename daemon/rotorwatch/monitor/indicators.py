"""The numbers that are trended against a baseline, and how much each may vary in good health."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.entropy import DEFAULT_ENTROPY
from rotorwatch.monitor.bands import OCTAVES, order_bands
from rotorwatch.monitor.velocity import MIN_VELOCITY_SECONDS
from rotorwatch.signals.kinematics import BEARING_FAULTS, Kinematics


class Family(NamedTuple):
    """How one kind of indicator behaves. Levels are in dB.

    Attributes:
        least_rise: A smaller rise is no news, however steady the baseline.
        deviations: Nor is one of fewer standard deviations.
        faster: What it may gain for each tenfold rise of speed. Levels may go with its cube.
        slower: Likewise for a fall. Noise in a velocity band grows as the band moves down.
        elsewhere: Further slack against another speed's baseline; infinite if that says nothing.
        two_sided: Whether a fall counts too. Levels fall as a bearing runs in.
    """

    name: str
    least_rise: float
    deviations: float = 5.0
    faster: float = 0.0
    slower: float = 0.0
    elsewhere: float = np.inf
    two_sided: bool = False


BROADBAND = Family("broadband", 3.0, faster=60.0, elsewhere=3.0)
FLOOR = Family("floor", 6.0, faster=60.0, elsewhere=3.0)
# Tones move from octave to octave with speed.
OCTAVE = Family("octave", 3.0, faster=60.0)
# The lowest two hold the shaft's own tones, which load moves as much as it does velocity.
LOW_OCTAVE = OCTAVE._replace(least_rise=6.0)
_LOW_OCTAVES = 2
VELOCITY = Family("velocity", 6.0, faster=60.0, slower=20.0, elsewhere=3.0)
# At another speed, a narrow band may hold a resonance or mains hum.
ORDER_BAND = VELOCITY._replace(name="order_band", elsewhere=15.0)
KURTOSIS = Family("kurtosis", 3.0, elsewhere=3.0)
MMPE = Family("mmpe", 0.15, two_sided=True)
# A line has to pass other tests as well before it names a fault.
LINE = Family("line", 0.45, deviations=3.0)
MODEL = Family("model", 0.3)


class Indicator(NamedTuple):
    """One trended number. `channel` is None where it is of all channels together.

    It is judged only in a context that has that many `seconds` and `turns`.
    """

    family: Family
    name: str
    title: str
    channel: int | None = None
    part: str | None = None
    seconds: float = 0.0
    turns: float = 0.0


class Layout:
    """A signal's indicators in the order of a reading's values, with their families as arrays.

    Attributes:
        key: Equal for layouts whose values can be compared.
        where: The positions of the octaves, of MMPE and of the model's indicator.
    """

    def __init__(self, indicators: list[Indicator], key: str) -> None:
        self.indicators = indicators
        self.key = key
        self.least_rise = self._column("least_rise")
        self.deviations = self._column("deviations")
        self.faster = self._column("faster")
        self.slower = self._column("slower")
        self.elsewhere = self._column("elsewhere")
        self.two_sided = self._column("two_sided") > 0
        self.seconds = np.array([indicator.seconds for indicator in indicators])
        self.turns = np.array([indicator.turns for indicator in indicators])
        names = np.array([indicator.family.name for indicator in indicators])
        families = (OCTAVE, MMPE, MODEL)
        self.where = {family: np.flatnonzero(names == family.name) for family in families}
        self.not_lines = np.flatnonzero(names != LINE.name)

    def _column(self, field: str) -> Floats:
        return np.array([getattr(each.family, field) for each in self.indicators], float)


@lru_cache(maxsize=256)
def layout_of(channels: int, unit: str | None, kinematics: Kinematics | None) -> Layout:
    """`kinematics` is None where the speed is unknown."""
    bands = order_bands(kinematics) if kinematics is not None else ()
    of_each_channel = [
        Indicator(BROADBAND, "acceleration", "acceleration"),
        Indicator(FLOOR, "high_frequency_floor", "the high-frequency floor"),
        Indicator(KURTOSIS, "kurtosis", "kurtosis"),
        *[
            Indicator(LOW_OCTAVE if n < _LOW_OCTAVES else OCTAVE, f"octave_{n + 1}", "acceleration")
            for n in range(OCTAVES)
        ],
        Indicator(VELOCITY, "velocity", "velocity", seconds=MIN_VELOCITY_SECONDS),
        *[
            Indicator(ORDER_BAND, f"velocity_{one.name}", one.title, part=one.part, turns=one.turns)
            for one in bands
        ],
    ]
    indicators = [one._replace(channel=n) for n in range(channels) for one in of_each_channel]
    indicators += [Indicator(MMPE, "mmpe", f"MMPE at scale {n}") for n in DEFAULT_ENTROPY.scales]
    indicators.append(
        Indicator(MODEL, "strangeness", "the distance from the model's healthy examples")
    )
    indicators += [
        Indicator(LINE, line.kind, line.kind, part=line.part)
        for line in kinematics or ()
        if line.kind in BEARING_FAULTS
    ]
    orders = "no speed" if kinematics is None else [f"{line.order:.4g}" for line in kinematics]
    return Layout(indicators, f"{channels} {unit} {orders}")
