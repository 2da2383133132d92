"""The unit in which signal enters rotorwatch, from a broker or from a file."""

from msgspec import Struct

from rotorwatch.arrays import Floats

MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 100.0
MAX_SAMPLE_RATE = 2_000_000.0


class Frame(Struct, frozen=True, eq=False):
    """Consecutive samples from one sensor.

    Attributes:
        samples: Finite float32 values, shape (channels, n).
        sample_rate: In Hz.
        time: Of the first sample, in Unix seconds.
        rpm: The machine's reference speed, if known.
        unit: Of the samples, if known.
        seq: The sender's frame counter, if it has one.
        clocked: False where `time` is only the time of arrival.
    """

    samples: Floats
    sample_rate: float
    time: float = 0.0
    rpm: float | None = None
    unit: str | None = None
    seq: int | None = None
    clocked: bool = True

    @property
    def channels(self) -> int:
        return int(self.samples.shape[0])

    @property
    def duration(self) -> float:
        return int(self.samples.shape[1]) / self.sample_rate
