import numpy as np
import pytest

from rotorwatch.monitor.messages import Diagnosis, Event, Metrics
from rotorwatch.monitor.settings import Limits
from rotorwatch_offline.simulator import Fault
from tests.support.monitoring import INNER, OUTER, UNBALANCE, Rig

SENSOR_FAULTS = {
    "flat": lambda samples: 0 * samples + 1,
    "clipped": lambda samples: samples.clip(-0.06, 0.06),
    "coarsely": lambda samples: np.round(samples / 0.05) * np.float32(0.05),
}


def test_a_brief_disturbance_raises_nothing():
    rig = Rig().commissioned()
    assert rig.run(1, alter=lambda samples: 10 * samples) + rig.run(10) == []


def test_with_a_day_s_learning_a_change_must_last_a_minute():
    rig = Rig(learning_seconds=86400)
    rig.run(10)
    rig.machine.wait(86400)
    assert rig.run(5) == [("healthy", None)]
    assert rig.run(40, faults=UNBALANCE) + rig.run(3) == []
    assert rig.run(65, faults=UNBALANCE) == [("warning", None)]


def test_an_alarm_outlasts_a_lull_and_clears_after_lasting_calm():
    rig = Rig().commissioned()
    rig.run(5, faults=OUTER)
    assert rig.run(6) + rig.run(3, faults=OUTER) == []
    assert rig.run(15) == [("healthy", None)]
    assert [alarm.outcome for alarm in rig.monitor.alarms()] == ["cleared"]


def test_a_warning_becomes_an_alarm_under_the_same_id_and_keeps_its_name_in_noise():
    rig = Rig().commissioned()
    rig.run(6, faults=UNBALANCE)
    warning = rig.event
    assert rig.run(5, faults=OUTER) == [("alarm", "outer_race")]
    assert rig.event.alarm_id == warning.alarm_id
    assert rig.run(20, alter=lambda samples: 4 * samples) == []


def test_two_faults_in_turn_are_each_named_once():
    rig = Rig().commissioned()
    changes = [rig.run(5, faults=faults) for faults in (OUTER, INNER, OUTER, INNER)]
    assert changes == [[("alarm", "outer_race")], [("alarm", "inner_race")], [], []]


@pytest.mark.parametrize("stated", [0, 1500])
def test_an_alarm_survives_a_stop_and_is_not_raised_again(stated):
    rig = Rig().commissioned()
    rig.run(5, faults=OUTER)
    first = rig.event
    assert rig.run(4, 0, stated=stated) == [("stopped", "outer_race")]
    diagnosed = len(rig.said(Diagnosis))
    assert rig.run(20, 0, stated=stated) == []
    assert len(rig.said(Diagnosis)) <= diagnosed + 1
    rig.restart()
    assert rig.run(4, faults=OUTER) == [("alarm", "outer_race")]
    assert (rig.event.alarm_id, first.notify, rig.event.notify) == (first.alarm_id, True, False)


def test_a_stop_outranks_coarse_rounding():
    def rounded(samples):
        return np.round(samples / 0.005) * np.float32(0.005)

    rig = Rig().commissioned(alter=rounded)
    assert rig.run(4, 0, stated=1500, alter=rounded) == [("stopped", None)]


def test_a_quiet_signal_with_a_fault_line_is_no_stop():
    rig = Rig().commissioned()
    assert rig.run(6, faults=OUTER, alter=lambda samples: samples / 40) == [("alarm", "outer_race")]


@pytest.mark.parametrize("kind", SENSOR_FAULTS)
def test_a_bad_sensor_is_neither_diagnosed_nor_learned_from(kind):
    rig = Rig()
    assert rig.run(12, alter=SENSOR_FAULTS[kind]) == [("learning", None), ("sensor_fault", None)]
    assert kind in rig.event.reason
    assert (rig.said(Diagnosis), rig.monitor.status().regimes) == ([], [])
    assert rig.run(12) == [("learning", None), ("healthy", None)]


def test_ramps_are_skipped():
    rig = Rig()
    assert rig.run(8, 600, OUTER, end_rpm=2400) == [("learning", None)]
    assert (rig.said(Diagnosis), rig.monitor.status().regimes) == ([], [])


