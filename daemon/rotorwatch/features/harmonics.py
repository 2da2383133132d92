"""Lines of the plain spectrum that turn with the shafts: their harmonics, and gear meshes."""

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.spectra import TINY, power_spectrum
from rotorwatch.signals.window import Context

SHAFT_HARMONICS = 8
MESH_HARMONICS = 3
MESHES = 2


def _order_levels(context: Context, orders: Floats, half_width: float) -> Floats:
    spectrum = power_spectrum(context)
    bins_per_order = (context.rpm or 0.0) / 60 / spectrum.resolution
    sums = np.cumulative_sum(spectrum.power, axis=1, dtype=np.float64, include_initial=True)
    low = np.floor((orders - half_width) * bins_per_order).astype(int)
    high = np.ceil((orders + half_width) * bins_per_order).astype(int) + 1
    power = sums.take(high, axis=1, mode="clip") - sums.take(low, axis=1, mode="clip")
    levels: Floats = np.log(power / (sums[:, -1:] + TINY) + 1e-12)
    return levels


def shaft_features(context: Context) -> Floats:
    return _order_levels(context, np.arange(1.0, SHAFT_HARMONICS + 1), 0.15)


def gear_features(context: Context) -> Floats:
    meshes = [line.order for line in context.kinematics if line.kind == "gear_mesh"]
    orders = np.outer(np.resize(meshes, MESHES), np.arange(1, MESH_HARMONICS + 1)).ravel()
    return np.hstack([_order_levels(context, orders, 0.5), _order_levels(context, orders, 3.5)])
