"""Policies that choose without looking at the graph, though they learn from what it reveals."""

import sys

import numpy as np

from graphopt import FeedbackGraph
from graphopt.core.scalars import real

from ..arrays import Among, Floats, Mask
from ..oracles.oracle import LinearOracle, Oracle, PosteriorOracle, require, reward_unit
from .decisions import Choices
from .oracle_policy import OraclePolicy
from .policy import BatchPolicy


class Greedy(OraclePolicy):
    """Play the best action under the current fit.

    In every policy, ``ties`` is ``"random"``, or ``"first"`` for the lowest position.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = Greedy(Ridge(actions=2, dimension=1))
    >>> policy.learn(policy.decide([1.0], np.ones((2, 2))), {0: 0.1, 1: 0.7})
    >>> policy.decide([1.0], np.ones((2, 2)))
    Decision(action=1, probability=1.0)
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(oracle, side_observations, seed, ties)

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        rewards = self._oracle.predict(contexts)
        return self._play_best(self._offered(rewards, contexts, available))


class LinUCB(OraclePolicy):
    """Play the action with the highest fit plus ``width`` times its features' norm in ``V^-1``.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = LinUCB(Ridge(actions=2, dimension=1), width=1.0)
    >>> policy.learn(policy.recall([1.0], 0), {0: 0.1})
    >>> policy.decide([1.0], np.eye(2)).action
    1
    """

    needs_ridge = True  # So an experiment does not default to a finite class.
    _oracle: LinearOracle

    def __init__(
        self,
        oracle: LinearOracle,
        *,
        width: float = 1.0,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        require(oracle, LinearOracle, "LinUCB needs a ridge oracle")
        super().__init__(oracle, side_observations, seed, ties)
        self._width = real(width, "width", 0)

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        width = self._width * reward_unit(self._oracle)
        bounds = width * self._oracle.widths(contexts) + self._oracle.predict(contexts)
        return self._play_best(self._offered(bounds, contexts, available))


class Thompson(OraclePolicy):
    """Play the best action under a draw from the posterior, for Gaussian noise of sd ``noise``.

    Its decisions carry no probability and no distribution.

    Examples
    --------
    >>> from graphbandit import FiniteLinearClass
    >>> policy = Thompson(FiniteLinearClass([[[1], [0]], [[0], [1]]]), noise=0.1, seed=0)
    >>> policy.learn(policy.decide([1.0], np.ones((2, 2))), {0: 0.0, 1: 1.0})
    >>> policy.decide([1.0], np.ones((2, 2)))
    Decision(action=1, probability=None)
    """

    _oracle: PosteriorOracle

    def __init__(
        self,
        oracle: PosteriorOracle,
        *,
        noise: float = 1.0,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        require(oracle, PosteriorOracle, "Thompson sampling needs a finite class or a ridge oracle")
        super().__init__(oracle, side_observations, seed, ties)
        self._noise = real(noise, "noise", 1e-100, 1e100)

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        drawn = self._oracle.sample(contexts, self._noise * reward_unit(self._oracle), self._rng)
        return Choices(self._best(self._offered(drawn, contexts, available)), None)


class Uniform(BatchPolicy):
    """Play each of ``actions`` with equal probability, and learn nothing.

    Examples
    --------
    >>> Uniform(4, seed=0).decide([1.0], np.eye(4)).probability
    0.25
    """

    def __init__(self, actions: int, *, seed: int | None = None) -> None:
        super().__init__(actions, side_observations=False, seed=seed, ties="first")

    @property
    def learns(self) -> bool:
        return False

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        distributions = np.full((len(contexts), len(graph)), 1 / len(graph))
        return Choices(self._draw(distributions), distributions)

    def _batch_limit(self) -> int:
        return sys.maxsize

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        pass
