"""The kernels against NumPy's version of their formulas."""

import numpy as np
import pytest

from graphopt import FeedbackGraph
from graphopt.compiled.jit import kernel
from graphopt.compiled.packs import padded, span
from graphopt.core.graph import rows
from graphopt.dec import vectors
from graphopt.dec.newton import assembly, cholesky, direction, iterate, system, workspace
from graphopt.dec.rows import NO_NUMBERS, NO_PATTERN, open_rows


@kernel
def factor_and_solve(M, n, integers, x):
    if not cholesky.factor(M, n, integers):
        return False
    cholesky.solve_lower(M, n, span(x, x.size))
    cholesky.solve_upper(M, n, span(x, x.size))
    return True


def solve(matrix, rhs):
    n, width = len(rhs), padded(len(rhs))
    M, x = np.full((width, width), np.nan), np.zeros(width)  # NaN shows any read of scratch.
    M[:n, n:], x[:n] = 0.0, rhs
    M[np.triu_indices(n)] = matrix[np.triu_indices(n)]
    return x[:n] if factor_and_solve(M, n, np.empty(4, np.int32), x) else None


@pytest.mark.parametrize("n", [*range(1, 19), 31, 64, 101, cholesky.LAPACK_FROM + 3])
def test_cholesky_solves_a_definite_system_and_refuses_an_indefinite_one(n):
    rng = np.random.default_rng(n)
    root, rhs = rng.normal(size=(n, n + 3)), rng.normal(size=n)
    matrix = root @ root.T
    np.testing.assert_allclose(solve(matrix, rhs), np.linalg.solve(matrix, rhs), atol=1e-8)
    matrix[n // 2, n // 2] = -1.0
    assert solve(matrix, rhs) is None


def test_the_sum_of_the_others_keeps_its_digits_beside_a_large_entry():
    others = np.empty(3)
    vectors.sum_of_others(np.array([1e-20, 1.0, 2e-20]), others)
    np.testing.assert_allclose(others, [1.0, 3e-20, 1.0], rtol=1e-15)


@pytest.mark.parametrize("size", [2, 7, 19])
def test_the_reduced_system_gives_newtons_direction(size):
    """Run the steps as Python, against the full equations with a numerical Jacobian."""
    rng = np.random.default_rng(size)
    dense = rng.random((size, size)) * (rng.random((size, size)) < 0.4) + 1e-3 * np.tri(size)
    dense = dense.clip(max=1.0)
    G, c = rows(FeedbackGraph(dense)), 5 * rng.random(size)
    state = 0.5 + rng.random((workspace.ROWS, padded(size)))
    floats, integers = workspace.allocate(size, dense=True)
    none = open_rows(NO_PATTERN, NO_NUMBERS)
    _, x, best, _, line, parts, d, _ = workspace.divide(size, state, floats, integers, none)
    x.priced[:] = c
    matrix = workspace.divide_dense(size, floats, integers)
    p, q, s, lam = x.primal.p, x.dual.q, x.s, x.lam

    iterate.assess(G, c, x, none, best)
    at = direction.Scalars(system.linearise(x, line), size, 2 * size, True, 0.0, 0.0)
    system.select(p, parts)
    assembly.gather(G, size, parts, matrix)
    system.weigh(G, x, line, at.k, matrix.columns[at.k], size, parts)
    assert assembly.factorise(G, size, parts, none, matrix)
    d.tq[:], d.tl[:] = tq, tl = rng.random((2, size))
    direction.right_hand_side(G, c, x, line, parts.played, d, at)
    assembly.solve_on_simplex(matrix, size, d.reduced)
    direction.complete(G, x, line, parts.played, d, at)

    def residual(point):
        p, q, s, lam, (z, nu) = np.split(point, size * np.arange(1, 5))
        R = (p - np.eye(size)) / (dense.T @ p)
        g, J = (R * (p - np.eye(size))).sum(axis=1), 2 * R - R**2 @ dense.T
        gradient, sums = c + J.T @ q - lam + nu, [p.sum() - 1, q.sum() - 1]
        return np.concatenate([gradient, c + z - g - s, q * s - tq, p * lam - tl, sums])

    point = np.concatenate([p, q, s, lam, [0.0, 0.0]])
    jacobian = np.array(
        [residual(point + 1e-30j * unit).imag * 1e30 for unit in np.eye(point.size)]
    )
    expected = np.linalg.solve(jacobian.T, -residual(point))[:-2]
    np.testing.assert_allclose(np.concatenate([d.dp, d.dq, d.ds, d.dlam]), expected, rtol=1e-6)
