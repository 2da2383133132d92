from functools import partial

import numpy as np
import pytest

from benchmarks.alarms import month, run_to_failure
from rotorwatch.monitor.messages import Diagnosis, Waveform
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.monitoring import INNER, OUTER, UNBALANCE, Rig


def learned_speeds(rig):
    return [regime.rpm for regime in rig.monitor.status().regimes if regime.progress == 1]


def test_learning_lasts_its_time_and_diagnoses_are_published_meanwhile():
    rig = Rig(learning_seconds=20)
    assert rig.run(10) == [("learning", None)]
    assert rig.monitor.status().learning_progress == pytest.approx(0.5, abs=0.05)
    assert {(one.label, one.state) for one in rig.said(Diagnosis)} == {("healthy", "learning")}
    assert rig.run(11) == [("healthy", None)]


def test_learning_needs_enough_windows_however_much_time_has_passed():
    rig = Rig(learning_seconds=60)
    assert rig.bursts(9) == [("learning", None)]
    assert rig.bursts(1) == [("healthy", None)]


def test_a_clock_that_jumps_back_does_not_put_off_the_end_of_learning():
    rig = Rig()
    rig.run(5)
    rig.machine.time -= 5 * 3600
    assert rig.run(5) == [("healthy", None)]


def test_a_fault_present_from_the_start_is_reported_and_never_learned():
    rig = Rig()
    assert rig.run(20, faults=OUTER) == [("learning", None), ("alarm", "outer_race")]
    assert rig.monitor.status().regimes == []
    assert {one.kind for one in rig.said(Waveform)} == {"alarm"}


def test_strong_impacts_are_reported_during_learning_without_geometry():
    rig = Rig(kinematics=())
    assert rig.run(15, faults=[Fault("inner_race", 3)]) == [("learning", None), ("warning", None)]
    assert rig.monitor.status().regimes == []


@pytest.mark.parametrize("rpm", [800, 2400])
def test_a_new_speed_in_good_health_is_learned_silently(rpm):
    rig = Rig().commissioned()
    assert rig.run(14, rpm) == []
    assert learned_speeds(rig) == [1500, rpm]


@pytest.mark.parametrize(
    ("faults", "raised"),
    [(INNER, ("alarm", "inner_race")), ([Fault("unbalance", 2)], ("warning", None))],
)
def test_damage_cannot_enter_as_a_new_speed(faults, raised):
    rig = Rig().commissioned()
    assert rig.run(20, 1800, faults) == [raised]
    assert [regime.rpm for regime in rig.monitor.status().regimes] == [1500]


def test_the_baseline_does_not_follow_a_slowly_growing_fault():
    rig = Rig().commissioned()
    changes = [rig.run(2, faults=[Fault("unbalance", size)]) for size in np.linspace(0, 0.6, 30)]
    assert [one for step in changes for one in step] == [("warning", None)]


def test_loads_seen_while_learning_raise_nothing_and_hide_no_fault():
    rig = Rig(learning_seconds=19)
    rig.run(10, load=0.0)
    assert rig.run(10, load=1.5) == [("healthy", None)]
    assert rig.run(8, load=0.0) + rig.run(8, load=1.5) == []
    assert rig.run(8, faults=UNBALANCE, load=1.5) == [("warning", None)]


def test_a_machine_at_rest_when_first_heard_does_not_become_the_baseline():
    rig = Rig()
    rig.run(5, 0, stated=1500)
    assert rig.run(20) == [("healthy", None)]
    assert rig.run(3, 0, stated=1500) == [("stopped", None)]


def test_another_sample_rate_is_learned_afresh_and_the_old_baseline_kept():
    rig = Rig().commissioned()
    first, rig.machine = rig.machine, Simulator(sample_rate=25_600, time=rig.machine.time)
    assert rig.run(3) == [("learning", None)]
    first.time, rig.machine = rig.machine.time, first
    assert rig.run(3) == [("healthy", None)]


def test_simulated_days_of_changing_duty_raise_nothing():
    _, timelines = month.healthy_month(days=1.5)
    assert [timeline.raised for timeline in timelines] == [[], []]
    assert all("healthy" in {event.state for event in one.events} for one in timelines)


@pytest.mark.parametrize(
    "scenario", [partial(run_to_failure.ims, adaptation_seconds=0), run_to_failure.femto]
)
def test_real_bearings_are_caught_before_they_fail_and_not_before_they_wear(scenario, shared_data):
    results, _ = scenario(shared_data)
    assert [result for result in results if not result.met] == []


def test_a_resonance_in_one_band_at_a_new_speed_is_learned():
    rig = Rig().commissioned()
    assert rig.run(14, 1200, [Fault("misalignment", 0.35)]) == []
    assert learned_speeds(rig) == [1500, 1200]


@pytest.mark.parametrize("before", [0, 5])
def test_a_bump_while_learning_is_neither_learned_nor_taken_for_the_running_level(before):
    rig = Rig(learning_seconds=12)
    changes = rig.run(before) + rig.run(1, alter=lambda samples: 100 * samples) + rig.run(14)
    assert changes == [("learning", None), ("healthy", None)]
    assert rig.run(8, alter=lambda samples: 2 * samples) == [("warning", None)]


def test_without_geometry_a_new_line_warns_of_a_rise_that_alone_would_not():
    rig = Rig(kinematics=()).commissioned()
    assert rig.run(10, alter=lambda samples: 1.25 * samples) == []
    assert rig.run(10, faults=[Fault("outer_race", 0.25)]) == [("warning", None)]
    [evidence] = rig.event.evidence
    assert (evidence.name, evidence.frequency_hz) == ("envelope_line", pytest.approx(89.6, abs=1))


def test_a_load_that_lifts_only_the_lowest_octaves_a_little_raises_nothing():
    def with_tone(g):
        tone = g * np.sin(2 * np.pi * 240 * np.arange(2000) / 12_000, dtype=np.float32)
        return lambda samples: samples + tone

    rig = Rig().commissioned(alter=with_tone(0.03))
    assert rig.run(10, alter=with_tone(0.05)) == []
    assert rig.run(10, alter=with_tone(0.08)) == [("warning", None)]
