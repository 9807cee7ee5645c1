"""Ridge regression, with an ellipsoid for the set of plausible functions.

With features ``phi``, Gram matrix ``V`` and fit ``f``, action ``a`` stays a candidate when
``f(b) - f(a) <= sqrt(beta) * |phi_a - phi_b|`` for every ``b``, the norm being in ``V^-1``.
That is a superset of the actions that are best somewhere in the ellipsoid.
"""

import copy
import math
from collections.abc import Callable
from typing import Self

import numpy as np

from graphopt import InputError

from .arguments import check_model_size, integer, positive
from .arrays import CACHE_SIZE, Floats, Integers, Mask

_MAX_DRIFT = 1000.0  # The sum of rank-one gains after which inverses are worked out afresh.


class Ridge:
    """One ridge model for each action, on the context's features.

    Parameters
    ----------
    actions, dimension
        The number of actions, and the length of a context. Include a constant for an intercept.
    penalty
        The weight of the squared norm in the loss.

    Examples
    --------
    >>> oracle = Ridge(actions=2, dimension=1)
    >>> oracle.update(np.array([[1.0]]), np.array([[3.0, 0.0]]), np.array([[True, False]]))
    >>> oracle.predict(np.array([[1.0]]))
    array([[1.5, 0. ]])
    """

    def __init__(self, actions: int, dimension: int, *, penalty: float = 1.0) -> None:
        self.actions = integer(actions, "actions")
        self.context_shape: tuple[int, ...] | None = (integer(dimension, "dimension"),)
        check_model_size(actions * dimension**2, "actions x features x features")
        self.log_size = float(actions * dimension)
        self._grams = np.tile(positive(penalty, "penalty") * np.eye(dimension), (actions, 1, 1))
        self._moments = np.zeros((actions, dimension))
        self._inverses = np.empty_like(self._grams)
        self._weights: Floats | None = None
        self._stale, self._drift = True, 0.0

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Add each round to the models of the actions that were seen in it."""
        self._moments += rewards.T @ contexts
        if len(contexts) == 1:
            self._add_round(contexts[0], seen[0].nonzero()[0])
            return
        for action in np.flatnonzero(seen.any(axis=0)):
            rows = contexts[seen[:, action]]
            self._grams[action] += rows.T @ rows
        self._stale = True

    def predict(self, contexts: Floats) -> Floats:
        """Return the n x K fitted rewards."""
        return contexts @ self._fitted().T

    def widths(self, contexts: Floats) -> Floats:
        """Return the n x K norms of the context in each action's ``V^-1``."""
        self._fitted()
        n, d = contexts.shape
        solved = np.dot(contexts, self._inverses.reshape(-1, d).T).reshape(n, -1, d)
        squares: Floats = (solved @ contexts[:, :, None])[:, :, 0]
        return np.sqrt(np.maximum(squares, 0.0))

    def candidates(self, contexts: Floats, beta: float) -> Mask:
        """Mark the actions that no other action beats throughout the ellipsoid."""
        fit, squares = self.predict(contexts), self.widths(contexts) ** 2
        if fit.max() - fit.min() <= math.sqrt(2 * beta * squares.min()):
            return np.ones(fit.shape, dtype=np.bool_)  # No gap reaches the smallest radius.
        # Two actions share no feature, so |phi_a - phi_b|^2 = |phi_a|^2 + |phi_b|^2.
        return _unbeaten(fit, beta, lambda b: squares[:, b, None] + squares[:, None])

    def sample(self, contexts: Floats, noise: float, rng: np.random.Generator) -> Floats:
        """Draw rewards from the posterior, whose covariance is ``noise^2 V^-1``."""
        spread = noise * self.widths(contexts)
        return self.predict(contexts) + spread * rng.standard_normal(spread.shape)

    def copy(self) -> Self:
        """Return an independent oracle with the same data."""
        return copy.deepcopy(self)

    def _add_round(self, x: Floats, actions: Integers) -> None:
        """Update the inverses by Sherman and Morrison's formula, while it stays accurate."""
        self._grams[actions] += x[:, None] * x
        if self._stale:
            return
        inverses = self._inverses.take(actions, 0)
        u = inverses @ x
        gains = 1.0 + u @ x
        self._drift += gains.max(initial=1.0)  # Rounding error grows with the gains.
        if self._drift > _MAX_DRIFT:
            self._stale = True
        else:
            self._inverses[actions] = inverses - u[:, :, None] * (u / gains[:, None])[:, None]
            self._weights = None

    def _fitted(self) -> Floats:
        """Bring the inverses up to date, and return the weights."""
        if self._stale:
            self._inverses[:] = np.linalg.inv(_firm(self._grams.copy()))
            self._stale, self._drift, self._weights = False, 0.0, None
        if self._weights is None:
            self._weights = np.einsum("aij,aj->ai", self._inverses, self._moments)
        return self._weights


