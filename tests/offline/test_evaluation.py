import json
from dataclasses import replace

import numpy as np
import pytest
from msgspec.structs import replace as replace_fields

from rotorwatch.adaptation.settings import ABLATIONS
from rotorwatch.errors import InputError
from rotorwatch_offline.cli.evaluate import evaluate as evaluate_command
from rotorwatch_offline.evaluation.halves import Halves
from rotorwatch_offline.evaluation.protocol import evaluate, split
from rotorwatch_offline.evaluation.studies import Plan, study_conditions
from rotorwatch_offline.evaluation.summary import summarise
from rotorwatch_offline.evaluation.tasks import CLASS_MIXES, Task, Trial, condition_tasks
from rotorwatch_offline.loading import common_spec, open_entries
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset, write_recording

STATES = {"healthy": [], "inner_race": [Fault("inner_race")], "outer_race": [Fault("outer_race")]}
TASK = Task("simulated-0", "1800rpm", ("1600rpm",))


def rig(folder, **options):
    return write_dataset(folder, (1600, 1800), states=STATES, seconds=2, channels=2, **options)


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return rig(tmp_path_factory.mktemp("rig"))


@pytest.fixture(scope="module")
def trial(manifest):
    opened = open_entries(read_manifest(manifest))
    return Trial.across_conditions(split(opened, common_spec(opened)), TASK, seed=0)


def json_of(capsys, manifests, **options):
    evaluate_command(manifests, json=True, **options)
    return json.loads(capsys.readouterr().out)


def test_four_conditions_give_the_papers_sixteen_tasks():
    tasks = condition_tasks("pump", "abcd")
    assert ["".join(task.sources) for task in tasks if task.target == "b"] == [
        *("acd", "ac", "ad", "cd")
    ]
    assert len(set(tasks)) == 16


def test_each_half_reads_as_if_it_were_a_file_of_its_own(manifest, tmp_path):
    frame = Simulator().frame(11.1, 1800, [Fault("ball")])
    second = replace_fields(frame, samples=frame.samples[:, frame.samples.shape[1] // 2 :])
    entry = read_manifest(manifest)[0]
    whole, alone = open_entries(
        [
            replace(entry, path=write_recording(tmp_path / name, one))
            for name, one in {"whole.wav": frame, "second.wav": second}.items()
        ]
    )
    spec = common_spec([whole])

    halves = Halves.of(whole, spec)
    expected = alone.rows(spec, alone.recording.frames())
    np.testing.assert_array_equal(halves.second.features, expected.features)
    assert (len(halves.whole), len(halves.first), len(halves.second)) == (66, 33, 33)


def test_methods_get_the_target_unlabelled_and_shuffled(trial):
    rows = trial.training_rows()
    target = rows.rows(rows.domains == TASK.target)
    assert set(target.labels) == {""}
    assert target.features.tolist() != trial.target.features.tolist()
    assert sorted(target.features.tolist()) == sorted(trial.target.features.tolist())


def test_class_mixes_have_the_stated_shares(trial):
    target = trial.target.rows(np.tile(np.arange(len(trial.target)), 19))

    def counts(mix, turn=0):
        return dict(zip(*np.unique_counts(CLASS_MIXES[mix](target, turn).labels), strict=True))

    assert counts("healthy only") == {"healthy": 114}
    assert (counts("95% healthy")["healthy"], sum(counts("95% healthy").values())) == (114, 120)
    assert [counts("one fault", turn) for turn in (0, 1, 2)] == [
        *({"inner_race": 114}, {"outer_race": 114}, {"inner_race": 114})
    ]


def test_a_class_that_the_sources_lack_counts_as_errors(trial):
    lacking = replace(trial, sources=trial.sources.rows(trial.sources.labels != "inner_race"))
    (outcome,) = study_conditions(lacking, Plan(methods=()), turn=0)
    assert outcome.recall == {"healthy": 1, "inner_race": 0, "outer_race": 1}
    assert outcome.score == pytest.approx(2 / 3)


def test_the_extra_studies_run_each_variant(trial):
    plan = Plan(methods=(), ablations=True, near_paper=True, class_mix=True)
    found = [(one.study, one.variant) for one in study_conditions(trial, plan, turn=0)]
    assert found == [
        ("conditions", "no adaptation"),
        *(("ablations", f"{m}: {name}") for m in ABLATIONS for name in ["whole", *ABLATIONS[m]]),
        *(
            ("near the papers", f"{method}: {features}")
            for method in ("ge-ac-msda", "mjspta")
            for features in ("MMPE", "MPE of one channel")
        ),
        *((mix, "no adaptation") for mix in CLASS_MIXES),
    ]


def test_a_summary_averages_seeds_and_finds_the_worst_gain(trial):
    (base,) = study_conditions(trial, Plan(methods=()), turn=0)
    scores = {("no adaptation", 0): 0.9, ("no adaptation", 1): 0.5, ("x", 0): 0.8, ("x", 1): 0.6}
    outcomes = [replace_fields(base, variant=v, seed=s, score=x) for (v, s), x in scores.items()]

    _, one = summarise(outcomes)
    assert (one.tasks, one.score, one.seed_deviation, one.worst_score, one.worst_gain) == (
        pytest.approx((1, 0.7, 0.02**0.5, 0.6, -0.1))
    )


def test_each_machine_is_left_out_in_turn(manifest, tmp_path):
    entries = read_manifest(manifest) + read_manifest(rig(tmp_path, housing=1))
    one_speed = open_entries([entry for entry in entries if entry.rpm == 1800])

    outcomes = evaluate(one_speed, Plan(methods=(), new_machine=True)).outcomes
    assert [(one.task.name, one.variant) for one in outcomes] == [
        (task, variant)
        for task in ("simulated-1 → simulated-0", "simulated-0 → simulated-1")
        for variant in ("portable", "portable with baseline", "no adaptation")
    ]
    assert min(one.score for one in outcomes) > 0.9


def test_one_domain_is_nothing_to_evaluate(manifest):
    with pytest.raises(InputError, match="nothing to evaluate"):
        evaluate(open_entries(read_manifest(manifest)[:3]), Plan())


def test_users_text_stays_text_in_the_tables_and_the_report(manifest, tmp_path, capsys):
    name = "[bold]<i>pump</i>"
    renamed = manifest.with_name("renamed.csv")
    renamed.write_text(manifest.read_text().replace("simulated-0", name))

    evaluate_command([renamed], report=tmp_path / "report.html", jobs=1)
    assert f"Recall by class: {name}" in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text()
    assert "[bold]&lt;i&gt;pump" in page
    assert name not in page
    assert (page.count('<table class="matrix">'), page.count('data-chart="')) == (4, 4)


def test_a_dask_cluster_gives_the_same_figures(manifest, capsys):
    distributed = pytest.importorskip("distributed")
    local = json_of(capsys, [manifest], jobs=1)
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0"
    ) as cluster:
        remote = json_of(capsys, [manifest], dask=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks > 0

    assert remote["summary"] == local["summary"]
    assert [(one["variant"], one["tasks"]) for one in local["summary"]] == [
        *(("no adaptation", 2), ("auto", 2))
    ]
