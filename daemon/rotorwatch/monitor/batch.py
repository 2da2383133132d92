"""Frames of many sensors in one go, so that they share the cost of computing features."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from rotorwatch.monitor.feed import Step, StepInputs, step_inputs
from rotorwatch.monitor.messages import Output
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.signals.frame import Frame

OnFailure: TypeAlias = Callable[[SensorMonitor, Exception], None]


def _reraise(_monitor: SensorMonitor, error: Exception) -> None:
    raise error


def process(
    pairs: Iterable[tuple[SensorMonitor, Frame]], on_failure: OnFailure = _reraise
) -> list[Output]:
    """Give each frame to its monitor. What one sensor says is in order, however it was batched.

    Whatever goes wrong for one monitor goes to `on_failure`, and the others carry on.
    """
    outputs: list[Output] = []
    work = []
    for monitor, frame in pairs:
        try:
            said, steps = monitor.cut(frame)
        except Exception as error:
            on_failure(monitor, error)
            continue
        outputs += said
        work += [(monitor, step) for step in steps]
    for (monitor, step), inputs in zip(work, _inputs_together(work), strict=True):
        try:
            outputs += monitor.digest(step, inputs or step_inputs([(monitor.model.spec, step)])[0])
        except Exception as error:
            on_failure(monitor, error)
    return outputs


def _inputs_together(work: list[tuple[SensorMonitor, Step]]) -> Iterable[StepInputs | None]:
    try:
        return step_inputs([(monitor.model.spec, step) for monitor, step in work])
    except Exception:  # Done again one by one, it fails for the sensor at fault alone.
        return [None] * len(work)
