"""`rotorwatch evaluate`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from cyclopts import Parameter
from cyclopts.validators import Number

from rotorwatch.errors import InputError

if TYPE_CHECKING:
    from rotorwatch_offline.evaluation.protocol import Evaluation

Flag: TypeAlias = Annotated[bool, Parameter(negative=())]
Methods: TypeAlias = Annotated[
    tuple[Literal["auto", "ge-ac-msda", "mjspta"], ...], Parameter(negative=())
]


def evaluate(
    manifests: list[Path],
    /,
    *,
    json: Flag = False,
    report: Path | None = None,
    method: Methods = ("auto",),
    seeds: Annotated[int, Parameter(validator=Number(gte=1, lte=1000))] = 1,
    ablations: Flag = False,
    near_paper: Flag = False,
    class_mix: Flag = False,
    new_machine: Flag = False,
    jobs: Annotated[int | None, Parameter(validator=Number(gte=1))] = None,
    dask: str | None = None,
) -> None:
    """Measure how well training carries over to conditions that it has no labels for.

    Args:
        manifests: CSV files with a row for each labelled recording.
        json: Print every figure as one JSON object.
        report: Also write an HTML file with tables and plots.
        method: What to compare with no adaptation. May be given several times.
        seeds: How often to repeat each task.
        ablations: Also run each method less each of its parts.
        near_paper: Also run each method on MMPE alone, with its paper's parameters.
        class_mix: Also adapt to targets that are healthy, 95% healthy, or of one fault.
        new_machine: Also leave each machine out of training in turn.
        jobs: How many tasks run at once; by default one on each core.
        dask: Run the tasks on the Dask cluster at this address, such as tcp://127.0.0.1:8786.
    """
    from rotorwatch_offline.cli.console import check_output
    from rotorwatch_offline.evaluation import protocol
    from rotorwatch_offline.evaluation.report import write_evaluation_report
    from rotorwatch_offline.evaluation.studies import Plan
    from rotorwatch_offline.loading import open_entries
    from rotorwatch_offline.manifest import read_manifest
    from rotorwatch_offline.progress import progress_bar

    entries = [entry for manifest in manifests for entry in read_manifest(manifest)]
    if report:
        check_output(report, [*manifests, *(entry.path for entry in entries)])
    plan = Plan(method, seeds, ablations, near_paper, class_mix, new_machine, report is not None)
    with _workers(jobs, dask):
        evaluation = protocol.evaluate(open_entries(entries, progress_bar), plan, progress_bar)
    (_print_json if json else _print_tables)(evaluation)
    if report:
        write_evaluation_report(report, evaluation)


@contextmanager
def _workers(jobs: int | None, dask: str | None) -> Iterator[None]:
    from joblib import parallel_config

    if dask is None:
        with parallel_config(n_jobs=jobs or -1):
            yield
        return
    try:
        from distributed import Client

        client = Client(dask)  # type: ignore[no-untyped-call]
    except ModuleNotFoundError:
        raise InputError("--dask needs the dask extra: pip install '.[offline,dask]'") from None
    except (OSError, ValueError) as error:
        raise InputError(f"--dask {dask}: cannot reach the scheduler: {error}") from None
    with client, parallel_config(backend="dask", n_jobs=jobs or -1):
        yield


def _print_json(evaluation: "Evaluation") -> None:
    import msgspec

    from rotorwatch_offline.evaluation.summary import shared_context_notes, summarise

    document = {
        "summary": summarise(evaluation.outcomes),
        "outcomes": evaluation.outcomes,
        "notes": shared_context_notes(evaluation.outcomes) + evaluation.notes,
    }
    print(msgspec.json.encode(document).decode())


def _print_tables(evaluation: "Evaluation") -> None:
    from rotorwatch_offline.cli.console import say, show_table
    from rotorwatch_offline.evaluation import summary
    from rotorwatch_offline.evaluation.outcomes import CONDITIONS, NEW_MACHINE

    studies = summary.grouped(summary.summarise(evaluation.outcomes), lambda one: one.study)
    for study, summaries in studies.items():
        show_table(study.capitalize(), *summary.score_table(summaries))
        for machine, own in summary.grouped(summaries, lambda one: one.machine).items():
            if study == CONDITIONS or (study, machine) == (NEW_MACHINE, summary.ALL_MACHINES):
                show_table(f"Recall by class: {machine or 'all'}", *summary.recall_table(own))
    say(*summary.shared_context_notes(evaluation.outcomes), *evaluation.notes)
