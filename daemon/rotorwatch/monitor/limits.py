"""Limits that need no baseline: ISO 20816-3 zones, and the user's own."""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

from rotorwatch.monitor.messages import Evidence
from rotorwatch.monitor.settings import IsoClass, MonitorSettings

# Velocity RMS in mm/s at the boundaries A/B, B/C and C/D.
ZONE_BOUNDARIES: dict[IsoClass, tuple[float, float, float]] = {
    "large_rigid": (2.3, 4.5, 7.1),
    "large_flexible": (3.5, 7.1, 11.0),
    "medium_rigid": (1.4, 2.8, 4.5),
    "medium_flexible": (2.3, 4.5, 7.1),
}


class Breach(NamedTuple):
    """A limit, and the level as a share of it. Past a `dangerous` one the state is `alarm`."""

    dangerous: bool
    share: float
    evidence: Evidence


def iso_zone(velocity_mm_s: float, iso_class: IsoClass) -> str:
    """From A (as new) to D (causing damage).

    >>> iso_zone(3.0, "medium_rigid"), iso_zone(3.0, "large_flexible")
    ('C', 'A')
    """
    return "ABCD"[bisect(ZONE_BOUNDARIES[iso_class], velocity_mm_s)]


def breaches(
    settings: MonitorSettings, velocity_mm_s: float | None, acceleration_g: float, from_share: float
) -> Iterator[Breach]:
    """The limits that the levels reach at least `from_share` of, the dangerous ones first."""
    own = settings.limits
    _, zone_c, zone_d = ZONE_BOUNDARIES[settings.iso_class] if settings.iso_class else (None,) * 3
    velocity = ("velocity", velocity_mm_s, "mm/s")
    acceleration = ("acceleration", acceleration_g, "g")
    for (name, level, unit), limit, title, dangerous in (
        (velocity, zone_d, "ISO 20816-3 zone D", True),
        (velocity, own.velocity_alarm_mm_s, "the alarm limit", True),
        (acceleration, own.acceleration_alarm_g, "the alarm limit", True),
        (velocity, zone_c, "ISO 20816-3 zone C", False),
        (velocity, own.velocity_warning_mm_s, "the warning limit", False),
        (acceleration, own.acceleration_warning_g, "the warning limit", False),
    ):
        if limit and level and level >= from_share * limit:
            text = f"{name} of {level:.3g} {unit} RMS has reached {title} ({limit:g} {unit})"
            yield Breach(dangerous, level / limit, Evidence(name=f"{name}_limit", text=text))
