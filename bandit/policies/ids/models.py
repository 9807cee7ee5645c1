"""Any oracle with beliefs of its own, behind the steps that IDS takes with a `PooledRidge`."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np

from graphopt import InputError
from graphopt.least_squares import KernelState, Plan

from ...arrays import Among, Floats, Integers, Mask
from ...oracles.batches import trusting_copy
from ...oracles.beliefs import Belief
from ...oracles.oracle import BeliefOracle, Oracle, reindexed, require
from ...oracles.pooled import Forecast
from ..rows import carried


class OwnForecast(NamedTuple):
    """An oracle's belief in one round, and what it takes to ask again with another leader."""

    first: Belief
    oracle: BeliefOracle
    context: Floats
    among: Among
    noise: float = 0.0

    @property
    def means(self) -> Floats:
        return self.first.means

    def belief(self, leader: int, widening: float, ceiling: float) -> Belief:
        """Return the belief as it is. An oracle's leader is the first of its best actions."""
        if leader == self.means.argmax():
            return self.first
        offered = np.roll(np.arange(self.oracle.actions)[self.among], -leader)
        *parts, shortfall = _asked(self.oracle, self.context, offered)
        means, uncertainties, excesses = np.roll(parts, leader, axis=1)
        return Belief(means, uncertainties, excesses, shortfall)


AnyForecast: TypeAlias = Forecast | OwnForecast


class OwnBeliefs(KernelState):
    """A finite class or an oracle of the user's. It has no tide, and counts on no reward.

    Its noise is that of its past errors. It is restarted only if it has a method ``cleared``.
    """

    joint, separate, tide = False, False, 0.0
    actions = property(lambda self: self.oracle.actions)
    context_shape = property(lambda self: self.oracle.context_shape)
    log_size = property(lambda self: self.oracle.log_size)
    feature_names = property(lambda self: getattr(self.oracle, "feature_names", None))
    action_names = property(lambda self: getattr(self.oracle, "action_names", None))
    learns = property(lambda self: getattr(self.oracle, "learns", True))
    clears = property(lambda self: hasattr(self.oracle, "cleared"))

    def __init__(self, oracle: BeliefOracle) -> None:
        self.oracle: Any = trusting_copy(oracle)
        require(self.oracle, Oracle, "the oracle's copy() must return an oracle")
        self.scale = 1.0
        self.counts: Integers = np.zeros(oracle.actions, np.intp)
        self._losses: Floats = np.zeros(oracle.actions)

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        self.oracle.update(contexts, rewards, seen)

    def predict(self, contexts: Floats) -> Floats:
        return np.asarray(self.oracle.predict(contexts))

    def copy(self) -> Self:
        twin = copy.copy(self)  # Which copies the arrays.
        twin.oracle = self.oracle.copy()
        return twin

    def reindexed(self, sources: Integers) -> Self:
        twin = copy.copy(self)
        twin.oracle = reindexed(self.oracle, sources)
        twin.counts = np.where(sources < 0, 0, self.counts[sources])
        twin._losses = carried(self._losses, sources, 0.0)
        return twin

    def rows(self, context: Floats, among: Among, tide: float) -> Floats:
        return context[None]

    def forecast(self, rows: Floats, among: Among) -> OwnForecast:
        return OwnForecast(_asked(self.oracle, rows[0], among), self.oracle, rows[0], among)

    def take_in(self, rows: Floats, actions: Integers, rewards: Floats) -> Floats:
        """Learn one round's rewards, and return by how many sds each beat its prediction."""
        errors = rewards - self.oracle.predict(rows)[0][actions] if self.clears else 0.0 * rewards
        table, seen = np.zeros((1, self.counts.size)), np.zeros((1, self.counts.size), np.bool_)
        table.put(actions, rewards)
        seen.put(actions, True)
        self.oracle.update(rows, table, seen)
        counts = self.counts[actions] = self.counts[actions] + 1
        losses = self._losses[actions] = self._losses[actions] + errors * errors
        pooled = (self._losses.sum() + self.scale) / (self.counts.sum() + 1)
        surprises: Floats = errors / np.sqrt(
            np.maximum((losses + self.scale) / (counts + 1), pooled)
        )
        return surprises

    def clear(self) -> None:
        self.oracle = self.oracle.cleared()
        self.counts[:] = self._losses[:] = 0

    def meet(self, rows: Floats, awaited: Iterable[Plan] | None) -> None:
        """Do nothing, as there is no prior to shape."""

    def expect(self, plan: Plan, *, undo: bool = False) -> None:
        """Do nothing, as a belief cannot be asked what awaited rewards would leave of it."""

    def refit(self) -> None:
        """Do nothing, as the oracle is always up to date."""


def _asked(oracle: BeliefOracle, context: Floats, among: Among) -> Belief:
    """Return an oracle's belief, in arrays that a kernel can take."""
    *parts, shortfall = oracle.belief(context, among)
    size = oracle.actions if isinstance(among, slice) else among.size
    if [np.shape(part) for part in parts] != [(size,)] * 3:
        raise InputError(
            f"the oracle's belief must be three arrays of {size} numbers, and a number"
        )
    table = np.array(parts, np.float64)
    return Belief(table[0], table[1], table[2], float(shortfall))
