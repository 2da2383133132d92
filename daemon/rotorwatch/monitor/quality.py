"""Whether a signal can be trusted at all, judged with no baseline."""

from typing import Literal, NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.signals.window import Context

# Impacts may touch the end of the range now and then and still be read well.
_CLIPPED_SHARE = 0.01
# Clipping piles samples on one value. A sine's peak is only a little fuller than the next value.
_CLIPPED_PILE = 4
# With an RMS under this many steps, rounding sets the entropy and the noise floor.
_COARSE_STEPS = 1.5
# A signal so coarse keeps to a few values; a glance at some samples clears all others.
_GLANCE_SAMPLES = 64
_COARSE_VALUES = 16
_STANDSTILL_RPM = 1.0


class Unusable(NamedTuple):
    """Why a signal is neither diagnosed nor learned from."""

    kind: Literal["stopped", "flat", "clipped", "coarse"]
    reason: str


def check_signal(context: Context) -> Unusable | None:
    """Recognise a stated standstill, a flat or clipped channel, or coarse rounding of them all."""
    if context.rpm is not None and context.rpm < _STANDSTILL_RPM:
        return Unusable("stopped", "the stated speed is zero")
    for number, samples in enumerate(context.samples):
        low, high = samples.min(), samples.max()
        if low == high:
            return Unusable(
                "flat", f"channel {number} is flat at {low:g}: check the sensor's cable"
            )
        if _is_piled_at(samples, low) or _is_piled_at(samples, high):
            return Unusable(
                "clipped",
                f"channel {number} is clipped ({low:g} to {high:g}): widen the sensor's range",
            )
    if all(_is_coarse(samples) for samples in context.samples):
        return Unusable(
            "coarse", "the samples are rounded too coarsely for this level of vibration"
        )
    return None


def _is_piled_at(samples: Floats, end: float) -> bool:
    at_end = samples == end
    count = int(np.count_nonzero(at_end))
    if count <= _CLIPPED_SHARE * len(samples):
        return False
    values, counts = np.unique(samples[~at_end], return_counts=True)
    # With so few values the fault is the rounding.
    return len(values) > 2 and count > _CLIPPED_PILE * counts[np.abs(values - end).argmin()]


def _is_coarse(samples: Floats) -> bool:
    if len(set(samples[:_GLANCE_SAMPLES].tolist())) > _COARSE_VALUES:
        return False
    step = np.median(np.diff(np.unique(samples)))
    return bool(samples.std() < _COARSE_STEPS * step)
