"""Telling a stop from the signal, for machines whose stated speed never says so."""

from rotorwatch.monitor.baseline import Regime
from rotorwatch.monitor.lines import lines_of
from rotorwatch.monitor.reading import Levels
from rotorwatch.signals.window import Context

# Shares of the running level. Running in can halve the level, and so can a lighter load.
_QUIET = 0.2
_QUIET_WHILE_LEARNING = 0.1
_DEAD_QUIET = 0.02
# A drive at rest seldom reports exactly zero.
_CREEP = 0.02
_STARTED = 3.0
# A level that has not lasted so long may be a bump, or a sensor settling after power-up.
_SETTLED_READINGS = 3


def is_stopped(
    context: Context, levels: Levels, regimes: list[Regime], rest_rms: float | None
) -> bool:
    """Against the nearest of `Baseline.comparable`. After a repair, against `rest_rms`.

    Level alone cannot decide: a quiet signal with impacts at a fault frequency is a running one.
    """
    settled = (one for one in regimes if one.learned or one.readings >= _SETTLED_READINGS)
    regime = max(settled, key=lambda regime: regime.learned, default=None)
    if regime is None:
        return rest_rms is not None and levels.rms < _STARTED * rest_rms
    speed = context.rpm / regime.rpm if context.rpm and regime.rpm else 1.0
    share = levels.rms / (regime.rms * min(1.0, speed) ** 2)
    if speed < _CREEP or share < _DEAD_QUIET:
        return True
    if share >= (_QUIET if regime.learned else _QUIET_WHILE_LEARNING):
        return False
    lines = lines_of(context)
    return not (levels.has_impacts and any(map(lines.is_visible, lines.matches)))


def is_passing(regime: Regime, levels: Levels) -> bool:
    """Whether a reading is far above a regime that is learning, and has not been so for long.

    Call it once for each reading.
    """
    regime.loud_readings = regime.loud_readings + 1 if _is_far_above(levels.rms, regime.rms) else 0
    return 0 < regime.loud_readings < _SETTLED_READINGS


def was_not_running(regime: Regime, levels: Levels) -> bool:
    """Whether `levels` show that a regime has been learning a machine at rest, or a bump."""
    started = _is_far_above(levels.rms, regime.rms) and not levels.has_impacts
    bumped = _is_far_above(regime.rms, levels.rms) and regime.readings < _SETTLED_READINGS
    return started or bumped


def _is_far_above(rms: float, other: float) -> bool:
    return other < _QUIET_WHILE_LEARNING * rms
