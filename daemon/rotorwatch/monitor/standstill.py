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


def is_stopped(
    context: Context, levels: Levels, regimes: list[Regime], rest_rms: float | None
) -> bool:
    """Against the nearest of `Baseline.comparable`. After a repair, against `rest_rms`.

    Level alone cannot decide: a quiet signal with impacts at a fault frequency is a running one.
    """
    if not regimes:
        return rest_rms is not None and levels.rms < _STARTED * rest_rms
    regime = next((regime for regime in regimes if regime.learned), regimes[0])
    speed = context.rpm / regime.rpm if context.rpm and regime.rpm else 1.0
    share = levels.rms / (regime.rms * min(1.0, speed) ** 2)
    if speed < _CREEP or share < _DEAD_QUIET:
        return True
    if share >= (_QUIET if regime.learned else _QUIET_WHILE_LEARNING):
        return False
    lines = lines_of(context)
    return not (levels.has_impacts and any(map(lines.is_visible, lines.matches)))


def was_stopped(regime: Regime, levels: Levels) -> bool:
    """Whether smooth running at `levels` shows that a regime was learning a machine at rest."""
    if regime.learned or levels.has_impacts:
        return False
    return regime.rms < _QUIET_WHILE_LEARNING * levels.rms
