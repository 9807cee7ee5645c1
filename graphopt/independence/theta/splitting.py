"""The semidefinite program of the Lovász number, by accelerated Douglas-Rachford splitting.

The primal maximises sum(X) over X >= 0 of trace 1 that is 0 on the edges. The dual minimises t over
Z = t I - M >= 0, where M is 1 off the edges. Both live in one matrix V = X - sigma Z, whose
positive part is X. So a step costs one eigendecomposition, and keeps X and Z complementary. Once
the steps are short, one decomposition serves several, through the positive part's derivative.

Steps start in single precision, which is the faster. The bounds never rest on them: each is an
eigenvalue, in double precision, of a matrix that has been made exactly feasible.
"""

import math
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from ...core.arrays import Mask, Matrix

_RELAXATION = 1.8  # Any step under 2 converges, and long ones are the faster.
_MEMORY = 10  # Twice as many past steps save under a tenth of the steps.
_RIDGE = 1e-6  # Past steps are nearly dependent, and their products are rounded.
_SETBACK = 2.0  # An extrapolation that raises the squared residual by this factor is undone.
# Steps are fewest where |X| is about |sigma Z| / _BALANCE. A new sigma voids the memory, so it is
# reconsidered only every so many steps, and changed by a factor between these two.
_BALANCE, _BALANCE_EVERY, _LEAST_CHANGE, _MOST_CHANGE = 1.3, 5, 1.4, 5.0
_NEAR, _REUSES = 0.01, 5  # Under this relative residual, a derivative serves so many steps.
_SINGLE_NOISE = 2e-7  # The relative residual, over the root of the size, that rounding may cause.
_SINGLE_STEPS = 500  # A run this long may be held up by rounding all the same.
_CHECK_EVERY = 20  # The bounds cost more than a step, so they wait until they may meet.
_PATIENCE, _PROGRESS = 1000, 0.9  # A run has stalled if so many steps leave this share of its gap.


def step_cost(size: int) -> int:
    """Estimate the work of a step on so many nodes, in the units of the searches."""
    return size**2 * (size + 400) // 12


def spectrum(matrix: Matrix) -> tuple[float, float, float]:
    """Return the least and the largest eigenvalue, and a generous bound on their rounding error."""
    values = np.linalg.eigvalsh(matrix)
    error = 2 * (len(matrix) + 16) * 2.0**-52 * np.abs(values).max()
    return float(values[0]), float(values[-1]), float(error)


def repaired(X: Matrix) -> Matrix:
    """Shift the diagonal until the matrix is positive semidefinite, and scale it to trace 1."""
    least, _, error = spectrum(X)
    shifted: Matrix = X + max(error - least, 0.0) * np.eye(len(X))
    shifted /= shifted.trace()
    return shifted


class Splitting:
    """Bounds on theta for the graph with the symmetric, loopless matrix ``edge``.

    ``primal`` proves ``lower`` and ``dual`` proves ``upper``. They are the best that were checked.
    """

    def __init__(self, edge: Mask, tol: float) -> None:
        size = len(edge)
        self.primal, self.lower = np.eye(size) / size, 1.0
        self.dual, self.upper = np.ones((size, size)), float(size)
        self.steps = 0
        self._edge, self._tol = edge, tol
        self._on_edges = edge.astype(np.float32)
        self._V: NDArray[Any] = self.primal.astype(np.float32)
        self._X = self._W = self._V  # W is sigma Z.
        self._sigma = size**-1.5
        self._history = _Anderson(self._V)
        self._projection: _Projection | None = None
        self._residual = math.inf
        self._checked, self._check_below = 0, 0.0  # The last step checked, and the next residual.
        self._gained, self._gap_to_beat = 0, math.inf  # The last step that made progress.

    @property
    def met(self) -> bool:
        """Whether the bounds are within the tolerance."""
        return self.upper - self.lower <= self._tol * self.upper

    @property
    def finished(self) -> bool:
        """Whether the bounds have met, or have stopped closing."""
        return self.met or self._checked - self._gained > _PATIENCE

    def step(self) -> None:
        """Take one step, and check the bounds if they are due."""
        self.steps += 1
        self._split()
        if self.steps % _BALANCE_EVERY == 0:
            self._balance()
        change = self._change()
        self._residual = float(np.linalg.norm(change) / np.linalg.norm(self._V))
        V = self._history.next(self._V + _RELAXATION * change, change)
        self._V = (V + V.T) / 2  # On the edges, nothing else would undo rounding's asymmetry.
        if self._residual <= self._check_below or self.steps >= self._checked + _CHECK_EVERY:
            self.check()
        noisy = self._residual < _SINGLE_NOISE * math.sqrt(len(change))
        if self._V.dtype == np.float32 and (noisy or self.steps > _SINGLE_STEPS):
            self._V = self._V.astype(np.float64)
            self._history = _Anderson(self._V)
            self.check()

    def check(self) -> None:
        """Offer the last step's matrices, and note whether they made progress."""
        if self._checked == self.steps:
            return
        self._checked = self.steps
        lower, upper = self.offer(self._X, self._W / -self._sigma)
        # The gap falls in proportion to the residual, so this is where it should reach tol.
        self._check_below = self._residual * self._tol * upper / max(upper - lower, 2.0**-52)
        if self.upper - self.lower < self._gap_to_beat:
            self._gained, self._gap_to_beat = self.steps, _PROGRESS * (self.upper - self.lower)

    def offer(self, X: Matrix, M: Matrix) -> tuple[float, float]:
        """Make two matrices feasible, keep each that improves its bound, and return both bounds."""
        X, M = (np.add(A, A.T, dtype=np.float64) / 2 for A in (X, M))
        X, M = repaired(np.where(self._edge, 0.0, X)), np.where(self._edge, M, 1.0)
        _, largest, error = spectrum(M)
        lower, upper = float(X.sum()), largest + error
        if lower > self.lower:
            self.primal, self.lower = X, lower
        if upper < self.upper:
            self.dual, self.upper = M, upper
        return lower, upper

    def _split(self) -> None:
        """Write V as X - W, with both positive semidefinite."""
        last = self._projection
        near = self._residual < _NEAR and self._history.unbroken
        if near and last is not None and last.uses < _REUSES:
            self._X = last.nearby(self._V)
        else:
            self._projection = _Projection(self._V)
            self._X = self._projection.X
        self._W = self._X - self._V

    def _balance(self) -> None:
        wanted, actual = _BALANCE * float(np.linalg.norm(self._X)), float(np.linalg.norm(self._W))
        factor = max(wanted / max(actual, wanted / _MOST_CHANGE), 1 / _MOST_CHANGE)
        if not 1 / _LEAST_CHANGE < factor < _LEAST_CHANGE:
            self._sigma *= factor
            self._W *= factor
            self._V = self._X - self._W
            self._history.forget()

    def _change(self) -> Matrix:
        """Return the way from X to the projection of X + W + sigma on the primal's equations."""
        change: Matrix = self._W + self._sigma
        change -= self._on_edges * (change + self._X)
        change.flat[:: len(change) + 1] += (1 - self._X.trace() - change.trace()) / len(change)
        return change


