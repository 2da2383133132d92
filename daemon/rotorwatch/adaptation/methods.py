"""The one entry point to all methods."""

import numpy as np

from rotorwatch.adaptation.problem import Fit, Problem
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, Settings


def fit(problem: Problem, settings: Settings) -> Fit:
    """Fit the method that `settings` belongs to. For now: a discriminant on the sources."""
    mean, scale = problem.source.mean(axis=0), problem.source.std(axis=0) + 1e-6
    rows = (problem.source - mean) / scale
    count, identity = problem.class_count, np.eye(len(mean))
    centres = np.stack([rows[problem.labels == c].mean(axis=0) for c in range(count)])
    weights = np.linalg.solve(np.cov((rows - centres[problem.labels]).T) + identity / 10, centres.T)
    bias = -np.sum(centres.T * weights, axis=0) / 2
    tensors = {"feature_mean": mean, "feature_scale": scale, "weights": weights, "bias": bias}
    if isinstance(settings, GeAcMsda):
        tensors |= {"P": identity, "Q": identity}
    if isinstance(settings, Mjspta):
        tensors |= {"A": identity[None], "B": identity[None], "votes": np.ones((1, 1, 1))}
        tensors |= {"weights": weights[None], "bias": bias[None, None]}
    return Fit(
        {name: tensor.astype(np.float32) for name, tensor in tensors.items()},
        np.full(problem.domain_count, 1 / problem.domain_count),
        np.zeros(count),
        np.full(len(problem.target), -1),
    )
