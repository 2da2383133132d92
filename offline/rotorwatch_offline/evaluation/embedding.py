"""Sources and target on a plane, before and after a model's projection."""

import numpy as np
from msgspec import Struct
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from rotorwatch.adaptation.inference import embed, target_shift
from rotorwatch.arrays import Bools, Floats
from rotorwatch.model.bundle import Bundle
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.evaluation.tasks import Task, Trial

_POINTS_A_SIDE = 300


class Embedding(Struct, frozen=True, eq=False):
    """The first two principal components of the same rows, each of shape (n, 2)."""

    variant: str
    task: Task
    before: Floats
    after: Floats
    labels: list[str]
    is_target: Bools


def embedding_of(variant: str, trial: Trial, bundle: Bundle) -> Embedding:
    groups = bundle.card.spec.groups
    sources, test = (_thinned(side).with_groups(groups) for side in (trial.sources, trial.test))
    both = Dataset.joined([sources, test])
    known = bundle.exemplars
    shift = target_shift(bundle.tensors, known.features, known.labels)
    projected = [
        embed(bundle.tensors, sources.features + shift, source=True),
        embed(bundle.tensors, test.features),
    ]
    return Embedding(
        variant,
        trial.task,
        before=_plane(scale(both.features.astype(float))),
        after=_plane(np.vstack(projected)),
        labels=both.labels.tolist(),
        is_target=np.arange(len(both)) >= len(sources),
    )


def _thinned(dataset: Dataset) -> Dataset:
    return dataset.rows(np.arange(0, len(dataset), 1 + len(dataset) // _POINTS_A_SIDE))


def _plane(rows: Floats) -> Floats:
    # Two classes may be projected onto a line.
    wide_enough = np.pad(rows, [(0, 0), (0, 1)])
    points: Floats = PCA(2, random_state=0).fit_transform(wide_enough)
    return points
