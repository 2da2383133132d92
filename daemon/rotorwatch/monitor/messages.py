"""What a monitor says. Times are signal times, in Unix seconds."""

from typing import Literal, TypeAlias

from msgspec import Struct

from rotorwatch.arrays import Floats

StateName: TypeAlias = Literal[
    "learning", "healthy", "warning", "alarm", "stopped", "sensor_fault", "silent"
]
Severity: TypeAlias = Literal["watch", "plan", "urgent"]
SEVERITIES: tuple[Severity, ...] = ("watch", "plan", "urgent")
EventKind: TypeAlias = Literal["change", "escalation", "ack", "reminder", "feedback", "rebaseline"]
WaveformKind: TypeAlias = Literal["baseline", "daily", "alarm"]

# The label of a change that no known fault explains.
UNKNOWN = "unknown"


class Evidence(Struct, frozen=True, kw_only=True):
    """One observation behind a warning or an alarm.

    Attributes:
        name: What was measured, such as "outer_race" for that line or "velocity_1x".
        text: The observation as a phrase.
        part: The bearing or gear that draws the line.
        axis: The channel that shows it.
        frequency_hz: Where the line was found.
        harmonics: How many of its harmonics stand out.
        above_baseline_db: How far it has risen; None without a baseline.
    """

    name: str
    text: str
    part: str | None = None
    axis: str | None = None
    frequency_hz: float | None = None
    harmonics: int | None = None
    above_baseline_db: float | None = None


class Alarm(Struct, kw_only=True):
    """A warning or an alarm, under one id from its first sign until it is closed.

    Attributes:
        since: When the first sign of it was seen.
        hint: What the change is consistent with, such as "unbalance". Not a diagnosis.
        feedback: The true label, as an operator gave it.
        closed: When it ended; `outcome` says how.
    """

    id: str
    state: Literal["warning", "alarm"]
    since: float
    fault: str | None = None
    part: str | None = None
    severity: Severity = "watch"
    hint: str | None = None
    evidence: tuple[Evidence, ...] = ()
    acknowledged: bool = False
    shelved: bool = False
    feedback: str | None = None
    closed: float | None = None
    outcome: str | None = None


class Diagnosis(Struct, frozen=True, kw_only=True):
    """The verdict on `windows` windows, the last of which starts at `time`.

    `note` says why faults cannot be named, if they cannot; `health` runs from 100 down to 0.
    """

    sensor: str
    time: float
    windows: int
    label: str
    confidence: float
    state: StateName
    probabilities: dict[str, float]
    evidence: tuple[Evidence, ...]
    severity: Severity | None
    health: float | None
    model_version: str
    note: str | None


class State(Struct, frozen=True, kw_only=True):
    """Where a sensor stands. Retained."""

    sensor: str
    time: float
    state: StateName
    fault: str | None
    machine: str | None = None
    point: str | None = None
    part: str | None = None
    severity: Severity | None = None
    alarm_id: str | None = None
    acknowledged: bool = False
    shelved: bool = False


class Event(State, frozen=True, kw_only=True):
    """A change of state or fault, or a step in an alarm's life.

    `notify` is true only where somebody should look: a new or worse alarm, or the end of shelving.
    """

    id: str
    kind: EventKind
    reason: str
    notify: bool = False
    since: float | None = None
    hint: str | None = None
    evidence: tuple[Evidence, ...] = ()


class Metrics(Struct, frozen=True):
    """`fields` is the whole payload: flat, with units in its names."""

    sensor: str
    fields: dict[str, float | str]


class Waveform(Struct, frozen=True, eq=False, kw_only=True):
    """Signal worth keeping, shape (channels, n). Those of an alarm carry its id."""

    sensor: str
    kind: WaveformKind
    time: float
    samples: Floats
    sample_rate: float
    rpm: float | None
    unit: str | None
    alarm_id: str | None = None


Output: TypeAlias = Diagnosis | State | Event | Metrics | Waveform


class TrendPoint(Struct, frozen=True, array_like=True):
    """The worst reading of a span of time. `rms` is in the signal's unit."""

    time: float
    health: float | None
    rms: float
    velocity_mm_s: float | None


class RegimeStatus(Struct, frozen=True):
    """How far the baseline of one speed is learned, from 0 to 1."""

    rpm: float | None
    progress: float


class Status(Struct, frozen=True, kw_only=True):
    """All that is known of a sensor, ready for JSON.

    Attributes:
        time: Of its latest signal.
        reason: That of its latest event.
        learning_progress: From 0 to 1.
        note: Why faults cannot be named, if they cannot.
        alarm: The open one. `past_alarms` are closed, oldest first.
        metrics: The latest metrics message.
        mmpe: Pooled entropy by scale, now; `baseline_mmpe` is the baseline's.
    """

    sensor: str
    machine: str | None
    point: str | None
    time: float
    state: StateName
    fault: str | None
    severity: Severity | None
    reason: str
    health: float | None
    learning_progress: float
    regimes: list[RegimeStatus]
    note: str | None
    alarm: Alarm | None
    past_alarms: list[Alarm]
    probabilities: dict[str, float]
    metrics: dict[str, float | str]
    mmpe: list[float]
    baseline_mmpe: list[float]
    model_version: str
