"""Training time and memory on simulated signal, beside skada's TCA on the same rows.

python -m benchmarks.training

Each figure comes from a fresh process on one thread. Times are CPU seconds from features to a
checked bundle, the choice of method and features included; for TCA, of its fit alone.
"""

import multiprocessing
import pickle
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from rotorwatch.adaptation.settings import METHODS
from rotorwatch.signals.window import WINDOW_SAMPLES
from rotorwatch_offline.cli.console import show_table
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import write_dataset
from rotorwatch_offline.simulator.recordings import BEARING_STATES
from rotorwatch_offline.training import train

DOMAIN_WINDOWS = 1600
SAMPLE_RATE = 12_000
TCA = "skada's TCA"


def simulate(folder: Path, domain_windows: int) -> Path:
    """Three source speeds and a target speed, as a pickled dataset."""
    seconds = domain_windows / len(BEARING_STATES) * WINDOW_SAMPLES / SAMPLE_RATE
    manifest = write_dataset(folder, (1200, 1500, 1800), (1650,), seconds=seconds + 0.01)
    path = folder / "dataset.pickle"
    path.write_bytes(pickle.dumps(load_dataset(read_manifest(manifest))))
    return path


def measure(method: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in MB."""
    dataset = pickle.loads(path.read_bytes())
    work = _tca(dataset) if method == TCA else lambda: train(dataset, METHODS.get(method))
    with threadpool_limits(1):
        start = time.process_time()
        work()
        seconds = time.process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _tca(dataset: Dataset):
    from skada import TransferComponentAnalysis

    features = scale(dataset.features.astype(float))
    labels = np.where(dataset.labelled, np.unique(dataset.labels, return_inverse=True)[1], -1)
    domains = np.where(dataset.labelled, 1, -1)
    model = TransferComponentAnalysis(n_components=10)
    return lambda: model.fit(features, labels, sample_domain=domains)


def main() -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        usual, tenfold = (
            fresh.submit(simulate, Path(folder, str(windows)), windows).result()
            for windows in (DOMAIN_WINDOWS, 10 * DOMAIN_WINDOWS)
        )
        rows = []
        for method in ("auto", "ge-ac-msda", "mjspta"):
            seconds, megabytes = fresh.submit(measure, method, usual).result()
            longer, larger = fresh.submit(measure, method, tenfold).result()
            tenfold_cells = [f"{longer:.1f} s", f"{longer / seconds:.1f}", f"{larger:.0f} MB"]
            rows.append([method, f"{seconds:.1f} s", f"{megabytes:.0f} MB", *tenfold_cells])
        seconds, megabytes = fresh.submit(measure, TCA, usual).result()
        rows.append([TCA, f"{seconds:.1f} s", f"{megabytes:.0f} MB", "-", "-", "-"])
    header = ["Method", "Time", "Memory", "Ten times the rows", "Ratio", "Memory"]
    show_table(f"3 x {DOMAIN_WINDOWS} source and {DOMAIN_WINDOWS} target windows", header, rows)


if __name__ == "__main__":
    main()
