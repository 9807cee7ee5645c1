"""The state around the kernels. Callers pass finite arrays of floats."""

import copy
import math
from functools import cache
from importlib import import_module
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Mask, Matrix, Vector
from ..core.errors import InputError

_NO_ROWS = np.empty((0, 0))


class LeastSquares:
    """Several ridge regressions on the same features, each with the rows that it was shown.

    A model minimises ``|Xw - y|^2 + penalty |w|^2``. It keeps a triangular factor of ``[X y]``
    and never forms ``V = X'X + penalty I``, so large or correlated features cost no more digits
    than they must. A row takes O(d^2) time, and no memory.

    Attributes
    ----------
    weights
        The models x d solutions, always up to date.
    """

    def __init__(self, models: int, dimension: int, penalty: float) -> None:
        self._penalty = penalty
        self._factors = np.zeros((models, dimension + 1, dimension + 1))
        self._factors[:, range(dimension), range(dimension)] = math.sqrt(penalty)
        self.weights: Matrix = np.zeros((models, dimension))
        self._counts = np.zeros(models, dtype=np.int64)
        self._squares = np.zeros(models)  # Of the targets.

    @classmethod
    def from_normal_equations(cls, grams: Matrix, moments: Matrix, penalty: float) -> Self:
        """Start from each model's V and ``X'y``. Losses and counts, which they omit, start at 0."""
        models, d = moments.shape
        fits, lower = cls(models, d, penalty), np.linalg.cholesky(grams)
        upper, rotated = lower.swapaxes(1, 2), np.linalg.solve(lower, moments[:, :, None])
        fits._factors[:, :d] = np.concatenate([upper, rotated], axis=2)
        fits.weights[:] = np.linalg.solve(upper, rotated)[:, :, 0]
        return fits

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copies, since the kernels write to them, and joblib hands workers read-only arrays.
        for name, value in state.items():
            setattr(self, name, np.array(value, order="C") if np.ndim(value) else value)
        models, d = self.weights.shape  # A damaged file must not send a kernel out of bounds.
        shapes = self._factors.shape, self._counts.shape, self._squares.shape
        if shapes != ((models, d + 1, d + 1), (models,), (models,)):
            raise InputError("the stored ridge model is damaged: its arrays differ in size")

    def add(self, rows: Matrix, targets: Matrix, seen: Mask) -> None:
        """Give each model the rows that ``seen`` marks. It and ``targets`` are n x models."""
        if not targets.shape == seen.shape == (len(rows), len(self._counts)):
            raise InputError(f"the ridge model has {len(self._counts)} parts, not {seen.shape[1:]}")
        state = self._factors, self.weights, self._counts, self._squares
        _module("kernels").add_rows(*state, self._rows(rows), _plain(targets), _plain(seen))

    def variances(self, rows: Matrix) -> Matrix:
        """Return the n x models values of ``x'V^-1 x``: the fits' variances under unit noise."""
        squares = np.empty((len(rows), len(self._counts)))
        _module("kernels").whiten(self._factors, self._rows(rows), squares, _NO_ROWS)
        return squares

    def whiten(self, rows: Matrix) -> Matrix:
        """Map rows to vectors whose inner products are theirs in the first model's ``V^-1``."""
        squares, whitened = np.empty((len(rows), 1)), np.empty(rows.shape)
        _module("kernels").whiten(self._factors[:1], self._rows(rows), squares, whitened)
        return whitened

    def noise_levels(self) -> Vector:
        """Estimate the sd of each model's noise."""
        sds = np.empty(len(self._counts))
        _module("posterior").noise_levels(self._factors, self._counts, self._squares, sds)
        return sds

    def take(self, sources: NDArray[np.intp]) -> Self:
        """Return copies of the models at these positions, with a new model for each -1."""
        taken, new = copy.copy(self), LeastSquares(1, self.weights.shape[1], self._penalty)
        for name in ("_factors", "weights", "_counts", "_squares"):
            setattr(taken, name, np.concatenate([vars(self)[name], vars(new)[name]])[sources])
        return taken

    def _rows(self, rows: Matrix) -> Matrix:
        if rows.shape[1] != self.weights.shape[1]:
            raise InputError(f"the ridge model has {self.weights.shape[1]} features")
        return _plain(rows)


def normal_excesses(means: Vector, leader: int, deviations: Vector) -> tuple[Vector, float]:
    """Return how much each prediction may be expected to beat the leader's, and their norm."""
    excesses = np.empty(len(deviations))
    return excesses, _module("posterior").normal_excesses(means, leader, deviations, excesses)


def warm_up() -> None:
    """Compile every kernel."""
    fits, one = LeastSquares(1, 1, 1.0), np.ones((1, 1))
    fits.add(one, one, one > 0)
    normal_excesses(fits.variances(one)[0], 0, fits.noise_levels())


@cache
def _module(name: str) -> Any:
    """Load numba only for those who fit something."""
    return import_module(f".{name}", __package__)


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """Any other layout, or a read-only array, would have the kernels compiled again."""
    return array if array.flags.carray else array.copy()
