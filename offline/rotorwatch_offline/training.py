"""From a dataset to a bundle."""

from dataclasses import dataclass
from importlib.metadata import version

import msgspec
import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.settings import Settings
from rotorwatch.arrays import Ints
from rotorwatch.errors import InputError
from rotorwatch.model.bundle import Bundle, Exemplars, ModelCard
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.estimators import TARGET, classifier_for, pose_problem
from rotorwatch_offline.export import export_graph
from rotorwatch_offline.provenance import Provenance, Source
from rotorwatch_offline.selection import Choice, choose


def train(dataset: Dataset, settings: Settings | None = None) -> Bundle:
    """Learn from the labelled rows and adapt to the others, if there are any and it is safe.

    Args:
        dataset: With every feature group that the model may use.
        settings: The method. None chooses it too.
    """
    return fit_bundle(dataset, choice_for(dataset, settings))


def choice_for(dataset: Dataset, settings: Settings | None = None) -> Choice:
    """What `train` would fit, and why."""
    posed = _pose(dataset)
    machines = [machine for machine, _ in posed.domains]
    targets = set(dataset.machines[~dataset.labelled].tolist())
    # A machine without a name may be any of the others.
    new_machine = all(machines) and bool(targets - {"", *machines})
    return choose(posed.problem, dataset.spec.columns(), machines, new_machine, settings)


def fit_bundle(dataset: Dataset, choice: Choice) -> Bundle:
    """Fit exactly `choice`, and export it."""
    dataset = dataset.with_groups(choice.groups)
    used = dataset if choice.adapt else dataset.rows(dataset.labelled)
    posed = _pose(used)
    problem = posed.problem
    classifier = classifier_for(choice.settings)
    classifier.fit(used.features, used.labels, posed.sample_domain)

    sources = zip(
        posed.domains, np.bincount(problem.domains), classifier.source_weights_, strict=True
    )
    provenance = Provenance(
        trainer=f"rotorwatch {version('rotorwatch')}",
        sources=[Source(*names, int(windows), float(weight)) for names, windows, weight in sources],
        target_windows=len(problem.target),
        target_class_mix=dict(zip(posed.classes, classifier.class_mix_.tolist(), strict=True)),
        reasons=choice.reasons,
    )
    card = ModelCard(
        spec=dataset.spec,
        classes=posed.classes,
        settings=choice.settings,
        provenance=msgspec.to_builtins(provenance),
    )
    kept = choose_exemplars(problem.labels, problem.domains)
    names = tuple(source.name for source in provenance.sources)
    exemplars = Exemplars(problem.source[kept], problem.labels[kept], problem.domains[kept], names)
    return Bundle(card, export_graph(classifier, dataset.features), classifier.tensors_, exemplars)


@dataclass(frozen=True)
class _Posed:
    """A dataset in the methods' terms. A source domain is a machine and one of its conditions."""

    problem: Problem
    classes: tuple[str, ...]
    domains: list[tuple[str, str]]
    sample_domain: Ints


def _pose(dataset: Dataset) -> _Posed:
    sources = dataset.rows(dataset.labelled)
    if len(labels := np.unique(sources.labels)) < 2:
        found = f"all are {labels[0]}" if len(labels) else "none has a label"
        raise InputError(f"training needs recordings with at least two labels, but {found}")
    pairs = list(zip(sources.machines.tolist(), sources.domains.tolist(), strict=True))
    numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
    sample_domain = np.full(len(dataset), TARGET)
    sample_domain[dataset.labelled] = [numbers[pair] for pair in pairs]
    problem, classes, _ = pose_problem(dataset.features, dataset.labels, sample_domain)
    return _Posed(problem, tuple(classes.tolist()), list(numbers), sample_domain)
