"""From a dataset to a bundle, with all that can be chosen without target labels."""

from dataclasses import replace

import msgspec
import numpy as np

from rotorwatch.adaptation.settings import NoAdaptation, Settings
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.labels import HEALTHY
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.fitting import fit_bundle, pose
from rotorwatch_offline.portable import (
    PORTABLE_CLASSES,
    PORTABLE_REASONS,
    PORTABLE_SPEC,
    portable_rows,
)
from rotorwatch_offline.selection import Choice, choose

_NEW_MACHINE = "The target is a machine with no labelled recording, so labels lose their detail."


def train(dataset: Dataset, settings: Settings | None = None, seed: int | None = None) -> Bundle:
    """Learn from the labelled rows and adapt to the others, if there are any and it is safe.

    Args:
        dataset: With every feature group that the model may use.
        settings: The method. None chooses it too.
        seed: Replaces the method's own.
    """
    reasons: tuple[str, ...] = ()
    if _is_for_new_machine(dataset) and (portable := _portable(dataset)):
        dataset, reasons = portable, (_NEW_MACHINE, *PORTABLE_REASONS)
    choice = choice_for(dataset, settings)
    settings = choice.settings if seed is None else seeded(choice.settings, seed)
    return fit_bundle(dataset, replace(choice, settings=settings, reasons=reasons + choice.reasons))


def choice_for(dataset: Dataset, settings: Settings | None = None) -> Choice:
    """The feature groups, whether to adapt and, without `settings`, the method."""
    posed = pose(dataset)
    machines = [machine for machine, _ in posed.domains]
    new_machine = _is_for_new_machine(dataset)
    return choose(posed.problem, dataset.spec.columns(), machines, new_machine, settings)


def seeded(settings: Settings, seed: int) -> Settings:
    if isinstance(settings, NoAdaptation):
        return settings
    return msgspec.structs.replace(settings, seed=seed)


def _is_for_new_machine(dataset: Dataset) -> bool:
    sources = set(dataset.machines[dataset.labelled].tolist())
    targets = set(dataset.machines[~dataset.labelled].tolist())
    # A machine without a name may be any of the others.
    return "" not in sources and bool(targets - {"", *sources})


def _portable(dataset: Dataset) -> Dataset | None:
    """The rows of the shipped model's recipe and the target, if the faults are a bearing's."""
    sources = dataset.rows(dataset.labelled).without_detail()
    labels = np.unique(sources.labels)
    if not (
        set(PORTABLE_SPEC.groups) <= set(dataset.spec.groups)
        and HEALTHY in labels
        and np.isin(labels, PORTABLE_CLASSES).all()
    ):
        return None
    rows = portable_rows(sources.with_groups(PORTABLE_SPEC.groups))
    rows = rows.rows(np.isin(rows.labels, labels))
    target = dataset.rows(~dataset.labelled).with_groups(PORTABLE_SPEC.groups)
    return Dataset.joined([rows, target]) if (rows.labels != HEALTHY).any() else None
