"""Each method's settings, its paper's ablations, and the setting nearest to its paper."""

from typing import TypeAlias

from msgspec import Struct


class NoAdaptation(Struct, frozen=True, tag="none", tag_field="method"):
    """Softmax regression on the sources alone."""


class GeAcMsda(Struct, frozen=True, tag="ge-ac-msda", tag_field="method"):
    """Graph embedding and an adaptive classifier for multi-source domain adaptation."""

    seed: int = 0


class Mjspta(Struct, frozen=True, tag="mjspta", tag_field="method"):
    """Multi-source joint subspace projection with a tied autoencoder."""

    seed: int = 0


Settings: TypeAlias = NoAdaptation | GeAcMsda | Mjspta

METHODS: dict[str, Settings] = {
    "none": NoAdaptation(),
    "ge-ac-msda": GeAcMsda(),
    "mjspta": Mjspta(),
}
NEAR_PAPER: dict[str, Settings] = {"ge-ac-msda": GeAcMsda(), "mjspta": Mjspta()}
ABLATIONS: dict[str, dict[str, Settings]] = {"ge-ac-msda": {}, "mjspta": {}}


def method_name(settings: Settings) -> str:
    return str(settings.__struct_config__.tag)
