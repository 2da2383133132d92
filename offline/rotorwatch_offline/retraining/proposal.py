"""Trains the next model, and says how it compares with the old one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from rotorwatch.errors import InputError
from rotorwatch.model.bundle import Bundle
from rotorwatch.model.inference import Model
from rotorwatch.service.state.export import ExportedSensor
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.fitting import fit_bundle
from rotorwatch_offline.retraining.comparison import Check, cases_for, check
from rotorwatch_offline.retraining.curriculum import curriculum, widened
from rotorwatch_offline.retraining.lessons import gather_lessons
from rotorwatch_offline.selection import Choice


@dataclass(frozen=True)
class Proposal:
    """A new model, which should replace the old one only if no check is `worse`."""

    bundle: Bundle
    checks: list[Check]
    notes: list[str]

    @property
    def shortfall(self) -> tuple[int, int]:
        """How many checks got worse, and how many are not right."""
        return sum(one.worse for one in self.checks), sum(not one.right for one in self.checks)


def propose(
    old: Model, sensors: Sequence[ExportedSensor], skipped: Collection[str] = ()
) -> Proposal:
    """Retrain on the old model's features, or on more if those cannot tell the lessons apart.

    Args:
        old: Gives the method, and exemplars of all that it knows.
        sensors: From one or more exports, oldest first.
        skipped: The ids of alarms not to learn from.
    """
    wide = widened(old.spec)
    lessons, notes = gather_lessons(sensors, wide, skipped)
    if not lessons:
        cause = "the exports hold no usable baseline, and no alarm with feedback"
        raise InputError("\n".join([f"nothing to learn from: {cause}", *notes]))
    exemplars, field = curriculum(old, lessons)
    rows = Dataset.joined([exemplars, field])
    cases = list(cases_for(old, lessons, exemplars))

    def trained_on(groups: tuple[str, ...]) -> Proposal:
        reason = f"Retrained from model {old.version} on {len(lessons)} baselines and alarms."
        new = Model(fit_bundle(rows, Choice(old.bundle.card.settings, groups, False, (reason,))))
        return Proposal(new.bundle, [check(old, new, case) for case in cases], notes)

    # A few waveforms support few columns, so groups are added singly and only while they help.
    best = trained_on(old.spec.groups)
    while best.shortfall > (0, 0):
        groups = best.bundle.card.spec.groups
        wider = [trained_on((*groups, name)) for name in wide.groups if name not in groups]
        if not (better := [one for one in wider if one.shortfall < best.shortfall]):
            break
        best = min(better, key=lambda one: (one.shortfall, sum(c.doubt for c in one.checks)))
    if added := best.bundle.card.spec.groups[len(old.spec.groups) :]:
        notes.append(
            f"The old features cannot tell these cases apart, so the model now also reads"
            f" {', '.join(added)}. It learned those from these sensors alone, and gives a corrected"
            " label to whatever resembles its alarm: use it only on machines like theirs."
        )
    return best
