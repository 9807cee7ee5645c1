"""The loop of deciding, revealing and learning, in the largest batches that change nothing."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from graphopt import FeedbackGraph, InputError

from ..arguments import integer
from ..arrays import Floats, Integers, Mask
from ..policies.inputs import matrix_of
from ..policies.policy import EVERY, Available, Choices, Decision, batch_form

TRACES = ("candidates", "exploration_set", "gamma")


class Game:
    """One policy at play. ``seconds`` is the time spent in it so far."""

    def __init__(self, policy: object, steady: bool, edge_rng: np.random.Generator) -> None:
        self._player = batch_form(policy) or _Online(policy)
        self._steady = steady  # Whether every round has the same graph.
        self._edge_rng = edge_rng
        self.seconds = 0.0

    def play(
        self, contexts: Floats, rewards: Floats, graphs: Iterator[FeedbackGraph]
    ) -> tuple[Integers, Floats]:
        """Return each round's action, and a row for each trace."""
        size, start = len(contexts), 0
        played, traces = np.empty(size, dtype=np.intp), np.empty((len(TRACES), size))
        while start < size:
            batch = slice(start, start + (self._limit(size - start) if self._steady else 1))
            choices = self._step(contexts[batch], rewards[batch], next(graphs))
            played[batch], _, traces[0, batch], traces[1, batch], traces[2, batch], _ = choices
            start = batch.stop
        return played, traces

    def _limit(self, left: int) -> int:
        began = time.perf_counter()  # A policy may refit here, at the start of an epoch.
        limit = self._player.limit()
        self.seconds += time.perf_counter() - began
        return min(limit, left)

    def _step(self, contexts: Floats, rewards: Floats, graph: FeedbackGraph) -> Choices:
        began = time.perf_counter()
        choices = self._player.choose(contexts, graph, EVERY)
        decided = time.perf_counter()
        chances = _rows(graph, choices.actions)
        seen = chances > (0.0 if graph.binary else self._edge_rng.random(chances.shape))
        revealed = time.perf_counter()
        self._player.observe(contexts, choices, rewards, seen)
        self.seconds += (decided - began) + (time.perf_counter() - revealed)
        return choices


def _rows(graph: FeedbackGraph, actions: Integers) -> Floats:
    """Return each action's chance of revealing every other."""
    matrix = matrix_of(graph)
    if isinstance(matrix, np.ndarray):
        return matrix.take(actions, axis=0)
    rows = np.zeros((len(actions), len(graph)))
    for row, action in zip(rows, actions, strict=True):
        edges = slice(matrix.indptr[action], matrix.indptr[action + 1])
        row[matrix.indices[edges]] = matrix.data[edges]
    return rows


def is_uninformed(policy: object) -> bool:
    """Whether a policy must decide without the round's graph."""
    return getattr(policy, "sees_graph", None) in ("after", "never")


class _Online:
    """Drives a policy through ``decide`` and ``learn``, a round at a time."""

    _pending: tuple[Decision, FeedbackGraph]

    def __init__(self, policy: Any) -> None:
        if not (hasattr(policy, "decide") and hasattr(policy, "learn")):
            raise InputError(f"a policy needs decide and learn, which {policy!r:.60} lacks")
        self._policy, self._uninformed = policy, is_uninformed(policy)

    def limit(self) -> int:
        return 1

    def choose(self, contexts: Floats, graph: FeedbackGraph, available: Available) -> Choices:
        decision = self._policy.decide(contexts[0].copy(), None if self._uninformed else graph)
        self._pending = decision, graph
        if not hasattr(decision, "action"):
            raise InputError(f"decide must return Decision(action), not {decision!r:.60}")
        action = integer(decision.action, "decide().action", 0, len(graph) - 1)
        return Choices(np.array([action]), None)

    def observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        decision, graph = self._pending
        shown = seen[0].nonzero()[0]
        feedback = dict(zip(shown.tolist(), rewards[0, shown].tolist(), strict=True))
        if self._uninformed and self._policy.sees_graph == "after":
            self._policy.learn(decision, feedback, graph)
        else:
            self._policy.learn(decision, feedback)
