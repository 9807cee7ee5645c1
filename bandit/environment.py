"""What the simulator asks of an environment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from .arrays import Floats
from .oracle import Oracle


class Rounds(NamedTuple):
    """n rounds: the n x d contexts, and every action's mean and drawn reward, both n x K."""

    contexts: Floats
    means: Floats
    rewards: Floats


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
    """

    draw: Callable[[int], Rounds]
    dimension: int
    finite_class: Oracle | None = None
    features: Callable[[Floats], Floats] | None = None


class Environment(Protocol):
    """A family of problems.

    It may also have ``graph``, the ``FeedbackGraph`` of a scenario that names none, and
    ``labels``, the actions' names, to which the nodes of a graph file are matched.
    """

    actions: int

    def instance(self, rng: np.random.Generator) -> Instance:
        """Draw a problem. It and its rounds must take all their randomness from ``rng``."""
