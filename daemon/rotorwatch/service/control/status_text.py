"""`rotorwatch status`, as plain text. The daemon writes it, so the command imports little."""

import time
from collections.abc import Iterable, Iterator

from msgspec.structs import asdict

from rotorwatch.monitor.messages import Alarm, Event, TrendPoint
from rotorwatch.report.wording import WORST_FIRST, ago, printable
from rotorwatch.service.view import GatewayStatus, SensorDetail, SensorReport

_BARS = "▁▂▃▄▅▆▇█"
_TREND_WIDTH = 50
_HISTORY_SHOWN = 10


def describe_gateway(status: GatewayStatus) -> str:
    connection = "connected to its broker" if status.connected else "NOT CONNECTED to its broker"
    sensors = sorted(status.sensors, key=lambda sensor: WORST_FIRST.index(sensor.monitor.state))
    header = ["SENSOR", "STATE", "FAULT", "SEVERITY", "HEALTH", "LAST FRAME"]
    lines = [
        f"Gateway {status.name}, running since {_date(status.started)}, {connection}",
        f"{status.windows} windows diagnosed, {status.bad_frames} bad frames,"
        f" {status.shed_frames} shed, {status.undelivered_events} events undelivered",
        *([f"Web page: {status.web_url}"] if status.web_url else []),
        *_section("Problems", status.problems.values()),
        "",
        *(_table([header, *map(_row, sensors)]) if sensors else ["No sensor has sent a frame."]),
        *_section("Open alarms", (line for sensor in sensors for line in _open_alarm(sensor))),
        *_section("Notes", (f"{s.name}: {s.monitor.note}" for s in sensors if s.monitor.note)),
        *_section("Bad frames", (f"{topic}: {why}" for topic, why in status.bad_topics.items())),
    ]
    return "\n".join(map(printable, lines))


def describe_sensor(sensor: SensorDetail, events: list[Event]) -> str:
    monitor = sensor.monitor
    counts = asdict(sensor.counts)
    facts = {
        "Machine": monitor.machine,
        "Point": monitor.point,
        "Topic": sensor.topic,
        "Reason": monitor.reason,
        "Note": monitor.note,
        "Health": monitor.health is not None and f"{monitor.health:.0f}",
        "Health trend": _sparkline(sensor.trend),
        "Baselines": ", ".join(
            f"{'any speed' if regime.rpm is None else f'{regime.rpm:.0f} rpm'}"
            f" {regime.progress:.0%}"
            for regime in monitor.regimes
        ),
        "Model": monitor.model_version,
        "Probabilities": ", ".join(f"{k} {p:.0%}" for k, p in monitor.probabilities.items()),
        "MMPE": " ".join(f"{value:.3f}" for value in monitor.mmpe),
        "Baseline MMPE": " ".join(f"{value:.3f}" for value in monitor.baseline_mmpe),
        "Last frame": _age(sensor.last_seen),
        "Frames": ", ".join(
            f"{n} {'used' if k == 'frames' else k}" for k, n in counts.items() if n
        ),
    }
    measured = [[k, f"{v:.4g}"] for k, v in monitor.metrics.items() if not isinstance(v, str)]
    rounds = [[_date(r.time), r.outcome, r.reason] for r in sensor.readaptations[::-1]]
    past = [[_date(a.since), _title(a), a.outcome or ""] for a in monitor.past_alarms[::-1]]
    lines = [
        f"{sensor.name}: {_state(sensor)}",
        *(f"  {row}" for row in _table([[name, text] for name, text in facts.items() if text])),
        *_section("Open alarm", _open_alarm(sensor)),
        *_section("Measurements", _table([row for row in measured if row[0] != "time"])),
        *_section("Events", _table([[_date(e.time), e.state, e.reason] for e in events])),
        *_section("Past alarms", _table(past[:_HISTORY_SHOWN])),
        *_section("Re-adaptation", _table(rounds[:_HISTORY_SHOWN])),
    ]
    return "\n".join(map(printable, lines))


def _row(sensor: SensorReport) -> list[str]:
    monitor = sensor.monitor
    health = "-" if monitor.health is None else f"{monitor.health:.0f}"
    fault, severity = monitor.fault or "-", monitor.severity or "-"
    return [sensor.name, _state(sensor), fault, severity, health, _age(sensor.last_seen)]


def _state(sensor: SensorReport) -> str:
    monitor = sensor.monitor
    if monitor.state == "learning":
        return f"learning {monitor.learning_progress:.0%}"
    return monitor.state


def _open_alarm(sensor: SensorReport) -> Iterator[str]:
    if alarm := sensor.monitor.alarm:
        yield f"{sensor.name}: {_title(alarm)}, since {_date(alarm.since)}"
        yield from (f"  {evidence.text}" for evidence in alarm.evidence)
        if alarm.hint:
            yield f"  Hint, not a diagnosis: consistent with {alarm.hint}"


def _title(alarm: Alarm) -> str:
    words = [
        alarm.fault or "unexplained change",
        alarm.part,
        alarm.severity,
        "shelved" if alarm.shelved else "acknowledged" if alarm.acknowledged else None,
        alarm.feedback and f"operator says {alarm.feedback}",
        f"id {alarm.id}",
    ]
    return ", ".join(word for word in words if word)


def _sparkline(trend: list[TrendPoint]) -> str:
    scored = [(point.time, point.health) for point in trend if point.health is not None]
    if not scored:
        return ""
    step = -(-len(scored) // _TREND_WIDTH)
    worst = [min(h for _, h in scored[i : i + step]) for i in range(0, len(scored), step)]
    bars = "".join(_BARS[round(health / 100 * (len(_BARS) - 1))] for health in worst)
    return f"{bars} since {_date(scored[0][0])}"


def _section(title: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in lines]
    return ["", title, *indented] if indented else []


def _table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def _age(seen: float | None) -> str:
    return "never" if seen is None else ago(time.time() - seen)
