"""Whether one frame carries on where the last one stopped."""

from rotorwatch.signals.frame import Frame

# Clocks commonly stamp whole milliseconds.
_ROUNDING_SECONDS = 0.0015
_JITTER_SECONDS = 0.02
# An unbroken counter vouches for a less steady clock.
_COUNTED_JITTER_SECONDS = 0.1
_NETWORK_DELAY_SECONDS = 0.5


def follows(previous: Frame, frame: Frame) -> bool:
    """True if no samples are missing between the two, and both are the same kind of signal."""
    if (
        frame.sample_rate != previous.sample_rate
        or frame.channels != previous.channels
        or frame.unit != previous.unit
    ):
        return False
    counted = frame.seq is not None and previous.seq is not None
    if counted and not _counts_on(previous.seq or 0, frame.seq or 0):
        return False
    elapsed = frame.time - previous.time
    if not frame.clocked:
        return elapsed < max(previous.duration, frame.duration) + _NETWORK_DELAY_SECONDS
    offset = abs(elapsed - previous.duration)
    if counted:
        return offset < _COUNTED_JITTER_SECONDS
    return offset < max(_ROUNDING_SECONDS, min(previous.duration / 2, _JITTER_SECONDS))


def _counts_on(previous: int, seq: int) -> bool:
    return seq == previous + 1 or (seq == 0 and previous in (2**8 - 1, 2**16 - 1, 2**32 - 1))
