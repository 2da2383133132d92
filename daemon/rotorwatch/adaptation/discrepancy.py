"""Distances between domains in a Gaussian kernel's space, through random Fourier features.

A mean of random features stands for a kernel mean embedding (Rahimi and Recht, 2007), so nothing
here compares all pairs of rows.
"""

import numpy as np

from rotorwatch.adaptation.scatter import TINY, class_mix, memberships
from rotorwatch.adaptation.workspace import Workspace
from rotorwatch.arrays import Floats

_FREQUENCIES = 64


def random_frequencies(rows: Floats, width: float, seed: int) -> Floats:
    """(k, m) frequencies of a kernel that is `width` root mean square radii of the rows wide."""
    radius = np.sqrt(rows.var(axis=0).sum()) + TINY
    draws = np.random.default_rng(seed).standard_normal((rows.shape[1], _FREQUENCIES))
    frequencies: Floats = draws / (width * radius)
    return frequencies


def kernel_features(angles: Floats) -> Floats:
    """(n, 2m) features, from rows @ frequencies, whose dot products approximate the kernel."""
    features: Floats = np.hstack([np.cos(angles), np.sin(angles)]) / angles.shape[1] ** 0.5
    return features


def domain_embeddings(space: Workspace, width: float, seed: int) -> tuple[Floats, Floats]:
    """(K, 2m) kernel means of each source, and of the target as that source can be compared to it.

    Both are taken over the classes that the two share, in the target's proportions: a source is
    not distant because its class mix differs. One that shares no class has a mean of zero.
    """
    frequencies = random_frequencies(space.source, width, seed)
    count = space.class_count
    mix = class_mix(space.first_labels, count) * space.held
    target = memberships(space.first_labels, count) @ kernel_features(space.target @ frequencies)
    sources, targets = [], []
    for domain in range(space.domain_count):
        own = space.domains == domain
        members = memberships(space.labels[own], count)
        shared = mix * members.any(axis=1)
        shared = shared / shared.sum() if shared.any() else mix
        sources.append(shared @ members @ kernel_features(space.source[own] @ frequencies))
        targets.append(shared @ target)
    return np.array(sources), np.array(targets)


def cosine_weights(sources: Floats, targets: Floats) -> Floats:
    """(K,) omega of GE-AC-MSDA Eq. 1 and 2, from `domain_embeddings`."""
    lengths = np.linalg.norm(sources, axis=1) * np.linalg.norm(targets, axis=1)
    cosines = np.maximum(np.sum(sources * targets, axis=1) / (lengths + TINY), 1e-6)
    weights: Floats = cosines / cosines.sum()
    return weights


def squared_mmd(sources: Floats, targets: Floats) -> Floats:
    """(K,) MJSPTA Eq. 1, from `domain_embeddings`."""
    distances: Floats = np.sum((sources - targets) ** 2, axis=1)
    return distances
