"""A and B, from one generalised eigenproblem (Eq. 12 to 22)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, eigh

from rotorwatch.adaptation.graphs import graph_scatter, neighbour_graph
from rotorwatch.adaptation.scatter import covariance, memberships, second_moment
from rotorwatch.adaptation.settings import Mjspta
from rotorwatch.arrays import Floats, Ints


@dataclass(frozen=True)
class Side:
    """The labelled rows of one domain, which holds every class.

    Attributes:
        rows, labels: (n, r) and (n,).
        intrinsic, penalty: (r, r) S_w and S_b of Eq. 15 and 16.
    """

    rows: Floats
    labels: Ints
    intrinsic: Floats
    penalty: Floats

    @classmethod
    def of(cls, rows: Floats, labels: Ints, neighbours: int) -> "Side":
        intrinsic, penalty = (
            graph_scatter(rows, neighbour_graph(rows, neighbours, labels=labels, same_class=same))
            for same in (True, False)
        )
        return cls(rows, labels, intrinsic, penalty)

    def members(self, sample_weights: Floats | None = None) -> Floats:
        return memberships(self.labels, int(self.labels.max()) + 1, sample_weights)

    def scatter(self, sample_weights: Floats | None = None) -> Floats:
        """(r, r) covariance with all classes counting alike."""
        return covariance(self.rows, self.members(sample_weights).sum(axis=0))


def discrepancy_matrix(source: Side, target: Side, alpha: Floats, beta: Floats) -> Floats:
    """(2r, 2r) M of Eq. 14: tr([A; B]' M [A; B]) is Eq. 7 plus Eq. 8's mean over classes."""
    source_members, target_members = source.members(alpha), target.members(beta)
    source_means, target_means = source_members @ source.rows, target_members @ target.rows
    count = len(source_means)
    differences = np.hstack([source_means, -target_means])
    marginal = np.outer(differences.mean(axis=0), differences.mean(axis=0))
    of_means = differences.T @ differences / count
    # The mean over all pairs is the distance of the means plus the scatter about each.
    about_means: Floats = block_diag(
        second_moment(source.rows - source_means[source.labels], source_members.mean(axis=0)),
        second_moment(target.rows - target_means[target.labels], target_members.mean(axis=0)),
    )
    matrix: Floats = marginal + of_means + (of_means + about_means)
    return matrix


def subspace_dimensions(available: int, class_count: int, settings: Mjspta) -> int:
    """k: under-complete, unless it takes every dimension to tell the classes apart."""
    return min(available, max(min(settings.dimensions, available - 1), class_count - 1, 1))


def solve_projections(
    source: Side, target: Side, alpha: Floats, beta: Floats, settings: Mjspta
) -> tuple[Floats, Floats]:
    """The (r, k) A and B of Eq. 22, under the sample weights alpha and beta.

    For a given scale of A, the reconstruction error of Eq. 9 is a constant less tr(A' X X' A). So
    it enters as that scatter, among the terms to be maximised; likewise Eq. 10 for B.
    """
    size, class_count = source.rows.shape[1], int(source.labels.max()) + 1
    identity = np.eye(size)
    gain = (
        settings.graph_weight * block_diag(source.penalty, target.penalty)
        + settings.variance_weight * block_diag(0 * identity, target.scatter())
        + settings.reconstruction_weight * block_diag(source.scatter(alpha), target.scatter(beta))
    )
    cost = (
        settings.alignment_weight * discrepancy_matrix(source, target, alpha, beta)
        + settings.graph_weight * block_diag(source.intrinsic, target.intrinsic)
        + settings.coupling * np.kron([[1, -1], [-1, 1]], identity)
        + np.eye(2 * size)
    )
    vectors = eigh(gain, cost)[1][:, ::-1][:, : subspace_dimensions(size, class_count, settings)]
    return vectors[:size], vectors[size:]
