"""The online interface, and the batch form beneath it that the built-in policies share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from graphopt import FeedbackGraph, InputError

from ..arguments import choice, finite_array, flag, integer
from ..arrays import Floats, Integers, Mask
from ..oracles.batches import Names, trusting_copy
from ..oracles.oracle import Oracle, reindexed, require
from .decisions import Choices, Decision, Policy
from .inputs import (
    check_actions,
    check_rows,
    checked_available,
    checked_graph,
    checked_order,
    checked_rewards,
    checked_sources,
    named_context,
    restricted,
)
from .rows import in_each_row, leaders, one_hot, sample

__all__ = ["Choices", "Decision", "Policy"]  # Passed on, so that a policy needs one import.

Available: TypeAlias = Integers | slice  # Ascending positions, or `EVERY`.
EVERY = slice(None)
_TINY = 1e-300  # A gap that orders actions, and changes no probability.


class BatchPolicy(ABC):
    """A policy written for n rounds at once. The online interface is the case n = 1."""

    # What the first context and the latest graph showed. Earlier releases' pickles lack these.
    _names: Names = ()
    _labels: Names = ()
    _tie_rng: np.random.Generator | None = None

    def __init__(
        self, actions: int, side_observations: bool, seed: int | None, ties: str = "first"
    ) -> None:
        self._size = integer(actions, "actions")
        self._context_shape: tuple[int, ...] | None = None
        self._side_observations = flag(side_observations, "side_observations")
        self._rng = np.random.default_rng(None if seed is None else integer(seed, "seed", 0))
        if choice(ties, "ties", ("first", "random")) == "random":
            # Each use of chance has its own stream, so that no draw depends on the batch size.
            self._tie_rng = self._rng.spawn(1)[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_size" not in state:  # In version 0.1.0 every policy had an oracle, which knew it.
            self._size = state["_oracle"].actions

    def decide(
        self,
        context: ArrayLike | Mapping[Any, float],
        graph: Any,
        *,
        available: ArrayLike | None = None,
    ) -> Decision:
        """Choose an action.

        Parameters
        ----------
        context
            Finite numbers, in the shape that the oracle takes. A mapping, Series, frame or named
            tuple is put in the order of the first such context's names.
        graph
            This round's feedback graph, whose nodes are the actions in order. Pass the same
            ``FeedbackGraph`` again where you can: any other form is validated, and its LP solved,
            on every call.
        available
            The positions of the actions on offer, or a mask. The round is played on the graph
            among them, and the others have probability 0.
        """
        values, names = named_context(context, self._names)
        graph, labels = checked_graph(graph, self._size), self._labels
        if graph.labels is not labels:
            labels = checked_order(graph.labels, labels)
        if values.ndim == 2:
            check_rows(context, graph.labels)
        values = self._shaped(values)
        if available is None:
            choices = self._choose(values[None], graph, EVERY)
        else:
            choices = self._choose_among(values[None], graph, available)
        if labels is not self._labels and labels != self._labels:  # A function names them late.
            check_actions(self._action_names(), labels)
        self._context_shape, self._names, self._labels = values.shape, names, labels
        action = int(choices.actions[0])
        if choices.distributions is None:
            return Decision(action, context=values)
        distribution = choices.distributions[0]
        chances = None if choices.chances is None else choices.chances[0]
        probability = float(distribution[action])
        return Decision(action, probability, distribution, values, chances, choices.ticket)

    def learn(self, decision: Decision, rewards: Mapping[int, float]) -> None:
        """Take in the rewards that a decision revealed, as ``{action: reward}``.

        Feedback may come late, out of order, in parts or never. A refused call changes nothing.
        """
        if not isinstance(decision, Decision) or decision.context is None:
            raise InputError(f"decision must be what decide returned, not {decision!r:.60}")
        action = decision.action
        if not (type(action) is int and 0 <= action < self._size):
            action = integer(action, "the decision's action", 0, self._size - 1)
        context = self._shaped(named_context(decision.context, self._names)[0])
        values, seen = checked_rewards(rewards, self._size)
        choices = Choices(np.array([action]), None, ticket=decision.ticket)
        if decision.chances is not None:
            choices = choices._replace(chances=finite_array(decision.chances, "chances")[None])
        self._observe(context[None], choices, values[None], seen[None])

    def recall(self, context: ArrayLike | Mapping[Any, float], action: int) -> Decision:
        """Count a round that was decided elsewhere, and return a decision to `learn` from.

        A schedule of exploration moves on as if `decide` had chosen ``action``.
        """
        values, names = named_context(context, self._names)
        values = self._shaped(values)
        action = integer(action, "action", 0, self._size - 1)
        self._advance(values[None])
        self._context_shape, self._names = values.shape, names
        return Decision(action, context=values)

    def reindex(self, sources: Sequence[int | None]) -> None:
        """Add, remove or reorder actions, and keep what was learnt.

        Action ``i`` becomes the one that was at ``sources[i]``, or a new one where that is
        ``None``. Pending decisions still hold the old positions.
        """
        checked = checked_sources(sources, self._size)
        self._reindex(checked)
        self._size, self._labels = checked.size, ()

    @abstractmethod
    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Available) -> Choices:
        """Decide at most ``_batch_limit()`` rounds, among the available actions alone.

        ``graph`` and the result have only those, and count positions among them.
        """

    @abstractmethod
    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        """Learn from n rounds. ``rewards`` may hold some that were not seen: see `_usable`."""

    def _batch_limit(self) -> int:
        """How many of the coming decisions do not depend on each other's feedback."""
        return 1

    def _advance(self, contexts: Floats) -> None:  # noqa: B027
        """Move the schedule on, if there is one, by rounds that were decided elsewhere."""

    def _reindex(self, sources: Integers) -> None:  # noqa: B027
        """Carry over what is kept for each action, if anything. A source of -1 is a new action."""

    def _action_names(self) -> Names | None:
        return None

    def _choose_among(self, contexts: Floats, graph: FeedbackGraph, given: ArrayLike) -> Choices:
        available = checked_available(given, self._size)
        choices = self._choose(contexts, restricted(graph, available.tobytes()), available)

        def spread(rows: Floats | None) -> Floats | None:
            if rows is None:
                return None
            whole = np.zeros((len(rows), self._size))
            whole[:, available] = rows
            return whole

        actions, chances = available[choices.actions], spread(choices.chances)
        distributions = spread(choices.distributions)
        return Choices(actions, distributions, chances=chances, ticket=choices.ticket)

    def _usable(self, choices: Choices, rewards: Floats, seen: Mask) -> tuple[Floats, Mask]:
        """Blank out the rewards that the policy did not see, or has chosen to ignore."""
        if not self._side_observations:
            seen = seen & one_hot(choices.actions, self._size)
        return rewards * seen, seen

    def _draw(self, distributions: Floats) -> Integers:
        return sample(self._rng, distributions)

    def _best(self, scores: Floats) -> Integers:
        """Return each row's best action."""
        if self._tie_rng is None:
            best: Integers = scores.argmax(axis=1)
            return best
        return sample(self._tie_rng, leaders(scores))

    def _play_best(self, scores: Floats) -> Choices:
        """Play each row's best action. Random ties share the probability."""
        actions = self._best(scores)
        if self._tie_rng is None:
            return Choices(actions, one_hot(actions, scores.shape[1]).astype(np.float64))
        tied = leaders(scores)
        return Choices(actions, tied / tied.sum(axis=1, keepdims=True))

    def _gaps(self, rewards: Floats, best: Integers) -> Floats:
        """Return each row's gaps to its best action, which is the first with a gap of 0."""
        at_best = in_each_row(best)
        gaps: Floats = rewards[at_best][..., None] - rewards
        if self._tie_rng is not None:
            gaps += _TINY
            gaps[at_best] = 0.0
        return gaps

    def _shaped(self, context: Floats) -> Floats:
        if self._context_shape in (None, context.shape):
            return context
        if context.shape == (1, *(self._context_shape or ())):  # One row of a frame.
            return np.asarray(context[0])
        raise InputError(
            f"context has shape {context.shape}, but the oracle takes {self._context_shape}"
        )


