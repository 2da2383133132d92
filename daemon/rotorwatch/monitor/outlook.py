"""Whether a sensor's rate and burst length suffice for its machine, and how long things take."""

import math
from typing import NamedTuple

from rotorwatch.features.orders import HARMONICS
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.features.spectra import USABLE_BANDWIDTH
from rotorwatch.monitor.baseline import MIN_READINGS, MIN_WINDOWS
from rotorwatch.monitor.classifier import is_portable
from rotorwatch.monitor.findings import PLAIN, SLIGHT, lasting_seconds
from rotorwatch.monitor.lines import AVERAGED_BURSTS, ENOUGH_TURNS, FEWEST_TURNS, bearing_turns
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.kinematics import BEARING_FAULTS, Kinematics
from rotorwatch.signals.window import WINDOW_SAMPLES, Context
from rotorwatch.signals.windower import CONTEXT_SECONDS, context_seconds

# An envelope cannot swing faster than its demodulation band is wide.
_ENVELOPE_SHARE = USABLE_BANDWIDTH / 4


class Outlook(NamedTuple):
    """Times are from the first sign of a plain fault or a slight change; None is never or unknown.

    Attributes:
        problems: Empty if the rate and the burst length suffice.
    """

    problems: list[str]
    learning_seconds: float | None
    alarm_seconds: float | None
    warning_seconds: float | None


def outlook(
    settings: MonitorSettings,
    sample_rate: float,
    rpm: float | None,
    burst_samples: int | None = None,
    interval_seconds: float | None = None,
) -> Outlook:
    """For an unbroken stream, or for bursts of `burst_samples` every `interval_seconds`."""
    if burst_samples is not None and burst_samples < WINDOW_SAMPLES:
        problem = f"a burst of {burst_samples} samples is shorter than a window of {WINDOW_SAMPLES}"
        return Outlook([problem], None, None, None)
    full = context_seconds(rpm, settings.kinematics)
    seconds = min(full, burst_samples / sample_rate) if burst_samples else full
    problems = _line_problems(sample_rate, seconds, rpm, settings.kinematics)
    turns = bearing_turns(seconds, rpm, settings.kinematics)
    readings = PLAIN + (AVERAGED_BURSTS if 0 < turns < ENOUGH_TURNS else 0)
    if burst_samples is None:
        refresh = CONTEXT_SECONDS * max(1.0, full / 3)
        learning = max(MIN_WINDOWS * WINDOW_SAMPLES / sample_rate, full + refresh)
        alarm = full + readings * refresh
        warning = max(SLIGHT * full, lasting_seconds(settings.learning_seconds))
    elif interval_seconds is None:
        return Outlook(problems, None, None, None)
    else:
        per_burst = max(1, int(burst_samples / sample_rate / full))
        bursts = math.ceil(MIN_WINDOWS / (burst_samples // WINDOW_SAMPLES))
        learning = max(bursts, math.ceil(MIN_READINGS / per_burst)) * interval_seconds
        alarm = math.ceil(readings / per_burst) * interval_seconds
        warning = math.ceil(SLIGHT / per_burst) * interval_seconds
    learning = max(learning, settings.learning_seconds)
    return Outlook(problems, learning, alarm if turns and not problems else None, warning)


def naming_problem(context: Context, spec: FeatureSpec) -> str | None:
    """Why a model that knows faults only by their lines cannot name them in this signal."""
    if not is_portable(spec):
        return None
    problems = _line_problems(
        context.sample_rate, context.duration, context.rpm, context.kinematics
    )
    return " and ".join(problems) or None


def _line_problems(
    sample_rate: float, seconds: float, rpm: float | None, kinematics: Kinematics
) -> list[str]:
    turns = bearing_turns(seconds, rpm, kinematics)
    if not rpm or not turns:
        return []
    problems = []
    if turns < FEWEST_TURNS:
        needed = math.ceil(seconds * sample_rate * FEWEST_TURNS / turns)
        problems.append(
            f"a burst covers {turns:.1f} turns of the slowest bearing, and order analysis needs"
            f" {FEWEST_TURNS:g} ({needed} samples)"
        )
    fastest = max(line.order for line in kinematics if line.kind in BEARING_FAULTS) * rpm / 60
    if sample_rate * _ENVELOPE_SHARE < HARMONICS * fastest:
        problems.append(
            f"{HARMONICS} harmonics of the fault line at {fastest:.0f} Hz need a sample rate of"
            f" {HARMONICS * fastest / _ENVELOPE_SHARE:.0f} Hz, not {sample_rate:g} Hz"
        )
    return problems
