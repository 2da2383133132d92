"""The old model against the new, on what each should get right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch.monitor.classifier import is_portable
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.retraining.lessons import Lesson

# The share of windows that a new model may lose. False alarms cost the most trust.
_HEALTHY_TOLERANCE = 0.01
_FAULT_TOLERANCE = 0.05


class Case(NamedTuple):
    """Rows that a model should call `label`, read against `baseline` if there is one."""

    name: str
    label: str
    rows: Dataset
    baseline: Dataset | None = None


class Check(NamedTuple):
    """The share of a case's windows that the old and the new model name rightly.

    `doubt` is the mean probability that the new one gives to other labels.
    """

    case: Case
    old: float
    new: float
    doubt: float

    @property
    def worse(self) -> bool:
        tolerance = _HEALTHY_TOLERANCE if self.case.label == HEALTHY else _FAULT_TOLERANCE
        return self.new < self.old - tolerance

    @property
    def right(self) -> bool:
        return self.new > 0.5


def cases_for(old: Model, lessons: Sequence[Lesson], exemplars: Dataset) -> Iterator[Case]:
    """Each lesson, each class of exemplars, and the faults that a rejected alarm could hide."""
    of_class = {name: exemplars.rows(exemplars.labels == name) for name in old.classes}
    yield from (Case(one.name, one.label, one.replayed, one.baseline) for one in lessons)
    yield from (Case("exemplars", name, rows) for name, rows in of_class.items())

    # Exemplars lack the features that retraining adds. A true fault may have the very values
    # there that a rejected alarm had, and must still be named.
    width = len(old.spec.names())
    for lesson in lessons:
        said = old.classes[mean_probabilities(old, lesson).argmax()]
        if lesson.label == HEALTHY != said and exemplars.spec != old.spec:
            features = of_class[said].features.copy()
            features[:, width:] = np.resize(
                lesson.learned.features[:, width:], features[:, width:].shape
            )
            rows = replace(of_class[said], features=features)
            yield Case(f"exemplars that resemble {lesson.name}", said, rows)


def check(old: Model, new: Model, case: Case) -> Check:
    (before, _), (after, doubt) = _judged(old, case), _judged(new, case)
    return Check(case, before, after, doubt)


def mean_probabilities(model: Model, lesson: Lesson) -> Floats:
    """What `model` makes of the rows that a lesson has for training, shape (classes,)."""
    mean: Floats = _replay(model, lesson.learned, lesson.baseline).mean(axis=0)
    return mean


def _judged(model: Model, case: Case) -> tuple[float, float]:
    probabilities = _replay(model, case.rows, case.baseline)
    agrees = np.array([case.label in (name, without_detail(name)) for name in model.classes])
    right = agrees[probabilities.argmax(axis=1)].mean()
    return float(right), float(probabilities[:, ~agrees].sum(axis=1).mean())


def _replay(model: Model, rows: Dataset, baseline: Dataset | None) -> Floats:
    """Class probabilities as a gateway gives them before it has re-adapted."""
    groups = model.spec.groups
    overlay = None
    if baseline and is_portable(model.spec):
        overlay = model.baseline_overlay(baseline.with_groups(groups).features)
    return model.probabilities(rows.with_groups(groups).features, overlay)
