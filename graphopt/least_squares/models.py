"""The state around the kernels. Callers pass finite arrays of floats."""

import copy
import math
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Mask, Matrix, Vector
from ..core.errors import InputError
from . import kernels, posterior

NO_ROWS = np.empty((0, 0))

_UNSEEN = 1e-12  # Data that are less than this share of a direction's weight are rounding error.


class KernelState:
    """An object whose arrays kernels write to."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():  # joblib hands its workers read-only arrays.
            setattr(
                self, name, np.array(value, order="C") if isinstance(value, np.ndarray) else value
            )


class LeastSquares(KernelState):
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

    def add(self, rows: Matrix, targets: Matrix, seen: Mask) -> None:
        """Give each model the rows that ``seen`` marks. It and ``targets`` are n x models."""
        if not targets.shape == seen.shape == (len(rows), len(self._counts)):
            raise InputError(f"the ridge model has {len(self._counts)} parts, not {seen.shape[1:]}")
        state = self._factors, self.weights, self._counts, self._squares
        kernels.add_rows(*state, self._rows(rows), _plain(targets), _plain(seen))

    def variances(self, rows: Matrix) -> Matrix:
        """Return the n x models values of ``x'V^-1 x``: the fits' variances under unit noise."""
        squares = np.empty((len(rows), len(self._counts)))
        kernels.whiten(self._factors, self._rows(rows), squares, NO_ROWS)
        return squares

    def whiten(self, rows: Matrix) -> Matrix:
        """Map rows to vectors whose inner products are theirs in the first model's ``V^-1``."""
        squares, whitened = np.empty((len(rows), 1)), np.empty(rows.shape)
        kernels.whiten(self._factors[:1], self._rows(rows), squares, whitened)
        return whitened

    def noise_levels(self) -> Vector:
        """Estimate the sd of each model's noise."""
        sds, squares = np.empty(len(self._counts)), float(self._squares.sum())
        scale = squares / int(self._counts.sum()) if squares > 0.0 else 1.0
        posterior.noise_levels(self._factors, self._counts, scale, sds)
        return sds

    def unpenalised(self) -> tuple[Matrix, NDArray[np.int64]]:
        """Return each model's factor of ``[X y]`` alone, and its number of rows."""
        data = np.zeros_like(self._factors)
        for model in np.flatnonzero(self._counts + self.weights.any(axis=1)):
            data[model] = _without_penalty(self._factors[model], self._penalty)
        return data, self._counts.copy()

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


def normal_excesses(
    means: Vector, leader: int, spreads: Vector, widening: float, headroom: float = math.inf
) -> tuple[Vector, float]:
    """Return how much each prediction may be expected to beat the leader's, and their norm.

    The predictions are independent, with sds of ``spreads`` times ``widening``. None is believed
    to beat the leader's by more than ``headroom``.
    """
    excesses = np.empty(spreads.size)
    return excesses, posterior.normal_excesses(means, leader, spreads, widening, headroom, excesses)


def factor_of(rows: Matrix) -> Matrix:
    """Return the upper triangular R with ``R'R = rows'rows``, or a stack of them."""
    return np.asarray(np.linalg.qr(rows, mode="r"))


def _without_penalty(factor: Matrix, penalty: float) -> Matrix:
    """Use ``X'X = R'(I - c R^-T R^-1) R``, whose middle term is well scaled whatever R is."""
    upper, rotated = factor[:-1, :-1], factor[:-1, -1]
    inverse = math.sqrt(penalty) * np.linalg.inv(upper)
    shares, axes = np.linalg.eigh(np.eye(len(upper)) - inverse.T @ inverse)
    kept = shares > _UNSEEN
    roots, axes = np.sqrt(shares[kept]), axes[:, kept].T
    targets = axes @ rotated / roots
    rows = np.zeros_like(factor)
    rows[: roots.size] = np.column_stack([roots[:, None] * (axes @ upper), targets])
    shrinkage = np.square(targets) @ np.square(axes @ inverse.T).sum(axis=1)
    rows[-1, -1] = math.sqrt(max(factor[-1, -1] ** 2 - shrinkage, 0.0))
    return factor_of(rows)


def _plain(array: NDArray[Any]) -> NDArray[Any]:
    """Any other layout, or a read-only array, would have the kernels compiled again."""
    return array if array.flags.carray else array.copy()
