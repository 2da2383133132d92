import numpy as np
import pytest

from rotorwatch.service.sequence import Counts, Sequence
from rotorwatch.signals.frame import Frame


def frame(seq=None, time=None, content=None):
    samples = np.full((1, 1000), (seq or time or 0) if content is None else content, np.float32)
    return Frame(samples, 1000.0, time or 0.0, seq=seq, clocked=time is not None)


CASES = {
    "in order": ([frame(n, n) for n in range(3)], [0, 1, 2], {}),
    "repeated": ([frame(0), frame(1), frame(0), frame(1), frame(2)], [0, 1, 4], {"duplicate": 2}),
    "repeated by the clock": ([frame(time=5), frame(time=5)], [0], {"duplicate": 1}),
    "a coarse clock": ([frame(time=5, content=1), frame(time=5, content=2)], [0, 1], {}),
    "nothing to go by": ([frame(), frame()], [0, 1], {}),
    "missing": ([frame(0), frame(4)], [0, 1], {"missing": 3}),
    "overtaken": ([frame(0), frame(2), frame(1), frame(3)], [0, 1, 3], {"missing": 1, "late": 1}),
    "late by the clock": ([frame(time=9), frame(time=8), frame(time=10)], [0, 2], {"late": 1}),
    "reboot": ([frame(50, 50), frame(0, 80), frame(1, 81)], [0, 1, 2], {"reboots": 1}),
    "reboot into an old gap": (
        [frame(0, 0), frame(5, 5), frame(1, 90)],
        [0, 1, 2],
        {"missing": 4, "reboots": 1},
    ),
    "counter wraps": ([frame(255, 255), frame(0, 256)], [0, 1], {}),
    "clock back and forth": (
        [frame(time=9000), frame(time=1800), frame(time=1801), frame(time=9003)],
        [0, 1, 2, 3],
        {"clock_jumps": 2},
    ),
    "clock set back a little": (
        [frame(time=100), *(frame(time=70 + n) for n in range(6))],
        [0, 5, 6],
        {"late": 4, "clock_jumps": 1},
    ),
}


@pytest.mark.parametrize(("frames", "used", "counts"), CASES.values(), ids=CASES)
def test_frames_are_used_or_dropped_and_counted(frames, used, counts):
    sequence = Sequence()
    assert [n for n, each in enumerate(frames) if sequence.admit(each, arrival=n)] == used
    assert sequence.counts == Counts(frames=len(used), **counts)
