"""JSON files, such as a saved frame: lists of samples beside single values."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rotorwatch.ingest.contents import Contents, from_variables
from rotorwatch.ingest.payloads.values import parse_json


def read(path: Path) -> Contents:
    return from_variables(_leaves("", parse_json(path.read_bytes())))


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, field in value.items():
            yield from _leaves(f"{path}/{name}" if path else name, field)
    elif not isinstance(value, list):
        yield path, value
    elif any(isinstance(item, int | float | list) for item in value):
        # A null becomes NaN, which is refused with its place.
        yield path, np.array(value, float)
