"""The rows that a new model is trained on: the old one's exemplars, and the lessons."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from rotorwatch.features.groups import GROUPS
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.retraining.comparison import mean_probabilities
from rotorwatch_offline.retraining.lessons import Lesson

FIELD = "field"
# Between them they show what is not a bearing's line: shaft faults, gear faults and roughness.
# Not `modulation`: race faults move it far, and would be taken for whatever was learned from it.
_WIDER_GROUPS = ("shape", "impulsiveness", "shaft")


def widened(spec: FeatureSpec) -> FeatureSpec:
    """`spec` and further groups, which ask nothing more of a sensor."""
    met = {need for name in spec.groups for need in GROUPS[name].needs}
    more = [name for name in _WIDER_GROUPS if met.issuperset(GROUPS[name].needs)]
    return msgspec.structs.replace(spec, groups=tuple(dict.fromkeys([*spec.groups, *more])))


def curriculum(old: Model, lessons: Sequence[Lesson]) -> tuple[Dataset, Dataset]:
    """The exemplars and the field's rows, both with the columns of the lessons."""
    known = _exemplars(old.bundle)
    # A label's lessons together weigh as much as a class of exemplars, and each the same.
    class_size = len(known) // len(old.classes)
    labels = [_class_for(lesson, old) for lesson in lessons]
    field = []
    for lesson, label in zip(lessons, labels, strict=True):
        rows = lesson.learned.features
        count = max(len(rows), class_size // labels.count(label))
        repeated = np.resize(rows, (count, rows.shape[1]))
        field.append(Dataset.uniform(lesson.learned.spec, repeated, label, FIELD, ""))
    mistakes = [_mistakes(lesson, old) for lesson in lessons]
    return _completed(known, field, mistakes), Dataset.joined(field)


def _exemplars(bundle: Bundle) -> Dataset:
    exemplars = bundle.exemplars
    return Dataset(
        bundle.card.spec,
        exemplars.features,
        labels=np.array(bundle.card.classes)[exemplars.labels],
        domains=np.array(exemplars.domain_names)[exemplars.domains],
        machines=np.full(len(exemplars.labels), ""),
    )


def _class_for(lesson: Lesson, old: Model) -> str:
    """`outer_race` joins the likeliest `outer_race:size`, where the model has only such classes."""
    kinds = [name for name in old.classes if without_detail(name) == lesson.label]
    if lesson.label in old.classes or not kinds:
        return lesson.label
    likelihood = mean_probabilities(old, lesson)
    return max(kinds, key=lambda name: likelihood[old.classes.index(name)])


def _mistakes(lesson: Lesson, old: Model) -> set[str]:
    """The classes that the lesson must be told apart from."""
    said = old.classes[mean_probabilities(old, lesson).argmax()]
    return {said, HEALTHY} - {lesson.label}


def _completed(known: Dataset, field: list[Dataset], mistakes: list[set[str]]) -> Dataset:
    """The exemplars, with any columns that they lack drawn at random from the field's rows.

    Those columns then say nothing about an old class, except that it is not a lesson that was
    mistaken for it.
    """
    random = np.random.default_rng(0)
    width = known.features.shape[1]
    added = np.empty((len(known), field[0].features.shape[1] - width), np.float32)
    for name in np.unique(known.labels):
        donors = [rows for rows, apart in zip(field, mistakes, strict=True) if name not in apart]
        own = known.labels == name
        added[own] = random.choice(Dataset.joined(donors or field).features[:, width:], own.sum())
    return replace(known, spec=field[0].spec, features=np.hstack([known.features, added]))
