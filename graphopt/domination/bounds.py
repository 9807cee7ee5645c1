"""Bounds from any pair of points: repair both to feasibility, and apply weak duality."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel, step
from ..core.arrays import Adjacency, Vector
from .problem import Covering, Point, multiply

# A relative violation below this is rounding. Rescaling the whole point repairs it, and unlike a
# local repair that keeps a vertex's zeros.
_ROUNDING = 1e-9


class Bracket(NamedTuple):
    """A feasible cover and a feasible packing, with the bounds that they prove."""

    cover: Vector
    packing: Vector
    lower: float
    upper: float

    def meets(self, tol: float) -> bool:
        return self.upper - self.lower <= tol * self.upper < math.inf

    def tightened(self, other: "Bracket") -> "Bracket":
        """Take the better point on each side."""
        above = other if other.upper < self.upper else self
        below = other if other.lower > self.lower else self
        return Bracket(above.cover, below.packing, below.lower, above.upper)


def bracket(problem: Covering, point: Point) -> Bracket:
    """Move a copy of any point to a feasible one nearby. A feasible vertex stays as it is."""
    z, y = (np.where(np.isfinite(x) & (x > 0.0), x, 0.0) for x in point)
    reveals, revealers, costs, demand = problem
    _top_up(problem, z, multiply(revealers, z))
    trim(problem, z, multiply(revealers, z), np.arange(z.size))
    _top_up(problem, z, multiply(revealers, z))  # Trimming a huge weight loses digits.
    _shrink(problem, y, multiply(reveals, y))
    _grow(problem, y, multiply(reveals, y))
    with np.errstate(all="ignore"):
        z /= min(_share(problem, z), 1.0)
        y /= max(_load(problem, y), 1.0)
        lower, upper = float((demand * y).sum()), float((costs * z).sum())
    lower *= 1.0 - _rounding_error(reveals, y, costs, demand, lower)
    return Bracket(z, y, lower, upper * (1.0 + _rounding_error(revealers, z, demand, costs, upper)))


def _share(problem: Covering, z: Vector) -> float:
    """The smallest share of a node's demand that ``z`` meets."""
    return _least_ratio(multiply(problem.revealers, z), problem.demand)


def _load(problem: Covering, y: Vector) -> float:
    """The largest share of an action's cost that ``y`` uses."""
    room = _least_ratio(problem.costs, multiply(problem.reveals, y))
    return 1.0 / room if room else math.inf


@kernel
def _rounding_error(
    matrix: Adjacency, x: Vector, limits: Vector, worth: Vector, total: float
) -> float:
    """Bound the relative error in checking ``matrix @ x`` against its limits, and in ``worth @ x``.

    Multiples of 2**-12 have exact products, and exact sums up to 2**29. Otherwise each entry of a
    line may add one rounding, and the pairwise sum and the divisions fewer than 64.
    """
    exact = total < 2.0**28 and _is_coarse(x) and _is_coarse(worth) and _is_coarse(limits)
    if exact and _is_coarse(matrix.data):
        return 0.0
    longest = 0
    for i in range(limits.size):
        longest = max(longest, matrix.indptr[i + 1] - matrix.indptr[i])
    return (longest + 64.0) * 2.0**-53


@step
def _is_coarse(numbers: Vector) -> bool:
    for number in numbers:
        if number >= 2.0**28 or np.floor(4096.0 * number) != 4096.0 * number:
            return False
    return True


@kernel
def _least_ratio(top: Vector, bottom: Vector) -> float:
    least = np.inf
    for i in range(top.size):
        if bottom[i] > 0.0:
            least = min(least, top[i] / bottom[i])
    return least


@step
def _add_row(matrix: Adjacency, i: int, amount: float, total: Vector) -> None:
    for k in range(matrix.indptr[i], matrix.indptr[i + 1]):
        total[matrix.indices[k]] += amount * matrix.data[k]


@kernel
def _top_up(problem: Covering, z: Vector, coverage: Vector) -> None:
    """Meet each shortfall from the node's cheapest revealer, and among those the widest."""
    reveals, revealers, costs, demand = problem
    for j in range(demand.size):
        if coverage[j] >= (1.0 - _ROUNDING) * demand[j]:
            continue
        best, best_price, best_width = -1, np.inf, 0
        for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
            i = revealers.indices[k]
            price, width = costs[i] / revealers.data[k], reveals.indptr[i + 1] - reveals.indptr[i]
            if price < best_price or (price == best_price and width > best_width):
                best, best_price, best_width = k, price, width
        action, amount = revealers.indices[best], (demand[j] - coverage[j]) / revealers.data[best]
        z[action] += amount
        _add_row(reveals, action, amount, coverage)


@kernel
def trim(problem: Covering, z: Vector, coverage: Vector, order: NDArray[np.intp]) -> None:
    """Take from each action, in this order, the weight that no node needs."""
    reveals, _, _, demand = problem
    for i in order:
        if z[i] == 0.0:
            continue
        spare, needless = z[i], True
        for k in range(reveals.indptr[i], reveals.indptr[i + 1]):
            j = reveals.indices[k]
            if demand[j] > 0.0:
                surplus = coverage[j] - demand[j]
                spare = min(spare, surplus / reveals.data[k])
                needless &= z[i] * reveals.data[k] <= surplus + 1e-13 * demand[j]
        if needless or spare > _ROUNDING * z[i]:
            spare = z[i] if needless else spare
            z[i] -= spare
            _add_row(reveals, i, -spare, coverage)


@kernel
def _shrink(problem: Covering, y: Vector, load: Vector) -> None:
    """Divide each node's value by the worst overload among its revealers."""
    _, revealers, costs, demand = problem
    for j in range(y.size):
        factor = 1.0 if demand[j] > 0.0 else 0.0
        for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
            i = revealers.indices[k]
            if load[i] > costs[i]:
                factor = min(factor, costs[i] / load[i])
        y[j] *= factor


@kernel
def _grow(problem: Covering, y: Vector, load: Vector) -> None:
    """Raise each node's value until one of its revealers is full."""
    _, revealers, costs, demand = problem
    for j in range(y.size):
        room = np.inf if demand[j] > 0.0 else 0.0
        for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
            i = revealers.indices[k]
            if load[i] >= (1.0 - 1e-13) * costs[i]:
                room = 0.0
                break
            room = min(room, (costs[i] - load[i]) / revealers.data[k])
        if room > 0.0:
            y[j] += room
            _add_row(revealers, j, room, load)
