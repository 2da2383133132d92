"""Brokers on loopback for tests and benchmarks, and a client that records what they deliver."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

# Debian installs the broker outside an ordinary user's PATH.
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH', '')}:/usr/sbin")


def wait_until(condition, seconds=90):
    """Poll until `condition` returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    """A real broker. It keeps its port and its sessions from `stop` to `start`."""

    def __init__(self, *settings):
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._folder = Path(tempfile.mkdtemp(prefix="mosquitto-"))
        self._process = None
        lines = [
            f"user {getpass.getuser()}",
            "persistence true",
            f"persistence_location {self._folder}/",
            "max_queued_messages 100000",
            "set_tcp_nodelay true",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
            *settings,
        ]
        (self._folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        with (self._folder / "log").open("a") as log:
            command = [MOSQUITTO, "-c", self._folder / "mosquitto.conf"]
            self._process = subprocess.Popen(command, stderr=log)
        wait_until(self._listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def log(self):
        return (self._folder / "log").read_text()

    def _listening(self):
        assert self._process.poll() is None, self.log()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Listener:
    """Records messages from the moment it is made, and publishes.

    With a `client_id`, the broker holds its messages while it is away.
    """

    def __init__(self, broker, *topics, client_id=""):
        self.messages = []
        self.client = Client(CallbackAPIVersion.VERSION2, client_id, clean_session=not client_id)
        filters = [(topic, 1) for topic in topics or ["rotorwatch/#"]]
        subscribed = threading.Event()
        self.client.on_connect = lambda client, *_: client.subscribe(filters)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _client, _data, message: self.messages.append(message)
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", broker.port)
        self.client.loop_start()
        assert subscribed.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()

    def publish(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def received(self, suffix=""):
        """The JSON messages so far whose topic ends in `suffix`."""
        return [json.loads(m.payload) for m in list(self.messages) if m.topic.endswith(suffix)]


@pytest.fixture
def mosquitto():
    if not MOSQUITTO:
        pytest.skip("mosquitto is not installed")
    with Mosquitto() as running:
        yield running


@pytest.fixture
def broker():
    """Mosquitto where it is installed, and the demo's embedded broker elsewhere."""
    if MOSQUITTO:
        with Mosquitto() as running:
            yield running
        return
    from rotorwatch_offline.broker import embedded_broker

    warnings.warn("mosquitto is not installed: using the embedded broker", stacklevel=1)
    with embedded_broker() as port:
        yield SimpleNamespace(port=port, url=f"mqtt://127.0.0.1:{port}")
