"""A simulated machine with a monitor on it."""

from functools import cache

import numpy as np
from msgspec.structs import replace

from rotorwatch.adaptation.settings import NoAdaptation
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.model.diagnosis import feature_batches
from rotorwatch.model.inference import Model, load_model
from rotorwatch.monitor.batch import process
from rotorwatch.monitor.messages import Event
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.monitor.settings import MonitorSettings
from rotorwatch.signals.kinematics import single_shaft
from rotorwatch_offline.dataset import Dataset
from rotorwatch_offline.fitting import fit_bundle
from rotorwatch_offline.selection import Choice
from rotorwatch_offline.simulator import Fault, Simulator

PUMP = single_shaft("6205")
OUTER, INNER = [Fault("outer_race")], [Fault("inner_race")]
UNBALANCE = [Fault("unbalance")]

shipped_model = cache(load_model)


@cache
def own_model(sample_rate=12_000.0):
    """Trained on the simulated pump itself, with a compound fault and one of the shaft."""
    spec = FeatureSpec(("shape", "impulsiveness", "shaft"), sample_rate, channels=1)
    states = {
        "healthy": [],
        "misalignment": [Fault("misalignment")],
        "outer_race+looseness": [*OUTER, Fault("looseness")],
    }
    machine, parts = Simulator(seed=9), []
    for rpm in (1400, 1600):
        for label, faults in states.items():
            batches = feature_batches(spec, machine.frames(5, rpm, faults), PUMP, 0.2)
            rows = np.vstack([rows for _, rows in batches])
            parts.append(Dataset.uniform(spec, rows, label, f"{rpm}rpm", "pump"))
    return Model(fit_bundle(Dataset.joined(parts), Choice(NoAdaptation(), spec.groups, False, ())))


class Rig:
    """Each way of feeding it returns the (state, fault) of the changes that followed."""

    def __init__(self, machine=None, model=None, name="pump", **settings):
        self.machine = machine or Simulator()
        settings = {"kinematics": self.machine.kinematics, "learning_seconds": 8} | settings
        self.monitor = SensorMonitor(name, MonitorSettings(**settings), model or shipped_model())
        self.outputs = []

    def commissioned(self, rpm=1500, **alter):
        assert self.run(10, rpm, **alter) == [("learning", None), ("healthy", None)]
        return self

    def run(self, seconds, rpm=1500, faults=(), *, alter=None, stated="true", **how):
        """`alter` changes the samples; `stated` replaces the speed that frames carry."""
        frames = self.machine.frames(seconds, rpm, faults, **how)
        if alter:
            frames = (replace(frame, samples=alter(frame.samples)) for frame in frames)
        if stated != "true":
            frames = (replace(frame, rpm=stated) for frame in frames)
        return self.feed(frames)

    def bursts(self, count, rpm=1500, faults=(), samples=4096, interval=3600.0):
        outputs = []
        for _ in range(count):
            frame = self.machine.frame(samples / self.machine.sample_rate, rpm, faults)
            self.machine.wait(interval - frame.duration)
            outputs += process([(self.monitor, frame)]) + self.monitor.tick(5.0)
        return self.take(outputs)

    def feed(self, frames):
        return self.take([one for frame in frames for one in process([(self.monitor, frame)])])

    def take(self, outputs):
        self.outputs += outputs
        events = [one for one in outputs if isinstance(one, Event) and one.kind == "change"]
        return [(event.state, event.fault) for event in events]

    def restart(self):
        old = self.monitor
        self.monitor = SensorMonitor(old.name, old.settings, old.model, old.save())

    def said(self, kind):
        return [one for one in self.outputs if type(one) is kind]

    @property
    def event(self):
        return self.said(Event)[-1]
