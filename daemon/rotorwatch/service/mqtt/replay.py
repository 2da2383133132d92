"""Recordings published as a sensor would."""

import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace
from paho.mqtt.client import MQTTMessageInfo

from rotorwatch.errors import InputError
from rotorwatch.ingest.payloads.decoder import Decoder
from rotorwatch.ingest.payloads.format import PayloadFormat
from rotorwatch.ingest.payloads.native import encode_binary, encode_json
from rotorwatch.ingest.recordings import Recording
from rotorwatch.service.config.schema import Config, MqttConfig, check_url
from rotorwatch.service.mqtt.client import connected_client
from rotorwatch.service.routing import Router
from rotorwatch.signals.continuity import follows
from rotorwatch.signals.frame import Frame

# Long enough that no receiver takes two recordings for one unbroken signal.
_PAUSE_SECONDS = 1.0
_LOCAL_BROKER = "mqtt://127.0.0.1:1883"
_UNACKNOWLEDGED = 20
_ACKNOWLEDGE_SECONDS = 30


def one_after_another(recordings: Sequence[Recording], size: int, dated: bool) -> Iterator[Frame]:
    """The recordings' frames under one counter and one clock, with a pause between them."""
    if dated and (undated := [one.path for one in recordings if one.time is None]):
        raise InputError(f"{undated[0]}: neither it nor its name has a date")
    numbers, start = count(), time.time()
    for recording in recordings:
        shift = 0.0 if dated else start - (recording.time or 0.0)
        for frame in recording.frames(size):
            yield replace(frame, time=frame.time + shift, seq=next(numbers))
            start = frame.time + shift + frame.duration + _PAUSE_SECONDS


def in_real_time(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Each frame when its last sample would have been taken. Any gap lasts one pause."""
    due, previous = time.monotonic(), None
    for frame in frames:
        due += frame.duration + (_PAUSE_SECONDS if previous and not follows(previous, frame) else 0)
        time.sleep(max(0.0, due - time.monotonic()))
        yield frame
        previous = frame


class Destination:
    """A broker, a topic and a format, from the options given or else from a config."""

    def __init__(
        self,
        config: Config | None,
        url: str | None,
        device: str,
        topic: str | None,
        payload_format: str | None,
    ) -> None:
        # A config's credentials are for its own broker alone.
        self._broker = (
            config.mqtt if config and not url else MqttConfig(url=check_url(url or _LOCAL_BROKER))
        )
        router = Router(config) if config else None
        self.topic = topic or (router.topic_of(device) if router else f"vibration/{device}")
        if set(self.topic) & set("+#"):
            raise InputError(f"{self.topic} has a wildcard: give --topic")
        self._expected = router.entry_on(self.topic).payload if router else None
        self._binary = (payload_format or (self._expected and self._expected.format)) == "binary"
        self._encode = encode_binary if self._binary else encode_json

    def check(self, recordings: Sequence[Recording], size: int) -> None:
        """Refuse to send what the config would read as another signal."""
        for recording in recordings:
            sent = next(recording.frames(size))
            if self._expected and not _reads_back(sent, self._encode(sent), self._expected):
                raise InputError(
                    f"{recording.path}: the config would misread its {sent.channels} channel(s) at"
                    f" {sent.sample_rate:g} Hz on {self.topic}. Replay to an entry for native JSON,"
                    ' or for binary "<f4" with that rate and those channels'
                )

    def publish(self, frames: Iterable[Frame]) -> int:
        """Send the frames, wait until the broker has them all, and return how many."""
        waiting: deque[MQTTMessageInfo] = deque()
        sent, previous = 0, None
        with connected_client(self._broker) as client:
            for frame in frames:
                if self._binary and previous and not follows(previous, frame):
                    # These frames have no clock, so only a silence shows the gap.
                    time.sleep(max(previous.duration, frame.duration) + _PAUSE_SECONDS)
                if len(waiting) == _UNACKNOWLEDGED:
                    self._confirm(waiting.popleft())
                waiting.append(client.publish(self.topic, self._encode(frame), qos=1))
                sent, previous = sent + 1, frame
            for message in waiting:
                self._confirm(message)
        return sent

    def _confirm(self, message: MQTTMessageInfo) -> None:
        try:
            message.wait_for_publish(_ACKNOWLEDGE_SECONDS)
            if message.is_published():
                return
        except RuntimeError:
            pass
        raise InputError(f"the broker at {self._broker.url} stopped taking frames")


def _reads_back(sent: Frame, payload: bytes, expected: PayloadFormat) -> bool:
    try:
        read = Decoder(expected).decode(payload, 0.0)
    except InputError:
        return False
    if read is None or read.sample_rate != sent.sample_rate:
        return False
    return np.array_equal(read.samples, sent.samples)
