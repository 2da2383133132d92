"""Carries out what the control commands ask."""

from collections.abc import Callable
from pathlib import Path

import msgspec
import zmq

from rotorwatch.errors import InputError
from rotorwatch.ingest.labels import normal_label
from rotorwatch.monitor.messages import Event, Output
from rotorwatch.monitor.sensor import SensorMonitor
from rotorwatch.report.wording import printable
from rotorwatch.service.control import requests
from rotorwatch.service.control.status_text import describe_gateway, describe_sensor
from rotorwatch.service.gateway import Gateway
from rotorwatch.service.logs import log
from rotorwatch.service.state.directory import CONTROL_SOCKET, socket_path
from rotorwatch.service.view import View

_MAX_REQUEST_BYTES = 2**20
_MAX_LABEL_LENGTH = 100
_EVENTS_SHOWN = 10


class ControlServer:
    """Call `answer` when `socket` is readable."""

    def __init__(self, state_dir: Path, gateway: Gateway, view: View) -> None:
        self._gateway = gateway
        self._view = view
        self._path = state_dir / CONTROL_SOCKET
        self.socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.REP)
        self.socket.setsockopt(zmq.MAXMSGSIZE, _MAX_REQUEST_BYTES)
        try:
            self.socket.bind(f"ipc://{socket_path(state_dir, CONTROL_SOCKET)}")
        except zmq.ZMQError as error:
            raise InputError(f"{self._path}: cannot listen: {error.strerror}") from None
        self._path.chmod(0o660)

    def close(self) -> None:
        self.socket.close(linger=0)
        self._path.unlink(missing_ok=True)

    def answer(self) -> None:
        question = self.socket.recv_multipart()[0]
        try:
            reply = requests.Reply(
                self._do(msgspec.msgpack.decode(question, type=requests.Request))
            )
        except (InputError, msgspec.DecodeError) as error:
            reply = requests.Reply(str(error), refused=True)
        except Exception as error:  # A command must never stop diagnosis.
            log.exception("a control command failed")
            reply = requests.Reply(f"internal error: {error!r}; see the log", refused=True)
        self.socket.send(msgspec.msgpack.encode(reply))

    def _do(self, request: requests.Request) -> str:
        match request:
            case requests.Status(sensor, as_json):
                return self._status(sensor, as_json)
            case requests.Ack(sensor, shelve_seconds):
                done = self._operate(sensor, lambda monitor: monitor.ack(shelve_seconds))
            case requests.Feedback(sensor, label, alarm_id):
                truth = None if label is None else _checked_label(label)
                done = self._operate(sensor, lambda monitor: monitor.feedback(truth, alarm_id))
            case requests.Rebaseline(sensor, reason):
                done = self._operate(sensor, lambda monitor: monitor.rebaseline(reason))
            case requests.Rollback(sensor):
                self._operate(sensor, SensorMonitor.rollback)
                history = self._gateway.fleet.named(sensor).monitor.readaptation.history
                done = f"{sensor}: {history[-1].reason}"
            case requests.Forget(sensor):
                self._gateway.forget(sensor)
                done = f"{sensor}: its baseline, alarms and waveforms are deleted."
            case requests.Save():
                self._gateway.save_all()
                done = ""
        if problem := self._gateway.problems.current.get("store"):
            return f"{done}\nWarning: {problem}".strip()
        return done

    def _operate(self, sensor: str, action: Callable[[SensorMonitor], list[Output]]) -> str:
        outputs = self._gateway.operate(sensor, action)
        return "\n".join(
            printable(f"{sensor}: {o.reason}") for o in outputs if isinstance(o, Event)
        )

    def _status(self, sensor: str | None, as_json: bool) -> str:
        if as_json:
            report = self._view.sensor(sensor) if sensor else self._view.status()
            return msgspec.json.encode(report).decode()
        if sensor:
            report = self._view.sensor(sensor)
            return describe_sensor(report, self._view.events(sensor, _EVENTS_SHOWN))
        return describe_gateway(self._view.status())


def _checked_label(typed: str) -> str:
    label = normal_label(typed)
    if not (0 < len(label) <= _MAX_LABEL_LENGTH and label.isprintable()):
        raise InputError(f"a label takes 1 to {_MAX_LABEL_LENGTH} printable characters")
    return label
