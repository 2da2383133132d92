"""A machine as a list of named fault frequencies, each a multiple of a reference speed."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from rotorwatch.errors import InputError
from rotorwatch.signals.bearings import catalogue_orders

Kind: TypeAlias = Literal[
    "outer_race", "inner_race", "ball", "cage", "gear_mesh", "shaft", "vane_pass"
]
BEARING_FAULTS: tuple[Kind, ...] = ("outer_race", "inner_race", "ball")
_MAX_BEARING_ORDER = 80


class FaultFrequency(Struct, frozen=True, cache_hash=True):
    """A line that one part draws in a spectrum.

    Attributes:
        kind: What produces the line.
        order: Its frequency as a multiple of the reference speed.
        part: The bearing, gear or shaft, as alarms name it.
        shaft_order: The speed of the part's shaft, likewise. Sidebands are this far apart.
    """

    kind: Kind
    order: float
    part: str
    shaft_order: float = 1.0


Kinematics: TypeAlias = tuple[FaultFrequency, ...]


def bearing_frequencies(
    bpfo: float | None,
    bpfi: float | None,
    bsf: float | None,
    part: str = "bearing",
    shaft_order: float = 1.0,
) -> Kinematics:
    """The lines of one bearing whose orders are multiples of its own shaft's speed."""
    if max(bpfo or 0, bpfi or 0, bsf or 0) > _MAX_BEARING_ORDER:
        raise InputError(
            f"bpfo, bpfi and bsf are multiples of shaft speed (at most {_MAX_BEARING_ORDER}),"
            " not in Hz"
        )
    if bpfo and bpfi and bpfo > bpfi:
        raise InputError(f"bpfo {bpfo} is above bpfi {bpfi}, as in no bearing: are they swapped?")
    orders: dict[Kind, float | None] = {
        "outer_race": bpfo,
        "inner_race": bpfi,
        # A damaged ball strikes both races in each spin.
        "ball": bsf and 2 * bsf,
        # BPFO + BPFI is the number of rolling elements.
        "cage": bpfo and bpfi and bpfo / (bpfo + bpfi),
    }
    return tuple(
        FaultFrequency(kind, order * shaft_order, part, shaft_order)
        for kind, order in orders.items()
        if order
    )


def single_shaft(
    bearing: str | None = None,
    bpfo: float | None = None,
    bpfi: float | None = None,
    bsf: float | None = None,
    gear_mesh: Sequence[float] = (),
) -> Kinematics:
    """The short form of manifests, options and configs: one shaft, one bearing, any meshes."""
    given = [("bpfo", bpfo), ("bpfi", bpfi), ("bsf", bsf)]
    for name, order in given + [("gear_mesh", order) for order in gear_mesh]:
        if order is not None and not 0 < order < math.inf:
            raise InputError(f"{name} must be a positive multiple of shaft speed, not {order}")
    if bearing:
        if bpfo or bpfi or bsf:
            raise InputError("give either bearing or bpfo, bpfi and bsf, not both")
        bpfo, bpfi, bsf = catalogue_orders(bearing)
    meshes = [
        FaultFrequency("gear_mesh", order, f"mesh {number}")
        for number, order in enumerate(gear_mesh, 1)
    ]
    return (FaultFrequency("shaft", 1.0, "shaft"), *bearing_frequencies(bpfo, bpfi, bsf), *meshes)
