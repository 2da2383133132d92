"""What a model's card records about its training."""

import msgspec

from rotorwatch.model.bundle import ModelCard


class Source(msgspec.Struct, frozen=True):
    """A source domain, with its share in the result."""

    machine: str
    domain: str
    windows: int
    weight: float

    @property
    def name(self) -> str:
        return f"{self.machine}/{self.domain}" if self.machine else self.domain


class Provenance(msgspec.Struct, frozen=True):
    """The trainer's part of `ModelCard.provenance`.

    Attributes:
        trainer: The program and its version.
        sources: In the order of the exemplars' domains.
        target_windows: How many unlabelled windows it adapted to; 0 if it did not adapt.
        target_class_mix: The share of each class that it found among them.
        reasons: Why this method and these feature groups were chosen.
    """

    trainer: str
    sources: list[Source]
    target_windows: int
    target_class_mix: dict[str, float]
    reasons: tuple[str, ...]


def provenance_of(card: ModelCard) -> Provenance:
    return msgspec.convert(card.provenance, Provenance)
