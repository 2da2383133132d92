"""Rolling bearings: fault orders from dimensions, and a catalogue."""

import math
import re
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
    sized = 0 < element_diameter < pitch_diameter < math.inf
    if not (3 <= elements <= 10_000 and sized and 0 <= contact_angle <= 90):
        raise InputError(
            "a bearing has 3 to 10,000 rolling elements, each smaller than its pitch diameter,"
            " and a contact angle of 0 to 90 degrees"
        )
    ratio = element_diameter / pitch_diameter * math.cos(math.radians(contact_angle))
    return BearingOrders(
        bpfo=elements / 2 * (1 - ratio),
        bpfi=elements / 2 * (1 + ratio),
        bsf=pitch_diameter / (2 * element_diameter) * (1 - ratio**2),
    )


class Listing(NamedTuple):
    orders: BearingOrders
    source: str


_CWRU = "Case Western Reserve University Bearing Data Center"
_SNR = "NTN-SNR data sheet"

# Each as its source is publicly quoted. A designation fixes only the outer dimensions, so sizes
# known to be made with different numbers of balls (6204: seven or eight) are left out.
CATALOGUE = {
    "6203": Listing(orders_from_dimensions(8, 0.2656, 1.122), f"SKF 6203-2RS JEM, {_CWRU}"),
    "6205": Listing(orders_from_dimensions(9, 0.3126, 1.537), f"SKF 6205-2RS JEM, {_CWRU}"),
    "6206": Listing(BearingOrders(3.568, 5.432, 2.311), f"6206NREE, {_SNR}"),
    "6305": Listing(BearingOrders(2.574, 4.426, 1.758), f"6305ZZ, {_SNR}"),
    "6306": Listing(BearingOrders(3.054, 4.946, 1.995), f"6306NR, {_SNR}"),
    "UER204": Listing(orders_from_dimensions(8, 7.92, 34.55), "LDK UER204, XJTU-SY data set"),
    "ZA2115": Listing(
        orders_from_dimensions(16, 0.331, 2.815, 15.17),
        "Rexnord ZA-2115, Sacerdoti et al., Applied Sciences 13 (2023) 5977",
    ),
}

_MAKERS = r"SKF|FAG|INA|NSK|NTN|SNR|KOYO|NACHI|TIMKEN|ZKL|NKE|LDK|REXNORD"
# Seals, shields, clearance and cage follow the size. None of them moves a fault frequency.
_DESIGNATION = re.compile(
    rf"(?:(?:{_MAKERS})[ -]*)*([A-Z]*)[ -]?(\d+?)(?:(?<=\d{{4}})2(?=R|Z)|(?!\d))(?!.*\d{{4}}).*"
)


def look_up(designation: str) -> Listing:
    """The catalogue's listing for a designation as it is written on a bearing.

    >>> look_up("SKF 6205-2RS1/C3") == look_up("6205zz") == CATALOGUE["6205"]
    True
    """
    match = _DESIGNATION.fullmatch(designation.strip().upper())
    if not match or (size := match[1] + match[2]) not in CATALOGUE:
        raise InputError(
            f"bearing {designation!r} is not in the catalogue ({', '.join(CATALOGUE)}): give its"
            " bpfo, bpfi and bsf, from its maker or from `rotorwatch bearing`"
        )
    return CATALOGUE[size]


def catalogue_orders(designation: str) -> BearingOrders:
    return look_up(designation).orders
