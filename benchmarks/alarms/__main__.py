"""Warnings and alarms with default thresholds, through the daemon, with a plot of each timeline.

python -m benchmarks.alarms [SCENARIO...] [--data FOLDER] [--plots FOLDER]
"""

from pathlib import Path
from typing import Literal, get_args

import cyclopts
import structlog

from benchmarks.alarms import month, rigs, run_to_failure
from benchmarks.alarms.timeline import plot
from rotorwatch_offline.cli.console import show_table

Scenario = Literal[
    "ims", "ims-no-geometry", "femto", "ims-bursts", "new-machine", "bursts", "unknown", "month"
]

_RUNS = {
    "ims": run_to_failure.ims,
    "ims-no-geometry": run_to_failure.ims_without_geometry,
    "femto": run_to_failure.femto,
    "ims-bursts": run_to_failure.ims_bursts,
    "new-machine": rigs.new_machines,
    "bursts": rigs.hourly_bursts,
    "unknown": rigs.unknown_faults,
    "month": lambda _data: month.healthy_month(),
}


def main(
    *scenarios: Scenario, data: Path = Path("../shared/data"), plots: Path = Path("build/alarms")
) -> None:
    """Print each figure beside its target.

    Args:
        scenarios: Which to run; all by default.
        data: The folder of public recordings.
        plots: Where the timelines go, one image a scenario.
    """
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    for scenario in scenarios or get_args(Scenario):
        results, timelines = _RUNS[scenario](data)
        plot(timelines, path := plots / f"{scenario}.png")
        rows = [[*one[:3], {True: "yes", False: "NO", None: ""}[one.met]] for one in results]
        show_table(f"Drawn in {path}", ["Test", "Measured", "Target", "Met"], rows)


cyclopts.run(main)
