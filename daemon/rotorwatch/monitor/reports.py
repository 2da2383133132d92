"""Pools windows into diagnoses."""

from collections.abc import Sequence
from typing import NamedTuple

from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY
from rotorwatch.monitor.messages import UNKNOWN, Diagnosis, Evidence, Output, Severity, StateName
from rotorwatch.signals.window import WINDOW_SAMPLES, Window

_DIGITS = 4


class Situation(NamedTuple):
    """What a diagnosis says besides the model's verdict."""

    state: StateName
    evidence: tuple[Evidence, ...]
    severity: Severity | None
    health: float | None
    note: str | None


class Reporter:
    """One report covers `report_seconds` of signal, or less where a stretch ends.

    Attributes:
        probabilities: Those of the latest report.
    """

    def __init__(self, sensor: str, report_seconds: float) -> None:
        self.probabilities: dict[str, float] = {}
        self._sensor = sensor
        self._seconds = report_seconds
        self._pending: tuple[Model, Situation] | None = None
        self._rows: list[list[float]] = []
        self._first = self._last = 0.0

    def add(
        self,
        windows: Sequence[Window],
        rows: list[list[float]],
        model: Model,
        situation: Situation,
    ) -> list[Output]:
        """`rows` are the windows' probabilities: empty ones if the model could not be used."""
        reports: list[Output] = []
        length = WINDOW_SAMPLES / windows[0].context.sample_rate
        for window, row in zip(windows, rows, strict=True):
            if self._pending and (
                not 0 <= window.time - self._first < self._seconds
                or self._pending[0] is not model
                or len(row) != len(self._rows[0])
            ):
                reports += self.flush()
            if not self._rows:
                self._first = window.time
            self._rows.append(row)
            self._last, self._pending = window.time, (model, situation)
            if window.time + 1.5 * length - self._first > self._seconds:
                reports += self.flush()
        return reports

    def flush(self) -> list[Output]:
        if self._pending is None:
            return []
        (model, situation), rows = self._pending, self._rows
        self._pending, self._rows = None, []
        means = [sum(column) / len(rows) for column in zip(*rows, strict=True)]
        self.probabilities = {
            label: round(mean, _DIGITS) for label, mean in zip(model.classes, means, strict=False)
        }
        label, confidence = self._verdict(model, means, situation)
        return [
            Diagnosis(
                sensor=self._sensor,
                time=self._last,
                windows=len(rows),
                label=label,
                confidence=round(confidence, _DIGITS),
                state=situation.state,
                probabilities=self.probabilities,
                evidence=situation.evidence,
                severity=situation.severity,
                health=situation.health,
                model_version=model.version,
                note=situation.note,
            )
        ]

    def _verdict(self, model: Model, means: list[float], situation: Situation) -> tuple[str, float]:
        if not means:
            return (HEALTHY if situation.state == "healthy" else UNKNOWN), 0.0
        # A warning is a change that none of the model's classes explains, the nearest included.
        if situation.state == "warning" and self._seconds:
            return UNKNOWN, 0.0
        confidence = max(means)
        return model.classes[means.index(confidence)], confidence
