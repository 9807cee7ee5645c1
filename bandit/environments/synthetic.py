"""Environments with linear mean rewards: the paper's, inventory and apple tasting."""

from functools import partial

import numpy as np
from scipy.special import bdtrc

from graphopt import families
from graphopt.core.scalars import integer, real

from ..arguments import MAX_ACTIONS, check_model_size
from ..arrays import Floats
from ..oracles.finite import FiniteLinearClass
from .environment import Instance, Rounds, regime_chances

_MAX_DIMENSION = 200


class Paper:
    """Section A.1 of Gong and Zhang: one of ``functions`` functions ``(x - x0) @ (a - a0)``.

    Contexts, ``x0`` and ``a0`` are standard normal, and actions uniform on ``[-1, 1]^d``.
    Policies see ``x`` followed by a constant 1.
    """

    def __init__(
        self, actions: int = 50, dimension: int = 10, functions: int = 50, noise: float = 1.0
    ) -> None:
        self.actions = integer(actions, "actions", 1, MAX_ACTIONS)
        self._dimension = integer(dimension, "dimension", 1, _MAX_DIMENSION)
        self._functions = integer(functions, "functions")
        self._noise = real(noise, "noise", 0, 1e6)
        check_model_size(functions * actions * (dimension + 1), "functions x actions x features")

    def instance(self, rng: np.random.Generator) -> Instance:
        d = self._dimension
        x0, a0 = rng.standard_normal((2, self._functions, 1, d))
        truth = rng.integers(self._functions)
        vectors = rng.uniform(-1.0, 1.0, (self.actions, d))
        weights = np.empty((self._functions, self.actions, d + 1))
        slopes = np.subtract(vectors, a0, out=weights[:, :, :d])
        weights[:, :, d] = -(x0 * slopes).sum(axis=2)
        true_weights = weights[truth].copy()  # So that `draw` does not keep them all alive.

        def draw(n: int) -> Rounds:
            contexts = np.ones((n, d + 1))
            contexts[:, :d] = rng.standard_normal((n, d))
            means = contexts @ true_weights.T
            rewards = rng.standard_normal(means.shape)
            rewards *= self._noise
            rewards += means
            return Rounds(contexts, means, rewards)

        return Instance(draw, d + 1, FiniteLinearClass(weights), partial(_expanded, vectors))


def _expanded(vectors: Floats, contexts: Floats) -> Floats:
    """Return ``(x @ a, x, 1, a)``, in which every ``(x - x0) @ (a - a0)`` is linear."""
    n, size = len(contexts), len(vectors)
    parts = [
        (contexts[:, :-1] @ vectors.T)[:, :, None],
        contexts[:, None].repeat(size, axis=1),
        vectors[None].repeat(n, axis=0),
    ]
    return np.concatenate(parts, axis=2)


class Inventory:
    """Stock a level from 0 to ``actions - 1``, and earn ``sales - cost * level``.

    The context is the chance of each of ``dimension`` regimes, and each regime has its own
    binomial demand. Profit is divided by the top level.
    """

    def __init__(self, actions: int = 20, dimension: int = 5, cost: float = 0.5) -> None:
        self.actions = integer(actions, "actions", 2, MAX_ACTIONS)
        check_model_size(actions**2, "actions squared, as the graph is dense,")
        self.graph = families.inventory(actions)
        self._dimension = integer(dimension, "dimension", 1, _MAX_DIMENSION)
        self._cost = real(cost, "cost", 0, 1)
        self.reward_limits = -self._cost, 1 - self._cost

    def instance(self, rng: np.random.Generator) -> Instance:
        top, levels = self.actions - 1, np.arange(self.actions)
        appetite = rng.uniform(0.1, 0.9, self._dimension)
        # E min(level, demand) is the sum over k < level of P(demand > k).
        sales = np.zeros((self._dimension, self.actions))
        sales[:, 1:] = bdtrc(levels[:-1], top, appetite[:, None]).cumsum(axis=1)

        def profit(sold: Floats) -> Floats:
            return (sold - self._cost * levels) / top

        def draw(n: int) -> Rounds:
            contexts = regime_chances(rng, n, self._dimension)
            regimes = rng.multinomial(1, contexts).argmax(axis=1)
            demand = rng.binomial(top, appetite[regimes])[:, None].astype(np.float64)
            return Rounds(contexts, profit(contexts @ sales), profit(np.minimum(levels, demand)))

        return Instance(draw, self._dimension)


class AppleTasting:
    """Tasting (action 0) pays 1 for a bad apple, and shipping (action 1) pays 1 for a good one.

    The context is the chance of each of ``dimension`` orchards, each with its share of bad apples.
    """

    def __init__(self, dimension: int = 5) -> None:
        self.actions = 2
        self.graph = families.apple_tasting()
        self._dimension = integer(dimension, "dimension", 1, _MAX_DIMENSION)

    def instance(self, rng: np.random.Generator) -> Instance:
        shares = rng.random(self._dimension)

        def draw(n: int) -> Rounds:
            contexts = regime_chances(rng, n, self._dimension)
            chance = contexts @ shares
            bad = (rng.random(n) < chance).astype(np.float64)
            return Rounds(contexts, np.c_[chance, 1 - chance], np.c_[bad, 1 - bad])

        return Instance(draw, self._dimension)
