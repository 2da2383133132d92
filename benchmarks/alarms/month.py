"""A simulated month of a healthy machine that changes speed and load, stops and starts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from msgspec import structs

from benchmarks.alarms.timeline import Result, Timeline, watch
from rotorwatch.signals.frame import Frame
from rotorwatch_offline.simulator import Simulator

_DAY = 86400.0
_INTERVAL = 900.0
_CAPTURE_SECONDS = 4
_RATED_RPM = 1500.0


def healthy_month(days: float = 30) -> tuple[list[Result], list[Timeline]]:
    """With a drive that reports its speed, and with a fixed speed that says nothing of stops."""
    results, timelines = [], []
    for title, variable in (("variable speed", True), ("fixed stated speed", False)):
        timeline = watch(f"Simulated month, {title}", _duty(days, variable), bearing="6205")
        stops = sum(event.state == "stopped" for event in timeline.events)
        alarms, warnings = len(timeline.alarms), len(timeline.raised) - len(timeline.alarms)
        measured = f"{alarms} alarms, {warnings} warnings, {stops} stops"
        results.append(Result(timeline.title, measured, "no alarm", alarms == 0))
        timelines.append(replace(timeline, axis="days", unit_seconds=_DAY))
    return results, timelines


def _duty(days: float, variable: bool) -> Iterator[Frame]:
    """Four seconds of every quarter hour. Each change of speed happens within a capture."""
    machine, random = Simulator(), np.random.default_rng(0)
    rpm, load = _RATED_RPM, 1.0
    for _ in range(int(days * _DAY / _INTERVAL)):
        target = rpm
        if random.random() < (0.1 if rpm else 0.3):
            running = random.uniform(700, 1800) if variable else _RATED_RPM
            target = 0.0 if rpm and random.random() < 0.25 else running
        if random.random() < 0.15:
            load = random.uniform(0.2, 1.2)
        for frame in machine.frames(_CAPTURE_SECONDS, rpm, load=load, end_rpm=target):
            yield frame if variable else structs.replace(frame, rpm=_RATED_RPM)
        machine.wait(_INTERVAL - _CAPTURE_SECONDS)
        rpm = target
