"""Sparse neighbour graphs, built in time and memory linear in the number of rows."""

import numpy as np
from scipy import sparse

from rotorwatch.adaptation.scatter import TINY, evenly_spaced, squared_distances
from rotorwatch.arrays import Floats, Ints

_MAX_CANDIDATES = 512
_CHUNK_ROWS = 1024


def nearest_similarities(
    rows: Floats,
    others: Floats,
    neighbours: int,
    labels: Ints | None = None,
    same_class: bool = True,
) -> sparse.csr_array:
    """(n, m) Gaussian similarities of each of n rows to its nearest among m `others`.

    GE-AC-MSDA Eq. 9 and MJSPTA Eq. 17. Neighbours are sought in a bounded sample of the others,
    which never includes the row itself. The kernel's width is the root mean square length of the
    edges, so it has no scale of its own.

    Args:
        labels: (n,) where `others` are the rows themselves: edges then join only rows of the
            `same_class`, or only rows of different ones.
    """
    candidates = evenly_spaced(len(others), _MAX_CANDIDATES)
    neighbours = min(neighbours, len(candidates))
    edges = []
    for chunk in np.array_split(np.arange(len(rows)), len(rows) // _CHUNK_ROWS + 1):
        distances = squared_distances(rows[chunk], others[candidates])
        if others is rows:
            distances[chunk[:, None] == candidates] = np.inf
        if labels is not None:
            distances[(labels[chunk, None] == labels[candidates]) != same_class] = np.inf
        nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
        lengths = np.take_along_axis(distances, nearest, axis=1)
        edges.append((chunk.repeat(neighbours), candidates[nearest].ravel(), lengths.ravel()))
    starts, ends, lengths = map(np.concatenate, zip(*edges, strict=True))
    finite = lengths[np.isfinite(lengths)]
    similarities = np.exp(-lengths / (2 * finite.sum() / max(len(finite), 1) + TINY))
    return sparse.csr_array((similarities, (starts, ends)), (len(rows), len(others)))


def neighbour_graph(
    rows: Floats,
    neighbours: int,
    *,
    labels: Ints | None = None,
    same_class: bool = True,
    threshold: float = 0.0,
) -> sparse.csr_array:
    """(n, n) symmetric `nearest_similarities` among the rows, less those under `threshold`."""
    graph = nearest_similarities(rows, rows, neighbours, labels, same_class)
    graph.data[graph.data < threshold] = 0
    return graph.maximum(graph.T)


def graph_scatter(rows: Floats, graph: sparse.csr_array) -> Floats:
    """(k, k) X'LX over the graph's total weight: half the mean outer product of its edges."""
    degrees = graph.sum(axis=1)
    scatter: Floats = rows.T @ (degrees[:, None] * rows - graph @ rows) / (degrees.sum() + TINY)
    return scatter
