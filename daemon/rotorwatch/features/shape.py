"""Spectral shape: where a signal's power lies, whatever its level."""

from functools import lru_cache

import numpy as np

from rotorwatch.arrays import Floats, Ints
from rotorwatch.features.spectra import TINY, USABLE_BANDWIDTH, fourier_transform, power_spectrum
from rotorwatch.signals.window import WINDOW_SAMPLES, Context

SHAPE_BANDS = 32
FLOOR_BANDS = 96
COHERENCE_BANDS = 32

_TAPER = np.hanning(WINDOW_SAMPLES).astype(np.float32)


def window_shape(samples: Floats) -> Floats:
    """Log band powers less their mean. The last axis goes from points to `SHAPE_BANDS`."""
    centred = samples - samples.mean(axis=-1, keepdims=True)
    power = np.abs(np.fft.rfft(centred * _TAPER, norm="forward")) ** 2
    return _centred(np.log(_band_means(power, SHAPE_BANDS) + TINY))


def noise_floor(context: Context) -> Floats:
    """The shape of the spectrum between its tones, shape (channels, `FLOOR_BANDS`).

    Averaging logs passes over the tones, which move with speed. What is left are the resonances
    that a fault excites, which do not.
    """
    return _centred(_band_means(np.log(power_spectrum(context).power + TINY), FLOOR_BANDS))


def coherence(context: Context) -> Floats:
    """Cosines, then sines, of the phase between the first channel and the others in each band.

    The phase depends on where in the machine the vibration starts, and not on speed.
    """
    transform = fourier_transform(context)
    cross = transform[0] * transform[1:].sum(axis=0).conj()
    phases = np.stack([cross.real, cross.imag]) / (np.abs(cross) + TINY)
    return _band_means(phases, COHERENCE_BANDS).ravel()


def _centred(levels: Floats) -> Floats:
    centred: Floats = levels - levels.mean(axis=-1, keepdims=True)
    return centred


def _band_means(values: Floats, bands: int) -> Floats:
    edges = _band_edges(values.shape[-1], bands)
    means: Floats = np.add.reduceat(values[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges)
    return means


@lru_cache(maxsize=256)
def _band_edges(bins: int, bands: int) -> Ints:
    """Evenly spaced in the root of frequency, since machines put more detail low down."""
    roots = np.linspace(0.07, 1, bands + 1)
    return np.rint(roots**2 * 2 * USABLE_BANDWIDTH * bins).astype(int)