class _Projection:
    """The positive part ``X`` of a symmetric matrix, and its derivative there."""

    def __init__(self, V: Matrix) -> None:
        values, self._vectors = scipy.linalg.eigh(V.T, driver="evd", check_finite=False)
        first = min(int(values.searchsorted(0.0)), values.size - 1)  # X must not vanish.
        self._positive, sizes = self._vectors[:, first:], np.abs(values[first:])
        root = self._positive * np.sqrt(sizes)
        self._V, self.X, self.uses = V, root @ root.T, 0
        # The divided differences of max(x, 0), halved where the transpose will count them again.
        self._slopes = np.full(root.shape, 0.5, V.dtype)
        self._slopes[:first] = sizes / (sizes - values[:first, None])

    def nearby(self, V: Matrix) -> Matrix:
        """Return the positive part of ``V`` to first order, by four thin products."""
        self.uses += 1
        turned = self._vectors.T @ ((V - self._V) @ self._positive)
        half = self._vectors @ (self._slopes * turned) @ self._positive.T
        X: Matrix = self.X + half + half.T
        return X


class _Anderson:
    """Extrapolation to the mix of the last few steps whose residual is least."""

    def __init__(self, like: Matrix) -> None:
        self._points = np.empty((_MEMORY, like.size), like.dtype)  # Both hold differences.
        self._residuals = np.empty_like(self._points)
        self._products = np.zeros((_MEMORY, _MEMORY))
        self.forget()

    @property
    def unbroken(self) -> bool:
        """Whether the last step followed on from the one before it."""
        return self._last is not None

    def forget(self) -> None:
        self._count = 0
        self._last: tuple[Matrix, Matrix, float] | None = None

    def next(self, point: Matrix, residual: Matrix) -> Matrix:
        """Return where to go, given the plain step's ``point`` and the ``residual`` behind it."""
        norm = float(np.vdot(residual, residual))
        last, self._last = self._last, (point, residual, norm)
        if last is None:
            return point
        if self._count and not norm <= _SETBACK * last[2]:
            self.forget()
            return last[0]
        slot, self._count = self._count % _MEMORY, self._count + 1
        np.subtract(point.ravel(), last[0].ravel(), out=self._points[slot])
        np.subtract(residual.ravel(), last[1].ravel(), out=self._residuals[slot])
        used = min(self._count, _MEMORY)
        residuals, products = self._residuals[:used], self._products[:used, :used]
        products[slot] = products[:, slot] = residuals @ residuals[slot]
        # The ridge grows with the residual, so that steps which hardly differ cause no leap.
        ridge = _RIDGE * (products.trace() + _RIDGE * norm) + np.finfo(np.float64).tiny
        mix = np.linalg.solve(products + ridge * np.eye(used), residuals @ residual.ravel())
        leap: Matrix = mix.astype(point.dtype) @ self._points[:used]
        return point - leap.reshape(point.shape)
