"""Coins whose biases move, to mislead a policy that takes its rewards for random."""

import math

import numpy as np

from graphopt.core.scalars import choice, integer

from ..arguments import MAX_ACTIONS
from ..arrays import Floats, Integers
from .environment import Instance, Rounds

_GAP = 0.1
# Phase n lasts ceil(1.6^n) rounds, and 50 of them outlast any horizon.
_PHASE_ENDS = np.cumsum([math.ceil(1.6**n) for n in range(1, 51)])


class Phases:
    """Bernoulli rewards with the constant context 1. The best action is neither 0 nor 1.

    With the pattern ``"phases"``, every mean is 0 in odd phases and 0.9 in even ones, and the best
    action's is 0.1 higher. With ``"steady"`` they are always 0.5 and 0.6. With ``"switch"`` they
    are 0.3, but action 1's is 0.6, and the best's is 0.1 for a quarter of the horizon, then 0.95.
    """

    regret_kind = "best-fixed"

    def __init__(self, horizon: int, actions: int = 10, pattern: str = "phases") -> None:
        self.actions = integer(actions, "actions", 3, MAX_ACTIONS)
        self._horizon = integer(horizon, "horizon")
        self._pattern = choice(pattern, "pattern", ("phases", "steady", "switch"))

    def instance(self, rng: np.random.Generator) -> Instance:
        best, clock = int(rng.integers(2, self.actions)), 0

        def draw(n: int) -> Rounds:
            nonlocal clock
            means = self._means(np.arange(clock, clock := clock + n), best)
            rewards = (rng.random(means.shape) < means).astype(np.float64)
            return Rounds(np.ones((n, 1)), means, rewards)

        return Instance(draw, 1)

    def _means(self, rounds: Integers, best: int) -> Floats:
        means = np.full((rounds.size, self.actions), 0.5)
        if self._pattern == "switch":
            means[:], means[:, 1] = 0.3, 0.6
            means[:, best] = np.where(rounds < self._horizon / 4, 0.1, 0.95)
            return means
        if self._pattern == "phases":
            means[:] = (1 - _GAP) * (_PHASE_ENDS.searchsorted(rounds, side="right") % 2)[:, None]
        means[:, best] += _GAP
        return means
