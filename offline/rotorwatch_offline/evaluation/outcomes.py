"""The score of one model on one task."""

from statistics import fmean

import numpy as np
from msgspec import Struct
from sklearn.metrics import confusion_matrix

from rotorwatch.adaptation.settings import method_name
from rotorwatch.arrays import Tensors
from rotorwatch.features.groups import GROUPS
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.evaluation.tasks import Task, Trial
from rotorwatch_offline.provenance import provenance_of

CONDITIONS = "conditions"
ABLATIONS = "ablations"
NEAR_PAPER = "near the papers"
NEW_MACHINE = "new machine"
BASELINE = "no adaptation"

# Most ball faults draw no line that another machine could teach, so they are reported apart.
_NEW_MACHINE_CLASSES = (HEALTHY, "inner_race", "outer_race")


class Outcome(Struct, frozen=True, kw_only=True):
    """One variant in one trial of a study. Shares run from 0 to 1.

    Attributes:
        score: The accuracy; on a new machine, the mean recall of healthy and the two races.
        false_alarms: The share of healthy windows called faulty, if there are any.
        confusion: Windows by true class (rows) and predicted class, in the order of `classes`.
        contexts: How many different contexts the windows were read in; None if none was read.
        adapted: Whether the model was fitted to the target.
    """

    study: str
    variant: str
    task: Task
    seed: int
    score: float
    recall: dict[str, float]
    false_alarms: float | None
    classes: list[str]
    confusion: list[list[int]]
    windows: int
    contexts: int | None
    method: str
    groups: tuple[str, ...]
    adapted: bool
    reasons: tuple[str, ...]
    source_weights: dict[str, float]


def score(
    study: str, variant: str, trial: Trial, bundle: Bundle, overlay: Tensors | None = None
) -> Outcome:
    """Classify each window of the trial's test rows by itself, through the exported graph."""
    card = bundle.card
    test = trial.test.with_groups(card.spec.groups)
    likeliest = Model(bundle).probabilities(test.features, overlay).argmax(axis=1)
    classes = sorted({*card.classes, *test.labels.tolist()})
    confusion = confusion_matrix(test.labels, np.array(card.classes)[likeliest], labels=classes)
    rows = zip(classes, confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), strict=True)
    recall = {name: right / total for name, right, total in rows if total}
    provenance = provenance_of(card)
    return Outcome(
        study=study,
        variant=variant,
        task=trial.task,
        seed=trial.seed,
        score=(
            fmean(recall[name] for name in _NEW_MACHINE_CLASSES if name in recall)
            if study == NEW_MACHINE
            else int(confusion.trace()) / len(test)
        ),
        recall=recall,
        false_alarms=1 - recall[HEALTHY] if HEALTHY in recall else None,
        classes=classes,
        confusion=confusion.tolist(),
        windows=len(test),
        contexts=_count_contexts(test),
        method=method_name(card.settings),
        groups=card.spec.groups,
        adapted=provenance.target_windows > 0,
        reasons=provenance.reasons,
        source_weights={source.name: source.weight for source in provenance.sources},
    )


def _count_contexts(test: Dataset) -> int | None:
    groups = [name for name in test.spec.groups if GROUPS[name].per_context]
    return len(np.unique(test.with_groups(groups).features, axis=0)) if groups else None
