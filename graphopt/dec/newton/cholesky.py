"""Cholesky factorisation ``M = U.T @ U`` in place, and solves with ``U``.

``M`` has order ``n`` and lies in the upper triangle of a larger array, whose rows are `padded`
with zeros. Below the diagonal the kernels leave scratch values, and on
it they leave ``1 / U[i, i]``. Vectors are padded with zeros.
"""

import math

from ...compiled.jit import step
from ...compiled.lapack import dpotrf
from ...compiled.packs import WIDTH, load, pack_sum, row, store, zeros
from ...core.arrays import Indices, Matrix, Vector

# From this order on, LAPACK's blocking for the caches beats `_factor_small`.
LAPACK_FROM = 320


@step
def factor(M: Matrix, n: int, integers: Indices) -> bool:
    """Overwrite M with U, and say whether M was positive definite. `integers` is scratch."""
    if n < LAPACK_FROM:
        return _factor_small(M, n)
    info = dpotrf(M, n, integers)
    for i in range(n):
        row(M, i)[i] = 1.0 / row(M, i)[i]
    return bool(info == 0 and row(M, n - 1)[n - 1] > 0.0)


@step
def _factor_small(M: Matrix, n: int) -> bool:
    """Go four rows at a time. Rows that fill up the last four become those of the identity."""
    for i in range(n, (n + 3) & -4):
        store(row(M, i), i & -WIDTH, zeros())
        row(M, i)[i] = 1.0
    for i in range(0, n, 4):
        _subtract_earlier_rows(M, i, n)
        if not _finish_four_rows(M, i, n):
            return False
    return True


@step
def _subtract_earlier_rows(M: Matrix, i: int, n: int) -> None:
    """M[i:i+4, i:] -= U[:i, i:i+4].T @ U[:i, i:], on 4 x 8 tiles that stay in registers."""
    A, B, C, D = row(M, i), row(M, i + 1), row(M, i + 2), row(M, i + 3)
    for k in range(i & -WIDTH, n, WIDTH):
        a, b, c, d = load(A, k), load(B, k), load(C, k), load(D, k)
        for t in range(i):
            U_t = row(M, t)
            above = load(U_t, k)
            a = a - U_t[i] * above
            b = b - U_t[i + 1] * above
            c = c - U_t[i + 2] * above
            d = d - U_t[i + 3] * above
        store(A, k, a)
        store(B, k, b)
        store(C, k, c)
        store(D, k, d)


@step
def _finish_four_rows(M: Matrix, i: int, n: int) -> bool:
    """Factor the 4 x 4 block on the diagonal as L D L.T, and apply it to the rest of its rows."""
    i0, i1, i2, i3 = i, i + 1, i + 2, i + 3
    A, B, C, D = row(M, i0), row(M, i1), row(M, i2), row(M, i3)
    e0 = 1.0 / A[i0]  # The inverse pivots. Square roots come last, off the critical path.
    l10, l20, l30 = A[i1] * e0, A[i2] * e0, A[i3] * e0
    e1 = 1.0 / (B[i1] - l10 * A[i1])
    b2, b3 = B[i2] - l10 * A[i2], B[i3] - l10 * A[i3]
    l21, l31 = b2 * e1, b3 * e1
    e2 = 1.0 / (C[i2] - l20 * A[i2] - l21 * b2)
    c3 = C[i3] - l20 * A[i3] - l21 * b3
    l32 = c3 * e2
    e3 = 1.0 / (D[i3] - l30 * A[i3] - l31 * b3 - l32 * c3)
    if not (min(e0, e1, e2, e3) > 0.0 and e0 + e1 + e2 + e3 < math.inf):
        return False
    r0, r1, r2, r3 = math.sqrt(e0), math.sqrt(e1), math.sqrt(e2), math.sqrt(e3)
    for k in range(i & -WIDTH, n, WIDTH):
        a = load(A, k)
        b = load(B, k) - l10 * a
        c = load(C, k) - l20 * a - l21 * b
        d = load(D, k) - l30 * a - l31 * b - l32 * c
        store(A, k, r0 * a)
        store(B, k, r1 * b)
        store(C, k, r2 * c)
        store(D, k, r3 * d)
    A[i0], B[i1], C[i2], D[i3] = r0, r1, r2, r3
    return True


@step
def solve_lower(U: Matrix, n: int, x: Vector) -> None:
    """Overwrite x with the solution of U.T @ y = x."""
    for k in range(0, n, WIDTH):
        even, odd = load(x, k), zeros()
        for t in range(0, k, 2):  # Two sums, so that neither waits for the other.
            even = even - x[t] * load(row(U, t), k)
            odd = odd - x[t + 1] * load(row(U, t + 1), k)
        store(x, k, even + odd)
        for i in range(k, min(k + WIDTH, n)):
            value = x[i]
            for t in range(k, i):
                value -= row(U, t)[i] * x[t]
            x[i] = value * row(U, i)[i]


@step
def solve_upper(U: Matrix, n: int, x: Vector) -> None:
    """Overwrite x with the solution of U @ y = x."""
    for i in range(n - 1, -1, -1):
        U_i, end = row(U, i), (i | (WIDTH - 1)) + 1
        known = zeros()
        for k in range(end, n, WIDTH):
            known = known + load(U_i, k) * load(x, k)
        value = x[i] - pack_sum(known)
        for t in range(min(end, n) - 1, i, -1):
            value -= U_i[t] * x[t]
        x[i] = value * U_i[i]
