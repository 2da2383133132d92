"""Simulated features: Gaussian classes that each operating condition moves."""

import numpy as np

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.problem import Problem

CLASSES = 4
FEATURES = 24
CENTRES = 8.0 * np.eye(CLASSES, FEATURES)
# It carries class 0 over the boundary to class 1, in a direction that no source shows.
SEVERE = 0.6 * (CENTRES[1] - CENTRES[0])
MILD = 0.25 * (CENTRES[1] - CENTRES[0])
BALANCED = (60,) * CLASSES


def windows(counts=BALANCED, shift=0.0, seed=0):
    """Rows and labels, with `counts[c]` rows of class c."""
    labels = np.repeat(np.arange(len(counts)), np.array(counts, int))
    noise = np.random.default_rng(seed).normal(0, 0.5, (len(labels), FEATURES))
    return CENTRES[labels] + shift + noise, labels


def condition(number):
    """The shift of a source condition, which tells no class from another."""
    return np.eye(FEATURES)[CLASSES + number] * 2


def problem(target, sources=(BALANCED,) * 3, anchors=None):
    parts = [windows(counts, condition(k), 10 + k) for k, counts in enumerate(sources)]
    rows, labels = map(np.concatenate, zip(*parts, strict=True))
    domains = np.repeat(np.arange(len(sources)), [sum(counts) for counts in sources])
    return Problem(rows, labels, domains, target, CLASSES, healthy_label=0, anchors=anchors)


def recalls(tensors, shift=0.0):
    """Of each class, on fresh rows."""
    rows, labels = windows((200,) * CLASSES, shift, seed=99)
    right = probabilities(tensors, rows).argmax(axis=1) == labels
    return right.reshape(CLASSES, -1).mean(axis=1)
