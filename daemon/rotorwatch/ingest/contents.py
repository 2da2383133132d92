"""What a reader finds in a file, before any of it is chosen or interpreted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rotorwatch.errors import InputError
from rotorwatch.signals.frame import MAX_CHANNELS
from rotorwatch.signals.units import g_per_unit

# For formats that have to be read whole. WAV and .npy files are streamed, at any size.
MAX_FILE_BYTES = 1_000_000_000
# Shorter arrays are settings that were saved beside the signal.
_MIN_SAMPLES = 8
NO_VALUES = np.empty(0)
# NumPy's codes for real numbers, dates and durations.
SERIES_KINDS = "iufMm"


class Values(Protocol):
    """An array, or something that reads slices of one from disk."""

    def __len__(self) -> int: ...
    def __getitem__(self, span: slice, /) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Column:
    """A series in a file: vibration, time, speed or anything else.

    Attributes:
        name: Empty if the file gives none.
        values: Empty for a column that holds no signal but counts in the numbering.
        unit: As the file spells it.
        facts: Its own properties, which override the file's.
        group: The sheet, struct or capture that it belongs to.
    """

    name: str
    values: Values = field(default_factory=lambda: NO_VALUES)
    unit: str | None = None
    facts: dict[str, object] = field(default_factory=dict)
    group: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.group}/{self.name}" if self.group else self.name


@dataclass(frozen=True)
class Contents:
    """A file's columns, and its named single values such as `fs` or `Speed`."""

    columns: list[Column]
    facts: dict[str, object] = field(default_factory=dict)


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"it holds over {MAX_FILE_BYTES // 10**9} GB: split it, or save it as WAV or .npy"
        )


def split_unit(heading: str) -> tuple[str, str | None]:
    """A heading's name and unit.

    >>> split_unit("Accel X [m/s²]"), split_unit("de_g"), split_unit("de_time")
    (('Accel X', 'm/s²'), ('de_g', 'g'), ('de_time', None))
    """
    if match := re.fullmatch(r"(.*\S)\s*[(\[]([^(\[]+)[)\]]", heading):
        return match[1], match[2].strip()
    if re.fullmatch(r"milli[_ ]?g", heading, re.IGNORECASE):
        return heading, "mg"
    suffix = re.split(r"[_ ,]", heading)[-1]
    return heading, suffix if g_per_unit(suffix) else None


def from_variables(variables: Iterable[tuple[str, Any]]) -> Contents:
    """Sort named arrays into columns and facts. A name may be a path, `struct/field`."""
    contents = Contents([])
    for path, variable in variables:
        group, _, name = path.rpartition("/")
        array = np.squeeze(variable)
        if array.ndim == 0:
            contents.facts[path] = array.item()
        elif array.dtype.kind in SERIES_KINDS and array.size and max(array.shape) >= _MIN_SAMPLES:
            contents.columns.extend(_array_columns(name, array, group))
    return contents


def _array_columns(name: str, array: NDArray[Any], group: str) -> list[Column]:
    unit = split_unit(name)[1]
    if array.ndim == 1:
        return [Column(name, array, unit, group=group)]
    if array.ndim > 2 or min(array.shape) > MAX_CHANNELS:
        raise InputError(
            f"array {name!r} has shape {array.shape}, but a recording is samples by at most"
            f" {MAX_CHANNELS} channels: save each capture as its own file"
        )
    rows = array if array.shape[0] < array.shape[1] else array.T
    return [Column(name, row, unit, group=group) for row in rows]
