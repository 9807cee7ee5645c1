"""Regressions that are shrunk towards one shared fit, by a prior in the features' own units."""

import copy
import math
from collections.abc import Iterable
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Matrix, Vector
from .features import FREE
from .kernels import whiten
from .models import NO_ROWS, KernelState, factor_of
from .pooling import add_targets, fit_shared, merge, plan_rows
from .posterior import forecast, noise_levels

Positions: TypeAlias = NDArray[np.intp]
Plan: TypeAlias = tuple[Matrix, Positions, Vector]  # Rows, their models and their chances.

_STRENGTHS = 1 / 16, 16.0  # The limits of the prior's weight, in rows.
_NO_FACTORS = np.empty((0, 0, 0))


class PooledLeastSquares(KernelState):
    """Several regressions, each shrunk towards shared weights that are fitted to them all.

    Between calls of `refit`, the prior stays and a target takes O(d^2) time. As in `LeastSquares`,
    only triangular factors are kept. Where a method takes rows, one row stands for them all.

    Parameters
    ----------
    data, counts
        Each model's factor of ``[X y]``, with no penalty, and its number of rows.

    Attributes
    ----------
    weights
        The models x d solutions, once `refit` has been called.
    """

    def __init__(self, data: Matrix, counts: NDArray[np.int64]) -> None:
        self._data, self.counts = data, counts
        self._strength = 1.0
        self._prior: Matrix = np.eye(data.shape[1])  # The factor of a model with no data.
        self._factors = np.zeros_like(data)
        self._planned: Matrix | None = None  # The same, with the rows that are expected.
        self._shared: Vector = np.zeros(data.shape[1] - 1)
        self.weights: Matrix = np.zeros((len(data), self._shared.size))

    def refit(self, shape: Matrix, level: Vector, scale: float) -> None:
        """Fit the shared weights, then each model's, and then the prior's strength for next time.

        Parameters
        ----------
        shape
            The upper triangular root of the prior, at a strength of 1. Its last row keeps that
            strength, or a feature that matters to all would be stifled where the models agree.
        level
            The direction in which the shared weights are not penalised.
        scale
            The variance of the targets.
        """
        root = math.sqrt(self._strength) * shape
        root[-1] = shape[-1]
        penalty = _lifted(root, level)
        shared = self._shared = self._fit_shared(root, penalty)
        self._prior = np.zeros_like(self._prior)
        self._prior[:-1] = np.column_stack([root, root @ shared])
        self._factors, self._planned = np.tile(self._prior, (len(self._data), 1, 1)), None
        merge(self._factors, self._data, self.weights)
        # MacKay's update: the parameters that the data determine, over the spread that they show.
        losses = np.square(self._factors[:, -1, -1]).sum() + np.square(penalty @ shared).sum()
        noise = (losses + scale) / (self.counts.sum() + 1)
        undetermined = np.empty((len(root), len(self._factors)))
        whiten(self._factors, root, undetermined, NO_ROWS)
        determined = self.weights.size - undetermined.sum()
        spread = np.square((self.weights - shared) @ root.T).sum() / (self._strength * noise)
        self._strength = float(np.clip((1 + determined) / (1 + spread), *_STRENGTHS))

    def add(
        self, rows: Matrix, models: Positions, targets: Vector, scale: float
    ) -> tuple[Vector, float]:
        """Give each of one or more targets to its model.

        Return by how many sds each beat its prediction, and the mean amount by which they beat
        the predictions that leave out the last column.
        """
        planned = _NO_FACTORS if self._planned is None else self._planned
        state, surprises = (self._data, self._factors, planned), np.empty(targets.size)
        miss = add_targets(
            *state, self.weights, self.counts, scale, rows, models, targets, surprises
        )
        return surprises, miss

    def forecast(self, row: Vector, scale: float) -> tuple[Matrix, float]:
        """Return the models' predictions, variances under unit noise and sds, and the noise sd."""
        planned = self._factors if self._planned is None else self._planned
        out = np.empty((3, len(planned)))
        return out, forecast(self._factors, planned, self.weights, self.counts, scale, row, out)

    def whiten(self, rows: Matrix, scale: float) -> tuple[Matrix, float]:
        """Return vectors whose products are the first model's covariances under unit noise.

        The noise's sd comes with them.
        """
        planned = self._factors if self._planned is None else self._planned
        whitened = np.empty(rows.shape)
        whiten(planned[:1], rows, np.empty((len(rows), 1)), whitened)
        return whitened, noise_levels(self._factors, self.counts, scale, np.empty(1))

    def plan(self, plans: Iterable[Plan]) -> None:
        """Let the variances count rows whose targets are awaited, unless they do so already."""
        if self._planned is None:
            self._planned = self._factors.copy()
            for plan in plans:
                plan_rows(self._planned, *plan, False)

    def amend(self, plan: Plan, *, undo: bool = False) -> None:
        """Add or take out one plan. If that would cost too many digits, all are dropped."""
        if self._planned is not None and not plan_rows(self._planned, *plan, undo):
            self._planned = None

    def drop_plans(self) -> None:
        """Let the variances count only the rows that have targets."""
        self._planned = None

    def clear(self) -> None:
        """Forget the data. Call `refit` next."""
        self._data, self.counts = np.zeros_like(self._data), np.zeros_like(self.counts)

    def take(self, sources: Positions) -> Self:
        """Return copies of the models at these positions, with the shared fit for each -1."""
        taken = copy.copy(self)
        taken._data = np.concatenate([self._data, 0 * self._data[:1]])[sources]
        taken._factors = np.concatenate([self._factors, self._prior[None]])[sources]
        taken.counts, taken._planned = np.append(self.counts, 0)[sources], None
        taken.weights = np.vstack([self.weights, self._shared])[sources]
        return taken

    def _fit_shared(self, root: Matrix, penalty: Matrix) -> Vector:
        factor = np.zeros_like(self._prior)
        factor[:-1, :-1] = factor_of(penalty)
        shared = np.empty(len(root))
        fit_shared(self._data, root, factor, shared)
        return shared


def _lifted(root: Matrix, level: Vector) -> Matrix:
    """Return a root of the prior without its penalty along ``level``, or anywhere if that is 0."""
    along = root @ level
    if not (norm := np.linalg.norm(along)) > 0.0:
        return math.sqrt(FREE) * root
    along /= norm
    lifted: Matrix = root - (1 - math.sqrt(FREE)) * np.outer(along, along @ root)
    return lifted
