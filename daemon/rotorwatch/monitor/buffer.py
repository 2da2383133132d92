"""A bounded sample of one sensor's feature rows, for re-adaptation."""

import zlib

import numpy as np
from msgspec import Struct

from rotorwatch.arrays import Floats

# The key of rows that the monitor found healthy. Other rows go by the class that the model gave.
ANCHORS = -1

_MAX_ROWS = 512
_MAX_VALUES = 64_000


class _Pile(Struct):
    rows: list[bytes] = []
    offered: int = 0


class FeatureBuffer(Struct):
    """A pile of rows per class, so that months of healthy running cannot crowd out a fault.

    Each pile is spread evenly over what was offered to it.
    """

    piles: dict[int, _Pile] = {}

    def offer(self, key: int, row: Floats) -> None:
        pile = self.piles.setdefault(key, _Pile())
        pile.offered += 1
        values = row.tobytes()
        capacity = min(_MAX_ROWS, _MAX_VALUES // len(row))
        if sum(len(each.rows) for each in self.piles.values()) < capacity:
            pile.rows.append(values)
            return
        # Reservoir sampling, with a hash for the random number so that runs repeat.
        draw = zlib.crc32(values, pile.offered) / 2**32
        largest = max(self.piles.values(), key=lambda each: len(each.rows))
        if len(pile.rows) + 1 < len(largest.rows):
            del largest.rows[int(draw * len(largest.rows))]
            pile.rows.append(values)
        elif (slot := int(draw * pile.offered)) < len(pile.rows):
            pile.rows[slot] = values

    def age(self) -> None:
        """Let new rows displace old ones sooner. Anchors keep the machine's early life."""
        for key, pile in self.piles.items():
            if key != ANCHORS:
                pile.offered = len(pile.rows)

    def rows(self, width: int, *, anchors: bool) -> Floats:
        piles = [pile for key, pile in self.piles.items() if (key == ANCHORS) == anchors]
        values = b"".join(row for pile in piles for row in pile.rows)
        return np.frombuffer(values, np.float32).reshape(-1, width)
