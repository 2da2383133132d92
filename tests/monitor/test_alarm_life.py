import zlib

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotorwatch.errors import InputError
from rotorwatch.monitor.batch import process
from rotorwatch.monitor.messages import Diagnosis, Event, TrendPoint, Waveform
from rotorwatch.monitor.records import MAX_TREND_POINTS, Trend
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.frame import Frame
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.monitoring import INNER, OUTER, UNBALANCE, Rig, own_model, shipped_model


@pytest.fixture
def alarmed():
    rig = Rig().commissioned()
    assert rig.run(8, faults=OUTER) == [("alarm", "outer_race")]
    return rig


def test_shelving_mutes_an_alarm_until_it_expires(alarmed):
    alarmed.take(alarmed.monitor.ack(shelve_seconds=10))
    assert (alarmed.event.kind, alarmed.event.acknowledged, alarmed.event.shelved) == ("ack", 1, 1)
    alarmed.restart()
    alarmed.run(8, faults=OUTER)
    assert alarmed.event.kind == "ack"
    alarmed.run(4, faults=OUTER)
    assert (alarmed.event.kind, alarmed.event.notify, alarmed.event.shelved) == ("reminder", 1, 0)


def test_shelving_expires_while_a_sensor_is_silent(alarmed):
    alarmed.take(alarmed.monitor.ack(shelve_seconds=100) + alarmed.monitor.tick(60))
    assert (alarmed.event.state, alarmed.event.notify) == ("silent", False)
    alarmed.take(alarmed.monitor.tick(102))
    assert alarmed.event.kind == "reminder"


def test_shelving_does_not_hide_an_escalation(alarmed):
    alarmed.monitor.ack(shelve_seconds=86400)
    alarmed.run(6, faults=[Fault("outer_race", 4)])
    event = alarmed.event
    assert (event.kind, event.notify, event.acknowledged) == ("escalation", True, False)


def test_a_corrected_label_stands_against_the_model_but_not_against_a_new_fault(alarmed):
    alarmed.take(alarmed.monitor.feedback("fluting"))
    assert (alarmed.event.kind, alarmed.event.fault) == ("feedback", "fluting")
    assert alarmed.run(15, faults=OUTER) == []
    assert alarmed.monitor.alarms()[-1].feedback == "fluting"
    assert alarmed.run(5, faults=INNER) == [("alarm", "inner_race")]


def test_a_rejected_alarm_stays_closed_until_things_grow_worse(alarmed):
    alarmed.take(alarmed.monitor.feedback("healthy"))
    assert (alarmed.event.state, alarmed.monitor.alarms()[-1].outcome) == ("learning", "rejected")
    assert alarmed.run(20, faults=OUTER) == [("healthy", None)]
    assert alarmed.run(6, faults=[Fault("outer_race", 3)]) == [("alarm", "outer_race")]


def test_a_rejected_warning_becomes_the_baseline():
    rig = Rig().commissioned()
    rig.run(6, faults=UNBALANCE)
    rig.restart()
    rig.take(rig.monitor.feedback("healthy"))
    assert rig.run(20, faults=UNBALANCE) == [("healthy", None)]


def test_rebaseline_closes_the_alarm_and_keeps_the_history(alarmed):
    alarm_id, points = alarmed.event.alarm_id, alarmed.monitor.trend()
    alarmed.take(alarmed.monitor.rebaseline("new bearing"))
    assert (alarmed.event.kind, alarmed.event.state) == ("rebaseline", "learning")
    assert alarmed.run(10, alter=lambda samples: 3 * samples) == [("healthy", None)]
    alarmed.monitor.feedback(alarm_id=alarm_id)
    (past,) = alarmed.monitor.status().past_alarms
    assert (past.id, past.outcome, past.feedback) == (alarm_id, "rebaselined", "outer_race")
    assert alarmed.monitor.trend()[: len(points)] == points


def test_a_rebaseline_during_the_repair_waits_for_the_machine_to_run(alarmed):
    alarmed.run(4, 0, stated=1500)
    alarmed.take(alarmed.monitor.rebaseline())
    assert (alarmed.event.state, alarmed.event.fault) == ("stopped", None)
    assert alarmed.run(15, 0, stated=1500) == []
    assert alarmed.run(12) == [("learning", None), ("healthy", None)]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (lambda monitor: monitor.ack(), "no open warning or alarm"),
        (lambda monitor: monitor.ack(-1), "positive time"),
        (lambda monitor: monitor.feedback(), "there is no alarm"),
        (lambda monitor: monitor.feedback(alarm_id="abc"), "no alarm abc"),
        (lambda monitor: monitor.rollback(), "none to roll back"),
    ],
)
def test_a_command_that_does_not_apply_says_why(command, cause):
    with pytest.raises(InputError, match=cause):
        command(Rig().monitor)


