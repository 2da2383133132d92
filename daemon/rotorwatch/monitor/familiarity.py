"""Whether a signal is really like the class that a model gave it.

A classifier has to pick one of its classes, even for a fault that it has never met. Such a fault
lies about as far from that class as from the others, whereas a known one lies much nearer.
"""

import math
from functools import lru_cache

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import without_detail

# A familiar signal is at least twice as near to its class as to any other.
_MAX_DISTANCE_RATIO = 0.5
_SHRINKAGE = 0.3


class _Atlas:
    """The centre of each class in each source domain, scaled by the scatter within classes."""

    def __init__(self, model: Model) -> None:
        exemplars = model.bundle.exemplars
        features, labels = exemplars.features.astype(float), exemplars.labels
        present, rows = np.unique(labels, return_inverse=True)
        means = np.array([features[labels == label].mean(axis=0) for label in present])
        scatter = features - means[rows]
        scale = scatter.std(axis=0) + 1e-3 * features.std(axis=0) + 1e-6
        correlation = (scatter / scale).T @ (scatter / scale) / len(scatter)
        shrunk = (1 - _SHRINKAGE) * correlation + _SHRINKAGE * np.eye(len(scale))
        self.whitening = (np.linalg.inv(np.linalg.cholesky(shrunk)) / scale).T.astype(np.float32)

        cells = np.unique(np.c_[labels, exemplars.domains], axis=0)
        members = [(labels == label) & (exemplars.domains == domain) for label, domain in cells]
        self.centres = np.array([features[rows].mean(axis=0) for rows in members]) @ self.whitening
        self.faults = np.array([without_detail(model.classes[label]) for label, _ in cells])

        means = means @ self.whitening
        directions = np.linalg.svd(means - means.mean(axis=0), full_matrices=False)[2]
        self.telling = directions[: len(means) - 1].T


_atlas = lru_cache(maxsize=16)(_Atlas)


def strangeness(model: Model, features: Floats, label: str) -> float:
    """A row's distance from `label`'s exemplars over that from the nearest others, up to 1.

    The ratio is taken over all features, where anything new shows, and along the directions that
    tell classes apart, where a new speed hardly does. This is their geometric mean.
    """
    atlas = _atlas(model)
    same = atlas.faults == without_detail(label)
    if same.all() or not same.any():
        return 0.0
    offsets = atlas.centres - features @ atlas.whitening
    distances = np.linalg.norm(offsets, axis=1), np.linalg.norm(offsets @ atlas.telling, axis=1)
    near = math.prod(float(distance[same].min()) for distance in distances)
    far = math.prod(float(distance[~same].min()) for distance in distances)
    return math.sqrt(near / far) if near < far else 1.0


def is_familiar(model: Model, features: Floats, label: str) -> bool:
    return strangeness(model, features, label) < _MAX_DISTANCE_RATIO
