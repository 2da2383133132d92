"""Signal as a wireless sensor would send it."""

import numpy as np
import soxr

from rotorwatch.arrays import Floats

BURST_RATE = 12_800.0
BURST_SAMPLES = 4096
HOUR = 3600.0

_STEP_G = 0.01


def bursts_of(samples_g: Floats, sample_rate: float) -> list[Floats]:
    """Resampled, rounded to 0.01 g and cut: each of shape (channels, `BURST_SAMPLES`)."""
    resampled = soxr.resample(samples_g.T, sample_rate, BURST_RATE).T
    rounded = (np.rint(resampled / _STEP_G) * _STEP_G).astype(np.float32)
    starts = range(0, rounded.shape[1] - BURST_SAMPLES + 1, BURST_SAMPLES)
    return [rounded[:, start : start + BURST_SAMPLES] for start in starts]
