"""The daemon's one loop, which drives the gateway from the broker, the clock and commands."""

import gc
import math
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import zmq

from rotorwatch.errors import InputError
from rotorwatch.ingest.limits import MAX_PAYLOAD_BYTES
from rotorwatch.report.wording import printable
from rotorwatch.service import systemd
from rotorwatch.service.config.schema import Config, load_config
from rotorwatch.service.control.server import ControlServer
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.heap import trim_heap
from rotorwatch.service.inbox import Inbox, Incoming
from rotorwatch.service.logs import log
from rotorwatch.service.mqtt.client import check_credentials
from rotorwatch.service.mqtt.link import Link
from rotorwatch.service.state.directory import DATABASE, identity, locked
from rotorwatch.service.state.store import Store
from rotorwatch.service.supervisor import Supervisor
from rotorwatch.service.view import View
from rotorwatch.service.web.server import HttpServer

# Frames that arrive within this time are diagnosed together, at a fraction of the cost.
BATCH_SECONDS = 0.02
_TICK_SECONDS = 1.0
_CONNECTING_POLL_SECONDS = 0.05
_OVERLOAD_OVER_SECONDS = 30.0
_CAUGHT_UP_BYTES = 2**20
_NEEDS_RESTART = ("state_dir", "name", "mqtt", "web")


def run_daemon(config_path: Path) -> None:
    """Run until SIGTERM or SIGINT. SIGHUP reloads the config."""
    config = load_config(config_path)
    check_credentials(config.mqtt)
    with ExitStack() as resources:
        signals = resources.enter_context(_caught(signal.SIGTERM, signal.SIGINT, signal.SIGHUP))
        resources.enter_context(locked(config.state_dir))
        _Daemon(config_path, config, signals, resources).run()


