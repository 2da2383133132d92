"""Saves work on a calm stream, by letting most of its contexts pass unanalysed."""

from rotorwatch.monitor.findings import lasting_seconds
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.window import Context

_MOST_RESTS = 3
# About 1 dB.
_POWER_TOLERANCE = 0.25
_SPEED_TOLERANCE = 0.01


class Pace:
    """A gap, or a change of level or speed, is always analysed at once."""

    def __init__(self, settings: MonitorSettings) -> None:
        # Whoever asks for every window, or for warnings within seconds, gets every context.
        patient = lasting_seconds(settings.learning_seconds) > _MOST_RESTS
        self._allowed = patient and settings.report_seconds > 0
        self._rests = 0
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
        if unbroken and self._rests < _MOST_RESTS and self._is_like_analysed(*now):
            self._rests += 1
            return True
        self._analysed, self._rests = now, 0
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
