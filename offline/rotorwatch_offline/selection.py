"""`auto`: choose the method and the feature groups without target labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.settings import Mjspta, Settings


@dataclass(frozen=True)
class Choice:
    """What to fit. If `adapt` is false, fit `settings` with the target left out."""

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
    """Choose feature groups and, unless `settings` are given, the method.

    Args:
        problem: With the columns of every candidate group.
        columns: Where each group lies, from `FeatureSpec.columns()`.
        machines: The machine of each source domain.
        new_machine: Whether the model is meant for a machine that is not among the sources.
        settings: The method, if the user chose it.
    """
    return Choice(settings or Mjspta(), tuple(columns), len(problem.target) > 0, ())
