"""Snapshots of a sensor's life, for diagnoses, `status` and the web page."""

from msgspec.structs import replace

from rotorwatch.arrays import Floats
from rotorwatch.monitor.baseline import progress
from rotorwatch.monitor.indicators import MMPE
from rotorwatch.monitor.life import Life
from rotorwatch.monitor.messages import RegimeStatus, State, Status
from rotorwatch.monitor.reports import Situation
from rotorwatch.signals.window import WINDOW_SAMPLES


def situation_of(life: Life, naming_problem: str | None) -> Situation:
    memory = life.memory
    alarm = memory.alarms.open
    latest = life.judgement or (memory.trend.points[-1] if memory.trend.points else None)
    note = naming_problem and f"Faults cannot be named: {naming_problem}."
    if memory.clock.time is None and len(memory.rhythm.pauses) > 1:
        note = f"Nothing is judged: no burst has had the {WINDOW_SAMPLES} samples of a window."
    return Situation(
        memory.standing.state(alarm),
        alarm.evidence if alarm else (),
        alarm.severity if alarm else None,
        latest.health if latest else None,
        note,
    )


def status_of(
    life: Life,
    state: State,
    naming_problem: str | None,
    probabilities: dict[str, float],
    model_version: str,
) -> Status:
    memory, judgement, situation = life.memory, life.judgement, situation_of(life, naming_problem)
    clock, learning_seconds = memory.clock.seconds, life.judge.settings.learning_seconds
    regimes = [
        RegimeStatus(regime.rpm, round(progress(regime, clock, learning_seconds), 3))
        for regime in memory.knowledge.baseline.regimes
    ]
    unfinished = [regime.progress for regime in regimes if regime.progress < 1]
    mmpe = baseline_mmpe = None
    if judgement:
        where = judgement.reading.levels.layout.where[MMPE]
        mmpe = judgement.reading.values[where]
        baseline_mmpe = judgement.comparison.regime.mean[where] if judgement.comparison else None
    return Status(
        sensor=state.sensor,
        machine=state.machine,
        point=state.point,
        time=state.time,
        state=state.state,
        fault=state.fault,
        severity=state.severity,
        reason=memory.standing.reason,
        health=situation.health,
        learning_progress=max(unfinished, default=0.0) if memory.standing.learning else 1.0,
        regimes=regimes,
        note=situation.note,
        alarm=memory.alarms.open and replace(memory.alarms.open),
        past_alarms=[replace(alarm) for alarm in memory.alarms.past],
        probabilities=probabilities,
        metrics=life.metrics(state.time),
        mmpe=_rounded(mmpe),
        baseline_mmpe=_rounded(baseline_mmpe),
        model_version=model_version,
    )


def _rounded(values: Floats | None) -> list[float]:
    return [] if values is None else [round(value, 4) for value in values.tolist()]
