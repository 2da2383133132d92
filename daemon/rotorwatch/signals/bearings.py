"""Rolling bearings: fault orders from dimensions, and a catalogue."""

import math
from typing import NamedTuple

from rotorwatch.errors import InputError


class BearingOrders(NamedTuple):
    """Multiples of shaft speed. `bsf` is the ball's spin: its fault line is at twice that."""

    bpfo: float
    bpfi: float
    bsf: float


def orders_from_dimensions(
    elements: int, element_diameter: float, pitch_diameter: float, contact_angle: float = 0.0
) -> BearingOrders:
    """Fault orders for a fixed outer ring. Diameters share any unit; the angle is in degrees.

    >>> [round(order, 3) for order in orders_from_dimensions(9, 0.3126, 1.537)]
    [3.585, 5.415, 2.357]
    """
    if elements < 3 or not 0 < element_diameter < pitch_diameter or not 0 <= contact_angle <= 90:
        raise InputError(
            "a bearing has at least 3 rolling elements, each smaller than its pitch diameter,"
            " and a contact angle of 0 to 90 degrees"
        )
    ratio = element_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
    return BearingOrders(
        bpfo=elements / 2 * (1 - ratio),
        bpfi=elements / 2 * (1 + ratio),
        bsf=pitch_diameter / (2 * element_diameter) * (1 - ratio**2),
    )


CATALOGUE = {"6205": orders_from_dimensions(9, 0.3126, 1.537)}


def catalogue_orders(designation: str) -> BearingOrders:
    if designation not in CATALOGUE:
        raise InputError(
            f"bearing {designation!r} is not in the catalogue ({', '.join(CATALOGUE)}):"
            " give its bpfo, bpfi and bsf"
        )
    return CATALOGUE[designation]
