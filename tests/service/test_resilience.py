"""Short forms of benchmarks/resilience.py."""

import pytest

from benchmarks import resilience
from tests.support.broker import MOSQUITTO

pytestmark = pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")


def test_no_event_baseline_or_alarm_is_lost_to_kills_and_broker_outages():
    outcome = resilience.kills(rounds=4)
    assert outcome["recorded"] > 3
    expected = {
        "lost": 0,
        "published but not recorded": 0,
        "repeats that differ": 0,
        "alarm kept": True,
        "baseline kept": True,
    }
    assert {key: outcome[key] for key in expected} == expected


def test_malformed_payloads_crash_nothing_and_disturb_nobody():
    outcome = resilience.malformed(count=600)
    assert outcome["refused"] > 300
    assert (outcome["internal errors"], outcome["exit status"]) == (0, 0)
    assert (outcome["good sensors"], outcome["disturbed"]) == (1, 0)


def test_overload_is_shed_in_bounded_memory_and_reported():
    outcome = resilience.overload(seconds=3, sensors=20)
    assert outcome["says so"]
    assert max(outcome["MB"]) < 400


def test_memory_stays_flat():
    memory = resilience.soak(windows=10_000, sensors=5)["MB"]
    assert memory[-1] - memory[4] < 5
