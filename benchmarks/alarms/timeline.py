"""Sends one sensor's frames through the daemon's own core, and draws what it said."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from rotorwatch.monitor.messages import Diagnosis, Event
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.inbox import Incoming
from rotorwatch.service.state.store import Store
from rotorwatch.signals.frame import Frame
from rotorwatch.signals.kinematics import Kinematics

_COLOURS = {
    "learning": "#c6dbef",
    "healthy": "#c7e9c0",
    "warning": "#fdd071",
    "alarm": "#f4978e",
    "stopped": "#d9d9d9",
    "sensor_fault": "#cbb2e0",
    "silent": "#969696",
}


class Result(NamedTuple):
    """A line of the report. `met` is None where there is no target."""

    name: str
    measured: str
    target: str = ""
    met: bool | None = None


@dataclass
class Timeline:
    """`events` are the changes of state or fault. Marks and the axis are in `unit_seconds`."""

    title: str
    events: list[Event]
    diagnoses: list[Diagnosis]
    start: float
    end: float
    axis: str = "seconds"
    unit_seconds: float = 1.0
    marks: Sequence[float] = ()

    @property
    def raised(self) -> list[Event]:
        return [event for event in self.events if event.state in ("warning", "alarm")]

    @property
    def alarms(self) -> list[Event]:
        return [event for event in self.events if event.state == "alarm"]

    def at(self, time: float) -> Event:
        """The event whose state holds at that time."""
        return [event for event in self.events if event.time <= time][-1]


def watch(title: str, frames: Iterable[Frame], **sensor: object) -> Timeline:
    """Run with a `[[sensors]]` entry of these keys, and re-adaptation inline."""
    with TemporaryDirectory() as folder, closing(Store(Path(folder, "state.db"))) as store:
        keys = [f"{key} = {json.dumps(value, default=str)}" for key, value in sensor.items()]
        config = Path(folder, "config.toml")
        head = ["[mqtt]", 'url = "mqtt://127.0.0.1"', "[[sensors]]", 'topic = "vibration/{sensor}"']
        config.write_text("\n".join(head + keys))
        gateway = Gateway(load_config(config), store)
        messages, times = [], []
        for frame in frames:
            gateway.receive([Incoming("vibration/bench", _payload(frame), frame.time)])
            gateway.readapt_inline()
            messages += gateway.take_messages()
            times += [frame.time, frame.time + frame.duration]
        gateway.finish()
        messages += gateway.take_messages()
    events = [one for one in messages if isinstance(one, Event) and one.kind == "change"]
    diagnoses = [one for one in messages if isinstance(one, Diagnosis)]
    return Timeline(title, events, diagnoses, times[0], times[-1])


def geometry(kinematics: Kinematics) -> dict[str, object]:
    """The config keys of a machine with one shaft."""
    orders = {line.kind: line.order for line in kinematics}
    return {
        "bpfo": orders["outer_race"],
        "bpfi": orders["inner_race"],
        "bsf": orders["ball"] / 2,
        "gear_mesh": [line.order for line in kinematics if line.kind == "gear_mesh"],
    }


def _payload(frame: Frame) -> bytes:
    fields = {"time": frame.time, "sample_rate": frame.sample_rate, "rpm": frame.rpm}
    fields |= {"unit": frame.unit, "samples": frame.samples.tolist()}
    return msgspec.json.encode({key: value for key, value in fields.items() if value is not None})


def plot(timelines: Sequence[Timeline], path: Path) -> None:
    """Health over the state's colour. A dashed line marks where a fault or a new speed begins."""
    from matplotlib.figure import Figure  # The tests run these scenarios without matplotlib.
    from matplotlib.patches import Patch

    columns = 1 if len(timelines) <= 3 else 4
    rows = -(-len(timelines) // columns)
    figure = Figure(figsize=(12 if columns == 1 else 18, 0.6 + rows * (3 if columns == 1 else 1.6)))
    figure.set_layout_engine("constrained")
    for number, timeline in enumerate(timelines, 1):
        _draw(figure.add_subplot(rows, columns, number), timeline)
    legend = [Patch(color=colour, label=state) for state, colour in _COLOURS.items()]
    figure.legend(handles=legend, loc="outside upper center", ncols=len(legend), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def _draw(axes, timeline: Timeline) -> None:
    def position(time: float) -> float:
        return (time - timeline.start) / timeline.unit_seconds

    # Room for the last state, which may begin with the last frame.
    end = 1.02 * position(timeline.end)
    starts = [position(event.time) for event in timeline.events]
    for event, start, stop in zip(timeline.events, starts, [*starts[1:], end], strict=True):
        axes.axvspan(start, stop, color=_COLOURS[event.state], linewidth=0)
        if event.state == "alarm":
            axes.text(start, 112, f" {event.fault}", fontsize=8, va="top", clip_on=True)
    scored = [one for one in timeline.diagnoses if one.health is not None]
    axes.plot([position(one.time) for one in scored], [one.health for one in scored], "k.", ms=2)
    for mark in timeline.marks:
        axes.axvline(mark, color="k", linestyle="--", linewidth=0.8)
    axes.set(xlim=(0, end), ylim=(-3, 115), xlabel=timeline.axis, ylabel="health")
    axes.set_title(timeline.title, fontsize=9 if len(timeline.title) < 100 else 7, loc="left")
