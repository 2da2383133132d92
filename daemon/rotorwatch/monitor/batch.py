"""Frames of many sensors in one go, so that they share the cost of computing features."""

from collections.abc import Iterable

from rotorwatch.monitor.feed import step_inputs
from rotorwatch.monitor.messages import Output
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.signals.frame import Frame


def process(pairs: Iterable[tuple[SensorMonitor, Frame]]) -> list[Output]:
    """Give each frame to its monitor. What one sensor says is in order, however it was batched."""
    outputs: list[Output] = []
    work = []
    for monitor, frame in pairs:
        said, steps = monitor.cut(frame)
        outputs += said
        work += [(monitor, step) for step in steps]
    inputs = step_inputs([(monitor.model.spec, step) for monitor, step in work])
    for (monitor, step), of_step in zip(work, inputs, strict=True):
        outputs += monitor.digest(step, of_step)
    return outputs
