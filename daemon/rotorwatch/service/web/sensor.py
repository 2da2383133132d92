"""One sensor: its verdict, the evidence for it, and its history."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

import htpy as h
import numpy as np
from htpy import Element, Node
from msgspec.structs import astuple

from rotorwatch.monitor.changes import axis_name
from rotorwatch.monitor.messages import Event, Status, TrendPoint
from rotorwatch.report import blocks
from rotorwatch.report.charts import Line, Mark, line_chart
from rotorwatch.report.signal_plots import SignalPlots, entropy_chart
from rotorwatch.report.wording import WORST_FIRST, capitalised, findings_text, spoken
from rotorwatch.service.view import SensorDetail, View
from rotorwatch.service.web.overview import finding_of, last_seen
from rotorwatch.service.web.waveforms import alarm_signal, baseline_for, latest_signal

_EVENTS_MARKED = 200
_ROWS_LISTED = 20
_WARNING_HEALTH = 50.0


def sensor_page(view: View, sensor: SensorDetail, channel: str) -> Iterator[Node]:
    """`channel` is the number of the one to plot; anything else lets each plot choose."""
    events = view.events(sensor.name, _EVENTS_MARKED)
    status = sensor.monitor
    shares = {spoken(label): share for label, share in status.probabilities.items()}

    yield _verdict(status)
    yield _facts(sensor)
    yield blocks.grid(_trends(sensor.trend, events))
    yield from _signal(view, status, channel)
    yield blocks.grid(
        blocks.bars("Class probabilities", shares) if shares else None,
        _learning(status) if status.regimes else None,
    )
    said = [
        (blocks.moment(e.time), blocks.badge(spoken(e.state), e.state), e.reason) for e in events
    ]
    yield blocks.section("Events", _history(["Time", "State", "Reason"], said))
    rounds = [(blocks.moment(r.time), spoken(r.outcome), r.reason) for r in sensor.readaptations]
    yield blocks.section("Re-adaptation", _history(["Time", "Outcome", "Reason"], rounds[::-1]))


def _verdict(status: Status) -> Element:
    alarm = status.alarm
    sentences: list[Node] = [] if alarm and alarm.state == status.state else [status.reason]
    if alarm:
        sentences += findings_text(alarm.evidence, alarm.hint)
        opened = ["First seen ", blocks.moment(alarm.since), f". Alarm id {alarm.id}."]
        sentences.append(h.span(".note")[opened])
    sentences += [status.note] if status.note else []
    headline = ": ".join(filter(None, [capitalised(spoken(status.state)), finding_of(status)]))
    return blocks.verdict(headline, status.state, sentences)


def _facts(sensor: SensorDetail) -> Element:
    status = sensor.monitor

    def metric(name: str, template: str) -> str:
        return template.format(status.metrics[name]) if name in status.metrics else ""

    return blocks.facts(
        {
            "Machine": status.machine,
            "Point": status.point,
            "Health": "" if status.health is None else f"{status.health:.0f} of 100",
            "Speed": metric("speed_rpm", "{:.0f} rpm"),
            "Acceleration": metric("acceleration_rms_g", "{:.3g} g RMS"),
            "Velocity": metric("velocity_rms_mm_s", "{:.3g} mm/s RMS"),
            "ISO 20816-3 zone": metric("iso_zone", "{}"),
            "Kurtosis": metric("kurtosis", "{:.1f}"),
            "Last seen": last_seen(sensor),
            "Topic": sensor.topic,
            "Model": status.model_version,
        }
    )


def _trends(trend: list[TrendPoint], events: list[Event]) -> Iterator[Element]:
    if len(trend) < 2:
        return
    times, health, rms, velocity = np.array([astuple(point) for point in trend], float).T
    changes = [event for event in events if event.kind in ("change", "escalation", "rebaseline")]
    marks = [
        Mark(spoken(state), at, state)
        for state in WORST_FIRST
        if (at := [event.time for event in changes if event.state == state])
    ]
    span = np.sort([*times, *(event.time for event in changes)])[[0, -1]]
    limit = Line("warning level", span, np.full(2, _WARNING_HEALTH), "limit")
    yield line_chart(
        "Health",
        [limit, Line("health", times, health)],
        x_label=None,
        y_label="100 is the baseline",
        marks=marks,
    )
    level = "g RMS" if np.isfinite(velocity[-1]) else "RMS"
    yield line_chart("Acceleration", [Line("level", times, rms)], x_label=None, y_label=level)


def _signal(view: View, status: Status, channel: str) -> Iterator[Element]:
    name = status.sensor
    latest = latest_signal(view, name)
    # Whoever comes to a machine that has been stopped for an alarm wants to see why.
    past = status.alarm and (latest is None or status.alarm.state != status.state)
    if not (signal := (past and alarm_signal(view, name)) or latest):
        return
    axes = view.read(name, lambda monitor: monitor.settings.axes)
    names = [axis_name(axes, number) for number in range(len(signal.samples))]
    numbers = {str(number): number for number in range(len(names))}
    plots = SignalPlots(signal, baseline_for(view, name, signal), axes, numbers.get(channel))

    def link(page: str, text: str, **query: str) -> Element:
        return h.a(href=f"{page}?{urlencode({'name': name, **query})}")[text]

    kinds = {
        "latest": latest,
        "baseline": latest and plots.baseline,
        "alarm": status.alarm or status.past_alarms,
    }
    downloads = [link("waveform.csv", kind, kind=kind) for kind, there in kinds.items() if there]
    choices = [link("sensor", names[n], channel=text) for text, n in numbers.items()]
    yield blocks.section(
        "Latest signal" if signal is latest else "Signal at the alarm",
        h.p(".links")[
            h.span[blocks.moment(signal.time)],
            h.span["Download CSV:", downloads],
            len(names) > 1 and h.span["Plot:", choices],
        ],
        blocks.grid(
            plots.envelope(),
            plots.velocity(),
            plots.waveform(),
            entropy_chart(status.mmpe, status.baseline_mmpe) if status.mmpe else None,
        ),
    )


def _learning(status: Status) -> Element:
    regimes = sorted(status.regimes, key=lambda regime: regime.rpm or 0.0)
    progress = {f"{one.rpm:.0f} rpm" if one.rpm else "any speed": one.progress for one in regimes}
    return blocks.bars("Baseline learned", progress)


def _history(header: list[str], rows: Sequence[Sequence[Node]]) -> Element:
    if not rows:
        return h.p(".note")["None yet."]
    return h.div(".history")[blocks.table(header, rows[:_ROWS_LISTED])]
