"""The plots of one stretch of signal over its baseline, for the web page and for reports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from htpy import Element

from rotorwatch.arrays import Floats
from rotorwatch.features.entropy import DEFAULT_ENTROPY
from rotorwatch.features.orders import HARMONICS, NOISE_STRENGTH, LineEvidence, order_evidence
from rotorwatch.features.spectra import envelope_spectra
from rotorwatch.monitor.changes import axis_name
from rotorwatch.monitor.velocity import LOBE_BINS, velocity_rms, velocity_spectrum
from rotorwatch.report.charts import Line, Mark, Style, line_chart
from rotorwatch.report.wording import spoken
from rotorwatch.signals.kinematics import BEARING_FAULTS, FaultFrequency
from rotorwatch.signals.window import Context

_VELOCITY_HZ_WITHOUT_SPEED = 1000.0
_VELOCITY_ORDERS = 15.0
# Below this, integration shows mostly the sensor's drift.
_LOWEST_ORDER, _LOWEST_HZ_WITHOUT_SPEED = 0.25, 5.0
# The bins that a Hann window spreads a tone over: this much more power than its peak shows.
_HANN_WIDTH = 1.5
_PLAIN_MODULATION_PERCENT = 20.0
_OTHER_SPEED = 0.02
_DISTINCT = 1.5 * NOISE_STRENGTH


@dataclass(frozen=True)
class SignalPlots:
    """Plots of `context`, with the fault frequencies of its kinematics marked.

    Attributes:
        baseline: Healthy signal, with the same channels and unit, to draw underneath.
        axes: The channels' names.
        channel: Which to show. By default each plot takes the one that shows the most.
    """

    context: Context
    baseline: Context | None = None
    axes: tuple[str, ...] = ()
    channel: int | None = None

    def waveform(self) -> Element:
        channel = self._telling_channel()
        samples = self.context.samples[channel]
        seconds = np.arange(len(samples)) / self.context.sample_rate
        return line_chart(
            self._title("Waveform", channel),
            [Line("signal", seconds, samples)],
            x_label="s",
            y_label=self.context.unit or "unit not stated",
            from_zero=False,
        )

    def velocity(self) -> Element:
        context = self.context
        channel = int(velocity_rms(context).argmax()) if self.channel is None else self.channel
        driven = [line for line in context.kinematics if line.kind in ("gear_mesh", "vane_pass")]
        shafts = [line for line in context.kinematics if line.kind == "shaft"]
        low, high = _LOWEST_HZ_WITHOUT_SPEED, _VELOCITY_HZ_WITHOUT_SPEED
        if hertz := (context.rpm or 0.0) / 60:
            orders = [line.order for line in shafts] or [1.0]
            low = hertz * _LOWEST_ORDER * min(orders)
            high = hertz * max([_VELOCITY_ORDERS * max(orders), *(1.2 * d.order for d in driven)])

        def spectrum(signal: Context) -> tuple[Floats, Floats]:
            frequencies, rms = velocity_spectrum(signal)
            return frequencies[LOBE_BINS:], rms[channel, LOBE_BINS:] * _HANN_WIDTH**0.5

        harmonics = HARMONICS if len(shafts) == 1 else 1
        return line_chart(
            self._title("Velocity spectrum", channel),
            self._over_baseline(spectrum, low, high),
            x_label="Hz",
            y_label="mm/s RMS" if context.unit == "g" else "uncalibrated",
            marks=self._marks([(line, harmonics) for line in shafts] + [(d, 1) for d in driven]),
            note=self._baseline_note(),
        )

    def envelope(self) -> Element:
        channel, strongest = self._telling_channel(), self._strongest()
        bands = envelope_spectra(self.context).bands
        band = bands[strongest.band if strongest else len(bands) // 2]

        def spectrum(signal: Context) -> tuple[Floats, Floats]:
            spectra = envelope_spectra(signal)
            nearest = np.abs(spectra.bands - band).sum(axis=1).argmin()
            return spectra.frequencies, 100 * spectra.depth[channel, nearest]

        lines = [
            (line, HARMONICS if strongest and line == strongest.line else 1)
            for line in self.context.kinematics
            if line.kind in (*BEARING_FAULTS, "cage")
        ]
        highest = envelope_spectra(self.context).frequencies[-1]
        return line_chart(
            self._title("Envelope spectrum", channel),
            self._over_baseline(spectrum, 0.0, highest),
            x_label="Hz",
            y_label="% modulation",
            least_top=_PLAIN_MODULATION_PERCENT,
            marks=self._marks(lines, strongest.speed_ratio if strongest else 1.0),
            note=f"Demodulated from {band[0]:.0f} to {band[1]:.0f} Hz. {self._baseline_note()}",
        )

    def _strongest(self) -> LineEvidence | None:
        """The bearing line that stands out most, if one does."""
        distinct = [
            match
            for match in order_evidence(self.context)
            if match.line.kind in BEARING_FAULTS and match.strength > _DISTINCT
        ]
        return max(distinct, key=lambda match: match.strength, default=None)

    def _telling_channel(self) -> int:
        if self.channel is not None:
            return self.channel
        return strongest.channel if (strongest := self._strongest()) else 0

    def _title(self, plot: str, channel: int) -> str:
        if len(self.context.samples) == 1:
            return plot
        return f"{plot}, {axis_name(self.axes, channel)}"

    def _speed_over_baseline(self) -> float:
        if self.baseline and self.baseline.rpm and self.context.rpm:
            return self.context.rpm / self.baseline.rpm
        return 1.0

    def _over_baseline(
        self, spectrum: Callable[[Context], tuple[Floats, Floats]], low: float, high: float
    ) -> list[Line]:
        def line(name: Style, signal: Context, stretch: float) -> Line:
            frequencies, heights = spectrum(signal)
            shown = (low <= frequencies * stretch) & (frequencies * stretch <= high)
            return Line(name, frequencies[shown] * stretch, heights[shown], name)

        now = line("signal", self.context, 1.0)
        if self.baseline is None:
            return [now]
        return [line("baseline", self.baseline, self._speed_over_baseline()), now]

    def _baseline_note(self) -> str:
        if not self.baseline or abs(self._speed_over_baseline() - 1) < _OTHER_SPEED:
            return ""
        return f"The baseline is from {self.baseline.rpm:.0f} rpm, stretched to this speed."

    def _marks(self, lines: list[tuple[FaultFrequency, int]], ratio: float = 1.0) -> list[Mark]:
        """Each line with its number of harmonics, at `ratio` times the stated speed."""
        if not self.context.rpm:
            return []
        marks = []
        for line, harmonics in lines:
            hertz = line.order * ratio * self.context.rpm / 60
            alike = [other for other, _ in lines if other.kind == line.kind]
            name = f"{spoken(line.kind)} ({line.part})" if len(alike) > 1 else spoken(line.kind)
            multiples = [n * hertz for n in range(1, harmonics + 1)]
            marks.append(Mark(f"{name} {hertz:.1f} Hz", multiples, line.kind))
        return marks


def entropy_chart(mmpe: Sequence[float], baseline: Sequence[float]) -> Element:
    """MMPE at each scale. `baseline` may be empty."""
    scales = np.array(DEFAULT_ENTROPY.scales, float)
    lines = [Line("baseline", scales, np.array(baseline), "baseline")] if len(baseline) else []
    return line_chart(
        "Permutation entropy (MMPE)",
        [*lines, Line("signal", scales, np.array(mmpe))],
        x_label="scale",
        y_label="entropy",
        from_zero=False,
        note="1 is pure noise; tones and ringing lower it.",
    )
