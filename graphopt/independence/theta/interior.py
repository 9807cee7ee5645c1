"""The semidefinite program of the Lovász number, by a primal-dual interior-point method.

The primal maximises sum(X) over X >= 0 with A(X) = b, where A(X) lists the trace and then
X_ij + X_ji for each edge, and b = (1, 0, ..., 0). The dual minimises y_0 over Z = A'(y) - 1 >= 0.
Steps take the HKM direction, with Mehrotra's corrector. They number about 15 however degenerate
the program is, but each factors a matrix with a row for every edge.
"""

import math
from collections.abc import Iterator

import numpy as np
import scipy

from ...core.arrays import Mask, Matrix, Vector

_MAX_EDGES = 5000  # A step then takes about two seconds, and 400 MB.
_MAX_STEPS, _USUAL_STEPS = 50, 15
_TO_BOUNDARY = 0.95
_RIDGE = 1e-14  # In proportion to the diagonal. At a degenerate optimum the matrix is singular.
_BLOCK = 128  # Rows of that matrix that are formed at a time, to stay in the cache.


def cost(edge: Mask) -> float:
    """Estimate the work of a run, in the units of the searches. It is infinite if too large."""
    size, edges = len(edge), int(np.count_nonzero(edge)) // 2
    if edges > _MAX_EDGES:
        return math.inf
    return _USUAL_STEPS * (300_000 + edges**2 * (edges + 600) / 150 + size**2 * (size + 400) / 2)


def iterates(edge: Mask) -> Iterator[tuple[Matrix, Matrix]]:
    """Yield X, and a matrix M that is -Z on the edges, until rounding ends the method."""
    size = len(edge)
    program = _Program(edge)
    X, Z = np.eye(size) / size, (size + 1) * np.eye(size) - 1
    for _ in range(_MAX_STEPS):
        try:
            X, Z = _step(program, X, Z)
        except np.linalg.LinAlgError:
            return
        yield X, -Z


def _step(program: "_Program", X: Matrix, Z: Matrix) -> tuple[Matrix, Matrix]:
    size = len(X)
    root_X, root_Z = _inverse_root(X), _inverse_root(Z)
    inverse = root_Z.T @ root_Z
    factor = scipy.linalg.cho_factor(
        program.schur(X, inverse).T, overwrite_a=True, check_finite=False
    )

    def direction(target: Matrix) -> tuple[Matrix, Matrix]:
        """Solve A(X + dX) = b and X + dX = target - inverse dZ X, and shorten both to fit."""
        residual = program.apply(target)
        residual[0] -= 1
        dZ = program.adjoint(scipy.linalg.cho_solve(factor, residual, check_finite=False))
        dX = target - X - inverse @ dZ @ X
        return (dX + dX.T) / 2, dZ

    dX, dZ = direction(np.zeros_like(X))
    gap = np.vdot(X, Z)
    predicted = np.vdot(X + _length(root_X, dX) * dX, Z + _length(root_Z, dZ) * dZ)
    mu = (predicted / gap) ** 2 * gap / size
    dX, dZ = direction(mu * inverse - inverse @ dZ @ dX)
    return X + _length(root_X, dX) * dX, Z + _length(root_Z, dZ) * dZ


def _inverse_root(P: Matrix) -> Matrix:
    """Return R with R P R' = I."""
    root: Matrix = scipy.linalg.solve_triangular(np.linalg.cholesky(P), np.eye(len(P)), lower=True)
    return root


def _length(root: Matrix, change: Matrix) -> float:
    """Return a share of ``change`` that leaves the matrix of this inverse root well definite."""
    least = float(np.linalg.eigvalsh(root @ change @ root.T)[0])
    return _TO_BOUNDARY / max(-least, _TO_BOUNDARY)


class _Program:
    """The map A of a graph, whose edges join ``i`` to ``j``."""

    def __init__(self, edge: Mask) -> None:
        self._size = len(edge)
        self._i, self._j = np.triu(edge).nonzero()

    def apply(self, X: Matrix) -> Vector:
        return np.append(X.trace(), X[self._i, self._j] + X[self._j, self._i])

    def adjoint(self, y: Vector) -> Matrix:
        Z: Matrix = y[0] * np.eye(self._size)
        Z[self._i, self._j] = Z[self._j, self._i] = y[1:]
        return Z

    def schur(self, X: Matrix, Y: Matrix) -> Matrix:
        """Return the lower triangle of the matrix of the map from y to A(Y A'(y) X)."""
        i, j = self._i, self._j
        S = np.zeros((i.size + 1, i.size + 1))
        S[:, 0] = self.apply(Y @ X)
        Xi, Xj, Yi, Yj = (P.take(ends, axis=1) for P in (X, Y) for ends in (i, j))
        for first in range(0, i.size, _BLOCK):
            end = first + _BLOCK
            a, b, block = i[first:end], j[first:end], S[1:, 1:][first:end, :end]
            block += Xi[a, :end] * Yj[b, :end] + Xj[a, :end] * Yi[b, :end]
            block += Xi[b, :end] * Yj[a, :end] + Xj[b, :end] * Yi[a, :end]
        S.flat[:: len(S) + 1] *= 1 + _RIDGE
        return S
