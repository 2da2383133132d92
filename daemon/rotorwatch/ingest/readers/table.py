"""A table of samples in lines of text, below any titles, settings and headings."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, Contents, split_unit
from rotorwatch.ingest.facts import SECONDS_IN
from rotorwatch.ingest.readers.clocks import clock_column, is_clock, join_clock_fields
from rotorwatch.ingest.text import DELIMITERS, split_cells, to_number
from rotorwatch.signals.units import g_per_unit

_PROBED_ROWS = 50
_FILLING = DELIMITERS + ' "'
# Stands in for the delimiter of a single column whose numbers have decimal commas.
_NO_DELIMITER = "\x1f"
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d[^",]*)"')


class _Layout(NamedTuple):
    """How rows of samples look. `kinds` has a letter a cell: number, clock or text."""

    delimiter: str | None
    kinds: str


def read_table(lines: list[str]) -> Contents:
    rows = [line for line in lines if line.strip(_FILLING)]
    layout = _layout(rows)
    first = _first_sample_row(rows, layout)
    preamble = rows[:first]
    body = [row for row in rows[first:] if row[0] != "#"]
    while not re.search(r"\d", body[-1]) and "n" not in _kinds(body[-1], layout.delimiter):
        body.pop()  # A closing remark.
    headings = _headings(preamble, layout)
    numbers = iter(_numbers(body, layout, lines))
    columns = []
    for index, (kind, (name, unit)) in enumerate(zip(layout.kinds, headings, strict=True)):
        if kind == "n":
            columns.append(Column(name, next(numbers), unit))
        elif kind == "c":
            columns.append(clock_column(_load(body, layout, [index], str)[0]))
        else:
            columns.append(Column(name))
    return Contents(join_clock_fields(columns), settings_in(preamble, layout.delimiter))


def _kinds(row: str, delimiter: str | None) -> str:
    kinds = (
        "n" if to_number(cell) is not None else "c" if is_clock(cell) else "t"
        for cell in split_cells(row, delimiter)
    )
    return "".join(kinds).rstrip("t")


def _layout(rows: list[str]) -> _Layout:
    """The reading that finds most numbers, in rows from the lower half of the file."""
    probed = rows[len(rows) // 2 :: len(rows) // (2 * _PROBED_ROWS) + 1]
    layouts = [
        _Layout(delimiter, Counter(_kinds(row, delimiter) for row in probed).most_common(1)[0][0])
        for delimiter in (*DELIMITERS, None)
        if probed
        and (delimiter is None or sum(delimiter in row for row in probed) > len(probed) / 2)
    ]
    layouts = [layout for layout in layouts if "n" in layout.kinds]
    if not layouts:
        raise InputError("it holds no table of numbers")
    # Split at decimal commas, "0,5 0,7" has numbers too, but with text between them.
    layout = next((layout for layout in layouts if "t" not in layout.kinds), layouts[0])
    if layout == (",", "nn") and _commas_are_decimal(rows, probed):
        return _Layout(_NO_DELIMITER, "n")
    return layout


def _commas_are_decimal(rows: list[str], probed: list[str]) -> bool:
    """Whether rows like `0,25` are one number or two."""
    if not all(re.fullmatch(r"\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?\s*", row) for row in probed):
        return False
    if any(re.search(r"^\s*-0,|,0\d", row) for row in probed):
        return True
    heading = [row for row in rows[:_PROBED_ROWS] if not _kinds(row, ",")]
    if not heading:
        raise InputError(
            f"rows like {probed[0]!r} could be one number or two: add a heading for each column"
        )
    return "," not in heading[-1]


def _first_sample_row(rows: list[str], layout: _Layout) -> int:
    """Where the first run of samples starts. Damaged rows are part of it."""
    start, whole = 0, 0
    for index, row in enumerate(rows):
        kinds = _kinds(row, layout.delimiter)
        begins_alike = kinds.startswith(layout.kinds.partition("n")[0] + "n")
        if not begins_alike or (index == start and _numbers_columns(row, layout)):
            start, whole = index + 1, 0
        whole += kinds == layout.kinds and index >= start
        if whole == 3:
            break
    if not whole:
        raise InputError("it holds no table of numbers")
    return start


def _numbers_columns(row: str, layout: _Layout) -> bool:
    """Whether a row is a heading like `0,1,2` or `1,2,3`."""
    cells = split_cells(row, layout.delimiter)
    counts = [str(number) for number in range(len(cells) + 1)]
    return len(cells) > 1 and cells in (counts[:-1], counts[1:])


def _headings(preamble: list[str], layout: _Layout) -> list[tuple[str, str | None]]:
    """Each column's name and unit, from a row of names with perhaps a row of units below it."""
    width = len(layout.kinds)
    rows = [_heading_cells(row, layout) for row in preamble[-2:]]
    names = rows.pop() if rows else []
    units = [name.strip("()[]") for name in names]
    if rows and any(g_per_unit(unit) or unit in SECONDS_IN for unit in units):
        names = rows.pop()
    else:
        units = []
    if len(names) < width or any(re.search("[:=] ?[0-9]", name) for name in names):
        names = [""] * width
    units += [""] * width
    return [
        (name, unit or split_unit(name)[1])
        for name, unit in zip(names[:width], units, strict=False)
    ]


