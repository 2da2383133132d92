"""Gradients against finite differences, and compact forms against the papers' sums."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rotorwatch.adaptation import discrepancy
from rotorwatch.adaptation.classifier import Risk, class_shares
from rotorwatch.adaptation.ge_ac_msda.alignment import Alignment, contrasts
from rotorwatch.adaptation.ge_ac_msda.embedding import graph_embedding
from rotorwatch.adaptation.mjspta.projections import Side, discrepancy_matrix
from rotorwatch.adaptation.mjspta.propagation import propagate_labels
from rotorwatch.adaptation.mjspta.reweighting import landmark_weights
from rotorwatch.adaptation.reconstruction import reconstruction_loss
from rotorwatch.adaptation.workspace import prepare
from tests.support.domains import MILD, problem, windows


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def finite_differences(objective, point, step=1e-6):
    nudges = step * np.eye(point.size).reshape(-1, *point.shape)
    rises = [objective(point + nudge)[0] - objective(point - nudge)[0] for nudge in nudges]
    return np.reshape(rises, point.shape) / (2 * step)


@pytest.mark.parametrize("term", ["discrepancy", "regularisation", "__call__"])
def test_alignment_gradient(term):
    rows = normal(30, 6)
    alignment = Alignment(
        rows, normal(3, 30, seed=1), normal(4, 8, seed=2), rows.T @ rows, normal(9, 6), 0.3, 0.2
    )
    objective, point = getattr(alignment, term), normal(6, 4, seed=3) / 3
    assert objective(point)[1] == pytest.approx(finite_differences(objective, point), abs=1e-6)


@pytest.mark.parametrize("adaptation_weight", [0.0, 2.0])
def test_classifier_gradient(adaptation_weight):
    shares = class_shares(np.arange(20) % 3, np.array([0, 0, -1, 2, 0] * 2), 3)
    from_source, roots = np.arange(30) < 20, normal(5, 5)
    mixes = from_source / 20, ~from_source / 10
    risk = Risk(normal(30, 5, seed=1), shares, roots @ roots.T, *mixes, adaptation_weight)
    point = normal(5, 3, seed=2)
    assert risk(point)[1] == pytest.approx(finite_differences(risk, point), abs=1e-6)


def test_reconstruction_loss_is_the_share_that_the_decoder_misses():
    rows, projection = normal(30, 6), normal(6, 2, seed=1) / 2
    missed = np.sum((rows - rows @ projection @ projection.T) ** 2) / np.sum(rows**2)
    assert reconstruction_loss(projection, rows.T @ rows)[0] == pytest.approx(missed)


def test_random_features_approximate_the_gaussian_kernel():
    rows = normal(20, 5)
    draws = [discrepancy.random_frequencies(rows, 1.5, seed) for seed in range(50)]
    features = discrepancy.kernel_features(rows @ np.hstack(draws))
    kernel = np.exp(-cdist(rows, rows, "sqeuclidean") / (2 * 1.5**2 * rows.var(axis=0).sum()))
    assert features @ features.T == pytest.approx(kernel, abs=0.04)


def test_contrasts_give_the_weighted_marginal_and_conditional_discrepancies():
    target, labels = windows((40, 30, 20, 10), MILD)
    space, weights = prepare(problem(target)), np.array([0.5, 0.3, 0.2])
    gaps = [
        np.average(space.source, axis=0, weights=weights[space.domains] * (space.labels == c))
        - space.target[labels == c].mean(axis=0)
        for c in range(4)
    ]
    marginal = np.sum(np.average(gaps, axis=0, weights=[4, 3, 2, 1]) ** 2)
    found = contrasts(space, weights, labels, 0.6) @ np.vstack([space.source, space.target])
    assert np.sum(found**2) == pytest.approx(0.6 * marginal + 0.4 * np.sum(np.square(gaps)))


def test_graph_embedding_shuns_the_direction_in_which_neighbours_differ():
    centres = np.array([[0.0, 0.0], [1.0, 1.0]])
    ((across, along),) = graph_embedding(centres, np.diag([99.0, 0.0]), 1).T
    assert across / along == pytest.approx(0.01)


def test_discrepancy_matrix_equals_the_sums_over_means_and_pairs():
    source = Side.of(normal(12, 4), np.arange(12) % 2, 3)
    target = Side.of(normal(8, 4, seed=1), np.arange(8) % 2, 3)
    a, b = normal(4, 2, seed=2), normal(4, 2, seed=3)
    ours, theirs = source.rows @ a, target.rows @ b
    expected = np.sum((ours.mean(axis=0) - theirs.mean(axis=0)) ** 2)
    for label in (0, 1):
        one, other = ours[label::2], theirs[label::2]
        of_means = np.sum((one.mean(axis=0) - other.mean(axis=0)) ** 2)
        expected += (of_means + cdist(one, other, "sqeuclidean").mean()) / 2
    matrix, both = discrepancy_matrix(source, target, np.ones(12), np.ones(8)), np.vstack([a, b])
    assert np.trace(both.T @ matrix @ both) == pytest.approx(expected)


def test_landmarks_are_the_rows_that_lie_near_the_other_domain_and_reconstruct_well():
    rows = np.array([[0, 0], [3, 0], [1, 0], [5, 9], [6, 0]], float)
    side = Side.of(rows, np.array([0, 0, 0, 1, 1]), 1)
    weights = landmark_weights(side, np.array([[1.0], [0.0]]), np.array([[0.0], [5.0]]), 0.5)
    assert weights.tolist() == [1, 0, 0.5, 0, 1]


def test_labels_reach_a_target_whose_rows_all_repeat():
    source, labels = np.repeat([[0.0], [10.0]], 5, axis=0), np.repeat([0, 1], 5)
    scores = propagate_labels(source, labels, np.repeat([[8.0], [3.0]], 20, axis=0), 3)
    assert scores == pytest.approx(np.repeat([[0, 1], [1, 0]], 20, axis=0), abs=1e-6)


def test_target_neighbours_settle_a_row_that_the_source_leaves_in_doubt():
    source, labels = np.array([[0.0], [10.0]]), np.array([0, 1])
    target = np.array([[5.05], [4.0], [3.9], [3.8]])
    assert propagate_labels(source, labels, target[:1], 2).argmax(axis=1).tolist() == [1]
    assert propagate_labels(source, labels, target, 2).argmax(axis=1).tolist() == [0, 0, 0, 0]
