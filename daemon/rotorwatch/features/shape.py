"""Spectral shape: where a signal's power lies, whatever its level."""

from functools import lru_cache

import numpy as np
from scipy import fft

from rotorwatch.arrays import Floats, Ints
from rotorwatch.features.spectra import TINY, USABLE_BANDWIDTH, power_spectrum
from rotorwatch.signals.window import WINDOW_SAMPLES, Context

WINDOW_BANDS = 32
CONTEXT_BANDS = 64

_TAPER = np.hanning(WINDOW_SAMPLES).astype(np.float32)


def window_shape(samples: Floats) -> Floats:
    """Log band powers less their mean: (windows, channels, points) to (windows, channels, bands)."""
    centred = samples - samples.mean(axis=2, keepdims=True)
    return _relative_levels(np.abs(fft.rfft(centred * _TAPER)) ** 2, WINDOW_BANDS)


def context_shape(context: Context) -> Floats:
    """The same over a whole context, which is steadier and finer: shape (channels, bands)."""
    return _relative_levels(power_spectrum(context).power, CONTEXT_BANDS)


def _relative_levels(power: Floats, bands: int) -> Floats:
    edges = _band_edges(power.shape[-1], bands)
    sums = np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1)
    levels: Floats = np.log(sums + TINY)
    return levels - levels.mean(axis=-1, keepdims=True)


@lru_cache(maxsize=256)
def _band_edges(bins: int, bands: int) -> Ints:
    """Evenly spaced in the root of frequency, since machines put more detail low down."""
    roots = np.linspace(0.07, 1, bands + 1)
    return np.rint(roots**2 * 2 * USABLE_BANDWIDTH * bins).astype(int)
