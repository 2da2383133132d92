"""Parquet tables."""

from pathlib import Path

import pyarrow.parquet

from rotorwatch.ingest.contents import (
    NO_VALUES,
    SERIES_KINDS,
    Column,
    Contents,
    check_size,
    split_unit,
)


def read(path: Path) -> Contents:
    with path.open("rb") as stream, pyarrow.parquet.ParquetFile(stream) as file:
        check_size(4 * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    columns = []
    for heading, column in zip(table.column_names, table.columns, strict=True):
        unit = split_unit(heading)[1]
        values = column.to_numpy()
        columns.append(
            Column(heading, values if values.dtype.kind in SERIES_KINDS else NO_VALUES, unit)
        )
    metadata = (table.schema.metadata or {}).items()
    facts = {key.decode(errors="replace"): text.decode(errors="replace") for key, text in metadata}
    return Contents(columns, dict(facts))
