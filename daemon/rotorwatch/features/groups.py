"""The table of feature groups."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from rotorwatch.arrays import Floats
from rotorwatch.features import harmonics, orders, shape
from rotorwatch.features.entropy import EntropySettings, pattern_shares, pooled_and_channel_entropy
from rotorwatch.features.impulsiveness import IMPULSIVENESS_NAMES, impulsiveness
from rotorwatch.signals.window import Context

Need: TypeAlias = Literal["speed", "bearing", "gear_mesh", "channels"]


@dataclass
class Batch:
    """Windows of one channel count, shape (windows, channels, points), and what groups share."""

    samples: Floats
    entropy: EntropySettings

    @cached_property
    def pattern_shares(self) -> Floats:
        return pattern_shares(self.samples, self.entropy)


@dataclass(frozen=True)
class Group:
    """A family of features. It is computed either `of_batch` or `of_context`.

    Attributes:
        names: Of its values for one channel, or for all channels pooled.
        pooled: Whether it has a set of values for all channels together. That set comes first,
            and is all that a model for any channel count uses.
        per_channel: Whether it has a set of values for each channel.
        needs: What must be known about the machine.
        crosses_machines: Whether it means the same on a machine that training never saw.
    """

    names: Callable[[EntropySettings], list[str]]
    of_batch: Callable[[Batch], Floats] | None = None
    of_context: Callable[[Context], Floats] | None = None
    pooled: bool = False
    per_channel: bool = True
    needs: tuple[Need, ...] = ()
    crosses_machines: bool = False

    @property
    def per_context(self) -> bool:
        return self.of_context is not None


def _numbered(name: str, count: int) -> Callable[[EntropySettings], list[str]]:
    return lambda _: [f"{name} {number + 1}" for number in range(count)]


def _pattern_names(settings: EntropySettings) -> list[str]:
    patterns = range(math.factorial(settings.order))
    return [f"scale {scale} pattern {one + 1}" for scale in settings.scales for one in patterns]


GROUPS = {
    "mmpe": Group(
        lambda settings: [f"scale {scale}" for scale in settings.scales],
        of_batch=lambda batch: pooled_and_channel_entropy(batch.pattern_shares),
        pooled=True,
    ),
    "patterns": Group(_pattern_names, of_batch=lambda batch: batch.pattern_shares),
    "shape": Group(
        _numbered("band", shape.SHAPE_BANDS),
        of_batch=lambda batch: shape.window_shape(batch.samples),
    ),
    "impulsiveness": Group(
        lambda _: IMPULSIVENESS_NAMES, of_batch=lambda batch: impulsiveness(batch.samples)
    ),
    "floor": Group(_numbered("band", shape.FLOOR_BANDS), of_context=shape.noise_floor),
    "coherence": Group(
        _numbered("phase", 2 * shape.COHERENCE_BANDS),
        of_context=shape.coherence,
        pooled=True,
        per_channel=False,
        needs=("channels",),
    ),
    "orders": Group(
        lambda _: orders.ORDER_NAMES,
        of_context=orders.order_features,
        pooled=True,
        per_channel=False,
        needs=("speed", "bearing"),
        crosses_machines=True,
    ),
    "modulation": Group(
        lambda _: harmonics.MODULATION_NAMES,
        of_context=harmonics.modulation_features,
        needs=("speed",),
    ),
    "shaft": Group(
        lambda _: harmonics.SHAFT_NAMES, of_context=harmonics.shaft_features, needs=("speed",)
    ),
    "gears": Group(
        lambda _: harmonics.GEAR_NAMES,
        of_context=harmonics.gear_features,
        needs=("speed", "gear_mesh"),
    ),
}
