from dataclasses import replace

import numpy as np

from rotorwatch.adaptation.settings import GeAcMsda, Mjspta
from rotorwatch_offline.selection import Choice, choose
from tests.support.domains import BALANCED, CENTRES, MILD, SEVERE, problem, windows

COLUMNS = {"orders": slice(0, 12), "mmpe": slice(12, 24)}
PUMP, THREE_MACHINES = ["pump"] * 3, ["pump", "fan", "mill"]
EVERY_GROUP = "It reads every feature group: within one machine, they add to each other."


def test_adapts_to_a_target_with_every_class_and_says_why():
    assert choose(problem(windows(shift=SEVERE)[0]), COLUMNS, PUMP, False) == Choice(
        Mjspta(),
        ("orders", "mmpe"),
        True,
        (
            EVERY_GROUP,
            "The target seems to hold 4 of the 4 classes.",
            "Leaving out one source at a time as such a target:"
            " mjspta 100.0%, ge-ac-msda 100.0%, none 100.0%.",
            "It adapts by mjspta.",
        ),
    )


def test_leaves_a_healthy_target_alone():
    choice = choose(problem(windows((100,), MILD)[0]), COLUMNS, PUMP, False)
    assert (choice.adapt, choice.reasons[1]) == (
        False,
        "The target seems to hold 1 of the 4 classes.",
    )


def test_without_a_target_keeps_a_method_that_can_adapt_later():
    choice = choose(problem(windows(())[0]), COLUMNS, PUMP, False)
    assert (choice.settings, choice.adapt) == (Mjspta(), False)


def test_keeps_the_method_that_was_asked_for():
    choice = choose(problem(windows()[0]), COLUMNS, PUMP, False, GeAcMsda(seed=7))
    assert choice == Choice(GeAcMsda(seed=7), ("orders", "mmpe"), True, (EVERY_GROUP,))


def test_adapts_from_one_source_without_a_rehearsal():
    choice = choose(problem(windows(shift=SEVERE)[0], [BALANCED]), COLUMNS, ["pump"], False)
    assert choice.reasons[2:] == (
        "There is no second source to try the methods on.",
        "It adapts by mjspta.",
    )


def test_a_new_machine_gets_the_groups_that_cross_and_adapts_only_for_a_gain():
    posed = problem(windows()[0])
    choice = choose(posed, COLUMNS, THREE_MACHINES, True)
    assert (choice.groups, choice.adapt) == (("orders",), False)

    shifts = np.array(
        [0 * SEVERE, 1.2 * (CENTRES[1] - CENTRES[0]), 1.2 * (CENTRES[3] - CENTRES[2])]
    )
    shifted = replace(posed, source=posed.source + shifts[posed.domains])
    assert choose(shifted, COLUMNS, THREE_MACHINES, True).adapt


def test_warns_when_no_group_crosses_to_a_new_machine():
    choice = choose(problem(windows()[0]), {"mmpe": slice(0, 24)}, THREE_MACHINES, True)
    assert "Doubt this model" in choice.reasons[0]


def test_drops_a_group_that_misleads_on_every_source_left_out():
    posed = problem(windows()[0], [BALANCED] * 2)
    source = posed.source.copy()
    source[:, :4] /= 2
    source[:, 12:] += 50 * np.repeat(np.eye(4), 3, axis=1)[(posed.labels + posed.domains) % 4]
    choice = choose(replace(posed, source=source), COLUMNS, PUMP[:2], False, Mjspta())
    assert choice.groups == ("orders",)
