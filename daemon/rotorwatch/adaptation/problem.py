"""What every method takes and what it gives back."""

from dataclasses import dataclass, replace

import numpy as np

from rotorwatch.arrays import Floats, Ints, Tensors


@dataclass(frozen=True)
class Problem:
    """Labelled windows from source domains, and unlabelled ones from a target domain.

    Attributes:
        source: (n, d) features.
        labels: (n,) classes in 0..C-1. A domain need not hold every class.
        domains: (n,) source domains in 0..K-1.
        target: (t, d) features in any order and any class mix; t may be 0.
        class_count: C.
        healthy_label: The class that means "no fault", if there is one.
        anchors: (a, d) further target rows that are known to be of `healthy_label`.
    """

    source: Floats
    labels: Ints
    domains: Ints
    target: Floats
    class_count: int
    healthy_label: int | None = None
    anchors: Floats | None = None

    @property
    def domain_count(self) -> int:
        return int(self.domains.max()) + 1

    def all_target_rows(self) -> Floats:
        """The target's rows, then the anchors if there is a healthy class for them."""
        if self.anchors is None or self.healthy_label is None:
            return self.target
        return np.vstack([self.target, self.anchors])

    def with_columns(self, columns: Ints) -> "Problem":
        anchors = None if self.anchors is None else self.anchors[:, columns]
        source, target = self.source[:, columns], self.target[:, columns]
        return replace(self, source=source, target=target, anchors=anchors)

    def without_target(self) -> "Problem":
        return replace(self, target=self.source[:0], anchors=None)


@dataclass(frozen=True)
class Fit:
    """A fitted classifier, and what the method concluded on the way.

    Attributes:
        tensors: What `inference.probabilities` needs, as float32. Their shapes depend on d, C, K
            and the settings, never on the target.
        source_weights: (K,) each source domain's share in the result; they sum to 1.
        class_mix: (C,) the estimated share of each class in the target; zeros without a target.
        pseudo_labels: (t,) the class given to each target row, or -1 where it stayed in doubt.
    """

    tensors: Tensors
    source_weights: Floats
    class_mix: Floats
    pseudo_labels: Ints
