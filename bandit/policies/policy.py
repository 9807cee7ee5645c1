"""The online interface, and the batch form beneath it that the built-in policies share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from graphopt import FeedbackGraph, InputError
from graphopt.core.array_checks import finite_array
from graphopt.core.names import Names, are_numbered
from graphopt.core.scalars import choice, flag, integer

from ..arguments import checked_sources
from ..arrays import EVERY, Among, Floats, Integers, Mask
from .decisions import Choices, Decision
from .inputs import (
    check_action_names,
    checked_available,
    checked_rewards,
    graph_on_actions,
    named_context,
    restricted,
)
from .rows import in_each_row, leaders, one_hot, sample

_TINY = 1e-300  # A gap that orders actions, and changes no probability.


class BatchPolicy(ABC):
    """A policy written for n rounds at once. The online interface is the case n = 1.

    Attributes
    ----------
    seeded
        Whether it was given a seed.
    weights_rewards
        Whether it divides each reward by the decision's chance of seeing it.
    """

    weights_rewards = False

    def __init__(self, actions: int, side_observations: bool, seed: int | None, ties: str) -> None:
        self._size = integer(actions, "actions")
        self._context_shape: tuple[int, ...] | None = None
        self._names: Names = ()  # Of the features, from the first context that had any.
        self._labels: Names = ()  # Of the actions, from the first graph that had any.
        self.seeded = seed is not None
        self._tie_rng: np.random.Generator | None = None
        self._side_observations = flag(side_observations, "side_observations")
        self._rng = np.random.default_rng(None if seed is None else integer(seed, "seed", 0))
        if choice(ties, "ties", ("first", "random")) == "random":
            # Each use of chance has its own stream, so that no draw depends on the batch size.
            self._tie_rng = self._rng.spawn(1)[0]

    @property
    def actions(self) -> int:
        """The number of actions."""
        return self._size

    @property
    def context_shape(self) -> tuple[int, ...] | None:
        """The shape of a context, once the oracle or a first round has set it."""
        return self._context_shape

    @property
    def feature_names(self) -> Names:
        """The names in whose order a context is put, if there are any yet."""
        return self._names

    @property
    def action_names(self) -> Names:
        """The oracle's names for the actions, or else the labels that it has played on, if any."""
        played = () if self._context_shape is None else self._labels
        return next((each for each in (self._oracle_names(), played) if _are_names(each)), ())

    @property
    def learns(self) -> bool:
        """Whether rewards change what it plays."""
        return True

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
            This round's feedback graph. Nodes 0 to K - 1 are those actions, and other labels name
            the actions in the first graph's order. Pass the same ``FeedbackGraph`` again where you
            can: any other form is validated, and its LP solved, on every call.
        available
            The positions of the actions on offer, or a mask. The round is played on the graph
            among them, and the others have probability 0.
        """
        graph, labels = graph_on_actions(graph, self._size, self._labels)
        values, names = named_context(context, self._names, labels)
        values = self._shaped(values)
        if new_labels := labels is not self._labels and labels != self._labels:
            check_action_names(self._oracle_names(), labels)
        if available is None:
            choices = self._choose(values[None], graph, EVERY)
        else:
            choices = self._choose_among(values[None], graph, available)
        if new_labels:  # A function names the actions only once it is called.
            check_action_names(self._oracle_names(), labels)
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
        context = self._shaped(named_context(decision.context, self._names, self._labels)[0])
        values, seen = checked_rewards(rewards, self._size)
        choices = Choices(np.array([action]), None, ticket=decision.ticket)
        if decision.chances is not None:
            choices = choices._replace(chances=finite_array(decision.chances, "chances")[None])
        self._observe(context[None], choices, values[None], seen[None])

    def recall(self, context: ArrayLike | Mapping[Any, float], action: int) -> Decision:
        """Count a round that was decided elsewhere, and return a decision to `learn` from.

        A schedule of exploration moves on as if `decide` had chosen ``action``.
        """
        values, names = self._context(context)
        action = integer(action, "action", 0, self._size - 1)
        self._advance(values[None])
        self._context_shape, self._names = values.shape, names
        return Decision(action, context=values)

    def reindex(self, sources: Sequence[int | None]) -> None:
        """Add, remove or reorder actions, and keep what was learnt.

        Action ``i`` becomes the one that was at ``sources[i]``, or a new one where that is
        ``None``. Pending decisions still hold the old positions.
        """
        checked = checked_sources(sources, self._size, None)
        self._reindex(checked)
        self._size, self._labels = checked.size, ()

    def estimates(self, context: ArrayLike | Mapping[Any, float]) -> Floats:
        """Return each action's expected reward in a context, from all that has been learnt."""
        return self._estimates(self._context(context)[0][None])

    def forget_labels(self) -> None:
        """Let the next graph with labels name the actions, in its own order."""
        self._labels = ()

    def reseed(self) -> None:
        """Draw afresh from here on, so that copies of one policy make different choices."""
        for rng in self._generators():
            rng.bit_generator.state = type(rng.bit_generator)().state

    def skip_draws(self, rounds: int) -> None:
        """Pass over a draw for each round that was decided elsewhere, so as not to repeat it."""
        for rng in self._generators():
            rng.bit_generator.advance(rounds)

    def fork(self) -> Self:
        """Return a twin that can make one decision without moving this policy's schedule on.

        The two share their oracle and their generators, so the twin must not learn.
        """
        return copy.copy(self)

    @abstractmethod
    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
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

    def _estimates(self, contexts: Floats) -> Floats:
        """Return the K expected rewards, for a stack of one context."""
        raise InputError(f"{type(self).__name__} keeps no estimates of the rewards")

    def _oracle_names(self) -> Names:
        return ()

    def _generators(self) -> list[Any]:
        return [each for each in vars(self).values() if isinstance(each, np.random.Generator)]

    def _context(self, context: Any) -> tuple[Floats, Names]:
        """Check a context that comes without a graph."""
        values, names = named_context(context, self._names, self._labels or range(self._size))
        return self._shaped(values), names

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

    def _draw_tie_key(self) -> int | None:
        """Return a key for `permuted`, if ties go at random."""
        return None if self._tie_rng is None else int(self._tie_rng.integers(2**32))

    def _draw(self, distributions: Floats) -> Integers:
        return sample(self._rng, distributions)

    def _best(self, scores: Floats) -> Integers:
        """Return each row's best action."""
        if self._tie_rng is not None and len(scores) == 1:  # The same draw, several times as fast.
            return self._pick(leaders(scores[0]))
        best: Integers = scores.argmax(axis=1)
        if self._tie_rng is None:
            return best
        tied = scores == scores[in_each_row(best)][:, None]
        if np.count_nonzero(tied) > len(scores):
            return sample(self._tie_rng, tied)
        self._tie_rng.random(len(scores))  # One draw a round, whether or not it has a tie.
        return best

    def _play_best(self, scores: Floats) -> Choices:
        """Play the best action of one round. Random ties share the probability."""
        tied = scores.argmax(axis=1) if self._tie_rng is None else leaders(scores[0])
        distributions = np.zeros(scores.shape)
        distributions.put(tied, 1 / tied.size)
        return Choices(self._pick(tied), distributions)

    def _pick(self, tied: Integers) -> Integers:
        at = 0 if self._tie_rng is None else int(self._tie_rng.random() * tied.size)
        return tied[at : at + 1]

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


class BatchForm(NamedTuple):
    """A policy's steps for n rounds at once, which trust their input."""

    limit: Callable[[], int]
    choose: Callable[[Floats, FeedbackGraph, Among], Choices]
    observe: Callable[[Floats, Choices, Floats, Mask], None]


def batch_form(policy: object) -> BatchForm | None:
    """Return None for a policy of the user's own, or a subclass with its own decide or learn."""
    if isinstance(policy, BatchPolicy):
        kind = type(policy)
        if kind.decide is BatchPolicy.decide and kind.learn is BatchPolicy.learn:
            return BatchForm(policy._batch_limit, policy._choose, policy._observe)
    return None


def _are_names(labels: Names) -> bool:
    return bool(labels) and not are_numbered(labels)
