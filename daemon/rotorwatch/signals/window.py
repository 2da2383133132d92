"""A window of signal, and the longer context that it is read in."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, TypeVar

from msgspec import Struct

from rotorwatch.arrays import Floats
from rotorwatch.signals.kinematics import Kinematics

WINDOW_SAMPLES = 2000

T = TypeVar("T")


@dataclass(eq=False)
class Context:
    """The latest signal that is long enough to resolve fault frequencies. Windows share one.

    Attributes:
        samples: Shape (channels, n). A short burst gives a short context.
        sample_rate: In Hz.
        time: Of the first sample, in Unix seconds.
        rpm: The mean stated speed, if known.
        unit: "g" for any known acceleration.
        kinematics: The machine's fault frequencies.
        speed_change: The range of the stated speed as a share of its mean; large on a ramp.
    """

    samples: Floats
    sample_rate: float
    time: float = 0.0
    rpm: float | None = None
    unit: str | None = None
    kinematics: Kinematics = ()
    speed_change: float = 0.0
    derived: dict[Hashable, Any] = field(default_factory=dict, repr=False, init=False)

    @property
    def duration(self) -> float:
        return int(self.samples.shape[1]) / self.sample_rate

    @property
    def turns(self) -> float:
        """Turns of the reference shaft that it covers; 0 if the speed is unknown."""
        return self.duration * (self.rpm or 0.0) / 60


class Window(Struct, frozen=True, eq=False):
    """`WINDOW_SAMPLES` points of each channel, shape (channels, 2000), starting at `time`."""

    samples: Floats
    time: float
    context: Context


def once_per_context(analyse: Callable[[Context], T]) -> Callable[[Context], T]:
    """Keep a result with its context, so that features, monitor and plots share the work."""

    @wraps(analyse)
    def remembered(context: Context) -> T:
        if analyse not in context.derived:
            context.derived[analyse] = analyse(context)
        result: T = context.derived[analyse]
        return result

    return remembered
