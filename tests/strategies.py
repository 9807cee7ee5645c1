"""Hypothesis strategies that the solvers' tests share."""

import numpy as np
from hypothesis import strategies as st

from graphopt import FeedbackGraph

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


@st.composite
def graphs(draw, min_size=1, max_size=10, directed=None, weighted=False, loops=True, revealed=True):
    """Graphs whose labels are never their positions.

    With `loops=False` any self-loop may be missing, and with `revealed=False` a node may have no
    edge into it. Weights, where asked for, range down to 1e-12.
    """
    size = draw(st.integers(min_size, max_size))
    rng = draw(generators)
    matrix = 1.0 * (rng.random((size, size)) < draw(st.sampled_from([0, 0.1, 0.2, 0.4, 0.7, 1])))
    if weighted:
        matrix *= 10.0 ** rng.uniform(-draw(st.sampled_from([0, 1, 6, 12])), 0, matrix.shape)
    directed = draw(st.booleans()) if directed is None else directed
    if not directed:
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    if loops:
        np.fill_diagonal(matrix, 1.0)
    for node in np.flatnonzero(~matrix.any(axis=0)) if revealed else ():
        other = rng.integers(size)
        matrix[other, node] = 1.0
        if not directed:
            matrix[node, other] = 1.0
    order = rng.permutation(size).tolist()
    labels = [f"n{i}" for i in order] if draw(st.booleans()) else [i + 1 for i in order]
    return FeedbackGraph(matrix, add_self_loops=False, labels=labels)


def relabelled(graph, rng):
    """The same graph with its nodes stored in another order."""
    order = rng.permutation(len(graph))
    matrix = graph.to_dense()[np.ix_(order, order)]
    return FeedbackGraph(matrix, add_self_loops=False, labels=[graph.labels[i] for i in order])


def with_extra_edge(graph, rng):
    """The same graph with one entry raised to 1."""
    matrix = graph.to_dense()
    matrix[tuple(rng.integers(len(graph), size=2))] = 1.0
    return FeedbackGraph(matrix, add_self_loops=False, labels=graph.labels)


def prices(size, rng):
    """Costs or weights: whole, nearly tied or over many decades, and some of them zero."""
    kinds = [
        1.0 * rng.integers(1, 5, size),
        rng.uniform(1, 1.001, size),
        rng.random(size),
        10 ** rng.uniform(-12, 12, size),
    ]
    return kinds[rng.integers(len(kinds))] * (rng.random(size) < rng.choice([0.8, 1]))
