"""A sensor's state, and the events that tell of it."""

import hashlib
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import asdict

from rotorwatch.monitor.messages import Alarm, Event, EventKind, Output, State, StateName
from rotorwatch.monitor.quality import Unusable
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.wording import spoken

# One knock can clip one reading.
_DOUBTFUL_READINGS = 2
_EVIDENCE_IN_REASON = 2


class Standing(Struct):
    """What decides the state besides the open alarm.

    Attributes:
        hindrance: Why the signal is not being judged, if it is not.
        said: The state and fault of the latest event; `reason` is its reason.
        serial: Counts events and alarms, for their ids.
    """

    learning: bool = True
    silent: bool = False
    hindrance: Unusable | None = None
    unusable_readings: int = 0
    said: tuple[StateName, str | None] | None = None
    reason: str = "No signal has come yet."
    serial: int = 0

    def screen(self, unusable: Unusable | None) -> None:
        """Count one reading as fit to judge or not."""
        self.unusable_readings = self.unusable_readings + 1 if unusable else 0
        doubtful = unusable is not None and unusable.kind in ("clipped", "coarse")
        if not doubtful or self.unusable_readings >= _DOUBTFUL_READINGS:
            self.hindrance = unusable

    def state(self, alarm: Alarm | None) -> StateName:
        if self.silent:
            return "silent"
        if self.hindrance:
            return "stopped" if self.hindrance.kind == "stopped" else "sensor_fault"
        if alarm:
            return alarm.state
        return "learning" if self.learning else "healthy"


class Announcer:
    """Puts a sensor's standing into messages."""

    def __init__(self, sensor: str, settings: MonitorSettings, standing: Standing) -> None:
        self.standing = standing
        self._sensor = sensor
        self._settings = settings

    def new_id(self, time: float, subject: object) -> str:
        """The same for the same input, and unique even after a restore, since times differ."""
        self.standing.serial += 1
        seed = repr((self._sensor, self.standing.serial, time, subject))
        return hashlib.blake2b(seed.encode(), digest_size=8).hexdigest()

    def state(self, time: float, alarm: Alarm | None) -> State:
        return State(
            sensor=self._sensor,
            time=time,
            state=self.standing.state(alarm),
            fault=alarm.fault if alarm else None,
            machine=self._settings.machine,
            point=self._settings.point,
            part=alarm.part if alarm else None,
            severity=alarm.severity if alarm else None,
            alarm_id=alarm.id if alarm else None,
            acknowledged=alarm is not None and alarm.acknowledged,
            shelved=alarm is not None and alarm.shelved,
        )

    def change(self, time: float, alarm: Alarm | None, news: bool = False) -> list[Output]:
        """An event if the state or the fault is not what was last said.

        `news` is that the alarm itself is new or worse, and not just seen again after a stop.
        """
        now = self.standing.state(alarm), alarm.fault if alarm else None
        if now == self.standing.said:
            return []
        notify = news or now[0] in ("sensor_fault", "silent")
        return self.event("change", time, alarm, self._why(now[0], alarm, news), notify)

    def event(
        self, kind: EventKind, time: float, alarm: Alarm | None, reason: str, notify: bool = False
    ) -> list[Output]:
        """An event, and the state that it leaves."""
        state = self.state(time, alarm)
        place = ", ".join(filter(None, (self._settings.machine, self._settings.point)))
        reason = f"{place}: {reason}." if place else f"{reason[0].upper()}{reason[1:]}."
        self.standing.said, self.standing.reason = (state.state, state.fault), reason
        event = Event(
            **asdict(state),
            id=self.new_id(time, (kind, reason)),
            kind=kind,
            reason=reason,
            notify=notify and not state.shelved,
            since=alarm.since if alarm else None,
            hint=alarm.hint if alarm else None,
            evidence=alarm.evidence if alarm else (),
        )
        return [event, state]

    def _why(self, state: StateName, alarm: Alarm | None, news: bool) -> str:
        standing = self.standing
        if state == "silent":
            return "the sensor has sent nothing for longer than usual"
        if standing.hindrance:
            subject = "the machine has stopped" if state == "stopped" else "the signal is unusable"
            return f"{subject}: {standing.hindrance.reason}"
        if alarm:
            return describe(alarm) if news else f"still open: {describe(alarm)}"
        if state == "learning":
            return "learning the machine's healthy baseline"
        if standing.said and standing.said[0] == "learning":
            return "the baseline is learned"
        if standing.said and standing.said[0] in ("warning", "alarm"):
            return "the vibration is back within its baseline"
        return "the signal is back, and nothing is wrong"


def describe(alarm: Alarm) -> str:
    """What is wrong, where, since when, and the main evidence."""
    if alarm.fault:
        what = f"{spoken(alarm.fault)} fault" + (f" in {alarm.part}" if alarm.part else "")
    else:
        what = "dangerous vibration" if alarm.state == "alarm" else "a lasting change"
    since = datetime.fromtimestamp(alarm.since, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
    evidence = "; ".join(one.text for one in alarm.evidence[:_EVIDENCE_IN_REASON])
    text = f"{what} ({alarm.severity}) since {since}: {evidence}"
    if alarm.hint:
        text += f". Hint: consistent with {alarm.hint}" + (f" ({alarm.part})" if alarm.part else "")
    return text
