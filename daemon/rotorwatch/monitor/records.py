"""What is kept of a sensor's past: a bounded health trend, and the waveforms worth storing."""

from msgspec import Struct

from rotorwatch.monitor.baseline import Regime
from rotorwatch.monitor.messages import Alarm, TrendPoint, WaveformKind

MAX_TREND_POINTS = 400

# Spread over the learning time, however long that is.
_BASELINE_READINGS_KEPT = (1, 3, 9, 81, 6561)
_ALARM_READINGS_KEPT = 5
_DAY_SECONDS = 86400.0


class Trend(Struct):
    """A sensor's whole life. As it grows, each point comes to stand for more readings."""

    points: list[TrendPoint] = []
    readings_per_point: int = 1
    readings_in_last: int = 0

    def add(self, point: TrendPoint) -> None:
        if self.points and self.readings_in_last < self.readings_per_point:
            self.points[-1] = _worse(self.points[-1], point)
            self.readings_in_last += 1
            return
        if len(self.points) >= MAX_TREND_POINTS:
            self.points = list(map(_worse, self.points[::2], self.points[1::2]))
            self.readings_per_point *= 2
        self.points.append(point)
        self.readings_in_last = 1


def _worse(earlier: TrendPoint, later: TrendPoint) -> TrendPoint:
    if earlier.health is None or later.health is None:
        return later
    return earlier if earlier.health < later.health else later


class Keeping(Struct):
    """Picks a few waveforms of each baseline and of each step of an alarm, and one a day."""

    next_daily: float = _DAY_SECONDS
    alarm_readings_left: int = 0

    def alarm_changed(self) -> None:
        self.alarm_readings_left = _ALARM_READINGS_KEPT

    def kind(self, clock: float, joined: Regime | None, shows: Alarm | None) -> WaveformKind | None:
        """For a reading that has `joined` a baseline, or `shows` the open alarm, or neither."""
        if shows and self.alarm_readings_left:
            self.alarm_readings_left -= 1
            return "alarm"
        if joined and joined.readings in _BASELINE_READINGS_KEPT:
            return "baseline"
        if clock >= self.next_daily:
            self.next_daily = clock + _DAY_SECONDS
            return "daily"
        return None
