"""Judges each context against the baseline, and learns from those in which nothing is wrong."""

from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from rotorwatch.arrays import Floats
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch.monitor.baseline import (
    Baseline,
    Comparison,
    Regime,
    compare,
    freeze_ripe,
    own_regime,
    same_speed,
)
from rotorwatch.monitor.changes import change_finding
from rotorwatch.monitor.classifier import Opinion, is_portable
from rotorwatch.monitor.familiarity import strangeness
from rotorwatch.monitor.findings import PLAIN, SLIGHT, Finding
from rotorwatch.monitor.limits import Breach, breaches
from rotorwatch.monitor.lines import LineAverage
from rotorwatch.monitor.messages import SEVERITIES, UNKNOWN, Evidence
from rotorwatch.monitor.naming import find_suspect, name_fault
from rotorwatch.monitor.new_line import learn_lines, new_line_finding
from rotorwatch.monitor.quality import Unusable, check_signal
from rotorwatch.monitor.reading import Levels, Reading, complete, measure
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.standstill import is_passing, is_stopped, was_not_running
from rotorwatch.signals.window import Context

# A speed that varies by more than this within a context smears every line.
RAMP = 0.04

# Hysteresis: what raised an alarm must fall to this share of its threshold to clear it.
_CALM_EXCESS = 0.8
_CALM_LIMIT_SHARE = 0.9
# Gaussian noise has 3. Few sound machines keep up more than this.
_DAMAGED_KURTOSIS = 10.0
_MOST_VOUCHED = 20


class Knowledge(Struct):
    """What a judge has learned.

    Attributes:
        dismissed: Labels that an operator has called healthy.
        vouched: The speeds at which they did. These are learned without regard to their neighbours.
        rest_rms: The level at which the machine is standing still, while it is.
    """

    baseline: Baseline = field(default_factory=Baseline)
    dismissed: list[str] = []
    vouched: list[float | None] = []
    rest_rms: float | None = None


class Judgement(NamedTuple):
    """The verdict on one context of a running machine.

    Attributes:
        comparison: None while there is no baseline.
        calm: Whether everything is well inside its threshold.
        health: 100 at the baseline, 50 at the threshold of a warning, towards 0 beyond it.
    """

    reading: Reading
    comparison: Comparison | None
    finding: Finding | None
    calm: bool
    health: float | None


