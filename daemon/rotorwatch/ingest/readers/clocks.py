"""Time of day in a table, as text or spread over several columns."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotorwatch.ingest.contents import Column
from rotorwatch.ingest.facts import date_in

_CLOCK = re.compile(r"(?<![\d+-])(\d{1,2}):(\d\d):(\d\d(?:[.,]\d+)?)")
_DAY_SECONDS = 86400


def is_clock(cell: str) -> bool:
    return _CLOCK.search(cell) is not None


def clock_column(cells: NDArray[Any]) -> Column:
    """Seconds from stamps like `14:32:39.000125`, with or without a date before them."""
    fields = [match.groups() if (match := _CLOCK.search(cell)) else ("nan",) * 3 for cell in cells]
    seconds = np.array([[float(part.replace(",", ".")) for part in row] for row in fields])
    of_day = np.unwrap(seconds @ [3600, 60, 1], period=_DAY_SECONDS)
    start = date_in(str(cells[0]).strip())
    return Column("time", of_day + (start - np.floor(of_day[0]) if start else 0), "s")


def join_clock_fields(columns: list[Column]) -> list[Column]:
    """Replace leading columns of hour, minute, second and microsecond by one of time."""
    if len(columns) < 5 or not all(len(column.values) for column in columns[:4]):
        return columns
    fields = np.array([column.values[:] for column in columns[:4]], float)
    in_range = (fields >= 0).all() and (fields.max(axis=1) <= [23, 59, 60, 1e6]).all()
    if not in_range or (fields[:3] % 1).any():
        return columns
    seconds = np.unwrap([3600, 60, 1, 1e-6] @ fields, period=_DAY_SECONDS)
    if np.mean(np.diff(seconds) >= 0) < 0.98:
        return columns
    return [Column("time", seconds, "s"), Column(""), Column(""), Column(""), *columns[4:]]
