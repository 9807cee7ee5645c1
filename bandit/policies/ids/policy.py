"""The policy: believe, minimise the information ratio, keep a floor, and restart on a change."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

import graphopt
from graphopt import FeedbackGraph, InputError
from graphopt.core.scalars import listed
from graphopt.exploration.directed import (
    least_ratio,
    pick_action,
    pick_leader,
    raise_floors,
    revealed_by,
)
from graphopt.least_squares import Plan

from ...arrays import EVERY, Among, Floats, Integers, Mask
from ...oracles.oracle import BeliefOracle, require
from ...oracles.pooled import PooledRidge
from ..decisions import Choices, Decision
from ..inputs import checked_available, graph_on_actions, restricted
from ..oracle_policy import OraclePolicy
from .changes import ChangeDetector
from .models import AnyForecast, OwnBeliefs
from .pending import Pending, Ticket
from .rewards import RewardSummary


class IDS(OraclePolicy):
    """Play the distribution of least squared regret per unit of information. Nothing is tuned.

    It takes any graph in which each action can be revealed, needs no horizon, and estimates the
    noise itself. It is not safe against an adversary.

    Parameters
    ----------
    oracle
        A finite class or a ridge oracle. The policy works on a copy. Of a ridge oracle it takes
        the data, and fits its own prior in place of the penalty.
    side_observations
        Without them, an action is taken to reveal at most itself.
    ties
        Actions that look alike, as all do at first, are tried at ``"random"``, or by position
        (``"first"``).
    seed
        Fixes the policy's draws.

    Examples
    --------
    Only action 0 reveals anything, so it is still played now and then when it seems the worse.

    >>> from graphbandit import Ridge
    >>> policy, graph = IDS(Ridge(actions=2, dimension=1), seed=0), [[1, 1], [0, 0]]
    >>> for _ in range(99):
    ...     policy.learn(policy.decide([1.0], graph), {0: 0.0, 1: 1.0})
    >>> policy.decide([1.0], graph).distribution.round(2)
    array([0.15, 0.85])
    """

    _oracle: PooledRidge | OwnBeliefs

    def __init__(
        self,
        oracle: BeliefOracle,
        *,
        side_observations: bool = True,
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        require(oracle, BeliefOracle, "IDS needs a finite class or a ridge oracle")
        # A subclass of the user's may have changed how the oracle learns, so it is asked as it is.
        pooled = vars(type(oracle)).get("pooled")
        model = pooled(oracle) if pooled else OwnBeliefs(oracle)
        super().__init__(model, side_observations, seed, ties)
        counts = self._oracle.counts
        self._round = int(counts.max())
        review = self._oracle.clears and not counts.any()  # A restart would cost the earlier data.
        self._rewards = RewardSummary(np.broadcast_to(counts > 0, self._size), review)
        self._changes = ChangeDetector(self._size, int(counts.sum()))
        self._pending = Pending()
        self._latest: tuple[FeedbackGraph | None, Among, Floats, int] | None = None
        self._is_fork = False

    @property
    def restarts(self) -> int:
        """How often the policy has begun to learn afresh, for a change or an early wild reward."""
        return self._changes.alarms

    def recall(
        self,
        context: ArrayLike | Mapping[Any, float],
        action: int,
        *,
        graph: Any = None,
        available: ArrayLike | None = None,
    ) -> Decision:
        """Count a round that was decided elsewhere, and return a decision to `learn` from.

        Given the round's ``graph`` and ``available``, as for `decide`, the policy is left just as
        if it had chosen ``action``. Without a graph, the action is expected to reveal itself.
        """
        offered = EVERY if available is None else checked_available(available, self._size)
        if graph is not None:
            graph = graph_on_actions(graph, self._size, self._labels)[0]
            if not isinstance(offered, slice):
                graph = restricted(graph, offered.tobytes())
            graph = self._visible(graph)
        decision = super().recall(context, action)
        assert decision.context is not None
        rows, forecast = self._begin(decision.context, offered)
        self._await(graph, offered, rows, forecast, decision.action)
        return replace(decision, ticket=self._round)

    def identify(self, ticket: Ticket, action: int | None = None) -> None:
        """Give the latest decision another ticket and, if another was played, another action."""
        if self._latest is not None and action is not None and action != self._latest[3]:
            plan = self._plan(*self._latest[:3], action)
            self._oracle.expect(plan)
            self._oracle.expect(self._pending.replan(self._round, plan), undo=True)
        self._pending.rename(self._round, ticket)
        self._latest = None

    def fork(self) -> Self:
        """Return a twin that decides as this policy would, and leaves its state alone."""
        twin = super().fork()
        twin._is_fork = True
        return twin

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        graph = self._visible(graph)
        if available is EVERY and graph.self_loop_count < len(graph):
            _require_revealed(graph, self._side_observations)
        rows, forecast = self._begin(contexts[0], available)
        leader = pick_leader(forecast.means, self._tie_rng.random() if self._tie_rng else 0.0)
        # Gaps are doubted a little more as time goes on, so that a wrong leader is retried.
        widening = math.sqrt(max(1.0, math.log(self._round / self._size) / 4))
        belief = forecast.belief(leader, widening, self._rewards.ceiling)
        p = least_ratio(graph, belief, leader, self._tie_rng is not None)
        self._keep_floors(p, graph, available, forecast, leader)
        if (action := pick_action(p, self._rng.random())) < 0:
            raise InputError("the oracle's belief must be finite, with no uncertainty below 0")
        if not self._is_fork:
            self._await(graph, available, rows, forecast, _position(available, action))
        return Choices(np.array([action]), p[None], ticket=self._round)

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        actions, ticket = seen[0].nonzero()[0], choices.ticket
        if not self._side_observations:
            actions = actions[actions == choices.actions[0]]
        if (note := self._pending.note(ticket)) is None:
            leader, tide = int(self._oracle.predict(contexts).argmax()), self._oracle.tide
        else:
            leader, tide = note[1:3]
        changed = False
        if actions.size:
            rows, lag = self._oracle.rows(contexts[0], actions, tide), self._pending.lag(ticket)
            changed = self._learn(rows, actions, rewards[0][actions], leader, lag)
        if (plan := self._pending.answer(ticket, actions.size, self._round)) is not None:
            self._oracle.expect(plan, undo=True)
        if changed:
            self._oracle.clear()
        self._latest = None

    def _reindex(self, sources: Integers) -> None:
        super()._reindex(sources)
        self._rewards.reindex(sources)
        self._changes.reindex(sources)
        self._pending.reindex(sources, self._size, models=not self._oracle.joint)
        self._latest = None

    def _begin(self, context: Floats, available: Among) -> tuple[Floats, AnyForecast]:
        """Start a round, and forecast it."""
        rows = self._oracle.rows(context, available, self._oracle.tide)
        if not self._is_fork:
            for plan in self._pending.expire(self._round, self._oracle.counts):
                self._oracle.expect(plan, undo=True)
            self._oracle.meet(rows, self._pending.plans)
        forecast = self._oracle.forecast(rows, available)
        self._round += 1
        return rows, forecast

    def _keep_floors(
        self, p: Floats, graph: FeedbackGraph, among: Among, forecast: AnyForecast, leader: int
    ) -> None:
        """Keep every action in sight, at a rate that falls as the root of the rounds.

        The rate is less where looking costs many sds, and more where a rise is suspected. Rivals
        that have never paid share a floor of their own: nothing else tells them from lotteries.
        Where one action's rewards speak for the others, only that floor is worth its cost.
        """
        pace, position = 1 / math.sqrt(self._round), _position(among, leader)
        if self._oracle.separate:
            rate, count = (
                pace * math.sqrt(1 + self.restarts) / 4,
                self._oracle.counts.item(position),
            )
        elif self._rewards.discrete:
            rate, count = 0.0, 0
        else:
            return
        watch = forecast.means, leader, forecast.noise, rate, self._changes.suspicions(among)
        unpaid = self._rewards.unpaid(among, position, count)
        raise_floors(graph, p, *watch, unpaid, 1.5 * pace / self._rewards.at_highest)

    def _await(
        self,
        graph: FeedbackGraph | None,
        available: Among,
        rows: Floats,
        forecast: AnyForecast,
        action: int,
    ) -> None:
        """Note a decision, and count on what it will reveal."""
        plan = self._plan(graph, available, rows, action)
        leader = _position(available, int(forecast.means.argmax()))
        self._pending.add(self._round, (self._round, leader, self._oracle.tide, plan[1].size), plan)
        self._oracle.expect(plan)
        self._latest = graph, available, rows, action

    def _plan(
        self, graph: FeedbackGraph | None, available: Among, rows: Floats, action: int
    ) -> Plan:
        """Return the rows that playing an action may reveal, with their models and chances."""
        at = action
        if not isinstance(available, slice):
            at = min(int(available.searchsorted(action)), available.size - 1)
        shown, chances = (np.array([at]), np.ones(1)) if graph is None else revealed_by(graph, at)
        if self._oracle.joint:
            return rows[shown], np.zeros_like(shown), chances
        return rows, shown if isinstance(available, slice) else available[shown], chances

    def _learn(
        self, rows: Floats, actions: Integers, rewards: Floats, leader: int, lag: int
    ) -> bool:
        """Take in one round's rewards, and return whether they call for a restart."""
        summary = self._rewards.fence(actions, rewards, lag)
        self._oracle.scale = summary.scale or self._oracle.scale
        surprises = self._oracle.take_in(rows, actions, rewards)  # It may refuse.
        if summary.has_new_unit(self._rewards):  # The tide's prior is in that unit.
            self._oracle.refit()
        self._rewards = summary
        if summary.spoilt:  # The fit and the rewards' variance would never recover.
            self._rewards = RewardSummary(np.zeros(self._size, np.bool_), review=False)
            self._changes.alarm()
            return True
        if summary.sorted_by_delay:  # A run of low rewards then shows only their order.
            if isinstance(self._oracle, PooledRidge):
                self._oracle.tide = 0.0
            return False
        return self._changes.alarmed(actions, surprises, leader)

    def _visible(self, graph: FeedbackGraph) -> FeedbackGraph:
        return graph if self._side_observations else _self_loops(graph)


def _position(available: Among, place: int) -> int:
    return place if isinstance(available, slice) else available.item(place)


@lru_cache(maxsize=16)
def _require_revealed(graph: FeedbackGraph, side_observations: bool) -> None:
    """Refuse a graph in which the policy would try for ever to learn what it cannot."""
    found = graphopt.observability(graph)
    if found.kind == "none":
        hidden = listed(list(map(repr, found.nodes)))
        cause = "" if side_observations else " while side_observations is off"
        raise InputError(
            f"IDS needs a graph in which each action can be revealed, but nothing reveals {hidden}"
            + cause
        )


@lru_cache(maxsize=16)
def _self_loops(graph: FeedbackGraph) -> FeedbackGraph:
    loops = sparse.diags_array(graph.to_sparse().diagonal())
    return FeedbackGraph(loops, add_self_loops=False, labels=graph.labels)
