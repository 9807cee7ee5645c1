"""Preconditioned conjugate gradients for the Newton system, on the plane ``sum(dp) = 0``.

The preconditioner leaves out the system's two outer products. Each would be an outlying
eigenvalue, so the two directions that they span are solved for first, and kept out of the rest.
"""

import math

import numpy as np

from ...compiled.jit import bare_kernel, step
from ...compiled.packs import lane_sum, lanes, padded, prefix, row, span
from ...core.arrays import Matrix, Vector
from ...core.deadline import GRACE, Deadline
from ..vectors import add_multiple, copy, dot, spans
from .preconditioner import Factor, Preconditioner, apply
from .squares import Squares, multiply

# The rows of `vectors`, by place. SPECIAL and its image under M take two rows each.
WEIGHT, SOLUTION, RESIDUAL, DIRECTION, SEARCH, IMAGE, ONES, SPECIAL = range(8)
SPECIAL_IMAGE, VECTORS = SPECIAL + 2, SPECIAL + 4

# A solve ends after this many steps. The number grows by half whenever a corrector needs more.
FIRST_STEPS, MOST_STEPS = 50, 2000
# A factorisation may take as long as the longest pair of solves so far, or else this many steps,
# or else this many nanoseconds, which makes the solves of a small problem direct.
LEAST_STEPS, LEAST_WORK = 10.0, 1e6
# A sharper factor is tried after more than a few steps. On a large system a failed try misses the
# cache throughout, so it waits for a further step for every so many rows.
FEW_STEPS, ROWS_A_STEP = 2, 1000
SLICE = 5e7  # Nanoseconds between returns to Python, for time limits and Ctrl-C.
RESTARTS = 10  # Where the preconditioner is nearly singular, rounding can break the recurrence.
NEW_MATRIX, NEW_SIDE = -1.0, 0.0


