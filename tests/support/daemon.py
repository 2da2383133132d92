"""The daemon as users run it, in a process of its own, and frames to send to it."""

import json
import signal
import subprocess
import sys
import threading
import urllib.error
import urllib.request
from pathlib import Path

import msgspec

from rotorwatch.errors import InputError
from rotorwatch.service.control.requests import Status, ask
from rotorwatch.service.inbox import Incoming
from tests.support.broker import wait_until

ROTORWATCH = str(Path(sys.executable).with_name("rotorwatch"))
RPM = 1800
PUMP = {
    "topic": "vibration/{sensor}",
    "sample_rate": 12000,
    "rpm": RPM,
    "bearing": "6205",
    "learning_seconds": 10,
}


def write_config(folder, url="mqtt://127.0.0.1:1", sensors=(PUMP,), mqtt=None, web=None, **top):
    def lines(table):
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    path = Path(folder, "rotorwatch.toml")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        lines({"state_dir": "state", **top})
        + f"[mqtt]\n{lines({'url': url, **(mqtt or {})})}"
        + f"[web]\n{lines({'port': 0} if web is None else web)}"
        + "".join(f"[[sensors]]\n{lines(sensor)}" for sensor in sensors)
    )
    return path


def json_frame(frame):
    fields = {"seq": frame.seq, "time": frame.time, "rpm": frame.rpm, "unit": frame.unit}
    given = {key: value for key, value in fields.items() if value is not None}
    return msgspec.json.encode({**given, "samples": frame.samples.tolist()})


def incoming(sensor, frames):
    return [Incoming(f"vibration/{sensor}", json_frame(frame), frame.time) for frame in frames]


def send(listener, sensor, frames):
    sent = [listener.client.publish(f"vibration/{sensor}", json_frame(f), qos=1) for f in frames]
    for message in sent:
        message.wait_for_publish(60)


def rotorwatch(*arguments):
    command = [ROTORWATCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=200, check=False)


def get(url, **headers):
    """The status and text of a page."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        response = direct.open(urllib.request.Request(url, headers=headers), timeout=60)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


class Daemon:
    """`rotorwatch run`. Entering it waits until it has subscribed; `popen` goes to `Popen`."""

    def __init__(self, config, state_dir=None, program=(ROTORWATCH,), **popen):
        self.config = config
        self.state_dir = state_dir or config.parent / "state"
        self.process = None
        self._command = [*program, "run", "--config", config]
        self._popen = popen
        self._lines = []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()

    def start(self, until="subscribed"):
        self.process = subprocess.Popen(
            self._command, stderr=subprocess.PIPE, text=True, **self._popen
        )
        self._lines = []
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        self.wait_for_log(until)
        return self

    def stop(self):
        """Ask it to stop, and return its exit status."""
        return self._end(signal.SIGTERM)

    def kill(self):
        self._end(signal.SIGKILL)

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def log(self):
        return "".join(self._lines)

    def wait_for_log(self, text, times=1):
        def logged():
            alive = self._reader.is_alive()
            assert alive or self.log().count(text) >= times, self.log()
            return self.log().count(text) >= times

        wait_until(logged)

    def status(self, sensor=None):
        return json.loads(ask(self.state_dir, Status(sensor, json=True)))

    def wait_for_state(self, sensor, state):
        """The sensor's status, once it is in that state."""

        def reached():
            assert self.process.poll() is None, self.log()
            try:
                monitor = self.status(sensor)["monitor"]
            except InputError:
                return None
            return monitor["state"] == state and monitor

        return wait_until(reached)

    def command(self, *arguments):
        """What a control command prints. It must succeed."""
        result = rotorwatch(*arguments, "--config", self.config)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def _read_log(self):
        with self.process.stderr as stream:
            while line := stream.readline():
                self._lines.append(line)

    def _end(self, number):
        self.process.send_signal(number)
        status = self.process.wait(90)
        self._reader.join(90)
        return status
