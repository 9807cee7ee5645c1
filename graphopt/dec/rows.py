"""Constraints as the kernels see them: rows ``A p <= b``, then rows ``A p = b``, and bans.

With multipliers ``y``, which are not negative on the inequalities, every feasible p has
``y.(A p - b) <= 0``. So the lower bound of `bounds` holds with ``c + A.T @ y - b.y`` as the
actions' costs. An action that is capped at 0 is *banned*: it has no row, and a cost so high
that it never gives the minimum.
"""

import math
from typing import NamedTuple

import numpy as np

from ..compiled.jit import inlined_step, step
from ..compiled.packs import lane_max, lanes, prefix, span
from ..core.arrays import Adjacency, Indices, Vector
from .vectors import entries, normalise, rounding, spans

# Kernels take the rows as two arrays. `pattern` has these counts, A's indptr and indices, and the
# banned actions. `numbers` has A's data, and then a table of these rows, with a spare column.
COUNT, INEQUALITIES, FEW_FROM, BANS, HEAD = range(5)
B, Y, BEST_Y, T, EXCESS, SIZE, W, DT, DY, TY, TABLE = range(11)
NO_PATTERN, NO_NUMBERS = np.zeros(HEAD + 1, np.int32), np.zeros(TABLE)  # No kernel writes to them.

PROHIBITIVE = 1e250
TOLERANCE = 5e-10  # Half of what `verify` allows.


class Rows(NamedTuple):
    """The constraints, with their part of an iterate and of a Newton step."""

    present: bool
    inequalities: int
    few_from: int  # The rows from here on are few, and may be long.
    A: Adjacency
    banned: Indices
    b: Vector
    y: Vector
    best_y: Vector
    t: Vector  # The slacks, which equal b - A p only once the iterate is feasible.
    # An equality has none, and keeps the scale of its price there.
    excess: Vector  # A p - b
    size: Vector  # |A| p + |b|
    W: Vector
    dt: Vector
    dy: Vector
    ty: Vector  # The targets of t y


@inlined_step
def open_rows(pattern: Indices, numbers: Vector) -> Rows:
    """Name the parts of the two arrays."""
    head = span(pattern, HEAD)
    m, count = head[COUNT], span(pattern, pattern.size)[HEAD + head[COUNT]]
    A = spans(pattern[HEAD:], pattern[HEAD + m + 1 :], numbers)
    banned = span(pattern[HEAD + m + 1 + count :], head[BANS])
    a = numbers[count:].reshape(TABLE, m + 1)
    return Rows(
        m + head[BANS] > 0, head[INEQUALITIES], head[FEW_FROM], A, banned,
        prefix(a, B, m), prefix(a, Y, m), prefix(a, BEST_Y, m),
        prefix(a, T, m), prefix(a, EXCESS, m), prefix(a, SIZE, m), prefix(a, W, m),
        prefix(a, DT, m), prefix(a, DY, m), prefix(a, TY, m),
    )  # fmt: skip


@inlined_step
def measure(rows: Rows, r: int, p: Vector) -> tuple[float, float, float]:
    """Return a row's excess at p, the size of its terms, and the excess that it may have."""
    A, b = rows.A, rows.b[r]
    value = size = largest = 0.0
    for k in entries(A, r):
        term = A.data[k] * p[A.indices[k]]
        value, size, largest = value + term, size + abs(term), max(largest, abs(A.data[k]))
    allowed = min(max(1.0, 1e-3 * largest), largest)
    if b != 0.0:  # A floor of 1e-12 may matter, so a small limit is held to its own digits.
        allowed = min(allowed, size + abs(b))
    return value - b, size + abs(b), TOLERANCE * allowed


@step
def shortfall(rows: Rows, p: Vector) -> tuple[float, bool]:
    """Return what p gains, at the prices y, by missing the rows; and whether it meets them."""
    gain, met = 0.0, True
    for r in range(rows.b.size):
        excess, _, allowed = measure(rows, r, p)
        missed = max(excess, 0.0) if r < rows.inequalities else abs(excess)
        gain, met = gain + abs(rows.y[r]) * missed, met and missed <= allowed
    return gain, met


