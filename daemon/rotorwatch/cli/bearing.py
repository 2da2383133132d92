"""`rotorwatch bearing`."""

from rotorwatch.errors import InputError
from rotorwatch.signals.bearings import CATALOGUE, BearingOrders, look_up, orders_from_dimensions


def bearing(
    *designation: str,
    elements: int | None = None,
    element_diameter: float | None = None,
    pitch_diameter: float | None = None,
    contact_angle: float = 0.0,
    rpm: float | None = None,
) -> None:
    """Work out a bearing's fault frequencies. With no arguments, list the catalogue.

    Args:
        designation: As written on the bearing, such as 6205-2RS.
        elements: How many balls or rollers one row has.
        element_diameter: Of a ball or roller, in any unit.
        pitch_diameter: Of the circle through their centres, in the same unit.
        contact_angle: In degrees.
        rpm: Also give the frequencies in Hz at this shaft speed.
    """
    dimensions = (elements, element_diameter, pitch_diameter)
    if rpm is not None and not rpm > 0:
        raise InputError("--rpm must be above 0")
    if dimensions != (None, None, None):
        if designation or not (elements and element_diameter and pitch_diameter):
            raise InputError(
                "give a designation, or all of --elements, --element-diameter and --pitch-diameter"
            )
        _show(
            orders_from_dimensions(elements, element_diameter, pitch_diameter, contact_angle), rpm
        )
    elif designation:
        listing = look_up(" ".join(designation))
        print(f"# {listing.source}")
        _show(listing.orders, rpm)
    else:
        print(f"{'':8} {'bpfo':>7} {'bpfi':>7} {'bsf':>7}  source")
        for name, (orders, source) in CATALOGUE.items():
            print(f"{name:8} {orders.bpfo:7.3f} {orders.bpfi:7.3f} {orders.bsf:7.3f}  {source}")


def _show(orders: BearingOrders, rpm: float | None) -> None:
    """As lines that can be pasted into a config."""
    meanings = ("outer race", "inner race", "ball spin; its fault line is at twice this")
    for name, order, meaning in zip(orders._fields, orders, meanings, strict=True):
        hertz = f"{order * rpm / 60:.2f} Hz, " if rpm else ""
        print(f"{f'{name} = {order:.4f}':15} # {hertz}{meaning}")
