"""Runs the studies of a plan on labelled recordings, in parallel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from joblib import Parallel, delayed

from rotorwatch.errors import InputError
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.labels import HEALTHY, without_detail
from rotorwatch_offline.evaluation.embedding import Embedding
from rotorwatch_offline.evaluation.halves import Halves
from rotorwatch_offline.evaluation.outcomes import Outcome
from rotorwatch_offline.evaluation.studies import Plan, study_conditions, study_new_machine
from rotorwatch_offline.evaluation.tasks import Task, Trial, condition_tasks
from rotorwatch_offline.loading import Opened, common_spec
from rotorwatch_offline.portable import PORTABLE_CLASSES, PORTABLE_SPEC
from rotorwatch_offline.progress import Progress, silent

Job: TypeAlias = Callable[[], list[Outcome | Embedding]]


@dataclass(frozen=True)
class Evaluation:
    """All that was found. `notes` say what was left out, and why."""

    outcomes: list[Outcome]
    embeddings: list[Embedding]
    notes: list[str]


def evaluate(opened: Sequence[Opened], plan: Plan, progress: Progress = silent) -> Evaluation:
    """Features are computed here, and the tasks wherever `joblib.parallel_config` says."""
    labelled = [one for one in opened if one.entry.label]
    notes = []
    if unlabelled := len(opened) - len(labelled):
        notes.append(f"{unlabelled} recording(s) without a label cannot be scored, and are unused.")
    jobs = list(_condition_jobs(labelled, plan, progress, notes))
    if plan.new_machine:
        jobs += _new_machine_jobs(labelled, plan, progress, notes)
    if not jobs:
        raise InputError(
            "nothing to evaluate: it takes one machine with two labels in each of two domains,"
            " or --new-machine and two machines with bearing faults, speed and geometry"
        )
    results = Parallel(return_as="generator")(delayed(job)() for job in jobs)
    found = [one for result in progress(results, "Running tasks", len(jobs)) for one in result]
    return Evaluation(
        [one for one in found if isinstance(one, Outcome)],
        [one for one in found if isinstance(one, Embedding)],
        notes,
    )


def split(opened: Sequence[Opened], spec: FeatureSpec, progress: Progress = silent) -> Halves:
    steps = progress(opened, "Computing features", len(opened))
    return Halves.joined([Halves.of(one, spec) for one in steps])


def _condition_jobs(
    opened: Sequence[Opened], plan: Plan, progress: Progress, notes: list[str]
) -> Iterator[Job]:
    for machine in dict.fromkeys(one.entry.machine for one in opened):
        own = [one for one in opened if one.entry.machine == machine]
        tasks = condition_tasks(machine, list(dict.fromkeys(one.entry.domain for one in own)))
        if not tasks:
            notes.append(f"{machine or 'The machine'} has one domain only, so no task of its own.")
        for task in list(tasks):
            if len({one.entry.label for one in own if one.entry.domain in task.sources}) < 2:
                notes.append(f"Skipped {task.name}: its sources hold one label only.")
                tasks.remove(task)
        if tasks:
            halves = split(own, common_spec(own), progress)
            for number, task in enumerate(tasks):
                for seed in range(plan.seeds):
                    yield partial(_across_conditions, halves, task, seed, plan, number + seed)


def _new_machine_jobs(
    opened: Sequence[Opened], plan: Plan, progress: Progress, notes: list[str]
) -> Iterator[Job]:
    usable = [
        one
        for one in opened
        if _plain_label(one) in PORTABLE_CLASSES and one.groups() >= set(PORTABLE_SPEC.groups)
    ]
    with_race_fault = [one.entry.machine for one in usable if _plain_label(one).endswith("_race")]
    with_healthy = {one.entry.machine for one in usable if _plain_label(one) == HEALTHY}
    machines = [name for name in dict.fromkeys(with_race_fault) if name in with_healthy]
    if len(machines) < 2:
        notes.append(
            "No machine was left out: that takes two, each with healthy and race-fault"
            " recordings, speed and bearing geometry."
        )
        return
    usable = [one for one in usable if one.entry.machine in machines]
    halves = split(usable, PORTABLE_SPEC, progress)
    for machine in machines:
        task = Task(machine, machine, tuple(other for other in machines if other != machine))
        for seed in range(plan.seeds):
            yield partial(_across_machines, halves, task, seed, plan)


def _plain_label(opened: Opened) -> str:
    return without_detail(opened.entry.label or "")


def _across_conditions(
    halves: Halves, task: Task, seed: int, plan: Plan, turn: int
) -> list[Outcome | Embedding]:
    return study_conditions(Trial.across_conditions(halves, task, seed), plan, turn)


def _across_machines(
    halves: Halves, task: Task, seed: int, plan: Plan
) -> list[Outcome | Embedding]:
    return study_new_machine(Trial.across_machines(halves, task, seed), plan)
