"""The tied linear autoencoder: MJSPTA Eq. 9 and 10. It also keeps GE-AC-MSDA's P from zero."""

import numpy as np

from rotorwatch.adaptation.scatter import TINY
from rotorwatch.arrays import Floats


def reconstruction_loss(projection: Floats, scatter: Floats) -> tuple[float, Floats]:
    """|X - XPP'|^2 / |X|^2 and its gradient, for an (r, k) P and the (r, r) scatter X'X."""
    residual = np.eye(len(scatter)) - projection @ projection.T
    lost = residual @ scatter / (np.trace(scatter) + TINY)
    return float(np.sum(lost * residual)), -2 * (lost + lost.T) @ projection
