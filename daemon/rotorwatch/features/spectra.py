"""The spectra of a context, from which its features, its health and its plots are read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from rotorwatch.arrays import Floats
from rotorwatch.signals.window import Context, once_per_context

# Above this share of the sample rate, a spectrum shows the anti-alias filter, not the machine.
USABLE_BANDWIDTH = 0.45
TINY = 1e-30

_ENVELOPE_BANDS = 5
_ENVELOPE_ORDERS = 20.0
_ENVELOPE_HZ_WITHOUT_SPEED = 1000.0
_FLOOR_ORDERS = 1.0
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
        prominence: Log of `depth` over its local floor, same shape. Noise is about 0.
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
def _transform(context: Context) -> NDArray[np.complex64]:
    centred = context.samples - context.samples.mean(axis=1, keepdims=True)
    transform: NDArray[np.complex64] = fft.rfft(centred, norm="forward")
    return transform


@once_per_context
def power_spectrum(context: Context) -> PowerSpectrum:
    plain = _transform(context)
    # A Hann window is these three taps in frequency, so one transform serves all spectra.
    tapered = plain[:, 1:-1] - 0.5 * (plain[:, :-2] + plain[:, 2:])
    power = np.zeros(plain.shape, np.float32)
    power[:, 1:-1] = np.abs(tapered) ** 2 * (4 / 3)
    return PowerSpectrum(power, 1 / context.duration)


@once_per_context
def envelope_spectra(context: Context) -> EnvelopeSpectra:
    transform = _transform(context)
    usable = int(context.samples.shape[1] * USABLE_BANDWIDTH)
    width = fft.prev_fast_len(usable // 4, real=True)
    starts = np.linspace(usable // 16, usable - width, _ENVELOPE_BANDS).astype(int)
    bands = np.stack([transform[:, start : start + width] for start in starts], axis=1)
    envelope = np.abs(fft.ifft(bands, overwrite_x=True))
    envelope = envelope / (envelope.mean(axis=2, keepdims=True) + TINY) - 1

    # Twice the bins, so that no line falls between two of them.
    resolution = 0.5 / context.duration
    shaft = (context.rpm or 0.0) / 60
    highest = max(
        [_ENVELOPE_ORDERS]
        + [3.5 * line.order for line in context.kinematics if line.kind == "inner_race"]
    )
    bins = int((highest * shaft or _ENVELOPE_HZ_WITHOUT_SPEED) / resolution)
    depth = np.abs(fft.rfft(envelope, 2 * width)[..., : max(bins, 4 * _MIN_FLOOR_BINS)]) * (
        2 / width
    )
    level = np.log(depth + 1e-6)
    reach = max(_MIN_FLOOR_BINS, int(_FLOOR_ORDERS * shaft / resolution))
    edges = np.stack([starts, starts + width], axis=1) / context.duration
    return EnvelopeSpectra(depth, level - moving_mean(level, reach), resolution, edges)


def moving_mean(values: Floats, reach: int) -> Floats:
    """The mean of the last axis within `reach` of each position, cut short at the ends."""
    sums = np.cumulative_sum(values, axis=-1, include_initial=True)
    positions = np.arange(values.shape[-1])
    low = np.maximum(positions - reach, 0)
    high = np.minimum(positions + reach + 1, values.shape[-1])
    mean: Floats = (sums.take(high, axis=-1) - sums.take(low, axis=-1)) / (high - low).astype(
        values.dtype
    )
    return mean
