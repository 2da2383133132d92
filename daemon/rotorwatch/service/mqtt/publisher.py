"""What goes out over one connection, in bounded memory however slow the broker is."""

from itertools import islice

import msgspec
from paho.mqtt.client import Client
from paho.mqtt.reasoncodes import ReasonCode

from rotorwatch.monitor.messages import Diagnosis, Event, Metrics, State
from rotorwatch.service.gateway import Gateway, Message

_MAX_UNCONFIRMED = 1000
# Reports sent since the broker last caught up. Well under 65,535, where packet ids come round
# and a report could be taken for the confirmation of an event.
_MAX_REPORTS_AHEAD = 20_000

_encode = msgspec.json.Encoder().encode


class Publisher:
    """Events leave the outbox once confirmed. Reports are dropped if the broker cannot keep up.

    A new connection starts with the undelivered events and every sensor's state, as the broker
    may have lost what it retained.
    """

    def __init__(self, client: Client, gateway: Gateway, prefix: str) -> None:
        self.confirmed = 0
        self._client = client
        self._gateway = gateway
        self._prefix = prefix
        # By packet id: the event's id, or None for a retained message.
        self._unconfirmed: dict[int, str | None] = {}
        self._sent_events: set[str] = set()
        self._states_due = {n for n, w in gateway.fleet.sensors.items() if w.last_seen is not None}
        self._reports_ahead = 0

    @property
    def busy(self) -> bool:
        return bool(self._unconfirmed) or self._client.want_write()

    def publish(self, messages: list[Message]) -> None:
        if self._client.want_write():
            self._client.loop_write()
        if self._reports_ahead and not self.busy:
            self._reports_ahead = 0
            self._gateway.problems.clear("publishing")
        self._send_events()
        for message in messages:
            if isinstance(message, Diagnosis):
                self._report(f"{message.sensor}/diagnosis", message)
            elif isinstance(message, Metrics):
                self._report(f"{message.sensor}/metrics", message.fields)
            elif isinstance(message, Event):
                continue
            elif isinstance(message, State) and self._room():
                self.retain(f"{self._prefix}/{message.sensor}/state", _encode(message))
            else:
                self._states_due.add(message.sensor)
        while self._states_due and self._room():
            self._send_state(self._states_due.pop())

    def _send_state(self, name: str) -> None:
        """Retain a sensor's present state, or clear it if the sensor is gone."""
        watched = self._gateway.fleet.sensors.get(name)
        payload = _encode(watched.monitor.state()) if watched else b""
        self.retain(f"{self._prefix}/{name}/state", payload)

    def retain(self, topic: str, payload: bytes) -> None:
        self._send_confirmed(topic, payload, None)

    def _room(self) -> int:
        return max(0, _MAX_UNCONFIRMED - len(self._unconfirmed))

    def _send_events(self) -> None:
        outbox = self._gateway.journal.outbox
        unsent = (event for event in outbox.values() if event.id not in self._sent_events)
        for event in list(islice(unsent, self._room())):
            self._sent_events.add(event.id)
            self._send_confirmed(f"{self._prefix}/{event.sensor}/event", _encode(event), event.id)

    def _send_confirmed(self, topic: str, payload: bytes, event_id: str | None) -> None:
        self._client.on_publish = lambda _c, _d, mid, reason, _p: self._confirm(mid, reason)
        packet = self._client.publish(topic, payload, qos=1, retain=event_id is None)
        self._unconfirmed[packet.mid] = event_id

    def _confirm(self, mid: int, reason: ReasonCode) -> None:
        if mid not in self._unconfirmed:
            return
        self.confirmed += 1
        event_id = self._unconfirmed.pop(mid)
        if not self._unconfirmed:
            # With this callback set, paho spends longer on calling it than on a report itself.
            self._client.on_publish = None
        if reason.is_failure:
            problem = f"the broker refuses messages under {self._prefix}/: {reason}"
            self._gateway.problems.report("broker", f"{problem}; events wait for a new connection")
        elif event_id:
            self._sent_events.discard(event_id)
            self._gateway.journal.mark_delivered(event_id)

    def _report(self, topic: str, content: object) -> None:
        if self._reports_ahead >= _MAX_REPORTS_AHEAD:
            problem = "the broker is not keeping up: diagnoses are dropped, and events wait"
            self._gateway.problems.report("publishing", problem)
            return
        self._client.publish(f"{self._prefix}/{topic}", _encode(content))
        self._reports_ahead += self.busy
