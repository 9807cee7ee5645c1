"""A core in units that make absolute tolerances, and single precision, safe.

Let ``u[j] = min_i c[i] / G[i, j]`` be the price of covering node ``j`` alone, and ``U`` the largest
price. In the variables ``c[i] * z[i] / U`` and ``y[j] / u[j]``, every cost is 1, the demands are
``u / U``, and each node's largest entry is 1. The optimum is then 1 or more, and a shortfall of
``e`` at a node costs ``e`` to repair, however small the edge probabilities were.
"""

import sys
from typing import NamedTuple

import numpy as np

from ..core.arrays import Vector
from .problem import Covering, Point

_MAX_SPREAD = 1e9  # Of costs that single precision takes as they are.


class Scaled(NamedTuple):
    """A problem in new units, and what one of each is in the old: objective, cover and packing."""

    problem: Covering
    unit: float
    cover_unit: Vector | float
    packing_unit: Vector | float

    def restore(self, point: Point) -> Point:
        with np.errstate(all="ignore"):  # The bounds' repair discards what overflows.
            return Point(point.cover * self.cover_unit, point.packing * self.packing_unit)


def rescale(core: Covering) -> Scaled:
    """Rescale a core: its costs are above 0, and its demands are 1."""
    reveals, revealers, costs, _ = core
    quotes = _quotes(costs[revealers.indices], revealers.data)
    prices = np.minimum.reduceat(quotes, revealers.indptr[:-1])
    revealers = revealers._replace(data=prices.repeat(np.diff(revealers.indptr)) / quotes)
    quotes = _quotes(costs.repeat(np.diff(reveals.indptr)), reveals.data)
    reveals = reveals._replace(data=prices[reveals.indices] / quotes)
    unit = float(prices.max())
    problem = Covering(reveals, revealers, np.ones(costs.size), prices / unit)
    return Scaled(problem, unit, _quotes(unit, costs), prices)


def rescale_keeping_ones(core: Covering) -> Scaled:
    """Leave a 0/1 matrix as it is, if the costs allow, as its products are faster."""
    unit = float(core.costs.max())
    if core.reveals.data.min() < 1.0 or core.costs.min() < unit / _MAX_SPREAD:
        return rescale(core)
    return Scaled(core._replace(costs=core.costs / unit), unit, 1.0, unit)


def _quotes(costs: Vector | float, chances: Vector) -> Vector:
    """Divide, and keep the quotients finite."""
    with np.errstate(over="ignore"):
        return np.asarray(np.minimum(costs / chances, sys.float_info.max))
