"""Cuts frames of any size into windows, the same ones however the signal was framed."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import soxr

from rotorwatch.arrays import Floats
from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch.signals.units import in_g
from rotorwatch.signals.window import WINDOW_SAMPLES, Context, Window

CONTEXT_TURNS = 24
CONTEXT_SECONDS = 1.0
# Bounds a sensor's memory when its shaft barely turns.
_MAX_CONTEXT_VALUES = 3_000_000
# Late enough to leave bursts alone.
_STAGGERED_RENEWAL = 8


def context_seconds(rpm: float | None, kinematics: Kinematics = ()) -> float:
    """How much signal a full context holds: `CONTEXT_TURNS` of the slowest bearing's shaft."""
    if not rpm:
        return CONTEXT_SECONDS
    slowest = min((line.shaft_order for line in kinematics if line.kind != "shaft"), default=1.0)
    return max(CONTEXT_SECONDS, CONTEXT_TURNS * 60 / (rpm * slowest))


class Windower:
    """One sensor's windows. None spans a gap, or a change of rate, unit or channels.

    The first windows of a stretch wait until their context is full or the stretch ends. Later
    ones leave at once, with the newest context.

    Args:
        kinematics: Passed on in each context.
        sample_rate: Resample to this rate; None keeps the sensor's own.
        refresh_seconds: How often the context is renewed. Slow shafts renew it less often, in
            proportion to its length.
        stagger: Once in a long stretch, the context is renewed this share of an interval early.
    """

    def __init__(
        self,
        kinematics: Kinematics = (),
        sample_rate: float | None = None,
        refresh_seconds: float = CONTEXT_SECONDS,
        stagger: float = 0.0,
    ) -> None:
        self.kinematics = kinematics
        self.sample_rate = sample_rate
        self.refresh_seconds = refresh_seconds
        self.stagger = stagger
        self._stretch: _Stretch | None = None

    def push(self, frame: Frame) -> list[Window]:
        """Take the next frame, and return the windows that it completes."""
        frame = in_g(frame)
        if self._stretch and follows(self._stretch.latest, frame):
            return self._stretch.extend(frame)
        ended = self.end()
        self._stretch = _Stretch(self, frame)
        return ended + self._stretch.extend(frame)

    def end(self) -> list[Window]:
        """Close the stretch, and return the windows that were still waiting."""
        stretch, self._stretch = self._stretch, None
        return stretch.close() if stretch else []

    def cut(self, frames: Iterable[Frame]) -> Iterator[Window]:
        """All the windows of a finished recording."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.end()


class _Mark(NamedTuple):
    """What a frame said about its first sample, which is `position` samples into the stretch."""

    position: float
    time: float
    rpm: float | None


class _Piece(NamedTuple):
    samples: Floats
    time: float
    rpm: float | None


class _Stretch:
    """Unbroken signal."""

    def __init__(self, settings: Windower, first: Frame) -> None:
        self.latest = first
        self._settings = settings
        self._rate = settings.sample_rate or first.sample_rate
        self._resampler = (
            soxr.ResampleStream(first.sample_rate, self._rate, first.channels)
            if self._rate != first.sample_rate
            else None
        )
        self._received = 0
        self._marks: deque[_Mark] = deque()
        self._uncut: list[Floats] = []
        self._uncut_samples = 0
        self._cut_samples = 0
        self._history: deque[_Piece] = deque()
        self._context: Context | None = None
        self._until_refresh = 0
        self._renewals = 0

    def extend(self, frame: Frame) -> list[Window]:
        position = self._received * self._rate / frame.sample_rate
        self._marks.append(_Mark(position, frame.time, frame.rpm))
        self._received += frame.samples.shape[1]
        self.latest = frame
        return self._cut(frame.samples)

    def close(self) -> list[Window]:
        windows = self._cut(self.latest.samples[:, :0], last=True)
        if self._context is None and self._history:
            return self._release(self._new_context(self._uncut))
        return windows

    def _cut(self, samples: Floats, last: bool = False) -> list[Window]:
        if self._resampler:
            samples = self._resampler.resample_chunk(np.ascontiguousarray(samples.T), last).T
        self._uncut.append(samples)
        self._uncut_samples += samples.shape[1]
        if self._uncut_samples < WINDOW_SAMPLES:
            return []
        signal = samples if len(self._uncut) == 1 else np.concatenate(self._uncut, axis=1)
        count, self._uncut_samples = divmod(self._uncut_samples, WINDOW_SAMPLES)
        self._uncut = [signal[:, count * WINDOW_SAMPLES :]] if self._uncut_samples else []
        windows: list[Window] = []
        for start in range(0, count * WINDOW_SAMPLES, WINDOW_SAMPLES):
            windows += self._admit(self._stamped(signal[:, start : start + WINDOW_SAMPLES]))
        return windows

    def _stamped(self, samples: Floats) -> _Piece:
        while len(self._marks) > 1 and self._marks[1].position <= self._cut_samples:
            self._marks.popleft()
        mark = self._marks[0]
        time = mark.time + (self._cut_samples - mark.position) / self._rate
        self._cut_samples += WINDOW_SAMPLES
        return _Piece(samples, time, mark.rpm)

    def _admit(self, piece: _Piece) -> list[Window]:
        self._history.append(piece)
        self._until_refresh -= 1
        if self._context and self._until_refresh > 0:
            return [Window(piece.samples, piece.time, self._context)]

        seconds = context_seconds(piece.rpm, self._settings.kinematics)
        needed = min(self._windows_in(seconds), _MAX_CONTEXT_VALUES // piece.samples.size)
        if self._context is None and len(self._history) < needed:
            return []
        refresh_seconds = self._settings.refresh_seconds * max(1.0, seconds / 3)
        self._until_refresh = min(needed, self._windows_in(refresh_seconds))
        self._renewals += 1
        if self._renewals == _STAGGERED_RENEWAL:
            self._until_refresh -= int(self._settings.stagger * self._until_refresh)
        if self._context is None:
            return self._release(self._new_context([]))
        while len(self._history) > needed:
            self._history.popleft()
        self._context = self._new_context([])
        return [Window(piece.samples, piece.time, self._context)]

    def _windows_in(self, seconds: float) -> int:
        return max(1, math.ceil(seconds * self._rate / WINDOW_SAMPLES))

    def _release(self, context: Context) -> list[Window]:
        self._context = context
        return [Window(piece.samples, piece.time, context) for piece in self._history]

    def _new_context(self, remainder: list[Floats]) -> Context:
        speeds = [piece.rpm for piece in self._history if piece.rpm is not None]
        rpm = math.fsum(speeds) / len(speeds) if speeds else None
        return Context(
            samples=np.concatenate([piece.samples for piece in self._history] + remainder, axis=1),
            sample_rate=self._rate,
            time=self._history[0].time,
            rpm=rpm,
            unit=self.latest.unit,
            kinematics=self._settings.kinematics,
            speed_change=(max(speeds) - min(speeds)) / rpm if rpm else 0.0,
        )
