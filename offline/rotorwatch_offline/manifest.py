"""Manifests: a table with a row for each recording, as typed or as a spreadsheet saves it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path, PureWindowsPath

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import split_unit
from rotorwatch.ingest.labels import normal_label
from rotorwatch.ingest.limits import RATE_RANGE, RPM_RANGE, check_rate, check_rpm
from rotorwatch.ingest.recordings import Recording, open_recording
from rotorwatch.ingest.text import (
    DELIMITERS,
    snake_case,
    split_cells,
    split_list,
    text_lines,
    to_number,
    to_setting,
)
from rotorwatch.signals.kinematics import Kinematics, single_shaft

MAX_MANIFEST_BYTES = 50_000_000
_REQUIRED = ("path", "domain")
_OPTIONAL = (
    *("label", "machine", "sample_rate", "rpm", "unit", "channels"),
    *("bearing", "bpfo", "bpfi", "bsf", "gear_mesh"),
)
COLUMNS = (*_REQUIRED, *_OPTIONAL)
_UNITS = {"sample_rate": "hz", "rpm": "rpm"}
# What people and programs write for an empty cell.
_BLANKS = {"-", "?", "n/a", "#n/a", "nan", "null", "unknown", "unlabeled", "unlabelled"}
_LISTED_PROBLEMS = 20


@dataclass(frozen=True)
class Entry:
    """One row. `label` is None for an unlabelled target; `machine` is empty if not given."""

    path: Path
    label: str | None
    machine: str
    domain: str
    kinematics: Kinematics = ()
    sample_rate: float | None = None
    rpm: float | None = None
    unit: str | None = None
    channels: tuple[str, ...] = ()

    def open(self) -> Recording:
        return open_recording(self.path, self.sample_rate, self.rpm, self.unit, self.channels)


def read_manifest(path: Path | str) -> list[Entry]:
    """The manifest's entries. Raises one `InputError` that lists every bad row."""
    path = Path(path)
    entries, problems = [], []
    try:
        if path.stat().st_size > MAX_MANIFEST_BYTES:
            raise InputError(f"a manifest may hold at most {MAX_MANIFEST_BYTES // 10**6} MB")
        rows = list(_rows(text_lines(path.read_bytes())))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
    for line, row in rows:
        try:
            entries.append(_entry(row, path.parent))
        except InputError as error:
            problems.append(f"{path}, line {line}: {error}")
    if len(problems) > _LISTED_PROBLEMS:
        problems[_LISTED_PROBLEMS:] = [f"and {len(problems) - _LISTED_PROBLEMS} more bad rows"]
    if problems or not entries:
        raise InputError("\n".join(problems) or f"{path}: it lists no recordings")
    return _in_one_spelling(entries)


def _rows(lines: list[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells by column name."""
    start, delimiter = _find_heading(lines)
    names = _column_names(split_cells(lines[start], delimiter))
    reader = csv.reader(
        (f"{line}\n" for line in lines[start + 1 :]), delimiter=delimiter, skipinitialspace=True
    )
    for raw in reader:
        cells, line = [cell.strip() for cell in raw], start + 1 + reader.line_num
        if any(cells[len(names) :]):
            raise InputError(
                f"line {line} has more cells than the heading:"
                f" put quotes around any value that holds {delimiter!r}"
            )
        if any(cells) and not cells[0].startswith("#"):
            yield line, dict.fromkeys(COLUMNS, "") | dict(zip(names, cells, strict=False))


def _find_heading(lines: list[str]) -> tuple[int, str]:
    for index, line in enumerate(lines):
        for delimiter in DELIMITERS:
            if "path" in map(snake_case, split_cells(line, delimiter)):
                return index, delimiter
    raise InputError("it has no heading row with the columns path and domain")


def _column_names(headings: list[str]) -> list[str]:
    """Other columns are the user's own notes, unless they look like a slip of the pen."""
    names = []
    for heading in headings:
        name, unit = split_unit(heading)
        name = snake_case(name)
        if name in _UNITS and unit and unit.lower() != _UNITS[name]:
            raise InputError(f"column {heading!r} must be in {_UNITS[name]}")
        if name in COLUMNS and name in names:
            raise InputError(f"it has two columns named {name}")
        names.append(name)
    missing = [column for column in COLUMNS if column not in names]
    for name in names:
        if name not in COLUMNS and (meant := get_close_matches(name, missing, 1, 0.75)):
            raise InputError(
                f"it has a column {name!r}: did you mean {meant[0]}? If not, rename it"
            )
    if "domain" in missing:
        raise InputError("it has no domain column, for each recording's operating condition")
    return names


def _entry(row: dict[str, str], folder: Path) -> Entry:
    for column in _REQUIRED:
        if not row[column]:
            raise InputError(f"{column} is empty")
    row = row | {column: "" for column in _OPTIONAL if row[column].lower() in _BLANKS}
    for column in COLUMNS:
        if re.search(r"[\x00-\x1f\x7f-\x9f]", row[column]):
            raise InputError(f"{column} is {row[column][:60]!r}, with a control character")
    sample_rate, rpm, bpfo, bpfi, bsf = (
        _number(column, row[column]) if row[column] else None
        for column in ("sample_rate", "rpm", "bpfo", "bpfi", "bsf")
    )
    meshes = [_number("gear_mesh", order) for order in split_list(row["gear_mesh"])]
    return Entry(
        path=_locate(row["path"], folder),
        label=normal_label(row["label"]) or None,
        machine=row["machine"],
        domain=row["domain"],
        kinematics=single_shaft(row["bearing"] or None, bpfo, bpfi, bsf, meshes),
        sample_rate=None if sample_rate is None else check_rate(sample_rate),
        rpm=None if rpm is None else check_rpm(rpm),
        unit=row["unit"] or None,
        channels=split_list(row["channels"]),
    )


def _number(column: str, cell: str) -> float:
    if column in _UNITS:
        text = cell.lower().removesuffix(_UNITS[column]).strip()
        number = to_setting(text, column, RPM_RANGE if column == "rpm" else RATE_RANGE)
    else:
        number = to_number(cell)
    if number is None:
        raise InputError(f"{column} is {cell!r}, not a number")
    return number


def _locate(written: str, folder: Path) -> Path:
    """The file, also where the path was written on Windows, which ignores letter case."""
    if PureWindowsPath(written).drive and not Path(written).is_absolute():
        raise InputError(f"{written} is on another computer: make it relative to the manifest")
    path = folder
    try:
        for part in Path(written.replace("\\", "/")).parts:
            alike = []
            if not (path / part).exists() and path.is_dir():
                alike = [child for child in path.iterdir() if child.name.lower() == part.lower()]
            path = alike[0] if len(alike) == 1 else path / part
        if not path.is_file():
            raise InputError(f"there is no file {path}")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return path


def _in_one_spelling(entries: list[Entry]) -> list[Entry]:
    """`Pump` and `pump` are one machine or domain, and `a+b` and `b+a` are one label."""
    spellings: dict[str, str] = {}
    labels: dict[frozenset[str], str] = {}
    return [
        replace(
            entry,
            label=entry.label and labels.setdefault(frozenset(entry.label.split("+")), entry.label),
            machine=spellings.setdefault(entry.machine.lower(), entry.machine),
            domain=spellings.setdefault(entry.domain.lower(), entry.domain),
        )
        for entry in entries
    ]
