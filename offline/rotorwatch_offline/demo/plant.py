"""The demo's machines, and what happens to each."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from rotorwatch.signals.frame import Frame
from rotorwatch_offline.simulator import Fault, Simulator
from rotorwatch_offline.simulator.sources import FaultKind

TRAINING_RPM = (1200.0, 1500.0, 1800.0)
LIVE_RPM = 1650.0
LEARNING_SECONDS = 8
CHANGE_SECONDS = 15.0

_FRAME_SECONDS = 1 / 6
_RAMP_SECONDS = 3.0
_GROWTH_SECONDS = 15.0


class Story(NamedTuple):
    """A machine runs at `LIVE_RPM` for `CHANGE_SECONDS`, then goes to `rpm` or grows `fault`."""

    name: str
    summary: str
    rpm: float = LIVE_RPM
    fault: FaultKind | None = None

    def frames(self, seed: int, start: float) -> Iterator[Frame]:
        """Without end, from `start` in Unix seconds."""
        machine = Simulator(seed=seed, time=start)
        for index in count():
            since = index * _FRAME_SECONDS - CHANGE_SECONDS
            ends = [since, since + _FRAME_SECONDS]
            rpm, end_rpm = np.interp(ends, [0, _RAMP_SECONDS], [LIVE_RPM, self.rpm])
            severity = float(np.interp(since, [0, _GROWTH_SECONDS], [0, 1]))
            faults = [Fault(self.fault, severity)] if self.fault else []
            yield machine.frame(_FRAME_SECONDS, rpm, faults, end_rpm=end_rpm)


STORIES = (
    Story("feed-pump", "develops an outer-race fault", fault="outer_race"),
    Story("cooling-fan", "slows to 1350 rpm and stays healthy", rpm=1350.0),
    Story("dust-blower", "goes out of balance, which the model was not taught", fault="unbalance"),
    Story("compressor", "runs on as it is"),
)
