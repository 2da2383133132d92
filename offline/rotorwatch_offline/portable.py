"""The recipe for a bearing model that works on machines it has never seen."""

from dataclasses import replace

import numpy as np

from rotorwatch.adaptation.settings import GeAcMsda
from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY
from rotorwatch.signals.kinematics import BEARING_FAULTS
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.fitting import fit_bundle
from rotorwatch_offline.selection import Choice

PORTABLE_CLASSES = (HEALTHY, *BEARING_FAULTS)
PORTABLE_SPEC = FeatureSpec(("orders",))

PORTABLE_REASONS = (
    "It reads only order evidence, which means the same on every machine.",
    "Fault windows that show their line no better than healthy ones do were left out.",
    "Each fault window was also used with its evidence moved to the other faults' lines.",
)


def train_portable(dataset: Dataset) -> Bundle:
    """Train on rows of `PORTABLE_SPEC` whose labels are among `PORTABLE_CLASSES`."""
    choice = Choice(GeAcMsda(), PORTABLE_SPEC.groups, False, PORTABLE_REASONS)
    return fit_bundle(portable_rows(dataset), choice)


def portable_rows(dataset: Dataset) -> Dataset:
    """The healthy rows, and each fault row that shows its line, once for every line."""
    healthy = dataset.rows(dataset.labels == HEALTHY)
    if not len(healthy):
        raise InputError("a model for new machines needs healthy recordings to learn from")
    chance = np.quantile(_evidence(healthy)[:, 0].max(axis=1), 0.99)
    parts = [healthy]
    for line, fault in enumerate(BEARING_FAULTS):
        rows = dataset.rows(dataset.labels == fault)
        strength, lead = _evidence(rows)[:, :, line].T
        # A fault without a line would teach the model that healthy signals are faulty.
        plain = rows.rows((strength > chance) & (lead > 0))
        parts += [_moved(plain, line, to) for to in range(len(BEARING_FAULTS))]
    return Dataset.joined(parts)


def _evidence(rows: Dataset) -> Floats:
    """Shape (rows, strength and lead, bearing faults)."""
    return rows.features.reshape(len(rows), 2, len(BEARING_FAULTS))


def _moved(rows: Dataset, line: int, to: int) -> Dataset:
    """The rows as they would be if the fault were on another line.

    Evidence looks alike on every line, and few recordings of ball faults show theirs.
    """
    features = np.roll(_evidence(rows), to - line, axis=2).reshape(rows.features.shape)
    return replace(rows, features=features, labels=np.full(len(rows), BEARING_FAULTS[to]))
