from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from rotorwatch.adaptation.settings import METHODS
from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.diagnosis import diagnose
from rotorwatch.model.inference import Model, load_model
from rotorwatch.monitor.messages import Alarm, Waveform
from rotorwatch.service.state.directory import DATABASE
from rotorwatch.service.state.export import ExportedSensor, write_export
from rotorwatch.service.state.store import SavedSensor, Store
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch_offline.cli.retrain import retrain
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.retraining.lessons import gather_lessons
from rotorwatch_offline.retraining.proposal import propose
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset
from rotorwatch_offline.training import train

KINEMATICS = single_shaft("6205")
RPM = 1800
SIGNAL_FIELDS = ("time", "samples", "sample_rate", "rpm", "unit")


def sensor_with(fault, feedback):
    """A simulated pump with a baseline, and then an alarm "a1" that `fault` raised."""
    machine = Simulator(KINEMATICS)
    states = ([], [Fault(fault)])
    return sensor_from(
        *([machine.frame(1, RPM, one) for _ in range(3)] for one in states), feedback
    )


def sensor_from(healthy, faulty, feedback, kinematics=KINEMATICS):
    waveforms = []
    for kind, alarm_id, frames in [("baseline", None, healthy), ("alarm", "a1", faulty)]:
        for frame in frames:
            signal = {name: getattr(frame, name) for name in SIGNAL_FIELDS}
            waveforms.append(Waveform(sensor="pump", kind=kind, alarm_id=alarm_id, **signal))
    alarm = Alarm(id="a1", state="alarm", since=0, feedback=feedback)
    return ExportedSensor("pump", None, kinematics, [alarm], waveforms)


def exported(sensor, folder):
    (folder / "state").mkdir()
    saved = SavedSensor(
        name=sensor.name,
        topic="vibration/pump",
        last_seen=0,
        machine=None,
        kinematics=sensor.kinematics,
        alarms=sensor.alarms,
        monitor=b"",
    )
    with closing(Store(folder / "state" / DATABASE)) as store, store.transaction():
        store.save_sensor(saved)
        for waveform in sensor.waveforms:
            store.add_waveform(waveform)
    write_export(folder / "state", folder / "export")
    return folder / "export"


def verdicts(model, *faults):
    """What the model calls fresh signal of the healthy pump, and of each fault."""
    machine = Simulator(KINEMATICS, seed=1)
    frames = [machine.frame(3, RPM, one) for one in [[], *([Fault(name)] for name in faults)]]
    return [verdict(model, [frame], KINEMATICS) for frame in frames]


def verdict(model, frames, kinematics):
    batch = next(diagnose(model, frames, kinematics))
    return model.classes[batch.probabilities.mean(axis=0).argmax()]


def test_the_shipped_model_learns_a_fault_that_its_features_cannot_see(tmp_path):
    assert verdicts(load_model(), "unbalance") == ["healthy", "healthy"]

    retrain([exported(sensor_with("unbalance", "Unbalance"), tmp_path)], out=tmp_path / "new.rwm")
    assert verdicts(load_model(tmp_path / "new.rwm"), "unbalance", "outer_race", "inner_race") == [
        *("healthy", "unbalance", "outer_race", "inner_race")
    ]


def test_learning_a_real_ball_fault_leaves_real_race_faults_their_names(shared_data):
    manifest = read_manifest(shared_data / "uestc" / "manifest.csv")
    entries = {entry.label: entry for entry in manifest if entry.rpm == 1200}
    sensor = sensor_from(
        *(list(entries[label].open().frames(26_000))[:4] for label in ("healthy", "ball")),
        feedback="ball",
        kinematics=entries["ball"].kinematics,
    )

    new = Model(propose(load_model(), [sensor]).bundle)
    others = [entry for entry in manifest if entry.rpm != 1200]
    found = [verdict(new, entry.open().frames(), entry.kinematics) for entry in others]
    assert found == [entry.label for entry in others]


def test_a_corrected_fault_gets_its_new_name():
    new = Model(propose(load_model(), [sensor_with("outer_race", "fluting")]).bundle)
    assert verdicts(new, "outer_race", "inner_race") == ["healthy", "fluting", "inner_race"]


def test_a_confirmed_alarm_needs_no_further_features():
    old = load_model()
    proposal = propose(old, [sensor_with("outer_race", "outer_race")])
    assert (proposal.shortfall, proposal.bundle.card.spec) == ((0, 0), old.spec)


def test_a_second_retraining_keeps_the_firsts_lesson():
    first = Model(propose(load_model(), [sensor_with("unbalance", "unbalance")]).bundle)
    second = Model(propose(first, [sensor_with("outer_race", "outer_race")]).bundle)
    assert verdicts(second, "unbalance", "outer_race") == ["healthy", "unbalance", "outer_race"]


def test_a_model_that_would_miss_true_faults_is_not_written(tmp_path):
    export = exported(sensor_with("outer_race", "healthy"), tmp_path)
    out = tmp_path / "model.rwm"
    out.write_bytes(b"in use")

    with pytest.raises(InputError, match=r"not written: .* worse on exemplars"):
        retrain([export], out=out)
    assert out.read_bytes() == b"in use"

    retrain([export], out=out, skip_alarm=("a1",))
    assert verdicts(load_model(out), "outer_race") == ["healthy", "outer_race"]


@pytest.fixture(scope="module")
def detailed(tmp_path_factory):
    states = {"healthy": [], "outer_race:large": [Fault("outer_race")]}
    manifest = write_dataset(tmp_path_factory.mktemp("rig"), (1600, 1700), states=states)
    return load_dataset(read_manifest(manifest))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns_a_new_label(detailed, method):
    proposal = propose(Model(train(detailed, METHODS[method])), [sensor_with("ball", "ball")])
    assert proposal.shortfall == (0, 0)
    assert verdicts(Model(proposal.bundle), "ball", "outer_race") == [
        *("healthy", "ball", "outer_race:large")
    ]


def test_a_confirmed_fault_joins_its_detailed_class(detailed):
    old = Model(train(detailed, METHODS["none"]))
    new = propose(old, [sensor_with("outer_race", "outer_race")]).bundle
    assert new.card.classes == old.classes


def test_overlapping_exports_teach_once_and_the_last_one_counts():
    exports = [sensor_with("ball", "healthy"), sensor_with("ball", "ball")]
    lessons, notes = gather_lessons(exports, load_model().spec)
    assert ([one.label for one in lessons], notes) == (["healthy", "ball"], [])


def test_models_are_compared_on_waveforms_that_neither_learned():
    lessons, _ = gather_lessons([sensor_with("ball", "ball")], FeatureSpec(("mmpe",)))
    for lesson in lessons:
        assert (len(lesson.learned), len(lesson.replayed)) == (12, 6)
        assert not np.isin(lesson.replayed.features, lesson.learned.features).all(axis=1).any()


def test_a_sensor_that_cannot_feed_the_model_is_named():
    sensor = replace(sensor_with("ball", "ball"), kinematics=())
    with pytest.raises(InputError, match=r"nothing to learn from.*\nLeft out pump: .* bearing"):
        propose(load_model(), [sensor])


def test_skipping_an_unknown_alarm_is_refused():
    with pytest.raises(InputError, match="no export holds an alarm a2"):
        propose(load_model(), [sensor_with("ball", "ball")], skipped=["a2"])
