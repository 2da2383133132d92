"""An evaluation as one self-contained HTML file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from htpy import Node

from rotorwatch.report import blocks
from rotorwatch.report.charts import scatter
from rotorwatch.report.document import write_report
from rotorwatch_offline.evaluation.embedding import Embedding
from rotorwatch_offline.evaluation.outcomes import (
    ABLATIONS,
    BASELINE,
    CONDITIONS,
    NEAR_PAPER,
    NEW_MACHINE,
    Outcome,
)
from rotorwatch_offline.evaluation.protocol import Evaluation
from rotorwatch_offline.evaluation.summary import (
    Summary,
    grouped,
    percent,
    recall_table,
    score_table,
    shared_context_notes,
    summarise,
)

_PROTOCOL = (
    "Each model adapts to the first half of the target's recordings, shuffled and without labels."
    " Each window of the second half is then classified by itself, through the exported ONNX graph."
    " Worst gain is the least that any task scored above no adaptation, in points. False alarms"
    " are healthy windows called faulty."
)
_EXPLANATIONS = {
    CONDITIONS: "Another speed or load of the same machine.",
    ABLATIONS: "Each method less one part, on the same features and always adapting.",
    NEAR_PAPER: "Entropy features alone, with each paper's parameters.",
    NEW_MACHINE: (
        "A machine left out of training. Recall is the mean over healthy, inner race and outer"
        " race. Portable is the shipped model's recipe, which sees no target; its baseline is the"
        " first half of the machine's healthy recordings."
    ),
}
_CLASS_MIX = "The model adapts to this class mix, and is scored on all classes."


def write_evaluation_report(path: Path, evaluation: Evaluation) -> None:
    notes = [_PROTOCOL, *shared_context_notes(evaluation.outcomes), *evaluation.notes]
    studies = grouped(summarise(evaluation.outcomes), lambda one: one.study)
    content = [
        *(_study(study, summaries) for study, summaries in studies.items()),
        blocks.section("Tasks", list(_tasks(evaluation))),
        blocks.section("How it was measured", [blocks.paragraph(note) for note in notes]),
    ]
    write_report(path, "Evaluation", content)


def _study(study: str, summaries: Sequence[Summary]) -> Node:
    recalls = [
        blocks.details(f"Recall by class: {machine or 'all'}", blocks.table(*recall_table(own)))
        for machine, own in grouped(summaries, lambda one: one.machine).items()
    ]
    return blocks.section(
        study.capitalize(),
        blocks.paragraph(_EXPLANATIONS.get(study, _CLASS_MIX)),
        blocks.table(*score_table(summaries)),
        recalls,
    )


def _tasks(evaluation: Evaluation) -> Iterator[Node]:
    """Each task in detail, with its first seed."""
    shown = (o for o in evaluation.outcomes if o.seed == 0 and o.study in (CONDITIONS, NEW_MACHINE))
    embeddings = grouped(evaluation.embeddings, lambda one: (one.task, one.variant))
    for task, outcomes in grouped(shown, lambda one: one.task).items():
        scores = ", ".join(f"{one.variant} {percent(one.score)}" for one in outcomes)
        place = f"{task.machine}: " if task.machine not in ("", task.target) else ""
        parts = [_outcome(one, embeddings[task, one.variant]) for one in outcomes]
        yield blocks.details(f"{place}{task.name} ({scores})", parts)


def _outcome(outcome: Outcome, embeddings: list[Embedding]) -> Node:
    figures = [blocks.confusion_matrix("Windows", outcome.classes, outcome.confusion)]
    if outcome.adapted and outcome.variant != BASELINE:
        figures.append(blocks.bars("Source weights", outcome.source_weights))
    for one in embeddings:
        figures += [
            scatter("Before: the features' main components", one.before, one.labels, one.is_target),
            scatter("After: the model's projection", one.after, one.labels, one.is_target),
        ]
    facts = {
        "Variant": outcome.variant,
        "Score": percent(outcome.score),
        "Method": outcome.method,
        "Features": ", ".join(outcome.groups),
    }
    return [blocks.facts(facts), blocks.paragraph(" ".join(outcome.reasons)), blocks.grid(figures)]
