"""The daemon's core: payloads in, messages out. It needs no broker and reads no clock."""

from collections import Counter
from collections.abc import Callable, Container, Iterable
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from rotorwatch.errors import InputError
from rotorwatch.monitor.batch import process
from rotorwatch.monitor.messages import Diagnosis, Event, Metrics, Output, State, Waveform
from rotorwatch.monitor.readaptation import Verdict
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.service.config.schema import Config
from rotorwatch.service.fleet import Fleet, Watched
from rotorwatch.service.inbox import Incoming
from rotorwatch.service.logs import Problems, log
from rotorwatch.service.rejections import Rejections
from rotorwatch.service.state.journal import Journal
from rotorwatch.service.state.store import Store
from rotorwatch.service.worker import Job
from rotorwatch.signals.frame import Frame

# Every event saves its sensor. Between events, this much learning is traded for flash wear.
SAVE_SECONDS = 1800.0
_SAVES_A_TICK = 10


class Withdrawal(Struct, frozen=True):
    """A sensor is no longer watched, so its retained state must not stand."""

    sensor: str


Message: TypeAlias = Diagnosis | State | Metrics | Withdrawal


class Gateway:
    """Collect what it has to say with `take_messages`. Events are stored before they appear."""

    def __init__(self, config: Config, store: Store) -> None:
        self.problems = Problems()
        self.rejections = Rejections()
        self.journal = Journal(store, self.problems, config.waveform_megabytes)
        self.fleet = Fleet(config, self.journal, self.problems)
        self.windows = 0
        self.shed = 0
        self._messages: list[Message] = []
        self._batch: list[tuple[SensorMonitor, Frame]] = []
        # Ordered, so that sensors take turns at the worker.
        self._fed: dict[str, None] = {}

    def receive(self, messages: Iterable[Incoming]) -> None:
        """Decode messages, and diagnose their frames as one batch."""
        for message in messages:
            try:
                self._route(message)
            except InputError as error:
                self._reject(message.topic, str(error))
            except Exception as error:  # One sender must not stop the others, whatever it finds.
                self._reject(message.topic, f"internal error: {error!r}", error)
        self._process_batch()

    def tick(self, seconds: float, now: float = 0.0, waiting: Container[str] = ()) -> None:
        """Call about once a second, with the time since the last call.

        `now` dates the silence of a sensor that was never heard, and so has no time of its own.
        The topics in `waiting` have messages that are not decoded yet, so they are not silent.
        """
        saves_left = _SAVES_A_TICK
        for watched in self.fleet.sensors.values():
            if watched.topic not in waiting:
                self._pass_silence(watched, seconds, now)
            if watched.unsaved_seconds is not None:
                watched.unsaved_seconds += seconds
                if watched.unsaved_seconds >= SAVE_SECONDS and saves_left:
                    saves_left -= 1
                    self._save(watched)
        self.fleet.refresh_models()
        self.rejections.tick(seconds)
        self.journal.commit()

    def take_messages(self) -> list[Message]:
        messages, self._messages = self._messages, []
        if not self.journal.failing and any(isinstance(message, Event) for message in messages):
            self.journal.commit()
        return messages

    def configure(self, config: Config) -> None:
        before = set(self.fleet.sensors)
        self.fleet.configure(config)
        self._messages += map(Withdrawal, before - self.fleet.sensors.keys())
        self.journal.waveform_megabytes = config.waveform_megabytes

    def operate(self, name: str, action: Callable[[SensorMonitor], list[Output]]) -> list[Output]:
        """Do what an operator asks of a sensor, and store the result at once."""
        watched = self.fleet.named(name)
        self._accept(outputs := action(watched.monitor))
        self._save(watched)
        self.journal.commit()
        return outputs

    def forget(self, name: str) -> None:
        if self.journal.store.sensor(name) is None:
            self.fleet.named(name)
        self.fleet.sensors.pop(name, None)
        self._messages.append(Withdrawal(name))
        self.journal.forget_sensor(name)
        self.journal.commit()

    def next_job(self) -> Job | None:
        """A re-adaptation that is due. Give its verdict to `adopt`."""
        while self._fed:
            name = next(iter(self._fed))
            del self._fed[name]
            watched = self.fleet.sensors.get(name)
            if watched and (request := watched.monitor.adaptation_request()):
                return Job(name, watched.monitor.model.bundle, request)
        return None

    def adopt(self, name: str, verdict: Verdict) -> None:
        if watched := self.fleet.sensors.get(name):
            watched.monitor.adopt(verdict)
            watched.unsaved_seconds = watched.unsaved_seconds or 0.0
            outcome = "refused" if verdict.overlay is None else "accepted"
            log.info(f"re-adaptation {outcome}", sensor=name, reason=verdict.reason)

    def readapt_inline(self) -> None:
        """Run the rounds that are due at once, so that the same input gives the same events."""
        while job := self.next_job():
            self.adopt(job.sensor, job.run())

    def count_shed(self, shed: Counter[str]) -> None:
        self.shed += shed.total()
        for topic, count in shed.items():
            for watched in self.fleet.on_topic(topic):
                watched.sequence.counts.shed += count

    def save_all(self) -> None:
        for watched in self.fleet.sensors.values():
            if watched.unsaved_seconds is not None:
                self._save(watched)
        self.journal.commit()

    def finish(self) -> None:
        """The input has ended: report the windows that still wait, and save."""
        for watched in self.fleet.sensors.values():
            self._accept(watched.monitor.flush())
        self.save_all()

    def _pass_silence(self, watched: Watched, seconds: float, now: float) -> None:
        if watched.silent_seconds:
            outputs = watched.monitor.tick(watched.silent_seconds)
            if watched.last_seen is None:
                outputs = [replace(o, time=now) if isinstance(o, State) else o for o in outputs]
            self._accept(outputs)
        watched.silent_seconds += seconds

    def _route(self, message: Incoming) -> None:
        topic, payload, arrival, retained, after_gap = message
        router, sensors = self.fleet.router, self.fleet.sensors
        if retained and not router.is_speed(topic):
            # The broker sends it again at every subscription, however old it is.
            for old in self.fleet.on_topic(topic):
                old.sequence.counts.retained += 1
            return
        if after_gap:
            self._end_stretches(topic)
        for name, frame in router.route(topic, payload, arrival):
            watched = sensors.get(name) or self.fleet.admit(name, topic)
            if watched.sequence.admit(frame, arrival):
                watched.topic, watched.last_seen, watched.silent_seconds = topic, arrival, 0.0
                watched.unsaved_seconds = watched.unsaved_seconds or 0.0
                self._fed[name] = None
                self._batch.append((watched.monitor, frame))

    def _reject(self, topic: str, cause: str, error: Exception | None = None) -> None:
        self.rejections.add(topic, cause, error)
        for watched in self.fleet.on_topic(topic):
            watched.sequence.counts.bad += 1
        self._end_stretches(topic)

    def _end_stretches(self, topic: str) -> None:
        """Mark a gap in the signal, where no counter or clock would show it."""
        for watched in self.fleet.on_topic(topic):
            latest = watched.sequence.latest
            if latest and latest.seq is None and not latest.clocked:
                self._process_batch()
                self._accept(watched.monitor.flush())

    def _process_batch(self) -> None:
        batch, self._batch = self._batch, []
        if batch:
            self._accept(process(batch, self._on_failure))

    def _on_failure(self, monitor: SensorMonitor, error: Exception) -> None:
        watched = self.fleet.sensors[monitor.name]
        watched.sequence.counts.bad += 1
        self.rejections.add(watched.topic, f"internal error: {error!r}", error)

    def _accept(self, outputs: list[Output]) -> None:
        for output in outputs:
            if isinstance(output, Waveform):
                self.journal.add_waveform(output)
                continue
            self._messages.append(output)
            if isinstance(output, Diagnosis):
                self.windows += output.windows
            elif isinstance(output, Event):
                log.info(output.reason, sensor=output.sensor, state=output.state, id=output.id)
                self.journal.add_event(output)
                self._save(self.fleet.sensors[output.sensor])

    def _save(self, watched: Watched) -> None:
        watched.unsaved_seconds = None
        self.journal.add_sensor(watched.monitor.name, watched.snapshot)
