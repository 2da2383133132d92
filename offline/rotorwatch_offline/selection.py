"""`auto`: choose the method and the feature groups without target labels.

Each question is put to rehearsals in which one source, or one whole machine, plays the target.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars
from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.scatter import evenly_spaced
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, NoAdaptation, Settings, method_name
from rotorwatch.adaptation.workspace import prepare
from rotorwatch.arrays import Floats, Ints
from rotorwatch.features.groups import GROUPS

_MAX_REHEARSALS = 3
_REHEARSAL_ROWS = 1200
# Smaller differences in mean recall are chance.
_MARGIN = 0.01
# The first wins a tie.
_METHODS: tuple[Settings, ...] = (Mjspta(), GeAcMsda())


@dataclass(frozen=True)
class Choice:
    """What to fit, and why. If `adapt` is false, fit `settings` with the target left out."""

    settings: Settings
    groups: tuple[str, ...]
    adapt: bool
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class _Rehearsal:
    """A problem whose target is a source that was left out, and that target's (t,) labels."""

    problem: Problem
    truth: Ints
    classes: Ints

    def recall(self, settings: Settings, columns: Ints, shown: Ints | None = None) -> float:
        """Mean recall of all classes, after adapting to the rows of those `shown`."""
        problem = _with_columns(self.problem, columns)
        seen = problem.target[
            np.isin(self.classes[self.truth], self.classes if shown is None else shown)
        ]
        tensors = fit(replace(problem, target=seen), settings).tensors
        right = probabilities(tensors, problem.target).argmax(axis=1) == self.truth
        return float(np.mean([right[self.truth == one].mean() for one in np.unique(self.truth)]))


def choose(
    problem: Problem,
    columns: Mapping[str, slice],
    machines: Sequence[str],
    new_machine: bool,
    settings: Settings | None = None,
) -> Choice:
    """Choose feature groups, whether to adapt and, unless `settings` are given, the method.

    A method that the user asked for always adapts to a target.

    Args:
        problem: With the columns of every candidate group.
        columns: Where each group lies, from `FeatureSpec.columns()`.
        machines: The machine of each source domain.
        new_machine: Whether the model is meant for a machine that is not among the sources.
        settings: The method, if the user chose it.
    """
    units = np.unique(machines, return_inverse=True)[1] if new_machine else np.arange(len(machines))
    rehearsals = list(_rehearsals(problem, units[problem.domains]))
    groups, why_groups = _choose_groups(rehearsals, columns, new_machine)
    if not len(problem.target):
        return Choice(
            settings or _METHODS[0], groups, False, (why_groups, "There is no target to adapt to.")
        )
    if settings is not None:
        return Choice(settings, groups, not isinstance(settings, NoAdaptation), (why_groups,))
    settings, adapt, why = _choose_method(
        problem, rehearsals, _indices(columns, groups), new_machine
    )
    return Choice(settings, groups, adapt, (why_groups, *why))


def _rehearsals(problem: Problem, units: Ints) -> Iterator[_Rehearsal]:
    """Leave out some of the (n,) units in turn, of those that share two classes with the rest."""
    sample = choose_exemplars(problem.labels, problem.domains, _REHEARSAL_ROWS)
    rows, labels, units = problem.source[sample], problem.labels[sample], units[sample]
    usable = [
        unit
        for unit in np.unique(units)
        if len(np.intersect1d(labels[units == unit], labels[units != unit])) > 1
    ]
    for index in evenly_spaced(len(usable), _MAX_REHEARSALS):
        kept = units != usable[index]
        classes, kept_labels = np.unique(labels[kept], return_inverse=True)
        left_out = ~kept & np.isin(labels, classes)
        domains = np.unique(problem.domains[sample][kept], return_inverse=True)[1]
        yield _Rehearsal(
            Problem(rows[kept], kept_labels, domains, rows[left_out], len(classes)),
            np.searchsorted(classes, labels[left_out]),
            classes,
        )


