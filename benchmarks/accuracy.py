"""Accuracy on the public recordings, by the evaluation protocol and with default settings.

python -m benchmarks.accuracy [--data FOLDER] [--skip skada]
"""

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Literal, get_args

import cyclopts

from benchmarks.skada_peers import peer_accuracies
from rotorwatch_offline.cli.console import say, show_table
from rotorwatch_offline.evaluation import summary
from rotorwatch_offline.evaluation.outcomes import CONDITIONS, NEW_MACHINE, Outcome
from rotorwatch_offline.evaluation.protocol import evaluate, split
from rotorwatch_offline.evaluation.studies import Plan
from rotorwatch_offline.evaluation.tasks import CLASS_MIXES, Trial
from rotorwatch_offline.loading import Opened, common_spec, open_entries
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.progress import progress_bar

Extra = Literal["methods", "class-mix", "new-machine", "skada"]

DATA_SETS = ("phm09", "hit-sm", "uestc", "cwru")
ACCURACY_TARGETS = {
    "phm09-spur": 0.986,
    "hit-mfs": 0.993,
    "hit-selfbuilt": 0.993,
    "uestc": 0.997,
    "cwru": 0.997,
}
PAPER_FIGURES = {"ge-ac-msda": 0.9718, "mjspta": 0.9863}
SKADA_MACHINES = ("phm09-spur", "hit-mfs", "hit-selfbuilt")


def main(data: Path = Path("../shared/data"), skip: tuple[Extra, ...] = ()) -> None:
    """Print every figure, then each target beside what was measured.

    Args:
        data: The folder of public recordings.
        skip: Parts to leave out.
    """
    extras = set(get_args(Extra)) - set(skip)
    entries = [entry for name in DATA_SETS for entry in read_manifest(data / name / "manifest.csv")]
    opened = open_entries(entries, progress_bar)
    plan = Plan(
        methods=("auto", *PAPER_FIGURES) if "methods" in extras else ("auto",),
        class_mix="class-mix" in extras,
        new_machine="new-machine" in extras,
    )
    outcomes = evaluate(opened, plan, progress_bar).outcomes
    summaries = summary.summarise(outcomes)
    for study, own in summary.grouped(summaries, lambda one: one.study).items():
        show_table(study.capitalize(), *summary.score_table(own))
    if pooled := [one for one in summaries if one.machine == summary.ALL_MACHINES]:
        show_table("Recall on a new machine", *summary.recall_table(pooled))
    say(*summary.shared_context_notes(outcomes))

    checks = [check for one in summaries for check in _checks(one)]
    if "skada" in extras:
        checks += [_against_skada(machine, opened, outcomes) for machine in SKADA_MACHINES]
    show_table("Targets", ["Test", "Measured", "Target", "Met"], checks)


def _checks(one: summary.Summary) -> list[list[str]]:
    name = f"{one.study}, {one.machine}, {one.variant}"
    false_alarms = _at_most(f"{name}: false alarms", one.false_alarms or 0.0, 0.01)
    if one.study == CONDITIONS and one.variant == "auto":
        return [_at_least(name, one.score, ACCURACY_TARGETS[one.machine])]
    if one.study == CONDITIONS and one.variant in PAPER_FIGURES and one.machine != "phm09-spur":
        return [_at_least(name, one.score, PAPER_FIGURES[one.variant])]
    if one.study in CLASS_MIXES and one.variant == "auto":
        return [_at_least(f"{name}: worst gain", one.worst_gain, -0.01), false_alarms]
    if (one.study, one.machine, one.variant) == (
        NEW_MACHINE,
        summary.ALL_MACHINES,
        "portable with baseline",
    ):
        return [_at_least(name, one.score, 0.96), false_alarms]
    return []


def _against_skada(machine: str, opened: list[Opened], outcomes: list[Outcome]) -> list[str]:
    """In each task skada reads the feature groups that auto chose there."""
    own = [one for one in opened if one.entry.machine == machine]
    halves = split(own, common_spec(own))
    ours = [
        one
        for one in outcomes
        if (one.study, one.task.machine, one.variant) == (CONDITIONS, machine, "auto")
    ]
    errors = defaultdict(list)
    for outcome in progress_bar(ours, f"skada on {machine}", len(ours)):
        trial = Trial.across_conditions(halves, outcome.task, outcome.seed)
        for peer, accuracy in peer_accuracies(trial, outcome.groups).items():
            errors[peer].append(1 - accuracy)
    ranking = sorted((fmean(error), peer) for peer, error in errors.items())
    best = [[peer, summary.percent(error)] for error, peer in ranking[:5]]
    show_table(f"skada's best on {machine}", ["Method", "Error"], best)
    our_error = 1 - fmean(one.score for one in ours)
    return _at_most(f"error against half of skada's best, {machine}", our_error, ranking[0][0] / 2)


def _at_least(name: str, measured: float, target: float) -> list[str]:
    return [
        name,
        f"{measured:.2%}",
        f"at least {target:.2%}",
        "yes" if measured >= target else "NO",
    ]


def _at_most(name: str, measured: float, target: float) -> list[str]:
    return [name, f"{measured:.2%}", f"at most {target:.2%}", "yes" if measured <= target else "NO"]


if __name__ == "__main__":
    cyclopts.run(main)