def test_another_model_keeps_the_baseline_the_alarm_and_every_window(alarmed):
    state = alarmed.monitor.state()
    alarmed.monitor.use_model(own_model())
    assert alarmed.monitor.state() == state
    assert alarmed.run(15) == [("healthy", None)]
    alarmed.take(alarmed.monitor.flush())
    assert sum(one.windows for one in alarmed.said(Diagnosis)) == 6 * (10 + 8 + 15)
    assert alarmed.said(Diagnosis)[-1].model_version == own_model().version


def test_waveforms_are_kept_of_the_baseline_of_each_alarm_and_of_each_day(alarmed):
    alarmed.machine.wait(86400)
    alarmed.run(2, faults=OUTER)
    kept = [(one.kind, one.alarm_id) for one in alarmed.said(Waveform)]
    of_alarm = [("alarm", alarmed.event.alarm_id)]
    assert kept == [("baseline", None)] * 2 + of_alarm * 5 + [("daily", None)]


def life_events(frame_samples, name="pump"):
    machine = Simulator()
    whole = [machine.frame(10, 1500), machine.frame(5, 1500, OUTER)]
    rig = Rig(name=name)
    for frame in whole:
        starts = range(0, frame.samples.shape[1], frame_samples)
        rig.feed(
            Frame(frame.samples[:, n : n + frame_samples], 12e3, frame.time + n / 12e3, 1500, "g")
            for n in starts
        )
    return rig.said(Event)


@settings(max_examples=4)
@given(st.integers(300, 60_000))
def test_events_do_not_depend_on_how_the_signal_is_framed(frame_samples):
    def gist(events):
        return [(one.state, one.fault, round(one.time, 3), one.evidence) for one in events]

    assert gist(life_events(frame_samples)) == gist(life_events(2000))


def test_event_ids_repeat_for_the_same_input_and_for_nothing_else(alarmed):
    assert life_events(2000) == life_events(2000)
    older = alarmed.monitor.save()
    alarmed.run(2, 0)
    alarmed.monitor = SensorMonitor("pump", alarmed.monitor.settings, shipped_model(), older)
    alarmed.run(2, 0)
    ids = [one.id for one in alarmed.said(Event) + life_events(2000, "fan")]
    assert len(set(ids)) == len(ids) == 8


def test_a_restart_between_any_two_bursts_changes_no_event():
    def events(restarting):
        rig = Rig(learning_seconds=6 * 3600)
        for faults in [[]] * 10 + [UNBALANCE] * 6 + [OUTER] * 4:
            rig.bursts(1, faults=faults, samples=12_000)
            if restarting:
                rig.restart()
        return rig.said(Event)

    assert events(restarting=True) == events(restarting=False)
    assert [one.state for one in events(True) if one.kind == "change"][2:] == ["warning", "alarm"]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (b"garbage", "unreadable"),
        (zlib.compress(msgspec.msgpack.encode({"format_version": 99})), "format 99"),
    ],
)
def test_a_damaged_or_newer_save_is_refused(saved, cause):
    with pytest.raises(InputError, match=cause):
        SensorMonitor("pump", MonitorSettings(), shipped_model(), saved)


def test_the_trend_is_bounded_and_keeps_the_worst_moments():
    trend = Trend()
    for second in range(10_000):
        trend.add(TrendPoint(second, 5.0 if second == 1234 else 90.0, 1.0, None))
    assert MAX_TREND_POINTS / 2 <= len(trend.points) <= MAX_TREND_POINTS
    assert min(trend.points, key=lambda point: point.health).time == 1234


def test_one_sensor_s_failure_leaves_the_others_alone():
    good, bad, failed = Rig(), Rig(name="bad"), []
    frame = good.machine.frame(2, 1500)
    broken = msgspec.structs.replace(frame, samples=frame.samples.astype(str))
    pairs = [(bad.monitor, broken), (good.monitor, frame)]
    good.take(process(pairs, lambda monitor, _error: failed.append(monitor.name)))
    assert set(failed) == {"bad"}
    assert [(one.sensor, one.windows) for one in good.said(Diagnosis)] == [("pump", 6)] * 2
