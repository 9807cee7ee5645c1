"""The covering LP and its dual, in the symbols that the whole package uses.

    minimise  c @ z  subject to  G.T @ z >= b,  z >= 0      (z is a cover, by action)
    maximise  b @ y  subject to    G @ y <= c,  y >= 0      (y is a packing, by node)

On the caller's graph the demand ``b`` is 1 on the targets and 0 elsewhere.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from ..core.arrays import Adjacency, Vector
from ..core.graph import FeedbackGraph, columns, rows
from ..core.vectors import VectorLike, nonnegative, positions, require_revealed


class Covering(NamedTuple):
    """``G`` by action and by node, ``c`` and ``b``. Something reveals each node with a demand."""

    reveals: Adjacency
    revealers: Adjacency
    costs: Vector
    demand: Vector


class Point(NamedTuple):
    """A guess at ``z`` and ``y``, which need not be feasible."""

    cover: Vector
    packing: Vector


def pose(
    graph: FeedbackGraph, costs: VectorLike | None, targets: Iterable[Hashable] | None
) -> Covering:
    """Validate the caller's arguments."""
    prices = np.ones(len(graph)) if costs is None else nonnegative(graph, costs, "costs")
    among = None if targets is None else positions(graph, targets, "targets")
    require_revealed(graph, among)
    demand = np.zeros(len(graph))
    demand[slice(None) if among is None else among] = 1.0
    return Covering(rows(graph), columns(graph), prices, demand)


def origin(problem: Covering) -> Point:
    return Point(np.zeros(problem.costs.size), np.zeros(problem.demand.size))


@kernel
def multiply(matrix: Adjacency, x: Vector) -> Vector:
    """Return ``matrix @ x``."""
    indptr, indices, data = matrix
    product = np.empty(indptr.size - 1)
    for i in range(product.size):
        total = 0.0
        # Unsigned positions spare numba its test for negative ones.
        for k in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
            total += data[k] * x[np.uint32(indices[k])]
        product[i] = total
    return product
