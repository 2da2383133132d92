"""LabVIEW measurement files."""

from pathlib import Path
from typing import Any

import lvm_read
import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, Contents
from rotorwatch.ingest.facts import is_frequency
from rotorwatch.ingest.readers.clocks import clock_column
from rotorwatch.ingest.text import text_lines


def read(path: Path) -> Contents:
    # lvm_read.read would load a pickle from beside the file, and write one there.
    file = lvm_read.read_str("\n".join(text_lines(path.read_bytes())) + "\n")
    segments = [file[number] for number in range(file["Segments"])]
    first = segments[0]
    if any(map(is_frequency, first.get("X_Dimension", []))):
        raise InputError("it holds a spectrum, not a waveform: export the time signal")
    if all(segment["Channel names"] == first["Channel names"] for segment in segments):
        data = np.concatenate([segment["data"] for segment in segments])
        times = [Column("time", _times(segments), "s")] if len(segments) > 1 else []
        return Contents(_columns(first, data) + times)
    return Contents(
        [
            column
            for number, segment in enumerate(segments, 1)
            for column in _columns(segment, segment["data"], f"segment {number}")
        ]
    )


def _columns(segment: dict[str, Any], data: Floats, group: str = "") -> list[Column]:
    columns = []
    for index, (name, values) in enumerate(zip(segment["Channel names"], data.T, strict=False)):
        if name == "Comment":
            continue
        # The header has a cell above each column but the first, which is always X_Value's.
        cell = index - (segment["Channel names"][0] == "X_Value")
        header = {k: v[cell] for k, v in segment.items() if type(v) is list and 0 <= cell < len(v)}
        facts: dict[str, object] = {"start": f"{header.get('Date')} {header.get('Time')}"}
        if header.get("Delta_X") != 1:  # LabVIEW's value for a rate that was never set.
            facts["dt"] = header.get("Delta_X")
        # A shorter channel's column ends in empty cells.
        length = len(np.trim_zeros(~np.isnan(values), "b"))
        unit = header.get("Y_Unit_Label") or None
        columns.append(Column(name, values[:length], unit, facts, group))
    return columns


def _times(segments: list[dict[str, Any]]) -> Floats:
    """Each segment's start shows whether it carries on from the one before."""
    stamps = [f"{segment['Date'][0]} {segment['Time'][0]}" for segment in segments]
    starts = clock_column(np.array(stamps)).values[:]
    return np.concatenate(
        [
            start + segment["X0"][0] + segment["Delta_X"][0] * np.arange(len(segment["data"]))
            for start, segment in zip(starts, segments, strict=True)
        ]
    )
