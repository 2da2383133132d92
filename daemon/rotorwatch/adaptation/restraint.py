"""When to leave a model alone."""

import numpy as np

from rotorwatch.adaptation.inference import probabilities
from rotorwatch.adaptation.problem import Problem
from rotorwatch.adaptation.scatter import memberships
from rotorwatch.adaptation.workspace import Workspace
from rotorwatch.arrays import Tensors

# The shares of a class's windows that may be misread when it is the only one in the target.
_TOLERATED_ERRORS = 0.1
_TOLERATED_FALSE_ALARMS = 0.01


def worth_adapting(problem: Problem, space: Workspace, unadapted: Tensors) -> bool:
    """Whether the `unadapted` model misreads enough of the target to be worth changing.

    A class that follows the target can take ground from a neighbour that the target lacks, and
    nothing would show it. So the more classes are absent, the more errors it takes; with all of
    them present, it takes none.
    """
    rows = problem.all_target_rows()
    matched = space.first_labels[: len(rows)]
    misread = probabilities(unadapted, rows).argmax(axis=1) != matched
    errors = memberships(matched, space.class_count) @ misread
    healthy = np.arange(space.class_count) == problem.healthy_label
    absent_share = np.sum(~space.held) / max(space.class_count - 1, 1)
    tolerated = absent_share * np.where(healthy, _TOLERATED_FALSE_ALARMS, _TOLERATED_ERRORS)
    return bool(np.any(space.held & (errors >= tolerated)))
