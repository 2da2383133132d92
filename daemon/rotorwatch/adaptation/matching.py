"""Which classes a target holds, and how far its operating condition moves them.

The papers assume a target with every class in balance. Here the target is cut into clusters, and
each cluster's centre is explained as

    a class's centre + a shift common to all clusters + a deviation of its own,

with shift and deviations drawn from the same distribution, isotropic since the rows are whitened.
One cluster alone therefore takes the class that it would get without adaptation; many clusters
pin the shift down, and correct each other.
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
    # In many dimensions, noise alone sets the means of small pieces apart: by their standard
    # errors, and by as much again because the pieces were cut along that noise.
    noise = np.sum((sample - means[pieces]) ** 2) / max(len(sample) - len(means), 1)
    errors = 2 * noise / np.bincount(pieces)
    apart = np.sqrt(np.maximum(squared_distances(means, means) - errors - errors[:, None], 0))
    tree = linkage(apart[np.triu_indices(len(means), 1)], "average")
    joined: Ints = fcluster(tree, class_gap(centres) / 2, "distance")
    return joined[nearest]


def _name_clusters(means: Floats, centres: Floats, forbidden: Floats) -> Ints:
    """The likeliest classes of (G, r) cluster means, searched from several first shifts."""
    starts = [0 * means[0], means.mean(axis=0) - centres.mean(axis=0), *(means[0] - centres) / 2]

    def search(penalty: float) -> Ints:
        ends = (_alternate(means, centres, forbidden, shift, penalty) for shift in starts)
        return min(ends, key=lambda end: end[1])[0]

    # Where nearly every class is found, two clusters that share one probably hide the missing one.
    # Where all share one, it is a healthy machine at several speeds, and they must stay together.
    # And the more clusters there are to a class, the less it means that two share one.
    found = len(set(search(0.0)))
    return search(np.log(len(centres) / (len(centres) - found + 1)) * found / len(means))


def _alternate(
    means: Floats, centres: Floats, forbidden: Floats, shift: Floats, penalty: float
) -> tuple[Ints, float]:
    """Classes and their cost, by turns with the shift. Each reuse of a class costs `penalty`.

    Costs are logarithms of squared lengths, as under Student's t: one recording that strays far
    must not displace the others.
    """
    floor = (class_gap(centres) / 2) ** 2
    reuses = np.repeat([0, *[penalty] * (len(means) - 1)], len(centres))
    for _ in range(_MAX_ROUNDS):
        misfit = np.log(floor + squared_distances(means - shift, centres)) + forbidden
        costs = np.tile(misfit, len(means)) + reuses
        rows, columns = linear_sum_assignment(costs)
        classes = columns % len(centres)
        previous, shift = shift, _common_shift(means, centres, classes)
        if np.array_equal(previous, shift):
            break
    return classes, float(costs[rows, columns].sum() + np.log(floor + shift @ shift))


def _common_shift(means: Floats, centres: Floats, classes: Ints) -> Floats:
    """The shift's posterior mean: it trusts the clusters' offset more, the more there are."""
    shift: Floats = np.sum(means - centres[classes], axis=0) / (len(means) + 1)
    return shift
