"""One run: a fresh policy against one draw of a scenario."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeGuard

import numpy as np

from graphopt import FeedbackGraph, InputError

from .arguments import finite_array, integer
from .arrays import Floats, Integers, Mask
from .environment import Environment, Instance, Rounds
from .graphs import GraphSource
from .kinds import PolicyRecipe
from .policy import EVERY, Available, BatchPolicy, Choices, Decision, Policy

TRACES = ("candidates", "exploration_set", "gamma")
_BLOCK = 1024  # Rounds drawn at a time, whatever the policy, so that all face the same draws.


@dataclass(frozen=True)
class Scenario:
    """An environment and its feedback graphs."""

    name: str
    environment: Environment
    graphs: GraphSource


class Outcome(NamedTuple):
    """Regret at each checkpoint, the traces' means since the last one, and the policy's time."""

    regret: Floats
    traces: Floats
    seconds: float


def checkpoints(horizon: int) -> Integers:
    """Return the rounds at which a run is recorded: dense at first, and then evenly spaced."""
    rounds = np.r_[np.geomspace(1, horizon, 32), np.linspace(1, horizon, 64)]
    return np.unique(rounds.round().astype(np.intp))


def simulate(
    scenario: Scenario,
    recipe: PolicyRecipe,
    horizon: int,
    seed: np.random.SeedSequence,
    rounds: int | None = None,
) -> Outcome:
    """Play the first ``rounds`` of a run, or all of it. Memory does not grow with the horizon."""
    *streams, policy_seed = seed.generate_state(4, np.uint64).tolist()
    # Drawing K rewards a round is a third of a run's time, and SFC64 is the fastest generator.
    problem_rng, graph_rng, edge_rng = (np.random.Generator(np.random.SFC64(s)) for s in streams)
    actions, rounds = scenario.environment.actions, rounds or horizon
    instance = scenario.environment.instance(problem_rng)
    # The seed is cut to 32 bits, which every library accepts.
    policy = recipe(instance, actions, horizon, policy_seed % 2**32)
    game = _Game(policy, scenario.graphs, graph_rng, edge_rng)

    marks = checkpoints(rounds)
    totals = np.zeros((1 + len(TRACES), marks.size))
    for start in range(0, rounds, _BLOCK):
        block = _checked_rounds(instance, min(_BLOCK, rounds - start), actions)
        series = game.play(block)
        windows = marks.searchsorted(np.arange(start, start + series.shape[1]), side="right")
        totals += [np.bincount(windows, row, marks.size) for row in series]
    return Outcome(totals[0].cumsum(), totals[1:] / np.diff(marks, prepend=0), game.seconds)


class _Game:
    """The loop of deciding, revealing and learning, in the largest batches that change nothing."""

    def __init__(
        self,
        policy: Policy,
        source: GraphSource,
        graph_rng: np.random.Generator,
        edge_rng: np.random.Generator,
    ) -> None:
        self._player = policy if _takes_batches(policy) else _Online(policy)
        self._graphs: Iterator[tuple[FeedbackGraph, Floats]] = source.stream(graph_rng)
        self._redraw = source.redraw
        self._edge_rng = edge_rng
        self.seconds = 0.0

    def play(self, block: Rounds) -> Floats:
        """Return the regret and the traces of each round, as rows."""
        size = len(block.contexts)
        played = np.empty(size, dtype=np.intp)
        series = np.empty((1 + len(TRACES), size))
        start = 0
        while start < size:
            batch = slice(start, start + (1 if self._redraw else self._limit(size - start)))
            choices = self._step(block.contexts[batch], block.rewards[batch])
            played[batch], _, series[1, batch], series[2, batch], series[3, batch], _ = choices
            start = batch.stop
        rows = np.arange(size)
        series[0] = block.means[rows, block.means.argmax(axis=1)] - block.means[rows, played]
        return series

    def _limit(self, left: int) -> int:
        began = time.perf_counter()  # A policy may refit here, at the start of an epoch.
        limit = self._player._batch_limit()
        self.seconds += time.perf_counter() - began
        return min(limit, left)

    def _step(self, contexts: Floats, rewards: Floats) -> Choices:
        graph, matrix = next(self._graphs)
        began = time.perf_counter()
        choices = self._player._choose(contexts, graph, EVERY)
        decided = time.perf_counter()
        chances = matrix.take(choices.actions, axis=0)
        seen = chances > (0.0 if graph.binary else self._edge_rng.random(chances.shape))
        revealed = time.perf_counter()
        self._player._observe(contexts, choices, rewards, seen)
        self.seconds += (decided - began) + (time.perf_counter() - revealed)
        return choices


class _Online:
    """Drives a policy through ``decide`` and ``learn``, a round at a time."""

    _decision: Decision

    def __init__(self, policy: Policy) -> None:
        if not (hasattr(policy, "decide") and hasattr(policy, "learn")):
            raise InputError(f"a policy needs decide and learn, which {policy!r:.60} lacks")
        self._policy = policy

    def _batch_limit(self) -> int:
        return 1

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Available) -> Choices:
        self._decision = self._policy.decide(contexts[0].copy(), graph)
        action = getattr(self._decision, "action", None)
        return Choices(np.array([integer(action, "decide().action", 0, len(graph) - 1)]), None)

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        shown = seen[0].nonzero()[0]
        feedback = dict(zip(shown.tolist(), rewards[0, shown].tolist(), strict=True))
        self._policy.learn(self._decision, feedback)


def _takes_batches(policy: object) -> TypeGuard[BatchPolicy]:
    """A user's subclass that overrides the online interface must be played through it."""
    return all(
        getattr(type(policy), name, None) is getattr(BatchPolicy, name)
        for name in ("decide", "learn")
    )


def _checked_rounds(instance: Instance, n: int, actions: int) -> Rounds:
    drawn = zip(instance.draw(n), Rounds._fields, strict=True)
    block = Rounds(*(finite_array(v, f"the environment's {name}") for v, name in drawn))
    shapes = [part.shape for part in block]
    wanted = [(n, instance.dimension), (n, actions), (n, actions)]
    if shapes != wanted:
        raise InputError(f"the environment's draw({n}) has shapes {shapes}, not {wanted}")
    return block
