import tracemalloc
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from rotorwatch.adaptation.inference import embed, probabilities, target_shift
from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.settings import ABLATIONS, METHODS, NEAR_PAPER, NoAdaptation
from tests.support.domains import (
    BALANCED,
    CENTRES,
    FEATURES,
    MILD,
    SEVERE,
    condition,
    problem,
    recalls,
    windows,
)

ADAPTING = ("ge-ac-msda", "mjspta")
NO_ROWS = np.zeros((0, FEATURES))
ALL_RIGHT = pytest.approx([1, 1, 1, 1], abs=0.015)


@pytest.fixture(params=ADAPTING)
def settings(request):
    return METHODS[request.param]


@pytest.mark.parametrize("sources", [1, 2, 5])
def test_corrects_a_shift_that_defeats_the_sources(settings, sources):
    target, labels = windows(shift=SEVERE)
    posed = problem(target, (BALANCED,) * sources)
    result = fit(posed, settings)
    assert recalls(fit(posed, NoAdaptation()).tensors, SEVERE)[0] < 0.1
    assert recalls(result.tensors, SEVERE) == ALL_RIGHT
    assert result.pseudo_labels.tolist() == labels.tolist()


@pytest.mark.parametrize("counts", [(200, 0, 0, 0), (190, 4, 3, 3), (0, 0, 60, 0), (90, 0, 0, 30)])
def test_finds_the_class_mix_and_keeps_the_absent_classes(settings, counts):
    result = fit(problem(windows(counts, MILD)[0]), settings)
    assert result.class_mix == pytest.approx(np.array(counts) / sum(counts), abs=0.06)
    assert recalls(result.tensors, MILD) == ALL_RIGHT


@pytest.mark.parametrize("method", ADAPTING)
def test_assuming_balance_as_the_papers_do_invents_faults(method):
    healthy = windows((200,), MILD)[0]
    assert recalls(fit(problem(healthy), NEAR_PAPER[method]).tensors, MILD)[0] < 0.9


def test_a_healthy_machine_at_several_speeds_stays_healthy(settings):
    target = np.vstack([windows((60,), MILD + 3 * condition(k), k)[0] for k in (4, 5, 6, 7)])
    result = fit(problem(target), settings)
    assert result.class_mix.tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("counts", [(), (200,), (0, 60, 60)])
def test_no_target_or_a_partial_one_that_is_read_well_gives_the_baseline(settings, counts):
    posed, rows = problem(windows(counts, MILD)[0]), windows(shift=SEVERE)[0]
    baseline = probabilities(fit(posed, NoAdaptation()).tensors, rows)
    assert probabilities(fit(posed, settings).tensors, rows) == pytest.approx(baseline, abs=1e-5)


def test_a_partial_target_that_is_misread_is_corrected_and_the_absent_classes_kept(settings):
    shift = 0.45 * (CENTRES[1] - CENTRES[0])
    posed = problem(windows((200,), shift)[0])
    assert recalls(fit(posed, NoAdaptation()).tensors, shift)[0] < 0.95
    assert recalls(fit(posed, settings).tensors, shift) == ALL_RIGHT


def test_anchors_teach_a_healthy_state_that_looks_like_a_fault(settings):
    anchors = windows((100,), SEVERE)[0]
    assert fit(problem(anchors), settings).class_mix.tolist() == [0, 1, 0, 0]
    assert recalls(fit(problem(NO_ROWS, anchors=anchors), settings).tensors, SEVERE) == ALL_RIGHT


@pytest.mark.parametrize("target", [NO_ROWS, windows(shift=MILD)[0]], ids=["no target", "target"])
def test_learns_a_class_that_only_one_small_source_holds(settings, target):
    sources = [(60, 60, 60, 0)] * 3 + [(0, 60, 60, 0), (0, 0, 0, 8)]
    assert recalls(fit(problem(target, sources), settings).tensors, MILD) == ALL_RIGHT


@pytest.mark.parametrize("method", METHODS)
def test_tensor_shapes_do_not_depend_on_the_target(method):
    target = windows(shift=SEVERE)[0]
    fits = [fit(problem(target[:count]), METHODS[method]) for count in (0, 1, 2, 6, 70, 240)]
    layouts = [{name: (one.shape, one.dtype) for name, one in f.tensors.items()} for f in fits]
    assert layouts == [layouts[0]] * 6
    assert [len(one.pseudo_labels) for one in fits] == [0, 1, 2, 6, 70, 240]
    assert [one.source_weights.sum() for one in fits] == pytest.approx([1] * 6)


