"""Weighted means and scatter matrices. Labels of -1 mark rows that belong to no class."""

import numpy as np

from rotorwatch.arrays import Floats, Ints

TINY = 1e-12


def memberships(labels: Ints, class_count: int, weights: Floats | None = None) -> Floats:
    """(C, n) each row's share of its class, so that `memberships @ rows` are the class means."""
    shares = (labels == np.arange(class_count)[:, None]) * (1.0 if weights is None else weights)
    normalised: Floats = shares / (shares.sum(axis=1, keepdims=True) + TINY)
    return normalised


def class_mix(labels: Ints, class_count: int) -> Floats:
    """(C,) each class's share of the labelled rows; zeros if there are none."""
    counts = np.bincount(labels[labels >= 0], minlength=class_count)
    return counts / max(int(counts.sum()), 1)


def second_moment(rows: Floats, weights: Floats) -> Floats:
    """(k, k) the weighted sum of the rows' outer products."""
    return rows.T @ (weights[:, None] * rows)


def covariance(rows: Floats, weights: Floats) -> Floats:
    """(k, k) scatter about the weighted mean, for weights of any total."""
    weights = weights / (weights.sum() + TINY)
    return second_moment(rows - weights @ rows, weights)


def squared_distances(rows: Floats, others: Floats) -> Floats:
    """(len(rows), len(others)) squared Euclidean distances."""
    squares = np.sum(rows**2, axis=1)[:, None] + np.sum(others**2, axis=1) - 2 * rows @ others.T
    distances: Floats = np.maximum(squares, 0)
    return distances


def class_gap(centres: Floats) -> float:
    """The median distance from a class's centre to the nearest other one; 1 for a lone class."""
    distances = squared_distances(centres, centres)
    distances[distances < 1e-9] = np.inf
    gap = float(np.sqrt(np.median(distances.min(axis=1))))
    return gap if np.isfinite(gap) else 1.0


def leading_directions(scatter: Floats, count: int) -> Floats:
    """(k, count) orthonormal eigenvectors, largest eigenvalue first."""
    return np.linalg.eigh(scatter)[1][:, ::-1][:, :count]


def evenly_spaced(count: int, limit: int) -> Ints:
    """At most `limit` of the indices 0..count-1."""
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)
