"""The models that each study trains in one trial."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from rotorwatch.adaptation import settings as papers
from rotorwatch.adaptation.settings import METHODS, NoAdaptation, Settings
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.inference import Model
from rotorwatch.model.labels import HEALTHY
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.evaluation.embedding import Embedding, embedding_of
from rotorwatch_offline.evaluation.outcomes import (
    ABLATIONS,
    BASELINE,
    CONDITIONS,
    NEAR_PAPER,
    NEW_MACHINE,
    Outcome,
    score,
)
from rotorwatch_offline.evaluation.tasks import CLASS_MIXES, Trial
from rotorwatch_offline.fitting import fit_bundle
from rotorwatch_offline.portable import PORTABLE_CLASSES, train_portable
from rotorwatch_offline.selection import Choice
from rotorwatch_offline.training import choice_for, seeded, train


@dataclass(frozen=True)
class Plan:
    """What to evaluate. Transfer between each machine's conditions always runs.

    Attributes:
        methods: "auto" or keys of `METHODS`, each as `train` runs it, beside no adaptation.
        seeds: How often each task is repeated.
        ablations: Each paper's method less each of its parts.
        near_paper: Each method with MMPE alone and its paper's parameters.
        class_mix: Targets that are healthy only, 95% healthy, and of one fault.
        new_machine: Each machine left out of training in turn.
        embeddings: Keep points for the report's plots.
    """

    methods: tuple[str, ...] = ("auto",)
    seeds: int = 1
    ablations: bool = False
    near_paper: bool = False
    class_mix: bool = False
    new_machine: bool = False
    embeddings: bool = False


def study_conditions(trial: Trial, plan: Plan, turn: int) -> list[Outcome | Embedding]:
    """All that `plan` asks of one machine's task. `turn` picks a one-fault target's fault."""
    found: list[Outcome | Embedding] = []
    for variant, bundle in _trained(trial, plan):
        found.append(score(CONDITIONS, variant, trial, bundle))
        if plan.embeddings and trial.seed == 0 and variant != BASELINE:
            found.append(embedding_of(variant, trial, bundle))
    if plan.ablations:
        found += _ablations(trial)
    if plan.near_paper:
        found += _near_paper(trial)
    for mix, narrowed in CLASS_MIXES.items() if plan.class_mix else ():
        skewed = replace(trial, target=narrowed(trial.target, turn))
        if len(skewed.target):
            found += [score(mix, name, skewed, bundle) for name, bundle in _trained(skewed, plan)]
    return found


def study_new_machine(trial: Trial, plan: Plan) -> list[Outcome | Embedding]:
    """The shipped model's recipe without and with a baseline, and `train` given the target."""
    sources, target, test = map(_bearing_rows, (trial.sources, trial.target, trial.test))
    trial = replace(trial, sources=sources, target=target, test=test)
    portable = train_portable(sources)
    found: list[Outcome | Embedding] = [score(NEW_MACHINE, "portable", trial, portable)]
    if len(healthy := target.rows(target.labels == HEALTHY)):
        baseline = healthy.with_groups(portable.card.spec.groups).features
        overlay = Model(portable).baseline_overlay(baseline)
        found.append(score(NEW_MACHINE, "portable with baseline", trial, portable, overlay))
    return found + [
        score(NEW_MACHINE, name, trial, bundle) for name, bundle in _trained(trial, plan)
    ]


def _trained(trial: Trial, plan: Plan) -> Iterator[tuple[str, Bundle]]:
    rows = trial.training_rows()
    variants = {BASELINE: NoAdaptation()} | {name: METHODS.get(name) for name in plan.methods}
    for variant, settings in variants.items():
        yield variant, train(rows, settings, trial.seed)


def _ablations(trial: Trial) -> Iterator[Outcome]:
    """Every variant reads the groups chosen for the whole method, and has to adapt."""
    for method, ablations in papers.ABLATIONS.items():
        groups = choice_for(trial.training_rows(), METHODS[method]).groups
        for name, settings in ({"whole": METHODS[method]} | ablations).items():
            bundle = _fit_as_told(trial, settings, groups)
            yield score(ABLATIONS, f"{method}: {name}", trial, bundle)


def _near_paper(trial: Trial) -> Iterator[Outcome]:
    """On several channels, also the ablation that replaces MMPE by one channel's MPE."""
    trials = {"MMPE": trial}
    if (trial.sources.spec.channels or 1) > 1:
        sources, target, test = map(_first_mpe, (trial.sources, trial.target, trial.test))
        trials["MPE of one channel"] = replace(trial, sources=sources, target=target, test=test)
    for method, settings in papers.NEAR_PAPER.items():
        for features, one in trials.items():
            bundle = _fit_as_told(one, settings, ("mmpe",))
            yield score(NEAR_PAPER, f"{method}: {features}", one, bundle)


def _fit_as_told(trial: Trial, settings: Settings, groups: tuple[str, ...]) -> Bundle:
    choice = Choice(seeded(settings, trial.seed), groups, adapt=True, reasons=())
    return fit_bundle(trial.training_rows(), choice)


def _first_mpe(dataset: Dataset) -> Dataset:
    mmpe = dataset.with_groups(["mmpe"])
    _pooled, first, *_ = np.hsplit(mmpe.features, len(mmpe.spec.views("mmpe")))
    return replace(mmpe, spec=msgspec.structs.replace(mmpe.spec, channels=1), features=first)


def _bearing_rows(dataset: Dataset) -> Dataset:
    plain = dataset.without_detail()
    return plain.rows(np.isin(plain.labels, PORTABLE_CLASSES))