def test_a_stream_is_silent_after_half_a_minute_and_keeps_its_fault():
    rig = Rig().commissioned()
    rig.run(5, faults=OUTER)
    assert rig.take(rig.monitor.tick(29)) == []
    assert rig.take(rig.monitor.tick(31) + rig.monitor.tick(32)) == [("silent", "outer_race")]
    assert rig.run(1, faults=OUTER) == [("alarm", "outer_race")]
    assert not rig.event.notify


@pytest.mark.parametrize("bursts", [1, 4])
def test_an_hourly_sensor_is_silent_only_after_missing_three_bursts(bursts):
    rig = Rig()
    rig.bursts(bursts)
    rig.restart()
    assert rig.take(rig.monitor.tick(2.9 * 3600)) == []
    assert rig.take(rig.monitor.tick(3.1 * 3600)) == [("silent", None)]


def test_a_tick_releases_the_windows_of_a_burst():
    rig = Rig()
    rig.feed([rig.machine.frame(0.5, 1500)])
    rig.take(rig.monitor.tick(1))
    assert rig.said(Diagnosis) == []
    rig.take(rig.monitor.tick(3))
    assert [one.windows for one in rig.said(Diagnosis)] == [3]


def test_severity_escalates_with_an_event_at_each_step():
    rig = Rig().commissioned()
    for size in (0.3, 0.9, 3):
        rig.run(7, faults=[Fault("outer_race", size)])
    assert [(one.kind, one.severity, one.notify) for one in rig.said(Event)[2:]] == [
        ("change", "watch", True),
        ("escalation", "plan", True),
        ("escalation", "urgent", True),
    ]


@pytest.mark.parametrize(
    ("settings", "state", "severity"),
    [
        ({"iso_class": "medium_rigid"}, "warning", "plan"),
        ({"limits": Limits(velocity_alarm_mm_s=3)}, "alarm", "urgent"),
        ({"limits": Limits(acceleration_warning_g=0.05)}, "warning", "plan"),
    ],
)
def test_limits_hold_during_learning(settings, state, severity):
    rig = Rig(learning_seconds=86400, **settings)
    assert rig.run(4) == [("learning", None)]
    assert rig.run(5, faults=UNBALANCE) == [(state, None)]
    assert rig.event.severity == severity


def test_metrics_are_flat_with_units_in_their_names():
    rig = Rig(iso_class="medium_rigid", axes=("Horizontal",)).commissioned(stated=1530)
    rig.run(2, stated=1530)
    fields = rig.said(Metrics)[-1].fields
    assert {type(value) for value in fields.values()} <= {float, int, str}
    assert (fields["state"], fields["iso_zone"], fields["severity_level"]) == ("healthy", "A", 0)
    assert fields["speed_rpm"] == pytest.approx(1500, rel=0.005)
    assert fields["horizontal_shaft_velocity_1x_mm_s"] == pytest.approx(0.6, rel=0.15)
    assert fields["health_percent"] > 70


def test_a_calm_stream_that_is_analysed_less_often_still_alarms_within_five_seconds():
    for seconds in (12, 13, 14, 15):
        rig = Rig(learning_seconds=86400)
        rig.run(seconds)
        assert len(rig.monitor.trend()) < 8
        assert rig.run(3, faults=OUTER) == [("alarm", "outer_race")]
        rig.take(rig.monitor.flush())
        assert sum(one.windows for one in rig.said(Diagnosis)) == 6 * (seconds + 3)


def test_a_jump_from_one_steady_speed_to_another_loses_no_window():
    rig = Rig()
    for rpm in (1500, 900, 1800):
        rig.run(5.5, rpm)
    rig.take(rig.monitor.flush())
    assert sum(one.windows for one in rig.said(Diagnosis)) == 3 * 33


@pytest.mark.parametrize(
    ("faults", "rpm", "changes"),
    [(OUTER, 2000, [("healthy", None)]), (OUTER, 900, []), (UNBALANCE, 2000, [])],
)
def test_calm_at_a_new_speed_clears_only_what_would_show_there(faults, rpm, changes):
    rig = Rig().commissioned()
    assert len(rig.run(7, faults=faults)) == 1
    assert rig.run(20, rpm) == changes


def test_a_burst_that_ramps_after_its_first_frame_is_skipped_whole():
    rig = Rig().commissioned()
    rig.take(rig.monitor.flush())
    diagnosed = len(rig.said(Diagnosis))
    rig.machine.wait(3600)
    rig.run(0.1)
    rig.run(0.8, 1600, end_rpm=2400)
    rig.take(rig.monitor.flush())
    assert len(rig.said(Diagnosis)) == diagnosed