class OraclePolicy(BatchPolicy):
    """A policy that learns through its own copy of a regression oracle."""

    def __init__(
        self, oracle: Oracle, side_observations: bool, seed: int | None, ties: str = "first"
    ) -> None:
        require(oracle, Oracle, "oracle must be an oracle such as Ridge(...)")
        super().__init__(oracle.actions, side_observations, seed, ties)
        self._oracle = trusting_copy(oracle)
        require(self._oracle, Oracle, "the oracle's copy() must return an oracle")
        self._names = tuple(getattr(oracle, "feature_names", None) or ())
        shape = oracle.context_shape
        self._context_shape = None if shape is None else tuple(np.atleast_1d(shape).tolist())

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        self._oracle.update(contexts, *self._usable(choices, rewards, seen))

    def _reindex(self, sources: Integers) -> None:
        self._oracle = reindexed(self._oracle, sources)
        self._context_shape = self._oracle.context_shape or self._context_shape  # K x d may change.

    def _action_names(self) -> Names | None:
        return getattr(self._oracle, "action_names", None)

    def _offered(self, scores: Floats, contexts: Floats, available: Available) -> Floats:
        """Return the available actions' scores, and refuse any that are not n x K numbers."""
        scores = np.asarray(scores, np.float64)
        if scores.shape != (len(contexts), self._size):
            raise InputError(
                f"the oracle returned shape {scores.shape} for {len(contexts)} stacked contexts; "
                f"it must return {(len(contexts), self._size)}"
            )
        if math.isnan(np.vdot(scores, scores)):
            raise InputError("the oracle returned NaN, so no action is best")
        return scores if available is EVERY else scores[:, available]


class BatchForm(NamedTuple):
    """A policy's steps for n rounds at once, which trust their input."""

    limit: Callable[[], int]
    choose: Callable[[Floats, FeedbackGraph, Available], Choices]
    observe: Callable[[Floats, Choices, Floats, Mask], None]


def batch_form(policy: object) -> BatchForm | None:
    """Return None for a policy of the user's own, or a subclass with its own decide or learn."""
    if isinstance(policy, BatchPolicy):
        kind = type(policy)
        if kind.decide is BatchPolicy.decide and kind.learn is BatchPolicy.learn:
            return BatchForm(policy._batch_limit, policy._choose, policy._observe)
    return None


def context_names(policy: object) -> Names:
    """Return the names in whose order a built-in policy puts a context, if it has any yet."""
    return policy._names if isinstance(policy, BatchPolicy) else ()
