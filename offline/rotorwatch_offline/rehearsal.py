"""Trial runs without target labels: one source, or one whole machine, plays the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars
from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.scatter import evenly_spaced
from rotorwatch.adaptation.settings import Settings
from rotorwatch.arrays import Bools, Floats, Ints

_MAX_REHEARSALS = 3
_MAX_ROWS = 1200


@dataclass(frozen=True)
class Rehearsal:
    """A problem whose target was left out of the sources.

    Attributes:
        truth: (t,) the target's labels.
        classes: For each class of this problem, its number in the whole one.
    """

    problem: Problem
    truth: Ints
    classes: Ints

    def recall(self, settings: Settings, columns: Ints, held: Bools | None) -> float:
        """Mean recall of all classes, after adapting to the rows of the `held` ones, or of all."""
        problem = self.problem.with_columns(columns)
        shown = problem.target if held is None else problem.target[held[self.classes[self.truth]]]
        tensors = fit(replace(problem, target=shown), settings).tensors
        right = probabilities(tensors, problem.target).argmax(axis=1) == self.truth
        return float(np.mean([right[self.truth == one].mean() for one in np.unique(self.truth)]))


def plan_rehearsals(problem: Problem, units: Ints) -> list[Rehearsal]:
    """Leave out a few units in turn, given the (n,) unit of each source row.

    A unit must share two classes with the others, or there is nothing to tell apart.
    """
    sample = choose_exemplars(problem.labels, problem.domains, _MAX_ROWS)
    labels, units = problem.labels[sample], units[sample]
    splits = [units == unit for unit in np.unique(units)]
    splits = [out for out in splits if len(np.intersect1d(labels[out], labels[~out])) > 1]
    chosen = [splits[index] for index in evenly_spaced(len(splits), _MAX_REHEARSALS)]
    return [_rehearsal(problem, sample[~out], sample[out]) for out in chosen]


def recalls(
    rehearsals: Sequence[Rehearsal], settings: Settings, columns: Ints, held: Bools | None = None
) -> Floats:
    return np.array([one.recall(settings, columns, held) for one in rehearsals])


def _rehearsal(problem: Problem, kept: Ints, left_out: Ints) -> Rehearsal:
    classes, labels = np.unique(problem.labels[kept], return_inverse=True)
    domains = np.unique(problem.domains[kept], return_inverse=True)[1]
    left_out = left_out[np.isin(problem.labels[left_out], classes)]
    healthy = next((new for new, old in enumerate(classes) if old == problem.healthy_label), None)
    source, target = problem.source[kept], problem.source[left_out]
    return Rehearsal(
        Problem(source, labels, domains, target, len(classes), healthy),
        np.searchsorted(classes, problem.labels[left_out]),
        classes,
    )
