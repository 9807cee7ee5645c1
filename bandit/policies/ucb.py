"""UCB-N: upper confidence bounds that count every reward seen, played or not."""

import math
from collections.abc import Sequence

import numpy as np

from graphopt import FeedbackGraph, InputError

from ..arrays import Among, Floats, Integers, Mask
from .bounded import BoundedPolicy
from .decisions import Choices
from .rows import carried


class UCBN(BoundedPolicy):
    """Play the largest ``mean + sqrt(2 log(t) / times seen)`` in round t. The context is ignored.

    Every action must have a self-loop, or one that stays unseen would be played for ever.

    Parameters
    ----------
    actions
        The number of actions.
    reward_range
        The least and the greatest reward. Any other is refused. ``None`` is the range seen so far.
    ties
        ``"random"``, or ``"first"`` for the lowest position.
    seed
        Fixes the policy's draws.

    Examples
    --------
    >>> policy = UCBN(3)
    >>> policy.learn(policy.decide([], np.eye(3)), {0: 1.0, 1: 0.0})
    >>> policy.decide([], np.eye(3)).action
    2
    """

    def __init__(
        self,
        actions: int,
        *,
        reward_range: Sequence[float] | None = (0.0, 1.0),
        ties: str = "random",
        seed: int | None = None,
    ) -> None:
        super().__init__(actions, reward_range, seed, ties)
        self._totals: Floats = np.zeros(actions)
        self._counts: Floats = np.zeros(actions)
        self._round = 0

    def _choose(self, contexts: Floats, graph: FeedbackGraph, available: Among) -> Choices:
        if graph.self_loop_count < len(graph):
            raise InputError(
                "UCB-N needs a graph with all its self-loops, but this one lacks some; "
                "use Exp3.G (exp3-g)"
            )
        self._advance(contexts)
        counts = np.maximum(self._counts, 1.0)
        bounds = self._totals / counts + np.sqrt(2 * math.log(self._round) / counts)
        bounds[self._counts == 0] = math.inf
        return self._play_best(bounds[None, available])

    def _observe(self, contexts: Floats, choices: Choices, rewards: Floats, seen: Mask) -> None:
        scaled = self._scaled(rewards[seen])
        totals = self._totals.copy()
        totals[seen[0]] += scaled
        self._totals, self._counts = totals, self._counts + seen[0]

    def _estimates(self, contexts: Floats) -> Floats:
        """An action that was never seen has none, which is NaN."""
        low, high = self.reward_limits or self._seen_range or (0.0, 1.0)
        return low + (high - low) * self._totals / np.where(self._counts, self._counts, np.nan)

    def _rescale(self, factor: float, shift: float) -> None:
        self._totals = factor * self._totals + shift * self._counts

    def _advance(self, contexts: Floats) -> None:
        self._round += len(contexts)

    def _reindex(self, sources: Integers) -> None:
        self._totals = carried(self._totals, sources, 0.0)
        self._counts = carried(self._counts, sources, 0.0)
