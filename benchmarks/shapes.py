"""CPU time of the gateway's core, without MQTT, for signals of many shapes. All are simulated."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

from structlog.testing import capture_logs

from rotorwatch.model.bundle import write_bundle
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.inbox import Incoming
from rotorwatch.service.state.store import Store
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import Simulator, write_dataset
from rotorwatch_offline.training import train
from tests.support.daemon import PUMP, write_config

SENSORS = 16
TRAINED = {"model": "trained.rwm"}
SHAPES = {
    "2000-sample frames, 12 kHz": {},
    "every window published": {"report_seconds": 0},
    "64-sample frames": {"frame_samples": 64},
    "100,000-sample frames": {"frame_samples": 100_000},
    "1,000,000-sample frames": {"frame_samples": 1_000_000},
    "three channels": {"channels": 3},
    "51.2 kHz": {"sample_rate": 51_200},
    "a shaft at 60 rpm": {"rpm": 60},
    "a trained model with all features": TRAINED,
    "the same, resampled from 25.6 kHz": TRAINED | {"sample_rate": 25_600},
}


def microseconds_a_window(folder, frame_samples=2000, channels=1, **entry):
    """Windows are counted at the sensor's own rate."""
    entry = PUMP | {"learning_seconds": 86400, "format": "binary", "dtype": "<f4"} | entry
    rate, samples = entry["sample_rate"], 2_000_000
    machine = Simulator(sample_rate=rate, channels=channels)
    signal = machine.frame(samples / rate, entry["rpm"]).samples.T
    config = load_config(write_config(folder, sensors=[entry | {"channels": channels}]))
    with TemporaryDirectory() as state:
        gateway = Gateway(config, Store(Path(state, "state.db")))
        began = time.process_time()
        for start in range(0, samples, frame_samples):
            payload, arrival = signal[start : start + frame_samples].tobytes(), 1e9 + start / rate
            gateway.receive(Incoming(f"vibration/{n}", payload, arrival) for n in range(SENSORS))
            gateway.take_messages()
        return (time.process_time() - began) / (SENSORS * samples / 2000) * 1e6


def main():
    with TemporaryDirectory() as name, capture_logs():
        folder = Path(name)
        bundle = train(load_dataset(read_manifest(write_dataset(folder))))
        write_bundle(bundle, folder / TRAINED["model"])
        for shape, settings in SHAPES.items():
            print(f"{shape}: {microseconds_a_window(folder, **settings):.0f} µs a window")


if __name__ == "__main__":
    main()
