"""Whether re-adaptation on a gateway helps at a new speed, and whether it ever harms.

python -m benchmarks.readaptation [--data FOLDER]
"""

import tempfile
from collections import Counter
from pathlib import Path
from statistics import fmean

import cyclopts
import numpy as np
from msgspec.structs import replace

from rotorwatch.model.diagnosis import diagnose
from rotorwatch.model.inference import Model, load_model
from rotorwatch.monitor.batch import process
from rotorwatch.monitor.gates import review
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.kinematics import BEARING_FAULTS, single_shaft
from rotorwatch_offline.cli.console import show_table
from rotorwatch_offline.evaluation.halves import frames_between
from rotorwatch_offline.evaluation.protocol import split
from rotorwatch_offline.evaluation.tasks import Task, Trial, condition_tasks
from rotorwatch_offline.loading import common_spec, load_dataset, open_entries
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import Fault, Simulator, write_dataset
from rotorwatch_offline.training import train

HOUR = 3600.0
BEARING = single_shaft("6205")
SEVERITIES = (0.1, 0.15, 0.2, 0.3, 0.5, 1.0)


def run_hours(model, kinematics, hours, learning_hours):
    """Play each hour's frames to a monitor, with a round inline after each. Counts outcomes."""
    settings = MonitorSettings(kinematics=kinematics, learning_seconds=learning_hours * HOUR)
    monitor, outcomes = SensorMonitor("sensor", settings, model), Counter()
    for hour, frames in enumerate(hours):
        start = hour * (HOUR + 60) - frames[0].time
        process((monitor, replace(frame, time=frame.time + start)) for frame in frames)
        monitor.flush()
        if request := monitor.adaptation_request():
            verdict = review(model.bundle, request)
            outcomes[monitor.adopt(verdict).outcome] += 1
    return monitor.readaptation.overlay, outcomes


def accuracy(model, test, overlay=None):
    rows = test.with_groups(model.spec.groups).features
    found = np.array(model.classes)[model.probabilities(rows, overlay).argmax(axis=1)]
    return float(np.mean(found == test.labels))


def new_speed_scores(opened, halves, task):
    """Accuracy on the second halves: as trained, adapted offline, and re-adapted in service."""
    trial = Trial.across_conditions(halves, task, seed=0)
    model, offline = Model(train(trial.sources)), Model(train(trial.training_rows()))
    before, adapted = accuracy(model, trial.test), accuracy(offline, trial.test)
    stream = [one for one in opened if one.entry.domain == task.target]
    stream.sort(key=lambda one: one.entry.label != "healthy")
    hours = [list(frames_between(one.recording, 0, one.recording.length // 2)) for one in stream]
    # The healthy half is seconds long, so commissioning hears it several times.
    overlay, _ = run_hours(model, stream[0].entry.kinematics, hours[:1] * 11 + hours, 8)
    return before, adapted, accuracy(model, trial.test, overlay)


def new_speed_table(data):
    entries = [
        e for name in ("phm09", "hit-sm") for e in read_manifest(data / name / "manifest.csv")
    ]
    scores = {"the protocol's": [], "one source": []}
    for machine in dict.fromkeys(entry.machine for entry in entries):
        opened = open_entries([entry for entry in entries if entry.machine == machine])
        halves = split(opened, common_spec(opened))
        domains = list(dict.fromkeys(one.entry.domain for one in opened))
        single = [Task(machine, a, (b,)) for a in domains for b in domains if a != b]
        for kind, tasks in zip(scores, (condition_tasks(machine, domains), single), strict=True):
            scores[kind] += [new_speed_scores(opened, halves, task) for task in tasks]
    rows = []
    for kind, all_scores in scores.items():
        gaps = [one for one in all_scores if one[1] - one[0] > 0.02]
        before, offline, after = map(fmean, zip(*gaps, strict=True)) if gaps else [np.nan] * 3
        worst = min(one[2] - one[0] for one in all_scores)
        shares = (before, offline, after, (after - before) / (offline - before), worst)
        rows.append([kind, f"{len(gaps)} of {len(all_scores)}", *(f"{x:.1%}" for x in shares)])
    header = [
        "Tasks",
        "With a gap",
        "As trained",
        "Offline",
        "Re-adapted",
        "Closed",
        "Worst change",
    ]
    show_table("A new speed", header, rows)


def detection(model, overlay):
    """The share of windows called faulty: of faults at all `SEVERITIES`, and of a sound machine."""
    machine = Simulator(kinematics=BEARING, seed=99)

    def faulty(faults, seconds):
        batches = diagnose(model, [machine.frame(seconds, 1650, faults)], BEARING, overlay)
        labels = np.concatenate([batch.probabilities.argmax(axis=1) for batch in batches])
        return np.mean(labels != model.classes.index("healthy"))

    faults = [Fault(kind, severity) for kind in BEARING_FAULTS for severity in SEVERITIES]
    return fmean(faulty([fault], 10) for fault in faults), faulty([], 100)


def harm_table():
    with tempfile.TemporaryDirectory() as folder:
        trained = Model(train(load_dataset(read_manifest(write_dataset(Path(folder))))))
    rows = []
    for name, model in {"shipped": load_model(), "trained": trained}.items():
        without = detection(model, None)
        for growing in (None, *BEARING_FAULTS):
            machine = Simulator(kinematics=BEARING, seed=5)
            faults = [[]] * 12 + [[Fault(growing, n / 100)] if growing else [] for n in range(100)]
            hours = ([machine.frame(4, 1650, now)] for now in faults)
            overlay, outcomes = run_hours(model, BEARING, hours, 8)
            shares = [
                f"{a:.1%} → {b:.1%}"
                for a, b in zip(without, detection(model, overlay), strict=True)
            ]
            rounds = f"{outcomes['accepted']} of {outcomes.total()}"
            rows.append([name, f"growing {growing}" if growing else "healthy", rounds, *shares])
    header = ["Model", "100 rounds of", "Accepted", "Faults detected", "False alarms"]
    show_table("Simulated: without → with re-adaptation", header, rows)


def main(data: Path = Path("../shared/data")):
    harm_table()
    new_speed_table(data)


if __name__ == "__main__":
    cyclopts.run(main)