class Judge:
    """`clock` arguments are the monitor's, which never runs backwards."""

    def __init__(self, settings: MonitorSettings, knowledge: Knowledge) -> None:
        self.settings = settings
        self.knowledge = knowledge
        self._lines = LineAverage()
        self._model_version = ""

    def screen(self, context: Context) -> Levels | Unusable | None:
        """The levels of a context that is fit to judge, or else why not. None is a ramp."""
        unusable = check_signal(context)
        # A machine at rest is too quiet for any rounding, so a stop outranks it.
        if unusable and unusable.kind != "coarse":
            return unusable
        if context.speed_change > RAMP:
            return None
        levels = measure(context)
        knowledge = self.knowledge
        regimes = knowledge.baseline.comparable(context, levels.layout)
        stopped = is_stopped(context, levels, regimes, knowledge.rest_rms)
        knowledge.rest_rms = levels.rms if stopped else None
        if stopped:
            stop = Unusable("stopped", "the vibration has fallen far below its running level")
            return stop if levels.steady or unusable else None
        return unusable or levels

    def judge(
        self, context: Context, levels: Levels, mmpe: Floats, model: Model, opinion: Opinion | None
    ) -> Judgement:
        lines = self._lines.add(context)
        # All that a portable model sees is in the lines already.
        strange, self._model_version = 0.0, ""
        if opinion and not is_portable(model.spec):
            strange = strangeness(model, opinion.features, HEALTHY)
            self._model_version = model.version
        reading = complete(context, levels, mmpe, strange, lines.above_chance())
        regimes = self.knowledge.baseline.comparable(context, levels.layout)
        comparison = compare(reading, regimes, self._model_version)
        vouched = any(same_speed(context.rpm, rpm) for rpm in self.knowledge.vouched)
        if vouched and comparison and not comparison.own:
            comparison = None

        excess = float(comparison.excess[levels.layout.not_lines].max()) if comparison else 0.0
        suspect = find_suspect(lines, comparison, excess > 1, levels.has_impacts)
        change = None
        if comparison and excess > 1:
            change = change_finding(reading, comparison, self.settings.axes)
        elif comparison and not suspect:
            change = new_line_finding(reading, comparison)
        elif not comparison and not self.knowledge.dismissed:
            change = _impacts_finding(levels)
        named = name_fault(model, opinion, suspect, lines.short)
        worst = max(0.0, excess, suspect.excess if suspect else 0.0)
        if named and self._is_dismissed(named) and worst <= 1:
            named = None
        near = self._limits_near(context, levels)

        finding = _merged([named, _limit_finding(near), change], known_age=comparison is not None)
        worst = max(worst, 1.0) if finding else worst
        calm = finding is None and excess < _CALM_EXCESS and not near
        health = round(100 / (1 + worst**2), 1) if comparison or finding else None
        return Judgement(reading, comparison, finding, calm, health)

    def learn(
        self, reading: Reading, windows: float, seconds: float, clock: float
    ) -> Regime | None:
        """Take the latest reading as healthy. Returns the regime that it joined, if any."""
        baseline, context, levels = self.knowledge.baseline, reading.context, reading.levels
        regime = own_regime(baseline.comparable(context, levels.layout), context.rpm)
        if regime and self._model_version not in ("", regime.model_version):
            regime.change_model(reading, self._model_version)
        if regime and (regime.learned or is_passing(regime, levels)):
            return None
        if regime is None or was_not_running(regime, levels):
            started = clock - context.duration
            regime = baseline.start(reading, self._model_version, started, replacing=regime)
        regime.add(reading, windows, seconds)
        learn_lines(regime, context)
        regimes = baseline.comparable(context, levels.layout)
        freeze_ripe(regimes, levels.layout, clock, self.settings.learning_seconds)
        return regime

    def has_baseline(self, reading: Reading) -> bool:
        regimes = self.knowledge.baseline.comparable(reading.context, reading.levels.layout)
        return any(regime.learned for regime in regimes)

    def dismiss(self, fault: str | None, rpm: float | None) -> None:
        """An operator calls `fault` healthy: learn that speed again, as the machine is now."""
        knowledge, baseline = self.knowledge, self.knowledge.baseline
        knowledge.dismissed = sorted({*knowledge.dismissed, without_detail(fault or UNKNOWN)})
        knowledge.vouched = [*knowledge.vouched, rpm][-_MOST_VOUCHED:]
        baseline.regimes = [one for one in baseline.regimes if not same_speed(one.rpm, rpm)]

    def _is_dismissed(self, finding: Finding) -> bool:
        return without_detail(finding.fault or UNKNOWN) in self.knowledge.dismissed

    def _limits_near(self, context: Context, levels: Levels) -> list[Breach]:
        if context.unit != "g":
            return []
        return list(breaches(self.settings, levels.velocity_mm_s, levels.rms, _CALM_LIMIT_SHARE))


def _impacts_finding(levels: Levels) -> Finding | None:
    """The one sign of damage that needs neither a baseline nor the machine's geometry."""
    if levels.kurtosis < _DAMAGED_KURTOSIS:
        return None
    text = f"the signal has strong impacts (kurtosis {levels.kurtosis:.0f}, against 3 for noise)"
    evidence = (Evidence(name="kurtosis", text=text),)
    return Finding(
        state="warning", severity="watch", evidence=evidence, confirmations=SLIGHT, may_pass=True
    )


def _limit_finding(near: list[Breach]) -> Finding | None:
    breach = next((breach for breach in near if breach.share >= 1), None)
    if breach is None:
        return None
    return Finding(
        state="alarm" if breach.dangerous else "warning",
        severity="urgent" if breach.dangerous else "plan",
        evidence=(breach.evidence,),
        confirmations=PLAIN,
    )


def _merged(candidates: list[Finding | None], known_age: bool) -> Finding | None:
    """The gravest finding, with the others' evidence and the worst severity of them all."""
    findings = [finding for finding in candidates if finding]
    if not findings:
        return None
    gravest = min(findings, key=lambda one: (one.state != "alarm", one.confirmations))
    severity = max((finding.severity for finding in findings), key=SEVERITIES.index)
    # Nobody knows how far a fault has come that was there before any baseline.
    if gravest.fault and not known_age and severity == "watch":
        severity = "plan"
    hinted = findings[-1] if not gravest.fault else gravest
    return replace(
        gravest,
        severity=severity,
        evidence=tuple(one for finding in findings for one in finding.evidence),
        part=hinted.part,
        hint=hinted.hint,
    )
