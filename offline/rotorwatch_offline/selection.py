"""`auto`: choose the feature groups, the method and whether to adapt, without target labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rotorwatch.adaptation.methods import fit
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.restraint import worth_adapting
from rotorwatch.adaptation.settings import GeAcMsda, Mjspta, NoAdaptation, Settings, method_name
from rotorwatch.adaptation.workspace import prepare
from rotorwatch.arrays import Ints
from rotorwatch.features.groups import GROUPS
from rotorwatch_offline.rehearsal import Rehearsal, plan_rehearsals, recalls

# Smaller differences in mean recall are taken for chance.
_MARGIN = 0.01
# It wins ties, being the better of the two where classes overlap.
_USUAL_METHOD = Mjspta()


@dataclass(frozen=True)
class Choice:
    """What to fit, and why. If `adapt` is false, fit `settings` with the target left out."""

    settings: Settings
    groups: tuple[str, ...]
    adapt: bool
    reasons: tuple[str, ...]


def choose(
    problem: Problem,
    columns: Mapping[str, slice],
    machines: Sequence[str],
    new_machine: bool,
    settings: Settings | None = None,
) -> Choice:
    """Choose feature groups and, unless `settings` are given, the method and whether to adapt.

    Args:
        problem: With the columns of every candidate group.
        columns: Where each group lies, from `FeatureSpec.columns()`.
        machines: The machine of each source domain.
        new_machine: Whether the model is meant for a machine that is not among the sources.
        settings: The method, if the user chose it.
    """
    machine_of_domain = np.unique(machines, return_inverse=True)[1]
    units = machine_of_domain[problem.domains] if new_machine else problem.domains
    rehearsals = plan_rehearsals(problem, units)
    groups, why_groups = _choose_groups(rehearsals, columns, new_machine)
    if not len(problem.target):
        reasons = (why_groups, "There is no target to adapt to.")
        return Choice(settings or _USUAL_METHOD, groups, False, reasons)
    if settings is not None:
        return Choice(settings, groups, not isinstance(settings, NoAdaptation), (why_groups,))
    chosen = _indices(columns, groups)
    settings, adapt, why_method = _choose_method(problem, rehearsals, chosen, new_machine)
    return Choice(settings, groups, adapt, (why_groups, *why_method))


def _choose_groups(
    rehearsals: Sequence[Rehearsal], columns: Mapping[str, slice], new_machine: bool
) -> tuple[tuple[str, ...], str]:
    """The usual groups, unless another set does better in every rehearsal."""
    usual, reason = _usual_groups(tuple(columns), new_machine)
    per_context = tuple(name for name in columns if GROUPS[name].per_context)
    per_window = tuple(name for name in columns if name not in per_context)
    rivals = sorted({tuple(columns), per_context, per_window} - {usual, ()})
    if not rehearsals or not rivals:
        return usual, reason
    to_beat = recalls(rehearsals, NoAdaptation(), _indices(columns, usual))
    if to_beat.max() + _MARGIN >= 1:
        return usual, reason
    scores = {one: recalls(rehearsals, NoAdaptation(), _indices(columns, one)) for one in rivals}
    winners = [one for one in rivals if np.all(scores[one] > to_beat + _MARGIN)]
    if not winners:
        return usual, reason
    best = max(winners, key=lambda one: scores[one].mean())
    return best, (
        f"It reads {', '.join(best)}: leaving out one {_unit(new_machine)} at a time, they scored"
        f" {scores[best].mean():.1%}, against {to_beat.mean():.1%} for {', '.join(usual)}."
    )


def _usual_groups(groups: tuple[str, ...], new_machine: bool) -> tuple[tuple[str, ...], str]:
    if not new_machine:
        return groups, "It reads every feature group: within one machine, they add to each other."
    if crossing := tuple(name for name in groups if GROUPS[name].crosses_machines):
        return crossing, f"It reads only {', '.join(crossing)}, as the target is a new machine."
    return groups, (
        "It reads every feature group, but none of them is known to carry over to a new machine."
        " Doubt this model, and give the speed and the bearing if you can."
    )


def _choose_method(
    problem: Problem, rehearsals: Sequence[Rehearsal], columns: Ints, new_machine: bool
) -> tuple[Settings, bool, tuple[str, ...]]:
    """The method, whether it should adapt, and why."""
    problem = problem.with_columns(columns)
    space = prepare(problem)
    complete = bool(space.held.all())
    found = f"The target seems to hold {space.held.sum()} of the {problem.class_count} classes."
    if not (complete or worth_adapting(problem, space, fit(problem, NoAdaptation()).tensors)):
        why = "It does not adapt: there is little to correct, and the absent classes could suffer."
        return _USUAL_METHOD, False, (found, why)
    if not rehearsals:
        adapt = complete or not new_machine
        why = f"There is no second {_unit(new_machine)} to try the methods on."
        return _USUAL_METHOD, adapt, (found, why, _verdict(_USUAL_METHOD, adapt))

    candidates: tuple[Settings, ...] = (_USUAL_METHOD, GeAcMsda(), NoAdaptation())
    scores = {one: recalls(rehearsals, one, columns, space.held).mean() for one in candidates}
    best: Settings = _USUAL_METHOD
    if scores[GeAcMsda()] > scores[best] + _MARGIN:
        best = GeAcMsda()
    # On a new machine adapting has to show a gain; on a known one, only no loss.
    adapt = bool(scores[best] - scores[NoAdaptation()] > (_MARGIN if new_machine else -_MARGIN))
    table = ", ".join(f"{method_name(one)} {score:.1%}" for one, score in scores.items())
    why = f"Leaving out one {_unit(new_machine)} at a time as such a target: {table}."
    return best, adapt, (found, why, _verdict(best, adapt))


def _verdict(settings: Settings, adapt: bool) -> str:
    if adapt:
        return f"It adapts by {method_name(settings)}."
    return "It does not adapt, as nothing shows that it would gain."


def _indices(columns: Mapping[str, slice], groups: Sequence[str]) -> Ints:
    return np.concatenate([np.arange(columns[name].start, columns[name].stop) for name in groups])


def _unit(new_machine: bool) -> str:
    return "machine" if new_machine else "source"
