"""Universal File Format, data set 58, as text or binary."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import pyuff

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, Contents

_TIME_RESPONSE = 1
_GENERAL = 0
_ABSCISSA_IS_TIME = 17
_FUNCTIONS = {
    2: "an auto spectrum",
    3: "a cross spectrum",
    4: "a frequency response function",
    6: "a coherence",
    9: "a power spectral density (PSD)",
    10: "an energy spectral density",
    12: "a spectrum",
    24: "a shock response spectrum",
}


def read(path: Path) -> Contents:
    file = pyuff.UFF(str(path))
    records = [file.read_sets(n) for n, kind in enumerate(file.get_set_types()) if kind == 58]
    if not records:
        raise InputError("it holds no function record (UFF data set 58)")
    if not (waveforms := [record for record in records if _is_waveform(record)]):
        kind = records[0]["func_type"]
        found = _FUNCTIONS.get(kind, f"a function of type {kind}")
        raise InputError(f"it holds {found}, not a waveform: export the time history")
    columns = [_column(record) for record in waveforms]
    # Unevenly spaced records carry their own times.
    columns += [Column("time", r["x"], "s") for r in waveforms if not r["abscissa_spacing"]][:1]
    return Contents(columns)


def _is_waveform(record: dict[str, Any]) -> bool:
    over_time = record["abscissa_spec_data_type"] == _ABSCISSA_IS_TIME
    is_response = record["func_type"] == _TIME_RESPONSE
    is_real = record["data"].dtype.kind != "c"
    return bool(is_real and (is_response or (record["func_type"] == _GENERAL and over_time)))


def _column(record: dict[str, Any]) -> Column:
    if len(record["data"]) != record["num_pts"]:
        raise InputError(f"it is cut short: {len(record['data'])} of {record['num_pts']} samples")
    facts: dict[str, object] = {}
    if record["abscissa_spacing"]:
        in_ms = record["abscissa_axis_units_lab"] == "ms"
        facts["dt [ms]" if in_ms else "dt"] = record["abscissa_inc"]
    with suppress(ValueError):
        facts["start"] = datetime.strptime(record["id3"], "%d-%b-%y %H:%M:%S")
    name = _text(record, "rsp_ent_name") or _text(record, "id1").partition(" : ")[0]
    return Column(name, record["data"], _text(record, "ordinate_axis_units_lab") or None, facts)


def _text(record: dict[str, Any], key: str) -> str:
    # pyuff reads only UTF-8, and so loses the ² of a unit that was written on Windows.
    text = str(record[key]).strip().replace("s\ufffd", "s²")
    return "" if text.upper() == "NONE" else text
