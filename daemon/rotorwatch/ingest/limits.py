"""What any frame must satisfy, whether it comes from a broker or from a file."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotorwatch.errors import InputError
from rotorwatch.signals.frame import MAX_SAMPLE_RATE, MIN_SAMPLE_RATE

MAX_PAYLOAD_BYTES = 32 * 2**20
RATE_RANGE = (MIN_SAMPLE_RATE, MAX_SAMPLE_RATE)
MAX_RPM = 300_000.0
RPM_RANGE = (0.0, MAX_RPM)
# Far above any converter's counts, and far below float32's overflow in sums of squares.
MAX_AMPLITUDE = 1e12


def check_rate(sample_rate: float) -> float:
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise InputError(
            f"the sample rate is {sample_rate:g} Hz,"
            f" outside {MIN_SAMPLE_RATE:.0f} to {MAX_SAMPLE_RATE:.0f} Hz"
        )
    return sample_rate


def check_rpm(rpm: float) -> float:
    if not 0 <= rpm <= MAX_RPM:
        raise InputError(f"the speed is {rpm:g} rpm, outside 0 to {MAX_RPM:.0f} rpm")
    return rpm


def check_samples(samples: NDArray[Any], first: int = 0) -> None:
    """Refuse NaN, infinite and absurd values in (channels, n). `first` numbers the samples."""
    if not float(np.maximum.reduce(np.abs(samples), None)) <= MAX_AMPLITUDE:
        with np.errstate(all="ignore"):
            sample, channel = np.argwhere(~(np.abs(samples.T.astype(float)) <= MAX_AMPLITUDE))[0]
        raise InputError(
            f"sample {first + sample} of channel {channel} is {samples[channel, sample]:g},"
            " which is no measurement"
        )
