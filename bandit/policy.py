"""The online interface, and the batch form beneath it that the built-in policies share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from graphopt import FeedbackGraph, InputError

from .arguments import finite_array, flag, integer, real
from .arrays import Floats, Integers, Mask
from .oracle import Oracle

_PLAIN_NUMBERS = (float, int, np.bool_)
_MAX_REWARD = 1e100  # Squared errors stay finite, so one wild reward cannot leave NaN in a fit.


@dataclass(frozen=True, eq=False, slots=True)
class Decision:
    """One choice, with all that a policy needs to learn from it later.

    Attributes
    ----------
    action
        The position of the action to play.
    probability, distribution
        The chance of that action and of every action, or ``None`` if the policy has none.
    context
        A copy of the context in which the choice was made.
    """

    action: int
    probability: float | None = None
    distribution: Floats | None = field(default=None, repr=False)
    context: Floats | None = field(default=None, repr=False)


class Policy(Protocol):
    """What the simulator needs of a policy of your own."""

    def decide(self, context: Floats, graph: FeedbackGraph) -> Decision:
        """Choose an action."""

    def learn(self, decision: Decision, rewards: Mapping[int, float]) -> None:
        """Take in the rewards that a decision revealed, by action."""


class Choices(NamedTuple):
    """The decisions of n rounds, and the traces that the policy has (one number, or n)."""

    actions: Integers
    distributions: Floats | None
    candidates: Integers | float = math.nan
    exploration_set: Integers | float = math.nan
    gamma: Floats | float = math.nan


class BatchPolicy(ABC):
    """A policy written for n rounds at once. The online interface is the case n = 1."""

    def __init__(self, oracle: Oracle, side_observations: bool, seed: int | None) -> None:
        require(oracle, Oracle, "oracle must be an oracle such as Ridge(...)")
        self._oracle = oracle.copy()
        self._context_shape = oracle.context_shape
        self._side_observations = flag(side_observations, "side_observations")
        self._rng = np.random.default_rng(None if seed is None else integer(seed, "seed", 0))

    def decide(self, context: ArrayLike, graph: Any) -> Decision:
        """Choose an action.

        Parameters
        ----------
        context
            An array of finite numbers, in the shape that the oracle takes.
        graph
            This round's feedback graph. Pass the same ``FeedbackGraph`` again where you can:
            any other form is validated, and its LP solved, on every call.
        """
        checked = self._checked_context(context)
        choices = self._choose(checked[None], self._checked_graph(graph))
        self._context_shape = checked.shape
        action = int(choices.actions[0])
        if choices.distributions is None:
            return Decision(action, context=checked)
        distribution = choices.distributions[0]
        return Decision(action, float(distribution[action]), distribution, checked)

    def learn(self, decision: Decision, rewards: Mapping[int, float]) -> None:
        """Take in the rewards that a decision revealed, as ``{action: reward}``.

        Feedback may come late, out of order, in parts or never. A refused call changes nothing.
        """
        if not isinstance(decision, Decision) or decision.context is None:
            raise InputError(f"decision must be what decide returned, not {decision!r:.60}")
        context = self._checked_context(decision.context)
        values, seen = self._checked_rewards(rewards)
        self._observe(context[None], np.array([decision.action]), values[None], seen[None])

    @abstractmethod
    def _choose(self, contexts: Floats, graph: FeedbackGraph) -> Choices:
        """Decide at most ``_batch_limit()`` rounds."""

    def _batch_limit(self) -> int:
        """How many of the coming decisions do not depend on each other's feedback."""
        return 1

    def _observe(self, contexts: Floats, actions: Integers, rewards: Floats, seen: Mask) -> None:
        self._oracle.update(contexts, *self._usable(actions, rewards, seen))

    def _usable(self, actions: Integers, rewards: Floats, seen: Mask) -> tuple[Floats, Mask]:
        """Blank out the rewards that the policy did not see, or has chosen to ignore."""
        if not self._side_observations:
            played = np.zeros_like(seen)
            played[np.arange(len(actions)), actions] = True
            seen = seen & played
        return rewards * seen, seen

    def _draw(self, distributions: Floats) -> Integers:
        """Sample each row by inversion. An action of probability 0 is never drawn."""
        mass = distributions.cumsum(axis=1)
        actions: Integers = (mass > self._rng.random((len(mass), 1)) * mass[:, -1:]).argmax(axis=1)
        return actions

    def _checked_context(self, context: ArrayLike) -> Floats:
        array = finite_array(context, "context")
        if self._context_shape not in (None, array.shape):
            raise InputError(
                f"context has shape {array.shape}, but the oracle takes {self._context_shape}"
            )
        return array

    def _checked_graph(self, graph: Any) -> FeedbackGraph:
        checked = graph if isinstance(graph, FeedbackGraph) else FeedbackGraph(graph)
        if len(checked) != self._oracle.actions:
            raise InputError(
                f"graph has {len(checked)} nodes, but there are {self._oracle.actions} actions"
            )
        return checked

    def _checked_rewards(self, rewards: Mapping[int, float]) -> tuple[Floats, Mask]:
        if not hasattr(rewards, "items"):
            raise InputError(f"rewards must be like {{action: reward}}, not {rewards!r:.60}")
        size = self._oracle.actions
        values, seen = np.zeros(size), np.zeros(size, dtype=np.bool_)
        for action, reward in rewards.items():
            # The common case skips the full checks, which would take most of a call's time.
            if not (type(action) is int and 0 <= action < size):
                action = integer(action, "an action in rewards", 0, size - 1)
            if not (isinstance(reward, _PLAIN_NUMBERS) and -_MAX_REWARD <= reward <= _MAX_REWARD):
                reward = real(reward, f"the reward of action {action}", -_MAX_REWARD, _MAX_REWARD)
            values[action], seen[action] = reward, True
        return values, seen


def require(oracle: object, protocol: type, need: str) -> None:
    """Refuse an oracle that lacks a protocol's methods."""
    if not isinstance(oracle, protocol):
        raise InputError(f"{need}, not {type(oracle).__name__}")


def play_best(scores: Floats) -> tuple[Integers, Floats]:
    """Return each row's best action, and the distributions that play those for certain."""
    actions = scores.argmax(axis=1)
    distributions = np.zeros(scores.shape)
    distributions[np.arange(len(actions)), actions] = 1.0
    return actions, distributions


def gaps_to_best(rewards: Floats) -> tuple[Floats, Integers]:
    """Return each row's gaps, and its best action."""
    best = rewards.argmax(axis=1)
    return rewards[np.arange(len(best)), best, None] - rewards, best
