"""Power in bands: octaves of acceleration, and bands of velocity that turn with the shafts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats, Ints
from rotorwatch.features.spectra import USABLE_BANDWIDTH, power_spectrum
from rotorwatch.monitor.velocity import LOBE_BINS, refined_rpm, velocity_power
from rotorwatch.signals.kinematics import FaultFrequency, Kinematics
from rotorwatch.signals.window import Context

OCTAVES = 6

_CELLS_PER_OCTAVE = 6
# Of the refined speed.
_SPEED_TOLERANCE = 0.003
_FLOOR_BINS = 256
_BINS_APART = 2 * LOBE_BINS


class OrderBand(NamedTuple):
    """Spans of the velocity spectrum, in multiples of the reference speed. A tone has no width.

    `turns` of the reference shaft are needed to part it from its neighbours and from drift.
    """

    name: str
    title: str
    part: str
    spans: tuple[tuple[float, float], ...]
    turns: float


def octave_centre(octave: int, sample_rate: float) -> float:
    """In Hz. Octave 0 is the lowest; the highest ends where the usable spectrum does."""
    return USABLE_BANDWIDTH * sample_rate * 2 ** (octave + 0.5 - OCTAVES)


def octave_power(context: Context) -> Floats:
    """Shape (channels, `OCTAVES`). They overlap, so that a drifting tone moves over gradually."""
    edges, weights = _octave_cells(context.samples.shape[1])
    return np.add.reduceat(power_spectrum(context).power, edges, axis=1)[:, :-1] @ weights


@lru_cache(maxsize=64)
def _octave_cells(samples: int) -> tuple[Ints, Floats]:
    octaves = np.arange(-_CELLS_PER_OCTAVE, OCTAVES * _CELLS_PER_OCTAVE + 1) / _CELLS_PER_OCTAVE
    edges = np.unique(np.rint(USABLE_BANDWIDTH * samples * 2 ** (octaves - OCTAVES)).astype(int))
    middles = np.log2((edges[:-1] + edges[1:]) / 2 / (USABLE_BANDWIDTH * samples)) + OCTAVES
    distances = np.abs(middles[:, None] - (np.arange(OCTAVES) + 0.5))
    return edges, np.maximum(1 - distances, 0).astype(np.float32)


def high_frequency_floor(context: Context) -> Floats:
    """The power that the top octave would have without its tones, for each channel."""
    top = int(USABLE_BANDWIDTH * context.samples.shape[1])
    some = power_spectrum(context).power[:, top // 2 : top : max(1, top // 2 // _FLOOR_BINS)]
    middle = some.shape[1] // 2
    # The median of a noise bin's power is ln 2 of its mean.
    floor: Floats = np.partition(some, middle, axis=1)[:, middle] * (top / 2 / np.log(2))
    return floor


@lru_cache(maxsize=256)
def order_bands(kinematics: Kinematics) -> tuple[OrderBand, ...]:
    """The bands of each shaft, vane pass, gear mesh and cage."""
    if not any(line.kind == "shaft" for line in kinematics):
        kinematics = (FaultFrequency("shaft", 1.0, "shaft"), *kinematics)
    driven = [line.order for line in kinematics if line.kind in ("vane_pass", "gear_mesh")]
    return tuple(band for line in kinematics for band in _bands_of(line, driven))


def _bands_of(line: FaultFrequency, driven: list[float]) -> list[OrderBand]:
    def tones(name: str, title: str, *orders: float) -> OrderBand:
        spacing = line.order if line.kind in ("shaft", "cage") else line.shaft_order
        spans = tuple((order, order) for order in orders)
        return OrderBand(name, title, line.part, spans, _BINS_APART / spacing)

    order = line.order
    if line.kind == "shaft":
        below = 0.3 * order, 0.7 * order
        harmonics = [n * order for n in range(3, 9)]
        own = [one for one in harmonics if all(abs(one - other) > 0.01 for other in driven)]
        return [
            OrderBand("below_1x", "velocity below 1x", line.part, (below,), _BINS_APART / below[0]),
            tones("1x", "velocity at 1x", order),
            tones("2x", "velocity at 2x", 2 * order),
            tones("harmonics", "velocity at 3x to 8x", *own),
        ]
    if line.kind == "gear_mesh":
        sidebands = [order + n * line.shaft_order for n in (-3, -2, -1, 1, 2, 3)]
        return [
            tones("mesh", "velocity at the gear mesh", order),
            tones("mesh_sidebands", "velocity in the mesh sidebands", *sidebands),
        ]
    if line.kind == "vane_pass":
        return [tones("vane_pass", "velocity at the vane pass", order)]
    return [tones("cage", "velocity at the cage frequency", order)] if line.kind == "cage" else []


def order_band_power(context: Context) -> Floats:
    """Velocity squared, shape (channels, `order_bands`), at the refined speed."""
    orders, padding, membership = _order_spans(context.kinematics)
    turns = (refined_rpm(context) or 0.0) / 60 * context.duration
    # The lowest bins hold drift, magnified by integration.
    bins = np.maximum((orders * turns + padding).astype(int) - LOBE_BINS, 0)
    power = velocity_power(context)[:, LOBE_BINS : LOBE_BINS + bins.max()]
    sums = np.cumulative_sum(power, axis=1, dtype=np.float64, include_initial=True)
    band_power: Floats = np.maximum(sums.take(bins, axis=1, mode="clip") @ membership, 0)
    return band_power


@lru_cache(maxsize=256)
def _order_spans(kinematics: Kinematics) -> tuple[Floats, Floats, Floats]:
    """Each span's two edges as an order and an offset in bins, and its sign in each band's sum."""
    bands = order_bands(kinematics)
    edges = [
        edge
        for index, band in enumerate(bands)
        for low, high in band.spans
        for edge in (
            (low * (1 - _SPEED_TOLERANCE), 1.0 - LOBE_BINS, index, -1),
            (high * (1 + _SPEED_TOLERANCE), 1.0 + LOBE_BINS, index, 1),
        )
    ]
    orders, padding, indices, signs = np.array(edges).T
    return orders, padding, (indices[:, None] == np.arange(len(bands))) * signs[:, None]
