"""Updating and solving with the triangular factor of a least-squares problem.

For rows X, targets y and a penalty c, the factor R is upper triangular with

    R'R = [X y]'[X y] + diag(c, ..., c, 0).

Its leading d x d part is the Cholesky factor of ``V = X'X + cI``, its last column is the rotated
target, and its last entry is the root of the least penalised loss. Rows enter by orthogonal
transformations. V itself is never formed, since that would square the condition number.

A block holds m rows as its columns, so that the loops over them are vectorised.
"""

import math

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import inlined_step, kernel, step
from ..core.arrays import Mask, Matrix, Vector

_BLOCK = 128  # Rows at a time: with 30 features, a block fills the first-level cache.
_FEW = 8  # Fewer rows than this go faster one by one.


@kernel
def add_rows(
    factors: Matrix,
    weights: Matrix,
    counts: NDArray[np.int64],
    squares: Vector,
    rows: Matrix,
    targets: Matrix,
    seen: Mask,
) -> None:
    """Add each row to the models that saw a target for it, and solve for their weights."""
    n, d = rows.shape
    block, row = np.empty((d + 1, min(n, _BLOCK))), np.empty(d + 1)
    chosen = np.empty(n + 1, np.intp)
    for model in range(len(factors)):
        count = 0
        for t in range(n):  # No branch, as it could not be predicted.
            chosen[count] = t
            count += seen[t, model]
        for start in range(0, count, _BLOCK):
            m = min(_BLOCK, count - start)
            for i in range(m):
                t = chosen[start + i]
                for j in range(d):
                    block[j, i] = rows[t, j]
                block[d, i] = targets[t, model]
                squares[model] += targets[t, model] ** 2
            absorb(factors[model], block, m, row)
        if count:
            counts[model] += count
            back_substitute(factors[model], weights[model])


@kernel
def whiten(factors: Matrix, rows: Matrix, squares: Matrix, whitened: Matrix) -> None:
    """Solve ``R'z = x`` for each row and model, and write ``|z|^2``, which is ``x'V^-1 x``.

    If ``whitened`` has rows, it receives the last model's z.
    """
    n, d = rows.shape
    width = _BLOCK if n >= _FEW else 1
    given, block, sums = np.empty((d, width)), np.empty((d, width)), np.empty(width)
    for start in range(0, n, width):
        m = min(width, n - start)
        for i in range(m):
            for j in range(d):
                given[j, i] = rows[start + i, j]
        for model in range(len(factors)):
            if width == 1:
                sums[0] = substitute_row(factors[model], rows[start], block.reshape(d))
            else:
                _substitute_block(factors[model], given, block, m, sums)
            for i in range(m):
                squares[start + i, model] = sums[i]
        for i in range(m if len(whitened) else 0):
            for j in range(d):
                whitened[start + i, j] = block[j, i]


@step
def absorb(factor: Matrix, block: Matrix, m: int, row: Vector) -> None:
    """Fold a block's first m rows into the factor. Overwrites ``block`` and ``row``."""
    if m >= _FEW:
        eliminate(factor, block, m, row)
        return
    for i in range(m):
        for j in range(row.size):
            row[j] = block[j, i]
        rotate(factor, row)


@step
def eliminate(factor: Matrix, block: Matrix, m: int, row: Vector) -> None:
    """Zero as many of a block's columns as the factor has rows. Overwrites ``row``."""
    for j in range(len(factor)):
        _pivot(factor, block, m, j)
        _reflect(factor, block, m, j, row)


@step
def rotate(factor: Matrix, row: Vector) -> float:
    """Zero one row by Givens rotations, and return ``(y - w.x) / sqrt(1 + x'V^-1 x)``."""
    error = 0.0
    for j in range(row.size):
        error = row[j]
        if error != 0.0:
            length = hypot(factor[j, j], row[j])
            cosine, sine = factor[j, j] / length, row[j] / length
            upper, lower = factor[j, j:], row[j:]
            for k in range(upper.size):
                above, below = upper[k], lower[k]
                upper[k], lower[k] = cosine * above + sine * below, cosine * below - sine * above
    return error


