"""Every sensor, worst first."""

import time
from collections import Counter
from collections.abc import Iterator
from urllib.parse import urlencode

import htpy as h
from htpy import Element, Node
from markupsafe import Markup

from rotorwatch.monitor.messages import SEVERITIES, Status, TrendPoint
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.report import blocks
from rotorwatch.report.wording import WORST_FIRST, ago, capitalised, fault_name, spoken
from rotorwatch.service.view import GatewayStatus, SensorReport, View

_COLUMNS = ("Sensor", "State", "Finding", "Health", "Trend", "Last seen")
_SPARKLINE_POINTS = 24
_ADVICE = {"watch": "watch", "plan": "plan a repair", "urgent": "urgent"}


def overview(view: View) -> Iterator[Node]:
    status = view.status()
    for problem in _problems(status):
        yield blocks.verdict("Gateway problem", "warning", [capitalised(problem)])
    yield _counts([sensor.monitor for sensor in status.sensors])
    if status.sensors:
        # Rendering each row as it is read makes this thread wait whenever the daemon is at work.
        rows = [
            Markup(_row(sensor, view.read(sensor.name, SensorMonitor.trend)))
            for sensor in sorted(status.sensors, key=_urgency)
        ]
        head = h.thead[h.tr[[h.th[name] for name in _COLUMNS]]]
        yield h.table(".sensors")[head, h.tbody[rows]]
    else:
        waiting = "Sensors appear here with their first frame."
        yield blocks.verdict("No sensors yet", "learning", [waiting])
    if status.bad_topics:
        refusals = (f"{topic}: {cause}" for topic, cause in status.bad_topics.items())
        yield blocks.section("Bad frames", map(blocks.paragraph, refusals))
    yield h.p(".note")[
        f"Gateway {status.name}: {status.windows} windows diagnosed, {status.bad_frames} frames"
        f" refused and {status.shed_frames} shed since ",
        blocks.moment(status.started),
    ]


def filter_box() -> Node:
    return h.input(
        "#filter", type="search", placeholder="Filter by name, state or fault", aria_label="Filter"
    )


def finding_of(status: Status) -> str:
    """The open alarm in a few words; empty if there is none."""
    if not (alarm := status.alarm):
        return ""
    unnamed = "dangerous level" if alarm.state == "alarm" else "unexplained change"
    if alarm.hint:
        unnamed = f"maybe {alarm.hint}"
    what = fault_name(alarm.fault) if alarm.fault else unnamed
    words = [
        f"{what} in {alarm.part}" if alarm.part else what,
        _ADVICE[alarm.severity],
        "shelved" if alarm.shelved else "acknowledged" if alarm.acknowledged else None,
    ]
    return " · ".join(filter(None, words))


def last_seen(sensor: SensorReport) -> str:
    return "never" if sensor.last_seen is None else ago(time.time() - sensor.last_seen)


def _problems(status: GatewayStatus) -> list[str]:
    unconnected = {} if status.connected else {"broker": "it is not connected to its broker"}
    return list((unconnected | status.problems).values())


def _counts(statuses: list[Status]) -> Element:
    counts = Counter(status.state for status in statuses)
    badges = [
        blocks.badge(f"{counts[one]} {spoken(one)}", one) for one in WORST_FIRST if counts[one]
    ]
    if hidden := sum(1 for one in statuses if one.alarm and one.alarm.state != one.state):
        badges.append(blocks.badge(f"{hidden} with an alarm still open", "warning"))
    return h.p(".counts")[badges]


def _urgency(sensor: SensorReport) -> tuple[int, int, str]:
    """An open alarm keeps its place while the machine is stopped or the sensor is silent."""
    status = sensor.monitor
    state = status.alarm.state if status.alarm else status.state
    severity = SEVERITIES.index(status.severity) if status.severity else -1
    return WORST_FIRST.index(state), -severity, sensor.name


def _row(sensor: SensorReport, trend: list[TrendPoint]) -> Element:
    status = sensor.monitor
    state = spoken(status.state)
    if status.state == "learning":
        state += f" {status.learning_progress:.0%}"
    finding = finding_of(status)
    words = f"{sensor.name} {status.machine or ''} {state} {finding}".lower()
    return h.tr(data_words=words)[
        h.td[h.a(href=f"sensor?{urlencode({'name': sensor.name})}")[sensor.name]],
        h.td[blocks.badge(state, status.state)],
        h.td[finding],
        h.td["" if status.health is None else f"{status.health:.0f}"],
        h.td[_sparkline(trend, status.alarm.state if status.alarm else "none")],
        h.td[last_seen(sensor)],
    ]


def _sparkline(trend: list[TrendPoint], tone: str) -> Element | None:
    """The lowest health of each part of the sensor's life, on a fixed scale."""
    scores = [point.health for point in trend if point.health is not None]
    if len(scores) < 2:
        return None
    step = -(-len(scores) // _SPARKLINE_POINTS)
    worst = [min(scores[start : start + step]) for start in range(0, len(scores), step)]
    points = " ".join(f"{x},{100 - health:.0f}" for x, health in enumerate(worst))
    frame = f"0 -5 {len(worst) - 1} 110"
    return h.svg(viewBox=frame, preserveAspectRatio="none", data_tone=tone)[
        h.polyline(points=points)
    ]