def _choose_groups(
    rehearsals: Sequence[_Rehearsal], columns: Mapping[str, slice], new_machine: bool
) -> tuple[tuple[str, ...], str]:
    """The usual groups, unless another set does better in every rehearsal."""
    crossing = tuple(name for name in columns if GROUPS[name].crosses_machines)
    usual, reason = tuple(columns), "It reads every feature group"
    if new_machine and crossing:
        usual = crossing
        reason = f"It reads only {', '.join(crossing)}, which means the same on a new machine"
    elif new_machine:
        reason += ", though without speed and bearing geometry none is known to cross machines"
    per_context = tuple(name for name in columns if GROUPS[name].per_context)
    per_window = tuple(name for name in columns if name not in per_context)
    rivals = [
        one
        for one in dict.fromkeys([tuple(columns), per_context, per_window])
        if one and one != usual
    ]
    if not rehearsals or not rivals:
        return usual, f"{reason}."

    def recalls(groups: tuple[str, ...]) -> Floats:
        return _recalls(rehearsals, NoAdaptation(), _indices(columns, groups))

    to_beat = recalls(usual)
    scores = {one: recalls(one) for one in rivals if to_beat.max() < 1 - _MARGIN}
    winners = [one for one in scores if np.all(scores[one] > to_beat + _MARGIN)]
    if not winners:
        return usual, f"{reason}: no other set did better on every {_unit(new_machine)} left out."
    best = max(winners, key=lambda one: scores[one].mean())
    return best, (
        f"It reads {', '.join(best)}: leaving out one {_unit(new_machine)} at a time, they scored"
        f" {scores[best].mean():.1%}, against {to_beat.mean():.1%} for {', '.join(usual)}."
    )


def _choose_method(
    problem: Problem, rehearsals: Sequence[_Rehearsal], columns: Ints, new_machine: bool
) -> tuple[Settings, bool, tuple[str, ...]]:
    """The method, whether it should adapt, and why."""
    held, corrected = _read_target(_with_columns(problem, columns))
    partial = len(held) < problem.class_count
    found = f"The target seems to hold {len(held)} of the {problem.class_count} classes."
    if partial and corrected < _MARGIN:
        why = (
            "It does not adapt: that would change no verdict there, and may cost the other classes."
        )
        return _METHODS[0], False, (found, why)
    if not rehearsals:
        adapt = not (partial and new_machine)
        verdict = (
            f"It adapts by {method_name(_METHODS[0])}, untried" if adapt else "It does not adapt"
        )
        why = f"{verdict}: there is no second {_unit(new_machine)} to try the methods on."
        return _METHODS[0], adapt, (found, why)

    scores = {
        one: float(_recalls(rehearsals, one, columns, held).mean())
        for one in (*_METHODS, NoAdaptation())
    }
    best = max(_METHODS, key=lambda one: scores[one] + _MARGIN * (one is _METHODS[0]))
    # Where adapting is risky it has to show a gain; elsewhere, only no loss.
    needed = _MARGIN if partial or new_machine else -_MARGIN
    adapt = scores[best] - scores[NoAdaptation()] > needed
    table = ", ".join(f"{method_name(one)} {score:.1%}" for one, score in scores.items())
    return (
        best,
        adapt,
        (
            found,
            f"Leaving out one {_unit(new_machine)} at a time, with those classes unlabelled: {table}.",
            f"It adapts by {method_name(best)}."
            if adapt
            else "It does not adapt, as that showed no gain.",
        ),
    )


def _read_target(problem: Problem) -> tuple[Ints, float]:
    """The classes that the target holds, and the share of rows that adapting would relabel."""
    space = prepare(problem)
    matched = space.first_labels[: space.unlabelled]
    tensors = fit(problem, NoAdaptation()).tensors
    unadapted = probabilities(tensors, problem.target).argmax(axis=1)
    return np.flatnonzero(space.held), float(np.mean((matched >= 0) & (matched != unadapted)))


def _recalls(
    rehearsals: Sequence[_Rehearsal], settings: Settings, columns: Ints, shown: Ints | None = None
) -> Floats:
    return np.array([one.recall(settings, columns, shown) for one in rehearsals])


def _with_columns(problem: Problem, columns: Ints) -> Problem:
    anchors = None if problem.anchors is None else problem.anchors[:, columns]
    return replace(
        problem,
        source=problem.source[:, columns],
        target=problem.target[:, columns],
        anchors=anchors,
    )


def _indices(columns: Mapping[str, slice], groups: Sequence[str]) -> Ints:
    return np.concatenate([np.arange(columns[name].start, columns[name].stop) for name in groups])


def _unit(new_machine: bool) -> str:
    return "machine" if new_machine else "source"
