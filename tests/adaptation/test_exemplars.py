from collections import Counter

import numpy as np

from rotorwatch.adaptation.exemplars import choose_exemplars

LABELS = np.repeat([0, 1, 0, 1], [500, 4, 300, 200])
DOMAINS = np.repeat([0, 1], [504, 500])


def kept(limit):
    rows = choose_exemplars(LABELS, DOMAINS, limit)
    return Counter(zip(DOMAINS[rows].tolist(), LABELS[rows].tolist(), strict=True))


def test_small_cells_stay_whole_and_the_others_share_the_rest():
    assert kept(100) == {(0, 0): 32, (0, 1): 4, (1, 0): 32, (1, 1): 32}


def test_no_cell_is_dropped():
    assert kept(1) == {(0, 0): 1, (0, 1): 1, (1, 0): 1, (1, 1): 1}


def test_keeps_every_row_under_the_limit():
    assert choose_exemplars(LABELS, DOMAINS, 2000).tolist() == list(range(1004))
