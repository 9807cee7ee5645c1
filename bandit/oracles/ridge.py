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
from numpy.typing import ArrayLike

from graphopt import InputError
from graphopt.core.scalars import integer, positive
from graphopt.least_squares import LeastSquares

from ..arguments import check_model_size
from ..arrays import CACHE_SIZE, EVERY, Among, Floats, Integers, Mask
from .batches import CheckedOracle, noise_level, radius
from .beliefs import Belief, normal_belief
from .pooled import PooledRidge, check_own_rows, joint_features

_MANY = 64  # Past this many actions, sorting out the rivals costs less than trying them all.


class Ridge(CheckedOracle):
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
        self.actions, d = integer(actions, "actions"), integer(dimension, "dimension")
        check_model_size(self.actions * d**2, "actions x features x features")
        self.context_shape = (d,)
        self.log_size = float(self.actions * d)
        self._fits = LeastSquares(self.actions, d, positive(penalty, "penalty"))

    def widths(self, contexts: ArrayLike) -> Floats:
        """Return the n x K norms of the context in each action's ``V^-1``."""
        return np.sqrt(self._fits.variances(self._rounds(contexts)))

    def candidates(self, contexts: ArrayLike, beta: float) -> Mask:
        """Mark the actions that no other action beats throughout the ellipsoid."""
        squares, fit, beta = self.widths(contexts) ** 2, self.predict(contexts), radius(beta)
        if not fit.size or fit.max() - fit.min() <= math.sqrt(2 * beta * squares.min()):
            return np.ones(fit.shape, dtype=np.bool_)  # No gap reaches the smallest radius.
        # Two actions share no feature, so |phi_a - phi_b|^2 = |phi_a|^2 + |phi_b|^2.
        fits, norms = _strongest(fit, squares) if self.actions > _MANY else (fit, squares)
        return _unbeaten(fit, fits, beta, lambda b: norms[:, b, None] + squares[:, None])

    def sample(self, contexts: ArrayLike, noise: float, rng: np.random.Generator) -> Floats:
        """Draw rewards from the posterior, whose covariance is ``noise^2 V^-1``."""
        spread = noise_level(noise, rng) * self.widths(contexts)
        return self.predict(contexts) + spread * rng.standard_normal(spread.shape)

    def belief(self, context: ArrayLike, among: Among = EVERY) -> Belief:
        """Say what is believed of some actions in one context, each with its own noise."""
        rounds = self._round(context, among)
        means, variances = self._predict(rounds)[0, among], self._fits.variances(rounds)[0, among]
        spreads, leader = self._fits.noise_levels()[among] * np.sqrt(variances), int(means.argmax())
        return normal_belief(means, variances, leader, spreads)

    def unpenalised(self) -> tuple[Floats, Integers]:
        """Return each action's triangular factor of its contexts and rewards, and their number."""
        return self._fits.unpenalised()

    def pooled(self) -> PooledRidge:
        """Return the model that `IDS` uses, with the same data."""
        return PooledRidge(self, *self.unpenalised())

    def copy(self) -> Self:
        """Return an independent oracle with the same data."""
        return copy.deepcopy(self)

    def reindexed(self, sources: ArrayLike) -> Self:
        """Return an oracle whose action i is this one's ``sources[i]``, or a new one for -1."""
        twin, d = copy.copy(self), self._fits.weights.shape[1]
        sources = twin._reindex(sources)
        check_model_size(twin.actions * d**2, "actions x features x features")
        twin._fits, twin.log_size = self._fits.take(sources), float(twin.actions * d)
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        self._fits.add(contexts, rewards, seen)

    def _predict(self, contexts: Floats) -> Floats:
        fit: Floats = np.dot(contexts, self._fits.weights.T)
        return fit


