"""What a config makes of its sensors and their payloads, in words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from statistics import median
from time import time
from typing import NamedTuple

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import MAX_PAYLOAD_BYTES
from rotorwatch.model.inference import load_model
from rotorwatch.monitor.outlook import outlook
from rotorwatch.monitor.quality import check_signal
from rotorwatch.monitor.settings import Limits
from rotorwatch.service.config.schema import Config
from rotorwatch.service.mqtt.listening import Heard
from rotorwatch.service.routing import Router, Sensor
from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.units import ACCELERATION_UNITS, g_per_unit
from rotorwatch.signals.window import WINDOW_SAMPLES, Context

_load_model = cache(load_model)


class Rhythm(NamedTuple):
    """How a sensor sends bursts. Both are None for an unbroken stream."""

    burst_samples: int | None = None
    interval_seconds: float | None = None


@dataclass
class _Stretches:
    """The unbroken stretches that a sensor has sent: their times and lengths."""

    sensor: Sensor
    latest: Frame
    always_bursts: bool
    starts: list[float] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)

    def add(self, frame: Frame) -> None:
        if not self.starts or not follows(self.latest, frame):
            self.starts.append(frame.time)
            self.lengths.append(0)
        self.lengths[-1] += frame.samples.shape[1]
        self.latest = frame

    def rhythm(self, given: Rhythm) -> Rhythm:
        pauses = [b - a for a, b in zip(self.starts, self.starts[1:], strict=False) if b > a]
        interval = given.interval_seconds or (median(pauses) if pauses else None)
        in_bursts = interval or self.always_bursts
        return Rhythm(given.burst_samples or (max(self.lengths) if in_bursts else None), interval)


class Checkup:
    """Says its findings line by line, and raises `InputError` if any payload was unusable."""

    def __init__(self, config: Config, rhythm: Rhythm, say: Callable[[str], None]) -> None:
        self.router = Router(config)
        self._config = config
        self._rhythm = rhythm
        self._say = say
        self._seen: dict[str, _Stretches] = {}
        self._speed_topics: set[str] = set()

    def configured_sensors(self) -> None:
        patterns = [entry.topic for entry in self._config.sensors if "{" in entry.topic]
        known = self.router.known_topics()
        unnamed = "other sensors" if known else "sensors"
        for topic in known + patterns:
            given = self.router.entry_on(topic).payload
            for sensor in self.router.sensors_on(topic):
                name = unnamed if topic in patterns else sensor.name
                self._section(f"{name}: {given.format} frames on {topic}", _setup(sensor))
                # Without a unit in the config, the frames may bring one.
                self._indent(_unit_problem(sensor, given.unit) if given.unit else [])
                channels = len(sensor.channels) or given.channels
                self._indent(
                    _verdict(sensor, given.sample_rate, sensor.rpm, channels, self._rhythm)
                )

    def saved_payload(self, path: Path, topic: str | None) -> None:
        if topic is None and len(self._config.sensors) > 1:
            raise InputError("the config has several sensors entries: give the payload's --topic")
        topic = topic or self._config.sensors[0].topic
        if not self.router.is_speed(topic):
            self.router.entry_on(topic)
        try:
            with path.open("rb") as file:
                heard = Heard(topic, file.read(MAX_PAYLOAD_BYTES + 1), time())
            if not self._take(heard):
                self._say(f"{path} is in order, but holds no waveform.")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self._conclude()

    def live_payloads(self, messages: Iterable[Heard]) -> None:
        refused: Counter[str] = Counter()
        with suppress(KeyboardInterrupt):
            for heard in messages:
                try:
                    self._take(heard)
                except InputError as error:
                    if not refused[heard.topic]:
                        self._section(f"A message on {heard.topic} is refused:", [str(error)])
                    refused[heard.topic] += 1
        self._conclude()
        if refused:
            raise InputError(
                f"{refused.total()} message(s) on {len(refused)} topic(s) were refused"
            )
        if not self._seen:
            raise InputError(
                f"no frame came on {', '.join(self.router.topics)}: check the topic, or listen"
                " longer with --seconds"
            )

    def _take(self, heard: Heard) -> bool:
        """Describe the first message of each sensor and speed topic. False if it had neither."""
        topic, payload, arrival, retained = heard
        if self.router.is_speed(topic):
            speeds = [f"{rpm:g} rpm" for rpm in self.router.record_speed(topic, payload, arrival)]
            if topic not in self._speed_topics:
                self._speed_topics.add(topic)
                self._section(f"Speed on {topic}", speeds)
            return True
        frames = self.router.route(topic, payload, arrival)
        is_ncd = bool(frames) and self.router.entry_on(topic).payload.format == "ncd"
        sensors = {sensor.name: sensor for sensor in self.router.sensors_on(topic)}
        for name, frame in frames:
            if name not in self._seen:
                self._seen[name] = _Stretches(sensors[name], frame, is_ncd)
                self._section(f"{name}: a frame of {len(payload)} bytes on {topic}", _frame(frame))
                if retained:
                    self._indent(["! it is a retained message, which the daemon skips as old"])
            self._seen[name].add(frame)
        return bool(frames)

    def _conclude(self) -> None:
        for name, seen in self._seen.items():
            frame, rhythm = seen.latest, seen.rhythm(self._rhythm)
            self._section(f"{name}: outlook", _setup(seen.sensor, frame.rpm))
            self._indent(_unit_problem(seen.sensor, frame.unit))
            self._indent(
                _verdict(seen.sensor, frame.sample_rate, frame.rpm, frame.channels, rhythm)
            )

    def _section(self, title: str, lines: Iterable[str]) -> None:
        self._say("")
        self._say(title)
        self._indent(lines)

    def _indent(self, lines: Iterable[str]) -> None:
        for line in lines:
            self._say(f"  {line}")


def _setup(sensor: Sensor, rpm: float | None = None) -> Iterator[str]:
    rpm = rpm or sensor.rpm
    yield f"model: {sensor.model or 'the shipped bearing model'}"
    if sensor.channels:
        yield f"channels: {', '.join(map(str, sensor.channels))}"
    if sensor.speed:
        yield f"speed: from {sensor.speed.topic}"
    parts: dict[str, list[str]] = {}
    for line in sensor.settings.kinematics:
        hertz = f" ({line.order * rpm / 60:.1f} Hz)" if rpm else ""
        kind = "" if line.kind == "shaft" else f"{line.kind} "
        parts.setdefault(line.part, []).append(f"{kind}{line.order:.4g}x{hertz}")
    yield from (f"{part}: {', '.join(lines)}" for part, lines in parts.items())


def _unit_problem(sensor: Sensor, unit: str | None) -> Iterator[str]:
    settings = sensor.settings
    if (settings.iso_class or settings.limits != Limits()) and not g_per_unit(unit):
        yield f"! iso_class and limits do nothing unless unit is {' or '.join(ACCELERATION_UNITS)}"


def _frame(frame: Frame) -> Iterator[str]:
    length = frame.samples.shape[1]
    yield (
        f"{frame.channels} channel(s) of {length} samples at {frame.sample_rate:g} Hz"
        f" ({frame.duration:.3g} s), in {frame.unit or 'an unknown unit'}"
    )
    stamp = datetime.fromtimestamp(frame.time, UTC).isoformat(" ", "milliseconds")
    yield (
        f"time: {stamp if frame.clocked else 'none, so arrival serves'};"
        f" seq: {'none' if frame.seq is None else frame.seq};"
        f" speed: {'unknown' if frame.rpm is None else f'{frame.rpm:g} rpm'}"
    )
    for number, samples in enumerate(frame.samples):
        yield (
            f"channel {number}: mean {samples.mean():.3g}, RMS about it {samples.std():.3g},"
            f" from {samples.min():.3g} to {samples.max():.3g}"
        )
    context = Context(frame.samples, frame.sample_rate, frame.time, frame.rpm, frame.unit)
    if length >= WINDOW_SAMPLES and (unusable := check_signal(context)):
        yield f"! {unusable.reason}"


def _verdict(
    sensor: Sensor,
    sample_rate: float | None,
    rpm: float | None,
    channels: int | None,
    rhythm: Rhythm,
) -> Iterator[str]:
    spec = _load_model(sensor.model).spec
    if sample_rate is None or (rpm is None and sensor.speed):
        yield "Its rate or speed comes with the messages: use --payload or --live for a verdict."
        return
    ahead = outlook(sensor.settings, sample_rate, rpm, *rhythm)
    problems = list(ahead.problems)
    try:
        spec.check(sample_rate, channels or spec.channels or 1, rpm, sensor.settings.kinematics)
    except InputError as error:
        problems.append(str(error))
    if rhythm.burst_samples is None:
        signal = "an unbroken stream (for bursts, give --burst-samples and --interval)"
    else:
        every = f" every {_span(rhythm.interval_seconds)}" if rhythm.interval_seconds else ""
        signal = f"bursts of {rhythm.burst_samples} samples{every}"
    yield f"With {sample_rate:g} Hz and {signal}:"
    yield from [f"! {problem}" for problem in problems] or ["The rate and length suffice."]
    waits = {
        "Learning takes": ahead.learning_seconds,
        "A slight change raises a warning after": ahead.warning_seconds,
        "A plain fault is named after": None if problems else ahead.alarm_seconds,
    }
    yield from (f"{what} about {_span(wait)}." for what, wait in waits.items() if wait is not None)


def _span(seconds: float) -> str:
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    name, size = next(((name, size) for name, size in units if seconds >= 2 * size), ("s", 1))
    return f"{seconds / size:.3g} {name}"
