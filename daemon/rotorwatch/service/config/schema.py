"""The daemon's configuration. docs/configuration.md describes every key."""

import os
from collections.abc import Iterator
from ipaddress import ip_address
from itertools import combinations
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct, field

from rotorwatch.errors import InputError
from rotorwatch.service.config import topics
from rotorwatch.service.config.conversion import Checker, unknown
from rotorwatch.service.config.file import default_state_dir, read_tables, resolve
from rotorwatch.service.config.machines import Machine, Name, Positive
from rotorwatch.service.config.sensors import SensorConfig

_CREDENTIALS = ("password_file", "ca_file", "cert_file", "key_file")
_PUBLISHED = ("diagnosis", "state", "event", "metrics")
_LISTED_PROBLEMS = 50


def check_url(url: str) -> str:
    """No message here repeats the URL, which may hold a password."""
    if "@" in url:
        raise InputError("a URL is no place for credentials: use username and password_file")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("mqtt", "mqtts") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.path.strip("/") or parts.query:
        raise InputError("expected mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS")
    return url


def _check_prefix(prefix: str) -> str:
    if not prefix.strip("/") or prefix.startswith("$") or set(prefix) & set("+#{}"):
        raise InputError("expected a topic without wildcards")
    return prefix.rstrip("/")


class MqttConfig(Struct, frozen=True, kw_only=True):
    url: Annotated[str, check_url]
    version: Literal["auto", "3.1.1", "5"] = "auto"
    username: str | None = None
    password_file: Path | None = None
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None
    client_id: str | None = None
    topic_prefix: Annotated[str, _check_prefix] = "rotorwatch"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def tls(self) -> bool:
        return urlsplit(self.url).scheme == "mqtts"

    @property
    def port(self) -> int:
        return urlsplit(self.url).port or (8883 if self.tls else 1883)

    def problems(self) -> list[str]:
        problems = []
        if (self.ca_file or self.cert_file) and not self.tls:
            problems.append("certificates are used only with an mqtts:// url")
        if self.key_file and not self.cert_file:
            problems.append("key_file needs cert_file")
        if self.password_file and not self.username:
            problems.append("password_file needs username")
        return problems


class WebConfig(Struct, frozen=True, kw_only=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] | None = None
    username: str = "rotorwatch"
    password_file: Path | None = None

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def problems(self) -> list[str]:
        if self.on_loopback or self.password_file:
            return []
        return ["serving beyond loopback needs a password_file"]


class Config(Struct, frozen=True, kw_only=True):
    state_dir: Path = field(default_factory=default_state_dir)
    name: Name | None = None
    max_sensors: Annotated[int, Meta(ge=1, le=100_000)] = 2000
    waveform_megabytes: Positive = 500.0
    mqtt: MqttConfig
    web: WebConfig = WebConfig()
    sensors: tuple[SensorConfig, ...]
    machine_types: dict[Name, Machine] = {}
    machines: dict[Name, Machine] = {}


def load_config(path: Path | str, find_models: bool = False) -> Config:
    """Read a config. Raises one `InputError` that lists every problem with its place.

    With `find_models`, a model file that is not there is a problem too.
    """
    path = Path(path)

    def to_path(place: str, written: str) -> Path:
        found = resolve(written, path)
        credentials = os.environ.get("CREDENTIALS_DIRECTORY")
        if credentials and place.endswith(_CREDENTIALS) and Path(credentials, written).exists():
            found = Path(credentials, written)
        if find_models and place.endswith("model") and not os.path.isfile(found):  # noqa: PTH113 - never raises
            raise InputError(f"there is no file {found}")
        return found

    checker = Checker(Config, to_path)
    values = checker.values(_with_types_applied(read_tables(path), checker), Config, "")
    problems = [*checker.problems, *_disagreements(values)]
    if len(problems) > 1:
        listed = "".join(f"\n  {problem}" for problem in problems[:_LISTED_PROBLEMS])
        raise InputError(f"{path} has {len(problems)} problems:{listed}")
    if problems:
        raise InputError(f"{path}: {problems[0]}")
    return Config(**values)


