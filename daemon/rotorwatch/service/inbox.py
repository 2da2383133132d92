"""Messages that wait to be decoded, and who loses when there are too many."""

from collections import Counter, deque
from typing import NamedTuple

MAX_WAITING_BYTES = 96 * 2**20
_BATCH_BYTES = 2**20
_TURN_BYTES = 2**19
# What a message costs besides its payload, so that a flood of empty ones is bounded too.
_OVERHEAD_BYTES = 1000


class Incoming(NamedTuple):
    """A message. `after_gap` says that earlier ones of its topic were shed."""

    topic: str
    payload: bytes
    arrival: float
    retained: bool = False
    after_gap: bool = False


class Inbox:
    """A queue for each topic, served in turn.

    When it is full, the longest backlogs are cut to their newest part, half a fair share. So
    what is left is unbroken signal, and a quiet sensor loses nothing to a loud one.
    """

    def __init__(self, limit_bytes: int = MAX_WAITING_BYTES) -> None:
        self.waiting_bytes = 0
        self._limit = limit_bytes
        self._queues: dict[str, deque[Incoming]] = {}
        self._shed: Counter[str] = Counter()

    def __contains__(self, topic: object) -> bool:
        return topic in self._queues

    def put(self, message: Incoming) -> None:
        if (queue := self._queues.get(message.topic)) is None:
            queue = self._queues[message.topic] = deque()
        queue.append(message)
        self.waiting_bytes += _size(message)
        if self.waiting_bytes > self._limit:
            self._make_room()

    def take(self) -> list[Incoming]:
        """The next batch. Each topic's messages are in order."""
        batch = []
        enough = self.waiting_bytes - _BATCH_BYTES
        while self._queues and self.waiting_bytes > enough:
            topic = next(iter(self._queues))
            queue = self._queues.pop(topic)
            turn_ends = self.waiting_bytes - _TURN_BYTES
            while queue and self.waiting_bytes > turn_ends:
                batch.append(message := queue.popleft())
                self.waiting_bytes -= _size(message)
            if queue:
                self._queues[topic] = queue
        return batch

    def take_shed(self) -> Counter[str]:
        """How many messages each topic has lost since the last call."""
        shed, self._shed = self._shed, Counter()
        return shed

    def _make_room(self) -> None:
        half_share = self._limit // (2 * len(self._queues))
        # Topics go whole only if single messages fill the inbox.
        for keep_bytes in (half_share, None):
            sizes = Counter({topic: sum(map(_size, q)) for topic, q in self._queues.items()})
            for topic, size in sizes.most_common():
                if self.waiting_bytes <= 0.8 * self._limit:
                    return
                if keep_bytes is None:
                    self._shed[topic] += len(self._queues.pop(topic))
                    self.waiting_bytes -= size
                else:
                    self._shed_oldest(topic, size - keep_bytes)

    def _shed_oldest(self, topic: str, excess_bytes: int) -> None:
        queue, enough = self._queues[topic], self.waiting_bytes - excess_bytes
        before = len(queue)
        while len(queue) > 1 and self.waiting_bytes > enough:
            self.waiting_bytes -= _size(queue.popleft())
        if len(queue) < before:
            self._shed[topic] += before - len(queue)
            queue[0] = queue[0]._replace(after_gap=True)


def _size(message: Incoming) -> int:
    return len(message.payload) + len(message.topic) + _OVERHEAD_BYTES
