"""P*, which aligns the weighted sources with the target (Eq. 3 to 8)."""

from dataclasses import dataclass

import numpy as np

from rotorwatch.adaptation.discrepancy import kernel_features
from rotorwatch.adaptation.reconstruction import reconstruction_loss
from rotorwatch.adaptation.scatter import class_mix, memberships
from rotorwatch.adaptation.workspace import Workspace
from rotorwatch.arrays import Floats, Ints

# Rounds off the L2,1 norm's corner at zero.
_SMOOTHING = 1e-8
_DIMENSIONS = 32


def aligned_dimensions(available: int, class_count: int) -> int:
    """d': fewer than are available, unless it takes them all to tell the classes apart."""
    return max(min(max(_DIMENSIONS, 2 * class_count), available - 1), min(class_count, available))


def contrasts(
    space: Workspace, source_weights: Floats, pseudo_labels: Ints, alpha: float
) -> Floats:
    """(1 + classes held, n + t) signed weights: source means less target means.

    The squared length of `contrasts @ kernel features` is Eq. 6. The first row is the marginal
    discrepancy (Eq. 3), with the sources brought to the target's class mix; the others are the
    conditional ones (Eq. 5).
    """
    mix = class_mix(pseudo_labels, space.class_count)
    source = memberships(space.labels, space.class_count, source_weights[space.domains])
    by_class = np.hstack([source, -memberships(pseudo_labels, space.class_count)])
    return np.vstack([alpha**0.5 * mix @ by_class, (1 - alpha) ** 0.5 * by_class[mix > 0]])


@dataclass(frozen=True)
class Alignment:
    """Eq. 8 as a function of the (r, d') P, plus the share of variance that P loses.

    Attributes:
        rows: (n + t, r).
        contrasts: From `contrasts`.
        frequencies: (d', m) of the kernel.
        scatter: (r, r) of the rows.
        basis: (d, r). Eq. 7 applies to basis @ P, whose rows are the features.
        ridge, sparsity: Lambda 1 and 2.
    """

    rows: Floats
    contrasts: Floats
    frequencies: Floats
    scatter: Floats
    basis: Floats
    ridge: float
    sparsity: float

    def __call__(self, projection: Floats) -> tuple[float, Floats]:
        terms = [
            self.discrepancy(projection),
            self.regularisation(projection),
            reconstruction_loss(projection, self.scatter),
        ]
        return sum(value for value, _ in terms), np.sum([slope for _, slope in terms], axis=0)

    def discrepancy(self, projection: Floats) -> tuple[float, Floats]:
        """Eq. 6."""
        waves = (projection @ self.frequencies).astype(self.rows.dtype)
        features = kernel_features(self.rows @ waves)
        differences = self.contrasts @ features
        cosines, sines = np.hsplit(features, 2)
        by_cosine, by_sine = np.hsplit(2 * self.contrasts.T @ differences, 2)
        by_angle = by_sine * cosines - by_cosine * sines
        return float(np.sum(differences**2)), self.rows.T @ by_angle @ self.frequencies.T

    def regularisation(self, projection: Floats) -> tuple[float, Floats]:
        """Eq. 7 with the L2,1 norm, each norm relative to that of keeping the whole basis."""
        loadings = self.basis @ projection
        lengths = np.sqrt(np.sum(loadings**2, axis=1, keepdims=True) + _SMOOTHING)
        whole = np.linalg.norm(self.basis, axis=1)
        ridge, sparsity = self.ridge / np.sum(whole**2), self.sparsity / np.sum(whole)
        value = ridge * np.sum(loadings**2) + sparsity * np.sum(lengths)
        return float(value), self.basis.T @ (loadings * (2 * ridge + sparsity / lengths))
