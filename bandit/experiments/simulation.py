"""One run: a fresh policy against one draw of a scenario."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from graphopt import FeedbackGraph, InputError
from graphopt.core.array_checks import finite_array

from ..arrays import Floats, Integers
from ..environments.environment import Environment, GraphRounds, Instance, Rounds
from .game import TRACES, Game
from .graphs import GraphSource, Matcher
from .kinds import PolicyRecipe
from .schema import Distortion, Feedback

REGRETS = ("per-round", "best-fixed")
# Rounds are drawn in blocks, whatever the policy, so that all face the same draws.
_BLOCK = 1024
_BLOCK_REWARDS = 2000 * _BLOCK  # With more actions than 2,000, a block has fewer rounds.
_REHEARSAL = 4  # Rounds that are enough to meet a policy's objections and compile its kernels.
_VARIED_REHEARSAL = 64  # The same where the environment draws the graphs, which may differ in kind.


@dataclass(frozen=True)
class Scenario:
    """An environment, its feedback graphs unless it draws its own, and one of `REGRETS`."""

    name: str
    environment: Environment
    graphs: GraphSource | None
    regret: str
    feedback: Feedback
    distortion: Distortion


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
    return _Run(scenario, recipe, horizon, seed).play(rounds or horizon)


def rehearse(scenario: Scenario, recipe: PolicyRecipe, horizon: int) -> None:
    """Play a few rounds, so that a policy that cannot take the graph or the rewards says so now."""
    run = _Run(scenario, recipe, horizon, np.random.SeedSequence(0))
    run.play(min(horizon, _REHEARSAL if scenario.graphs else _VARIED_REHEARSAL))
    if (limits := getattr(run.policy, "reward_limits", None)) is None:
        return
    environment = scenario.environment
    instance = environment.instance(np.random.default_rng(0))
    extremes = list(getattr(environment, "reward_limits", ()))
    for n in _block_sizes(instance, environment.actions, min(horizon, _BLOCK)):
        rewards = _checked_rounds(instance, n, environment.actions).rewards
        extremes += rewards.min(), rewards.max()
        if react := getattr(instance, "react", None):
            react(len(extremes) // 2 % environment.actions)
    shift = scenario.distortion.reward_shift
    shifted = [extreme + shift for extreme in extremes]
    always = scenario.distortion.first_round == 1 and scenario.distortion.last_round >= horizon
    extremes = shifted if always else extremes + shifted
    if min(extremes) < limits[0] or max(extremes) > limits[1]:
        raise InputError(
            f"it takes rewards from {limits[0]:g} to {limits[1]:g}, but these run from "
            f"{min(extremes):g} to {max(extremes):g}; set its reward_range, or use another policy"
        )


class _Run:
    """A draw of the problem, and the policy that is built once its first graph is known."""

    policy: Any

    def __init__(
        self, scenario: Scenario, recipe: PolicyRecipe, horizon: int, seed: np.random.SeedSequence
    ) -> None:
        problem, graphs, edges, policy_seed, losses = seed.generate_state(5, np.uint64).tolist()
        # Drawing K rewards a round is a third of a run's time, and SFC64 is the fastest generator.
        problem_rng, graph_rng, self._edge_rng, self._loss_rng = (
            np.random.Generator(np.random.SFC64(s)) for s in (problem, graphs, edges, losses)
        )
        self._scenario, self._recipe, self._horizon = scenario, recipe, horizon
        self._seed = policy_seed % 2**32  # Every library accepts 32 bits.
        self._actions = scenario.environment.actions
        self._instance = scenario.environment.instance(problem_rng)
        self._graphs = scenario.graphs and scenario.graphs.stream(graph_rng)
        self._matcher = Matcher(self._actions, getattr(scenario.environment, "labels", None))
        self._totals = np.zeros(self._actions)  # Each action's mean rewards so far.

    def play(self, rounds: int) -> Outcome:
        marks, start, game = checkpoints(rounds), 0, None
        sums = np.zeros((1 + len(TRACES), marks.size))
        for n in _block_sizes(self._instance, self._actions, rounds):
            block = _checked_rounds(self._instance, n, self._actions)
            graphs = self._graphs or self._drawn_graphs(block)
            if game is None:
                first = next(graphs)
                game, graphs = self._begin(first), chain([first], graphs)
            played, traces = game.play(*_shown(block, start, self._scenario.distortion), graphs)
            if react := getattr(self._instance, "react", None):
                react(int(played[0]))
            windows = marks.searchsorted(np.arange(start, start := start + n), side="right")
            series = self._regrets(block.means, played), *traces
            sums += [np.bincount(windows, row, marks.size) for row in series]
        assert game is not None
        return Outcome(sums[0].cumsum(), sums[1:] / np.diff(marks, prepend=0), game.seconds)

    def _begin(self, graph: FeedbackGraph) -> Game:
        self.policy = self._recipe(self._instance, self._actions, self._horizon, self._seed, graph)
        source = self._scenario.graphs
        steady = source is not None and not source.redraw
        return Game(self.policy, steady, self._scenario.feedback, self._edge_rng, self._loss_rng)

    def _drawn_graphs(self, block: GraphRounds) -> Iterator[FeedbackGraph]:
        if not (hasattr(block.graphs, "__len__") and len(block.graphs) == len(block.means)):
            raise InputError(
                f"the environment draws graphs, so its draw({len(block.means)}) must return "
                "GraphRounds, with a graph for each round"
            )
        return map(self._matcher.matched, block.graphs)

    def _regrets(self, means: Floats, played: Integers) -> Floats:
        """Return what each round adds to the regret."""
        rows = np.arange(len(means))
        if self._scenario.regret == "per-round":
            best = means[rows, means.argmax(axis=1)]
        else:
            totals = self._totals + means.cumsum(axis=0)
            best = np.diff(totals.max(axis=1), prepend=self._totals.max())
            self._totals = totals[-1]
        regrets: Floats = best - means[rows, played]
        return regrets


def _shown(block: GraphRounds, start: int, distortion: Distortion) -> tuple[Floats, Floats]:
    """Return the contexts and rewards that the policy gets in the rounds after ``start``."""
    if distortion == Distortion():
        return block.contexts, block.rewards
    scale, dimension = distortion.context_scale, block.contexts.shape[1]
    if isinstance(scale, tuple) and len(scale) != dimension:
        raise InputError(f"context_scale has {len(scale)} numbers, but a context has {dimension}")
    rounds = start + 1 + np.arange(len(block.means))[:, None]
    within = (distortion.first_round <= rounds) & (rounds <= distortion.last_round)
    return (
        block.contexts * np.where(within, scale, 1.0),
        block.rewards + np.where(within, distortion.reward_shift, 0.0),
    )


def _block_sizes(instance: Instance, actions: int, rounds: int) -> Iterator[int]:
    size = 1 if getattr(instance, "react", None) else min(_BLOCK, _BLOCK_REWARDS // actions)
    return (min(size, rounds - start) for start in range(0, rounds, size))


def _checked_rounds(instance: Instance, n: int, actions: int) -> GraphRounds:
    parts: list[Any] = [*instance.draw(n)]
    named = zip(parts, Rounds._fields, strict=False)
    arrays = [finite_array(values, f"the environment's {name}") for values, name in named]
    shapes = [array.shape for array in arrays]
    wanted = [(n, instance.dimension), (n, actions), (n, actions)]
    if shapes != wanted:
        raise InputError(f"the environment's draw({n}) has shapes {shapes}, not {wanted}")
    return GraphRounds(arrays[0], arrays[1], arrays[2], parts[3] if len(parts) > 3 else ())
