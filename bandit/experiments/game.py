"""The loop of deciding, revealing and learning, in the largest batches that change nothing."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.compiled.events import seconds_waited
from graphopt.core.scalars import integer

from ..arrays import EVERY, Floats, Integers, Mask
from ..policies.decisions import Choices
from ..policies.inputs import matrix_of
from ..policies.policy import batch_form
from .schema import Feedback

TRACES = ("candidates", "exploration_set", "gamma")
# Tells a policy of the rewards of some decisions, and of which were seen. Both are n x K.
_Learn: TypeAlias = Callable[[Floats, Mask], None]


class Game:
    """One policy at play. ``seconds`` is the time spent in it so far.

    ``steady`` says whether every round has the same graph.
    """

    def __init__(
        self,
        policy: Any,
        steady: bool,
        feedback: Feedback,
        edge_rng: np.random.Generator,
        loss_rng: np.random.Generator,
    ) -> None:
        if not (hasattr(policy, "decide") and hasattr(policy, "learn")):
            raise InputError(f"a policy needs decide and learn, which {policy!r:.60} lacks")
        self._policy, self._batch_form = policy, batch_form(policy)
        self._steady, self._feedback, self._prompt = steady, feedback, feedback == Feedback()
        self._edge_rng, self._loss_rng = edge_rng, loss_rng
        self._round = 0
        self._waiting: deque[tuple[int, Callable[[], None]]] = deque()  # By the round when due.
        self.seconds = 0.0

    def play(
        self, contexts: Floats, rewards: Floats, graphs: Iterator[FeedbackGraph]
    ) -> tuple[Integers, Floats]:
        """Return each round's action, and a row for each trace."""
        size, start = len(contexts), 0
        played, traces = np.empty(size, dtype=np.intp), np.empty((len(TRACES), size))
        while start < size:
            batch = slice(start, start + self._limit(size - start))
            choices = self._step(contexts[batch], rewards[batch], next(graphs))
            played[batch] = choices.actions
            traces[0, batch] = choices.candidates
            traces[1, batch] = choices.exploration_set
            traces[2, batch] = choices.gamma
            start = batch.stop
        return played, traces

    def _limit(self, left: int) -> int:
        """Return how many rounds can be played at once."""
        if self._batch_form is None or not (self._steady and self._prompt):
            return 1
        began = _clock()  # A policy may refit here, at the start of an epoch.
        limit = self._batch_form.limit()
        self.seconds += _clock() - began
        return min(limit, left)

    def _step(self, contexts: Floats, rewards: Floats, graph: FeedbackGraph) -> Choices:
        began = _clock()
        choices, learn = self._decide(contexts, graph)
        decided = _clock()
        chances = _rows(graph, choices.actions)
        seen = chances > (0.0 if graph.binary else self._edge_rng.random(chances.shape))
        revealed = _clock()
        if self._prompt:
            learn(rewards, seen)
        else:
            self._deliver_when_due(partial(learn, rewards, seen))
        self.seconds += (decided - began) + (_clock() - revealed)
        return choices

    def _decide(self, contexts: Floats, graph: FeedbackGraph) -> tuple[Choices, _Learn]:
        if self._batch_form is None:
            return _decide_online(self._policy, contexts[0], graph)
        choices = self._batch_form.choose(contexts, graph, EVERY)
        return choices, partial(self._batch_form.observe, contexts, choices)

    def _deliver_when_due(self, deliver: Callable[[], None]) -> None:
        """Queue this round's feedback unless it is lost, and deliver what is due, oldest first."""
        self._round += 1
        if self._loss_rng.random() >= self._feedback.lost:
            self._waiting.append((self._round + self._feedback.delay, deliver))
        if self._round % self._feedback.batch == 0:
            while self._waiting and self._waiting[0][0] <= self._round:
                self._waiting.popleft()[1]()


def _clock() -> float:
    """Return seconds, on a clock that stands still while a kernel is compiled."""
    return perf_counter() - seconds_waited()


def is_uninformed(policy: object) -> bool:
    """Whether a policy must decide without the round's graph."""
    return getattr(policy, "sees_graph", None) in ("after", "never")


def _decide_online(policy: Any, context: Floats, graph: FeedbackGraph) -> tuple[Choices, _Learn]:
    """Play one round through ``decide`` and ``learn``."""
    decision = policy.decide(context.copy(), None if is_uninformed(policy) else graph)
    if not hasattr(decision, "action"):
        raise InputError(f"decide must return Decision(action), not {decision!r:.60}")
    action = integer(decision.action, "decide().action", 0, len(graph) - 1)

    def learn(rewards: Floats, seen: Mask) -> None:
        shown = seen[0].nonzero()[0]
        feedback = dict(zip(shown.tolist(), rewards[0, shown].tolist(), strict=True))
        if getattr(policy, "sees_graph", None) == "after":
            policy.learn(decision, feedback, graph)
        else:
            policy.learn(decision, feedback)

    return Choices(np.array([action]), None), learn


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
