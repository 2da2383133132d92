"""The whitened space in which every method works, with a first reading of the target."""

from dataclasses import dataclass

import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars
from rotorwatch.adaptation.matching import Match, match_target
from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.scatter import (
    class_mix,
    covariance,
    leading_directions,
    memberships,
    second_moment,
    squared_distances,
)
from rotorwatch.arrays import Bools, Floats, Ints, Tensors

# A recording holds few independent contexts, so its scatter within classes looks too small. This
# share of the total variance is added to it, and as much again of the identity to its correlations.
_SHRINKAGE = 0.1
_DIMENSIONS = 64
_CENTRE_PRIORITY = 100
_STAND_INS = 800


@dataclass(frozen=True)
class Workspace:
    """A problem in r dimensions, where windows of one class vary by at most 1 in any direction.

    Attributes:
        mean, scale: (d,) what standardises a target row. The mean includes the target's shift.
        basis: (d, r) from standardised features to this space.
        source, labels, domains: (n, r), (n,), (n,).
        target: (t, r) the target's rows, then the anchors, then stand-ins: source rows of each
            class that the target lacks, moved by its shift. They keep those classes recognised,
            and make it right to compare the two sides class by class.
        unlabelled: How many of those rows are the target's own. The others keep their labels.
        first_labels: (t,) from matching; -1 for stray rows.
        held: (C,) whether the target holds each class.
    """

    mean: Floats
    scale: Floats
    basis: Floats
    source: Floats
    labels: Ints
    domains: Ints
    target: Floats
    unlabelled: int
    first_labels: Ints
    held: Bools

    @property
    def class_count(self) -> int:
        return len(self.held)

    @property
    def domain_count(self) -> int:
        return int(self.domains.max()) + 1

    @property
    def equal_weights(self) -> Floats:
        return np.full(self.domain_count, 1 / self.domain_count)

    def screen(self, probabilities: Floats, confidence: float) -> Ints:
        """(t,) pseudo-labels from (t, C) probabilities; -1 if unsure or of a class not held."""
        best = probabilities.argmax(axis=1)
        labels = np.where((probabilities.max(axis=1) >= confidence) & self.held[best], best, -1)
        labels[self.unlabelled :] = self.first_labels[self.unlabelled :]
        return labels

    def result(self, tensors: Tensors, source_weights: Floats, pseudo_labels: Ints) -> Fit:
        """Complete a method's tensors, which start from standardised features."""
        tensors = {"feature_mean": self.mean, "feature_scale": self.scale, **tensors}
        stored: Tensors = {
            name: np.ascontiguousarray(one, np.float32) for name, one in tensors.items()
        }
        own = pseudo_labels[: self.unlabelled]
        return Fit(stored, source_weights, class_mix(own, self.class_count), own)


def prepare(problem: Problem, *, estimate_mix: bool = True) -> Workspace:
    """Whiten a problem and read its target; without `estimate_mix`, as if it were balanced."""
    target = problem.all_target_rows()
    known = np.where(np.arange(len(target)) < len(problem.target), -1, problem.healthy_label or 0)
    members = memberships(problem.labels, problem.class_count)
    weights = members.mean(axis=0)
    mean = weights @ problem.source
    scale, whitening = _whitening(problem.source - mean, problem.labels, members)
    source, target = ((rows - mean) / scale @ whitening for rows in (problem.source, target))
    centres = members @ source
    match = (match_target if estimate_mix else _assume_balance)(target, centres, known)

    held = np.isin(np.arange(len(centres)), match.labels)
    absent = np.flatnonzero(~held[problem.labels] & held.any())
    stand_ins = absent[
        choose_exemplars(problem.labels[absent], problem.domains[absent], _STAND_INS)
    ]
    # One class says little about where the others have gone: the more are held, the more of the
    # shift is taken out. What is left of it, the methods learn to ignore.
    shift = match.shift * (held.sum() - 1) / max(len(centres) - 1, 1)
    target = np.vstack([target, source[stand_ins] + match.shift]) - shift
    first_labels = np.concatenate([match.labels, problem.labels[stand_ins]])

    # The class centres of both sides come first, however little variance they have.
    both_centres = np.vstack([centres, memberships(first_labels, len(centres)) @ target])
    scatter = second_moment(source, weights) + _CENTRE_PRIORITY * both_centres.T @ both_centres
    reduction = leading_directions(scatter, max(_DIMENSIONS, 3 * len(centres)))
    return Workspace(
        mean=mean + scale * np.linalg.solve(whitening.T, shift),
        scale=scale,
        basis=whitening @ reduction,
        source=source @ reduction,
        labels=problem.labels,
        domains=problem.domains,
        target=target @ reduction,
        unlabelled=len(problem.target),
        first_labels=first_labels,
        held=held,
    )


def _whitening(centred: Floats, labels: Ints, members: Floats) -> tuple[Floats, Floats]:
    """(d,) scales and a (d, d) matrix that whiten the scatter within classes, across domains."""
    weights = members.mean(axis=0)
    within = covariance(centred - (members @ centred)[labels], weights)
    variance = np.diag(within) + _SHRINKAGE * weights @ centred**2
    scale = np.sqrt(np.where(np.ptp(centred, axis=0) > 0, variance, 1.0))
    values, vectors = np.linalg.eigh(within / np.outer(scale, scale))
    return scale, vectors / np.sqrt(values + _SHRINKAGE)


def _assume_balance(target: Floats, centres: Floats, known: Ints) -> Match:
    shift = target.mean(axis=0)
    nearest = squared_distances(target - shift, centres).argmin(axis=1)
    return Match(np.where(known >= 0, known, nearest), shift)
