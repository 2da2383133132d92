"""Spreadsheets. Each sheet is read as the same table would be from a text file."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from python_calamine import CalamineWorkbook

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Contents
from rotorwatch.ingest.readers.table import read_table, settings_in

# A sheet with fewer rows holds settings or notes.
_MIN_ROWS = 64


def read(path: Path) -> Contents:
    with path.open("rb") as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
    sheets = {name: _lines(workbook, name) for name in workbook.sheet_names}
    enough = min(_MIN_ROWS, max(map(len, sheets.values())))
    tables = [name for name, lines in sheets.items() if len(lines) >= enough]
    contents = Contents([])
    for name, lines in sheets.items():
        if name not in tables:
            contents.facts.update(settings_in(lines, "\t"))
            continue
        try:
            table = read_table(lines)
        except InputError as error:
            raise InputError(f"sheet {name!r}: {error}") from None
        group = name if len(tables) > 1 else ""
        contents.columns.extend(replace(c, facts=table.facts, group=group) for c in table.columns)
    return contents


def _lines(workbook: CalamineWorkbook, sheet: str) -> list[str]:
    rows = workbook.get_sheet_by_name(sheet, load_merged_cells=False).to_python(
        skip_empty_area=False
    )
    return ["\t".join(map(_text, row)) + "\t" for row in rows]


def _text(cell: object) -> str:
    # The library makes midnight a plain date, and every whole number a float.
    if type(cell) is date:
        return f"{cell} 00:00:00"
    return str(cell).removesuffix(".0").replace("\n", " ")
