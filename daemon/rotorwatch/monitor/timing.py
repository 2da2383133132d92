"""Time as a monitor knows it: from frames whose clocks jump, and from ticks."""

from statistics import median

from msgspec import Struct

from rotorwatch.monitor.alarms import Moment
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.window import WINDOW_SAMPLES, Context

_MIN_SILENT_SECONDS = 30.0
# One frame does not tell how often a sensor sends.
_FIRST_SILENT_SECONDS = 3 * 3600.0
_MISSED_BURSTS = 3
_PAUSES_KEPT = 3
# No burst is this long, so pauses before it were outages or jumps of the clock.
_STREAM_SECONDS = 120.0


class Clock(Struct):
    """Seconds that have passed between readings. It runs on when frame times jump back.

    Attributes:
        time: Signal time at the end of the latest reading.
        step: Seconds from the reading before it.
    """

    seconds: float = 0.0
    time: float | None = None
    step: float = 0.0

    def advance(self, context: Context, windows: int) -> Moment:
        """To the end of `context`, which brought that many new windows."""
        end = context.time + context.duration
        at_least = windows * WINDOW_SAMPLES / context.sample_rate
        self.step = context.duration if self.time is None else max(end - self.time, at_least)
        self.seconds += self.step
        self.time = end
        fresh = min(1.0, (windows + 1) * WINDOW_SAMPLES / context.samples.shape[1])
        return Moment(context.time, self.seconds, fresh)


class Rhythm(Struct):
    """How often a sensor sends, and so how long a silence is usual.

    Attributes:
        time: Of the latest frame; `duration` is its length.
        pauses: The latest intervals between bursts. A stream has none.
    """

    time: float | None = None
    duration: float = 0.0
    frames: int = 0
    pauses: list[float] = []
    unbroken_seconds: float = 0.0

    def hear(self, frame: Frame) -> None:
        interval = 0.0 if self.time is None else frame.time - self.time
        if interval > self.stretch_timeout:
            self.pauses = [*self.pauses, interval][-_PAUSES_KEPT:]
            self.unbroken_seconds = 0.0
        self.time, self.duration = frame.time, frame.duration
        self.frames += 1
        self.unbroken_seconds += self.duration
        if self.pauses and self.unbroken_seconds > max(_STREAM_SECONDS, 2 * self.duration):
            self.pauses = []

    @property
    def stretch_timeout(self) -> float:
        """After this long without a frame, the stretch has ended."""
        return 1.5 * self.duration + 2.0

    @property
    def silent_seconds(self) -> float:
        if self.frames < 2:
            return _FIRST_SILENT_SECONDS
        usual = median(self.pauses) if self.pauses else self.duration
        return max(_MIN_SILENT_SECONDS, _MISSED_BURSTS * usual)
