"""No adaptation: what the methods have to beat, and what they give when they do not adapt."""

import numpy as np

from rotorwatch.adaptation.classifier import fit_classifier
from rotorwatch.adaptation.ge_ac_msda.alignment import aligned_dimensions
from rotorwatch.adaptation.mjspta.projections import subspace_dimensions
from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.scatter import covariance, leading_directions, memberships
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, Settings
from rotorwatch.adaptation.workspace import prepare
from rotorwatch.arrays import Floats, Tensors


def fit_baseline(problem: Problem, settings: Settings) -> Fit:
    """Softmax regression on the sources, along the directions in which their classes differ.

    Its probabilities are the same for all `settings`. Its tensors have the shapes of their method,
    so that a later adaptation can replace them.
    """
    space = prepare(problem.without_target())
    count = space.class_count
    members = memberships(space.labels, count)
    between_class_scatter = covariance(members @ space.source, np.ones(count))
    directions = leading_directions(between_class_scatter, len(between_class_scatter))
    discriminants = space.source @ directions[:, : max(count - 1, 1)]
    weights, bias = fit_classifier(discriminants, members / count)
    tensors = _laid_out(space.basis @ directions, weights, bias, space.domain_count, settings)
    return space.result(tensors, space.equal_weights, space.first_labels)


def _laid_out(
    directions: Floats, weights: Floats, bias: Floats, domain_count: int, settings: Settings
) -> Tensors:
    """A method's tensors, for a classifier that reads the first of the (d, r) directions."""
    available, (used, class_count) = directions.shape[1], weights.shape
    if isinstance(settings, GeAcMsda):
        size = aligned_dimensions(available, class_count)
        return {
            "P": directions[:, :size],
            "Q": np.eye(size, used),
            "weights": weights,
            "bias": bias,
        }
    if isinstance(settings, Mjspta):
        size = subspace_dimensions(available, class_count, settings)
        voters = min(settings.voters, domain_count)
        voter = {
            "A": directions[:, :size],
            "B": directions[:, :size],
            "weights": np.eye(size, used) @ weights,
            "bias": bias[None],
            "votes": np.full((1, 1), 1 / voters),
        }
        return {name: np.stack([tensor] * voters) for name, tensor in voter.items()}
    return {"weights": directions[:, :used] @ weights, "bias": bias}
