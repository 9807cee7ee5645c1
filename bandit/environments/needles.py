"""The hard instances of section B.5 of Gong and Zhang, where one rare action beats a safe one.

Action 0, the hub of a star, is never best. Action 1 is safe: it pays ``0.5 + gap`` where the
others pay 0.5. Every function but one raises one further action, in one context, to
``0.5 + 2 gap``. Contexts are one-hot.
"""

import numpy as np

from graphopt.core.scalars import integer, positive, real

from ..arguments import MAX_ACTIONS, check_model_size
from ..arrays import Floats
from ..oracles.finite import FiniteLinearClass
from ..oracles.product import ProductClass
from .environment import Instance, Rounds


class Needle:
    """One block with equally likely contexts and Gaussian noise, in which a needle exists."""

    def __init__(
        self,
        actions: int = 50,
        contexts: int = 1,
        gap: float = 0.1,
        hub_reward: float = 0.5,
        noise: float = 0.5,
    ) -> None:
        self.actions = integer(actions, "actions", 3, MAX_ACTIONS)
        self._contexts = integer(contexts, "contexts")
        self._gap = real(positive(gap, "gap"), "gap", 0, 1e6)
        self._hub_reward = real(hub_reward, "hub_reward", -1e6, 1e6)
        self._noise = real(noise, "noise", 0, 1e6)
        reach = 6 * noise  # Gaussian noise goes further once in a billion draws.
        self.reward_limits = min(hub_reward, 0.5) - reach, max(hub_reward, 0.5 + 2 * gap) + reach
        check_model_size((actions * contexts) ** 2, "(actions x contexts) squared")

    def instance(self, rng: np.random.Generator) -> Instance:
        tables = _tables(self.actions, self._contexts, self._contexts, self._gap)
        tables[:, 0] = self._hub_reward
        truth = tables[rng.integers(1, len(tables))]

        def draw(n: int) -> Rounds:
            contexts = np.eye(self._contexts)[rng.integers(self._contexts, size=n)]
            means = contexts @ truth.T
            return Rounds(contexts, means, rng.normal(means, self._noise))

        # Ties between functions go to the first, so their order must say nothing of the truth.
        return Instance(draw, self._contexts, FiniteLinearClass(rng.permutation(tables)))


class LowerBound:
    """Independent blocks with Bernoulli rewards, each holding a needle with probability 1/2.

    A block has ``floor(1 / epsilon)`` contexts of probability ``epsilon``, where a needle may be,
    and one more that takes what probability is left.
    """

    def __init__(
        self, actions: int = 50, blocks: int = 2, epsilon: float = 0.5, gap: float = 0.1
    ) -> None:
        self.actions = integer(actions, "actions", 3, MAX_ACTIONS)
        self._blocks = integer(blocks, "blocks", 1, 100)
        self._epsilon = real(epsilon, "epsilon", 0.01, 1)
        self._gap = real(positive(gap, "gap"), "gap", 0, 0.25)
        self._rare = int(1 / epsilon)
        size = blocks * (actions * (self._rare + 1)) ** 2
        check_model_size(size, "blocks x (actions x contexts) squared")

    def instance(self, rng: np.random.Generator) -> Instance:
        width, dimension = self._rare + 1, self._blocks * (self._rare + 1)
        tables = _tables(self.actions, width, self._rare, self._gap)
        needles = rng.integers(1, len(tables), self._blocks) * rng.integers(2, size=self._blocks)
        truth = np.concatenate(list(tables[needles]), axis=1)
        chances = np.r_[np.full(self._rare, self._epsilon), max(0, 1 - self._rare * self._epsilon)]
        chances = np.tile(chances / self._blocks, self._blocks)

        def draw(n: int) -> Rounds:
            drawn = rng.choice(dimension, n, p=chances)
            contexts = (drawn[:, None] == np.arange(dimension)).astype(np.float64)
            means = truth.T[drawn]
            return Rounds(contexts, means, (rng.random(means.shape) < means).astype(np.float64))

        classes = [FiniteLinearClass(rng.permutation(tables)) for _ in range(self._blocks)]
        return Instance(draw, dimension, ProductClass(classes, width))


def _tables(actions: int, contexts: int, rare: int, gap: float) -> Floats:
    """Return functions x actions x contexts rewards. Function 0 has no needle."""
    needles = np.arange((actions - 2) * rare)
    tables = np.full((1 + needles.size, actions, contexts), 0.5)
    tables[:, 1] += gap
    tables[1 + needles, 2 + needles // rare, needles % rare] += 2 * gap
    return tables
