"""Standard feedback graphs. Each sets its own self-loops, and labels its nodes ``0..size-1``."""

from __future__ import annotations

import math

import numpy as np
from scipy import sparse

from .core.arrays import Indices
from .core.errors import InputError
from .core.graph import FeedbackGraph
from .core.matrices import check_size, from_edges, to_scipy
from .core.scalars import generator, integer, real

__all__ = [
    "apple_tasting",
    "bandit",
    "cliques",
    "complete",
    "cops_and_robbers",
    "inventory",
    "random",
    "star",
]


def bandit(size: int) -> FeedbackGraph:
    """Each action reveals itself alone.

    >>> bandit(3).reveals(1)
    (1,)
    """
    return FeedbackGraph(sparse.eye_array(_size(size), format="csr"))


def complete(size: int) -> FeedbackGraph:
    """Each action reveals every action.

    >>> complete(3).reveals(1)
    (0, 1, 2)
    """
    return cliques(size, 1)


def cliques(size: int, count: int) -> FeedbackGraph:
    """``count`` disjoint cliques of consecutive nodes, whose sizes differ by at most one.

    >>> cliques(5, 2)
    <FeedbackGraph: 5 nodes, 4 edges, undirected, 5 self-loops>
    """
    size, count = _size(size), integer(count, "count")
    if count > size:
        raise InputError(f"count is {count}, but {size} nodes make at most {size} cliques")
    check_size(size, size * size // count)
    nodes = np.arange(size)
    member = sparse.csr_array((np.ones(size), (nodes, nodes * count // size)))
    return FeedbackGraph(member @ member.T)


def star(size: int) -> FeedbackGraph:
    """The hub, node 0, is joined to every leaf.

    >>> star(3).reveals(2)
    (0, 2)
    """
    leaves = np.arange(1, _size(size), dtype=np.int32)
    return _undirected(size, np.zeros_like(leaves), leaves)


def random(size: int, dense_factor: float, rng: np.random.Generator | int) -> FeedbackGraph:
    """Join ``ceil(dense_factor * size**2)`` pairs, drawn with replacement.

    This is Algorithm 4 of Gong and Zhang. The share of pairs that end up joined is about
    ``1 - exp(-2 * dense_factor)``. ``rng`` is a generator or a seed.

    >>> random(100, 0.1, rng=0).directed
    False
    """
    size = _size(size)
    wanted = real(dense_factor, "dense_factor", 0) * size**2
    draws = math.ceil(min(round(wanted, 6), 1e18))  # 0.07 * 100 is 7, not 7.000000000000001.
    check_size(size, 2 * draws)
    tails, heads = generator(rng).integers(size, size=(2, draws), dtype=np.int32)
    return _undirected(size, tails, heads)


def inventory(size: int) -> FeedbackGraph:
    """Stocking a level reveals that level and every lower one.

    >>> inventory(3).reveals(1)
    (0, 1)
    """
    size = _size(size)
    check_size(size, size * (size + 1) // 2)
    return FeedbackGraph(np.tri(size, dtype=np.bool_))


def apple_tasting() -> FeedbackGraph:
    """Action 0 (taste) reveals both actions, and action 1 (ship) reveals nothing.

    >>> apple_tasting().reveals(1)
    ()
    """
    return FeedbackGraph([[1, 1], [0, 0]])


def cops_and_robbers(size: int) -> FeedbackGraph:
    """Each action reveals every action but itself.

    >>> cops_and_robbers(3).reveals(1)
    (0, 2)
    """
    size = _size(size)
    check_size(size, size * (size - 1))
    return FeedbackGraph(~np.eye(size, dtype=np.bool_), add_self_loops=False)


def _size(size: int) -> int:
    size = integer(size, "size")  # A NumPy integer would wrap round when squared.
    check_size(size, 0)
    return size


def _undirected(size: int, tails: Indices, heads: Indices) -> FeedbackGraph:
    matrix = from_edges(range(size), tails, heads, directed=False)
    return FeedbackGraph(to_scipy(matrix), add_self_loops=True)
