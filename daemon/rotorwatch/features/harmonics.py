"""Lines that turn with the shafts: their harmonics, their modulation, and gear meshes."""

import numpy as np
from numpy.typing import ArrayLike

from rotorwatch.arrays import Floats
from rotorwatch.features.orders import SPEED_RATIOS
from rotorwatch.features.spectra import ENVELOPE_BANDS, TINY, envelope_spectra, power_spectrum
from rotorwatch.signals.kinematics import FaultFrequency
from rotorwatch.signals.window import Context

_SHAFT_ORDERS = np.arange(1, 9)
_MESH_HARMONICS = np.arange(1, 4)
# In orders of the gear's shaft: the mesh line itself, and three sidebands either side of it.
_LINE_REACH, _SIDEBAND_REACH = 0.3, 3.5
_SILENCE = 1e-9

SHAFT_NAMES = [f"{order}x" for order in _SHAFT_ORDERS]
MODULATION_NAMES = [
    f"band {band + 1} {name}" for band in range(ENVELOPE_BANDS) for name in SHAFT_NAMES
]
GEAR_NAMES = [f"{what} {one}x" for what in ("mesh", "sidebands") for one in _MESH_HARMONICS]


def shaft_features(context: Context) -> Floats:
    """The log share of power at each shaft harmonic, shape (channels, harmonics)."""
    reach = 0.1 + 0.05 * _SHAFT_ORDERS
    return _log(_power_share(context, _SHAFT_ORDERS, reach))


def modulation_features(context: Context) -> Floats:
    """Log envelope power within half an order of each harmonic: (channels, bands, harmonics)."""
    spectra = envelope_spectra(context)
    bins_per_order = (context.rpm or 0.0) / 60 / spectra.resolution
    power = _sum_around(spectra.depth**2, _SHAFT_ORDERS * bins_per_order, bins_per_order / 2)
    return _log(power)


def gear_features(context: Context) -> Floats:
    """The log share of power in each mesh harmonic, then the log ratio of its sidebands to it.

    Shape (channels, 6); of several meshes, each value's highest.
    """
    meshes = [line for line in context.kinematics if line.kind == "gear_mesh"]
    highest: Floats = np.max([_mesh_levels(context, mesh) for mesh in meshes], axis=0)
    return highest


def _mesh_levels(context: Context, mesh: FaultFrequency) -> Floats:
    candidates = mesh.order * np.outer(SPEED_RATIOS, _MESH_HARMONICS)
    shares = _power_share(context, candidates, _LINE_REACH * mesh.shaft_order) + _SILENCE
    best = np.log(shares).sum(axis=(0, 2)).argmax()
    line = shares[:, best]
    family = _power_share(context, candidates[best], _SIDEBAND_REACH * mesh.shaft_order)
    return np.log(np.hstack([line, np.maximum(family - line, _SILENCE) / line]))


def _log(power: Floats) -> Floats:
    level: Floats = np.log(power + _SILENCE)
    return level


def _power_share(context: Context, orders: ArrayLike, reach: ArrayLike) -> Floats:
    power, resolution = power_spectrum(context)
    bins_per_order = (context.rpm or 0.0) / 60 / resolution
    share = power / (power.sum(axis=1, keepdims=True) + TINY)
    return _sum_around(
        share, np.multiply(orders, bins_per_order), np.multiply(reach, bins_per_order)
    )


def _sum_around(values: Floats, centres: Floats, reach: Floats | float) -> Floats:
    """Sums over the last axis, within `reach` bins of each of `centres`."""
    sums = np.cumulative_sum(values, axis=-1, dtype=np.float64, include_initial=True)
    low = np.rint(centres - reach).astype(int)
    high = np.rint(centres + reach).astype(int) + 1
    total: Floats = sums.take(high, axis=-1, mode="clip") - sums.take(low, axis=-1, mode="clip")
    return total
