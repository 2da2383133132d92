"""NumPy's .npy and .npz files. Pickled objects are refused."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rotorwatch.ingest.contents import Contents, check_size, from_variables


def read(path: Path) -> Contents:
    loaded = np.load(path, mmap_mode="r")
    if isinstance(loaded, np.ndarray):
        return from_variables(_fields("", loaded))
    with loaded:
        check_size(sum(member.file_size for member in loaded.zip.infolist()))
        return from_variables(field for name in loaded for field in _fields(name, loaded[name]))


def _fields(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.dtype.names:
        yield from ((field, array[field]) for field in array.dtype.names)
    else:
        yield name, array
