"""`diagnose` on an hour of 12 kHz WAV, and the web page with 500 sensors. Signals are simulated."""

import resource
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil
import soundfile

from rotorwatch_offline.simulator import Fault, Simulator
from tests.support.broker import Listener, Mosquitto, wait_until
from tests.support.daemon import PUMP, ROTORWATCH, RPM, Daemon, get, json_frame, write_config

HOUR = 3600
SENSORS = 500
REQUESTS = 20


def time_diagnose(folder):
    path = folder / "hour.wav"
    with soundfile.SoundFile(path, "w", 12_000, 1, "PCM_16") as file:
        for frame in Simulator().frames(
            HOUR, RPM, [Fault("outer_race", 0.3)], frame_samples=120_000
        ):
            file.write(frame.samples[0])
    command = [ROTORWATCH, "diagnose", path, "--rpm", str(RPM), "--bearing", "6205", "--json"]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall = time.perf_counter() - started
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = used.ru_utime + used.ru_stime
    print(
        f"diagnose, one hour, start-up included: {wall:.1f} s, {cpu:.1f} s of CPU"
        f" ({HOUR / cpu:.0f} times real time), {used.ru_maxrss / 1024:.0f} MB at most"
    )


def has_frames(daemon, name, count):
    sensors = daemon.status()["sensors"]
    return any(one["name"] == name and one["counts"]["frames"] == count for one in sensors)


def time_pages(folder):
    machine = Simulator()
    payloads = [json_frame(machine.frame(1, RPM)) for _ in range(5)]
    with Mosquitto() as broker, Listener(broker, "none") as sender:
        config = write_config(folder, broker.url, [PUMP | {"learning_seconds": 2}])
        with Daemon(config) as daemon:
            for sent, payload in enumerate(payloads, 1):
                for number in range(SENSORS):
                    sender.publish(f"vibration/pump-{number}", payload)
                    if number % 50 == 49:
                        wait_until(partial(has_frames, daemon, f"pump-{number}", sent))
            assert len(daemon.status()["sensors"]) == SENSORS
            url, process = daemon.status()["web_url"], psutil.Process(daemon.process.pid)
            for page in ("?part=live", "sensor?name=pump-0&part=live"):
                size = len(get(url + page)[1])
                before = sum(process.cpu_times()[:2])
                assert all(get(url + page)[0] == 200 for _ in range(REQUESTS))
                cpu = (sum(process.cpu_times()[:2]) - before) / REQUESTS
                print(f"/{page}, {SENSORS} sensors: {1000 * cpu:.0f} ms of CPU, {size // 1000} kB")


def main():
    with tempfile.TemporaryDirectory() as name:
        time_diagnose(Path(name))
        time_pages(Path(name))


if __name__ == "__main__":
    main()
