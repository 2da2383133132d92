"""Bearings run until they failed: IMS test 2, bearing 1, and FEMTO bearing 3_1."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.alarms.bursts import BURST_RATE, HOUR, bursts_of
from benchmarks.alarms.timeline import Result, Timeline, watch
from rotorwatch.monitor.messages import Event
from rotorwatch.signals.frame import Frame

_IMS_RATE = 20_480.0
_IMS = {"rpm": 2000, "bpfo": 7.09, "bpfi": 8.91, "bsf": 4.2}
_IMS_LEARNING_ROWS = 50
_IMS_SNAPSHOT_SECONDS = 600.0
_FEMTO_RATE = 25_600.0


def ims(data: Path, **keys: float) -> tuple[list[Result], list[Timeline]]:
    timeline, after = _watch_ims(data, "IMS test 2, bearing 1", **_IMS, **keys)
    left, named = _first_raised(after), _first_named(after)
    held = np.mean(
        [
            (one.state, one.fault) == ("alarm", "outer_race")
            for n, one in after.items()
            if n >= named
        ]
    )
    last = after[max(after)].state
    results = [
        Result("IMS: first warning or alarm", f"snapshot {left}", "520 to 550", 520 <= left <= 550),
        Result("IMS: outer race named", f"snapshot {named}", "by 570", named <= 570),
        Result("IMS: held from there", f"{held:.1%}", "at least 95%", bool(held >= 0.95)),
        Result("IMS: state at snapshot 982", last, "stopped", last == "stopped"),
    ]
    return results, [timeline]


def ims_without_geometry(data: Path) -> tuple[list[Result], list[Timeline]]:
    timeline, after = _watch_ims(data, "IMS with no speed or geometry")
    left = _first_raised(after)
    name = "IMS, no geometry: first warning"
    return [Result(name, f"snapshot {left}", "520 to 570", 520 <= left <= 570)], [timeline]


def ims_bursts(data: Path) -> tuple[list[Result], list[Timeline]]:
    """One short burst an hour, which is every sixth snapshot."""
    signals, times, snapshots = (column[::3] for column in _read_ims(data))
    frames = [
        Frame(bursts_of(g, _IMS_RATE)[0], BURST_RATE, time, unit="g")
        for g, time in zip(signals, times, strict=True)
    ]
    timeline = watch("IMS in hourly bursts", frames, learning_seconds=16 * HOUR, **_IMS)
    timeline, after = _by_snapshot(timeline, snapshots, times)
    left, named = _first_raised(after), _first_named(after)
    results = [
        Result("IMS bursts: first warning or alarm", f"snapshot {left}", "from 520", left >= 520),
        Result("IMS bursts: outer race named", f"snapshot {named}", "by 620", named <= 620),
    ]
    return results, [timeline]


def femto(data: Path) -> tuple[list[Result], list[Timeline]]:
    record = np.load(data / "run-to-failure" / "femto-bearing3_1.npz")
    times = record["time"].astype(float).tolist()
    frames = [
        Frame(milli_g, _FEMTO_RATE, time, unit="mg")
        for milli_g, time in zip(record["milli_g"], times, strict=True)
    ]
    timeline = watch("FEMTO bearing 3_1, no geometry", frames, learning_seconds=1200, rpm=1500)
    states = [timeline.at(time + 1).state for time in times]
    warned = _first(n for n, state in enumerate(states) if state not in ("learning", "healthy"))
    met = 480 <= warned <= 505 and states[505] == "warning"
    result = Result("FEMTO: first warning", f"burst {warned}", "480 to 505", met)
    return [result], [replace(timeline, axis="burst", unit_seconds=times[1] - times[0])]


def _watch_ims(data: Path, title: str, **keys: float) -> tuple[Timeline, dict[int, Event]]:
    signals, times, snapshots = _read_ims(data)
    frames = [Frame(g, _IMS_RATE, time, unit="g") for g, time in zip(signals, times, strict=True)]
    learning = times[_IMS_LEARNING_ROWS - 1] - times[0]
    return _by_snapshot(watch(title, frames, learning_seconds=learning, **keys), snapshots, times)


def _by_snapshot(
    timeline: Timeline, snapshots: list[int], times: list[float]
) -> tuple[Timeline, dict[int, Event]]:
    """The timeline on that axis, and the event that holds after each snapshot."""
    after = {n: timeline.at(time + 2) for n, time in zip(snapshots, times, strict=True)}
    return replace(timeline, axis="snapshot", unit_seconds=_IMS_SNAPSHOT_SECONDS), after


def _first_raised(after: dict[int, Event]) -> float:
    return _first(n for n, event in after.items() if event.state in ("warning", "alarm"))


def _first_named(after: dict[int, Event]) -> float:
    return _first(n for n, event in after.items() if event.fault == "outer_race")


def _read_ims(data: Path) -> tuple[np.ndarray, list[float], list[int]]:
    record = np.load(data / "run-to-failure" / "ims-test2-bearing1.npz")
    signals = record["milli_g"][:, None].astype(np.float32) / 1000
    return signals, record["time"].astype(float).tolist(), record["snapshot"].tolist()


def _first(numbers) -> float:
    return next(iter(numbers), np.inf)
