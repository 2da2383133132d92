"""The one entry point to all methods."""

from dataclasses import replace

import numpy as np

from rotorwatch.adaptation.classifier import fit_classifier
from rotorwatch.adaptation.ge_ac_msda.fit import fit_ge_ac_msda
from rotorwatch.adaptation.mjspta.fit import fit_mjspta
from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.scatter import covariance, leading_directions, memberships
from rotorwatch.adaptation.settings import GeAcMsda, NoAdaptation, Settings
from rotorwatch.adaptation.workspace import Workspace, prepare


def fit(problem: Problem, settings: Settings) -> Fit:
    """Fit the method that `settings` belongs to. The same arguments give the same result."""
    if isinstance(settings, NoAdaptation):
        result = _fit_sources(prepare(problem.without_target()))
        return replace(result, pseudo_labels=np.full(len(problem.target), -1))
    space = prepare(problem, estimate_mix=settings.estimate_mix)
    if isinstance(settings, GeAcMsda):
        return fit_ge_ac_msda(space, settings)
    return fit_mjspta(space, settings)


def _fit_sources(space: Workspace) -> Fit:
    """Softmax regression along the directions in which the class centres differ."""
    members = memberships(space.labels, space.class_count)
    between = covariance(members @ space.source, np.ones(space.class_count))
    directions = leading_directions(between, max(space.class_count - 1, 1))
    weights, bias = fit_classifier(space.source @ directions, members / space.class_count)
    tensors = {"weights": space.basis @ directions @ weights, "bias": bias}
    return space.result(
        tensors, np.full(space.domain_count, 1 / space.domain_count), space.first_labels
    )
