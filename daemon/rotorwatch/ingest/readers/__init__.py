"""A reader for each file format: a module whose `read(path)` returns the file's `Contents`."""

from importlib import import_module
from pathlib import Path

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import Contents, check_size

# Imported on demand, since their libraries are large. Any other suffix is read as text.
_READERS = {
    ".flac": "wav",
    ".json": "json_files",
    ".lvm": "lvm",
    ".mat": "matlab",
    ".npy": "numpy_files",
    ".npz": "numpy_files",
    ".ods": "workbook",
    ".parquet": "parquet",
    ".tdms": "tdms",
    ".uff": "uff",
    ".uff58": "uff",
    ".unv": "uff",
    ".wav": "wav",
    ".xls": "workbook",
    ".xlsm": "workbook",
    ".xlsx": "workbook",
}
_STREAMED = {".flac", ".npy", ".wav"}


def read_contents(path: Path) -> Contents:
    suffix = path.suffix.lower()
    try:
        if not (size := path.stat().st_size):
            raise InputError("it is empty")
        if suffix not in _STREAMED:
            check_size(size)
        reader = import_module(f"{__name__}.{_READERS.get(suffix, 'delimited')}")
        contents: Contents = reader.read(path)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"reading {suffix} files needs {error.name}, which comes with an extra:"
            " in a checkout, run pip install '.[formats]'"
        ) from None
    except Exception as error:  # Each library fails on a damaged file in its own ways.
        cause = getattr(error, "strerror", None)
        raise InputError(
            cause or f"it is not a readable {suffix or 'text'} file: {error}"
        ) from None
    return contents
