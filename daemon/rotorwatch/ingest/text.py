"""Text and numbers as spreadsheets and instruments write them."""

import csv
import re

import charset_normalizer

from rotorwatch.errors import InputError

# A comma comes late, because it may be the decimal mark of a table with another delimiter.
DELIMITERS = "\t;,|"
MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def text_lines(data: bytes) -> list[str]:
    """The lines of a file in UTF-8, UTF-16 or Windows' Western code page."""
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10
    ).best()
    if text is None or "\0" in str(text):
        raise InputError("it is neither text nor a format that rotorwatch reads")
    return str(text).splitlines()


def split_cells(line: str, delimiter: str | None) -> list[str]:
    """One row's cells, unquoted and trimmed. No delimiter means any run of spaces."""
    if delimiter is None:
        return line.split()
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter))]


def split_list(cell: str) -> tuple[str, ...]:
    """The items of a list that is written `A|B`."""
    return tuple(item.strip() for item in cell.split("|") if item.strip())


def to_number(cell: str) -> float | None:
    """The number in a cell, with either decimal mark.

    >>> to_number("-1,5E-3"), to_number("g")
    (-0.0015, None)
    """
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def to_setting(cell: str, name: str, possible: tuple[float, float]) -> float | None:
    """A rate or speed as typed. Its possible range may tell a thousands separator from a decimal.

    >>> to_setting("12,800", "rate", (100, 1e6)), to_setting("900,125", "rpm", (0, 1e5))
    (12800.0, 900.125)
    """
    number = to_number(re.sub(r"\s", "", cell))
    if number is None or not MAYBE_THOUSANDS.fullmatch(cell) or number * 1000 > possible[1]:
        return number
    if number >= possible[0]:
        raise InputError(
            f"{name} is {cell!r}, which is ambiguous: write it without a thousands separator,"
            " or with another number of decimals"
        )
    return float(round(number * 1000))


def snake_case(name: str) -> str:
    """A name without its letter case and punctuation.

    >>> snake_case(" Outer-Race ")
    'outer_race'
    """
    return re.sub(r"[\s_-]+", "_", name.strip().lower())
