"""CSV, TSV and other text, plain or compressed."""

import gzip
import zipfile
from pathlib import Path

from rotorwatch.errors import InputError
from rotorwatch.ingest.contents import MAX_FILE_BYTES, Contents, check_size
from rotorwatch.ingest.readers.table import read_table
from rotorwatch.ingest.text import text_lines


def read(path: Path) -> Contents:
    return read_table(text_lines(_unpacked(path)))


def _unpacked(path: Path) -> bytes:
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as packed:
            data = packed.read(MAX_FILE_BYTES + 1)
        check_size(len(data))
        return data
    if path.suffix.lower() != ".zip":
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        # macOS adds hidden companions to what it zips.
        files = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(files) != 1:
            raise InputError(f"it holds {len(files)} files, not one: unpack it first")
        check_size(files[0].file_size)
        return archive.read(files[0])