def _heading_cells(row: str, layout: _Layout) -> list[str]:
    row = row.lstrip("#% ")
    if layout.delimiter is not None:
        return split_cells(row, layout.delimiter)
    if len(layout.kinds) == 1:
        return [row.strip(_FILLING)]
    return re.findall(r"\S+(?: [(\[]\S+[)\]])?", row)


def settings_in(rows: list[str], delimiter: str | None) -> dict[str, object]:
    """Lines such as `Sample rate: 12000 Hz` and `Speed;1797;rpm`."""
    settings: dict[str, object] = {}
    for row in rows:
        cells = split_cells(row, delimiter or ("\t" if re.search("[:=]", row) else ","))
        text = "\t".join(filter(None, cells)).lstrip("#% ")
        if match := re.fullmatch(r"([^:=\t]+)[:=\t\s]*[:=\t]\s*(.+)", text):
            settings[match[1].strip()] = match[2].replace("\t", " ")
    return settings


def _load(body: list[str], layout: _Layout, columns: list[int], kind: type) -> np.ndarray:
    return np.loadtxt(
        body,
        kind,
        comments=None,
        delimiter=layout.delimiter,
        usecols=columns,
        quotechar='"',
        ndmin=2,
    ).T


def _numbers(body: list[str], layout: _Layout, lines: list[str]) -> Floats:
    """Each column of numbers. `lines` are the whole file's, to name the place of a bad row."""
    numeric = [index for index, kind in enumerate(layout.kinds) if kind == "n"]
    if layout.delimiter == ",":
        pointed = [_QUOTED_DECIMAL.sub(r"\1.\2", row) if '"' in row else row for row in body]
    else:
        pointed = [row.replace(",", ".") for row in body]
    try:
        numbers = _load(pointed, layout, numeric, float)
    except ValueError as error:
        _refuse_bad_row(body, layout, lines)
        raise InputError(str(error)) from None
    if layout.delimiter:
        usual = body[len(body) // 2].count(layout.delimiter)
        _refuse_bad_row([row for row in body if row.count(layout.delimiter) > usual], layout, lines)
    return numbers


def _refuse_bad_row(rows: list[str], layout: _Layout, lines: list[str]) -> None:
    width = len(layout.kinds)
    for row in rows:
        cells = split_cells(row, layout.delimiter) + [""] * width
        bad = [i for i in range(width) if layout.kinds[i] == "n" and to_number(cells[i]) is None]
        if bad:
            found = repr(cells[bad[0]][:40]) if cells[bad[0]] else "nothing"
            cause = f"has {found} in column {bad[0]}, not a number"
        elif to_number(cells[width]) is not None:
            cause = "has more cells than the other rows"
        else:
            continue
        raise InputError(f"line {lines.index(row) + 1} {cause}")
