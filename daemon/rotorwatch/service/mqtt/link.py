"""The daemon's connection to its broker.

The daemon's own loop drives it, so there is no network thread to die unseen or to contend with.
Only connecting, which blocks, happens on a thread of its own.
"""

import select
import socket
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from rotorwatch.errors import InputError
from rotorwatch.service.config.schema import MqttConfig
from rotorwatch.service.gateway import Gateway, Message
from rotorwatch.service.inbox import Incoming
from rotorwatch.service.logs import log
from rotorwatch.service.mqtt.client import Session, connect
from rotorwatch.service.mqtt.publisher import Publisher

_FIRST_RETRY_SECONDS = 0.5
_LONGEST_RETRY_SECONDS = 5.0
_READ_SECONDS = 0.1
_FLOOD_BYTES = 2**20
_REFILL_SECONDS = 0.01
_FAREWELL_SECONDS = 5.0


class Link:
    """Connects, subscribes and reconnects. Messages that arrive go to `deliver`.

    Attributes:
        publisher: None while there is no connection.
        owes_replies: The broker waits for each acknowledgement, so reading must not pause.
    """

    def __init__(
        self,
        config: MqttConfig,
        gateway: Gateway,
        name: str,
        client_id: str,
        deliver: Callable[[Incoming], None],
    ) -> None:
        self.publisher: Publisher | None = None
        self.owes_replies = False
        self._config = config
        self._gateway = gateway
        self._name = name
        self._deliver = deliver
        topic = f"{config.topic_prefix}/gateway/{name}/availability"
        self._session = Session(client_id, topic, self._availability("offline"))
        self._client: Client | None = None
        self._attempt: Future[Client] | None = None
        self._retry_at = 0.0
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._received = 0
        self._burst_bytes = 0

    @property
    def connecting(self) -> bool:
        return self._attempt is not None

    def descriptor(self) -> int | None:
        connection = self._client and self._client.socket()
        return connection.fileno() if connection else None

    def wants_to_write(self) -> bool:
        return self._client is not None and self._client.want_write()

    def maintain(self, now: float) -> None:
        if self._client and not self._client.socket():
            self._client = self.publisher = None
            self._retry_later(f"{self._config.url}: the connection was lost", now)
        elif self._client:
            self._client.loop_misc()
        elif self._attempt and self._attempt.done():
            attempt, self._attempt = self._attempt, None
            try:
                self._begin(attempt.result())
            except InputError as error:
                self._retry_later(str(error), now)
        elif not self._attempt and now >= self._retry_at:
            self._attempt = Future()
            threading.Thread(target=self._connect, args=[self._attempt], daemon=True).start()

    def read(self) -> None:
        """Take what has arrived. Under overload, stop in time for the rest of the loop."""
        if not (self._client and self.publisher):
            return
        deadline = time.monotonic() + _READ_SECONDS
        while time.monotonic() < deadline:
            # paho reads one packet a call, and does not say whether there was one.
            before = self._received + self.publisher.confirmed
            self._client.loop_read()
            if self._received + self.publisher.confirmed == before and not self._more_is_coming():
                return

    def publish(self, messages: list[Message]) -> None:
        """Without a connection nothing is queued: events and states are sent on reconnecting."""
        if self.publisher:
            self.publisher.publish(messages)

    def subscribe(self) -> None:
        """Follow the config, and end what the broker's session holds of an earlier one."""
        if not self._client:
            return
        journal, wanted = self._gateway.journal, self._gateway.fleet.router.topics
        if stale := journal.store.subscriptions() - set(wanted):
            self._client.unsubscribe(sorted(stale))
        journal.add(partial(journal.store.keep_subscriptions, set(wanted)))
        self._client.on_subscribe = lambda _c, _d, _mid, codes, _p: self._subscribed(wanted, codes)
        self._client.subscribe([(topic, 1) for topic in wanted])

    def close(self) -> None:
        """Say goodbye, and wait a little for the broker to confirm all that is pending."""
        if not (self._client and self.publisher):
            return
        self._client.on_message = None
        # Frames that are not acknowledged stay with the broker for the next start.
        self._client.manual_ack_set(True)
        self.publisher.retain(self._session.will_topic, self._session.will)
        deadline = time.monotonic() + _FAREWELL_SECONDS
        while (descriptor := self.descriptor()) is not None and time.monotonic() < deadline:
            self.publisher.publish([])
            if not self.publisher.busy:
                break
            select.select([descriptor], [], [], 0.02)
            self._client.loop_read()
        self._client.disconnect()
        self._client = self.publisher = None

    def _more_is_coming(self) -> bool:
        """After a socket's worth of data, let the broker refill it.

        A backlog left at the broker would be dropped there, frame by frame and unseen.
        """
        flooded, self._burst_bytes = self._burst_bytes >= _FLOOD_BYTES, 0
        descriptor = self.descriptor() if flooded else None
        return descriptor is not None and any(select.select([descriptor], [], [], _REFILL_SECONDS))

    def _connect(self, attempt: Future[Client]) -> None:
        try:
            attempt.set_result(connect(self._config, self._session))
        except Exception as error:  # Whatever it is, the loop must hear of it.
            attempt.set_exception(error)

    def _begin(self, client: Client) -> None:
        if isinstance(connection := client.socket(), socket.socket):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.on_message = self._on_message
        self._client = client
        self.publisher = Publisher(client, self._gateway, self._config.topic_prefix)
        self._gateway.problems.clear("broker")
        self.subscribe()

    def _subscribed(self, topics: list[str], codes: list[ReasonCode]) -> None:
        self._received += 1
        self._retry_seconds = _FIRST_RETRY_SECONDS
        refused = [topic for topic, code in zip(topics, codes, strict=False) if code.is_failure]
        if refused:
            problem = f"the broker refused the subscription to {', '.join(refused)}"
            self._gateway.problems.report("subscription", problem)
        else:
            self._gateway.problems.clear("subscription")
            log.info("subscribed", broker=self._config.url, topics=topics[:10])
        if self.publisher:
            self.publisher.retain(self._session.will_topic, self._availability("online"))

    def _on_message(self, _client: Client, _data: object, message: MQTTMessage) -> None:
        self._received += 1
        self._burst_bytes += len(message.payload)
        self.owes_replies = message.qos > 0
        try:
            topic = message.topic
        except UnicodeDecodeError:
            self._gateway.rejections.add("?", "the topic is not UTF-8")
            return
        self._deliver(Incoming(topic, bytes(message.payload), time.time(), message.retain))

    def _retry_later(self, problem: str, now: float) -> None:
        self._gateway.problems.report("broker", f"{problem}; trying again")
        self._retry_at = now + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, _LONGEST_RETRY_SECONDS)

    def _availability(self, word: str) -> bytes:
        return msgspec.json.encode({"gateway": self._name, "availability": word})
