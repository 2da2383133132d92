"""Vibration velocity: its spectrum, its RMS as ISO 20816 reads it, and the speed that it shows."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.spectra import power_spectrum
from rotorwatch.signals.units import STANDARD_GRAVITY
from rotorwatch.signals.window import Context, once_per_context

# A Hann window spreads a tone over this many bins to each side.
LOBE_BINS = 2
# In a shorter signal, drift leaks into the band from 10 Hz.
MIN_VELOCITY_SECONDS = 0.25

_ISO_LOW_HZ, _ISO_SLOW_LOW_HZ, _ISO_HIGH_HZ = 10.0, 2.0, 1000.0
_ISO_SLOW_RPM = 600.0
_SPEED_ERROR = 0.06
_MIN_TURNS_TO_REFINE = 8
_CLEAR_PEAK = 10.0


class VelocitySpectrum(NamedTuple):
    """RMS in each bin, shape (channels, bins): in mm/s if the signal's unit is g."""

    frequencies: Floats
    rms: Floats


@lru_cache(maxsize=8)
def _integration_gain(bins: int, resolution: float) -> Floats:
    gain = np.zeros(bins, np.float32)
    gain[1:] = (1000 * STANDARD_GRAVITY / (2 * np.pi * resolution * np.arange(1, bins))) ** 2
    return gain


@once_per_context
def velocity_power(context: Context) -> Floats:
    """The square of `velocity_spectrum`."""
    power, resolution = power_spectrum(context)
    return power * _integration_gain(power.shape[1], resolution)


def velocity_spectrum(context: Context) -> VelocitySpectrum:
    return VelocitySpectrum(power_spectrum(context).frequencies, np.sqrt(velocity_power(context)))


@once_per_context
def velocity_rms(context: Context) -> Floats:
    """Of each channel over 10 to 1000 Hz, or from 2 Hz below 600 rpm. In mm/s if the unit is g."""
    low = _ISO_SLOW_LOW_HZ if context.rpm and context.rpm < _ISO_SLOW_RPM else _ISO_LOW_HZ
    low_bin = low * context.duration
    # A tone on an edge counts in full, unless that lets in the drift that integration magnifies.
    first = math.ceil(max(low_bin - LOBE_BINS, 0.75 * low_bin, LOBE_BINS))
    last = math.floor(_ISO_HIGH_HZ * context.duration) + LOBE_BINS
    rms: Floats = np.sqrt(velocity_power(context)[:, first : last + 1].sum(axis=1))
    return rms


@once_per_context
def refined_rpm(context: Context) -> float | None:
    """The speed that the fastest shaft's own line shows; the stated one if that line is faint."""
    shafts = (line.order for line in context.kinematics if line.kind == "shaft")
    expected = context.turns * max(shafts, default=1.0)
    if not context.rpm or expected < _MIN_TURNS_TO_REFINE:
        return context.rpm
    reach = math.ceil(_SPEED_ERROR * expected)
    first = round(expected) - reach - LOBE_BINS
    near = power_spectrum(context).power[:, first : first + 2 * (reach + LOBE_BINS) + 1]
    power = near.sum(axis=0).tolist()
    if len(power) <= 2 * LOBE_BINS:
        return context.rpm
    peak = max(range(LOBE_BINS, len(power) - LOBE_BINS), key=power.__getitem__)
    if power[peak] <= _CLEAR_PEAK * max(power[peak - LOBE_BINS], power[peak + LOBE_BINS]):
        return context.rpm
    # Exact for one tone under a Hann window.
    below, top, above = map(math.sqrt, power[peak - 1 : peak + 2])
    offset = 2 * (above - below) / (below + 2 * top + above)
    return context.rpm * (first + peak + offset) / expected
