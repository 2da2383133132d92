"""A sensor's latest and stored waveforms, for plots and for download."""

import csv
import io
import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from rotorwatch.monitor.messages import Waveform
from rotorwatch.service.view import View
from rotorwatch.service.web.response import Response
from rotorwatch.signals.kinematics import Kinematics
from rotorwatch.signals.window import Context


def latest_signal(view: View, name: str) -> Context | None:
    """A copy, so that the spectra of a page are not left with the monitor."""
    context = view.read(name, lambda monitor: monitor.context)
    return context and replace(context)


def alarm_signal(view: View, name: str) -> Context | None:
    """The newest waveform that was kept for an alarm."""
    kinematics = view.read(name, lambda monitor: monitor.settings.kinematics)
    kept = view.waveforms(name, "alarm")
    return _as_context(kept[-1], kinematics) if kept else None


def baseline_for(view: View, name: str, signal: Context) -> Context | None:
    """Of the baseline's waveforms that are like `signal`, the newest at the nearest speed."""
    alike = [
        waveform
        for waveform in reversed(view.waveforms(name, "baseline"))
        if len(waveform.samples) == len(signal.samples) and waveform.unit == signal.unit
    ]
    if not alike:
        return None
    rpm = signal.rpm or 1.0
    nearest = min(alike, key=lambda waveform: round(abs((waveform.rpm or rpm) / rpm - 1), 1))
    return _as_context(nearest, signal.kinematics)


def waveform_csv(view: View, name: str, kind: str) -> Response | None:
    """The latest waveform, its baseline, or the latest alarm's, as `diagnose` reads them."""
    signal = alarm_signal(view, name) if kind == "alarm" else latest_signal(view, name)
    if signal and kind == "baseline":
        signal = baseline_for(view, name, signal)
    if signal is None:
        return None
    stamp = f"{datetime.fromtimestamp(signal.time, UTC):%Y%m%d_%H%M%S}"
    filename = f"{re.sub(r'[^A-Za-z0-9]+', '-', name)}_{stamp}.csv"
    download = {"Content-Disposition": f'attachment; filename="{filename}"'}
    return Response(_csv(signal).encode(), "text/csv; charset=utf-8", headers=download)


def _as_context(waveform: Waveform, kinematics: Kinematics) -> Context:
    return Context(
        waveform.samples,
        waveform.sample_rate,
        waveform.time,
        waveform.rpm,
        waveform.unit,
        kinematics,
    )


def _csv(signal: Context) -> str:
    channels, points = signal.samples.shape
    unit = f" ({signal.unit})" if signal.unit else ""
    columns = {"time (s)": np.arange(points) / signal.sample_rate}
    columns |= {f"ch{n}{unit}": signal.samples[n] for n in range(channels)}
    if signal.rpm is not None:
        columns["speed (rpm)"] = np.full(points, round(signal.rpm, 2))
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(columns)
    np.savetxt(text, np.column_stack(list(columns.values())), "%.9g", ",")
    return text.getvalue()
