import numpy as np

from rotorwatch.adaptation.matching import find_clusters, match_target
from tests.support.domains import CENTRES, FEATURES, windows


def matched(rows):
    return match_target(rows, CENTRES, np.full(len(rows), -1)).labels.tolist()


def test_noise_alone_does_not_split_a_cluster():
    rows = np.random.default_rng(0).normal(size=(60, 300))
    assert len(set(find_clusters(rows, 6 * np.eye(4, 300)))) == 1


def test_a_few_stray_rows_get_no_label():
    assert matched(windows((50, 0, 4))[0]) == [0] * 50 + [-1] * 4


def test_a_class_that_strays_to_another_is_named_by_elimination():
    rows, labels = windows()
    rows[labels == 3] += 0.6 * (CENTRES[2] - CENTRES[3]) + 9 * np.eye(FEATURES)[-1]
    assert matched(rows) == labels.tolist()


def test_a_class_that_is_absent_is_not_made_from_part_of_another():
    rows, labels = windows((60, 60, 60))
    rows[:30] += 4.5 * np.eye(FEATURES)[-1]
    assert matched(rows) == labels.tolist()
