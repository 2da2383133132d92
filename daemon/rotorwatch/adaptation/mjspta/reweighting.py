"""The sample weights alpha and beta (Eq. 11)."""

import numpy as np

from rotorwatch.adaptation.mjspta.projections import Side
from rotorwatch.arrays import Floats


def landmark_weights(side: Side, projection: Floats, other_centres: Floats, share: float) -> Floats:
    """(n,) weights in [0, 1] whose mean in each class is `share`.

    A row costs its distance to its class's (C, k) centre in the other domain, as in Eq. 8, plus its
    reconstruction error. With the projections and the other domain held, those terms of Eq. 11 are
    linear in the weights, so their minimum in the box gives all weight to the cheapest rows.
    """
    span = np.linalg.qr(projection)[0]
    costs = np.sum((side.rows @ projection - other_centres[side.labels]) ** 2, axis=1)
    costs += np.sum((side.rows - side.rows @ span @ span.T) ** 2, axis=1)
    weights = np.zeros(len(costs))
    for label in np.unique(side.labels):
        rows = np.flatnonzero(side.labels == label)
        ranks = np.arange(len(rows))
        weights[rows[np.argsort(costs[rows])]] = np.clip(share * len(rows) - ranks, 0, 1)
    return weights
