"""Verdicts as one HTML report, with the plots of the web page."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from htpy import Element, Node

from rotorwatch.model.labels import faults_in
from rotorwatch.report import blocks
from rotorwatch.report.charts import Line, Mark, Style, line_chart
from rotorwatch.report.diagnosis.examiner import Examiner, axes_of
from rotorwatch.report.diagnosis.verdict import Measurements, Verdict, in_time_order, onset
from rotorwatch.report.signal_plots import SignalPlots, entropy_chart
from rotorwatch.report.wording import WORST_FIRST, spoken
from rotorwatch.signals.window import Context

# Each adds about 150 kB.
_MOST_PLOTTED = 20


def report_content(
    verdicts: list[Verdict],
    failures: list[str],
    examiner: Examiner,
    signal_of: Callable[[Verdict], Context],
) -> Iterator[Node]:
    """A trend of dated recordings, the most telling ones in full, and a list of them all."""
    series = in_time_order(verdicts)
    if series:
        yield blocks.section("Trend", _trend(series))
    elif len(verdicts) > 1:
        yield blocks.section("Recordings", _listing(verdicts))
    for verdict in _most_telling(verdicts, series):
        yield _in_full(verdict, signal_of(verdict), examiner)
    if series:
        yield blocks.details(f"All {len(verdicts)} recordings", _listing(verdicts))
    if failures:
        yield blocks.section("Not diagnosed", map(blocks.paragraph, failures))


def _most_telling(verdicts: list[Verdict], series: list[Verdict]) -> list[Verdict]:
    if len(verdicts) <= _MOST_PLOTTED and not series:
        return verdicts
    if diagnosed := [one for one in series if one.diagnosed]:
        chosen = [diagnosed[-1], onset(series), diagnosed[0]]
        return list({one.file: one for one in chosen if one}.values())
    order = (*WORST_FIRST, "unknown")
    return sorted(verdicts, key=lambda one: order.index(one.state))[:_MOST_PLOTTED]


def _in_full(verdict: Verdict, signal: Context, examiner: Examiner) -> Element:
    alike = examiner.baseline and (
        len(examiner.baseline.samples) == len(signal.samples)
        and examiner.baseline.unit == signal.unit
    )
    plots = SignalPlots(signal, examiner.baseline if alike else None, axes_of(verdict.channels))
    measured = verdict.measurements
    spectra = [plots.envelope(), plots.velocity()] if measured else []
    baseline_mmpe = examiner.baseline_mmpe if alike else []
    shares = {spoken(label): share for label, share in verdict.probabilities.items()}
    start = measured.at_seconds if measured else 0.0
    return blocks.section(
        verdict.file,
        blocks.verdict(verdict.headline, verdict.state, verdict.sentences()),
        blocks.facts(
            {
                "Confidence": verdict.certainty,
                "Recorded": blocks.moment(verdict.time) if verdict.time else "",
                **verdict.facts(),
                "Plotted": f"{start:.1f} to {start + signal.duration:.1f} s",
                "Model": verdict.model_version,
            }
        ),
        blocks.grid(
            spectra,
            plots.waveform(),
            entropy_chart(measured.mmpe, baseline_mmpe) if measured else None,
            blocks.bars("Class probabilities", shares) if shares else None,
        ),
    )


def _listing(verdicts: list[Verdict]) -> Element:
    def row(one: Verdict) -> list[Node]:
        return [
            Path(one.file).name,
            blocks.badge(one.headline, one.state),
            one.certainty,
            f"{one.measurements.rms:.3g}" if one.measurements else "",
        ]

    return blocks.table(["File", "Verdict", "Confidence", "RMS"], map(row, verdicts))


def _trend(series: list[Verdict]) -> Iterator[Node]:
    first = onset(series)
    marks = [Mark("first alarm", [first.time or 0.0], "alarm")] if first else []
    if first and first.time:
        since = ["Since ", blocks.moment(first.time), ", with no healthy recording after that."]
        yield blocks.verdict(first.headline, "alarm", [since])

    def line(
        name: str, value: Callable[[Verdict, Measurements], float | None], style: Style = "signal"
    ) -> list[Line]:
        points = [
            (one.time, y)
            for one in series
            if one.measurements and (y := value(one, one.measurements)) is not None
        ]
        times, values = np.array(points).reshape(-1, 2).T
        return [Line(name, times, values, style)] if points else []

    def chart(title: str, unit: str, lines: list[Line], top: float = 0.0) -> Element | None:
        if not lines:
            return None
        return line_chart(title, lines, x_label=None, y_label=unit, marks=marks, least_top=top)

    def strength(kind: Style) -> list[Line]:
        return line(spoken(kind), lambda _, measured: measured.lines_db.get(kind), kind)

    def fault_percent(one: Verdict, _: Measurements) -> float | None:
        faults = (share for label, share in one.probabilities.items() if faults_in(label))
        return 100 * sum(faults) if one.diagnosed else None

    strengths = [*strength("ball"), *strength("inner_race"), *strength("outer_race")]
    yield blocks.grid(
        chart("Envelope lines", "dB over the floor", strengths, top=20),
        chart("Probability of a fault", "%", line("any fault", fault_percent), top=100),
        chart("Level", f"{series[0].unit or ''} RMS", line("level", lambda _, m: m.rms)),
        chart("Velocity", "mm/s RMS", line("velocity", lambda _, m: m.velocity_mm_s)),
    )
