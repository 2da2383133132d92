"""All indicators of one context."""

from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.spectra import TINY
from rotorwatch.monitor.bands import high_frequency_floor, octave_power, order_band_power
from rotorwatch.monitor.indicators import Layout, layout_of
from rotorwatch.monitor.velocity import MIN_VELOCITY_SECONDS, velocity_rms
from rotorwatch.signals.window import Context

# This share of the overall power is added to each band, so that a band too faint to matter cannot
# raise a warning.
_NEGLIGIBLE = 0.003
# Twice that of Gaussian noise.
_IMPACT_KURTOSIS = 6.0
_STEADY_POWER_RATIO = 10.0


class Levels(NamedTuple):
    """What a context shows by itself. The plain numbers are those of the worst channel.

    Attributes:
        decibels: The indicators of each channel, shape (channels, n), in the order of `layout`.
        velocity_mm_s: None unless the unit is an acceleration, and the context long enough.
        steady: Whether the level is about the same throughout.
    """

    layout: Layout
    decibels: Floats
    rms: float
    kurtosis: float
    velocity_mm_s: float | None
    steady: bool

    @property
    def has_impacts(self) -> bool:
        return self.kurtosis > _IMPACT_KURTOSIS


class Reading(NamedTuple):
    """`values` holds one number for each of `levels.layout.indicators`."""

    context: Context
    levels: Levels
    values: Floats


def measure(context: Context) -> Levels:
    squares = np.square(context.samples - context.samples.mean(axis=1, keepdims=True))
    variance = squares.mean(axis=1, keepdims=True) + TINY
    squares /= variance
    thirds = squares[:, : squares.shape[1] // 3 * 3].reshape(len(squares), 3, -1)
    power = thirds.sum(axis=2) + 1e-9
    # The middle one of three, so that one knock does not pass for impacts.
    kurtosis = np.sort(np.vecdot(thirds, thirds) * thirds.shape[2] / power**2)[:, 1:2]
    velocity = velocity_rms(context)[:, None]
    powers = [
        variance,
        high_frequency_floor(context)[:, None] + _NEGLIGIBLE**2 * variance,
        kurtosis,
        octave_power(context) + _NEGLIGIBLE * variance,
        velocity**2,
    ]
    if context.rpm:
        powers.append(order_band_power(context) + _NEGLIGIBLE * velocity**2)
    has_velocity = context.unit == "g" and context.duration >= MIN_VELOCITY_SECONDS
    return Levels(
        layout_of(len(squares), context.unit, context.kinematics if context.rpm else None),
        10 * np.log10(np.concatenate(powers, axis=1) + TINY),
        rms=float(variance.max()) ** 0.5,
        kurtosis=float(kurtosis.max()),
        velocity_mm_s=float(velocity.max()) if has_velocity else None,
        steady=bool(power.max() < _STEADY_POWER_RATIO * power.min()),
    )


def complete(
    context: Context,
    levels: Levels,
    mmpe: Floats,
    strangeness: float,
    lines: list[float],
) -> Reading:
    """Join the levels with the indicators that need more than the context."""
    values = np.concatenate([levels.decibels.ravel(), mmpe, [strangeness, *lines]])
    return Reading(context, levels, values)
