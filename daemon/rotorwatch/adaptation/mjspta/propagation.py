"""Label propagation from a projected source to the projected target (steps 1 and 4)."""

import numpy as np

from rotorwatch.adaptation.graphs import nearest_similarities
from rotorwatch.adaptation.scatter import TINY
from rotorwatch.arrays import Floats, Ints

# Each step halves what is left of the error.
_STEPS = 10


def propagate_labels(source: Floats, labels: Ints, target: Floats, neighbours: int) -> Floats:
    """(t, C) class scores, half from each row's nearest source rows, half from its target ones.

    In one graph over both, a target row's neighbours would all be windows of its own context, and
    no label would reach it.
    """
    to_source = nearest_similarities(target, source, neighbours)
    to_target = nearest_similarities(target, target, neighbours)
    seeds = to_source @ np.eye(int(labels.max()) + 1)[labels]
    scores: Floats = seeds / (seeds.sum(axis=1, keepdims=True) + TINY)
    seeds, degrees = scores, to_target.sum(axis=1)[:, None] + TINY
    for _ in range(_STEPS):
        scores = (seeds + to_target @ scores / degrees) / 2
    return scores
