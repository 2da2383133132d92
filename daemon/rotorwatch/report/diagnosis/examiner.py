"""Judges recordings as the daemon judges a sensor."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec.structs import replace

from rotorwatch.arrays import Tensors
from rotorwatch.errors import InputError
from rotorwatch.features.entropy import mmpe
from rotorwatch.ingest.recordings import Recording
from rotorwatch.model.diagnosis import diagnose
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import faults_in
from rotorwatch.monitor.classifier import Opinion, is_portable
from rotorwatch.monitor.indicators import MMPE
from rotorwatch.monitor.judge import Judge, Judgement, Knowledge
from rotorwatch.monitor.lines import DB_PER_NEPER, ENOUGH_TURNS, bearing_turns, lines_of
from rotorwatch.monitor.messages import UNKNOWN
from rotorwatch.monitor.outlook import naming_problem
from rotorwatch.monitor.reading import measure
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.report.diagnosis.survey import Survey, contexts, obstacle_in
from rotorwatch.report.diagnosis.tally import Tally
from rotorwatch.report.diagnosis.verdict import Measurements, Outcome, Verdict
from rotorwatch.report.wording import spoken
from rotorwatch.signals.kinematics import BEARING_FAULTS, Kinematics
from rotorwatch.signals.units import g_per_unit
from rotorwatch.signals.window import WINDOW_SAMPLES, Context

# In fewer turns a line that is found is real, but many a fault's line is not found.
_TURNS_TO_RULE_OUT = 8
_BASELINE_CONTEXTS = 60


class Examiner:
    """Gives verdicts on the recordings of one machine.

    Attributes:
        baseline: Some of the healthy recording, once one is learned.
        baseline_mmpe: Its entropy by scale.
    """

    def __init__(self, model: Model, kinematics: Kinematics) -> None:
        self.model = model
        self.kinematics = kinematics
        self.baseline: Context | None = None
        self.baseline_mmpe: list[float] = []
        self._overlay: Tensors | None = None
        self._knowledge = Knowledge()
        self._baseline_fault: str | None = None

    def learn(self, healthy: Recording) -> None:
        """Read later recordings against this one, unless it shows a bearing fault itself."""
        tally = self._tally(healthy)
        verdict = self._verdict(healthy, tally)
        if not verdict.measurements:
            raise InputError(f"{healthy.path}: it cannot be a baseline: {verdict.notes[0]}")
        if verdict.state == "alarm" and any(one.frequency_hz for one in verdict.evidence):
            self._baseline_fault = verdict.label
            return
        self.baseline = self.context_at(healthy, verdict.measurements.at_seconds)
        self.baseline_mmpe = verdict.measurements.mmpe
        self._overlay = self.model.baseline_overlay(np.concatenate(list(tally.examples.values())))
        self._learn_levels(healthy)

    def examine(self, recording: Recording) -> Verdict:
        return self._verdict(recording, self._tally(recording))

    def context_at(self, recording: Recording, seconds: float) -> Context:
        """The signal that starts this far into a recording, as a verdict's measurements say."""
        time = (recording.time or 0.0) + seconds - 0.5 / recording.sample_rate
        return next(one for one in contexts(recording, self.kinematics) if one.time >= time)

    def _tally(self, recording: Recording) -> Tally:
        channels, rate = len(recording.channel_names), recording.sample_rate
        try:
            self.model.spec.check(rate, channels, recording.rpm, self.kinematics)
        except InputError as error:
            raise InputError(f"{recording.path}: {error}") from None
        survey = Survey(self._judge(recording))
        tally = Tally(self.model.classes, survey)
        frames = survey.passing(recording.frames())
        for batch in diagnose(self.model, frames, self.kinematics, self._overlay):
            tally.add(batch)
        if not tally.labels:
            needed = WINDOW_SAMPLES / min(rate, self.model.spec.sample_rate or rate)
            raise InputError(
                f"{recording.path}: too short to diagnose: it has {recording.duration:.3g} s of"
                f" signal, and one window needs {needed:.3g} s without a gap"
            )
        return tally

    def _verdict(self, recording: Recording, tally: Tally) -> Verdict:
        blank = Verdict(
            file=str(recording.path),
            label=UNKNOWN,
            state="unknown",
            notes=[],
            time=recording.time,
            seconds=recording.duration,
            sample_rate=recording.sample_rate,
            unit="g" if g_per_unit(recording.unit) else recording.unit,
            channels=recording.channel_names,
            model_version=self.model.version,
            windows=tally.labels,
        )
        if not (probabilities := tally.probabilities()):
            [((state, reason), _)] = tally.obstacles.most_common(1)
            return replace(blank, label=state, state=state, notes=[reason])

        label = max(probabilities, key=probabilities.__getitem__)
        at_seconds = tally.typical_time(label) - (recording.time or 0.0)
        context = self.context_at(recording, at_seconds)
        opinion = self._opinion(tally, label, probabilities[label])
        judgement = self._judgement(self._judge(recording), context, opinion)
        finding = judgement.finding
        measured = replace(
            blank,
            state="warning" if finding else "unknown",
            evidence=finding.evidence if finding else (),
            hint=finding.hint if finding else None,
            measurements=_measurements(judgement, at_seconds),
        )
        if problem := naming_problem(context, self.model.spec):
            return replace(measured, notes=[f"faults cannot be named: {problem}"])
        turns = bearing_turns(context.duration, context.rpm, self.kinematics)
        unexplained = finding and not faults_in(label)
        if unexplained and is_portable(self.model.spec) and 0 < turns < _TURNS_TO_RULE_OUT:
            return replace(measured, notes=[f"too short to name a fault: {_turns_text(turns)}"])

        state = _outcome(label, judgement)
        return replace(
            measured,
            label=label,
            confidence=probabilities[label],
            state="warning" if state == "healthy" and tally.other_faults(label) else state,
            probabilities=probabilities,
            notes=[*tally.exceptions(label), *self._caveats(label, judgement, turns)],
        )

    def _caveats(self, label: str, judgement: Judgement, turns: float) -> Iterator[str]:
        if faults_in(label) and _outcome(label, judgement) != "alarm":
            if is_portable(self.model.spec):
                yield "its line is too faint to be sure of: record again, or give a --baseline"
            else:
                yield "the signal is unlike the model's examples, so this may be another fault"
        if not faults_in(label) and judgement.finding and not judgement.comparison:
            yield "check the speed and the bearing: with wrong ones, a fault's line is not found"
        if not faults_in(label) and is_portable(self.model.spec):
            given = {line.kind for line in self.kinematics}
            if unseen := [spoken(kind) for kind in BEARING_FAULTS if kind not in given]:
                yield f"{' and '.join(unseen)} faults were not looked for: give their frequencies"
            if not self.baseline:
                yield "the model looks for bearing faults; a --baseline shows other changes too"
        if 0 < turns < ENOUGH_TURNS:
            yield f"a faint fault may be missed: {_turns_text(turns)}"
        if self._baseline_fault:
            yield f"the baseline was not used, as it shows a fault: {spoken(self._baseline_fault)}"
        if self.baseline and not judgement.comparison:
            yield "levels were not compared: the baseline differs in channels, unit or sample rate"

    def _opinion(self, tally: Tally, label: str, confidence: float) -> Opinion:
        rows = np.array(tally.examples.get(label) or next(iter(tally.examples.values())))
        return Opinion(
            rows=rows,
            probabilities=self.model.probabilities(rows, self._overlay),
            features=rows.mean(axis=0),
            fault=label if faults_in(label) else None,
            confidence=confidence,
        )

    def _judge(self, recording: Recording) -> Judge:
        axes = axes_of(recording.channel_names)
        settings = MonitorSettings(kinematics=self.kinematics, axes=axes, learning_seconds=math.inf)
        return Judge(settings, self._knowledge)

    def _judgement(self, judge: Judge, context: Context, opinion: Opinion | None) -> Judgement:
        channels, points = context.samples.shape
        whole = context.samples[:, : points - points % WINDOW_SAMPLES]
        windows = whole.reshape(channels, -1, WINDOW_SAMPLES).swapaxes(0, 1)
        entropy = mmpe(np.ascontiguousarray(windows))[:, 0].mean(axis=0)
        return judge.judge(context, measure(context), entropy, self.model, opinion)

    def _learn_levels(self, healthy: Recording) -> None:
        judge = self._judge(healthy)
        usable = (one for one in contexts(healthy, self.kinematics) if not obstacle_in(one, judge))
        for context in islice(usable, _BASELINE_CONTEXTS):
            reading = self._judgement(judge, context, None).reading
            judge.learn(reading, windows=0.0, seconds=0.0, clock=0.0)
        for regime in self._knowledge.baseline.regimes:
            # A spread needs two readings.
            regime.readings = max(regime.readings, 2)
            regime.freeze(reading.levels.layout)


def axes_of(channels: tuple[str, ...]) -> tuple[str, ...]:
    """How evidence and plots name a recording's channels. A single one needs no name."""
    return tuple(f"channel {name}" for name in channels) if len(channels) > 1 else ()


def _outcome(label: str, judgement: Judgement) -> Outcome:
    if judgement.finding is None:
        return "warning" if faults_in(label) else "healthy"
    return "alarm" if judgement.finding.fault == label else "warning"


def _turns_text(turns: float) -> str:
    return f"it covers {turns:.1f} turns of the shaft, and {ENOUGH_TURNS:.0f} or more are best"


def _measurements(judgement: Judgement, at_seconds: float) -> Measurements:
    reading = judgement.reading
    context, levels = reading.context, reading.levels
    lines = lines_of(context).matches
    return Measurements(
        at_seconds=at_seconds,
        rpm=context.rpm,
        rms=levels.rms,
        kurtosis=levels.kurtosis,
        velocity_mm_s=levels.velocity_mm_s,
        mmpe=reading.values[levels.layout.where[MMPE]].round(4).tolist(),
        lines_db={one.line.kind: round(one.strength * DB_PER_NEPER, 1) for one in lines},
    )