def _with_types_applied(tables: dict[str, Any], checker: Checker) -> dict[str, Any]:
    """Lay each machine over its type. A type's own mistakes are not repeated for each machine."""
    types, machines = tables.get("machine_types", {}), tables.get("machines", {})
    if not (isinstance(types, dict) and isinstance(machines, dict)):
        return tables
    trial = Checker(Config, lambda _place, written: Path(written))
    sound = {name: table for name, table in types.items() if trial.struct(table, Machine, "")}
    merged = {}
    for name, table in machines.items():
        kind = table.get("type") if isinstance(table, dict) else None
        if not isinstance(kind, str):
            merged[name] = table
            continue
        if kind not in types:
            checker.report(f"machines.{name}.type", unknown("machine type", kind, types))
        merged[name] = _overlaid(sound[kind], table) if kind in sound else {}
    return tables | {"machines": merged}


def _overlaid(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _overlaid(base.get(key), value) for key, value in changes.items()}


def _disagreements(values: dict[str, Any]) -> Iterator[str]:
    """Problems between tables. A table that is wrong in itself is None here."""
    entries = values.get("sensors") or ()
    sensors = {f"sensors #{n}": entry for n, entry in enumerate(entries, 1) if entry}
    machines = values.get("machines") or {}
    if values.get("sensors") == ():
        yield "sensors: there must be at least one entry"
    watches = (*sensors.values(), *machines.values())
    speeds = {topics.shape(watch.speed.topic) for watch in watches if watch and watch.speed}
    prefix = values["mqtt"].topic_prefix if values.get("mqtt") else "rotorwatch"
    for place, entry in sensors.items():
        if entry.machine is not None and entry.machine not in machines:
            yield f"{place}, machine: {unknown('machine', entry.machine, machines)}"
        if any(topics.overlap(entry.topic, f"{prefix}/+/{kind}") for kind in _PUBLISHED):
            yield f"{place}, topic: it would receive what rotorwatch publishes under {prefix}/"
        if topics.shape(entry.topic) in speeds:
            yield f"{place}, topic: its frames would be taken for speeds; give speed its own topic"
    yield from _clashes(sensors)
    if len(sensors) == len(entries) > 0:
        yield from _unheard(
            {name: machine for name, machine in machines.items() if machine}, entries
        )


def _clashes(sensors: dict[str, SensorConfig]) -> Iterator[str]:
    fixed_names: dict[str, str] = {}
    filters: dict[str, str] = {}
    for place, entry in sensors.items():
        name = entry.name_template
        if (other := filters.setdefault(topics.shape(entry.topic), place)) != place:
            yield f"{place}, topic: {other} has the same topic"
        elif "{" not in name and (other := fixed_names.setdefault(name, place)) != place:
            yield f"{place}: {other} is also named {name!r}; give each a name"
    wide = {topics.to_filter(e.topic): place for place, e in sensors.items() if "{" in e.topic}
    for one, other in combinations(wide, 2):
        if topics.overlap(one, other) and len(topics.subscriptions([one, other])) == 2:
            yield f"{wide[other]}, topic: some topics fit {wide[one]} just as well"


def _unheard(machines: dict[str, Machine], entries: tuple[SensorConfig, ...]) -> Iterator[str]:
    devices = topics.PatternTable((entry.name_template, entry) for entry in entries)
    named = {entry.machine for entry in entries}
    for name, machine in machines.items():
        for device, point, _ in machine.points_by_device(name):
            if devices.matches(device):
                continue
            if point:
                yield f"machines.{name}.points.{point}: no sensors entry has a device {device!r}"
            elif name not in named:
                yield f"machines.{name}: nothing measures it; add points, or name it in a sensor"
