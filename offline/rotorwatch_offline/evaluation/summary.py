"""Outcomes averaged over tasks and seeds, and laid out as tables of text."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple, TypeVar

from msgspec import Struct

from rotorwatch_offline.evaluation.outcomes import BASELINE, NEW_MACHINE, Outcome

ALL_MACHINES = "all machines"

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)


class Summary(Struct, frozen=True, kw_only=True):
    """One variant in one study of one machine. Each task counts alike.

    Attributes:
        score: The mean of the outcomes' scores.
        seed_deviation: Its standard deviation over seeds, if there are several.
        worst_score: The lowest of any task and seed.
        worst_gain: The least that any of them scored above no adaptation, if that ran too.
        false_alarms: The mean share of healthy windows called faulty.
    """

    study: str
    machine: str
    variant: str
    tasks: int
    score: float
    seed_deviation: float | None
    worst_score: float
    worst_gain: float | None
    false_alarms: float | None
    recall: dict[str, float]


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def grouped(items: Iterable[T], key: Callable[[T], Key]) -> dict[Key, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def summarise(outcomes: Sequence[Outcome]) -> list[Summary]:
    summaries = []
    for study, of_study in grouped(outcomes, lambda one: one.study).items():
        machines = grouped(of_study, lambda one: one.task.machine)
        if study == NEW_MACHINE:
            machines[ALL_MACHINES] = of_study
        for machine, of_machine in machines.items():
            variants = grouped(of_machine, lambda one: one.variant)
            baseline = variants.get(BASELINE, [])
            summaries += [_summary(machine, own, baseline) for own in variants.values()]
    return summaries


def _summary(machine: str, own: list[Outcome], baseline: list[Outcome]) -> Summary:
    to_beat = {(one.task, one.seed): one.score for one in baseline if own is not baseline}
    seeds = [fmean(o.score for o in group) for group in grouped(own, lambda o: o.seed).values()]
    false_alarms = [one.false_alarms for one in own if one.false_alarms is not None]
    classes = sorted({name for one in own for name in one.recall})
    return Summary(
        study=own[0].study,
        machine=machine,
        variant=own[0].variant,
        tasks=len({one.task for one in own}),
        score=fmean(one.score for one in own),
        seed_deviation=stdev(seeds) if len(seeds) > 1 else None,
        worst_score=min(one.score for one in own),
        worst_gain=min(o.score - to_beat[o.task, o.seed] for o in own) if to_beat else None,
        false_alarms=fmean(false_alarms) if false_alarms else None,
        recall={name: fmean(o.recall[name] for o in own if name in o.recall) for name in classes},
    )


def score_table(summaries: Sequence[Summary]) -> Table:
    """A row for each summary of one study."""
    measure = "Recall" if summaries[0].study == NEW_MACHINE else "Accuracy"
    header = ["Machine", "Variant", "Tasks", measure, "Worst task", "Worst gain", "False alarms"]
    rows = [
        [
            one.machine,
            one.variant,
            str(one.tasks),
            percent(one.score)
            + ("" if one.seed_deviation is None else f" ± {100 * one.seed_deviation:.2f}"),
            percent(one.worst_score),
            "-" if one.worst_gain is None else f"{100 * one.worst_gain:+.2f}",
            percent(one.false_alarms),
        ]
        for one in summaries
    ]
    return Table(header, rows)


def recall_table(summaries: Sequence[Summary]) -> Table:
    """A row for each class, and a column for each summary of one study and machine."""
    classes = sorted({name for one in summaries for name in one.recall})
    rows = [[name, *(percent(one.recall.get(name)) for one in summaries)] for name in classes]
    return Table(["Class", *(one.variant for one in summaries)], rows)


def shared_context_notes(outcomes: Sequence[Outcome]) -> list[str]:
    """How far each machine's scored windows are from being independent."""
    notes = []
    sharing = (one for one in outcomes if one.contexts)
    for machine, own in grouped(sharing, lambda one: one.task.machine).items():
        share = sum(one.windows for one in own) / sum(one.contexts or 0 for one in own)
        notes.append(
            f"{machine or 'The machine'}: about {share:.0f} scored windows share each context,"
            " so they are not independent trials."
        )
    return notes


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.2%}"
