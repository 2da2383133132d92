"""National Instruments' TDMS files."""

from pathlib import Path

from nptdms import TdmsFile

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import NO_VALUES, SERIES_KINDS, Column, Contents
from rotorwatch.ingest.facts import is_frequency


def read(path: Path) -> Contents:
    file = TdmsFile.read(path)
    if file.file_status.incomplete_final_segment:
        raise InputError("it is cut short: its last segment is incomplete")
    columns = []
    for group in file.groups():
        for channel in group.channels():
            facts = {**channel.properties, **group.properties, **channel.properties}
            if facts.get("wf_increment") == 1:  # LabVIEW's value for a rate that was never set.
                del facts["wf_increment"]
            is_signal = channel.dtype.kind in SERIES_KINDS and not is_frequency(
                str(facts.get("wf_xname"))
            )
            values = channel[:] if is_signal else NO_VALUES
            unit = facts.get("unit_string") or None
            columns.append(Column(channel.name, values, unit, facts, group.name))
    return Contents(columns, dict(file.properties))
