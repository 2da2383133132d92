import numpy as np
import pytest

from rotorwatch.model.diagnosis import diagnose
from rotorwatch.monitor.lines import lines_of
from rotorwatch.monitor.messages import Diagnosis
from rotorwatch.monitor.naming import find_suspect, name_fault
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.kinematics import FaultFrequency, bearing_frequencies, single_shaft
from rotorwatch.signals.window import Context
from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.monitoring import INNER, OUTER, PUMP, UNBALANCE, Rig, own_model, shipped_model

GEARBOX = (
    FaultFrequency("shaft", 1.0, "input"),
    FaultFrequency("shaft", 23 / 61, "output", 23 / 61),
    FaultFrequency("gear_mesh", 23.0, "pinion"),
    *bearing_frequencies(3.585, 5.415, 2.357, "input bearing"),
    *bearing_frequencies(4.29, 6.71, 2.16, "output bearing", 23 / 61),
)


@pytest.mark.parametrize("fault", ["outer_race", "inner_race", "ball"])
def test_a_bearing_fault_is_named_within_five_seconds_with_its_evidence(fault):
    rig = Rig(Simulator(seed=3)).commissioned()
    began = rig.machine.time
    assert rig.run(5, faults=[Fault(fault)]) == [("alarm", fault)]
    line = rig.event.evidence[0]
    order = next(line.order for line in PUMP if line.kind == fault)
    assert (line.name, line.part, line.harmonics) == (fault, "bearing", 3)
    assert line.frequency_hz == pytest.approx(order * 25, rel=0.01)
    assert line.above_baseline_db > 10
    assert rig.event.since == pytest.approx(began, abs=1.1)


def test_an_alarm_names_machine_point_and_part():
    rig = Rig()
    settings = MonitorSettings(kinematics=PUMP, machine="feed pump", point="drive end")
    rig.monitor = SensorMonitor("p7", settings, shipped_model())
    rig.run(5, faults=OUTER)
    event = rig.event
    assert (event.machine, event.point, event.part) == ("feed pump", "drive end", "bearing")
    assert event.reason.startswith("feed pump, drive end: outer race fault in bearing (")


def test_a_fault_on_a_gearbox_s_second_shaft_is_placed_there_under_changing_speed():
    rig = Rig(Simulator(GEARBOX)).commissioned()
    fault = [Fault("outer_race", part="output bearing")]
    changes = rig.run(3, 1500, fault, end_rpm=1700) + rig.run(4, 1700, fault)
    changes += rig.run(3, 1700, fault, end_rpm=1300) + rig.run(6, 1300, fault)
    assert changes == [("alarm", "outer_race")]
    assert rig.monitor.state().part == "output bearing"


def test_a_shaft_fault_of_a_gearbox_is_placed_on_its_shaft():
    rig = Rig(Simulator(GEARBOX)).commissioned()
    assert rig.run(12, faults=[Fault("unbalance", 2, "output")]) == [("warning", None)]
    assert (rig.event.hint, rig.event.part) == ("unbalance", "output")


@pytest.mark.parametrize(
    ("fault", "hint"),
    [
        ("unbalance", "unbalance"),
        ("misalignment", "misalignment"),
        ("looseness", "looseness"),
        ("vane_pass", "vane damage or disturbed flow"),
    ],
)
@pytest.mark.parametrize("stated", [1500, 1545])
def test_a_fault_that_no_model_knows_is_a_warning_with_a_hint(fault, hint, stated):
    machine = Simulator((*PUMP, FaultFrequency("vane_pass", 7.0, "impeller")), channels=2)
    rig = Rig(machine, axes=("horizontal", "vertical")).commissioned(stated=stated)
    assert rig.run(6, faults=[Fault(fault)], stated=stated) == [("warning", None)]
    assert rig.event.hint == hint
    assert f"Hint: consistent with {hint}" in rig.event.reason
    assert rig.event.evidence[0].axis in ("horizontal", "vertical")
    assert rig.said(Diagnosis)[-1].label == "unknown"


def test_a_rise_at_shaft_speed_along_the_shaft_hints_at_misalignment():
    rig = Rig(axes=("axial",)).commissioned()
    rig.run(6, faults=UNBALANCE)
    assert rig.event.hint == "misalignment"


def test_a_louder_signal_of_the_same_shape_warns_without_a_hint():
    rig = Rig().commissioned()
    assert rig.run(8, alter=lambda samples: 3 * samples) == [("warning", None)]
    assert rig.event.hint is None


def test_mmpe_alone_warns_of_a_change_that_raises_no_level():
    def smoothed(samples):
        return np.convolve(samples[0], np.hanning(13) / 6, "same")[None].astype(np.float32)

    rig = Rig().commissioned()
    assert rig.run(8, alter=smoothed) == [("warning", None)]
    assert [one.name for one in rig.event.evidence] == ["mmpe"]


