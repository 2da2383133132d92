"""CPU time of each decoder and reader, on small and large inputs.

Run as `python -m benchmarks.ingest`. The signals are random noise.
"""

import base64
import json
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from rotorwatch.ingest.recordings import open_recording
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.routing import Router
from tests.support.recording_files import RATE, WRITERS

CONFIG = """
mqtt.url = "mqtt://127.0.0.1"
sensors = [
    {{ topic = "json", rpm = 1500 }},
    {{ topic = "rows", layout = "rows", sample_rate = 12800 }},
    {{ topic = "base64", dtype = "<i2", channels = {0}, scale = 0.001, sample_rate = 12800 }},
    {{ topic = "ncd", format = "ncd" }},
    {{ topic = "float32", format = "binary", dtype = "<f4", channels = {0}, sample_rate = 12800 }},
    {{ topic = "int16", format = "binary", dtype = "<i2", channels = {0}, sample_rate = 12800 }},
]
"""


def cpu_seconds(work, at_least=0.2):
    work()
    start, runs = time.process_time(), 0
    while (spent := time.process_time() - start) < at_least or not runs:
        work()
        runs += 1
    return spent / runs


def noise(channels, length):
    return np.random.default_rng(0).normal(0, 0.2, (channels, length)).round(4)


def payloads(signal):
    counts = (signal.T * 1000).astype("<i2").tobytes()
    documents = {
        "json": {"seq": 1, "time": 1767225600.0, "sample_rate": RATE, "samples": signal.tolist()},
        "rows": {"samples": signal.T.tolist()},
        "base64": {"samples": base64.b64encode(counts).decode()},
        "ncd": {"odr": RATE, "data": dict(zip("xyz", signal.tolist(), strict=False))},
    }
    encoded = {name: json.dumps(document).encode() for name, document in documents.items()}
    return encoded | {"float32": signal.T.astype("<f4").tobytes(), "int16": counts}


def time_decoders(folder):
    print("Topic and payload to Frame, in µs (json.loads alone in brackets)")
    for channels, length in (1, 64), (1, 2000), (3, 4096), (3, 100_000):
        (folder / "config.toml").write_text(CONFIG.format(channels))
        router, cells = Router(load_config(folder / "config.toml")), []
        for topic, payload in payloads(noise(channels, length)).items():
            cell = f"{topic} {cpu_seconds(partial(router.route, topic, payload, 0.0)) * 1e6:.0f}"
            if topic not in ("float32", "int16"):
                cell += f" ({cpu_seconds(partial(json.loads, payload)) * 1e6:.0f})"
            cells.append(cell)
        print(f"  {channels} x {length:<7} {', '.join(cells)}")


def read_through(path):
    return sum(frame.duration for frame in open_recording(path).frames())


def time_readers(folder, lengths=(20_000, 200_000)):
    print(f"Two channels of {lengths[0]} and of {lengths[1]} samples, in ms")
    for name, write in WRITERS.items():
        paths = [folder / f"{length}-{name}" for length in lengths]
        for path, length in zip(paths, lengths, strict=True):
            write(path, noise(2, length))
        small, large = (cpu_seconds(partial(read_through, path)) * 1e3 for path in paths)
        print(f"  {name:16} {small:7.1f} {large:8.1f}")


def time_an_hour_of_wav(folder):
    minute = noise(1, 60 * 12000).T
    with soundfile.SoundFile(folder / "hour.wav", "w", 12000, 1) as file:
        for _ in range(60):
            file.write(minute)
    seconds = cpu_seconds(partial(read_through, folder / "hour.wav"))
    tracemalloc.start()
    read_through(folder / "hour.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"An hour of 12 kHz WAV: {seconds:.2f} s, holding at most {peak / 1e6:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_decoders(Path(scratch))
        time_readers(Path(scratch))
        time_an_hour_of_wav(Path(scratch))
