"""What is trained on and what is scored. The target's labels stop here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from msgspec import Struct

from rotorwatch.model.labels import HEALTHY
from rotorwatch_offline.dataset import Dataset, Texts
from rotorwatch_offline.evaluation.halves import Halves


class Task(Struct, frozen=True):
    """A transfer from `sources` to `target`: conditions of `machine`, or else whole machines."""

    machine: str
    target: str
    sources: tuple[str, ...]

    @property
    def name(self) -> str:
        return f"{', '.join(self.sources)} → {self.target}"


def condition_tasks(machine: str, conditions: Sequence[str]) -> list[Task]:
    """Each condition from all the others; with four conditions, also from each pair of them.

    >>> [len(condition_tasks("pump", "abcde"[:count])) for count in range(1, 6)]
    [0, 2, 3, 16, 5]
    """
    tasks = []
    for target in conditions:
        others = tuple(condition for condition in conditions if condition != target)
        pairs = combinations(others, 2) if len(conditions) == 4 else ()
        tasks += [Task(machine, target, sources) for sources in (others, *pairs) if sources]
    return tasks


@dataclass(frozen=True)
class Trial:
    """One task with one seed. `target` and `test` come from different halves of the recordings."""

    task: Task
    seed: int
    sources: Dataset
    target: Dataset
    test: Dataset

    @classmethod
    def across_conditions(cls, halves: Halves, task: Task, seed: int) -> "Trial":
        return cls._split_by(lambda rows: rows.domains, halves, task, seed)

    @classmethod
    def across_machines(cls, halves: Halves, task: Task, seed: int) -> "Trial":
        return cls._split_by(lambda rows: rows.machines, halves, task, seed)

    @classmethod
    def _split_by(
        cls, names: Callable[[Dataset], Texts], halves: Halves, task: Task, seed: int
    ) -> "Trial":
        return cls(
            task,
            seed,
            sources=halves.whole.rows(np.isin(names(halves.whole), task.sources)),
            target=halves.first.rows(names(halves.first) == task.target),
            test=halves.second.rows(names(halves.second) == task.target),
        )

    def training_rows(self) -> Dataset:
        """All that a method may see: the sources, and the target unlabelled and shuffled."""
        order = np.random.default_rng(self.seed).permutation(len(self.target))
        return Dataset.joined([self.sources, self.target.rows(order).without_labels()])


def healthy_only(target: Dataset, turn: int) -> Dataset:
    return target.rows(target.labels == HEALTHY)


def mostly_healthy(target: Dataset, turn: int) -> Dataset:
    """All healthy rows, and one random faulty row for every 19 of them."""
    healthy = np.flatnonzero(target.labels == HEALTHY)
    faulty = np.random.default_rng(turn).permutation(np.flatnonzero(target.labels != HEALTHY))
    return target.rows(np.concatenate([healthy, faulty[: -(-len(healthy) // 19)]]))


def one_fault(target: Dataset, turn: int) -> Dataset:
    """The rows of one fault: each in its `turn`."""
    faults = np.setdiff1d(target.labels, [HEALTHY])
    chosen = np.roll(faults, -turn)[:1]
    return target.rows(np.isin(target.labels, chosen))


CLASS_MIXES: dict[str, Callable[[Dataset, int], Dataset]] = {
    "healthy only": healthy_only,
    "95% healthy": mostly_healthy,
    "one fault": one_fault,
}
