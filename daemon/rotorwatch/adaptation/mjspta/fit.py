"""Source selection, one model for each chosen source, and their vote (steps 1 to 6)."""

import numpy as np

from rotorwatch.adaptation.classifier import class_shares, fit_classifier
from rotorwatch.adaptation.discrepancy import domain_embeddings, squared_mmd
from rotorwatch.adaptation.inference import softmax
from rotorwatch.adaptation.mjspta.projections import Side, solve_projections
from rotorwatch.adaptation.mjspta.propagation import propagate_labels
from rotorwatch.adaptation.mjspta.reweighting import landmark_weights
from rotorwatch.adaptation.problem import Fit
from rotorwatch.adaptation.reconstruction import reconstruction_loss
from rotorwatch.adaptation.settings import Mjspta
from rotorwatch.adaptation.workspace import Workspace
from rotorwatch.arrays import Bools, Floats, Ints, Tensors

_MAJORITY = 0.5


def fit_mjspta(space: Workspace, settings: Mjspta) -> Fit:
    distances = squared_mmd(*domain_embeddings(space, 1.0, settings.seed)) + 1e-6
    nearest = np.argsort(distances, kind="stable")[: settings.voters]
    votes = distances[nearest] ** -0.5 / np.sum(distances[nearest] ** -0.5)
    voters = [_fit_voter(space, _source_rows(space, domain), settings) for domain in nearest]

    tensors = {name: np.stack([voter[name] for voter in voters]) for name in voters[0]}
    tensors["votes"] = votes[:, None, None]
    scores = softmax(space.target @ tensors["B"] @ tensors["weights"] + tensors["bias"])
    pseudo_labels = space.screen(np.sum(tensors["votes"] * scores, axis=0), _MAJORITY)
    tensors |= {name: space.basis @ tensors[name] for name in "AB"}
    return space.result(tensors, votes @ np.eye(space.domain_count)[nearest], pseudo_labels)


def _source_rows(space: Workspace, domain: int) -> Bools:
    """A voter's own source; and every source for the classes that it or the target lacks."""
    own: Bools = space.domains == domain
    shared = np.isin(space.labels, space.labels[own]) & space.held[space.labels]
    return own | ~shared


def _fit_voter(space: Workspace, own: Bools, settings: Mjspta) -> Tensors:
    source = Side.of(space.source[own], space.labels[own], settings.neighbours)
    pseudo_labels, target = space.first_labels, _target_side(space, space.first_labels, settings)
    alpha: Floats = np.ones(len(source.rows))
    beta: Floats = np.ones(len(target.rows))
    error = np.inf
    for done in range(1, settings.rounds + 1):
        a, b = solve_projections(source, target, alpha, beta, settings)
        previous, error = error, _reconstruction_error(source, a) + _reconstruction_error(target, b)
        if abs(previous - error) < settings.tolerance or done == settings.rounds:
            break
        scores = propagate_labels(
            source.rows @ a, source.labels, space.target @ b, settings.neighbours
        )
        updated = space.screen(scores, _MAJORITY)
        if not np.array_equal(updated, pseudo_labels):
            pseudo_labels, target = updated, _target_side(space, updated, settings)
        share = settings.landmark_share
        alpha = landmark_weights(source, a, target.members() @ target.rows @ b, share)
        beta = landmark_weights(target, b, source.members() @ source.rows @ a, share)

    # Propagation labels only the rows that it was given; later windows need a classifier.
    weights, bias = fit_classifier(
        np.vstack([source.rows @ a, target.rows @ b]),
        class_shares(source.labels, target.labels, space.class_count),
    )
    return {"A": a, "B": b, "weights": weights, "bias": bias[None]}


def _target_side(space: Workspace, pseudo_labels: Ints, settings: Mjspta) -> Side:
    """The pseudo-labelled target. A source stands in for any class that is left with no row."""
    labelled, stand_ins = pseudo_labels >= 0, ~np.isin(space.labels, pseudo_labels)
    rows = np.vstack([space.target[labelled], space.source[stand_ins]])
    labels = np.concatenate([pseudo_labels[labelled], space.labels[stand_ins]])
    return Side.of(rows, labels, settings.neighbours)


def _reconstruction_error(side: Side, projection: Floats) -> float:
    return reconstruction_loss(np.linalg.qr(projection)[0], side.scatter())[0]
