"""Q*, which keeps neighbours together and classes apart (Eq. 10 to 12)."""

import numpy as np
from scipy.linalg import eigh

from rotorwatch.adaptation.scatter import covariance
from rotorwatch.arrays import Floats


def graph_embedding(centres: Floats, local_scatter: Floats, dimensions: int) -> Floats:
    """(d', d'') directions that maximise the scatter of (C, d') class centres over Z'LZ.

    This is the reciprocal of Eq. 12. Windows that share a context are each other's neighbours and
    differ in no context feature, so Z'LZ alone is nearly singular; the identity, which is the
    whitened scatter within classes, is added to it.
    """
    between_class_scatter = covariance(centres, np.ones(len(centres)))
    _, vectors = eigh(between_class_scatter, local_scatter + np.eye(len(local_scatter)))
    directions: Floats = vectors[:, ::-1][:, :dimensions]
    return directions
