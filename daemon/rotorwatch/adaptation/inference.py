"""From features to class probabilities: the computation that the ONNX graph mirrors.

Every method starts with x = (features - feature_mean) / feature_scale, both of shape (d,). The mean
is the target's: it includes the shift that was found between the sources and the target.

No adaptation
    softmax(x @ weights + bias), with weights (d, C) and bias (C,).
GE-AC-MSDA
    softmax(x @ P @ Q @ weights + bias), with P (d, d'), Q (d', d''), weights (d'', C), bias (C,).
MJSPTA
    The sum over V voters of votes[v] * softmax(x @ B[v] @ weights[v] + bias[v]), with A and
    B (V, d, k), weights (V, k, C), bias (V, 1, C) and votes (V, 1, 1). A projects source rows.
"""

import numpy as np

from rotorwatch.adaptation.scatter import memberships
from rotorwatch.arrays import Floats, Ints, Tensors


def probabilities(tensors: Tensors, features: Floats) -> Floats:
    """(n, C) class probabilities of (n, d) features from the target domain."""
    scores = softmax(_project(tensors, features, "B") @ tensors["weights"] + tensors["bias"])
    return np.sum(tensors["votes"] * scores, axis=0) if "votes" in tensors else scores


def embed(tensors: Tensors, features: Floats, *, source: bool = False) -> Floats:
    """(n, k) rows as the classifier sees them; for MJSPTA, as its strongest voter does.

    To place `source` rows beside the target's, add `target_shift` to them first.
    """
    projected = _project(tensors, features, "A" if source else "B")
    return projected[np.argmax(tensors["votes"])] if "votes" in tensors else projected


def target_shift(tensors: Tensors, source: Floats, labels: Ints) -> Floats:
    """(d,) how far the fit found the target to lie from the labelled rows that it was given."""
    centres = memberships(labels, int(labels.max()) + 1) @ source
    shift: Floats = tensors["feature_mean"] - centres.mean(axis=0)
    return shift


def softmax(logits: Floats, axis: int = -1) -> Floats:
    odds: Floats = np.exp(logits - logits.max(axis=axis, keepdims=True))
    total: Floats = odds.sum(axis=axis, keepdims=True)
    return odds / total


def _project(tensors: Tensors, features: Floats, side: str) -> Floats:
    rows = (features - tensors["feature_mean"]) / tensors["feature_scale"]
    for name in ("P", "Q", side):
        if name in tensors:
            rows = rows @ tensors[name]
    return rows
