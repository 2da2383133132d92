"""No adaptation: what the methods have to beat."""

import numpy as np

from rotorwatch.adaptation.classifier import fit_classifier
from rotorwatch.adaptation.problem import Fit
from rotorwatch.adaptation.scatter import covariance, leading_directions, memberships
from rotorwatch.adaptation.workspace import Workspace


def fit_baseline(space: Workspace) -> Fit:
    """Softmax regression on the sources, along the directions in which their classes differ."""
    members = memberships(space.labels, space.class_count)
    between_class_scatter = covariance(members @ space.source, np.ones(space.class_count))
    directions = leading_directions(between_class_scatter, max(space.class_count - 1, 1))
    weights, bias = fit_classifier(space.source @ directions, members / space.class_count)
    tensors = {"weights": space.basis @ directions @ weights, "bias": bias}
    return space.result(tensors, space.equal_weights, space.first_labels)
