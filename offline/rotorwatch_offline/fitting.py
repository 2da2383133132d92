"""Fits one method to a dataset, and packs the result as a bundle."""

from dataclasses import dataclass
from importlib.metadata import version

import msgspec
import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars
from rotorwatch.adaptation.problem import Problem
from rotorwatch.arrays import Ints
from rotorwatch.errors import InputError
from rotorwatch.model.bundle import Bundle, Exemplars, ModelCard
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.estimators import TARGET, classifier_for, pose_problem
from rotorwatch_offline.export import export_graph
from rotorwatch_offline.provenance import Provenance, Source
from rotorwatch_offline.selection import Choice


def fit_bundle(dataset: Dataset, choice: Choice) -> Bundle:
    """Fit exactly `choice`, and export it."""
    dataset = dataset.with_groups(choice.groups)
    used = dataset if choice.adapt else dataset.rows(dataset.labelled)
    posed = pose(used)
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
class Posed:
    """A dataset in the methods' terms. A source domain is a machine and one of its conditions."""

    problem: Problem
    classes: tuple[str, ...]
    domains: list[tuple[str, str]]
    sample_domain: Ints


def pose(dataset: Dataset) -> Posed:
    sources = dataset.rows(dataset.labelled)
    if len(labels := np.unique(sources.labels)) < 2:
        found = f"all are {labels[0]}" if len(labels) else "none has a label"
        raise InputError(f"training needs recordings with at least two labels, but {found}")
    pairs = list(zip(sources.machines.tolist(), sources.domains.tolist(), strict=True))
    numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
    sample_domain = np.full(len(dataset), TARGET)
    sample_domain[dataset.labelled] = [numbers[pair] for pair in pairs]
    problem, classes, _ = pose_problem(dataset.features, dataset.labels, sample_domain)
    return Posed(problem, tuple(classes.tolist()), list(numbers), sample_domain)
