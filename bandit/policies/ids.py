"""Information-directed sampling on the feedback graph.

Minimising the information ratio is the idea of Russo and Van Roy. The regrets and gains that go
into it here were chosen by trial, and have no proof.
"""

import sys
from functools import lru_cache

import numpy as np
from scipy import sparse

import graphopt
from graphopt import FeedbackGraph, InputError

from ..arguments import listed
from ..arrays import Floats
from ..oracles.beliefs import Belief
from ..oracles.oracle import BeliefOracle, require
from .policy import EVERY, Available, Choices, OraclePolicy


class IDS(OraclePolicy):
    """Play the distribution of least squared regret per unit of information. Nothing is tuned.

    It takes any graph in which each action can be revealed, needs no horizon, and estimates the
    noise itself. It plays at most two actions a round, and is not safe against an adversary.

    Parameters
    ----------
    oracle
        A finite class or a ridge oracle. The policy works on a copy.
    side_observations
        Without them, an action is taken to reveal at most itself.
    ties
        Actions that look alike, as all do at first, are tried by position (``"first"``) or at
        ``"random"``.
    seed
        Fixes the policy's draws.

    Examples
    --------
    Only action 0 reveals anything, so it is still played now and then when it seems the worse.

    >>> from graphbandit import Ridge
    >>> policy, graph = IDS(Ridge(actions=2, dimension=1), seed=0), [[1, 1], [0, 0]]
    >>> policy.learn(policy.decide([1.0], graph), {0: 0.0, 1: 1.0})
    >>> policy.decide([1.0], graph).distribution.round(2)
    array([0.24, 0.76])
    """

    _oracle: BeliefOracle

    def __init__(
        self,
        oracle: BeliefOracle,
        *,
        side_observations: bool = True,
        ties: str = "first",
        seed: int | None = None,
    ) -> None:
        require(oracle, BeliefOracle, "IDS needs a finite class or a ridge oracle")
        super().__init__(oracle, side_observations, seed, ties)

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Available) -> Choices:
        if not self._side_observations:
            graph = _self_loops(graph)
        if available is EVERY and graph.self_loop_count < len(graph):
            _require_revealed(graph, self._side_observations)
        belief, leader = self._belief(contexts[0], available)
        if not belief.shortfall > 0.0:  # No rival can beat the leader.
            distributions = np.zeros((1, len(graph)))
            distributions[0, leader] = 1.0
            return Choices(np.array([leader]), distributions)
        regrets = (belief.means[leader] - belief.means) + belief.shortfall
        gains = _gains(belief, leader)
        if self._tie_rng is not None:
            regrets *= 1 + 1e-9 * self._tie_rng.random(regrets.size)
        p = graphopt.minimize_information_ratio(graph, regrets=regrets, gains=gains).probabilities
        pair = p.nonzero()[0]  # One action or two, which is quicker to draw from than all.
        return Choices(pair[:1] if self._rng.random() < p[pair[0]] else pair[-1:], p[None])

    def _belief(self, context: Floats, available: Available) -> tuple[Belief, int]:
        """Return the oracle's belief, and the leader from which it measures the excesses."""
        if self._tie_rng is None:
            belief = Belief(*self._oracle.belief(context, available))
            return belief, int(belief.means.argmax())
        offered = np.arange(self._size)[available]
        order = self._tie_rng.permutation(offered.size)  # An oracle's leader is its first best.
        means, uncertainties, excesses, shortfall = self._oracle.belief(context, offered[order])
        back = order.argsort()
        belief = Belief(means[back], uncertainties[back], excesses[back], shortfall)
        return belief, int(order[means.argmax()])


def _gains(belief: Belief, leader: int) -> Floats:
    """What seeing each action is worth: its uncertainty, by its share in the doubt about a gap."""
    own, excesses = belief.uncertainties, belief.excesses
    shares = own / (own + max(own[leader], sys.float_info.min))
    shares[leader] = max(0.0, 1.0 - shares.dot(excesses) / excesses.sum())
    # Shares under a half count far less. Otherwise a leader that reveals only its well-known
    # rivals would seem to teach enough, and would never be checked itself.
    return own * np.minimum(shares, 4.0 * shares * shares * shares)


@lru_cache(maxsize=16)
def _require_revealed(graph: FeedbackGraph, side_observations: bool) -> None:
    """Refuse a graph in which the policy would try for ever to learn what it cannot."""
    found = graphopt.observability(graph)
    if found.kind == "none":
        hidden = listed(list(map(repr, found.nodes)))
        raise InputError(
            f"IDS needs a graph in which each action can be revealed, but nothing reveals {hidden}"
            + ("" if side_observations else " while side_observations is off")
        )


@lru_cache(maxsize=16)
def _self_loops(graph: FeedbackGraph) -> FeedbackGraph:
    loops = sparse.diags_array(graph.to_sparse().diagonal())
    return FeedbackGraph(loops, add_self_loops=False, labels=graph.labels)