@step
def charge(rows: Rows, c: Vector, priced: Vector) -> None:
    """Set priced = c + A.T @ y - b.y, widened. It holds a NaN if y shows that no p fits."""
    A, eps = rows.A, rounding(rows.b.size)
    paid = whole = 0.0
    for i in lanes(c.size):
        priced[i] = 0.0
    for r in range(rows.b.size):
        y = rows.y[r]
        paid, whole = paid + y * rows.b[r], whole + abs(y * rows.b[r])
        for k in entries(A, r):
            priced[A.indices[k]] += A.data[k] * y - eps * abs(A.data[k] * y)
    for k in range(rows.banned.size):
        priced[rows.banned[k]] = PROHIBITIVE
    paid, least = paid + eps * whole, math.inf
    for i in lanes(c.size):
        least = min(least, -lane_max(paid - priced[i], i))
        priced[i] += c[i] - paid
    if least > 1e-9 * whole:  # Then y.(A p - b) > 0 for every p.
        priced[0] = math.nan


@inlined_step
def ban(rows: Rows, x: Vector) -> None:
    for i in range(rows.banned.size):
        x[rows.banned[i]] = 0.0


@step
def project(rows: Rows, p: Vector, margin: float, passes: int) -> None:
    """Scale p towards each row in turn, to end the share `margin` inside. It may fall short."""
    ban(rows, p)
    for _ in range(passes):
        normalise(p)
        total, moved = 1.0, False
        for r in range(rows.b.size):
            change = _scale_onto(rows, r, p, total, margin)
            total, moved = total + change, moved or change != 0.0
            if not 1e-3 < total < 1e3:  # The running total has lost digits.
                normalise(p)
                total = 1.0
        if not moved:
            break
    normalise(p)


@inlined_step
def _scale_onto(rows: Rows, r: int, p: Vector, total: float, margin: float) -> float:
    """Make ``(a - b).p`` vanish by scaling the row's own actions. Return the change in sum(p)."""
    A, b = rows.A, rows.b[r]
    over, under, level, square, widest = _weigh_sides(A, r, b, p, total)
    sign = -1.0 if r >= rows.inequalities and under > over else 1.0
    heavy, light = (over, under) if sign > 0.0 else (under, over)
    if light == 0.0:  # The row forces the heavy side to 0. With a margin it keeps a little.
        light = 0.01 * margin * widest * level
    wanted = (1.0 - margin) * light if r < rows.inequalities else light
    if not (light + level > 0.0 and heavy - wanted > (1e-14 + 0.5 * margin) * light):
        return 0.0
    slope, change = sign * (heavy - wanted) / square, 0.0
    outside = _factor(-b, slope, widest, wanted / heavy)
    outside = max(outside, 1e-30)
    for k in entries(A, r):
        factor, j = _factor(A.data[k] - b, slope, widest, wanted / heavy) / outside, A.indices[k]
        change, p[j] = change + (factor - 1.0) * p[j], factor * p[j]
    return change


@inlined_step
def _factor(d: float, slope: float, widest: float, share: float) -> float:
    """Take the least change, to first order, if that is small. Else shrink the heavy side."""
    if abs(slope) * widest < 0.3:
        return 1.0 - slope * d
    return share if slope * d > 0.0 else 1.0


@inlined_step
def _weigh_sides(
    A: Adjacency, r: int, b: float, p: Vector, total: float
) -> tuple[float, float, float, float, float]:
    """For d = a - b, return the two signs' parts of d.p, p's mass at d = 0, d^2.p and max |d|."""
    over = under = level = square = inside = 0.0
    widest = abs(b)
    for k in entries(A, r):
        d, weight = A.data[k] - b, p[A.indices[k]]
        over, under = over + max(d, 0.0) * weight, under + max(-d, 0.0) * weight
        level, square = level + (weight if d == 0.0 else 0.0), square + d * d * weight
        inside, widest = inside + weight, max(widest, abs(d))
    rest = total - inside if total - inside > 1e-15 * total else 0.0
    over, under = over + max(-b, 0.0) * rest, under + max(b, 0.0) * rest
    return over, under, level + (rest if b == 0.0 else 0.0), square + b * b * rest, widest
