"""Units of acceleration, as sensors and instruments spell them."""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from rotorwatch.signals.frame import Frame

STANDARD_GRAVITY = 9.80665

_IN_G = {
    "g": 1.0,
    "mg": 1e-3,
    "m/s2": 1 / STANDARD_GRAVITY,
    "mm/s2": 1e-3 / STANDARD_GRAVITY,
    "in/s2": 0.0254 / STANDARD_GRAVITY,
    "ft/s2": 0.3048 / STANDARD_GRAVITY,
}
ACCELERATION_UNITS = tuple(_IN_G)


@lru_cache(maxsize=64)
def g_per_unit(unit: str | None) -> float | None:
    """How many g one `unit` is, or None if it is not a known acceleration.

    >>> g_per_unit("mg"), round(g_per_unit("m/s²"), 4), g_per_unit("Pa")
    (0.001, 0.102, None)
    """
    spelling = (unit or "").lower().translate(str.maketrans("²", "2", " ^*()'"))
    return _IN_G.get(spelling.replace("sec", "s").replace("/s/s", "/s2"))


def in_g(frame: Frame) -> Frame:
    """The frame in g if its unit is an acceleration, otherwise as it is."""
    if frame.unit == "g" or (factor := g_per_unit(frame.unit)) is None:
        return frame
    return replace(frame, samples=frame.samples * np.float32(factor), unit="g")
