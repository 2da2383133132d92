"""A rotating machine with accelerometers on it, advanced frame by frame."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics, single_shaft
from rotorwatch.signals.units import STANDARD_GRAVITY
from rotorwatch_offline.simulator.sources import RATED_RPM, Fault, Impacts, impacts, tones

BEARING = "6205"
START_TIME = 1_767_225_600.0

_SENSOR_NOISE_G = 0.002
_RUNNING_NOISE_G = 0.03
_IMPACT_G = 0.8
# Scatter of the time between a bearing's impacts, as a share of it.
_SLIP = 0.007
_RING_SECONDS = 0.006


class Simulator:
    """Acceleration in g. Phase, time and `seq` carry on from one frame to the next.

    Impacts and rolling noise ring the housing's resonances; shafts, gears and vanes add tones.

    Args:
        kinematics: The machine's parts. By default one shaft on a 6205 bearing.
        seed: Of the noise.
        housing: Seed of the resonances and of each channel's gain: another one is another machine.
        time: Of the first sample, in Unix seconds.

    >>> pump = Simulator(channels=2)
    >>> frame = pump.frame(0.5, rpm=1500, faults=[Fault("outer_race", severity=0.5)])
    >>> frame.samples.shape, frame.unit
    ((2, 6000), 'g')
    """

    def __init__(
        self,
        kinematics: Kinematics = single_shaft(BEARING),  # noqa: B008 (a tuple, so never changed)
        *,
        sample_rate: float = 12_000.0,
        channels: int = 1,
        seed: int = 0,
        housing: int = 0,
        time: float = START_TIME,
    ) -> None:
        self.kinematics = kinematics
        self.sample_rate = sample_rate
        self.time = time
        self._random = np.random.default_rng([seed, housing])
        build = np.random.default_rng(housing)
        self._rings = np.array([_ring(sample_rate, build) for _ in range(channels)])
        self._tone_gains = np.r_[1.0, build.uniform(0.5, 0.9, channels - 1)][:, None]
        self._still_ringing = np.zeros((channels, self._rings.shape[1] - 1))
        self._turns = self._random.uniform(0, 100)
        self._next_impact: dict[float, float] = {}
        self._seq = 0

    def frame(
        self,
        seconds: float,
        rpm: float,
        faults: Sequence[Fault] = (),
        *,
        load: float = 1.0,
        end_rpm: float | None = None,
    ) -> Frame:
        """The next `seconds` of signal. An `rpm` of 0 is a stop; `end_rpm` makes it a ramp."""
        count = round(seconds * self.sample_rate)
        speeds = np.linspace(rpm, rpm if end_rpm is None else end_rpm, count, endpoint=False)
        turns = self._turns + np.cumsum(speeds) / (60 * self.sample_rate)
        samples = self._random.normal(0, _SENSOR_NOISE_G, (len(self._rings), count))
        if speeds.any():
            vigour = speeds / RATED_RPM * (0.6 + 0.4 * load)
            samples += vigour * self._rattle(turns, faults)
            samples += vigour * self._tone_gains * self._hum(turns, speeds, faults)
        frame = Frame(
            samples.astype(np.float32),
            self.sample_rate,
            self.time,
            rpm=round(float(speeds.mean()), 3),
            unit="g",
            seq=self._seq,
        )
        self._turns = float(turns[-1])
        self._seq += 1
        self.time += frame.duration
        return frame

    def frames(
        self,
        seconds: float,
        rpm: float,
        faults: Sequence[Fault] = (),
        *,
        load: float = 1.0,
        end_rpm: float | None = None,
        frame_samples: int = 2000,
    ) -> Iterator[Frame]:
        """The next `seconds` of signal, rounded up to whole frames of `frame_samples`."""
        count = math.ceil(round(seconds * self.sample_rate) / frame_samples)
        speeds = np.linspace(rpm, rpm if end_rpm is None else end_rpm, count + 1)
        for index in range(count):
            yield self.frame(
                frame_samples / self.sample_rate,
                speeds[index],
                faults,
                load=load,
                end_rpm=speeds[index + 1],
            )

    def wait(self, seconds: float) -> None:
        """Let time pass unrecorded, as between a wireless sensor's bursts."""
        self.time += seconds
        self._turns += self._random.uniform(1, 100)
        self._still_ringing[:] = 0

    def _hum(self, turns: Floats, speeds: Floats, faults: Sequence[Fault]) -> Floats:
        hum = np.zeros(len(turns), np.float32)
        nyquist_order = 30 * self.sample_rate / speeds.max()
        for order, velocity in tones(self.kinematics, faults):
            if order < nyquist_order:
                cycles = order * turns + order**2
                phase = (2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32)
                hum += order * velocity * np.sin(phase)
        radians_per_second = 2 * np.pi * speeds / 60
        return hum * radians_per_second * (math.sqrt(2) / 1000 / STANDARD_GRAVITY)

    def _rattle(self, turns: Floats, faults: Sequence[Fault]) -> Floats:
        count = len(turns)
        blows = np.zeros(count)
        for train in impacts(self.kinematics, faults):
            at = self._impact_turns(train, float(turns[-1]))
            load_zone = (0.6 + 0.4 * np.cos(2 * np.pi * train.load_zone_order * at)) ** 1.5
            strength = train.strength * load_zone * self._random.lognormal(0, 0.15, len(at))
            np.add.at(blows, np.searchsorted(turns, at), _IMPACT_G * strength)
        noise = self._random.normal(0, _RUNNING_NOISE_G, (2, len(self._rings), count))
        rung = np.array(
            [
                np.convolve(blows + rolling / np.linalg.norm(ring), ring)
                for rolling, ring in zip(noise[0], self._rings, strict=True)
            ]
        )
        rung[:, : self._still_ringing.shape[1]] += self._still_ringing
        self._still_ringing = rung[:, count:]
        rattle: Floats = rung[:, :count] + noise[1]
        return rattle

    def _impact_turns(self, train: Impacts, until: float) -> Floats:
        period = 1 / train.order
        first = self._next_impact.get(train.order, -math.inf)
        if first < self._turns:
            first = self._turns + self._random.uniform(0, period)
        enough = int(1.1 * (until - self._turns) / period) + 2
        gaps = self._random.normal(period, period * _SLIP * train.slips, enough)
        at: Floats = first + np.r_[0.0, np.cumsum(gaps)]
        self._next_impact[train.order] = at[at > until][0]
        return at[at <= until]


def _ring(sample_rate: float, build: np.random.Generator) -> Floats:
    """The housing's answer to one blow: two damped resonances, with a peak of 1."""
    time = np.arange(max(8, round(_RING_SECONDS * sample_rate))) / sample_rate
    # A slow sensor is given resonances that it can hear.
    frequencies = build.uniform([2200, 3600], [3200, 4800]) * min(1.0, sample_rate / 12_000)
    decays = build.uniform(700, 1100, 2)
    modes = np.exp(-np.outer(time, decays)) * np.sin(2 * np.pi * np.outer(time, frequencies))
    ring: Floats = modes @ [1.0, 0.6]
    return ring / float(np.abs(ring).max())
