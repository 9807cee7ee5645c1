"""The model into which IDS turns a ridge oracle."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt import InputError
from graphopt.least_squares import FeatureSummary, Plan, PooledLeastSquares, normal_excesses

from ..arguments import check_model_size
from ..arrays import Among, Floats, Integers, Mask
from .batches import CheckedOracle, returned
from .beliefs import Belief

_GROWTH = 9 / 8  # The fit is made afresh when the rounds with feedback have grown by this factor.
_COLUMNS_A_ROUND = 16  # A refit for new columns waits a round for each so many, to spread its cost.
_TIDE_MEMORY = 64  # Rewards.
_TIDE_PRIOR = 4.0  # The prior holds the tide's weight at 0 as firmly as a tide of so many sds.


class Forecast(NamedTuple):
    """Some actions' mean rewards in one round, before any is taken for the leader.

    ``spreads`` are the sds of the means or, where the actions share a model, vectors whose inner
    products are their covariances. ``noise`` is the sd of a reward.
    """

    means: Floats
    uncertainties: Floats
    spreads: Floats
    noise: float

    def belief(self, leader: int, widening: float, ceiling: float) -> Belief:
        """Take each gap to the leader for normal, and no mean reward to be over the ceiling."""
        if self.spreads.ndim == 1:
            spreads, own = self.spreads, self.spreads.item(leader)
        else:  # Only the differences from the leader are uncertain.
            spreads = np.linalg.norm(self.spreads - self.spreads[leader], axis=1)
            own = math.hypot(*self.spreads[leader])
        headroom = max(ceiling - self.means.item(leader), own)
        excesses = normal_excesses(self.means, leader, spreads, widening, headroom)
        return Belief(self.means, self.uncertainties, *excesses)


class PooledRidge(CheckedOracle):
    """Ridge regression that needs no penalty, and no particular units or level of the rewards.

    Each action is shrunk towards a fit that all share, by a prior shaped like the contexts. A last
    column holds the *tide*: how far recent rewards ran above the fit. When all actions rise and
    fall together it explains that away, and otherwise its prior keeps its weight near 0.

    Parameters
    ----------
    source
        The oracle whose actions and names this one takes.
    data, counts
        What it has learnt, as `LeastSquares.unpenalised` gives it.
    joint, features
        Whether all actions have one model, and then the features, as in `JointRidge`.
    """

    clears = True

    def __init__(
        self,
        source: CheckedOracle,
        data: Floats,
        counts: Integers,
        *,
        joint: bool = False,
        features: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self.actions, self.context_shape = source.actions, source.context_shape
        self.log_size = source.log_size
        self.feature_names, self.action_names = source.feature_names, source.action_names
        self.joint, self._features = joint, features
        self.tide, self._tidal = 0.0, False
        self._fed = self._fitted = self._age = 0  # Rounds with feedback, and since the last refit.
        self._novel = False
        d = data.shape[1] - 1
        earlier = data.reshape(-1, d + 1) / math.sqrt(max(counts.sum(), 1))
        # The rewards' variance, or until that is known their mean square.
        self.scale = float(earlier[:, d] @ earlier[:, d]) or 1.0
        self._contexts = FeatureSummary(earlier[:, :d])
        with_tide = np.insert(np.insert(data, d, 0.0, axis=1), d, 0.0, axis=2)
        self._fits = PooledLeastSquares(np.ascontiguousarray(with_tide), counts)
        self.refit()

    @property
    def separate(self) -> bool:
        """Whether an action is known mainly by its own rewards."""
        return not self.joint

    @property
    def counts(self) -> Integers:
        """The rewards that each model has had since it was cleared."""
        return self._fits.counts

    def rows(self, context: Floats, among: Among, tide: float) -> Floats:
        """Return the features and the tide: a row for each of these actions, or one for all."""
        features = self._phi(context[None])[0, among] if self.joint else context[None]
        rows = np.empty((len(features), features.shape[1] + 1))
        rows[:, :-1], rows[:, -1] = features, tide
        return rows

    def meet(self, rows: Floats, awaited: Iterable[Plan] | None) -> None:
        """Begin a round with these rows, while earlier plans may await their rewards."""
        self._novel |= self._contexts.add(np.ascontiguousarray(rows[:, :-1]))
        self._age += 1
        if self._novel and self._age >= rows.shape[1] // _COLUMNS_A_ROUND:
            self.refit()
        if awaited is None:
            self._fits.drop_plans()
        else:
            self._fits.plan(awaited)

    def forecast(self, rows: Floats, among: Among) -> Forecast:
        """Say what some actions may pay, with the uncertainty that awaited rewards will leave."""
        if self.joint:
            whitened, noise = self._fits.whiten(rows, self.scale)
            variances = np.einsum("ad,ad->a", whitened, whitened)
            return Forecast(rows @ self._fits.weights[0], variances, noise * whitened, noise)
        out, noise = self._fits.forecast(rows[0], self.scale)
        if not isinstance(among, slice):
            out = out.take(among, axis=1)
        return Forecast(out[0], out[1], out[2], noise)

    def expect(self, plan: Plan, *, undo: bool = False) -> None:
        """Count on the rewards of one more decision, or one fewer."""
        self._fits.amend(plan, undo=undo)

    def can_expect(self, plan: Plan) -> bool:
        """Whether a plan fits this model, as one from a damaged file might not."""
        (rows, models, chances), (size, width) = plan, self._fits.weights.shape
        within = ((models >= 0) & (models < size) & (chances > 0.0) & (chances <= 1.0)).all()
        return bool(within) and rows.shape == (models.size if self.joint else 1, width)

    def take_in(self, rows: Floats, actions: Integers, rewards: Floats) -> Floats:
        """Learn one round's rewards, and return by how many sds each beat its forecast."""
        models = np.zeros_like(actions) if self.joint else actions
        surprises, miss = self._fits.add(rows, models, rewards, self.scale)
        if self._tidal:
            self.tide += (1.0 - (1.0 - 1.0 / _TIDE_MEMORY) ** rewards.size) * (miss - self.tide)
        self._fed += 1
        if self._fed > _GROWTH * self._fitted:
            self.refit()
        return surprises

    def refit(self) -> None:
        """Shape the prior afresh, and fit all the data under it."""
        size = self._fits.weights.shape[1]
        root, level = np.zeros((size, size)), np.zeros(size)
        root[:-1, :-1], level[:-1] = self._contexts.prior()
        root[-1, -1] = _TIDE_PRIOR * math.sqrt(self.scale)
        self._fits.refit(root, level, self.scale)
        self._fitted, self._age, self._novel = self._fed, 0, False
        self._tidal = bool(self.counts.any())  # Until then, a miss is mostly the rewards' level.

    def clear(self) -> None:
        """Forget the rewards, and keep what is known of the contexts."""
        self._fits.clear()
        self.tide, self._fed = 0.0, 0
        self.refit()

    def copy(self) -> Self:
        """Return an independent oracle with the same data."""
        return copy.deepcopy(self, {id(self._features): self._features})

    def reindexed(self, sources: ArrayLike) -> Self:
        """Return an oracle whose action i is this one's ``sources[i]``, or a new one for -1."""
        check_own_rows(self._features)
        twin, d = self.copy(), self._fits.weights.shape[1] - 1
        sources = twin._reindex(sources)
        if self.joint:
            twin.context_shape = twin.actions, d
        else:
            check_model_size(twin.actions * d**2, "actions x features x features")
            twin._fits, twin.log_size = twin._fits.take(sources), float(twin.actions * d)
        return twin

    def _learn(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        for t in np.flatnonzero(seen.any(axis=1)):
            actions = np.flatnonzero(seen[t])
            self.take_in(self.rows(contexts[t], actions, self.tide), actions, rewards[t, actions])

    def _predict(self, contexts: Floats) -> Floats:
        weights, offsets = self._fits.weights[:, :-1], self.tide * self._fits.weights[:, -1]
        fit: Floats = self._phi(contexts) @ weights[0] if self.joint else contexts @ weights.T
        return fit + offsets

    def _phi(self, contexts: Floats) -> Floats:
        return joint_features(self._features, contexts, self.actions, self._fits.weights.size - 1)


def joint_features(
    features: Callable[[Floats], Floats] | None, contexts: Floats, actions: int, dimension: int
) -> Floats:
    """Return n x K x d features, which without a function are the contexts themselves."""
    if not features:
        return contexts
    shape = len(contexts), actions, dimension
    return returned(features(contexts), "the result for the joint features", shape)


def check_own_rows(features: Callable[[Floats], Floats] | None) -> None:
    """Refuse to change the actions of joint features that come from a function."""
    if features:
        raise InputError(
            "the function given as features fixes the actions; "
            "leave it out, and pass each round's K x d features as the context"
        )
