"""The daemon's status in Prometheus's text format."""

from collections.abc import Iterator
from typing import get_args

from msgspec.structs import asdict
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from rotorwatch.monitor.messages import StateName
from rotorwatch.service.view import GatewayStatus, SensorReport
from rotorwatch.service.web.response import Response


def metrics_response(status: GatewayStatus) -> Response:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(_StatusCollector(status))
    return Response(generate_latest(registry), "text/plain; version=0.0.4; charset=utf-8")


class _StatusCollector(Collector):
    def __init__(self, status: GatewayStatus) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        yield Gauge("rotorwatch_broker_connected", "1 while connected", int(status.connected))
        yield Gauge("rotorwatch_problems", "Troubles of the daemon itself", len(status.problems))
        yield Gauge("rotorwatch_sensors", "Sensors watched", len(status.sensors))
        yield Gauge("rotorwatch_waiting_bytes", "Not yet diagnosed", status.waiting_bytes)
        yield Gauge("rotorwatch_undelivered_events", "In the outbox", status.undelivered_events)
        yield Counter("rotorwatch_windows", "Windows diagnosed", status.windows)
        yield Counter("rotorwatch_bad_frames", "Unusable messages", status.bad_frames)
        yield Counter("rotorwatch_shed_frames", "Dropped under overload", status.shed_frames)
        yield from _sensor_metrics(status.sensors)


def _sensor_metrics(sensors: list[SensorReport]) -> list[Metric]:
    states = Gauge("rotorwatch_sensor_state", "1 for its state", labels=["sensor", "state"])
    health = Gauge("rotorwatch_sensor_health", "From 100 down to 0", labels=["sensor"])
    seen = Gauge("rotorwatch_sensor_last_seen_seconds", "Unix time", labels=["sensor"])
    frames = Counter("rotorwatch_sensor_frames", "By their fate", labels=["sensor", "outcome"])
    for sensor in sensors:
        for state in get_args(StateName):
            states.add_metric([sensor.name, state], int(state == sensor.monitor.state))
        if sensor.monitor.health is not None:
            health.add_metric([sensor.name], sensor.monitor.health)
        if sensor.last_seen is not None:
            seen.add_metric([sensor.name], sensor.last_seen)
        for outcome, count in asdict(sensor.counts).items():
            frames.add_metric([sensor.name, "used" if outcome == "frames" else outcome], count)
    return [states, health, seen, frames]
