"""CPU time of `train`, `evaluate` and `retrain` as commands, on simulated signal of two sizes."""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from structlog.testing import capture_logs

from rotorwatch.service.config.schema import load_config
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.state.directory import DATABASE
from rotorwatch.service.state.store import Store
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset
from tests.support.daemon import RPM, incoming, rotorwatch, write_config


def cpu_seconds(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = rotorwatch(*arguments)
    assert result.returncode == 0, result.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def export_with_alarms(folder, sensors):
    """Each sensor has a baseline and a confirmed alarm."""
    path = write_config(folder)
    config = load_config(path)
    config.state_dir.mkdir()
    gateway = Gateway(config, Store(config.state_dir / DATABASE))
    for number in range(sensors):
        machine, name = Simulator(seed=number), f"pump-{number}"
        for seconds, faults in (15, []), (10, [Fault("outer_race")]):
            gateway.receive(incoming(name, machine.frames(seconds, RPM, faults)))
        gateway.operate(name, lambda monitor: monitor.feedback())
    gateway.finish()
    cpu_seconds("export", folder / "plant.rwx", "--config", path)
    return folder / "plant.rwx"


def main():
    for size in (1, 10):
        with TemporaryDirectory() as name, capture_logs():
            folder = Path(name)
            manifest = write_dataset(folder, target_speeds=(1650,), seconds=5 * size)
            export = export_with_alarms(folder, 4 * size)
            times = {
                "train": cpu_seconds("train", manifest, "--out", folder / "new.rwm"),
                "evaluate": cpu_seconds("evaluate", manifest, "--jobs", 1),
                "retrain": cpu_seconds("retrain", export, "--out", folder / "next.rwm"),
            }
        figures = ", ".join(f"{command} {seconds:.1f} s" for command, seconds in times.items())
        print(f"16 recordings of {5 * size} s, an export of {4 * size} sensors: {figures}")


if __name__ == "__main__":
    main()
