"""Windows to feature rows: the one path for training, files and the daemon."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from rotorwatch.arrays import Floats
from rotorwatch.features.groups import GROUPS, Batch
from rotorwatch.features.spec import FeatureSpec
from rotorwatch.signals.window import Context, Window

_WINDOWS_AT_ONCE = 64

_columns = lru_cache(maxsize=64)(FeatureSpec.columns)


def extract(spec: FeatureSpec, windows: Sequence[Window]) -> Floats:
    """Features, shape (windows, columns), as float32.

    The windows may come from many sensors, each cut at the spec's rate and passing its `check`.
    """
    columns = _columns(spec)
    features = np.empty((len(windows), columns[spec.groups[-1]].stop), np.float32)
    rows_by_channels = defaultdict(list)
    for row, window in enumerate(windows):
        features[row] = _context_row(spec, window.context, features.shape[1])
        rows_by_channels[len(window.samples)].append(row)

    of_batch = {name: compute for name in spec.groups if (compute := GROUPS[name].of_batch)}
    for all_rows in rows_by_channels.values() if of_batch else ():
        for start in range(0, len(all_rows), _WINDOWS_AT_ONCE):
            rows = all_rows[start : start + _WINDOWS_AT_ONCE]
            batch = Batch(np.array([windows[row].samples for row in rows]), spec.entropy)
            for name, compute in of_batch.items():
                features[rows, columns[name]] = _flattened(spec, name, compute(batch))
    return features


def _context_row(spec: FeatureSpec, context: Context, width: int) -> Floats:
    """A row with the context's columns filled in, computed once for all its windows."""
    row: Floats | None = context.derived.get(spec)
    if row is None:
        row = context.derived[spec] = np.zeros(width, np.float32)
        for name, columns in _columns(spec).items():
            if compute := GROUPS[name].of_context:
                row[columns] = _flattened(spec, name, np.atleast_2d(compute(context))[None])[0]
    return row


def _flattened(spec: FeatureSpec, group: str, values: Floats) -> Floats:
    """From shape (rows, views, ...) to the columns that the spec keeps."""
    if spec.channels in (None, 1):
        values = values[:, 0] if GROUPS[group].pooled else values.max(axis=1)
    return values.reshape(len(values), -1)
