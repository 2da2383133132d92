"""The versioned description of a model's input."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Annotated

from msgspec import Meta, Struct

from rotorwatch.errors import InputError
from rotorwatch.features.entropy import DEFAULT_ENTROPY, EntropySettings
from rotorwatch.features.groups import GROUPS, Need
from rotorwatch.signals.frame import MAX_CHANNELS, MAX_SAMPLE_RATE, MIN_SAMPLE_RATE
from rotorwatch.signals.kinematics import BEARING_FAULTS, Kinematics

# Raised whenever a group's values change meaning.
FEATURE_VERSION = 1
# Resampling up by this little adds no band that features read.
_RATE_SHORTFALL = 0.95

_HOW_TO_GIVE: dict[Need, str] = {
    "speed": "the shaft speed (rpm)",
    "bearing": "the bearing (bearing, or bpfo, bpfi and bsf)",
    "gear_mesh": "the gear mesh orders (gear_mesh)",
    "channels": "at least two channels",
}


class FeatureSpec(Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    """Which features a model reads.

    Attributes:
        groups: Keys of `GROUPS`, in the order of their columns.
        sample_rate: Signals are resampled to this; None takes each at its own rate.
        channels: How many the model expects. With None it takes any number: a group gives its
            pooled values, or else each value's highest over the channels.
    """

    groups: Annotated[tuple[str, ...], Meta(min_length=1)]
    sample_rate: Annotated[float, Meta(ge=MIN_SAMPLE_RATE, le=MAX_SAMPLE_RATE)] | None = None
    channels: Annotated[int, Meta(ge=1, le=MAX_CHANNELS)] | None = None
    entropy: EntropySettings = DEFAULT_ENTROPY
    version: int = FEATURE_VERSION

    def __post_init__(self) -> None:
        if self.version != FEATURE_VERSION:
            raise InputError(
                f"its features are version {self.version}, and this rotorwatch computes"
                f" version {FEATURE_VERSION}"
            )
        if unknown := [name for name in self.groups if name not in GROUPS]:
            raise InputError(f"no feature group is called {unknown[0]!r}: use {', '.join(GROUPS)}")

    def views(self, group: str) -> list[str]:
        """Whose values a group gives, in order: all channels' together, then each one's."""
        if self.channels in (None, 1) or not GROUPS[group].per_channel:
            return [""]
        channels = [f"channel {number} " for number in range(self.channels or 0)]
        return ["pooled ", *channels] if GROUPS[group].pooled else channels

    def names(self, groups: Iterable[str] | None = None) -> list[str]:
        return [
            f"{group}: {view}{name}"
            for group in groups or self.groups
            for view in self.views(group)
            for name in GROUPS[group].names(self.entropy)
        ]

    def columns(self) -> dict[str, slice]:
        edges = accumulate((len(self.names([group])) for group in self.groups), initial=0)
        return dict(zip(self.groups, [slice(*span) for span in pairwise(edges)], strict=True))

    def check(
        self, sample_rate: float, channels: int, rpm: float | None, kinematics: Kinematics
    ) -> None:
        """Raise `InputError`, saying why, if such a signal cannot give these features."""
        if self.sample_rate and sample_rate < self.sample_rate * _RATE_SHORTFALL:
            raise InputError(
                f"the model needs a sample rate of at least {self.sample_rate:g} Hz,"
                f" and the signal has {sample_rate:g} Hz"
            )
        if self.channels not in (None, channels):
            raise InputError(
                f"the model needs {self.channels} channel(s), and the signal has {channels}"
            )
        needed = {need for group in self.groups for need in GROUPS[group].needs}
        missing = needed - known_facts(rpm, kinematics, channels)
        if missing:
            wanted = [text for need, text in _HOW_TO_GIVE.items() if need in missing]
            raise InputError(f"the model needs {' and '.join(wanted)}")


def known_facts(rpm: float | None, kinematics: Kinematics, channels: int) -> set[Need]:
    """Which of the groups' needs a signal meets."""
    kinds = {line.kind for line in kinematics}
    facts: dict[Need, bool] = {
        "speed": rpm is not None,
        "bearing": not kinds.isdisjoint(BEARING_FAULTS),
        "gear_mesh": "gear_mesh" in kinds,
        "channels": channels > 1,
    }
    return {need for need, known in facts.items() if known}
