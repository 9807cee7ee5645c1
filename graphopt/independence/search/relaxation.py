"""The model with a row for each clique, solved by HiGHS as an LP or as a MILP."""

import math

import numpy as np

from ... import highs
from ...compiled.bits import Counters
from ...core.arrays import Adjacency, Mask
from ...core.deadline import Deadline
from ..bracket import Bracket

_TYPICAL_EXPONENT = 13  # HiGHS's tolerances are absolute, and it copes badly with huge costs.


def even_value(rows: Adjacency, size: int) -> float:
    """Bound the LP from below, by the point that gives each node one over its largest clique."""
    lengths = np.diff(rows.indptr)
    largest = np.ones(size, lengths.dtype)
    np.maximum.at(largest, rows.indices, lengths.repeat(lengths))
    return float((1 / largest).sum())


def solve_lp(rows: Adjacency, weights: Counters, deadline: Deadline) -> tuple[int, Mask]:
    """Return a bound from a fractional cover with cliques, and the set that the LP leans to."""
    total, shift = int(weights.sum()), _shift(float(weights.mean()))
    model = highs.Model(np.ldexp(-weights, shift), rows, row_upper=1.0, upper=1.0)
    options = {"solver": "ipm", "run_crossover": "off", "presolve": "off"}
    primal, dual, _ = highs.solve(model, deadline, options=options)
    if primal is None or dual is None or not np.isfinite(dual).all():
        return total, np.zeros(weights.size, np.bool_)
    chosen, lengths = primal > 0.5, np.diff(rows.indptr)
    crowded = np.add.reduceat(chosen[rows.indices], rows.indptr[:-1], dtype=np.int64) > 1
    chosen[rows.indices[crowded.repeat(lengths)]] = False  # The point need not be feasible.
    amounts = np.ldexp(np.maximum(-dual, 0.0), -shift)
    covered = np.bincount(rows.indices, amounts.repeat(lengths), weights.size)
    # Each node is a clique too, which makes up for whatever the rows leave uncovered.
    cover = amounts.sum() + np.maximum(weights - covered, 0.0).sum()
    rounding = (amounts.size + weights.size + 2) * 2.0**-52 * (cover + total)
    return min(total, math.floor(cover + rounding)), chosen


def solve_milp(
    rows: Adjacency, weights: Counters, bracket: Bracket, nodes: float, deadline: Deadline
) -> None:
    """Tighten the bracket with what HiGHS reaches from its best set, in so many nodes."""
    shift = _shift(max(bracket.lower, weights.max()) / weights.size)

    def cap(bound: float) -> None:
        if math.isfinite(bound):
            widened = -highs.safe_bound(bound, weights.size)
            bracket.cap(math.floor(math.ldexp(widened, -shift)))

    solution = highs.solve(
        highs.Model(np.ldexp(-weights, shift), rows, row_upper=1.0, upper=1.0, integer=True),
        deadline,
        options={"mip_max_nodes": int(min(nodes, 2**31 - 1))},
        start=bracket.best.astype(np.float64),
        on_bounds=lambda bound, _: cap(bound),
    )
    if solution.primal is not None:
        bracket.offer(solution.primal > 0.5)
    cap(solution.bound)


def _shift(weight: float) -> int:
    """Return the power of two that brings a typical weight down to where HiGHS is accurate."""
    return min(_TYPICAL_EXPONENT - math.frexp(weight)[1], 0)
