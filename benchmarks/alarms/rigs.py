"""Test rigs with seeded faults: new machines, hourly bursts, and faults that no model has met."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.alarms.bursts import BURST_RATE, HOUR, bursts_of
from benchmarks.alarms.timeline import Result, Timeline, geometry, watch
from rotorwatch.arrays import Floats
from rotorwatch.model.bundle import Bundle, write_bundle
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch.signals.frame import Frame
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.loading import Opened, build_dataset, common_spec, open_entries
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.portable import PORTABLE_SPEC, train_portable
from rotorwatch_offline.training import train

_RIGS = {"uestc": "uestc", "hit-mfs": "hit-sm", "hit-selfbuilt": "hit-sm"}
_RACE_FAULTS = ("outer_race", "inner_race")
_FRAME_SAMPLES = 4000
_LEARNING_SECONDS = 3.0
# The rigs state no unit, so each record is scaled to that of a small running machine.
_BURST_RMS_G = 0.1
_BURSTS_ALLOWED = 12
_UNKNOWN_SECONDS = 12.0


class Record(NamedTuple):
    """A whole recording, or a part of it."""

    opened: Opened
    samples: Floats

    @property
    def label(self) -> str:
        return self.opened.entry.label or ""

    @property
    def rpm(self) -> float | None:
        return self.opened.recording.rpm

    @property
    def sample_rate(self) -> float:
        return self.opened.recording.sample_rate

    @property
    def seconds(self) -> float:
        return self.samples.shape[1] / self.sample_rate

    def half(self, which: int) -> "Record":
        return Record(self.opened, np.array_split(self.samples, 2, axis=1)[which])


def new_machines(data: Path) -> tuple[list[Result], list[Timeline]]:
    """Learn one speed; then the others in good health, or a race fault at any speed."""
    quiet, faults = [], []
    delays: dict[str, list[float]] = {"baseline": [], "default learning time": []}
    for records, default in _each_new_machine(data):
        keys = default | {"learning_seconds": _LEARNING_SECONDS}
        healthy = [record for record in records if record.label == HEALTHY]
        for first in healthy:
            others = [record for record in healthy if record is not first]
            quiet.append(_stream([first, *others], keys))
            for fault in _race_faults(records):
                timeline = _stream([first, fault], keys)
                delays["baseline"].append(_delay(timeline, fault, first.seconds))
                if first is healthy[1]:
                    faults.append(timeline)
                # Still learning, and with no change of speed to rouse a resting stream.
                if first.rpm == fault.rpm:
                    timeline = _stream([first, fault], default)
                    delays["default learning time"].append(_delay(timeline, fault, first.seconds))
    calm = sum(not one.raised and one.events[-1].state == "healthy" for one in quiet)
    results = [_all_of("New machine: healthy at all speeds raises nothing", calm, len(quiet))]
    for name, seconds in delays.items():
        timely = sum(delay <= 5 for delay in seconds)
        spread = f"median {np.median(seconds):.1f} s, most {max(seconds):.1f} s"
        results.append(_all_of(f"New machine, {name}: right alarm in 5 s", timely, len(seconds)))
        results.append(Result(f"New machine, {name}: delay", spread))
    return results, quiet + faults


def hourly_bursts(data: Path) -> tuple[list[Result], list[Timeline]]:
    """Each record alone, so with no baseline; and each fault after its speed's healthy record."""
    quiet, timelines = [], []
    counts: dict[str, list[float]] = {"no baseline": [], "with a baseline": []}
    for records, keys in _each_new_machine(data):
        keys["learning_seconds"] = 9 * HOUR
        healthy = {record.rpm: record for record in records if record.label == HEALTHY}
        quiet += [_hourly([record], keys) for record in healthy.values()]
        quiet.append(_hourly(list(healthy.values()), keys))
        for fault in _race_faults(records):
            alone = _hourly([fault], keys)
            after = _hourly([healthy[fault.rpm], fault], keys)
            counts["no baseline"].append(np.ceil(_delay(alone, fault, 0) / HOUR))
            began = after.marks[0] * HOUR
            counts["with a baseline"].append(np.ceil(_delay(after, fault, began) / HOUR))
            timelines.append(after)
    calm = sum(not timeline.raised for timeline in quiet)
    results = [_all_of("Bursts: healthy records raise nothing", calm, len(quiet))]
    for name, bursts in counts.items():
        timely = sum(count <= _BURSTS_ALLOWED for count in bursts)
        results.append(_all_of(f"Bursts, {name}: named within 12", timely, len(bursts)))
        results.append(Result(f"Bursts, {name}: median needed", f"{np.median(bursts):g} bursts"))
    return results, quiet + timelines


