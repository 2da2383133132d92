"""The sensors being watched, each with its monitor."""

from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from rotorwatch.errors import InputError
from rotorwatch.model.inference import Model
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.service.config.schema import Config
from rotorwatch.service.logs import Problems, log
from rotorwatch.service.models import Models
from rotorwatch.service.routing import Router, Sensor
from rotorwatch.service.sequence import Sequence
from rotorwatch.service.state.journal import Journal
from rotorwatch.service.state.store import SavedSensor


@dataclass(eq=False, slots=True)
class Watched:
    """One sensor.

    Attributes:
        last_seen: The gateway's clock at its latest frame.
        silent_seconds: Since then, or since the daemon started.
        unsaved_seconds: The age of its oldest change that is not in the store; None if none.
    """

    topic: str
    model_path: Path | None
    monitor: SensorMonitor
    last_seen: float | None = None
    silent_seconds: float = 0.0
    unsaved_seconds: float | None = None
    sequence: Sequence = field(default_factory=Sequence)

    def snapshot(self) -> SavedSensor:
        return SavedSensor(
            name=self.monitor.name,
            topic=self.topic,
            last_seen=self.last_seen,
            machine=self.monitor.settings.machine,
            kinematics=self.monitor.settings.kinematics,
            alarms=self.monitor.alarms(),
            monitor=self.monitor.save(),
        )


class Fleet:
    """A sensor that the config no longer covers is not watched, but the store keeps it."""

    def __init__(self, config: Config, journal: Journal, problems: Problems) -> None:
        self.sensors: dict[str, Watched] = {}
        self.router = Router(config)
        self._journal = journal
        self._models = Models(journal, problems)
        self.configure(config)

    def configure(self, config: Config) -> None:
        """Raises `InputError`, and changes nothing, if a model is unusable."""
        router = Router(config)
        router.keep_speeds(self.router)
        tables = [*config.sensors, *config.machines.values()]
        paths = {table.model for table in tables if table.model}
        self._models.require(paths)
        covered = {name: _find(router, name, w.topic) for name, w in self.sensors.items()}
        for name, sensor in covered.items():
            if sensor:
                _check_fit(self.sensors[name], self._models[sensor.model])

        self.router, self._limit = router, config.max_sensors
        for name, sensor in covered.items():
            if sensor:
                self._update(self.sensors[name], sensor)
            else:
                self._journal.add_sensor(name, self.sensors.pop(name).snapshot)
        self._models.keep_only(paths)
        self._journal.commit()
        self._admit_known()

    def admit(self, name: str, topic: str) -> Watched:
        """Start watching a sensor, from its saved state if there is one."""
        if len(self.sensors) >= self._limit:
            raise InputError(
                f"{name} would be one more than max_sensors = {self._limit}:"
                " raise that, or remove a sensor with `rotorwatch forget`"
            )
        sensor = next(sensor for sensor in self.router.sensors_on(topic) if sensor.name == name)
        model, saved = self._models[sensor.model], self._journal.store.sensor(name)
        try:
            monitor = SensorMonitor(name, sensor.settings, model, saved.monitor if saved else None)
        except InputError as error:
            log.error(f"{error}; it will learn afresh", sensor=name)
            monitor = SensorMonitor(name, sensor.settings, model)
        watched = Watched(topic, sensor.model, monitor, saved.last_seen if saved else None)
        self.sensors[name] = watched
        return watched

    def named(self, name: str) -> Watched:
        if name in self.sensors:
            return self.sensors[name]
        points = [s for s, w in self.sensors.items() if w.monitor.settings.machine == name]
        meant = points or get_close_matches(name, self.sensors)
        hint = f"did you mean {' or '.join(meant)}?" if meant else "`rotorwatch status` lists them"
        raise InputError(f"no sensor is named {name!r}; {hint}")

    def on_topic(self, topic: str) -> list[Watched]:
        try:
            names = [sensor.name for sensor in self.router.sensors_on(topic)]
        except InputError:
            return []
        return [self.sensors[name] for name in names if name in self.sensors]

    def refresh_models(self) -> None:
        if self._models.refresh(self._try_model):
            for watched in self.sensors.values():
                self._use_model(watched)

    def _admit_known(self) -> None:
        topics = {saved.name: saved.topic for saved in self._journal.store.sensors()}
        for topic in self.router.known_topics():
            topics |= {sensor.name: topic for sensor in self.router.sensors_on(topic)}
        for name, topic in topics.items():
            has_room = len(self.sensors) < self._limit
            if has_room and name not in self.sensors and _find(self.router, name, topic):
                self.admit(name, topic)

    def _update(self, watched: Watched, sensor: Sensor) -> None:
        watched.model_path = sensor.model
        if sensor.settings != watched.monitor.settings:
            model, saved = self._models[sensor.model], watched.monitor.save()
            watched.monitor = SensorMonitor(sensor.name, sensor.settings, model, saved)
        self._use_model(watched)

    def _use_model(self, watched: Watched) -> None:
        if (model := self._models[watched.model_path]) is not watched.monitor.model:
            watched.monitor.use_model(model)

    def _try_model(self, path: Path, model: Model) -> None:
        for watched in self.sensors.values():
            if watched.model_path == path:
                _check_fit(watched, model)


def _find(router: Router, name: str, topic: str) -> Sensor | None:
    try:
        return next((sensor for sensor in router.sensors_on(topic) if sensor.name == name), None)
    except InputError:
        return None


def _check_fit(watched: Watched, model: Model) -> None:
    """Refuse a model that cannot read a signal which the present one reads."""
    monitor, frame = watched.monitor, watched.sequence.latest
    if frame is None:
        return
    signal = (frame.sample_rate, frame.channels, frame.rpm, monitor.settings.kinematics)
    try:
        monitor.model.spec.check(*signal)
    except InputError:
        return
    try:
        model.spec.check(*signal)
    except InputError as error:
        raise InputError(f"the new model does not fit {monitor.name}: {error}") from None
