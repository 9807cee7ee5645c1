"""Actions that pay a prize now and then, and otherwise nothing."""

import math

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import integer, real

from ..arguments import MAX_ACTIONS, check_model_size
from .environment import Instance, Rounds


class Prizes:
    """Action ``a`` pays ``prizes[a]`` with probability ``chances[a]``. The context is 1.

    Where both are lists, the action pays at most one of several prizes. With ``spread``, a prize
    is lognormal with that sigma, and keeps its mean.
    """

    def __init__(self, prizes: list[object], chances: list[object], spread: float = 0.0) -> None:
        amounts, odds = _tiers(prizes, "prizes", -1e12, 1e12), _tiers(chances, "chances", 0, 1)
        if list(map(len, amounts)) != list(map(len, odds)):
            raise InputError("prizes and chances must have the same shape: a chance for each prize")
        if (most := max(map(math.fsum, odds))) > 1 + 1e-12:
            raise InputError(f"an action's chances must sum to at most 1, not {most:g}")
        self.actions = integer(len(amounts), "the number of actions", 2, MAX_ACTIONS)
        self._spread = real(spread, "spread", 0, 10)
        width = max(map(len, amounts)) + 1  # The last tier pays nothing.
        check_model_size(self.actions * width, "actions x prizes")
        self._prizes = np.array([np.pad(row, (0, width - len(row))) for row in amounts])
        self._chances = np.array([np.pad(row, (0, width - len(row))) for row in odds])
        reach = math.exp(6 * self._spread)
        self.reward_limits = reach * self._prizes.min(), reach * self._prizes.max()

    def instance(self, rng: np.random.Generator) -> Instance:
        means = (self._prizes * self._chances).sum(axis=1)
        thresholds = self._chances.cumsum(axis=1).T[:-1]

        def draw(n: int) -> Rounds:
            luck = rng.random((n, self.actions))
            tiers = sum(luck >= threshold for threshold in thresholds)
            rewards = self._prizes[np.arange(self.actions), tiers]
            rewards *= rng.lognormal(-(self._spread**2) / 2, self._spread, rewards.shape)
            return Rounds(np.ones((n, 1)), np.tile(means, (n, 1)), rewards)

        return Instance(draw, 1)


def _tiers(values: object, name: str, low: float, high: float) -> list[list[float]]:
    """Return a list of numbers for each action."""
    if not isinstance(values, list | tuple | np.ndarray) or len(values) == 0:
        raise InputError(f"{name} must be a list with an entry for each action, not {values!r:.60}")
    rows = [row if isinstance(row, list | tuple) and row else [row] for row in values]
    return [[real(value, f"each of {name}", low, high) for value in row] for row in rows]
