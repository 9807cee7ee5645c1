"""What a policy returns, and what the simulator needs of one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from graphopt import FeedbackGraph

from ..arrays import Floats, Integers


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
    chances
        Each action's chance of being seen, from a policy that weights rewards by it.
    ticket
        The name under which the policy awaits this decision's feedback, if it keeps track.
    """

    action: int
    probability: float | None = None
    distribution: Floats | None = field(default=None, repr=False)
    context: Floats | None = field(default=None, repr=False)
    chances: Floats | None = field(default=None, repr=False)
    ticket: int | str | None = field(default=None, repr=False)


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
    chances: Floats | None = None
    ticket: int | str | None = None  # From a policy that decides one round at a time.
