"""One sensor's life, a context at a time: judge, learn, raise, clear, record."""

from rotorwatch.arrays import Floats
from rotorwatch.monitor.alarms import Moment
from rotorwatch.monitor.baseline import Regime, same_speed
from rotorwatch.monitor.classifier import Classifier
from rotorwatch.monitor.findings import lasting_seconds
from rotorwatch.monitor.judge import Judge, Judgement, Knowledge
from rotorwatch.monitor.memory import Memory
from rotorwatch.monitor.messages import Alarm, Metrics, Output, TrendPoint, Waveform
from rotorwatch.monitor.metrics import metric_fields
from rotorwatch.monitor.quality import Unusable
from rotorwatch.monitor.reading import Levels
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.monitor.standing import Announcer, describe
from rotorwatch.signals.window import Context


class Life:
    """Turns contexts into events, metrics and waveforms to keep.

    Attributes:
        judgement: The latest one; `judged` is whether that was of the latest context.
    """

    def __init__(self, sensor: str, settings: MonitorSettings, memory: Memory) -> None:
        self.memory = memory
        self.judge = Judge(settings, memory.knowledge)
        self.announcer = Announcer(sensor, settings, memory.standing)
        self.judgement: Judgement | None = None
        self.judged = False
        self._screened = False
        self._sensor = sensor
        self._settings = settings
        self._next_metrics = 0.0

    @property
    def diagnosable(self) -> bool:
        """False while the signal is known to be unfit: stopped, on a ramp, or from a bad sensor."""
        return self.judged or (not self._screened and not self.memory.standing.hindrance)

    @property
    def is_calm(self) -> bool:
        return self.judged and self.memory.alarms.all_quiet

    def take(
        self, context: Context, windows: int, mmpe: Floats, classifier: Classifier
    ) -> list[Output]:
        """Live through one context, which brought that many new windows."""
        memory = self.memory
        moment = memory.clock.advance(context, windows)
        time = context.time + context.duration
        screened = self.judge.screen(context)
        self._screened, self.judged = True, isinstance(screened, Levels)
        if screened is not None:
            memory.standing.screen(screened if isinstance(screened, Unusable) else None)
        if isinstance(screened, Levels):
            outputs = self._run(context, screened, windows, mmpe, classifier, moment)
        else:
            classifier.discard()
            if screened:
                memory.alarms.interrupt()
            outputs = self.announcer.change(time, memory.alarms.open)
        outputs += self.remind(time, moment.clock)
        if moment.clock >= self._next_metrics:
            self._next_metrics = moment.clock + self._settings.metrics_seconds - 1e-3
            outputs.append(Metrics(self._sensor, self.metrics(time)))
        return outputs

    def metrics(self, time: float) -> dict[str, float | str]:
        state = self.announcer.state(time, self.memory.alarms.open)
        return metric_fields(state, self.judgement if self.judged else None, self._settings)

    def remind(self, time: float, clock: float) -> list[Output]:
        """An event if the open alarm's shelving has run out."""
        alarms = self.memory.alarms
        if not alarms.open or not alarms.end_shelving(clock):
            return []
        reason = f"the shelving has ended: {describe(alarms.open)}"
        return self.announcer.event("reminder", time, alarms.open, reason, notify=True)

    def reject(self, alarm: Alarm, time: float) -> None:
        """Close the open alarm as false, and take the machine as it is now for healthy."""
        memory = self.memory
        self.judge.dismiss(alarm.fault, memory.alarms.rpm)
        memory.alarms.close(time, "rejected")
        memory.standing.learning = not any(one.learned for one in memory.knowledge.baseline.regimes)

    def forget(self, time: float) -> None:
        """Close the open alarm, and drop all that was learned. A machine at rest stays so."""
        memory = self.memory
        memory.alarms.close(time, "rebaselined")
        # Asked twice, it forgets that too: a new sensor may run as quietly as the old one rested.
        old = memory.knowledge
        memory.knowledge = Knowledge(rest_rms=old.rest_rms if old.baseline.regimes else None)
        memory.standing.learning = True
        self.judge = Judge(self._settings, memory.knowledge)
        self.judgement, self.judged = None, False

    def _run(
        self,
        context: Context,
        levels: Levels,
        windows: int,
        mmpe: Floats,
        classifier: Classifier,
        moment: Moment,
    ) -> list[Output]:
        memory, time = self.memory, context.time + context.duration
        opinion = classifier.opinion()
        judgement = self.judge.judge(context, levels, mmpe, classifier.model, opinion)
        self.judgement = judgement
        # While an alarm is open nothing is learned, so damage cannot enter as a new speed.
        healthy = judgement.finding is None and memory.alarms.open is None
        joined = None
        if healthy:
            joined = self.judge.learn(judgement.reading, windows, memory.clock.step, moment.clock)
        memory.standing.learning = not (
            judgement.comparison or self.judge.has_baseline(judgement.reading)
        )
        if opinion:
            classifier.observe(opinion, time, healthy, memory.standing.learning)
        memory.trend.add(TrendPoint(time, judgement.health, levels.rms, levels.velocity_mm_s))
        return self._weigh(judgement, moment, time) + self._keep(judgement, joined, moment)

    def _weigh(self, judgement: Judgement, moment: Moment, time: float) -> list[Output]:
        alarms, lasting = self.memory.alarms, lasting_seconds(self._settings.learning_seconds)
        rpm = judgement.reading.context.rpm
        alarms.weigh(judgement.finding, judgement.calm and self._would_show(judgement), moment)
        finding = judgement.finding and alarms.confirmed(judgement.finding, moment, lasting)
        alarm, escalated = alarms.open, False
        before = alarm and (alarm.state, alarm.fault)
        if finding and alarm:
            escalated = alarms.update(alarm, finding, moment, lasting)
        elif finding:
            alarm = alarms.raise_new(finding, self.announcer.new_id(time, finding.fault), rpm)
        elif alarm and alarms.is_over(moment, lasting):
            alarms.close(time, "cleared")
            alarm = None
        news = alarm is not None and before != (alarm.state, alarm.fault)
        if news or escalated:
            self.memory.keeping.alarm_changed()
        outputs = self.announcer.change(time, alarm, news or escalated)
        if alarm and escalated and not outputs:
            reason = f"it has grown worse: {describe(alarm)}"
            outputs = self.announcer.event("escalation", time, alarm, reason, notify=True)
        return outputs

    def _would_show(self, judgement: Judgement) -> bool:
        """Against another speed's baseline a change can hide. A named fault grows with speed."""
        alarms, comparison = self.memory.alarms, judgement.comparison
        rpm = judgement.reading.context.rpm
        if comparison is None or comparison.own or same_speed(rpm, alarms.rpm):
            return True
        return bool(alarms.open and alarms.open.fault and rpm and alarms.rpm and rpm > alarms.rpm)

    def _keep(self, judgement: Judgement, joined: Regime | None, moment: Moment) -> list[Output]:
        shows = self.memory.alarms.open if judgement.finding else None
        kind = self.memory.keeping.kind(moment.clock, joined, shows)
        if kind is None:
            return []
        context = judgement.reading.context
        return [
            Waveform(
                sensor=self._sensor,
                kind=kind,
                time=context.time,
                samples=context.samples,
                sample_rate=context.sample_rate,
                rpm=context.rpm,
                unit=context.unit,
                alarm_id=shows.id if shows and kind == "alarm" else None,
            )
        ]
