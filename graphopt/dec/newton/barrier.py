"""The constraints' part in each stage of a Newton step. Symbols are those of `rows`.

The iterates need not be feasible. For the target ``ty`` of ``t y``, a row's equations are::

    dy = W (a.dp + excess + ty / y)         dt = (ty - t dy) / y - t        W = 1 / (t / y + delta)

and an equality has no ``t`` or ``ty``. So a row adds ``W a a.T`` to the matrix of `system`.
The small ``delta`` is a proximal term on y: a step misses the row by ``delta dy``, which vanishes
as y settles. It keeps W finite for equalities, and y finite where the rows leave no interior or
repeat each other, so that none of these is a special case.
"""

from ...compiled.jit import step
from ...compiled.packs import lane_max, lanes
from ...core.arrays import Indices, Vector
from ..rows import Rows, measure
from ..vectors import entries, row_product
from .settings import FIRST_SLACK, PROXIMITY, ROW_RETIREMENT


@step
def centre_rows(rows: Rows, p: Vector, mu: float) -> None:
    """Give each inequality a slack and a multiplier whose product is mu."""
    for r in range(rows.inequalities):
        excess, size, _ = measure(rows, r, p)
        rows.t[r] = max(abs(excess), FIRST_SLACK * size, 1e-30)
        rows.y[r] = mu / rows.t[r]


@step
def weigh_rows(rows: Rows, c: Vector, p: Vector, mu: float, objective: float) -> bool:
    """Fill in excess, size and W, clear the targets, and say whether p meets the rows."""
    met, dearest = True, 0.0
    for i in lanes(c.size):
        dearest = max(dearest, lane_max(c[i], i))
    for r in range(rows.b.size):
        excess, size, allowed = measure(rows, r, p)
        rows.excess[r], rows.size[r], rows.ty[r] = excess, size, 0.0
        # A price follows y only as far as the costs can explain, or it would chase its own growth.
        size = max(size, 1e-30)
        price = max(objective / size, min(abs(rows.y[r]), dearest / size))
        delta = PROXIMITY * mu / (price * price)
        if r < rows.inequalities:
            rows.W[r] = 1.0 / (rows.t[r] / rows.y[r] + delta)
            met = met and excess <= allowed
        else:
            rows.W[r] = 1.0 / delta
            met = met and abs(excess) <= allowed
    return met


@step
def pull(rows: Rows, places: Indices, side: Vector) -> None:
    """Add the rows' terms to the right-hand side, and leave in dy what it is at dp = 0."""
    A = rows.A
    for r in range(rows.b.size):
        aim = rows.ty[r] / rows.y[r] if r < rows.inequalities else 0.0
        rows.dy[r] = dy = rows.W[r] * (rows.excess[r] + aim)
        for k in entries(A, r):
            if places[A.indices[k]] >= 0:
                side[places[A.indices[k]]] -= A.data[k] * dy


@step
def complete_rows(rows: Rows, dp: Vector) -> tuple[float, float]:
    """Work out dy and dt, and return the largest relative falls of t and of y."""
    primal = dual = 0.0
    for r in range(rows.b.size):
        rows.dy[r] += rows.W[r] * row_product(rows.A, r, dp)
    for r in range(rows.inequalities):
        t, y, dy = rows.t[r], rows.y[r], rows.dy[r]
        rows.dt[r] = (rows.ty[r] - t * dy) / y - t
        primal, dual = max(primal, -rows.dt[r] / t), max(dual, -dy / y)
    return primal, dual


@step
def products(rows: Rows, primal: float, dual: float) -> float:
    """Return t.y after steps of these lengths."""
    total = 0.0
    for r in range(rows.inequalities):
        total += (rows.t[r] + primal * rows.dt[r]) * (rows.y[r] + dual * rows.dy[r])
    return total


@step
def protect(rows: Rows, p: Vector, leaving: Vector) -> None:
    """Zero `leaving` for the actions of each row that would miss too much of them."""
    A = rows.A
    for r in range(rows.b.size):
        lost, equal = 0.0, r >= rows.inequalities
        for k in entries(A, r):
            if leaving[A.indices[k]] > 0.0 and (equal or A.data[k] < 0.0):
                lost += abs(A.data[k]) * p[A.indices[k]]
        spare = 0.0 if equal else 0.5 * rows.t[r]
        if lost > spare + ROW_RETIREMENT * rows.size[r]:
            for k in entries(A, r):
                if equal or A.data[k] < 0.0:
                    leaving[A.indices[k]] = 0.0
