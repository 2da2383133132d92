import numpy as np
import pytest

from rotorwatch.adaptation.graphs import graph_scatter, neighbour_graph

ROWS = np.array([[0.0], [1.0], [2.5], [9.0]])


def edges(graph):
    return [(int(i), int(j)) for i, j in np.argwhere(graph.toarray()) if i <= j]


def test_joins_each_row_to_its_nearest():
    assert edges(neighbour_graph(ROWS, 1)) == [(0, 1), (1, 2), (2, 3)]


def test_drops_weak_edges():
    assert edges(neighbour_graph(ROWS, 1, threshold=0.5)) == [(0, 1), (1, 2)]


def test_intrinsic_and_penalty_graphs_keep_to_their_classes():
    labels = np.array([0, 1, 0, 1])
    assert edges(neighbour_graph(ROWS, 5, labels=labels)) == [(0, 2), (1, 3)]
    penalty = neighbour_graph(ROWS, 5, labels=labels, same_class=False)
    assert edges(penalty) == [(0, 1), (0, 3), (1, 2), (2, 3)]


def test_scatter_is_half_the_mean_outer_product_of_the_edges():
    rows = np.random.default_rng(0).normal(size=(15, 3))
    graph = neighbour_graph(rows, 3)
    steps, weights = rows[:, None] - rows, graph.toarray()
    expected = np.einsum("ij,ijk,ijl->kl", weights, steps, steps) / weights.sum() / 2
    assert graph_scatter(rows, graph) == pytest.approx(expected)
