"""The whole daemon through a real Mosquitto: CPU, latency, memory, idling, start-up and writes.

python -m benchmarks.daemon [cpu] [json] [latency] [memory] [idle] [writes]
"""

import gc
import json
import sys
import time
import timeit
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from structlog.testing import capture_logs

from benchmarks.entropy import antropy_entropy
from benchmarks.load import (
    BINARY,
    SAMPLE_RATE,
    SENSORS,
    Load,
    cpu_seconds,
    gateway,
    pss_megabytes,
    wait_for_frames,
)
from rotorwatch.service.config.schema import load_config
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.state.store import Store
from rotorwatch.signals.window import WINDOW_SAMPLES
from rotorwatch_offline.simulator import Simulator
from tests.support.broker import Listener, wait_until
from tests.support.daemon import RPM, incoming, rotorwatch, write_config

WINDOWS_A_SECOND = SAMPLE_RATE / WINDOW_SAMPLES


def best_microseconds(call):
    call()
    return min(timeit.repeat(call, timer=time.process_time, number=200, repeat=7)) / 200 * 1e6


def antropy_microseconds():
    window = np.random.default_rng(0).normal(size=WINDOW_SAMPLES)
    return best_microseconds(lambda: antropy_entropy(window))


def window_microseconds(as_json=False, seconds=30, **settings):
    """CPU time a window with 200 sensors in real time, and that of `json.loads` on a frame."""
    with gateway(**({} if as_json else BINARY), **settings) as (broker, daemon):
        load = Load(broker, 200, as_json)
        load.run(10)
        wait_for_frames(daemon, load.sent)
        windows, cpu = daemon.status()["windows"], cpu_seconds(daemon)
        load.run(seconds)
        time.sleep(0.2)
        cpu = cpu_seconds(daemon) - cpu
        windows = daemon.status()["windows"] - windows
    payload = load.payload(0, 0)
    return cpu / windows * 1e6, best_microseconds(lambda: json.loads(payload)) if as_json else 0


def cpu():
    # With so short a learning time, the monitor lets no context pass unanalysed.
    for phase, settings in (("defaults", {}), ("every context", {"learning_seconds": 5})):
        before = antropy_microseconds()
        own, _ = window_microseconds(**settings)
        peer = min(before, antropy_microseconds())
        print(
            f"binary, {phase}: {own:.0f} µs a window, {own / peer:.2f} of antropy's {peer:.0f}"
            f" (target 0.5), {1e6 / own / WINDOWS_A_SECOND:.0f} sensors a core"
        )


def json_cpu():
    own, parsing = window_microseconds(as_json=True)
    target = antropy_microseconds() / 2 + parsing
    print(f"JSON: {own:.0f} µs a window (target {target:.0f}, of which json.loads {parsing:.0f})")


def latency():
    """From publishing a frame to receiving the diagnosis of its last sample."""
    for phase, settings in (
        ("steady", {}),
        ("re-adapting", {"learning_seconds": 5, "adaptation_seconds": 10}),
    ):
        cost = window_microseconds(seconds=10, **settings | {"adaptation_seconds": 0})[0]
        sensors = round(0.5e6 / cost / WINDOWS_A_SECOND)
        with gateway(**BINARY, **settings) as (broker, daemon):
            delays = _delays(broker, sensors)
            rounds = daemon.log().count("re-adaptation ")
        median, p99 = np.percentile(delays, [50, 99]) * 1000
        print(
            f"latency with {sensors} sensors (half a core), {phase} ({rounds} rounds):"
            f" median {median:.0f} ms, p99 {p99:.0f} ms (target 50)"
        )


def _delays(broker, sensors):
    # This process's own pauses are not the daemon's.
    gc.disable()
    sent = {}
    with Listener(broker, "rotorwatch/+/diagnosis") as listener:
        load = Load(broker, sensors)
        load.run(15)
        load.run(30, on_send=lambda sensor, seq: sent.update({(sensor, seq): time.monotonic()}))
        time.sleep(1)
    gc.enable()
    windows, delays = defaultdict(int), []
    for message in listener.messages:
        diagnosis = json.loads(message.payload)
        sensor = int(diagnosis["sensor"][1:])
        windows[sensor] += diagnosis["windows"]
        # A frame is one window, so the count of windows names the frame.
        if published := sent.get((sensor, windows[sensor] - 1)):
            delays.append(message.timestamp - published)
    return delays


def memory():
    """After learning and a re-adaptation of every sensor, once the worker has gone."""
    few, many = _settled_megabytes(50), _settled_megabytes(250)
    print(f"memory: {few:.0f} MB with 50 sensors (target 150)")
    print(f"memory: {(many - few) / 200:.2f} MB for each further sensor (target 0.5)")


def _settled_megabytes(sensors):
    with gateway(learning_seconds=10, adaptation_seconds=40) as (broker, daemon):
        load = Load(broker, sensors, as_json=True)
        speed = max(1, 100 / sensors)
        load.run(60 / speed, speed)
        wait_for_frames(daemon, load.sent)
        wait_until(lambda: not psutil.Process(daemon.process.pid).children(), 600)
        return pss_megabytes(daemon)


def idle():
    with gateway(**BINARY) as (broker, daemon):
        load = Load(broker, 200)
        load.run(3)
        wait_for_frames(daemon, load.sent)
        before = cpu_seconds(daemon)
        time.sleep(20)
        print(f"idle, 200 sensors: {(cpu_seconds(daemon) - before) / 20:.2%} of a core (target 1%)")

        def restart():
            daemon.stop()
            began = time.monotonic()
            daemon.start()
            return time.monotonic() - began

        print(
            f"subscribed, 200 saved sensors: {min(restart() for _ in range(5)):.2f} s (target 1.5)"
        )
        for arguments in (["--help"], ["status", "--config", daemon.config]):
            seconds = min(timeit.repeat(lambda a=arguments: rotorwatch(*a), number=1, repeat=7))
            print(f"{arguments[0]}: {seconds:.2f} s (target 0.3)")


def writes():
    """Bytes written in a simulated day of one sensor, on the second day of its life."""
    with TemporaryDirectory() as folder, capture_logs():
        config = load_config(write_config(folder, sensors=[SENSORS]))
        core = Gateway(config, Store(Path(folder, "state.db")))
        machine = Simulator()
        for _day in range(2):
            before = psutil.Process().io_counters().write_chars
            # Saving goes by the clock, so two seconds of signal stand for five minutes of it.
            for _ in range(288):
                core.receive(incoming("pump", [machine.frame(2, RPM)]))
                machine.wait(298)
                core.readapt_inline()
                core.take_messages()
                core.tick(300)
        written = psutil.Process().io_counters().write_chars - before
        size = len(core.fleet.named("pump").monitor.save())
    print(f"writes: {written / 1e6:.1f} MB a sensor a day; its state is {size / 1e3:.0f} kB")


MEASURES = {
    "cpu": cpu,
    "json": json_cpu,
    "latency": latency,
    "memory": memory,
    "idle": idle,
    "writes": writes,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or MEASURES:
        MEASURES[name]()