def unknown_faults(data: Path) -> tuple[list[Result], list[Timeline]]:
    """Train without one fault on first halves; stream second halves, in a loop where too short.

    The baseline is the first half of the speed's healthy record.
    """
    results, timelines = [], []
    for name in ("uestc", "phm09"):
        records = _read(data, name)
        spec = common_spec([record.opened for record in records])
        parts = [one.opened.training_rows(spec, _frames([one.half(0)])) for one in records]
        dataset = Dataset.joined(parts)
        speeds = cycle(dict.fromkeys(record.rpm for record in records))
        outcomes: Counter[str] = Counter()
        for left_out in sorted({record.label for record in records} - {HEALTHY}):
            with TemporaryDirectory() as folder:
                keys = _keys(records, train(dataset.rows(dataset.labels != left_out)), folder)
                # The other faults are tried at one speed, a different one each time.
                speed = next(speeds)
                for record in records:
                    if record.label not in (left_out, HEALTHY) and record.rpm != speed:
                        continue
                    timeline, outcome = _against_baseline(record, records, keys)
                    role = {left_out: "left out", HEALTHY: HEALTHY}.get(record.label, "known")
                    outcomes.update([role, f"{role} {outcome}"])
                    if role == "left out":
                        timelines.append(timeline)
        seen = outcomes["left out"] - outcomes["left out quiet"]
        unknown = outcomes["left out warning"] / outcomes["left out"]
        results += [
            _all_of(f"{name}: left-out fault is not healthy", seen, outcomes["left out"]),
            _all_of(f"{name}: healthy controls", outcomes["healthy quiet"], outcomes[HEALTHY]),
            Result(f"{name}: left-out fault is unknown", f"{unknown:.0%}", "90%", unknown >= 0.9),
            Result(
                f"{name}: known faults named", f"{outcomes['known right']} of {outcomes['known']}"
            ),
        ]
    return results, timelines


def _against_baseline(record: Record, records: list[Record], keys: dict) -> tuple[Timeline, str]:
    baseline = next(one for one in records if (one.label, one.rpm) == (HEALTHY, record.rpm)).half(0)
    loops = int(np.ceil(_UNKNOWN_SECONDS / 2 / baseline.seconds))
    stream = [baseline] * loops + [record.half(1)] * 2 * loops
    timeline = _stream(stream, keys | {"learning_seconds": _UNKNOWN_SECONDS / 2 - 1}, gap=0.1)
    timeline.marks = timeline.marks[loops - 1 : loops]
    if not timeline.raised:
        return timeline, "quiet" if timeline.events[-1].state == "healthy" else "undecided"
    if not timeline.alarms:
        return timeline, "warning"
    return timeline, "right" if {one.fault for one in timeline.alarms} == {
        record.label
    } else "wrong"


@cache
def _read(data: Path, name: str) -> list[Record]:
    return [
        Record(one, np.hstack([frame.samples for frame in one.recording.frames()]))
        for one in open_entries(read_manifest(data / name / "manifest.csv"))
    ]


def _each_new_machine(data: Path) -> Iterator[tuple[list[Record], dict]]:
    """Its records, and config keys with a model made as the shipped one is, from the others."""
    for machine, name in _RIGS.items():
        records = [one for one in _read(data, name) if one.opened.entry.machine == machine]
        sources = _portable_rows(data)
        with TemporaryDirectory() as folder:
            bundle = train_portable(sources.rows(sources.machines != machine))
            yield records, _keys(records, bundle, folder)


@cache
def _portable_rows(data: Path) -> Dataset:
    opened = [one.opened for name in ("uestc", "hit-sm", "cwru") for one in _read(data, name)]
    return build_dataset(opened, PORTABLE_SPEC).without_detail()


def _keys(records: list[Record], bundle: Bundle, folder: str) -> dict:
    write_bundle(bundle, model := Path(folder, "model.rwm"))
    return {"model": model, **geometry(records[0].opened.entry.kinematics)}


def _race_faults(records: list[Record]) -> list[Record]:
    return [record for record in records if without_detail(record.label) in _RACE_FAULTS]


def _frames(records: Sequence[Record], gap: float = 0.0) -> Iterator[Frame]:
    time = 0.0
    for record in records:
        for start in range(0, record.samples.shape[1], _FRAME_SAMPLES):
            samples = record.samples[:, start : start + _FRAME_SAMPLES]
            yield Frame(samples, record.sample_rate, time + start / record.sample_rate, record.rpm)
        time += record.seconds + gap


def _stream(records: Sequence[Record], keys: dict, gap: float = 0.0) -> Timeline:
    """By default one unbroken stream, so that contexts straddle each change as they would live."""
    timeline = watch(_title(records), _frames(records, gap), **keys)
    return replace(timeline, marks=np.cumsum([one.seconds + gap for one in records[:-1]]))


def _hourly(records: Sequence[Record], keys: dict) -> Timeline:
    cut = [
        bursts_of(one.samples * (_BURST_RMS_G / one.samples.std()), one.sample_rate)
        for one in records
    ]
    if records[-1].label != HEALTHY:
        cut[-1] = cut[-1][:_BURSTS_ALLOWED]
    bursts = [(burst, one.rpm) for one, own in zip(records, cut, strict=True) for burst in own]
    frames = [Frame(g, BURST_RATE, n * HOUR, rpm, "g") for n, (g, rpm) in enumerate(bursts)]
    marks = np.cumsum([len(own) for own in cut[:-1]])
    timeline = watch(_title(records), frames, **keys)
    return replace(timeline, axis="hours", unit_seconds=HOUR, marks=marks)


def _title(records: Sequence[Record]) -> str:
    first, last = records[0], records[-1]
    machine = first.opened.entry.machine
    return f"{machine}: {first.label} at {first.rpm:g} rpm; last at {last.rpm:g} rpm\n{last.label}"


def _delay(timeline: Timeline, fault: Record, began: float) -> float:
    """Infinite if the fault is missed, if anything else is named, or if anything comes early."""
    named = {event.fault for event in timeline.alarms}
    if named != {without_detail(fault.label)} or timeline.raised[0].time <= began:
        return np.inf
    return timeline.alarms[0].time - began


def _all_of(name: str, count: int, total: int) -> Result:
    return Result(name, f"{count} of {total}", "all", count == total)
