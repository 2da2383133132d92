"""From an MQTT message to the frames of the sensors that it concerns."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.decoder import Decoder
from rotorwatch.ingest.speed import SpeedHistory
from rotorwatch.monitor.judge import RAMP
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.service.config import topics
from rotorwatch.service.config.machines import Point, SpeedSource, Watch
from rotorwatch.service.config.schema import Config
from rotorwatch.service.config.sensors import SensorConfig
from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.windower import CONTEXT_SECONDS


class Sensor(NamedTuple):
    """What one monitor watches: a device, or one measuring point fed by it.

    Attributes:
        model: None is the shipped one.
        channels: Of the device's frames; empty is all.
        rpm: For frames whose speed is not otherwise known.
    """

    name: str
    settings: MonitorSettings
    model: Path | None
    channels: tuple[int, ...]
    rpm: float | None
    speed: SpeedSource | None


class _Device(NamedTuple):
    name: str
    entry: SensorConfig
    decoder: Decoder
    sensors: list[Sensor]


class Router:
    """Decodes messages by the config. Of entries that fit a topic, the most specific decides.

    Attributes:
        topics: The filters to subscribe to.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        self._by_topic = topics.PatternTable((entry.topic, entry) for entry in config.sensors)
        self._by_name = topics.PatternTable((e.name_template, e) for e in config.sensors)
        self._points: dict[str, list[tuple[str, str | None, Point]]] = {}
        sources = [entry.speed for entry in config.sensors if entry.speed]
        for name, machine in config.machines.items():
            for device, point_name, point in machine.points_by_device(name):
                self._points.setdefault(device, []).append((name, point_name, point))
            if machine.speed:
                sources.append(machine.speed.filled({"machine": name}))
        self._speed_sources = topics.PatternTable((source.topic, source) for source in sources)
        self._point_names = {f"{n}.{p}" for n, m in config.machines.items() for p in m.points}
        self._speeds: dict[SpeedSource, SpeedHistory] = {}
        self._owners: dict[str, str] = {}
        self._previous: dict[str, Frame] = {}
        # Topics come from outside, so what is remembered about them is bounded.
        self._device_on = lru_cache(2 * config.max_sensors)(self._find_device)
        self._speeds_on = lru_cache(4 * config.max_sensors)(self._find_speeds)
        patterns = [source.topic for source in sources] + [e.topic for e in config.sensors]
        self.topics = topics.subscriptions(patterns)

    def route(self, topic: str, payload: bytes, arrival: float) -> list[tuple[str, Frame]]:
        """Each sensor's name and frame; nothing for a speed, a summary or a foreign topic.

        A burst that was taken on a speed ramp is left out too.

        Raises `InputError` with the cause if the message is unusable.
        """
        if self._speeds_on(topic):
            self.record_speed(topic, payload, arrival)
            return []
        device = self._device_on(topic)
        if device is None or (frame := device.decoder.decode(payload, arrival)) is None:
            return []
        if self._owners.get(device.name) != device.entry.topic:
            self._claim(device)
        parts = [(s.name, self._frame_for(s, frame, arrival)) for s in device.sensors]
        return [(name, part) for name, part in parts if part]

    def is_speed(self, topic: str) -> bool:
        return bool(self._speeds_on(topic))

    def record_speed(self, topic: str, payload: bytes, arrival: float) -> list[float]:
        """The rpm that a message gives. One with several drives' speeds may leave some out."""
        speeds, errors = [], []
        for source in self._speeds_on(topic):
            history = self._speeds.get(source) or SpeedHistory(source)
            try:
                speeds.append(history.record(payload, arrival))
            except InputError as error:
                errors.append(error)
                continue
            if source not in self._speeds and len(self._speeds) >= self._config.max_sensors:
                raise InputError("there are more speed topics than max_sensors")
            self._speeds[source] = history
        if errors and not speeds:
            raise errors[0]
        return speeds

    def keep_speeds(self, earlier: "Router") -> None:
        """Take over after a reload: a drive may not repeat its speed for days."""
        self._speeds = earlier._speeds

    def sensors_on(self, topic: str) -> list[Sensor]:
        """The sensors that a topic feeds. Raises `InputError` if it gives no usable name."""
        device = None if self.is_speed(topic) else self._device_on(topic)
        return device.sensors if device else []

    def entry_on(self, topic: str) -> SensorConfig:
        if self.is_speed(topic) or not (device := self._device_on(topic)):
            patterns = ", ".join(entry.topic for entry in self._config.sensors)
            raise InputError(f"{topic} fits no sensors entry of the config: {patterns}")
        return device.entry

    def topic_of(self, device: str) -> str:
        """Where a device of this name would publish."""
        if found := self._likeliest_topics(device):
            return found[0]
        names = ", ".join(entry.name_template for entry in self._config.sensors)
        raise InputError(f"the config has no device {device!r}, only {names}")

    def known_topics(self) -> list[str]:
        """The topics of the devices that the config names, which need no frame to be known."""
        known = [entry.topic for entry in self._config.sensors if "{" not in entry.topic]
        named = {entry.machine for entry in self._config.sensors}
        for device, points in self._points.items():
            if any(point or machine not in named for machine, point, _ in points):
                found = self._likeliest_topics(device)
                known += found if len(found) == 1 else []
        return list(dict.fromkeys(known))

    def _likeliest_topics(self, device: str) -> list[str]:
        """By the entries that spell out most of the device's name."""
        found = self._by_name.matches(device)
        return [
            topics.fill(entry.topic, values)
            for entry, values in found
            if topics.vagueness(entry.name_template) == topics.vagueness(found[0][0].name_template)
        ]

    def _claim(self, device: _Device) -> None:
        if device.name in self._point_names:
            raise InputError(f"{device.name!r} already names a measuring point")
        if owner := self._owners.get(device.name):
            raise InputError(
                f"{device.name!r} already names a sensor of {owner}: give one of the two"
                ' entries a name such as "east-{sensor}"'
            )
        if len(self._owners) < self._config.max_sensors:
            self._owners[device.name] = device.entry.topic

    def _frame_for(self, sensor: Sensor, frame: Frame, arrival: float) -> Frame | None:
        if sensor.channels:
            if max(sensor.channels) >= frame.channels:
                raise InputError(
                    f"{sensor.name} reads channel {max(sensor.channels)}, counting from 0,"
                    f" but the frame has only {frame.channels}"
                )
            frame = replace(frame, samples=frame.samples[list(sensor.channels)])
        if frame.rpm is not None:
            return frame
        history = self._speeds.get(sensor.speed) if sensor.speed else None
        if history and (speed := history.during(frame, arrival)):
            # The windower sees a ramp in a stream's frames, but a burst has only one speed.
            is_burst = self._stands_alone(sensor.name, frame)
            return None if is_burst and speed.change > RAMP else replace(frame, rpm=speed.rpm)
        return replace(frame, rpm=sensor.rpm)

    def _stands_alone(self, name: str, frame: Frame) -> bool:
        previous = self._previous.get(name)
        if previous or len(self._previous) < self._config.max_sensors:
            self._previous[name] = frame
        return frame.duration >= CONTEXT_SECONDS or not (previous and follows(previous, frame))

    def _find_speeds(self, topic: str) -> list[SpeedSource]:
        found = self._speed_sources.matches(topic)
        return list(dict.fromkeys(source.filled(values) for source, values in found))

    def _find_device(self, topic: str) -> _Device | None:
        if not (found := self._by_topic.matches(topic)):
            return None
        entry, values = found[0]
        name = topics.check_name(topics.fill(entry.name_template, values))
        sensors = list(self._sensors_of(name, entry, values))
        return _Device(name, entry, Decoder(entry.payload), sensors)

    def _sensors_of(
        self, device: str, entry: SensorConfig, values: dict[str, str]
    ) -> Iterator[Sensor]:
        watch = _given(entry) | {"speed": entry.speed and entry.speed.filled(values)}
        points = self._points.get(device, [])
        if entry.machine and not any(point_name for _, point_name, _ in points):
            points = [(entry.machine, None, Point())]
        if not points:
            yield _sensor(device, watch, (), kinematics=entry.kinematics(), axes=entry.axes)
        for name, point_name, point in points:
            machine = self._config.machines[name]
            speed = {"speed": machine.speed.filled({"machine": name})} if machine.speed else {}
            axes = [entry.axes[c] for c in point.channels if c < len(entry.axes)]
            lines = machine.kinematics(point.bearings) if machine.shafts else entry.kinematics()
            yield _sensor(
                f"{name}.{point_name}" if point_name else device,
                watch | _given(machine) | speed,
                point.channels,
                kinematics=lines,
                machine=name,
                point=point_name,
                axes=point.axes or (tuple(axes) if point.channels else entry.axes),
            )


def _given(watch: Watch) -> dict[str, Any]:
    values = asdict(watch)
    return {key: values[key] for key in Watch.__struct_fields__ if values[key] is not None}


def _sensor(name: str, watch: dict[str, Any], channels: tuple[int, ...], **place: Any) -> Sensor:
    patience = {key: watch[key] for key in MonitorSettings.__struct_fields__ if key in watch}
    settings = MonitorSettings(**patience, **place)
    return Sensor(name, settings, watch.get("model"), channels, watch.get("rpm"), watch["speed"])
