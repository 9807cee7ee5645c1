"""Hypothesis strategies that the solvers' tests share."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

from graphopt import FeedbackGraph, testing

generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)

# Unless a test says otherwise: edges of 0 or 1, every self-loop, and labels that are no positions.
graphs = partial(testing.graphs, max_size=10, probabilities=False, self_loops=True, named=True)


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
