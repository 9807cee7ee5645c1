"""Exponential weights for rewards that an adversary may choose: Exp3.G and the entropy FTRL.

Both ignore the context. They play ``p = (1 - gamma) q + gamma u``, where ``q`` falls exponentially
in the estimated total losses ``L``, and ``u`` is uniform on an exploration set. Each action ``a``
that is seen adds its loss over ``(G.T @ p)[a]``, its chance of being seen, to ``L[a]``.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import entr

import graphopt
from graphopt import FeedbackGraph, InputError
from graphopt.core.scalars import integer, listing, real

from ..arrays import EVERY, Among, Floats, Integers, Mask
from .bounded import BoundedPolicy
from .decisions import Choices
from .inputs import graph_on_actions, permuted, seen_chances
from .rows import carried

_SECONDS = 10.0  # For each NP-hard number. Past that, the best set found will do for tuning.
_LEAST_CHANCE = 1e-100  # Keeps the totals finite.


class _ExponentialWeights(BoundedPolicy):
    weights_rewards = True

    def __init__(
        self, actions: int, reward_range: Sequence[float] | None, seed: int | None, ties: str
    ) -> None:
        super().__init__(actions, reward_range, seed, ties)
        self._losses: Floats = np.zeros(actions)

    def _weights(self, rate: float, available: Among) -> Floats:
        losses = self._losses[available]
        weights: Floats = np.exp(rate * (losses.min() - losses))
        weights /= weights.sum()
        return weights

    def _play(self, q: Floats, gamma: float, explored: Among, graph: FeedbackGraph) -> Choices:
        p = (1 - gamma) * q
        p[explored] += gamma / p[explored].size
        return Choices(self._draw(p[None]), p[None], chances=seen_chances(graph, p)[None])

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        if choices.chances is None or choices.chances.shape != seen.shape:
            raise InputError("the decision needs chances: each action's chance of being seen")
        chances = choices.chances[seen]
        if np.count_nonzero(chances > 0.0) < chances.size:
            action = seen[0].nonzero()[0][np.argmin(chances > 0.0)]
            raise InputError(f"action {action} has a reward, but had no chance of being seen")
        scaled = self._scaled(rewards[seen])
        losses = self._losses.copy()
        losses[seen[0]] += (1.0 - scaled) / np.maximum(chances, _LEAST_CHANCE)
        # An action that was not on offer keeps its distance to the best that was. With no loss at
        # all, any that is seldom on offer would come to lead.
        absent = choices.chances[0] == 0.0
        if 0 < np.count_nonzero(absent) < absent.size:
            losses[absent] += losses[~absent].min() - self._losses[~absent].min()
        self._losses = losses

    def _rescale(self, factor: float, shift: float) -> None:
        self._losses = factor * self._losses  # A shift is common to all actions, and changes no q.

    def _reindex(self, sources: Integers) -> None:
        kept = self._losses[sources[sources >= 0]]  # A new action starts level with their leader.
        self._losses = carried(self._losses, sources, kept.min() if kept.size else 0.0)


class Exp3G(_ExponentialWeights):
    """Exp3.G of Alon, Cesa-Bianchi, Dekel and Koren (2015), tuned as in their Theorem 2.

    With ``q`` proportional to ``exp(-eta L)``, a strongly observable graph of independence number
    alpha has ``gamma = min(1 / sqrt(alpha T), 1/2)`` and ``eta = 2 gamma``, and explores every
    action. A weakly observable one explores a smallest weakly dominating set, of size delta, with
    ``gamma = min((delta log(K) / T)^(1/3), 1/2)`` and ``eta = gamma^2 / delta``. The theorem is for
    a fixed 0/1 graph, and in the weak case for ``T >= K^3 log(K) / delta^2``. If alpha or delta is
    not proved in 10 seconds, the best set found is used, which may differ between machines.

    Parameters
    ----------
    graph
        Sets gamma and eta. Every edge counts, whatever its probability. Each round's own graph
        gives the exploration set and the chances of being seen.
    horizon
        The planned number of rounds, T. Once they are over it doubles, and so on.
    ties
        Which of several smallest weakly dominating sets is explored: one picked at ``"random"``
        for the whole run, or the solver's ``"first"``.
    reward_range
        The least and the greatest reward. Any other is refused. ``None`` is the range seen so far.
    seed
        Fixes the policy's draws.

    Examples
    --------
    >>> graph = graphopt.families.apple_tasting()
    >>> policy = Exp3G(graph, horizon=100, seed=1)
    >>> decision = policy.decide([], graph)
    >>> policy.learn(decision, {0: 0.0, 1: 1.0})
    >>> policy.decide([], graph).distribution.round(2)
    array([0.41, 0.59])
    """

    def __init__(
        self,
        graph: Any,
        horizon: int,
        *,
        reward_range: Sequence[float] | None = (0.0, 1.0),
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        graph = graph if isinstance(graph, FeedbackGraph) else FeedbackGraph(graph)
        graph = graph_on_actions(graph, len(graph), ())[0]
        super().__init__(len(graph), reward_range, seed, ties)
        self._labels = graph.labels
        self._tie_key = self._draw_tie_key()
        self._round, self._horizon = 0, integer(horizon, "horizon", 1, 10**18)
        explored = _explored(graph, self._tie_key)
        if isinstance(explored, slice):
            self._gamma = min(1 / math.sqrt(_independence(graph) * self._horizon), 0.5)
            self._eta = 2 * self._gamma
        else:
            self._gamma = min(math.cbrt(explored.size * math.log(len(graph)) / self._horizon), 0.5)
            self._eta = self._gamma**2 / explored.size

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        explored = _explored(graph, self._tie_key)
        self._advance(contexts)
        return self._play(self._weights(self._eta, available), self._gamma, explored, graph)

    def _advance(self, contexts: Floats) -> None:
        self._round += len(contexts)
        while self._round > self._horizon:
            self._horizon *= 2
            if self._eta > self._gamma:  # As it is only for a strongly observable graph.
                self._gamma, self._eta = self._gamma / math.sqrt(2), self._eta / math.sqrt(2)
            else:
                self._gamma, self._eta = self._gamma / math.cbrt(2), self._eta / math.cbrt(4)


class FTRL(_ExponentialWeights):
    """Follow the regularised leader, with the entropy and a rate that adapts to the rewards.

    A variant of Ito, Tsuchiya and Honda (2022) for strongly observable graphs, with no horizon.
    ``q`` is proportional to ``exp(-L / beta)``, and ``gamma = 1 / (2 beta)``. Beta starts at
    ``scale``, and each round grows by ``scale / sqrt(1 + H / log(K))``, where H sums the entropies
    of every ``q`` so far.

    Parameters
    ----------
    actions
        The number of actions, K.
    scale
        0.5 or more, and a larger one explores more. The default was chosen by trial, and has no
        proof: the theory's is 1 or more, of order ``sqrt(alpha log(T) log(KT) / log K)``.
    reward_range
        The least and the greatest reward. Any other is refused. ``None`` is the range seen so far.
    seed
        Fixes the policy's draws.

    Examples
    --------
    >>> policy = FTRL(2, seed=0)
    >>> policy.learn(policy.decide([], np.ones((2, 2))), {0: 0.0, 1: 1.0})
    >>> policy.decide([], np.ones((2, 2))).distribution.round(2)
    array([0.39, 0.61])
    """

    def __init__(
        self,
        actions: int,
        *,
        scale: float = 0.5,
        reward_range: Sequence[float] | None = (0.0, 1.0),
        seed: int | None = None,
    ) -> None:
        super().__init__(actions, reward_range, seed, "first")  # Equal losses have equal weights.
        self._scale = self._beta = real(scale, "scale", 0.5, 1e100)  # Gamma is at most 1.
        self._entropy = 0.0  # H / log(K)

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        if graph.self_loop_count < len(graph) and (weak := _weakly_observable(graph)):
            raise InputError(
                f"FTRL needs a strongly observable graph, but these nodes are only weakly "
                f"observable: {weak}; use Exp3.G (exp3-g)"
            )
        q, gamma = self._weights(1 / self._beta, available), 1 / (2 * self._beta)
        self._raise_beta(q)
        return self._play(q, gamma, EVERY, graph)

    def _advance(self, contexts: Floats) -> None:
        for _ in contexts:
            self._raise_beta(self._weights(1 / self._beta, EVERY))

    def _raise_beta(self, q: Floats) -> None:
        self._entropy += float(entr(q).sum()) / math.log(max(self._size, 2))
        self._beta += self._scale / math.sqrt(1 + self._entropy)


def _explored(graph: FeedbackGraph, tie_key: int | None) -> Among:
    """Every action of a strongly observable graph, and otherwise a weakly dominating set."""
    if graph.self_loop_count < len(graph) and _weakly_observable(graph):
        return _weakly_dominating(graph, tie_key)
    return EVERY


# An environment's graphs recur, and every run of a scenario meets the same ones.


@lru_cache(maxsize=32)
def _weakly_observable(graph: FeedbackGraph) -> str:
    """Name the weakly observable nodes, if any, and refuse a graph that hides some."""
    found = graphopt.observability(graph)
    nodes = listing(found.nodes)
    if found.kind == "none":
        raise InputError(f"no action reveals these nodes: {nodes}; add an edge into each")
    return nodes


@lru_cache(maxsize=32)
def _weakly_dominating(graph: FeedbackGraph, tie_key: int | None) -> Integers:
    graph, old = (graph, np.arange(len(graph))) if tie_key is None else permuted(graph, tie_key)
    return old[graphopt.weak_domination_number(graph, time_limit=_SECONDS).indices]


@lru_cache(maxsize=1)
def _independence(graph: FeedbackGraph) -> int:
    return int(graphopt.independence_number(graph, time_limit=_SECONDS).value)