class Gradients:
    """Solves the Newton systems of one run, each for the predictor and then for the corrector."""

    _M: Squares
    _factor: Factor

    def __init__(self, size: int, entries: int, deadline: Deadline, rows: int = 0) -> None:
        self._vectors, self._deadline = np.zeros((VECTORS, padded(size))), deadline
        self._preconditioner = Preconditioner(size, entries, rows)
        self._budget, self._most, self._taken = LEAST_WORK, FIRST_STEPS, 0
        self._step_work, self._begin = 0.0, NEW_MATRIX
        self.work = 0.0  # Nanoseconds so far, by the counts of work and not by the clock.

    def prepare(self, M: Squares, p: Vector) -> None:
        """Take on a new matrix, for actions that are played with these probabilities."""
        product = 2.0 * int(M.B.indptr[-1]) + 25.0 * p.size  # With its share of vector operations.
        self._budget = max(self._budget, LEAST_STEPS * product, self._taken * self._step_work)
        budget = min(self._budget, 1e9 * (self._deadline.remaining + GRACE))
        slow = self._taken > min(FEW_STEPS + p.size / ROWS_A_STEP, FIRST_STEPS)
        self._factor = self._preconditioner.factorise(M, budget, sharper=slow)
        self.work += self._preconditioner.work
        self._M, self._vectors[WEIGHT, : p.size] = M, p
        self._step_work, self._taken, self._begin = product + self._factor.work, 0, NEW_MATRIX

    def solve(self, side: Vector, goal: float) -> None:
        """Overwrite the right-hand side with dp, such that ``p . |residual| <= goal``."""
        vectors, left, rho = self._vectors, self._most, self._begin
        vectors[RESIDUAL, : side.size], restarts = side, RESTARTS
        while True:
            steps = min(left, 1 + int(SLICE / self._step_work))
            taken, error, rho = _descend(self._M, self._factor, vectors, rho, goal, steps)
            left, self._taken = left - taken, self._taken + taken
            self.work += taken * self._step_work
            if math.isnan(rho):  # Start again from the solution so far, with its true residual.
                vectors[RESIDUAL, : side.size], rho = side, NEW_SIDE
                left, restarts = left if restarts else 0, restarts - 1
            if not (left and error > goal) or self._deadline.passed:
                break
        if error > goal and self._begin == NEW_SIDE:
            self._most = min(self._most * 3 // 2, MOST_STEPS)
        side[:], self._begin = vectors[SOLUTION, : side.size], NEW_SIDE


@bare_kernel
def _descend(
    matrix: Squares, factor: Factor, vectors: Matrix, rho: float, goal: float, steps: int
) -> tuple[int, float, float]:
    """Improve SOLUTION until ``WEIGHT . |residual| <= goal``, or for `steps` steps.

    Return the steps taken, that error, and the `rho` with which to go on, or NaN at a breakdown.
    To begin, put the right-hand side in RESIDUAL, and pass NEW_SIDE or NEW_MATRIX for `rho`.
    """
    n = matrix.D.size
    M = Squares(span(matrix.D, n), spans(*matrix.B), matrix.outer, matrix.few)
    x, r = prefix(vectors, SOLUTION, n), prefix(vectors, RESIDUAL, n)
    y, d, Md = prefix(vectors, SEARCH, n), prefix(vectors, DIRECTION, n), prefix(vectors, IMAGE, n)
    if rho == NEW_MATRIX:
        _prepare(M, factor, vectors, n)
    elif rho == NEW_SIDE:  # The predictor's solution is the corrector's first guess.
        multiply(M, x, Md)
        add_multiple(r, -1.0, Md)
    if rho <= 0.0:
        for special in range(2):
            length = dot(r, row(vectors, SPECIAL + special))
            add_multiple(x, length, row(vectors, SPECIAL + special))
            add_multiple(r, -length, row(vectors, SPECIAL_IMAGE + special))
    error = _level(r, vectors)
    for taken in range(steps):
        if error <= goal and rho > 0.0:
            return taken, error, rho
        _search(factor, vectors, r, y, 2)
        last, rho = rho, dot(r, y)
        if last > 0.0:
            add_multiple(y, rho / last, d)
        copy(y, d)
        multiply(M, d, Md)
        length = rho / dot(d, Md)
        if not (rho > 0.0 and 0.0 < length < math.inf):
            return taken, error, math.nan
        add_multiple(x, length, d)
        add_multiple(r, -length, Md)
        error = _level(r, vectors)
    return steps, error, rho


@step
def _prepare(M: Squares, factor: Factor, vectors: Matrix, n: int) -> None:
    """Precondition the vector of ones, and find the special directions, orthonormal in M."""
    ones, r, x = prefix(vectors, ONES, n), prefix(vectors, IMAGE, n), prefix(vectors, SOLUTION, n)
    for i in lanes(n):
        r[i], x[i] = 1.0, 0.0
    apply(factor, r, ones)
    _scale(ones, 1.0 / dot(ones, r))
    for special in range(2):
        z, Mz = prefix(vectors, SPECIAL + special, n), prefix(vectors, SPECIAL_IMAGE + special, n)
        copy(prefix(M.outer, 2 * special, n), r)
        _level(r, vectors)
        removed = _search(factor, vectors, r, z, special)
        multiply(M, z, Mz)
        size = dot(z, Mz)
        scale = 1.0 / math.sqrt(size) if 1e-12 * removed < size < math.inf else 0.0
        _scale(z, scale)
        _scale(Mz, scale)


@step
def _level(r: Vector, vectors: Matrix) -> float:
    """Take from a residual the constant that the multiplier nu absorbs, and return its error."""
    shift, weight, error = dot(r, row(vectors, ONES)), row(vectors, WEIGHT), 0.0
    for i in lanes(r.size):
        r[i] -= shift
        error += lane_sum(weight[i] * abs(r[i]), i)
    return error


@step
def _search(factor: Factor, vectors: Matrix, r: Vector, y: Vector, specials: int) -> float:
    """Precondition r, within the plane and conjugate to the special directions.

    Return the square of the length, in M, that conjugation removed.
    """
    apply(factor, r, y)
    removed = whole = 0.0
    for special in range(specials):
        overlap = dot(y, row(vectors, SPECIAL_IMAGE + special))
        add_multiple(y, -overlap, row(vectors, SPECIAL + special))
        removed += overlap * overlap
    for i in lanes(y.size):
        whole += lane_sum(y[i], i)
    add_multiple(y, -whole, row(vectors, ONES))
    return removed


@step
def _scale(x: Vector, factor: float) -> None:
    for i in lanes(x.size):
        x[i] *= factor
