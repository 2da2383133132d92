"""Order evidence: how clearly the envelope shows each bearing fault's line and its harmonics."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Bools, Floats
from rotorwatch.features.spectra import envelope_spectra
from rotorwatch.signals.kinematics import BEARING_FAULTS, FaultFrequency, Kinematics
from rotorwatch.signals.window import Context, once_per_context

HARMONICS = 3
# Stated speeds are a few percent off, and rolling elements slip.
SPEED_RATIOS = np.linspace(0.95, 1.06, 111)
# The best of so many bands and speeds reaches this strength by chance.
NOISE_STRENGTH = 1.2

_SLIP = 0.015
_COMB_ORDERS = np.outer(np.arange(1, 13), SPEED_RATIOS)


class LineEvidence(NamedTuple):
    """The best match for one fault frequency.

    Attributes:
        line: What was looked for.
        strength: The mean of `harmonics`.
        harmonics: The log prominence at each of the first `HARMONICS` multiples.
        frequency: Where the first was found, in Hz.
        speed_ratio: That frequency over the expected one.
        channel: Which channel showed it.
        band: Which band of `envelope_spectra` showed it.
    """

    line: FaultFrequency
    strength: float
    harmonics: tuple[float, ...]
    frequency: float
    speed_ratio: float
    channel: int
    band: int


def envelope_lines(kinematics: Kinematics) -> Kinematics:
    """The lines that are looked for in the envelope: those of bearings, and shaft speeds."""
    return tuple(line for line in kinematics if line.kind in (*BEARING_FAULTS, "cage", "shaft"))


@once_per_context
def line_prominence(context: Context) -> Floats:
    """Log prominence, shape (channels, bands, `envelope_lines`, `SPEED_RATIOS`, `HARMONICS`).

    The grid is the same at any speed, so short bursts can be averaged on it.
    """
    spectra = envelope_spectra(context)
    orders, owned = _search_grid(context.kinematics)
    bins = np.rint(orders * ((context.rpm or 0.0) / 60 / spectra.resolution)).astype(int)
    in_view = owned & (bins < spectra.prominence.shape[2])
    prominence: Floats = spectra.prominence.take(bins, axis=2, mode="clip") * in_view
    return prominence


@lru_cache(maxsize=256)
def _search_grid(kinematics: Kinematics) -> tuple[Floats, Bools]:
    """The orders to look at, and which of them count for their line.

    Two faults can lie within the speed error of each other. A peak then belongs to the nearer.
    """
    lines = envelope_lines(kinematics)
    tried = np.outer([line.order for line in lines], SPEED_RATIOS)[..., None]
    hidden = [_is_hidden_ball(line, lines) for line in lines]
    faults = [
        line.order
        for line, is_hidden in zip(lines, hidden, strict=True)
        if line.kind in BEARING_FAULTS and not is_hidden
    ]
    nearest = np.abs(np.log(tried / faults)).min(axis=2, initial=np.inf)
    owned = np.abs(np.log(SPEED_RATIOS)) <= nearest + 1e-9
    owned[[line.kind not in BEARING_FAULTS for line in lines]] = True
    owned[hidden] = False
    return tried * np.arange(1, HARMONICS + 1), owned[..., None]


def _is_hidden_ball(line: FaultFrequency, lines: Kinematics) -> bool:
    """A ball's line within slip of a race's cannot be told from it, and races fail more often."""
    return line.kind == "ball" and any(
        other.kind in ("outer_race", "inner_race")
        and other.part == line.part
        and abs(other.order / line.order - 1) < _SLIP
        for other in lines
    )


def best_matches(prominence: Floats, kinematics: Kinematics, rpm: float) -> list[LineEvidence]:
    """For each line, the channel, band and speed at which `line_prominence` is strongest."""
    strength = prominence @ np.full(HARMONICS, 1 / HARMONICS, np.float32)
    matches = []
    for index, line in enumerate(envelope_lines(kinematics)):
        scores = strength[:, :, index]
        channel, band, speed = map(int, np.unravel_index(scores.argmax(), scores.shape))
        ratio = float(SPEED_RATIOS[speed])
        harmonics = tuple(prominence[channel, band, index, speed].tolist())
        best = float(scores[channel, band, speed])
        frequency = line.order * ratio * rpm / 60
        matches.append(LineEvidence(line, best, harmonics, frequency, ratio, channel, band))
    return matches


@once_per_context
def order_evidence(context: Context) -> list[LineEvidence]:
    """The evidence for each of `envelope_lines`; none where the speed is unknown."""
    if not context.rpm:
        return []
    return best_matches(line_prominence(context), context.kinematics, context.rpm)


@once_per_context
def shaft_comb(context: Context) -> float:
    """The mean log prominence of the shaft's harmonics, which pass for any line near them."""
    spectra = envelope_spectra(context)
    bins = np.rint(_COMB_ORDERS * ((context.rpm or 0.0) / 60 / spectra.resolution)).astype(int)
    return float(spectra.prominence.take(bins, axis=2, mode="clip").sum(axis=2).max()) / len(bins)


ORDER_NAMES = [f"{kind} {what}" for what in ("strength", "lead") for kind in BEARING_FAULTS]


def order_features(context: Context) -> Floats:
    """Each bearing fault's strength above noise, then its lead over every other explanation.

    One fault raises the other faults' lines too, through its sidebands, so the lead names it.
    """
    evidence = order_evidence(context)
    strengths = [
        max([NOISE_STRENGTH] + [match.strength for match in evidence if match.line.kind == kind])
        for kind in BEARING_FAULTS
    ]
    runner_up = max(sorted(strengths)[-2], shaft_comb(context))
    return np.maximum(0, np.subtract(strengths, [[NOISE_STRENGTH], [runner_up]])).ravel()
