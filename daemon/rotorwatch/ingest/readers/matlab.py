"""MATLAB files of any version, with structs and cells at any depth."""

from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io.matlab import loadmat, matfile_version

from rotorwatch.ingest.contents import Contents, from_variables


def read(path: Path) -> Contents:
    if matfile_version(str(path))[0] < 2:
        return from_variables(_leaves("", loadmat(path, simplify_cells=True)))
    from pymatreader import read_mat  # Version 7.3 is HDF5, which needs the formats extra.

    # It returns a struct's fields in a different order at each run.
    return from_variables(sorted(_leaves("", read_mat(path)), key=itemgetter(0)))


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        # Recorders such as dSPACE's save a struct for each channel, with its name in a field.
        if "Data" in value and isinstance(value.get("Name"), str):
            value[value["Name"] or "Data"] = value.pop("Data")
        for name, field in value.items():
            if not name.startswith("__"):
                yield from _leaves(f"{path}/{name}" if path else name, field)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        for number, element in enumerate(value, 1):
            yield from _leaves(f"{path}_{number}", element)
    else:
        yield path, value
