"""Which stretches of a recording cannot be diagnosed, and why."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from rotorwatch.ingest.recordings import Recording
from rotorwatch.monitor.judge import RAMP, Judge
from rotorwatch.monitor.lines import lines_of
from rotorwatch.monitor.quality import Unusable, check_signal
from rotorwatch.report.diagnosis.verdict import Outcome
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch.signals.window import Context, Window
from rotorwatch.signals.windower import Windower

# No context is this long, so each is renewed only when all of it is new.
_NO_OVERLAP_SECONDS = 1e6
# About the noise of a good accelerometer. A running machine shakes many times more.
_AT_REST_G = 0.003


class Obstacle(NamedTuple):
    """Why there is no diagnosis."""

    state: Outcome
    reason: str


class Stretch(NamedTuple):
    """A context that starts at `start`, and speaks for the windows from `speaks_from` on."""

    start: float
    speaks_from: float
    obstacle: Obstacle | None


class Survey:
    """Screens a recording at its own rate, since resampling hides clipping and rounding."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._stretches: list[Stretch] = []

    def passing(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The same frames, each screened before it is passed on."""
        windower = Windower(self._judge.settings.kinematics, None, _NO_OVERLAP_SECONDS)
        for frame in frames:
            self._screen(windower.push(frame))
            yield frame
        self._screen(windower.end())

    def stretch_at(self, time: float) -> Stretch | None:
        """None if the signal has not yet filled a window."""
        later = bisect(self._stretches, time, key=lambda stretch: stretch.speaks_from)
        return self._stretches[max(0, later - 1)] if self._stretches else None

    def _screen(self, windows: list[Window]) -> None:
        for window in windows:
            context = window.context
            if not self._stretches or self._stretches[-1].start != context.time:
                obstacle = obstacle_in(context, self._judge)
                self._stretches.append(Stretch(context.time, window.time, obstacle))


def contexts(recording: Recording, kinematics: Kinematics) -> Iterator[Context]:
    windows = Windower(kinematics, None, _NO_OVERLAP_SECONDS).cut(recording.frames())
    return (context for context, _ in groupby(windows, lambda window: window.context))


def obstacle_in(context: Context, judge: Judge) -> Obstacle | None:
    """What the daemon would not diagnose, or a standstill that is plain with no baseline."""
    unusable = check_signal(context)
    # A machine at rest is too quiet for any rounding, so a stop outranks it.
    if unusable is None or unusable.kind == "coarse":
        stop = _standstill(context, judge)
        # A recorder's gain is often changed between files, and a still bearing draws no line.
        if stop and (unusable or not _has_clear_line(context)):
            unusable = stop
    if unusable:
        return Obstacle(
            "stopped" if unusable.kind == "stopped" else "sensor_fault", unusable.reason
        )
    if context.speed_change > RAMP:
        return Obstacle("unknown", "the speed changes too fast to read fault frequencies")
    return None


def _standstill(context: Context, judge: Judge) -> Unusable | None:
    if context.unit == "g" and context.samples.std(axis=1).max() < _AT_REST_G:
        cause = f"the vibration is under {_AT_REST_G} g RMS, as at rest (or the unit is wrong)"
        return Unusable("stopped", cause)
    # Screening measures every level, which is worth its time only against a baseline.
    found = judge.screen(context) if judge.knowledge.baseline.regimes else None
    return found if isinstance(found, Unusable) and found.kind == "stopped" else None


def _has_clear_line(context: Context) -> bool:
    lines = lines_of(context)
    return any(lines.is_clear(match) and not lines.is_explained(match) for match in lines.matches)