@pytest.mark.parametrize(
    ("kinematics", "stated", "cause"),
    [((), 1500, "needs the bearing"), (PUMP, None, "needs the shaft speed")],
)
def test_without_speed_or_geometry_a_fault_warns_and_the_user_is_told_why(
    kinematics, stated, cause
):
    rig = Rig(kinematics=kinematics).commissioned(stated=stated)
    assert rig.run(6, faults=OUTER, stated=stated) == [("warning", None)]
    assert cause in rig.monitor.status().note
    assert rig.said(Diagnosis)[-1].note == rig.monitor.status().note


def test_a_signal_too_slow_for_the_model_is_still_watched():
    rig = Rig(Simulator(sample_rate=8000), own_model()).commissioned()
    assert rig.run(6, faults=UNBALANCE) == [("warning", None)]
    assert "at least 12000 Hz" in rig.monitor.status().note


def test_short_bursts_add_up_to_name_a_fault_too_faint_for_one():
    rig = Rig(Simulator(sample_rate=12_800), learning_seconds=20 * 3600)
    assert rig.bursts(30, 900) == [("learning", None), ("healthy", None)]
    assert rig.bursts(12, 900, [Fault("outer_race", 0.3)])[-1:] == [("alarm", "outer_race")]


def test_bursts_too_short_for_order_analysis_say_so():
    rig = Rig(Simulator(sample_rate=25_600), learning_seconds=0)
    rig.bursts(25, 600, samples=2560)
    assert rig.bursts(6, 600, [Fault("outer_race", 3)], samples=2560) == [("warning", None)]
    assert "a burst covers 1.0 turns" in rig.monitor.status().note


def test_bursts_shorter_than_a_window_say_so():
    rig = Rig()
    rig.bursts(4, samples=1024)
    assert "no burst has had the 2000 samples" in rig.monitor.status().note


def test_mains_hum_on_a_bearing_s_frequency_is_no_fault():
    random = np.random.default_rng(0)
    beat = np.exp(0.8 * np.cos(2 * np.pi * 100 * np.arange(2400) / 12_000))

    def hummed(samples):
        return (random.normal(0, 0.1, samples.shape) * beat).astype(np.float32)

    rig = Rig(kinematics=single_shaft(None, 4.0, 6.3, 2.6))
    assert rig.run(15, alter=hummed, frame_samples=2400) == [("learning", None), ("healthy", None)]


@pytest.mark.parametrize("model_rate", [12_000.0, 6000.0])
@pytest.mark.parametrize("label", ["misalignment", "outer_race+looseness"])
def test_any_class_of_a_user_s_model_raises_an_alarm(label, model_rate):
    rig = Rig(model=own_model(model_rate)).commissioned()
    assert rig.run(6, faults=[Fault(kind) for kind in label.split("+")]) == [("alarm", label)]


def test_a_fault_that_a_user_s_model_never_met_is_not_given_the_nearest_class():
    rig = Rig(model=own_model()).commissioned()
    assert rig.run(10, faults=INNER) == [("warning", None)]


@pytest.mark.parametrize("model", [shipped_model, own_model, lambda: own_model(6000.0)])
def test_every_window_gets_the_label_that_diagnose_gives(model):
    machine = Simulator()
    frames = [*machine.frames(4, 1500, frame_samples=777), *machine.frames(4, 1500, OUTER)]
    rig = Rig(model=model(), report_seconds=0, learning_seconds=86400)
    rig.feed(frames)
    rig.take(rig.monitor.flush())
    rows = np.vstack([one.probabilities for one in diagnose(model(), frames, PUMP)])
    assert [one.label for one in rig.said(Diagnosis)] == [
        model().classes[n] for n in rows.argmax(1)
    ]


def test_a_new_model_s_view_of_a_healthy_machine_is_no_change():
    rig = Rig().commissioned(1000)
    rig.monitor.use_model(own_model())
    assert rig.run(10, 1000) == []


def test_a_new_model_s_distance_from_healthy_is_watched_without_a_new_baseline():
    rig = Rig().commissioned()
    rig.monitor.use_model(own_model())
    rig.run(3)
    rig.restart()
    # Quieter too, so that few levels rise.
    rig.run(8, faults=[Fault("looseness")], alter=lambda samples: 0.3 * samples)
    assert "strangeness" in {one.name for one in rig.event.evidence}


@pytest.mark.parametrize(("impacts", "fault"), [(True, "outer_race"), (False, None)])
def test_a_clear_line_needs_impacts_to_be_named_without_the_model_or_a_baseline(impacts, fault):
    frame = Simulator().frame(1, 1500, OUTER)
    lines = lines_of(Context(frame.samples, frame.sample_rate, rpm=1500, kinematics=PUMP))
    suspect = find_suspect(lines, None, changed=False, impacts=impacts)
    finding = name_fault(shipped_model(), None, suspect, short=False)
    assert (finding and finding.fault) == fault
