"""Impulsiveness: how much of a signal comes as sharp impacts, whatever its level."""

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.spectra import TINY

IMPULSIVENESS_NAMES = ["kurtosis", "crest factor", "form factor", "kurtosis of the slope"]


def impulsiveness(samples: Floats) -> Floats:
    """Logs of `IMPULSIVENESS_NAMES`: (windows, channels, points) to (windows, channels, 4).

    The slope weighs high frequencies, where impacts ring and shaft harmonics do not.
    """
    size = np.abs(_standardised(samples))
    slope = _standardised(np.diff(samples))
    ratios = [_mean_square(size**2), size.max(axis=2), 1 / (size.mean(axis=2) + TINY)]
    statistics = np.stack([*ratios, _mean_square(slope**2)], axis=2)
    logs: Floats = np.log(statistics.clip(1.0, samples.shape[2]))
    return logs


def _standardised(samples: Floats) -> Floats:
    centred: Floats = samples - samples.mean(axis=2, keepdims=True)
    centred /= np.sqrt(_mean_square(centred) + TINY)[..., None]
    return centred


def _mean_square(values: Floats) -> Floats:
    mean: Floats = np.vecdot(values, values) / values.shape[-1]
    return mean
