"""How a table of samples is written: its delimiter, its kinds of cell, and where it starts."""

import re
from collections import Counter
from typing import NamedTuple

from rotorwatch.errors import InputError
from rotorwatch.ingest.facts import RPM_IN
from rotorwatch.ingest.readers.clocks import is_clock
from rotorwatch.ingest.text import DELIMITERS, MAYBE_THOUSANDS, split_cells, to_number
from rotorwatch.signals.units import g_per_unit

_PROBED_ROWS = 50
# Stands in for the delimiter of a single column whose numbers have decimal commas.
_NO_DELIMITER = "\x1f"
# A number formatted for the eye. It counts as one, so that its column is refused and not skipped.
_FORMATTED = re.compile(r"[-+(\u2212]?\d+(?:[\s.,']\d{3})*(?:[.,]\d+)?[)-]?\s*(\D\S*)?")


class Layout(NamedTuple):
    """`kinds` has a letter for each cell of a row of samples: number, clock or text."""

    delimiter: str | None
    kinds: str

    @property
    def numeric(self) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind == "n"]


def kinds_of(row: str, delimiter: str | None) -> str:
    return "".join(map(_kind, split_cells(row, delimiter))).rstrip("t")


def _kind(cell: str) -> str:
    if to_number(cell) is not None:
        return "n"
    if match := _FORMATTED.fullmatch(cell[:50]):
        unit = (match[1] or "").lower()
        if unit in RPM_IN or g_per_unit(unit):
            return "n"
    return "c" if is_clock(cell) else "t"


def find_layout(rows: list[str]) -> Layout:
    """Judged by rows from the lower half of the file, which no title reaches."""
    probed = rows[len(rows) // 2 :: len(rows) // (2 * _PROBED_ROWS) + 1]
    usual = [mark for mark in DELIMITERS if sum(mark in row for row in probed) > len(probed) / 2]
    layouts = [
        Layout(delimiter, kinds)
        for delimiter in (*usual, None)
        for kinds, _ in Counter(kinds_of(row, delimiter) for row in probed).most_common(1)
        if "n" in kinds
    ]
    if not layouts:
        raise InputError("it holds no table of numbers")
    # Split at its decimal commas, "0,5 0,7" has numbers too, but with text between them.
    layout = layouts[0]
    if layout.delimiter == "," and "t" in layout.kinds and "t" not in layouts[-1].kinds:
        layout = layouts[-1]
    if layout == (",", "nn") and _commas_are_decimal(rows, probed):
        layout = Layout(_NO_DELIMITER, "n")
    _refuse_thousands([split_cells(row, layout.delimiter) for row in probed], layout)
    return layout


def _commas_are_decimal(rows: list[str], probed: list[str]) -> bool:
    """Whether rows like `0,25` are one number or two."""
    if not all(re.fullmatch(r"\s*[-+]?\d+(,\d+)?([eE][-+]?\d+)?\s*", row) for row in probed):
        return False
    if any(re.search(r"^\s*-0,|,0\d", row) for row in probed):
        return True
    heading = [row for row in rows[:_PROBED_ROWS] if not kinds_of(row, ",")]
    if not heading:
        raise InputError(
            f"rows like {probed[0]!r} could be one number or two: add a heading for each column"
        )
    return "," not in heading[-1]


def _refuse_thousands(rows: list[list[str]], layout: Layout) -> None:
    """`1,797` is no fraction where the decimal mark is a point, or beside a `950`."""
    columns = [[row[index] for row in rows if index < len(row)] for index in layout.numeric]
    plain = [cell for cells in columns for cell in cells if not MAYBE_THOUSANDS.fullmatch(cell)]
    decimal_marks = set("".join(plain)) & set(".,")
    for cells in columns:
        suspect = decimal_marks or any(re.fullmatch(r"-?\d{3}", cell) for cell in cells)
        for cell in cells if suspect else ():
            if MAYBE_THOUSANDS.fullmatch(cell) and cell[-4] not in decimal_marks:
                raise InputError(
                    f"it has numbers like {cell!r}: save it without thousands separators"
                )


def first_sample_row(rows: list[str], layout: Layout) -> int:
    """Where the first run of samples starts. Damaged rows are part of it."""
    start, whole = 0, 0
    for index, row in enumerate(rows):
        kinds = kinds_of(row, layout.delimiter)
        begins_alike = kinds.startswith(layout.kinds.partition("n")[0] + "n")
        mostly_numbers = kinds.count("n", 0, len(layout.kinds)) > max(1, len(layout.numeric) / 2)
        is_heading = index == start and _counts_columns(row, layout)
        if is_heading or not (begins_alike or mostly_numbers):
            start, whole = index + 1, 0
        elif (whole := whole + (kinds == layout.kinds)) == 3:
            break
    if not whole:
        raise InputError("it holds no table of numbers")
    return start


def _counts_columns(row: str, layout: Layout) -> bool:
    """Whether a row is a heading like `0,1,2` or `time,1,2`."""
    cells = [cell for cell in split_cells(row, layout.delimiter) if to_number(cell) is not None]
    counts = [str(number) for number in range(len(cells) + 1)]
    return len(cells) > 1 and cells in (counts[:-1], counts[1:])
