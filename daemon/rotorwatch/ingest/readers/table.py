"""A table of samples in lines of text, below any titles, settings and headings."""

import re
from itertools import chain

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Column, Contents, split_unit
from rotorwatch.ingest.facts import SECONDS_IN
from rotorwatch.ingest.readers.clocks import clock_column, join_clock_fields
from rotorwatch.ingest.readers.layout import Layout, find_layout, first_sample_row, kinds_of
from rotorwatch.ingest.text import DELIMITERS, split_cells, to_number
from rotorwatch.signals.frame import MAX_CHANNELS
from rotorwatch.signals.units import g_per_unit

_FILLING = DELIMITERS + ' "'
# A spreadsheet's #N/A or #DIV/0! is a lost sample, not a comment.
_ERROR_CELL = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")
_QUOTED_DECIMAL = re.compile(r'"(-?\d+),(\d[^",]*)"')


def read_table(lines: list[str]) -> Contents:
    rows = [line for line in lines if line.strip(_FILLING)]
    layout = find_layout(rows)
    first = first_sample_row(rows, layout)
    preamble = rows[:first]
    body = [row for row in rows[first:] if row[0] != "#" or _ERROR_CELL.match(row)]
    while not re.match(r"\W*\d", body[-1]) and "n" not in kinds_of(body[-1], layout.delimiter):
        body.pop()  # A closing remark.
    headings = _headings(preamble, layout)
    table = _numbers(body, layout, lines)
    settings = settings_in(preamble, layout.delimiter)
    if len(body) <= MAX_CHANNELS < len(table):  # A row for each channel.
        return Contents([Column("", row) for row in table.T], settings)
    numbers = iter(table)
    columns = []
    for index, (kind, (name, unit)) in enumerate(zip(layout.kinds, headings, strict=True)):
        if kind == "n":
            columns.append(Column(name, next(numbers), unit))
        elif kind == "c":
            columns.append(clock_column(_load(body, layout, [index], str)[0]))
        else:
            columns.append(Column(name))
    return Contents(join_clock_fields(columns), settings)


def _headings(preamble: list[str], layout: Layout) -> list[tuple[str, str | None]]:
    """Each column's name and unit, from a row of names with perhaps a row of units below it."""
    width = len(layout.kinds)
    worded = [row for row in preamble if not kinds_of(row, layout.delimiter).endswith("n")]
    rows = [_heading_cells(row, layout) for row in worded[-2:]]
    names = rows.pop() if rows else []
    units = [name.strip("()[]-") for name in names]
    if rows and any(g_per_unit(unit) or unit.lower() in SECONDS_IN for unit in units):
        names = rows.pop()
    else:
        units = []
    if len(names) < width or any(re.search(r"(?i)[:=] ?\d|^units? ?[:=]", name) for name in names):
        names = [""] * width
    units += [""] * width
    return [
        (name, unit or split_unit(name)[1])
        for name, unit in zip(names[:width], units, strict=False)
    ]


def _heading_cells(row: str, layout: Layout) -> list[str]:
    row = row.lstrip("#% ")
    if layout.delimiter is not None:
        return split_cells(row, layout.delimiter)
    if len(layout.kinds) == 1:
        return [row.strip(_FILLING)]
    return re.findall(r"\S+(?: [(\[]\S+[)\]])?", row)


def settings_in(rows: list[str], delimiter: str | None) -> dict[str, object]:
    """Lines such as `Sample rate: 12000 Hz`, `Speed;1797;rpm` and `fs=12000, unit=g`."""
    settings: dict[str, object] = {}
    for row in chain.from_iterable(map(_each_setting, rows)):
        cells = split_cells(row, delimiter or ("\t" if re.search("[:=]", row) else ","))
        text = "\t".join(filter(None, cells)).lstrip("#% ")
        if match := re.fullmatch(r"([^:=\t]+)[:=\t\s]*[:=\t]\s*(.+)", text):
            settings[match[1].strip().replace("/", " per ")] = match[2].replace("\t", " ")
    return settings


def _each_setting(row: str) -> list[str]:
    return re.split(r"[,;\s]+(?=\w+ ?=)", row) if row.count("=") > 1 else [row]


def _load(body: list[str], layout: Layout, columns: list[int], kind: type) -> np.ndarray:
    return np.loadtxt(
        body,
        kind,
        comments=None,
        delimiter=layout.delimiter,
        usecols=columns,
        quotechar='"',
        ndmin=2,
    ).T


def _numbers(body: list[str], layout: Layout, lines: list[str]) -> Floats:
    """Each column of numbers. `lines` are the whole file's, to name the place of a bad row."""
    if layout.delimiter == ",":
        pointed = [_QUOTED_DECIMAL.sub(r"\1.\2", row) if '"' in row else row for row in body]
    else:
        pointed = [row.replace(",", ".") for row in body]
    try:
        numbers = _load(pointed, layout, layout.numeric, float)
    except ValueError as error:
        _refuse_bad_row(body, layout, lines)
        raise InputError(str(error)) from None
    if layout.delimiter:
        usual = body[len(body) // 2].count(layout.delimiter)
        _refuse_bad_row([row for row in body if row.count(layout.delimiter) > usual], layout, lines)
    return numbers


def _is_plain(cell: str) -> bool:
    return cell.isascii() and to_number(cell) is not None


def _refuse_bad_row(rows: list[str], layout: Layout, lines: list[str]) -> None:
    width = len(layout.kinds)
    for row in rows:
        cells = split_cells(row, layout.delimiter) + [""] * width
        bad = [index for index in layout.numeric if not _is_plain(cells[index])]
        if bad:
            found = repr(cells[bad[0]][:40]) if cells[bad[0]] else "nothing"
            cause = f"has {found} in column {bad[0]}, not a plain number"
        elif to_number(cells[width]) is not None:
            cause = "has more cells than the other rows"
        else:
            continue
        number = next(n for n, line in enumerate(lines, 1) if line is row)
        raise InputError(f"line {number} {cause}")