class JointRidge(CheckedOracle):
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
        self.actions, d = integer(actions, "actions"), integer(dimension, "dimension")
        check_model_size(d**2, "features x features")
        if not (features is None or callable(features)):
            raise InputError(f"features must be a function of contexts, not {features!r:.60}")
        self.context_shape = None if features else (self.actions, d)
        self.log_size = float(d)
        self._features = features
        self._fits = LeastSquares(1, d, positive(penalty, "penalty"))

    def widths(self, contexts: ArrayLike) -> Floats:
        """Return the n x K norms of the features in ``V^-1``."""
        return np.sqrt(_squared_norms(self._whitened(self._phi(self._rounds(contexts)))))

    def candidates(self, contexts: ArrayLike, beta: float) -> Mask:
        """Mark the actions that no other action beats throughout the ellipsoid."""
        z = self._whitened(self._phi(self._rounds(contexts)))
        squares = _squared_norms(z)

        def squared_distances(b: slice) -> Floats:
            products = z[:, b] @ z.transpose(0, 2, 1)
            return np.maximum(squares[:, b, None] + squares[:, None] - 2 * products, 0.0)

        fit = self.predict(contexts)
        return _unbeaten(fit, fit, radius(beta), squared_distances)

    def sample(self, contexts: ArrayLike, noise: float, rng: np.random.Generator) -> Floats:
        """Draw rewards from the posterior, whose covariance is ``noise^2 V^-1``."""
        phi = self._phi(self._rounds(contexts))
        shifts = noise_level(noise, rng) * rng.standard_normal((len(phi), phi.shape[2], 1))
        return self.predict(contexts) + (self._whitened(phi) @ shifts)[:, :, 0]

    def belief(self, context: ArrayLike, among: Among = EVERY) -> Belief:
        """Say what is believed of some actions in one context."""
        phi = self._phi(self._round(context, among))[:, among]
        means, z = phi[0] @ self._fits.weights[0], self._whitened(phi)
        leader = int(means.argmax())
        deviations = self._fits.noise_levels() * np.sqrt(_squared_norms(z - z[0, leader])[0])
        return normal_belief(means, _squared_norms(z)[0], leader, deviations)

    def pooled(self) -> PooledRidge:
        """Return the model that `IDS` uses, with the same data."""
        return PooledRidge(self, *self._fits.unpenalised(), joint=True, features=self._features)

    def copy(self) -> Self:
        """Return an independent oracle with the same data."""
        twin = copy.copy(self)
        twin._fits = copy.deepcopy(self._fits)
        return twin

    def reindexed(self, sources: ArrayLike) -> Self:
        """Return the same fit for ``len(sources)`` actions, whose rows the contexts will hold."""
        check_own_rows(self._features)
        twin = self.copy()
        twin.context_shape = (twin._reindex(sources).size, self._fits.weights.size)
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        targets = rewards[seen][:, None]
        self._fits.add(self._phi(contexts)[seen], targets, np.ones(targets.shape, dtype=np.bool_))

    def _predict(self, contexts: Floats) -> Floats:
        fit: Floats = self._phi(contexts) @ self._fits.weights[0]
        return fit

    def _phi(self, contexts: Floats) -> Floats:
        return joint_features(self._features, contexts, self.actions, self._fits.weights.size)

    def _whitened(self, phi: Floats) -> Floats:
        return self._fits.whiten(phi.reshape(-1, phi.shape[2])).reshape(phi.shape)


def _squared_norms(vectors: Floats) -> Floats:
    squares: Floats = np.einsum("nad,nad->na", vectors, vectors)
    return squares


def _strongest(fit: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Drop the rivals that another betters in both fit and width: that one beats all they do."""
    rounds, order = np.arange(len(fit))[:, None], np.argsort(-fit, axis=1)
    norms = squares[rounds, order]
    narrower = np.diff(np.minimum.accumulate(norms, axis=1), axis=1, prepend=np.inf) < 0
    places = np.argsort(~narrower, axis=1, kind="stable")[:, : narrower.sum(axis=1).max()]
    return fit[rounds, order[rounds, places]], norms[rounds, places]


def _unbeaten(
    fit: Floats, rivals: Floats, beta: float, squared_distances: Callable[[slice], Floats]
) -> Mask:
    """Apply the test above to a few rivals b at a time. Distances are n x rivals x K."""
    kept = np.ones(fit.shape, dtype=np.bool_)
    step = max(1, CACHE_SIZE // max(1, fit.size))
    for start in range(0, rivals.shape[1], step):
        b = slice(start, start + step)
        radii = np.sqrt(beta * squared_distances(b))
        kept &= (rivals[:, b, None] - fit[:, None] <= radii).all(axis=1)
    return kept
