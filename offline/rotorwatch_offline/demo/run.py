"""Train, start a broker and the daemon, and play the plant to them."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from paho.mqtt.client import Client, MQTTMessage

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.native import encode_json
from rotorwatch.model.bundle import write_bundle
from rotorwatch.report.wording import spoken
from rotorwatch.service.config.schema import MqttConfig
from rotorwatch.service.control.requests import is_running
from rotorwatch.service.mqtt.client import connected_client
from rotorwatch_offline.broker import HOST, embedded_broker, free_port
from rotorwatch_offline.demo import plant
from rotorwatch_offline.loading import load_dataset
from rotorwatch_offline.manifest import read_manifest
from rotorwatch_offline.simulator import write_dataset
from rotorwatch_offline.simulator.machine import BEARING
from rotorwatch_offline.training import train

# Beside the usual ports, which a real broker or daemon may want.
_BROKER_PORT = 18830
_WEB_PORT = 8571
_SUMMARY_SECONDS = 10.0

_CONFIG = """\
name = "simulated-plant"
state_dir = "state"

[mqtt]
url = "mqtt://{host}:{broker_port}"
version = "3.1.1"

[web]
port = {web_port}

[[sensors]]
topic = "simulated/{{sensor}}"
model = "demo.rwm"
bearing = "{bearing}"
learning_seconds = {learning_seconds}
adaptation_seconds = 20
"""


def run_demo(seconds: float) -> None:
    """`seconds` is how long the plant runs."""
    _say("All signals in this demo are simulated.")
    with TemporaryDirectory(prefix="rotorwatch-demo-") as name:
        folder = Path(name)
        _train(folder)
        with embedded_broker(free_port(_BROKER_PORT)) as broker_port:
            web_port = free_port(_WEB_PORT)
            config = _write_config(folder, broker_port, web_port)
            broker = MqttConfig(url=f"mqtt://{HOST}:{broker_port}", version="3.1.1")
            with connected_client(broker) as client, _daemon(config) as daemon:
                _introduce(config, broker_port, web_port)
                _play(client, daemon, seconds)


def _train(folder: Path) -> None:
    speeds = ", ".join(f"{rpm:.0f}" for rpm in plant.TRAINING_RPM)
    _say(
        f"Training on labelled recordings at {speeds} rpm, unlabelled at {plant.LIVE_RPM:.0f} rpm."
    )
    manifest = write_dataset(folder / "recordings", plant.TRAINING_RPM, [plant.LIVE_RPM])
    write_bundle(train(load_dataset(read_manifest(manifest))), folder / "demo.rwm")


def _write_config(folder: Path, broker_port: int, web_port: int) -> Path:
    text = _CONFIG.format(
        host=HOST,
        broker_port=broker_port,
        web_port=web_port,
        bearing=BEARING,
        learning_seconds=plant.LEARNING_SECONDS,
    )
    path = folder / "rotorwatch.toml"
    path.write_text(text, encoding="utf-8")
    return path


@contextmanager
def _daemon(config: Path) -> Iterator[subprocess.Popen[bytes]]:
    """`rotorwatch run`, once it is ready. Its log is shown only if it fails."""
    log = config.with_name("daemon.log")
    command = [sys.executable, "-Pc", "import rotorwatch.cli as cli; cli.main()", "run", "--config"]
    with log.open("wb") as errors, subprocess.Popen([*command, config], stderr=errors) as daemon:
        try:
            while daemon.poll() is None and not is_running(config.with_name("state")):
                time.sleep(0.05)
            if daemon.poll() is None:
                yield daemon
        finally:
            daemon.terminate()
            # After Ctrl-C, leaving the block would wait for only a moment.
            daemon.wait()
    if daemon.returncode:
        raise InputError(f"the demo's daemon failed:\n{log.read_text(errors='replace')}")


def _introduce(config: Path, broker_port: int, web_port: int) -> None:
    _say(
        "",
        f"Web page:  http://{HOST}:{web_port}/",
        f"Messages:  mosquitto_sub -h {HOST} -p {broker_port} -v -t 'rotorwatch/#'",
        f"Status:    rotorwatch status --config {config}",
        "",
        f"Four machines run at {plant.LIVE_RPM:.0f} rpm. After {plant.CHANGE_SECONDS:.0f} s:",
        *(f"  {story.name:<12} {story.summary}" for story in plant.STORIES),
        "",
        "Ctrl-C ends the demo.",
        "",
    )


def _play(client: Client, daemon: subprocess.Popen[bytes], seconds: float) -> None:
    start, started = time.time(), time.monotonic()
    client.on_message = _Narrator(start)
    client.subscribe([("rotorwatch/+/event", 1), ("rotorwatch/+/diagnosis", 0)])
    streams = [story.frames(seed, start) for seed, story in enumerate(plant.STORIES, 1)]
    for frames in zip(*streams, strict=True):
        due = frames[0].time + frames[0].duration - start
        if due > seconds or daemon.poll() is not None:
            return
        time.sleep(max(0.0, started + due - time.monotonic()))
        for story, frame in zip(plant.STORIES, frames, strict=True):
            client.publish(f"simulated/{story.name}", encode_json(frame))


class _Narrator:
    """Prints each event, and now and then every machine's latest diagnosis."""

    def __init__(self, start: float) -> None:
        self._start = start
        self._latest: dict[str, str] = {}
        self._next_summary = _SUMMARY_SECONDS / 2

    def __call__(self, _client: Client, _userdata: object, message: MQTTMessage) -> None:
        said = json.loads(message.payload)
        sensor, elapsed = said["sensor"], max(0.0, said["time"] - self._start)
        if message.topic.endswith("/event"):
            _say(f"{elapsed:4.0f} s  {sensor:<12} {said['state'].upper():<9} {said['reason']}")
            return
        self._latest[sensor] = f"{sensor} {spoken(said['label'])}"
        if elapsed >= self._next_summary:
            # Someone who leaves it running wants the events, not a full screen.
            self._next_summary = elapsed + (_SUMMARY_SECONDS if elapsed < 60 else elapsed)
            _say(f"{elapsed:4.0f} s  diagnoses:   {', '.join(self._latest.values())}")


def _say(*lines: str) -> None:
    print(*lines, sep="\n", flush=True)