class _Daemon:
    def __init__(
        self, config_path: Path, config: Config, signals: socket.socket, resources: ExitStack
    ) -> None:
        self._config_path = config_path
        self._config = config
        self._signals = signals
        unique = identity(config.state_dir)
        name = config.name or f"{socket.gethostname()}-{unique[:6]}"
        # 23 letters and digits are all that a broker must accept.
        client_id = config.mqtt.client_id or f"rotorwatch{unique}"

        store = resources.enter_context(closing(Store(config.state_dir / DATABASE)))
        self._gateway = Gateway(config, store)
        self._inbox = Inbox()
        self._link = Link(config.mqtt, self._gateway, name, client_id, self._deliver)
        self._view = View(self._gateway, name)
        self._control = ControlServer(config.state_dir, self._gateway, self._view)
        resources.callback(self._control.close)
        self._supervisor = Supervisor(self._gateway, config.state_dir)
        resources.callback(self._supervisor.stop)
        self._view.web_url = resources.enter_context(
            closing(HttpServer(config.web, self._view))
        ).url

        self._stopping = self._was_behind = False
        self._tick_seconds = systemd.tick_seconds(_TICK_SECONDS)
        self._last_tick = self._last_shed = self._next_batch = time.monotonic()
        log.info("ready", gateway=name, client_id=client_id, web=self._view.web_url)

    def run(self) -> None:
        # What was imported lives for ever, and the collector would pause to look through it.
        gc.freeze()
        systemd.notify("READY=1")
        self._link.maintain(time.monotonic())
        while not self._stopping:
            ready = self._wait()
            with self._view.lock:
                self._turn(ready)
        systemd.notify("STOPPING=1")
        with self._view.lock:
            self._finish()
        log.info("stopped", windows=self._gateway.windows, bad=self._gateway.rejections.total)

    def _wait(self) -> list[object]:
        """Sleep until there is work, and return the sockets that have some."""
        link, now = self._link, time.monotonic()
        until = (
            self._next_batch if self._inbox.waiting_bytes else self._last_tick + self._tick_seconds
        )
        if link.connecting:
            until = min(until, now + _CONNECTING_POLL_SECONDS)
        poller = zmq.Poller()
        for source in (self._signals.fileno(), self._control.socket, self._supervisor.socket):
            if source is not None:
                poller.register(source, zmq.POLLIN)
        # While a batch fills, its frames gather in the kernel rather than wake the loop one by one.
        listening = link.owes_replies or not self._inbox.waiting_bytes
        if listening and (descriptor := link.descriptor()) is not None:
            poller.register(descriptor, zmq.POLLIN | (zmq.POLLOUT if link.wants_to_write() else 0))
        return [source for source, _ in poller.poll(max(0, math.ceil(1000 * (until - now))))]

    def _turn(self, ready: list[object]) -> None:
        self._link.read()
        now = time.monotonic()
        if self._inbox.waiting_bytes and now >= self._next_batch:
            self._gateway.receive(self._inbox.take())
            behind = self._inbox.waiting_bytes > 0
            self._next_batch = now if behind else now + BATCH_SECONDS
            self._was_behind |= behind
        if self._control.socket in ready:
            self._control.answer()
        if self._signals.fileno() in ready:
            self._handle_signals()
        if now >= self._last_tick + self._tick_seconds:
            self._tick(now)
        self._link.publish(self._gateway.take_messages())
        self._link.maintain(now)
        self._supervisor.step(now)

        view = self._view
        view.connected, view.worker_pid = self._link.publisher is not None, self._supervisor.pid
        view.waiting_bytes, view.last_turn = self._inbox.waiting_bytes, now

    def _deliver(self, message: Incoming) -> None:
        # A speed must never be shed, and an oversized payload must not crowd out others.
        is_speed = self._gateway.fleet.router.is_speed(message.topic)
        if is_speed or len(message.payload) > MAX_PAYLOAD_BYTES:
            self._gateway.receive([message])
        else:
            self._inbox.put(message)

    def _tick(self, now: float) -> None:
        # A loop that was held up has not been listening, so that time is nobody's silence.
        self._gateway.tick(min(now - self._last_tick, 2 * _TICK_SECONDS), time.time(), self._inbox)
        self._last_tick = now
        if self._was_behind and self._inbox.waiting_bytes < _CAUGHT_UP_BYTES:
            self._was_behind = False
            trim_heap()
        problems = self._gateway.problems
        if shed := self._inbox.take_shed():
            self._gateway.count_shed(shed)
            self._last_shed = now
            problems.report(
                "overload",
                "overload: more signal arrives than this gateway can diagnose,"
                " so stretches of the busiest sensors' signal are shed",
            )
        elif now - self._last_shed > _OVERLOAD_OVER_SECONDS:
            problems.clear("overload")
        summary = [f"{len(self._gateway.fleet.sensors)} sensors", *problems.current.values()]
        systemd.notify("WATCHDOG=1", f"STATUS={printable('; '.join(summary))}")

    def _handle_signals(self) -> None:
        received = set(self._signals.recv(64))
        if received - {signal.SIGHUP}:
            self._stopping = True
        else:
            systemd.notify("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")
            self._reload()
            systemd.notify("READY=1")

    def _reload(self) -> None:
        problems, topics = self._gateway.problems, self._gateway.fleet.router.topics
        try:
            config = load_config(self._config_path)
            self._gateway.configure(config)
        except InputError as error:
            problems.report("config", f"reload refused, so the old config stays in use: {error}")
            return
        if self._gateway.fleet.router.topics != topics:
            self._link.subscribe()
        if fixed := [k for k in _NEEDS_RESTART if getattr(config, k) != getattr(self._config, k)]:
            problems.report("config", f"changes to {', '.join(fixed)} take effect at a restart")
        else:
            problems.clear("config")
        log.info("reloaded", config=str(self._config_path))

    def _finish(self) -> None:
        while self._inbox.waiting_bytes:
            self._gateway.receive(self._inbox.take())
            self._link.publish(self._gateway.take_messages())
        self._gateway.finish()
        self._link.publish(self._gateway.take_messages())
        self._link.close()
        self._gateway.journal.commit()


@contextmanager
def _caught(*numbers: signal.Signals) -> Iterator[socket.socket]:
    """A socket from which to read these signals, one byte each."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        signal.set_wakeup_fd(writer.fileno())
        handlers = {number: signal.signal(number, lambda *_: None) for number in numbers}
        try:
            yield reader
        finally:
            signal.set_wakeup_fd(-1)
            for number, handler in handlers.items():
                signal.signal(number, handler)
