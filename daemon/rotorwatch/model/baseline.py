"""Reading a machine against its own healthy signal."""

import numpy as np

from rotorwatch.arrays import Floats, Tensors
from rotorwatch.features.groups import GROUPS
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY


def baseline_overlay(bundle: Bundle, healthy_features: Floats) -> Tensors:
    """An overlay that takes off the offset between these rows and the sources' healthy ones.

    A line that the healthy machine has is still there beside a fault, so order evidence loses its
    whole offset. The other features lose half, since a fault partly drowns the healthy signal.
    """
    card, exemplars = bundle.card, bundle.exemplars
    if HEALTHY not in card.classes:
        return {}
    known = exemplars.moved_to(bundle.tensors)[exemplars.labels == card.classes.index(HEALTHY)]
    offset = healthy_features.mean(axis=0) - known.mean(axis=0)
    for group, columns in card.spec.columns().items():
        offset[columns] *= 1 if GROUPS[group].crosses_machines else 0.5
    return {"feature_mean": (bundle.tensors["feature_mean"] + offset).astype(np.float32)}
