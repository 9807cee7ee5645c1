"""What the reductions leave, renumbered and rescaled so that absolute tolerances are safe.

Let ``u[j] = min_i c[i] / G[i, j]`` be the price of covering node ``j`` alone, and ``U`` the largest
price. In the variables ``c[i] * z[i] / U`` and ``y[j] / u[j]``, every cost is 1, the demands are
``u / U``, and each node's largest entry is 1. The optimum is then 1 or more, and a shortfall of
``e`` at a node costs ``e`` to mend, however small the edge probabilities were.
"""

import sys
from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from ..core.arrays import Adjacency, Indices, Mask, Vector
from .problem import Covering, Point
from .reductions import Reduction


class Core(NamedTuple):
    """The rescaled problem, and what carries its points back to the caller's."""

    problem: Covering
    reduction: Reduction
    costs: Vector
    prices: Vector

    def lift(self, point: Point) -> Point:
        cover, packing = (x.copy() for x in self.reduction.fixed)
        with np.errstate(all="ignore"):  # The bounds' repair discards what overflows.
            cover[self.reduction.actions] = point.cover * self.prices.max() / self.costs
            packing[self.reduction.nodes] = point.packing * self.prices
        return Point(cover, packing)


def extract(problem: Covering, reduction: Reduction) -> Core:
    """Build the core of a problem that has some node left."""
    reveals, revealers, costs, _ = restrict(problem, reduction.actions, reduction.nodes)
    quotes = _quotes(costs[revealers.indices], revealers.data)
    prices = np.minimum.reduceat(quotes, revealers.indptr[:-1])
    revealers.data[:] = prices.repeat(np.diff(revealers.indptr)) / quotes
    quotes = _quotes(costs.repeat(np.diff(reveals.indptr)), reveals.data)
    reveals.data[:] = prices[reveals.indices] / quotes
    scaled = Covering(reveals, revealers, np.ones(costs.size), prices / prices.max())
    return Core(scaled, reduction, costs, prices)


def restrict(problem: Covering, actions: Mask, nodes: Mask) -> Covering:
    """Copy the part of a problem that lies among these actions and nodes."""
    reveals = _submatrix(problem.reveals, actions, nodes)
    revealers = _submatrix(problem.revealers, nodes, actions)
    return Covering(reveals, revealers, problem.costs[actions], problem.demand[nodes])


def _quotes(costs: Vector, chances: Vector) -> Vector:
    """The price of covering a node along each edge, kept finite."""
    with np.errstate(over="ignore"):
        return np.minimum(costs / chances, sys.float_info.max)


def _submatrix(matrix: Adjacency, lines: Mask, members: Mask) -> Adjacency:
    kept = np.flatnonzero(lines).astype(np.int32)
    most = int((matrix.indptr[kept + 1] - matrix.indptr[kept]).sum())
    part = Adjacency(np.zeros(kept.size + 1, np.int32), np.empty(most, np.int32), np.empty(most))
    _gather(matrix, kept, members.cumsum(dtype=np.int32) * members - 1, part)
    return Adjacency(part.indptr, part.indices[: part.indptr[-1]], part.data[: part.indptr[-1]])


@kernel
def _gather(matrix: Adjacency, lines: Indices, position: Indices, part: Adjacency) -> None:
    """Copy these lines into ``part``, keeping the members whose new position is not -1."""
    size = 0
    for n in range(lines.size):
        for k in range(matrix.indptr[lines[n]], matrix.indptr[lines[n] + 1]):
            if position[matrix.indices[k]] >= 0:
                part.indices[size], part.data[size] = position[matrix.indices[k]], matrix.data[k]
                size += 1
        part.indptr[n + 1] = size
