"""Many simulated sensors on one connection, for the daemon's benchmarks."""

import socket
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import psutil

from rotorwatch.service.config.schema import MqttConfig
from rotorwatch.service.mqtt.client import connect
from rotorwatch.signals.window import WINDOW_SAMPLES
from rotorwatch_offline.simulator import Simulator
from tests.support.broker import Mosquitto, wait_until
from tests.support.daemon import RPM, Daemon, write_config

SAMPLE_RATE = 12000
# Everything else is left at its default.
SENSORS = {"topic": "vibration/{sensor}", "sample_rate": SAMPLE_RATE, "rpm": RPM, "bearing": "6205"}
BINARY = {"format": "binary", "dtype": "<f4", "channels": 1}


@contextmanager
def gateway(**settings):
    """A Mosquitto, and a daemon that is subscribed to it."""
    with TemporaryDirectory() as folder, Mosquitto("persistence false") as broker:
        config = write_config(Path(folder), broker.url, [SENSORS | settings])
        with Daemon(config) as daemon:
            yield broker, daemon


def cpu_seconds(daemon):
    """Of the daemon and its workers, past and present."""
    process = psutil.Process(daemon.process.pid)
    return sum(sum(each.cpu_times()[:4]) for each in [process, *process.children()])


def pss_megabytes(daemon):
    process = psutil.Process(daemon.process.pid)
    return sum(each.memory_full_info().pss for each in [process, *process.children()]) / 1e6


def wait_for_frames(daemon, count):
    """Until it has used or shed this many. Asking costs it CPU time, so this asks seldom."""

    def done():
        time.sleep(0.5)
        status = daemon.status()
        used = sum(sensor["counts"]["frames"] for sensor in status["sensors"])
        return used + status["shed_frames"] >= count

    wait_until(done, 600)


class Load:
    """Healthy machines. Each loops the same minute of signal from a place of its own."""

    def __init__(self, broker, sensors, as_json=False, frame_samples=WINDOW_SAMPLES):
        self.sensors = sensors
        self.frame_seconds = frame_samples / SAMPLE_RATE
        self.sent = 0
        frames = [
            frame.samples[0] for frame in Simulator().frames(60, RPM, frame_samples=frame_samples)
        ]
        self._bodies = [
            msgspec.json.encode(samples.astype(float).round(5).tolist())
            if as_json
            else samples.tobytes()
            for samples in frames
            if len(samples) == frame_samples
        ]
        self._as_json = as_json
        self._epoch = time.time()
        self._client = connect(MqttConfig(url=broker.url))
        self._client.socket().setblocking(True)
        self._client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def payload(self, sensor, seq):
        body = self._bodies[(7 * sensor + seq) % len(self._bodies)]
        if not self._as_json:
            return body
        stamp = self._epoch + seq * self.frame_seconds
        return b'{"seq":%d,"time":%f,"samples":%s}' % (seq, stamp, body)

    def run(self, seconds, speed=1.0, on_send=None):
        """Send for this long, at `speed` times real time, with the sensors evenly out of step."""
        rate = speed * self.sensors / self.frame_seconds
        start = time.monotonic()
        for count in range(round(seconds * rate)):
            if (early := start + count / rate - time.monotonic()) > 0.001:
                time.sleep(early)
            seq, sensor = divmod(self.sent, self.sensors)
            if on_send:
                on_send(sensor, seq)
            self._client.publish(f"vibration/s{sensor}", self.payload(sensor, seq))
            self.sent += 1
        return time.monotonic() - start
