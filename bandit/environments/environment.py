"""What the simulator asks of an environment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..arrays import Floats
from ..oracles.oracle import Oracle


class Rounds(NamedTuple):
    """n rounds: the n x d contexts, and every action's mean and drawn reward, both n x K.

    Regret is counted on the means, and policies learn from the rewards.

    Examples
    --------
    >>> means = np.tile([0.2, 0.7], (3, 1))
    >>> coins = np.random.default_rng(0).binomial(1, means)
    >>> Rounds(contexts=np.ones((3, 1)), means=means, rewards=coins).rewards.shape
    (3, 2)
    """

    contexts: Floats
    means: Floats
    rewards: Floats


class GraphRounds(NamedTuple):
    """`Rounds` with a feedback graph for each. Reuse ``FeedbackGraph`` objects where you can.

    Examples
    --------
    >>> from graphopt import families
    >>> means = np.array([[0.2, 0.7], [0.2, 0.7]])
    >>> graphs = [families.bandit(2), families.complete(2)]
    >>> [graph.edge_count for graph in GraphRounds(np.ones((2, 1)), means, means, graphs).graphs]
    [0, 1]
    """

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

    Examples
    --------
    An adversary that makes the action just played worthless:

    >>> played = [0]
    >>> def draw(n):
    ...     means = 1 - np.eye(3)[played[-1:]]
    ...     return Rounds(np.ones((1, 1)), means, means)
    >>> spiteful = Instance(draw, dimension=1, react=played.append)
    >>> spiteful.react(2)
    >>> spiteful.draw(1).means.tolist()
    [[1.0, 1.0, 0.0]]
    """

    draw: Callable[[int], Rounds | GraphRounds]
    dimension: int
    finite_class: Oracle | None = None
    features: Callable[[Floats], Floats] | None = None
    react: Callable[[int], object] | None = None


class Environment(Protocol):
    """A family of problems.

    It needs ``actions`` and `instance`. The other attributes are optional.

    Attributes
    ----------
    actions
        The number of actions.
    graph
        The graph, or kind of graph, of a scenario that names none.
    draws_graphs
        True if such a scenario's graphs come with the rounds, as `GraphRounds`.
    labels
        The actions' names, to which a graph's nodes are matched.
    regret_kind
        ``"best-fixed"`` if regret should be counted against the best fixed action.
    reward_limits
        The least and the greatest reward, to hold against those that a policy takes.

    Examples
    --------
    >>> class Sure:
    ...     actions, graph = 2, "bandit"
    ...
    ...     def instance(self, rng):
    ...         return Instance(lambda n: Rounds(np.ones((n, 1)), *np.tile([0, 1], (2, n, 1))), 1)
    >>> Sure().instance(np.random.default_rng(0)).draw(2).rewards.tolist()
    [[0, 1], [0, 1]]
    """

    actions: int

    def instance(self, rng: np.random.Generator) -> Instance:
        """Draw a problem. It and its rounds must take all their randomness from ``rng``."""


def regime_chances(rng: np.random.Generator, n: int, dimension: int) -> Floats:
    """Draw n contexts, each the chances of ``dimension`` regimes.

    A mixture's mean is linear in its weights, so a ridge oracle can fit the truth.
    """
    return rng.dirichlet(np.full(dimension, 0.3), n)