@inlined_step
def hypot(a: float, b: float) -> float:
    """Return `math.hypot`, which is slow, and needed only where a square may leave the range."""
    length = math.sqrt(a * a + b * b)
    return length if 1e-140 < length < 1e140 else math.hypot(a, b)


@inlined_step
def _pivot(factor: Matrix, block: Matrix, m: int, j: int) -> None:
    """Swap column j's largest entry onto the diagonal, or a huge row would swamp the rest."""
    column, largest, larger, where = block[j], abs(factor[j, j]), 0, 0
    for i in range(m):  # Unlike the search, the count is vectorised, and it is seldom above 0.
        larger += abs(column[i]) > largest
    if larger:
        for i in range(m):
            if abs(column[i]) > largest:
                largest, where = abs(column[i]), i
        for k in range(j, len(block)):
            factor[j, k], block[k, where] = block[k, where], factor[j, k]


@inlined_step
def _reflect(factor: Matrix, block: Matrix, m: int, j: int, along: Vector) -> None:
    """Zero column j by Householder's reflection in ``(1 + t, v)``. Overwrites ``along``."""
    pivot, v, squares = factor[j, j], block[j], 1.0
    nonzeros = 0
    for i in range(m):
        nonzeros += v[i] != 0.0
    if pivot >= 0.0 and nonzeros == 0:  # As for a category or a flag that has not occurred.
        return
    for i in range(m):
        v[i] /= pivot  # Now at most 1, so the squares cannot overflow.
        squares += v[i] * v[i]
    t, sign = math.sqrt(squares), math.copysign(1.0, pivot)
    factor[j, j] = t * abs(pivot)
    over_t, over_first = 1.0 / t, 1.0 / (1.0 + t)
    # All the products come first, so that no loop waits for the sum of the one before.
    for k in range(j + 1, len(block)):
        column, product = block[k], 0.0
        for i in range(m):
            product += v[i] * column[i]
        along[k] = (factor[j, k] + product * over_first) * over_t
        factor[j, k] = sign * (factor[j, k] + product) * over_t
    for k in range(j + 1, len(block)):
        column, multiple = block[k], along[k]
        if multiple != 0.0:
            for i in range(m):
                column[i] -= multiple * v[i]


@step
def back_substitute(factor: Matrix, weights: Vector) -> None:
    d = weights.size
    for j in range(d - 1, -1, -1):
        later, known, total = factor[j, j + 1 : d], weights[j + 1 :], 0.0
        for k in range(known.size):
            total += later[k] * known[k]
        weights[j] = (factor[j, d] - total) / factor[j, j]


@step
def substitute_row(factor: Matrix, row: Vector, z: Vector) -> float:
    """Solve ``R'z = row``, and return the solution's squared norm."""
    d, total = row.size, 0.0
    for j in range(d):
        z[j] = row[j]
    for j in range(d):
        if z[j] == 0.0:  # Common with categories and flags, and the factor's row need not be read.
            continue
        z[j] = known = z[j] / factor[j, j]
        total += known * known
        later, rest = factor[j, j + 1 : d], z[j + 1 :]
        for k in range(rest.size):
            rest[k] -= known * later[k]
    return total


@step
def _substitute_block(factor: Matrix, given: Matrix, solved: Matrix, m: int, sums: Vector) -> None:
    """Solve for a block's first m rows, and write their squared norms to ``sums``."""
    for i in range(m):
        sums[i] = 0.0
    for j in range(len(given)):
        z, scale = solved[j], 1.0 / factor[j, j]
        for i in range(m):
            z[i] = given[j, i]
        for k in range(j):
            known, entry = solved[k], factor[k, j]
            for i in range(m):
                z[i] -= entry * known[i]
        for i in range(m):
            z[i] *= scale
            sums[i] += z[i] * z[i]
