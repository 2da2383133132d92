"""Sorts out one sensor's repeated, late and missing frames, reboots and clock jumps."""

from collections import deque

from msgspec import Struct

from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame

# More than a broker has in flight, which is what it sends again after a reconnect.
_REMEMBERED_FRAMES = 32
# A frame further behind, or more of them in a row, means that the clock was set back.
_LATE_SECONDS = 60.0
_LATE_IN_A_ROW = 4
# How far a sensor's clock may gain on the gateway's between two frames.
_JUMP_SECONDS = 600.0


class Counts(Struct):
    """What became of a sensor's frames since the daemon started. `frames` were used."""

    frames: int = 0
    bad: int = 0
    duplicate: int = 0
    retained: int = 0
    late: int = 0
    missing: int = 0
    shed: int = 0
    reboots: int = 0
    clock_jumps: int = 0


class Sequence:
    """A frame with neither counter nor clock cannot be told from a repeat, so it is used."""

    def __init__(self) -> None:
        self.counts = Counts()
        self.latest: Frame | None = None
        self._arrival = 0.0
        self._recent: deque[int] = deque(maxlen=_REMEMBERED_FRAMES)
        self._skipped: deque[range] = deque(maxlen=_REMEMBERED_FRAMES)
        self._late_in_a_row = 0

    def admit(self, frame: Frame, arrival: float) -> bool:
        """Count the frame, and say whether to use it."""
        if frame.clocked or frame.seq is not None:
            # Samples tell apart frames that a coarse clock or a reset counter stamps alike.
            mark = hash((frame.seq, frame.clocked and frame.time, frame.samples[:, :64].tobytes()))
            if mark in self._recent:
                self.counts.duplicate += 1
                return False
            self._recent.append(mark)
            if self.latest and self._is_late(self.latest, frame):
                self.counts.late += 1
                self._late_in_a_row += 1
                return False
            self._late_in_a_row = 0
            if self.latest:
                self._count_breaks(self.latest, frame, arrival)
        self.latest, self._arrival = frame, arrival
        self.counts.frames += 1
        return True

    def _is_late(self, latest: Frame, frame: Frame) -> bool:
        behind = latest.time - frame.time if frame.clocked and latest.clocked else None
        if frame.seq is not None and latest.seq is not None:
            was_skipped = frame.seq < latest.seq and any(frame.seq in gap for gap in self._skipped)
            return was_skipped and (behind is None or behind >= 0)
        return 0 < (behind or 0) < _LATE_SECONDS and self._late_in_a_row < _LATE_IN_A_ROW

    def _count_breaks(self, latest: Frame, frame: Frame, arrival: float) -> None:
        if frame.seq is not None and latest.seq is not None and frame.seq != latest.seq + 1:
            if frame.seq > latest.seq:
                self.counts.missing += frame.seq - latest.seq - 1
                self._skipped.append(range(latest.seq + 1, frame.seq))
            elif not follows(latest, frame):
                self.counts.reboots += 1
            if frame.seq <= latest.seq:
                self._skipped.clear()
        if frame.clocked and latest.clocked:
            elapsed = frame.time - latest.time
            if elapsed < 0 or elapsed - latest.duration - (arrival - self._arrival) > _JUMP_SECONDS:
                self.counts.clock_jumps += 1
