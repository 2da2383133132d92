"""Simulated signal as files: single recordings, and data sets with a manifest."""

import csv
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

import soundfile

from rotorwatch.signals.frame import Frame
from rotorwatch_offline.simulator.machine import BEARING, Simulator
from rotorwatch_offline.simulator.sources import Fault

BEARING_STATES: Mapping[str, Sequence[Fault]] = {
    "healthy": [],
    "outer_race": [Fault("outer_race")],
    "inner_race": [Fault("inner_race")],
    "ball": [Fault("ball")],
}


def write_recording(path: Path, frame: Frame) -> Path:
    """Save a frame as a WAV file of floats, which keeps its rate but not its speed or unit."""
    soundfile.write(path, frame.samples.T, round(frame.sample_rate), subtype="FLOAT")
    return path


def write_dataset(
    folder: Path,
    speeds: Sequence[float] = (1200, 1500, 1800),
    target_speeds: Sequence[float] = (),
    *,
    states: Mapping[str, Sequence[Fault]] = BEARING_STATES,
    seconds: float = 4.0,
    sample_rate: float = 12_000.0,
    channels: int = 1,
    seed: int = 0,
    housing: int = 0,
) -> Path:
    """Record one machine in each state at each speed, and return the path of the manifest.

    Files are named like `outer_race_1500.wav`, and domains like `1500rpm`. Rows at
    `target_speeds` have no label.
    """
    folder.mkdir(parents=True, exist_ok=True)
    machine = Simulator(sample_rate=sample_rate, channels=channels, seed=seed, housing=housing)
    rows = []
    for rpm, (label, faults) in product([*speeds, *target_speeds], states.items()):
        path = write_recording(folder / f"{label}_{rpm:g}.wav", machine.frame(seconds, rpm, faults))
        machine.wait(60)
        rows.append(
            {
                "path": path.name,
                "label": label if rpm in speeds else "",
                "domain": f"{rpm:g}rpm",
                "machine": f"simulated-{housing}",
                "rpm": rpm,
                "unit": "g",
                "bearing": BEARING,
            }
        )
    manifest = folder / "manifest.csv"
    with manifest.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return manifest
