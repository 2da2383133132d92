"""A short look at what passes through a broker."""

import time
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage

from rotorwatch.service.config.schema import MqttConfig
from rotorwatch.service.mqtt.client import connected_client

_MAX_WAITING = 10_000


class Heard(NamedTuple):
    topic: str
    payload: bytes
    arrival: float
    retained: bool = False


def listen(broker: MqttConfig, filters: list[str], seconds: float) -> Iterator[Heard]:
    waiting: Queue[Heard] = Queue(_MAX_WAITING)

    def keep(_client: Client, _data: object, message: MQTTMessage) -> None:
        with suppress(Full):
            waiting.put_nowait(
                Heard(message.topic, bytes(message.payload), time.time(), message.retain)
            )

    with connected_client(broker) as client, suppress(Empty):
        client.on_message = keep
        client.subscribe([(topic, 0) for topic in filters])
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            yield waiting.get(timeout=left)
