"""The cheapest set of actions that reveals some targets: the LP's model, in whole numbers.

With 0/1 entries the LP's reductions keep an optimal set too. The LP then gives a bound and a first
set, its dual rules out most actions, and HiGHS searches among the rest.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .. import highs
from ..compiled.jit import kernel
from ..core.arrays import Indices, Mask, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, columns, rows
from .bounds import Bracket, trim
from .core import restrict
from .problem import Covering, multiply
from .reductions import reduce
from .solver import solve

_ROUNDING = 1e-9  # The relative error allowed for in the LP's bound.


def cheapest_cover(
    graph: FeedbackGraph, costs: Vector, targets: Mask, deadline: Deadline
) -> tuple[Mask, float]:
    """Return the best set found and a lower bound. Any edge counts, whatever its probability."""
    with np.errstate(over="ignore"):
        if costs.sum() == math.inf:
            raise InputError("the sum of the costs overflows; divide them by a constant")
    ones = np.ones(rows(graph).data.size)
    reveals, revealers = (side._replace(data=ones) for side in (rows(graph), columns(graph)))
    problem = Covering(reveals, revealers, costs, targets.astype(np.float64))
    reduction = reduce(problem, deadline)
    z = reduction.fixed.cover
    lower = float(costs @ z)
    if reduction.nodes.any():
        core = restrict(problem, reduction.actions, reduction.nodes)
        z[reduction.actions], bound = _search(core, deadline)
        lower += bound
    if not costs.all():  # Every free action was taken, needed or not.
        trim(problem, z, multiply(revealers, z), np.flatnonzero(costs == 0.0))
    return z > 0.0, lower


def _search(core: Covering, deadline: Deadline) -> tuple[Vector, float]:
    """Round the LP, and give HiGHS the rest of the time if that leaves a gap."""
    suits_highs = highs.is_worth_trying(core.revealers, deadline)
    relaxed = solve(core, Deadline(deadline.remaining / 2) if suits_highs else deadline)
    best = _rounded(core, relaxed.cover)
    upper = float(core.costs @ best)
    whole = highs.is_whole(core.costs, upper)
    lower = highs.whole_bound(relaxed.lower, 1) if whole else relaxed.lower
    if lower >= (upper if whole else (1.0 - _ROUNDING) * upper):
        return best, lower
    useful = _promising(core, relaxed, upper - whole) | (best > 0.0)
    part = restrict(core, useful, core.demand > 0.0)
    if not highs.is_worth_trying(part.revealers, deadline):
        return best, lower
    shift = 0 if whole else highs.shift_for(upper)
    costs = np.ldexp(part.costs, shift)
    model = highs.Model(costs, part.revealers, row_lower=1.0, upper=1.0, integer=True)
    primal, _, bound = highs.solve(model, deadline, options=highs.WELL_STARTED, start=best[useful])
    if primal is not None:
        found = np.zeros(best.size)
        found[useful] = primal.round()
        best = min(best, _rounded(core, found), key=core.costs.dot)
    if math.isfinite(bound):
        lower = max(lower, highs.whole_bound(bound, 1) if whole else math.ldexp(bound, -shift))
    return best, lower


def _promising(core: Covering, relaxed: Bracket, budget: float) -> Mask:
    """The actions that may be in a cover within the budget.

    A cover costs at least the packing's value plus the reduced cost of each of its members.
    """
    reduced = core.costs - multiply(core.reveals, relaxed.packing)
    return relaxed.lower + reduced <= (1.0 + _ROUNDING) * budget


def _rounded(core: Covering, weights: Vector) -> Vector:
    """Thin out all the actions and a greedy cover, the lightest first, and keep the cheaper."""
    widths = np.diff(core.reveals.indptr)
    order = np.lexsort((-core.costs / np.maximum(widths, 1), weights))
    covers = np.ones(weights.size), np.zeros(weights.size)
    _choose_greedily(core, order, widths, covers[1])
    for z in covers:
        trim(core, z, multiply(core.revealers, z), order)
    return min(covers, key=core.costs.dot)


@kernel
def _choose_greedily(core: Covering, order: NDArray[np.intp], gain: Indices, z: Vector) -> None:
    """From the end of ``order``, take each action whose cost per new node is under a rising bar."""
    reveals, revealers, costs, _ = core
    covered = np.zeros(core.demand.size, np.bool_)
    bar, cheapest = -1.0, 0.0
    while cheapest < np.inf:
        cheapest = np.inf
        for n in range(order.size - 1, -1, -1):
            i = order[n]
            if gain[i] == 0:
                continue
            if costs[i] / gain[i] > bar:
                cheapest = min(cheapest, costs[i] / gain[i])
                continue
            z[i] = 1.0
            for k in range(reveals.indptr[i], reveals.indptr[i + 1]):
                j = reveals.indices[k]
                if not covered[j]:
                    covered[j] = True
                    for e in range(revealers.indptr[j], revealers.indptr[j + 1]):
                        gain[revealers.indices[e]] -= 1
        bar = max(cheapest, 1.1 * bar)
