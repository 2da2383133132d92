"""Saves work on a calm stream, by letting most of its contexts pass unanalysed."""

import zlib

from rotorwatch.monitor.findings import lasting_seconds
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.window import Context

_MOST_RESTS = 3
# About 1 dB.
_POWER_TOLERANCE = 0.25
_SPEED_TOLERANCE = 0.01


class Pace:
    """A gap, or a change of level or speed, is always analysed at once.

    Sensors that start together would all be analysed in the same instant, and queue. So each takes
    a turn of its own, by its name.

    Attributes:
        stagger: For its `Windower`: its place within a second.
    """

    def __init__(self, name: str, settings: MonitorSettings) -> None:
        # Whoever asks for every window, or for warnings within seconds, gets every context.
        patient = lasting_seconds(settings.learning_seconds) > _MOST_RESTS
        self._allowed = patient and settings.report_seconds > 0
        place = zlib.crc32(name.encode(errors="replace")) % 997 / 997 * (_MOST_RESTS + 1)
        self._contexts = int(place)
        # Every window published is every window as `diagnose` sees it.
        self.stagger = place % 1 if settings.report_seconds else 0.0
        self._end = 0.0
        self._analysed: tuple[float, list[float]] | None = None

    def rests(self, context: Context, calm: bool) -> bool:
        """Whether to let this context pass. Call it for each one."""
        if not (self._allowed and calm):
            self._analysed = None
            return False
        unbroken = abs(context.time - self._end) < context.duration
        self._end = context.time + context.duration
        now = context.rpm or 0.0, context.samples.var(axis=1).tolist()
        self._contexts += 1
        if unbroken and self._contexts % (_MOST_RESTS + 1) and self._is_like_analysed(*now):
            return True
        self._analysed = now
        return False

    def _is_like_analysed(self, rpm: float, power: list[float]) -> bool:
        if self._analysed is None:
            return False
        old_rpm, old_power = self._analysed
        return (
            abs(rpm - old_rpm) <= _SPEED_TOLERANCE * old_rpm
            and len(power) == len(old_power)
            and all(
                abs(new - old) <= _POWER_TOLERANCE * old
                for new, old in zip(power, old_power, strict=True)
            )
        )
