"""What the simulator asks of an environment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..arrays import Floats
from ..oracles.oracle import Oracle


class Rounds(NamedTuple):
    """n rounds: the n x d contexts, and every action's mean and drawn reward, both n x K."""

    contexts: Floats
    means: Floats
    rewards: Floats


class GraphRounds(NamedTuple):
    """`Rounds` with a feedback graph for each. Reuse ``FeedbackGraph`` objects where you can."""

    contexts: Floats
    means: Floats
    rewards: Floats
    graphs: Sequence[Any]


@dataclass(frozen=True)
class Instance:
    """One draw of a problem, which every policy of a repeat faces.

    Attributes
    ----------
    draw
        Returns the next n rounds.
    dimension
        The length of a context.
    finite_class
        An oracle whose class holds the true function, if there is one. It is the default oracle.
    features
        Maps n contexts to n x K x d joint features, if there are any.
    react
        Is told each action played, before the next round is drawn. With it, n is always 1.
    """

    draw: Callable[[int], Rounds | GraphRounds]
    dimension: int
    finite_class: Oracle | None = None
    features: Callable[[Floats], Floats] | None = None
    react: Callable[[int], object] | None = None


class Environment(Protocol):
    """A family of problems.

    It may also have any of these:

    graph
        The ``FeedbackGraph`` of a scenario that names none.
    draws_graphs
        True if such a scenario's graphs come with the rounds, as `GraphRounds`.
    labels
        The actions' names, to which a graph's nodes are matched.
    regret_kind
        ``"best-fixed"`` if regret should be counted against the best fixed action.
    reward_limits
        The least and the greatest reward, to hold against those that a policy takes.
    """

    actions: int

    def instance(self, rng: np.random.Generator) -> Instance:
        """Draw a problem. It and its rounds must take all their randomness from ``rng``."""


def regime_chances(rng: np.random.Generator, n: int, dimension: int) -> Floats:
    """Draw n contexts, each the chances of ``dimension`` regimes.

    A mixture's mean is linear in its weights, so a ridge oracle can fit the truth.
    """
    return rng.dirichlet(np.full(dimension, 0.3), n)