def test_the_nearest_source_weighs_most(settings):
    result = fit(problem(windows(shift=condition(1))[0]), settings)
    assert result.source_weights.argmax() == 1


def test_the_units_of_the_features_do_not_matter(settings):
    posed = problem(windows(shift=SEVERE)[0])
    units = np.logspace(-6, 6, FEATURES)
    scaled = replace(posed, source=posed.source * units, target=posed.target * units)
    expected = probabilities(fit(posed, settings).tensors, posed.target)
    found = probabilities(fit(scaled, settings).tensors, scaled.target)
    assert found == pytest.approx(expected, abs=0.01)


def test_the_same_problem_gives_the_same_tensors(settings):
    posed = problem(windows(shift=SEVERE)[0])
    np.testing.assert_equal(fit(posed, settings).tensors, fit(posed, settings).tensors)


@pytest.mark.parametrize("method", METHODS)
def test_confidence_falls_between_two_classes(method):
    tensors = fit(problem(windows()[0]), METHODS[method]).tensors
    centre, half_way = probabilities(tensors, np.array([CENTRES[0], CENTRES[:2].mean(axis=0)]))
    assert 0.99 < centre[0] < 0.9999
    assert half_way == pytest.approx([0.5, 0.5, 0, 0], abs=0.15)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("copies", [1, 30])
def test_copes_with_repeated_rows_and_constant_features(method, copies):
    rows = np.repeat(CENTRES, copies, axis=0).astype(np.float32)
    labels = np.repeat(np.arange(4), copies)
    result = fit(Problem(rows, labels, 0 * labels, rows + 0.1, 4), METHODS[method])
    assert probabilities(result.tensors, CENTRES + 0.1).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("method", METHODS)
def test_copes_with_fewer_features_than_classes(method):
    labels = np.repeat(np.arange(3), 20)
    rows = labels[:, None] + np.random.default_rng(0).normal(0, 0.05, (60, 1))
    tensors = fit(Problem(rows, labels, 0 * labels, rows + 0.2, 3), METHODS[method]).tensors
    assert probabilities(tensors, rows + 0.2).argmax(axis=1).tolist() == labels.tolist()


def test_embeds_a_class_of_both_domains_in_one_place(settings):
    posed = problem(windows(shift=SEVERE)[0])
    tensors = fit(posed, settings).tensors
    target = embed(tensors, CENTRES + SEVERE)
    shift = target_shift(tensors, posed.source, posed.labels)
    source = embed(tensors, CENTRES + condition(0) + shift, source=True)
    assert np.linalg.norm(target[:, None] - source, axis=2).argmin(axis=1).tolist() == [0, 1, 2, 3]


def _changed_settings():
    for method, ablations in ABLATIONS.items():
        yield from (pytest.param(method, one, id=name) for name, one in ablations.items())
    changes = {
        "ge-ac-msda": {
            "weigh_sources": False,
            "marginal_share": 0.0,
            "kernel_width": 0.3,
            "ridge": 1.0,
            "sparsity": 1.0,
            "neighbours": 50,
            "edge_threshold": 0.7,
            "manifold_weight": 1.0,
            "adaptation_weight": 50.0,
            "confidence": 0.5,
            "rounds": 1,
        },
        "mjspta": {
            "dimensions": 3,
            "variance_weight": 0.0,
            "coupling": 100.0,
            "neighbours": 50,
            "rounds": 1,
        },
    }
    for method, fields in changes.items():
        for name, value in fields.items():
            changed = msgspec.structs.replace(METHODS[method], **{name: value})
            yield pytest.param(method, changed, id=f"{method} {name}")


@pytest.mark.parametrize(("method", "changed"), list(_changed_settings()))
def test_every_component_moves_the_result(method, changed):
    target = windows((80, 60, 40, 20), MILD + condition(1))[0]
    posed = problem(target + np.random.default_rng(5).normal(0, 1.5, target.shape))
    whole, other = (
        probabilities(fit(posed, one).tensors, posed.target) for one in (METHODS[method], changed)
    )
    assert np.abs(whole - other).max() > 1e-4


def test_memory_grows_no_faster_than_the_data(settings):
    def peak(count):
        posed = problem(windows((count,) * 4, SEVERE)[0], [(count,) * 4] * 3)
        tracemalloc.start()
        fit(posed, settings)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(1000) < 5 * peak(200)
