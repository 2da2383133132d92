"""A read-only view of a running daemon, safe to use from any thread."""

import threading
import time
from collections.abc import Callable
from copy import copy
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import asdict

from rotorwatch.monitor.messages import Event, Status, TrendPoint, Waveform, WaveformKind
from rotorwatch.monitor.readaptation import Round
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.service.fleet import Watched
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.sequence import Counts

T = TypeVar("T")

_NEWEST_WAVEFORMS = 40


class SensorReport(Struct, frozen=True, kw_only=True):
    """`last_seen` is the gateway's clock at the latest frame; None if there never was one."""

    name: str
    topic: str
    last_seen: float | None
    counts: Counts
    monitor: Status
    readaptations: list[Round]


class SensorDetail(SensorReport, frozen=True, kw_only=True):
    trend: list[TrendPoint]


class GatewayStatus(Struct, frozen=True, kw_only=True):
    """Counts are since `started`.

    Attributes:
        problems: What is wrong with the daemon itself, by part.
        internal_errors: Those of the bad frames that met a fault of rotorwatch's own.
        bad_topics: Why the latest bad frame was refused, for the topics that sent one last.
        waiting_bytes: Of messages that are received but not yet diagnosed.
    """

    name: str
    started: float
    web_url: str | None
    connected: bool
    problems: dict[str, str]
    worker_pid: int | None
    windows: int
    bad_frames: int
    internal_errors: int
    bad_topics: dict[str, str]
    shed_frames: int
    waiting_bytes: int
    undelivered_events: int
    sensors: list[SensorReport]


class View:
    """The daemon's loop holds `lock` while it works, and keeps the other attributes current."""

    def __init__(self, gateway: Gateway, name: str) -> None:
        self.lock = threading.RLock()
        self.web_url: str | None = None
        self.connected = False
        self.worker_pid: int | None = None
        self.waiting_bytes = 0
        self.last_turn = time.monotonic()
        self._gateway = gateway
        self._name = name
        self._started = time.time()

    def problems(self) -> dict[str, str]:
        """Takes no lock, so that it answers when the loop is stuck."""
        return dict(self._gateway.problems.current)

    def status(self) -> GatewayStatus:
        gateway = self._gateway
        with self.lock:
            return GatewayStatus(
                name=self._name,
                started=self._started,
                web_url=self.web_url,
                connected=self.connected,
                problems=self.problems(),
                worker_pid=self.worker_pid,
                windows=gateway.windows,
                bad_frames=gateway.rejections.total,
                internal_errors=gateway.rejections.internal_errors,
                bad_topics=dict(gateway.rejections.latest),
                shed_frames=gateway.shed,
                waiting_bytes=self.waiting_bytes,
                undelivered_events=len(gateway.journal.outbox),
                sensors=[_report(watched) for _, watched in sorted(gateway.fleet.sensors.items())],
            )

    def sensor(self, name: str) -> SensorDetail:
        """Raises `InputError` if there is no such sensor."""
        with self.lock:
            watched = self._gateway.fleet.named(name)
            return SensorDetail(**asdict(_report(watched)), trend=watched.monitor.trend())

    def read(self, name: str, copy_out: Callable[[SensorMonitor], T]) -> T:
        """Diagnosis pauses while `copy_out` runs. Raises `KeyError` if there is no such sensor."""
        with self.lock:
            return copy_out(self._gateway.fleet.sensors[name].monitor)

    def events(self, name: str, limit: int) -> list[Event]:
        """Newest first."""
        with self.lock:
            return self._gateway.journal.store.events(name, limit)

    def waveforms(self, name: str, kind: WaveformKind) -> list[Waveform]:
        """The newest few, oldest first."""
        with self.lock:
            return self._gateway.journal.store.waveforms(name, kind, _NEWEST_WAVEFORMS)


def _report(watched: Watched) -> SensorReport:
    return SensorReport(
        name=watched.monitor.name,
        topic=watched.topic,
        last_seen=watched.last_seen,
        counts=copy(watched.sequence.counts),
        monitor=watched.monitor.status(),
        readaptations=watched.monitor.readaptation.history,
    )
