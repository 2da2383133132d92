"""The verdict on one recording."""

from collections import Counter
from typing import Literal, TypeAlias

from msgspec import Struct

from rotorwatch.model.labels import faults_in
from rotorwatch.monitor.messages import UNKNOWN, Evidence
from rotorwatch.report.wording import capitalised, fault_name, findings_text, sentence, spoken

# The daemon's states, as far as one recording can show them, or none of them.
Outcome: TypeAlias = Literal["healthy", "warning", "alarm", "stopped", "sensor_fault", "unknown"]


class Measurements(Struct, frozen=True, kw_only=True):
    """Of the worst channel, over the stretch of signal that starts `at_seconds` into the recording.

    Attributes:
        rms: In the verdict's `unit`.
        lines_db: How far each bearing fault's line stands out of the envelope spectrum.
    """

    at_seconds: float
    rpm: float | None
    rms: float
    kurtosis: float
    velocity_mm_s: float | None
    mmpe: list[float]
    lines_db: dict[str, float]


class Verdict(Struct, frozen=True, kw_only=True):
    """One line of `diagnose --json`.

    Attributes:
        label: The class with the highest mean probability, which is its `confidence`. Where there
            is no diagnosis, it is `stopped`, `sensor_fault` or `unknown`, and the confidence is 0.
        state: `alarm` is a fault that the evidence backs; `warning` is a doubtful one, or a change
            that no class explains.
        notes: Why there is no diagnosis, or what limits it.
        time: Of the recording, in Unix seconds, if it is dated.
        windows: Each window's label, unsmoothed.
    """

    file: str
    label: str
    confidence: float = 0.0
    state: Outcome
    probabilities: dict[str, float] = {}
    evidence: tuple[Evidence, ...] = ()
    hint: str | None = None
    notes: list[str]
    measurements: Measurements | None = None
    time: float | None
    seconds: float
    sample_rate: float
    unit: str | None
    channels: tuple[str, ...]
    model_version: str
    windows: list[str]

    @property
    def diagnosed(self) -> bool:
        return bool(self.probabilities)

    @property
    def headline(self) -> str:
        if self.state == UNKNOWN:
            return "No verdict"
        if self.state == "warning":
            named = self.diagnosed and faults_in(self.label)
            return f"Possibly {fault_name(self.label)}" if named else "Abnormal, no fault named"
        return capitalised(fault_name(self.label))

    @property
    def certainty(self) -> str:
        """The confidence, where it is in the headline's claim."""
        overruled = not faults_in(self.label) and self.state != "healthy"
        return f"{self.confidence:.0%}" if self.diagnosed and not overruled else ""

    def sentences(self) -> list[str]:
        """The evidence, the hint and the notes."""
        return [*findings_text(self.evidence, self.hint), *map(sentence, self.notes)]

    def facts(self) -> dict[str, str]:
        """What was measured, by name; empty where it is not known."""
        shares = (f"{n} {spoken(label)}" for label, n in Counter(self.windows).most_common())
        facts = {
            "Signal": f"{self.seconds:.4g} s at {self.sample_rate:g} Hz",
            "Channels": ", ".join(self.channels),
            "Windows": ", ".join(shares),
        }
        if measured := self.measurements:
            lines = (f"{spoken(kind)} {db:.0f} dB" for kind, db in measured.lines_db.items())
            velocity = measured.velocity_mm_s
            facts |= {
                "Speed": f"{measured.rpm:.0f} rpm" if measured.rpm else "",
                "RMS": f"{measured.rms:.3g} {self.unit or '(unit not stated)'}",
                "Velocity": "" if velocity is None else f"{velocity:.3g} mm/s RMS",
                "Kurtosis": f"{measured.kurtosis:.1f}",
                "Envelope lines": ", ".join(lines),
            }
        return facts


def in_time_order(verdicts: list[Verdict]) -> list[Verdict]:
    """The dated ones, oldest first; none unless they span some time."""
    dated = sorted((one for one in verdicts if one.time), key=lambda one: one.time or 0.0)
    return dated if dated and dated[0].time != dated[-1].time else []


def onset(series: list[Verdict]) -> Verdict | None:
    """The first alarm for the fault that the latest alarm names, since the last healthy verdict."""
    first = None
    for verdict in reversed(series):
        if verdict.state == "healthy":
            break
        if verdict.state == "alarm" and (first is None or verdict.label == first.label):
            first = verdict
    return first
