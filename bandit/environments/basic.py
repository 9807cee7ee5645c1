"""Two everyday problems, linear rewards and rare clicks, and the graph with one revealer."""

import numpy as np
from scipy import sparse

from graphopt import FeedbackGraph
from graphopt.core.scalars import integer, positive, real

from ..arguments import MAX_ACTIONS
from .environment import Instance, Rounds, regime_chances


class Linear:
    """Means that are linear in the context, with weights uniform on [0.2, 0.8], and normal noise.

    The context is the chance of each of ``dimension`` regimes. Action 0, the hub of a star, always
    has the mean ``hub_reward``.
    """

    def __init__(
        self, actions: int = 20, dimension: int = 5, hub_reward: float = 0.2, noise: float = 0.5
    ) -> None:
        self.actions = integer(actions, "actions", 2, MAX_ACTIONS)
        self._dimension = integer(dimension, "dimension", 1, 200)
        self._hub_reward = real(hub_reward, "hub_reward", -1e6, 1e6)
        self._noise = real(noise, "noise", 0, 1e6)
        self.reward_limits = min(hub_reward, 0.2) - 6 * noise, max(hub_reward, 0.8) + 6 * noise

    def instance(self, rng: np.random.Generator) -> Instance:
        weights = rng.uniform(0.2, 0.8, (self._dimension, self.actions))
        weights[:, 0] = self._hub_reward

        def draw(n: int) -> Rounds:
            contexts = regime_chances(rng, n, self._dimension)
            means = contexts @ weights
            return Rounds(contexts, means, rng.normal(means, self._noise))

        return Instance(draw, self._dimension)


class Clicks:
    """Rewards of 0 or 1, at rates uniform on ``[0, top_rate]``. The context is the constant 1."""

    reward_limits = 0.0, 1.0

    def __init__(self, actions: int = 20, top_rate: float = 0.1) -> None:
        self.actions = integer(actions, "actions", 2, MAX_ACTIONS)
        self._top_rate = real(positive(top_rate, "top_rate"), "top_rate", 0, 1)

    def instance(self, rng: np.random.Generator) -> Instance:
        rates = rng.uniform(0.0, self._top_rate, self.actions)

        def draw(n: int) -> Rounds:
            clicks = rng.random((n, self.actions)) < rates
            return Rounds(np.ones((n, 1)), np.tile(rates, (n, 1)), clicks.astype(np.float64))

        return Instance(draw, 1)


def revealing(size: int) -> FeedbackGraph:
    """Action 0 reveals every action, and the others reveal nothing, not even themselves."""
    edges = np.ones(size), (np.zeros(size, dtype=np.intp), np.arange(size))
    return FeedbackGraph(sparse.coo_array(edges, shape=(size, size)), add_self_loops=False)
