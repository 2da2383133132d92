"""`rotorwatch diagnose`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rotorwatch.errors import InputError


def diagnose(
    files: list[Path],
    /,
    *,
    model: Path | None = None,
    baseline: Path | None = None,
    baseline_rpm: float | None = None,
    json: Annotated[bool, Parameter(negative="")] = False,
    report: Path | None = None,
    sample_rate: float | None = None,
    rpm: float | None = None,
    channels: str = "",
    unit: str | None = None,
    bearing: str | None = None,
    bpfo: float | None = None,
    bpfi: float | None = None,
    bsf: float | None = None,
    gear_mesh: str = "",
) -> None:
    """Diagnose recordings, and show the evidence.

    Args:
        files: Recordings of one machine. A folder of dated ones shows the trend.
        model: A trained model. By default the shipped one, which needs --rpm and the bearing.
        baseline: A recording of the same machine in good health.
        baseline_rpm: The baseline's speed, if it is not --rpm.
        json: Print one JSON object for each recording.
        report: Also write the verdicts and their plots to this HTML file.
        sample_rate: In Hz, for files that do not say.
        rpm: The shaft's speed.
        channels: Names or 0-based columns, as in 'DE|FE'.
        unit: For files that do not say, such as g.
        bearing: A designation from the catalogue, such as 6205.
        bpfo: The outer race's fault frequency, as a multiple of shaft speed.
        bpfi: The inner race's, likewise.
        bsf: The ball's spin frequency, likewise.
        gear_mesh: Mesh frequencies as multiples of shaft speed, as in '32|16'.
    """
    if report:
        _check_report(report)
    # The arrays are small, so a pool of BLAS threads would only spin. Read when numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from functools import partial

    from rotorwatch.ingest.recordings import open_recording
    from rotorwatch.ingest.text import split_list
    from rotorwatch.model.inference import load_model
    from rotorwatch.report.diagnosis.batch import Batch
    from rotorwatch.report.diagnosis.examiner import Examiner
    from rotorwatch.signals.kinematics import single_shaft

    kinematics = single_shaft(bearing, bpfo, bpfi, bsf, _orders(split_list(gear_mesh)))
    read = partial(
        open_recording, sample_rate=sample_rate, unit=unit, channels=split_list(channels)
    )
    examiner = Examiner(load_model(model), kinematics)
    batch = Batch(files, partial(read, rpm=rpm), examiner)
    if baseline:
        examiner.learn(read(baseline, rpm=baseline_rpm or rpm))
    if json:
        batch.print_json()
    else:
        batch.print_text()
    if report and batch.verdicts:
        batch.write_report(report)
    if batch.failures:
        sys.exit(1)


def _check_report(path: Path) -> None:
    # `--report *.wav` would otherwise write over a recording.
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {path}: the report's name must end in .html")
    if not path.parent.is_dir():
        raise InputError(f"--report {path}: there is no folder {path.parent}")


def _orders(gear_mesh: tuple[str, ...]) -> list[float]:
    try:
        return [float(order) for order in gear_mesh]
    except ValueError:
        raise InputError("--gear-mesh takes multiples of shaft speed, as in '32|16.5'") from None
