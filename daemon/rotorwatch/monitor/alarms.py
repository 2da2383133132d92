"""An alarm's life: findings must persist to open it, and calm must persist to close it."""

from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from rotorwatch.errors import InputError
from rotorwatch.model.labels import without_detail
from rotorwatch.monitor.findings import PLAIN, Finding
from rotorwatch.monitor.messages import SEVERITIES, Alarm, Severity

# Readings in a row that close an alarm, or take it back to what it was before.
CALM_READINGS = 12

_PAST_ALARMS = 20
_ROUNDING = 1e-6


class Moment(NamedTuple):
    """When a reading was taken.

    Attributes:
        time: Signal time of its start, which can jump.
        clock: The monitor's, which never runs backwards.
        fresh: The share of its signal that the previous reading did not cover.
    """

    time: float
    clock: float
    fresh: float


class _Run(Struct):
    """Consecutive readings of one kind."""

    kind: str | None = None
    readings: int = 0
    weight: float = 0.0
    time: float = 0.0
    clock: float = 0.0

    def extend(self, kind: str | None, moment: Moment, weight: float = 0.0) -> None:
        if kind != self.kind:
            self.kind, self.readings, self.weight = kind, 0, 0.0
            self.time, self.clock = moment.time, moment.clock
        self.readings += 1
        self.weight += weight

    def has_lasted(self, moment: Moment, seconds: float) -> bool:
        return self.weight >= 1 - _ROUNDING and moment.clock - self.clock >= seconds


class Alarms(Struct):
    """The open alarm, the closed ones, and the runs of readings that may change them.

    Attributes:
        shelved_until: On the monitor's clock.
        rpm: The speed at which it was raised.
        named: The faults that the open alarm has been called.
    """

    open: Alarm | None = None
    past: list[Alarm] = []
    shelved_until: float | None = None
    rpm: float | None = None
    named: list[str | None] = []
    _abnormal: _Run = field(default_factory=_Run)
    _same: _Run = field(default_factory=_Run)
    _worse: _Run = field(default_factory=_Run)
    _calm: _Run = field(default_factory=_Run)

    @property
    def all_quiet(self) -> bool:
        """Whether nothing is open, and the latest readings were all calm."""
        return self.open is None and self._calm.weight >= PLAIN / CALM_READINGS

    def weigh(self, finding: Finding | None, calm: bool, moment: Moment) -> None:
        """Count one reading."""
        weight = 1 / finding.confirmations if finding else 0.0
        # Overlapping contexts would count one knock several times; no knock draws a line.
        fresh = moment.fresh if finding and finding.may_pass and self._abnormal.kind else 1.0
        self._abnormal.extend("abnormal" if finding else None, moment, weight * fresh)
        self._same.extend(_kind(finding) if finding else None, moment, weight)
        self._calm.extend("calm" if calm else None, moment, calm / CALM_READINGS)
        worse = finding and self.open and _rank(finding.severity) > _rank(self.open.severity)
        self._worse.extend(finding.severity if finding and worse else None, moment, 1 / PLAIN)

    def confirmed(self, finding: Finding, moment: Moment, lasting_seconds: float) -> Finding | None:
        """The latest finding as far as it has persisted: itself, a mere warning, or nothing."""
        if not finding.may_pass and self._same.has_lasted(moment, 0.0):
            return finding
        # A fault that is about to be named gets one event, not a warning first.
        naming = finding.state == "alarm" and self._abnormal.readings <= CALM_READINGS
        if naming or not self._abnormal.has_lasted(moment, lasting_seconds):
            return None
        return replace(finding, state="warning", fault=None)

    def raise_new(self, finding: Finding, alarm_id: str, rpm: float | None) -> Alarm:
        self.open = Alarm(id=alarm_id, state=finding.state, since=self._abnormal.time)
        self.named, self.rpm = [], rpm
        self._take(self.open, finding)
        self.open.severity = finding.severity
        return self.open

    def update(
        self, alarm: Alarm, finding: Finding, moment: Moment, lasting_seconds: float
    ) -> bool:
        """Bring the open alarm up to date with a confirmed finding. True if it escalates."""
        if self._replaces(alarm, finding):
            self._take(alarm, finding)
        elif finding.state == alarm.state and _base(finding.fault) == _base(alarm.fault):
            alarm.evidence = finding.evidence
            alarm.hint, alarm.part = finding.hint or alarm.hint, finding.part or alarm.part
        escalates = self._worse.kind is not None and self._worse.has_lasted(moment, lasting_seconds)
        if escalates:
            alarm.severity = finding.severity
            self._unacknowledge(alarm)
        return escalates

    def is_over(self, moment: Moment, lasting_seconds: float) -> bool:
        return self._calm.has_lasted(moment, lasting_seconds)

    def close(self, time: float, outcome: str) -> None:
        if self.open:
            closed = replace(self.open, closed=time, outcome=outcome, shelved=False)
            self.past = [*self.past, closed][-_PAST_ALARMS:]
        self.open = self.shelved_until = self.rpm = None
        self.interrupt()

    def interrupt(self) -> None:
        """Forget the runs: what comes next does not continue them."""
        self._abnormal, self._same, self._worse, self._calm = _Run(), _Run(), _Run(), _Run()

    def acknowledge(self, shelved_until: float | None) -> None:
        if self.open is None:
            raise InputError("there is no open warning or alarm to acknowledge")
        self.open.acknowledged = True
        self.open.shelved = shelved_until is not None
        self.shelved_until = shelved_until

    def end_shelving(self, clock: float) -> bool:
        """True if the open alarm's shelving has just run out."""
        if self.open is None or self.shelved_until is None or clock < self.shelved_until:
            return False
        self._unacknowledge(self.open)
        return True

    def find(self, alarm_id: str | None) -> Alarm:
        """That alarm, or else the open one, or else the latest."""
        found = [alarm for alarm in self.all() if alarm_id in (None, alarm.id)]
        if not found:
            raise InputError(f"there is no alarm {alarm_id}" if alarm_id else "there is no alarm")
        return found[-1]

    def all(self) -> list[Alarm]:
        return [*self.past, self.open] if self.open else list(self.past)

    def _replaces(self, alarm: Alarm, finding: Finding) -> bool:
        if (finding.state, finding.fault) == (alarm.state, alarm.fault):
            return False
        # A failing bearing's lines sink into the noise that it makes, so a name is kept.
        if alarm.fault and not finding.fault:
            return False
        news = finding.state == "alarm" and _base(finding.fault) not in self.named
        same_fault = finding.fault and _base(finding.fault) == _base(alarm.fault)
        settled = same_fault or alarm.feedback
        return news or (not settled and self._same.readings >= CALM_READINGS)

    def _take(self, alarm: Alarm, finding: Finding) -> None:
        alarm.state, alarm.fault, alarm.part = finding.state, finding.fault, finding.part
        alarm.hint, alarm.evidence = finding.hint, finding.evidence
        if finding.state == "alarm" and _base(finding.fault) not in self.named:
            self.named.append(_base(finding.fault))
            alarm.severity = max(alarm.severity, finding.severity, key=_rank)
            self._worse = _Run()
            self._unacknowledge(alarm)

    def _unacknowledge(self, alarm: Alarm) -> None:
        alarm.acknowledged = alarm.shelved = False
        self.shelved_until = None


def _kind(finding: Finding) -> str:
    return f"{finding.state} {_base(finding.fault)} {finding.may_pass}"


def _base(fault: str | None) -> str | None:
    return fault and without_detail(fault)


def _rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)
