"""The recipe for a bearing model that works on machines it has never seen."""

from rotorwatch.adaptation.settings import GeAcMsda
from rotorwatch.features.groups import GROUPS
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY
from rotorwatch.signals.kinematics import BEARING_FAULTS
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.selection import Choice
from rotorwatch_offline.training import fit_bundle

PORTABLE_CLASSES = (HEALTHY, *BEARING_FAULTS)
PORTABLE_SPEC = FeatureSpec(tuple(name for name, group in GROUPS.items() if group.crosses_machines))


def train_portable(dataset: Dataset) -> Bundle:
    """Train on rows of `PORTABLE_SPEC` whose labels are among `PORTABLE_CLASSES`."""
    reason = "It reads only the features that mean the same on every machine."
    return fit_bundle(dataset, Choice(GeAcMsda(), dataset.spec.groups, False, (reason,)))
