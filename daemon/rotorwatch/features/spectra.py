"""The spectra of a context, from which its features, its health and its plots are read."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy import fft

from rotorwatch.arrays import Complexes, Floats, Ints
from rotorwatch.signals.kinematics import BEARING_FAULTS
from rotorwatch.signals.window import Context, once_per_context

# Above this share of the sample rate, a spectrum shows the anti-alias filter, not the machine.
USABLE_BANDWIDTH = 0.45
TINY = 1e-30

# Four transforms run side by side in the processor, in less time than three.
ENVELOPE_BANDS = 4

_BAND_SHARE = 0.48
_LOWEST_SHARE = 0.02
_TONE_BLOCKS = 48
_TONE_RATIO = 10
# A healthy machine's envelope has sharp but shallow lines, from hum and from its shafts. Taking no
# floor under 1.4% of modulation keeps them from standing out in a long or wide-band recording.
_LOWEST_FLOOR = -4.3
_ENVELOPE_ORDERS = 20.0
_ENVELOPE_HZ_WITHOUT_SPEED = 1000.0
_MIN_FLOOR_BINS = 16


class PowerSpectrum(NamedTuple):
    """Hann-windowed power, shape (channels, bins), summing to each channel's variance."""

    power: Floats
    resolution: float

    @property
    def frequencies(self) -> Floats:
        return np.arange(self.power.shape[1]) * self.resolution


class EnvelopeSpectra(NamedTuple):
    """How the loudness of each demodulation band swings.

    Attributes:
        depth: Modulation depth, shape (channels, bands, bins).
        prominence: Log of `depth` over its local floor, same shape. Noise is about 0, or less.
        resolution: Hz a bin.
        bands: The edges of each band in Hz, shape (bands, 2).
    """

    depth: Floats
    prominence: Floats
    resolution: float
    bands: Floats

    @property
    def frequencies(self) -> Floats:
        return np.arange(self.depth.shape[2]) * self.resolution


@once_per_context
def fourier_transform(context: Context) -> Complexes:
    centred = context.samples - context.samples.mean(axis=1, keepdims=True)
    transform: Complexes = fft.rfft(centred, norm="forward")
    return transform


@once_per_context
def power_spectrum(context: Context) -> PowerSpectrum:
    plain = fourier_transform(context)
    # A Hann window is these three taps in frequency, so one transform serves all spectra.
    tapered = plain[:, 1:-1] - 0.5 * (plain[:, :-2] + plain[:, 2:])
    power = np.zeros(plain.shape, np.float32)
    power[:, 1:-1] = np.abs(tapered) ** 2 * (4 / 3)
    return PowerSpectrum(power, 1 / context.duration)


@once_per_context
def envelope_spectra(context: Context) -> EnvelopeSpectra:
    """Demodulate overlapping bands, each about half of the usable spectrum."""
    transform = _without_tones(fourier_transform(context), context.samples.shape[1])
    usable = transform.shape[1]
    width = _fast_length(int(usable * _BAND_SHARE))
    lowest = int(usable * _LOWEST_SHARE)
    starts = [
        lowest + (usable - width - lowest) * band // (ENVELOPE_BANDS - 1)
        for band in range(ENVELOPE_BANDS)
    ]
    bands = np.stack([transform[:, start : start + width] for start in starts], axis=1)
    envelope = np.abs(fft.ifft(bands))
    mean = envelope.mean(axis=2, keepdims=True)

    # Twice the bins, so that no line falls between two of them.
    resolution = 0.5 / context.duration
    shaft_bins = (context.rpm or 0.0) / 60 / resolution
    bins = max(int(_highest_frequency(context) / resolution), 4 * _MIN_FLOOR_BINS)
    swing = np.abs(fft.rfft(envelope - mean, 2 * width, norm="forward")[..., :bins])
    depth = swing * (4 / (mean + TINY))
    level = np.log(depth + 1e-6)
    floor = _moving_mean(level, max(_MIN_FLOOR_BINS, int(shaft_bins)))
    edges = np.add.outer(starts, (0, width)) / context.duration
    return EnvelopeSpectra(depth, level - np.maximum(floor, _LOWEST_FLOOR), resolution, edges)


def _without_tones(transform: Complexes, points: int) -> Complexes:
    """The usable band with its tones cut down: gear mesh and drive whine would mask impacts."""
    block = int(points * USABLE_BANDWIDTH) // _TONE_BLOCKS
    blocks = transform[:, : block * _TONE_BLOCKS].reshape(len(transform), _TONE_BLOCKS, block)
    size = np.abs(blocks) + TINY
    ceiling = _TONE_RATIO * np.exp(np.log(size).mean(axis=2, keepdims=True))
    trimmed: Complexes = blocks * np.minimum(1, ceiling / size)
    return trimmed.reshape(len(transform), -1)


def _highest_frequency(context: Context) -> float:
    """Past the third harmonic of every bearing line, with room for the floor around it."""
    if not context.rpm:
        return _ENVELOPE_HZ_WITHOUT_SPEED
    orders = [3.5 * line.order for line in context.kinematics if line.kind in BEARING_FAULTS]
    return max([_ENVELOPE_ORDERS, *orders]) * context.rpm / 60


def _moving_mean(values: Floats, reach: int) -> Floats:
    """The mean of the last axis within `reach` of each position, cut short at the ends."""
    low, high, counts = _neighbourhoods(values.shape[-1], reach)
    sums = np.cumulative_sum(values, axis=-1, include_initial=True)
    mean: Floats = (sums.take(high, axis=-1) - sums.take(low, axis=-1)) / counts
    return mean


@lru_cache(maxsize=64)
def _neighbourhoods(length: int, reach: int) -> tuple[Ints, Ints, Floats]:
    low = np.maximum(np.arange(length) - reach, 0)
    high = np.minimum(np.arange(length) + reach + 1, length)
    return low, high, (high - low).astype(np.float32)


@lru_cache(maxsize=64)
def _fast_length(most: int) -> int:
    """The longest quick transform that fits. SciPy has this too, at 28 MB for its import."""
    return max(
        odd << (most // odd).bit_length() - 1 for odd in (1, 3, 5, 9, 15, 25, 27, 45, 75, 81)
    )
