"""A bounded sample of the sources that stands in for all of them."""

import numpy as np

from rotorwatch.adaptation.scatter import evenly_spaced
from rotorwatch.arrays import Ints


def choose_exemplars(labels: Ints, domains: Ints, limit: int = 4000) -> Ints:
    """Sorted indices of at most `limit` rows, shared evenly among (domain, class) cells.

    Small cells are kept whole and leave their share to the others; no cell is dropped. Rows are
    evenly spaced within a cell, so they come from as many recordings and contexts as possible.

    >>> choose_exemplars(np.array([0, 0, 0, 0, 0, 1]), np.zeros(6, int), limit=4)
    array([0, 2, 4, 5])
    """
    cell_of_row = domains.astype(np.int64) * (int(labels.max(initial=0)) + 1) + labels
    cells = sorted((np.flatnonzero(cell_of_row == c) for c in np.unique(cell_of_row)), key=len)
    chosen: list[Ints] = [np.zeros(0, int)]
    for done, rows in enumerate(cells):
        chosen.append(rows[evenly_spaced(len(rows), max(1, limit // (len(cells) - done)))])
        limit -= len(chosen[-1])
    return np.sort(np.concatenate(chosen))
