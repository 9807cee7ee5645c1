"""The model with a row for each clique, solved by HiGHS as an LP or as a MILP."""

import math

import numpy as np

from ... import highs
from ...core.arrays import Adjacency, Vector
from ...core.deadline import Deadline
from ..bracket import Bracket


def even_value(rows: Adjacency, size: int) -> float:
    """Bound the LP from below, by the point that gives each node one over its largest clique."""
    lengths = np.diff(rows.indptr)
    largest = np.ones(size, lengths.dtype)
    np.maximum.at(largest, rows.indices, lengths.repeat(lengths))
    return float((1 / largest).sum())


def lp_bound(rows: Adjacency, size: int, deadline: Deadline) -> int:
    """Bound alpha from above by a fractional cover with cliques."""
    return min(size, math.floor(cover_weight(rows, np.ones(size), deadline) + 1e-6))


def cover_weight(rows: Adjacency, weights: Vector, deadline: Deadline) -> float:
    """Return the total of a fractional cover of the weights with cliques, checked here."""
    model = highs.Model(-weights, rows, row_upper=1.0, upper=1.0)
    options = {"solver": "ipm", "run_crossover": "off", "presolve": "off"}
    dual = highs.solve(model, deadline, options=options).dual
    if dual is None or not np.isfinite(dual).all():
        return float(weights.sum())
    amounts = np.maximum(-dual, 0.0)
    covered = np.bincount(rows.indices, amounts.repeat(np.diff(rows.indptr)), weights.size)
    # Each node is a clique too, which makes up for whatever the rows leave uncovered.
    return float(amounts.sum() + np.maximum(weights - covered, 0.0).sum())


def solve_milp(rows: Adjacency, bracket: Bracket, nodes: int) -> None:
    """Tighten the bracket with what HiGHS reaches from its best set, in so many nodes."""
    size = bracket.graph.size
    solution = highs.solve(
        highs.Model(np.full(size, -1.0), rows, row_upper=1.0, upper=1.0, integer=True),
        bracket.deadline,
        options={"mip_max_nodes": min(nodes, 2**31 - 1)},
        start=bracket.best.astype(np.float64),
        on_bounds=lambda bound, _: bracket.cap(-highs.whole_bound(bound, -size)),
    )
    if solution.primal is not None:
        bracket.offer(solution.primal > 0.5)
    bracket.cap(-highs.whole_bound(solution.bound, -size))
