"""The constraints' part in each stage of a Newton step. Symbols are those of `rows`.

The iterates need not be feasible. For the target ``ty`` of ``t y``, a row's equations are::

    dy = W (a.dp + excess + ty / y)         dt = (ty - t dy) / y - t        W = 1 / (t / y + delta)

and an equality has no ``t`` or ``ty``. So a row adds ``W a a.T`` to the matrix of `system`.
The small ``delta`` is a proximal term on y: a step misses the row by ``delta dy``, which vanishes
as y settles. It keeps W finite for equalities, and y finite where the rows leave no interior or
repeat each other, so that none of these is a special case.
"""

import math

from ...compiled.jit import step
from ...compiled.packs import lane_max, lane_sum, lanes
from ...core.arrays import Indices, Vector
from ..rows import Rows, measure
from ..vectors import entries, row_product
from .settings import FIRST_SLACK, JUMP, MARGIN, PROXIMITY, ROW_RETIREMENT


@step
def reprice(rows: Rows, p: Vector, cost: Vector) -> None:
    """After a sweep, move each y by what would have held p to its row, and move p to match.

    A sweep scales p_j by about ``1 - r_j / (2 cost_j)``, so this is a step of Hildreth's method.
    """
    A, total, yields = rows.A, 0.0, 0.0
    for i in lanes(p.size):
        total, yields = total + lane_sum(p[i], i), yields + lane_sum(p[i] / cost[i], i)
    for r in range(rows.b.size):
        b = rows.b[r]
        excess, curvature, size = -b * total, b * b * yields, 0.0
        for k in entries(A, r):
            a, j = A.data[k], A.indices[k]
            excess, size = excess + a * p[j], size + abs(a) * p[j]
            curvature += a * (a - 2.0 * b) * p[j] / cost[j]
        if not curvature > 1e-9 * b * b * yields:
            continue
        change = 2.0 * excess / curvature
        if r < rows.inequalities:
            margin = MARGIN * min(size, abs(b) * total)
            change = max(change + 2.0 * margin / curvature, -rows.y[r])
        if change != 0.0:
            rows.y[r] += change
            for k in entries(A, r):
                j = A.indices[k]
                factor = math.sqrt(min(max(1.0 - change * A.data[k] / cost[j], 0.25), 4.0))
                total, p[j] = total + (factor - 1.0) * p[j], factor * p[j]


@step
def centre_rows(rows: Rows, p: Vector, mu: float) -> None:
    """Give each inequality a slack and a multiplier whose product is mu or more."""
    for r in range(rows.inequalities):
        excess, size, _ = measure(rows, r, p)
        rows.t[r] = max(abs(excess), min(FIRST_SLACK * size, mu / rows.y[r]), 1e-30)
        rows.y[r] = max(rows.y[r], mu / rows.t[r])


@step
def weigh_rows(rows: Rows, c: Vector, p: Vector, products: float, objective: float) -> bool:
    """Fill in excess, size and W, clear the targets, and say whether p meets the rows.

    `products` is the sum of all that must vanish, and `objective` the size of U.
    """
    met, dearest = True, 0.0
    for i in lanes(c.size):
        dearest = max(dearest, lane_max(c[i], i))
    for r in range(rows.b.size):
        excess, size, allowed = measure(rows, r, p)
        rows.excess[r], rows.size[r], rows.ty[r] = excess, size, 0.0
        # A price follows y only as far as the costs can explain, or it would chase its own growth.
        size = max(size, 1e-30)
        price = max(objective / size, min(abs(rows.y[r]), dearest / size))
        delta = PROXIMITY * products / (price * price)
        if r < rows.inequalities:
            rows.W[r] = 1.0 / (rows.t[r] / rows.y[r] + delta)
            met = met and excess <= allowed
        else:
            rows.W[r], rows.t[r] = 1.0 / delta, (objective + dearest) / size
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
    for r in range(rows.inequalities, rows.b.size):  # W magnifies any error of the solve.
        dual = max(dual, abs(rows.dy[r]) / (JUMP * (rows.t[r] + abs(rows.y[r]))))
    return primal, dual


@step
def products_after(rows: Rows, primal: float, dual: float) -> float:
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
