"""A sensor's monitor, as the service and the operator's commands meet it."""

import math

from msgspec.structs import replace

from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY
from rotorwatch.monitor import memory
from rotorwatch.monitor.classifier import Classifier, HealthyFeatures
from rotorwatch.monitor.feed import Feed, Step, StepInputs, step_inputs
from rotorwatch.monitor.life import Life
from rotorwatch.monitor.messages import Alarm, Output, State, Status, TrendPoint
from rotorwatch.monitor.outlook import naming_problem
from rotorwatch.monitor.pace import Pace
from rotorwatch.monitor.readaptation import AdaptationRequest, Readaptation, Round, Verdict
from rotorwatch.monitor.reports import Reporter
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.status import situation_of, status_of
from rotorwatch.monitor.wording import spoken
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.window import Context


class SensorMonitor:
    """Frames reach it through `batch.process`. Everything that it says is returned, never sent.

    Args:
        saved: From `save`, perhaps with other settings or another model.

    Attributes:
        context: The latest signal, for plots.
    """

    def __init__(
        self, name: str, settings: MonitorSettings, model: Model, saved: bytes | None = None
    ) -> None:
        self.name = name
        self.settings = settings
        self.context: Context | None = None
        self._memory = memory.decode(saved) if saved else memory.Memory()
        self._alarms = self._memory.alarms
        self._life = Life(name, settings, self._memory)
        self._announcer = self._life.announcer
        self._classifier = self._classifier_for(model, self._memory.readaptation)
        self._memory.readaptation = None
        self._pace = Pace(name, settings)
        self._feed = Feed(settings.kinematics, model.spec, self._pace.stagger)
        self._reporter = Reporter(name, settings.report_seconds)
        self._resting = False
        self._new_windows = 0
        self._quiet_seconds = 0.0
        self._note: str | None = None

    @property
    def model(self) -> Model:
        return self._classifier.model

    @property
    def readaptation(self) -> Readaptation:
        return self._classifier.readaptation

    @property
    def time(self) -> float:
        """Signal time at the end of its latest frame."""
        rhythm = self._memory.rhythm
        return (rhythm.time or 0.0) + rhythm.duration

    def cut(self, frame: Frame) -> tuple[list[Output], list[Step]]:
        """The first half of taking a frame; `digest` takes each step once it has its inputs."""
        standing = self._memory.standing
        self._memory.rhythm.hear(frame)
        self._quiet_seconds = 0.0
        outputs = []
        if standing.silent or standing.said is None:
            standing.silent = False
            outputs = self._announcer.change(frame.time, self._alarms.open)
        return outputs, self._feed.push(frame)

    def digest(self, step: Step, inputs: StepInputs) -> list[Output]:
        windows, classifier = step.windows, self._classifier
        context = windows[0].context
        if step.opens:
            self.context = context
            can_repeat = classifier.can_repeat if step.for_model else step.reported
            self._resting = self._pace.rests(context, can_repeat and self._life.is_calm)
        if not step.for_model:
            rows: list[list[float]] = [[]] * len(windows)
        elif self._resting:
            rows = classifier.repeat(len(windows))
        else:
            rows = classifier.classify(windows, inputs.features)
        outputs: list[Output] = []
        self._new_windows += len(windows) * step.own
        if inputs.mmpe is not None and not self._resting:
            outputs = self._life.take(context, self._new_windows, inputs.mmpe, classifier)
            self._new_windows = 0
            _drop_spectra(context)
            self._note = self._feed.unsuited or naming_problem(context, self.model.spec)
        if step.reported and self._life.diagnosable:
            situation = situation_of(self._life, self._note)
            outputs += self._reporter.add(windows, rows, classifier.model, situation)
        return outputs

    def flush(self) -> list[Output]:
        """End the stretch, and release the windows and the report that were waiting."""
        steps = self._feed.end()
        inputs = step_inputs([(self.model.spec, step) for step in steps])
        outputs = [one for pair in zip(steps, inputs, strict=True) for one in self.digest(*pair)]
        return outputs + self._reporter.flush()

    def tick(self, silent_seconds: float) -> list[Output]:
        """Tell it how long ago its last frame came."""
        rhythm, standing = self._memory.rhythm, self._memory.standing
        self._quiet_seconds = silent_seconds
        if silent_seconds < rhythm.stretch_timeout:
            return []
        outputs = self.flush()
        if silent_seconds >= (self.settings.silent_seconds or rhythm.silent_seconds):
            standing.silent = True
            outputs += self._announcer.change(self._now, self._alarms.open)
        return outputs + self._life.remind(self._now, self._clock)

    def ack(self, shelve_seconds: float | None = None) -> list[Output]:
        """Acknowledge the open alarm. Shelving mutes it for a time, or until it grows worse."""
        if shelve_seconds is not None and not 0 < shelve_seconds < math.inf:
            raise InputError(f"an alarm is shelved for a positive time, not {shelve_seconds:g} s")
        self._alarms.acknowledge(self._clock + shelve_seconds if shelve_seconds else None)
        shelving = f" and shelved it for {shelve_seconds / 3600:.3g} h" if shelve_seconds else ""
        reason = f"an operator acknowledged the alarm{shelving}"
        return self._announcer.event("ack", self._now, self._alarms.open, reason)

    def feedback(self, label: str | None = None, alarm_id: str | None = None) -> list[Output]:
        """Confirm an alarm (no label), correct it, or reject it as `healthy`."""
        alarm = self._alarms.find(alarm_id)
        label = label or alarm.fault
        if label is None:
            raise InputError(f"alarm {alarm.id} names no fault to confirm: give the true label")
        verb = {alarm.fault: "confirmed", HEALTHY: "rejected"}.get(label, "corrected")
        alarm.feedback = label
        if alarm is self._alarms.open and label == HEALTHY:
            self._life.reject(alarm, self._now)
        elif alarm is self._alarms.open:
            alarm.state, alarm.fault, alarm.hint = "alarm", label, None
        reason = f"an operator {verb} alarm {alarm.id}: the machine's state is {spoken(label)}"
        return self._announcer.event("feedback", self._now, self._alarms.open, reason)

    def rebaseline(self, reason: str = "") -> list[Output]:
        """Learn afresh, after a repair or a new sensor. Past alarms and the trend are kept."""
        outputs = self.flush()
        self._life.forget(self._now)
        self.readaptation.reset()
        self._memory.healthy_features = HealthyFeatures()
        self._classifier = self._classifier_for(self.model, self.readaptation.save())
        text = "an operator asked for a new baseline" + (f" ({reason})" if reason else "")
        return outputs + self._announcer.event("rebaseline", self._now, None, text)

    def rollback(self) -> list[Output]:
        """Undo the latest accepted re-adaptation."""
        self.readaptation.rollback(self.time)
        return []

    def adaptation_request(self) -> AdaptationRequest | None:
        """The input for a round of re-adaptation, if one is due."""
        return self.readaptation.request(self.time, self._classifier.baseline_overlay)

    def adopt(self, verdict: Verdict) -> Round | None:
        return self.readaptation.adopt(verdict)

    def use_model(self, model: Model) -> None:
        """Change model, keeping the baseline and the alarms."""
        self._classifier = self._classifier_for(model, self.readaptation.save())
        self._feed.use_spec(model.spec)
        self._resting = False

    def save(self) -> bytes:
        return memory.encode(replace(self._memory, readaptation=self.readaptation.save()))

    def state(self) -> State:
        return self._announcer.state(self.time, self._alarms.open)

    def alarms(self) -> list[Alarm]:
        """Copies of the closed alarms, oldest first, and then of the open one."""
        return [replace(alarm) for alarm in self._alarms.all()]

    def trend(self) -> list[TrendPoint]:
        return list(self._memory.trend.points)

    def status(self) -> Status:
        probabilities, version = self._reporter.probabilities, self.model.version
        return status_of(self._life, self.state(), self._note, probabilities, version)

    @property
    def _now(self) -> float:
        return self.time + self._quiet_seconds

    @property
    def _clock(self) -> float:
        return self._memory.clock.seconds + self._quiet_seconds

    def _classifier_for(self, model: Model, adapted: bytes | None) -> Classifier:
        readaptation = Readaptation(model, self.settings.adaptation_seconds, adapted)
        classifier = Classifier(model, readaptation, self._memory.healthy_features)
        self._memory.healthy_features = classifier.healthy
        if not self._memory.standing.learning:
            classifier.settle()
        return classifier


def _drop_spectra(context: Context) -> None:
    """They are most of a sensor's memory. Later windows need only the row of features."""
    context.derived = {key: row for key, row in context.derived.items() if type(key) is FeatureSpec}
