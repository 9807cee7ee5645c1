"""The smallest set of actions that reveals some targets: the LP's model, in whole numbers.

With unit costs and 0/1 entries the LP's reductions keep an optimal set too.
"""

import numpy as np
from numpy.typing import NDArray

from .. import highs
from ..compiled.jit import kernel
from ..core.arrays import Indices, Mask, Vector
from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph, columns, rows
from .bounds import trim
from .core import extract
from .problem import Problem, multiply
from .reductions import reduce
from .solver import solve


def smallest_cover(graph: FeedbackGraph, targets: Mask, deadline: Deadline) -> tuple[Indices, int]:
    """Return the best set found and a lower bound. Any edge counts, whatever its probability."""
    ones = np.ones(rows(graph).data.size)
    reveals, revealers = (side._replace(data=ones) for side in (rows(graph), columns(graph)))
    problem = Problem(reveals, revealers, np.ones(len(graph)), targets.astype(np.float64))
    reduction = reduce(problem, deadline)
    chosen = reduction.fixed.cover > 0.0
    lower = int(chosen.sum())
    if reduction.nodes.any():
        chosen[reduction.actions], bound = _search(extract(problem, reduction).problem, deadline)
        lower += bound
    return np.flatnonzero(chosen).astype(np.int32), lower


def _search(core: Problem, deadline: Deadline) -> tuple[Mask, int]:
    """Round the LP, and give HiGHS the rest of the time if that leaves a gap."""
    suits_highs = highs.is_worth_trying(core.revealers, deadline)
    relaxed = solve(core, Deadline(deadline.remaining / 2) if suits_highs else deadline)
    best, lower = _rounded(core, relaxed.cover), highs.whole_bound(relaxed.lower, 1)
    if best.sum() > lower and suits_highs:
        model = highs.Model(core.costs, core.revealers, row_lower=1.0, upper=1.0, integer=True)
        primal, _, bound = highs.solve(model, deadline, start=best)
        lower = highs.whole_bound(bound, lower)
        if primal is not None:
            best = min(best, _rounded(core, primal.round()), key=np.sum)
    return best > 0.0, lower


def _rounded(core: Problem, weights: Vector) -> Vector:
    """Thin out all the actions and a greedy cover, the lightest first, and keep the smaller."""
    widths = np.diff(core.reveals.indptr)
    order = np.lexsort((widths, weights))
    covers = np.ones(weights.size), np.zeros(weights.size)
    _choose_greedily(core, order, widths.copy(), int(widths.max()), covers[1])
    for z in covers:
        trim(core, z, multiply(core.revealers, z), order)
    return min(covers, key=np.sum)


@kernel
def _choose_greedily(
    core: Problem, order: NDArray[np.intp], gain: Indices, bar: int, z: Vector
) -> None:
    """Take each action that reveals ``bar`` new nodes, from the end of ``order``, as bar falls."""
    reveals, revealers, _, _ = core
    covered = np.zeros(core.demand.size, np.bool_)
    while bar > 0:
        for n in range(order.size - 1, -1, -1):
            i = order[n]
            if gain[i] < bar:
                continue
            z[i] = 1.0
            for k in range(reveals.indptr[i], reveals.indptr[i + 1]):
                j = reveals.indices[k]
                if not covered[j]:
                    covered[j] = True
                    for e in range(revealers.indptr[j], revealers.indptr[j + 1]):
                        gain[revealers.indices[e]] -= 1
        bar = bar * 9 // 10
