"""The dual simplex method on a dense tableau, for LPs that end before HiGHS would have started.

With ``m`` nodes and ``n`` actions, row ``r`` of the ``(m + 1) x (n + 1)`` tableau ``T`` says

    basic[r] = T[r, n] + sum_s T[r, s] * nonbasic[s]

and row ``m`` says the same of the objective. Variable ``i < n`` is ``z[i]``, and ``n + j`` is node
``j``'s surplus. No cost is negative, so the basis of all surpluses is dual feasible from the start.
"""

import numpy as np

from ..compiled.jit import kernel, step
from ..core.arrays import Adjacency, Indices, Mask, Matrix, Vector
from .problem import TOLERANCE, Covering, Point, origin

MAX_CELLS = 200_000
"""The largest tableau to attempt. Past this, HiGHS's sparse methods are quicker."""

_FEASIBLE = 1e-11
_SMALLEST_PIVOT = 1e-9
_TIE = 1.0 + 1e-9  # Closer rivals go by position, so that rounding never picks the vertex.
_PIVOTS_PER_LINE = 10  # Ten times what is usual: past that it is cycling, and HiGHS takes over.


def solve(problem: Covering) -> Point:
    """Return an optimal vertex, or the last one tried."""
    point = origin(problem)
    _solve(problem.revealers, problem.costs, problem.demand, point.cover, point.packing)
    return point


@kernel
def solve_each(
    revealers: Adjacency, costs: Matrix, targets: Mask, first: Indices, z: Matrix, unsolved: Mask
) -> None:
    """Solve an LP for each row into the zeroed ``z``, and mark those whose bounds do not meet.

    A row that repeats the earlier row ``first[row]`` is copied from it.
    """
    size = costs.shape[1]
    demand, y = np.empty(size), np.empty(size)
    for row in range(costs.shape[0]):
        for j in range(size):
            demand[j], y[j], z[row, j] = targets[row, j], 0.0, z[first[row], j]
        if first[row] == row:
            _solve(revealers, costs[row], demand, z[row], y)
            unsolved[row] = not _bounds_meet(revealers, costs[row], demand, z[row], y)


@kernel
def _bounds_meet(revealers: Adjacency, c: Vector, b: Vector, z: Vector, y: Vector) -> bool:
    """Check a pair of points in time that grows with the targets' edges, not with the graph's."""
    load = np.zeros(c.size)
    share, overload, lower, upper = 1.0, 1.0, 0.0, 0.0
    for j in range(b.size):
        if b[j] > 0.0:
            coverage = 0.0
            for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
                coverage += revealers.data[k] * z[revealers.indices[k]]
                load[revealers.indices[k]] += revealers.data[k] * y[j]
            share = min(share, coverage / b[j])
            lower += b[j] * y[j]
    for i in range(c.size):
        upper += c[i] * z[i]
        if load[i] > overload * c[i]:
            overload = load[i] / c[i]
    return share >= 1.0 - TOLERANCE and lower / overload >= (1.0 - TOLERANCE) * upper / share


@kernel
def _solve(revealers: Adjacency, c: Vector, b: Vector, z: Vector, y: Vector) -> None:
    """Solve over the nodes with a demand and their revealers, into the zeroed ``z`` and ``y``."""
    size = c.size
    column = np.zeros(size, np.int32)  # An action's column, counting from 1.
    basic, nonbasic = np.empty(b.size, np.int32), np.empty(size, np.int32)
    m = n = 0
    for j in range(b.size):
        if b[j] > 0.0:
            basic[m] = size + j
            m += 1
            for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
                if column[revealers.indices[k]] == 0:
                    nonbasic[n] = revealers.indices[k]
                    n += 1
                    column[revealers.indices[k]] = n
    if m * n > MAX_CELLS:
        return
    table = np.zeros((m + 1, n + 1))
    for r in range(m):
        j = basic[r] - size
        table[r, n] = -b[j]
        for k in range(revealers.indptr[j], revealers.indptr[j + 1]):
            table[r, column[revealers.indices[k]] - 1] = revealers.data[k]
    for s in range(n):
        table[m, s] = c[nonbasic[s]]
    _iterate(table, basic, nonbasic)
    for r in range(m):
        if basic[r] < size and table[r, n] > 0.0:
            z[basic[r]] = table[r, n]
    for s in range(n):
        if nonbasic[s] >= size and table[m, s] > 0.0:
            y[nonbasic[s] - size] = table[m, s]


@step
def _iterate(table: Matrix, basic: Indices, nonbasic: Indices) -> None:
    for _ in range(_PIVOTS_PER_LINE * (table.shape[0] + table.shape[1])):
        r = _leaving(table)
        s = -1 if r < 0 else _entering(table, r)
        if s < 0:
            return
        _pivot(table, r, s)
        basic[r], nonbasic[s] = nonbasic[s], basic[r]


@step
def _leaving(table: Matrix) -> int:
    """Return the row that is furthest from feasible, as a distance, or -1 at the optimum."""
    n = table.shape[1] - 1
    best, furthest = -1, 0.0
    for r in range(table.shape[0] - 1):
        if table[r, n] < -_FEASIBLE:
            norm = 1.0
            for s in range(n):
                norm += table[r, s] * table[r, s]
            distance = table[r, n] * table[r, n] / norm
            if distance > _TIE * furthest:
                best, furthest = r, distance
    return best


@step
def _entering(table: Matrix, r: int) -> int:
    """Harris's ratio test: the largest pivot among the columns that nearly tie for least ratio."""
    m, n = table.shape[0] - 1, table.shape[1] - 1
    step = np.inf
    for s in range(n):
        if table[r, s] > _SMALLEST_PIVOT:
            step = min(step, (max(table[m, s], 0.0) + _FEASIBLE) / table[r, s])
    best, largest = -1, _SMALLEST_PIVOT
    for s in range(n):
        if table[r, s] > _TIE * largest and table[m, s] <= step * table[r, s]:
            best, largest = s, table[r, s]
    return best


@step
def _pivot(table: Matrix, r: int, s: int) -> None:
    """Exchange ``basic[r]`` and ``nonbasic[s]``."""
    pivot_row = table[r]
    pivot, pivot_row[s] = pivot_row[s], -1.0
    for t in range(pivot_row.size):
        pivot_row[t] /= -pivot
    for q in range(table.shape[0]):
        factor = table[q, s]
        if q != r and abs(factor) > 1e-15:  # Skipping rounding noise keeps the tableau sparse.
            row = table[q]
            row[s] = 0.0
            for t in range(row.size):
                row[t] += factor * pivot_row[t]
