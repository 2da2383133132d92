from dataclasses import replace

import numpy as np
import pytest

from rotorwatch.adaptation.settings import METHODS, NoAdaptation
from rotorwatch.errors import InputError
from rotorwatch.model.diagnosis import diagnose
from rotorwatch.model.inference import Model, load_model
from rotorwatch_offline.cli.train import train as train_command
from rotorwatch_offline.fitting import fit_bundle
from rotorwatch_offline.loading import common_spec, load_dataset, open_entries
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.provenance import provenance_of
from rotorwatch_offline.selection import Choice
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset, write_recording
from rotorwatch_offline.training import train

STATES = ("ball", "healthy", "inner_race", "outer_race")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return write_dataset(tmp_path_factory.mktemp("rig"), (1500, 1800), (1650,), seconds=3)


@pytest.fixture(scope="module")
def dataset(manifest):
    return load_dataset(read_manifest(manifest))


def labels_of(model, entry):
    batches = diagnose(model, entry.open().frames(), entry.kinematics)
    return {model.classes[index] for batch in batches for index in batch.probabilities.argmax(1)}


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_the_command_trains_a_model_for_the_unlabelled_speed(manifest, tmp_path, capsys, method):
    train_command([manifest], out=tmp_path / "pump.rwm", method=method)

    model = load_model(tmp_path / "pump.rwm")
    targets = [entry for entry in read_manifest(manifest) if entry.label is None]
    found = {entry.path.stem.removesuffix("_1650"): labels_of(model, entry) for entry in targets}
    assert found == {state: {state} for state in STATES}
    printed = capsys.readouterr().out
    assert all(reason in printed for reason in provenance_of(model.bundle.card).reasons)


def test_exemplars_are_source_rows_of_the_chosen_groups(dataset):
    bundle = fit_bundle(dataset, Choice(METHODS["mjspta"], ("orders", "mmpe"), True, ()))

    sources = dataset.rows(dataset.labelled).with_groups(["orders", "mmpe"])
    exemplars = bundle.exemplars
    np.testing.assert_array_equal(exemplars.features, sources.features)
    assert np.array(bundle.card.classes)[exemplars.labels].tolist() == sources.labels.tolist()
    assert exemplars.domain_names == ("simulated-0/1500rpm", "simulated-0/1800rpm")


def test_declining_to_adapt_gives_the_model_that_has_no_target(dataset):
    choice = Choice(METHODS["ge-ac-msda"], ("orders",), False, ())
    without_target = fit_bundle(dataset.rows(dataset.labelled), replace(choice, adapt=True))
    assert fit_bundle(dataset, choice).graph == without_target.graph


def test_no_target_is_needed(dataset):
    bundle = train(dataset.rows(dataset.labelled))
    assert (Model(bundle).classes, provenance_of(bundle.card).target_windows) == (STATES, 0)


def test_for_a_new_machine_a_fault_without_a_line_is_not_learned(tmp_path):
    states = {"healthy": [], "outer_race:large": [Fault("outer_race")], "ball:hidden": []}
    known = write_dataset(tmp_path / "known", (1500, 1800), states=states)
    new = read_manifest(write_dataset(tmp_path / "new", (), (1650,), states=states, housing=1))

    model = Model(train(load_dataset(read_manifest(known) + new)))
    assert [labels_of(model, entry) for entry in new] == [{"healthy"}, {"outer_race"}, {"healthy"}]


def test_machines_that_share_a_domains_name_stay_apart(dataset):
    machines = np.where(dataset.domains == "1500rpm", "pump", "fan")
    renamed = replace(dataset, machines=machines, domains=np.full(len(dataset), "full load"))
    names = train(renamed, NoAdaptation()).exemplars.domain_names
    assert names == ("pump/full load", "fan/full load")


def test_the_spec_holds_only_what_every_recording_can_give(manifest, tmp_path):
    plain = read_manifest(manifest)[0]
    frame = Simulator(sample_rate=8000, channels=2).frame(1, 1500)
    other = replace(plain, path=write_recording(tmp_path / "other.wav", frame), kinematics=())

    alone, both = common_spec(open_entries([plain])), common_spec(open_entries([plain, other]))
    assert (alone.sample_rate, alone.channels, "orders" in alone.groups) == (12000, 1, True)
    assert (both.sample_rate, both.channels, "orders" in both.groups) == (8000, None, False)
    assert len(load_dataset([plain, other])) == 3 * 8000 // 2000 + 8000 // 2000


def test_healthy_with_a_detail_is_healthy(manifest):
    entry = replace(read_manifest(manifest)[0], label="healthy:new")
    assert set(load_dataset([entry]).labels) == {"healthy"}


def test_a_recording_shorter_than_a_window_is_named(manifest, tmp_path):
    path = write_recording(tmp_path / "blip.wav", Simulator().frame(0.1, 1500))
    with pytest.raises(InputError, match=r"blip\.wav: too short"):
        load_dataset([replace(read_manifest(manifest)[0], path=path)])


def test_flat_signal_is_never_learned(manifest, tmp_path):
    frame = Simulator().frame(1, 1500)
    entry = replace(read_manifest(manifest)[0], path=tmp_path / "dropout.wav")

    frame.samples[:, :4000] = 0
    write_recording(entry.path, frame)
    assert len(load_dataset([entry])) == 4

    frame.samples[:] = 1
    write_recording(entry.path, frame)
    with pytest.raises(InputError, match=r"dropout\.wav: its signal is flat"):
        load_dataset([entry])


@pytest.mark.parametrize(("label", "cause"), [("ball", "all are ball"), ("", "none has a label")])
def test_fewer_than_two_labels_are_refused(dataset, label, cause):
    with pytest.raises(InputError, match=cause):
        train(dataset.rows(dataset.labels == label))


@pytest.mark.parametrize(
    ("out", "cause"),
    [("manifest.csv", "one of the inputs"), (".", "it is a folder"), ("no/m.rwm", "no folder")],
)
def test_an_unusable_output_is_refused(manifest, out, cause):
    with pytest.raises(InputError, match=cause):
        train_command([manifest], out=manifest.parent / out)
