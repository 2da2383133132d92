import numpy as np
import pytest

from rotorwatch.ingest.speed import Speed, SpeedFormat, SpeedHistory
from rotorwatch.signals.frame import Frame

BURST = Frame(np.zeros((1, 500), "f4"), 1000, time=100.0)


@pytest.mark.parametrize(
    ("reports", "expected"),
    [
        ({0: 1000}, Speed(1000, 0)),
        ({0: 500, 99.9: 1000}, Speed(1000, 0)),
        ({0: 1000, 100.4: 1200}, Speed(1000, 0.2)),
        ({0: 800, 98.7: 900, 99.7: 1000}, Speed(1000, 0.2)),
        ({0: 1000, 110: 1100, 111: 1200}, Speed(1000, 0)),
    ],
    ids=["steady", "new setting", "step inside", "ramp around", "later ramp"],
)
def test_a_change_of_speed_during_a_capture_is_measured(reports, expected):
    history = SpeedHistory(SpeedFormat())
    for time, rpm in reports.items():
        history.record(str(rpm).encode(), time)
    assert history.during(BURST, arrival=120) == expected
