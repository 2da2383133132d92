"""Which classes a target holds, and how far its operating condition moves them.

The papers assume a target with every class in balance. Here the target is cut into clusters, and
each cluster's centre is explained as

    a class's centre + a shift common to all clusters + a deviation of its own,

with shift and deviations drawn from the same isotropic Gaussian, since the rows are whitened. One
cluster alone therefore takes the class that it would get without adaptation; many clusters pin the
shift down, and correct each other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment

from rotorwatch.adaptation.scatter import class_gap, evenly_spaced, memberships, squared_distances
from rotorwatch.arrays import Floats, Ints

_MAX_CLUSTERED_ROWS = 1000
_PIECES_PER_CLASS = 3
# Fewer rows than this may be stray windows, and must not teach a class.
_MIN_CLUSTER_ROWS = 5
_MAX_ROUNDS = 10


@dataclass(frozen=True)
class Match:
    """The target's (t,) first labels, -1 for stray rows, and its (r,) common shift."""

    labels: Ints
    shift: Floats


def match_target(target: Floats, centres: Floats, known: Ints) -> Match:
    """Match a (t, r) target to the sources' (C, r) class centres.

    Args:
        known: (t,) the class of each row that has one, else -1. Those rows keep it.
    """
    clusters = known.copy()
    clusters[known < 0] = len(centres) + find_clusters(target[known < 0], centres)
    names, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    trusted = (sizes >= _MIN_CLUSTER_ROWS) | (names < len(centres))
    classes = np.full(len(names), -1)
    if not trusted.any():
        return Match(classes[clusters], np.zeros(target.shape[1]))
    means = (memberships(clusters, len(names)) @ target)[trusted]
    names = names[trusted, None]
    forbidden = np.where((names < len(centres)) & (names != np.arange(len(centres))), np.inf, 0)
    classes[trusted] = _name_clusters(means, centres, forbidden)
    return Match(classes[clusters], _common_shift(means, centres, classes[trusted]))


def find_clusters(rows: Floats, centres: Floats) -> Ints:
    """(t,) cluster numbers: Ward's pieces, joined while nearer than half a gap between classes."""
    sample = rows[evenly_spaced(len(rows), _MAX_CLUSTERED_ROWS)]
    if len(sample) < 2:
        return np.zeros(len(rows), int)
    pieces = fcluster(linkage(sample, "ward"), _PIECES_PER_CLASS * len(centres), "maxclust") - 1
    means = memberships(pieces, pieces.max() + 1) @ sample
    nearest: Ints = squared_distances(rows, means).argmin(axis=1)
    if len(means) < 2:
        return nearest
    joined: Ints = fcluster(linkage(means, "average"), class_gap(centres) / 2, "distance")
    return joined[nearest]


def _name_clusters(means: Floats, centres: Floats, forbidden: Floats) -> Ints:
    """The likeliest classes of (G, r) cluster means, searched from several first shifts."""
    offsets = (means[:, None] - centres).reshape(-1, means.shape[1])
    starts = [0 * means[0], means.mean(axis=0) - centres.mean(axis=0), *offsets[: len(centres)] / 2]
    free, cost = min(
        (_descend(means, centres, forbidden, shift, 0.0) for shift in starts),
        key=lambda end: end[1],
    )
    # Where nearly every class is found, two clusters that share one probably hide the missing one.
    # Where all share one, it is a healthy machine at several speeds, and they must stay together.
    found = len(set(free))
    penalty = (found - 1) / (len(centres) - found + 1) * cost / len(means)
    starts.append(_common_shift(means, centres, free))
    ends = (_descend(means, centres, forbidden, shift, penalty) for shift in starts)
    return min(ends, key=lambda end: end[1])[0]


def _descend(
    means: Floats, centres: Floats, forbidden: Floats, shift: Floats, penalty: float
) -> tuple[Ints, float]:
    """Alternate between classes and shift. Each repeated use of a class costs `penalty`."""
    count = len(means)
    repeats = np.repeat([0, *[penalty] * (count - 1)], len(centres))
    for _ in range(_MAX_ROUNDS):
        costs = np.tile(squared_distances(means - shift, centres) + forbidden, count) + repeats
        rows, columns = linear_sum_assignment(costs)
        classes = columns % len(centres)
        previous, shift = shift, _common_shift(means, centres, classes)
        if np.array_equal(previous, shift):
            break
    return classes, float(costs[rows, columns].sum() + previous @ previous)


def _common_shift(means: Floats, centres: Floats, classes: Ints) -> Floats:
    """The shift's posterior mean: it trusts the clusters' offset more, the more there are."""
    shift: Floats = np.sum(means - centres[classes], axis=0) / (len(means) + 1)
    return shift
