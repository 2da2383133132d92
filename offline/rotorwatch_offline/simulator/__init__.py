"""Simulated machines, for the demo and for tests. Their signals are physical, but not real."""

from rotorwatch_offline.simulator.machine import Simulator
from rotorwatch_offline.simulator.recordings import write_dataset, write_recording
from rotorwatch_offline.simulator.sources import Fault

__all__ = ["Fault", "Simulator", "write_dataset", "write_recording"]
