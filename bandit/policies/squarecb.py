"""SquareCB (Foster and Rakhlin) and SquareCB.G (Zhang et al.), which refit every round."""

from typing import Any

from numpy.typing import ArrayLike

import graphopt
from graphopt import DecResult, FeedbackGraph
from graphopt.core.scalars import positive, real
from graphopt.core.vectors import by_label

from ..arrays import Among, Floats, Integers
from ..oracles.oracle import Oracle, reward_unit
from .decisions import Choices
from .limits import among, checked_limits, keywords, placed
from .oracle_policy import OraclePolicy

# Past this many actions a round's program is nearly a degenerate LP. Its last digits can take most
# of the time, though they move the regret bound only by their share. And the answer for another
# context is a worse start than none: on Email-Enron it doubles the iterations.
_LARGE = 10_000


class SquareCB(OraclePolicy):
    """Inverse gap weighting over all actions, with ``gamma = scale * t**exponent`` in round t.

    Parameters
    ----------
    oracle
        Any oracle. The policy works on a copy.
    scale, exponent
        A larger gamma explores less.
    side_observations
        Learn from every reward that is revealed, and not only from the played action's.
    ties
        Which of several best actions takes the remaining probability: ``"random"`` or ``"first"``.
    seed
        Fixes the policy's draws.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = SquareCB(Ridge(actions=2, dimension=1))
    >>> policy.decide([1.0], graphopt.families.bandit(2)).probability
    0.5
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        scale: float = 10.0,
        exponent: float = 0.5,
        side_observations: bool = False,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(oracle, side_observations, seed, ties)
        self._scale = positive(scale, "scale")
        self._exponent = real(exponent, "exponent", 0, 1)
        self._round = 0

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        gamma = self._scale * (self._round + 1) ** self._exponent / reward_unit(self._oracle)
        rewards = self._offered(self._oracle.predict(contexts), contexts, available)
        distributions = self._distributions(rewards, gamma, graph, available)
        self._round += 1
        return Choices(self._draw(distributions), distributions, gamma=gamma)

    def _advance(self, contexts: Floats) -> None:
        self._round += len(contexts)

    def _distributions(
        self, rewards: Floats, gamma: float, graph: FeedbackGraph, available: Among
    ) -> Floats:
        return graphopt.inverse_gap_weights(self._gaps(rewards, self._best(rewards)), gamma)


class SquareCBG(SquareCB):
    """SquareCB that plays the answer of `graphopt.minimize_dec` on the round's graph.

    It takes any graph in which each action can be revealed. Weakly observable graphs want
    ``exponent=2/3``. The other parameters are those of `SquareCB`.

    Parameters
    ----------
    tol
        The solver's tolerance: by default 1e-4, or 1e-2 past 10,000 actions. Should no solver reach
        it, the best distribution found is played.
    at_least, at_most, min_seen, constraints
        Limits on every round's distribution, as for `graphopt.minimize_dec`. A vector has an entry
        for each action, and a mapping names nodes of the first graph. An action that is not
        available drops out of them, and what is left must be feasible.

    Examples
    --------
    >>> from graphbandit import Ridge
    >>> policy = SquareCBG(Ridge(actions=2, dimension=1), seed=0)
    >>> decision = policy.decide([1.0], graphopt.families.apple_tasting())
    >>> decision.distribution.round(2)
    array([0.5, 0.5])
    """

    def __init__(
        self,
        oracle: Oracle,
        *,
        scale: float = 10.0,
        exponent: float = 0.5,
        tol: float | None = None,
        at_least: Any = None,
        at_most: Any = None,
        min_seen: Any = None,
        constraints: Any = None,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(
            oracle,
            scale=scale,
            exponent=exponent,
            side_observations=side_observations,
            ties=ties,
            seed=seed,
        )
        usual = 1e-4 if self._size <= _LARGE else 1e-2
        self._tol = real(usual if tol is None else tol, "tol", 1e-12, 1)
        self._latest: DecResult | None = None
        self._limits = checked_limits(
            self._size, constraints, at_least=at_least, at_most=at_most, min_seen=min_seen
        )

    def _choose_among(self, contexts: Floats, graph: FeedbackGraph, given: ArrayLike) -> Choices:
        self._limits = placed(self._limits, graph)  # While the graph still has every action.
        return super()._choose_among(contexts, graph, given)

    def _reindex(self, sources: Integers) -> None:
        super()._reindex(sources)
        self._limits = among(self._limits, sources)

    def _distributions(
        self, rewards: Floats, gamma: float, graph: FeedbackGraph, available: Among
    ) -> Floats:
        limits = {}
        if self._limits:
            self._limits = placed(self._limits, graph)
            limits = keywords(among(self._limits, available), graph)
        latest = self._latest if len(graph) <= _LARGE else None
        self._latest = graphopt.minimize_dec(
            graph,
            rewards=by_label(graph, rewards[0]),
            gamma=gamma,
            tol=self._tol,
            check=False,
            warm_start=latest if latest is not None and latest.labels == graph.labels else None,
            **limits,
        )
        return self._latest.probabilities[None].copy()
