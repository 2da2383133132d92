"""Early wear that no known frequency explains: a line in the envelope that was not there before.

A level alone must rise by 3 dB, since load moves it too. Load draws no new line, so with one a
slight rise is enough. Lines are sought only then, which spares a calm sensor the work.
"""

from typing import NamedTuple

import numpy as np

from rotorwatch.features.orders import HARMONICS
from rotorwatch.features.spectra import envelope_spectra
from rotorwatch.monitor.baseline import Comparison, Regime
from rotorwatch.monitor.findings import SLIGHT, Finding
from rotorwatch.monitor.indicators import OCTAVE
from rotorwatch.monitor.lines import DB_PER_NEPER
from rotorwatch.monitor.messages import Evidence
from rotorwatch.monitor.reading import Reading
from rotorwatch.signals.window import Context

_SLIGHT_EXCESS = 1 / 3
_LEAST_RISE_DB = 5.0
# Fewer impacts than this in a context are knocks, not a rhythm.
_FEWEST_IMPACTS = 4


class _Line(NamedTuple):
    frequency_hz: float
    prominence_db: float


def learn_lines(regime: Regime, context: Context) -> None:
    """From its 1st, 2nd, 4th... reading, so as to span any learning time at little cost."""
    if regime.readings.bit_count() == 1:
        regime.line_db = max(regime.line_db, _strongest_line(context).prominence_db)


def new_line_finding(reading: Reading, comparison: Comparison) -> Finding | None:
    """A warning if an octave has risen slightly, and a line stands well over any learned."""
    if comparison.excess[reading.levels.layout.where[OCTAVE]].max() < _SLIGHT_EXCESS:
        return None
    line = _strongest_line(reading.context)
    rise = line.prominence_db - comparison.regime.line_db
    if rise < _LEAST_RISE_DB:
        return None
    evidence = Evidence(
        name="envelope_line",
        text=f"impacts repeat at {line.frequency_hz:.1f} Hz: their line in the envelope spectrum"
        f" is {rise:.0f} dB above any in the baseline",
        frequency_hz=round(line.frequency_hz, 2),
        above_baseline_db=round(rise, 1),
    )
    return Finding(
        state="warning", severity="watch", evidence=(evidence,), confirmations=SLIGHT, may_pass=True
    )


def _strongest_line(context: Context) -> _Line:
    """By the mean of its harmonics, in any channel and band."""
    spectra = envelope_spectra(context)
    lowest = round(_FEWEST_IMPACTS / context.duration / spectra.resolution)
    bins = np.arange(lowest, spectra.prominence.shape[2] // HARMONICS)
    harmonics = spectra.prominence[..., np.outer(np.arange(1, HARMONICS + 1), bins)]
    strengths = harmonics.mean(axis=2).max(axis=(0, 1))
    best = strengths.argmax()
    return _Line(float(bins[best] * spectra.resolution), float(strengths[best] * DB_PER_NEPER))
