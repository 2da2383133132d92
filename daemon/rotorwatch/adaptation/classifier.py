"""The softmax classifier of all methods, with GE-AC-MSDA's structural risk (Eq. 13 to 17)."""

from dataclasses import dataclass

import numpy as np

from rotorwatch.adaptation.descent import descend
from rotorwatch.adaptation.inference import softmax
from rotorwatch.adaptation.scatter import TINY, class_gap, memberships
from rotorwatch.arrays import Floats, Ints

# On weights measured in class gaps. It keeps separable classes from saturating: a class's centre
# gets about 0.99, and a window half way to the next class 0.5.
RIDGE = 3e-5
_STEPS = 100


@dataclass(frozen=True)
class Risk:
    """Eq. 17 as a function of the (k + 1, C) weights, whose last row is the bias.

    Attributes:
        rows: (N, k + 1) source rows, then target rows, each ending in 1.
        shares: (C, N) each row's weight in the cross-entropy (Eq. 14), under its label.
        penalty: (k + 1, k + 1) the ridge plus beta 1 times Y'LY (Eq. 15).
        source_mix, target_mix: (N,) weights whose sums with the probabilities are the two mean
            outputs of Eq. 16.
        adaptation_weight: Beta 2.
    """

    rows: Floats
    shares: Floats
    penalty: Floats
    source_mix: Floats
    target_mix: Floats
    adaptation_weight: float

    def __call__(self, weights: Floats) -> tuple[float, Floats]:
        # Classes run down the rows, where sums over them are fast.
        outputs = softmax(weights.T @ self.rows.T, axis=0)
        value = -np.sum(self.shares * np.log(outputs + TINY))
        by_logit = outputs * self.shares.sum(axis=0) - self.shares
        if self.adaptation_weight:
            source, target = outputs @ self.source_mix + TINY, outputs @ self.target_mix + TINY
            ratio = source / target
            value += self.adaptation_weight * source @ np.log(ratio)
            by_output = np.outer(np.log(ratio) + 1, self.source_mix) - np.outer(
                ratio, self.target_mix
            )
            by_output -= np.sum(by_output * outputs, axis=0)
            by_logit += self.adaptation_weight * outputs * by_output
        pull = self.penalty @ weights
        return float(value + np.sum(weights * pull)), (by_logit @ self.rows).T + 2 * pull


def class_shares(labels: Ints, pseudo_labels: Ints, class_count: int) -> Floats:
    """(C, n + t) weights under which all classes count alike, whatever the target's mix.

    Within a class, the source rows and the pseudo-labelled target rows get half each.
    """
    shares = np.hstack([memberships(labels, class_count), memberships(pseudo_labels, class_count)])
    balanced: Floats = shares / (shares.sum(axis=1, keepdims=True) + TINY) / class_count
    return balanced


def fit_classifier(
    rows: Floats,
    shares: Floats,
    manifold: Floats | None = None,
    mixes: tuple[Floats, Floats] | None = None,
    adaptation_weight: float = 0.0,
) -> tuple[Floats, Floats]:
    """The (k, C) weights and (C,) bias for (N, k) rows. See `Risk` for the arguments."""
    centres = len(shares) * shares @ rows
    gap, size = class_gap(centres), rows.shape[1]
    penalty = np.zeros((size + 1, size + 1))
    penalty[:size, :size] = RIDGE * np.eye(size) + (0 if manifold is None else manifold / gap**2)
    extended = np.column_stack([rows / gap, np.ones(len(rows))])
    source_mix, target_mix = mixes or np.zeros((2, len(rows)))
    risk = Risk(extended, shares, penalty, source_mix, target_mix, adaptation_weight)
    weights = descend(risk, np.zeros((size + 1, len(shares))), _STEPS)
    return weights[:-1] / gap, weights[-1]
