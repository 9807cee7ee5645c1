"""First sets for the integer problems: greedy choice, and thinning. Entries are 0 or 1."""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel
from ..core.arrays import Mask, Vector
from .bounds import trim
from .problem import Covering, indicator, multiply


def rounded(core: Covering, weights: Vector) -> Mask:
    """Thin out a greedy cover and the set of all actions, the lightest first. Keep the cheaper."""
    order = preference(core, weights)
    covers = np.ones(weights.size, np.bool_), greedy(core, order, math.inf)
    return min((thinned(core, chosen, order) for chosen in covers), key=core.costs.dot)


def preference(problem: Covering, weights: Vector) -> NDArray[np.intp]:
    """Order the actions from the lightest, and among equals from the dearest for each node."""
    widths = np.maximum(np.diff(problem.reveals.indptr), 1)
    weights = weights.round(9)  # So that rounding errors break no tie.
    return np.lexsort((widths, -problem.costs / widths, weights))


def thinned(problem: Covering, chosen: Mask, order: NDArray[np.intp]) -> Mask:
    """Drop, in this order, each member that the nodes with a demand do not need."""
    z = indicator(chosen)
    counts = multiply(problem.revealers, z)
    wanted = indicator((problem.demand > 0.0) & (counts > 0.0))
    trim(problem._replace(demand=wanted), z, counts, order)
    return z > 0.0


def greedy(problem: Covering, order: NDArray[np.intp], budget: float) -> Mask:
    """Take the actions that reveal the most demand for their cost, while the budget lasts."""
    chosen = np.zeros(order.size, np.bool_)
    left = problem._replace(demand=problem.demand.copy())
    _choose(left, order, multiply(left.reveals, left.demand), budget, chosen)
    return chosen


@kernel
def _choose(
    left: Covering, order: NDArray[np.intp], gain: Vector, budget: float, chosen: Mask
) -> None:
    """From the end of ``order``, take each action whose cost for its gain is under a rising bar.

    Gains only fall, so one is recomputed only when its old value would pass.
    """
    (indptr, indices, _), _, costs, demand = left
    bar, waiting = -1.0, True
    while waiting:
        cheapest, waiting = np.inf, False
        for n in range(order.size - 1, -1, -1):
            i = order[n]
            if gain[i] == 0.0 or costs[i] > budget:
                continue
            if costs[i] / gain[i] <= bar:
                gain[i] = 0.0
                for k in range(indptr[i], indptr[i + 1]):
                    gain[i] += demand[indices[k]]
            if gain[i] > 0.0 and costs[i] / gain[i] <= bar:
                chosen[i], gain[i], budget = True, 0.0, budget - costs[i]
                for k in range(indptr[i], indptr[i + 1]):
                    demand[indices[k]] = 0.0
            elif gain[i] > 0.0:
                cheapest, waiting = min(cheapest, costs[i] / gain[i]), True
        bar = max(cheapest, 1.1 * bar)