class JointRidge:
    """One ridge model for all actions, on joint features ``phi(x, a)``.

    Parameters
    ----------
    actions, dimension
        The number of actions K, and of joint features d.
    features
        Maps n stacked contexts to n x K x d features. Without it, a context is the K x d matrix.
    penalty
        The weight of the squared norm in the loss.

    Examples
    --------
    >>> oracle, phi = JointRidge(actions=2, dimension=1), np.array([[[1.0], [2.0]]])
    >>> oracle.update(phi, np.array([[3.0, 0.0]]), np.array([[True, False]]))
    >>> oracle.predict(phi)
    array([[1.5, 3. ]])
    """

    def __init__(
        self,
        actions: int,
        dimension: int,
        *,
        features: Callable[[Floats], Floats] | None = None,
        penalty: float = 1.0,
    ) -> None:
        self.actions = integer(actions, "actions")
        check_model_size(integer(dimension, "dimension") ** 2, "features x features")
        self.context_shape: tuple[int, ...] | None = None if features else (actions, dimension)
        self.log_size = float(dimension)
        self._features = features
        # These three are replaced, never written to, so that copies may share them.
        self._gram: Floats = positive(penalty, "penalty") * np.eye(dimension)
        self._moment: Floats = np.zeros(dimension)
        self._root: Floats | None = None

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Add a row to the regression for each reward that was seen."""
        rows = self._phi(contexts)[seen]
        self._gram = self._gram + rows.T @ rows
        self._moment = self._moment + rewards[seen] @ rows
        self._root = None

    def predict(self, contexts: Floats) -> Floats:
        """Return the n x K fitted rewards."""
        root = self._inverse_root()
        return self._phi(contexts) @ (root @ (self._moment @ root))

    def widths(self, contexts: Floats) -> Floats:
        """Return the n x K norms of the features in ``V^-1``."""
        return np.sqrt(_squared_norms(self._whitened(contexts)))

    def candidates(self, contexts: Floats, beta: float) -> Mask:
        """Mark the actions that no other action beats throughout the ellipsoid."""
        z = self._whitened(contexts)
        squares = _squared_norms(z)

        def squared_distances(b: slice) -> Floats:
            products = z[:, b] @ z.transpose(0, 2, 1)
            return np.maximum(squares[:, b, None] + squares[:, None] - 2 * products, 0.0)

        return _unbeaten(self.predict(contexts), beta, squared_distances)

    def sample(self, contexts: Floats, noise: float, rng: np.random.Generator) -> Floats:
        """Draw rewards from the posterior, whose covariance is ``noise^2 V^-1``."""
        shifts = noise * rng.standard_normal((len(contexts), self._moment.size, 1))
        return self.predict(contexts) + (self._whitened(contexts) @ shifts)[:, :, 0]

    def copy(self) -> Self:
        """Return an independent oracle with the same data."""
        return copy.copy(self)

    def _phi(self, contexts: Floats) -> Floats:
        phi = self._features(contexts) if self._features else contexts
        wanted = (len(contexts), self.actions, self._moment.size)
        if np.shape(phi) != wanted:
            raise InputError(f"the joint features have shape {np.shape(phi)}, not {wanted}")
        return phi

    def _inverse_root(self) -> Floats:
        """Return R with ``R @ R.T = V^-1``."""
        if self._root is None:
            self._root = np.linalg.inv(np.linalg.cholesky(_firm(self._gram.copy()))).T.astype(
                np.float64, "C"
            )
        return self._root

    def _whitened(self, contexts: Floats) -> Floats:
        return self._phi(contexts) @ self._inverse_root()


def _firm(grams: Floats) -> Floats:
    """Raise the diagonal a hair, in place: huge collinear features round the penalty away."""
    np.einsum("...ii->...i", grams)[...] *= 1 + 1e-12
    return grams


def _squared_norms(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("nad,nad->na", vectors, vectors)
    return squares


def _unbeaten(fit: Floats, beta: float, squared_distances: Callable[[slice], Floats]) -> Mask:
    """Apply the test above to a few rivals b at a time. Distances are n x rivals x K."""
    kept = np.ones(fit.shape, dtype=np.bool_)
    step = max(1, CACHE_SIZE // fit.size)
    for start in range(0, fit.shape[1], step):
        rivals = slice(start, start + step)
        radii = np.sqrt(beta * squared_distances(rivals))
        kept &= (fit[:, rivals, None] - fit[:, None] <= radii).all(axis=1)
    return kept
