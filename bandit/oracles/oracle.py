"""What policies ask of a regression oracle. Each policy needs only some of it."""

from typing import Protocol, Self, cast, runtime_checkable

import numpy as np

from graphopt import InputError

from ..arrays import Among, Floats, Integers, Mask


@runtime_checkable
class Oracle(Protocol):
    """A least-squares fit of rewards, which sees rounds in batches.

    Attributes
    ----------
    actions
        The number of actions, K.
    context_shape
        The shape of one context, or ``None`` to accept whichever comes first.
    log_size
        ``log |F|``, or the dimension term that stands in for it.
    """

    actions: int
    context_shape: tuple[int, ...] | None
    log_size: float

    def update(self, contexts: Floats, rewards: Floats, seen: Mask) -> None:
        """Take in n rounds. ``rewards`` and ``seen`` are n x K, and unseen rewards are 0."""

    def predict(self, contexts: Floats) -> Floats:
        """Return the n x K rewards under the best fit so far."""

    def copy(self) -> Self:
        """Return an oracle with the same data, which later updates of this one leave alone."""


class ConfidenceOracle(Oracle, Protocol):
    """An oracle that can eliminate actions."""

    def candidates(self, contexts: Floats, beta: float) -> Mask:
        """Mark each action that is best under a function within ``beta`` of the least loss."""


class PosteriorOracle(Oracle, Protocol):
    """An oracle with a posterior under Gaussian noise."""

    def sample(self, contexts: Floats, noise: float, rng: np.random.Generator) -> Floats:
        """Return n x K rewards, each row under a fresh draw from the posterior."""


class LinearOracle(Oracle, Protocol):
    """An oracle with features ``phi`` and a Gram matrix ``V``."""

    def widths(self, contexts: Floats) -> Floats:
        """Return the n x K norms of ``phi(x, a)`` in ``V^-1``."""


class BeliefOracle(Oracle, Protocol):
    """An oracle that says how much its best action may be beaten by."""

    def belief(self, context: Floats, among: Among) -> tuple[Floats, Floats, Floats, float]:
        """Return the fields of a `Belief` for one context, and the actions ``among`` picks."""


def reward_unit(oracle: object) -> float:
    """Return the reward that a policy's settings count as 1. An oracle may measure it."""
    return getattr(oracle, "unit", 1.0)


def reindexed(oracle: Oracle, sources: Integers) -> Oracle:
    """Return the oracle on other actions, if it can have any."""
    if not hasattr(oracle, "reindexed"):
        raise InputError(f"the actions of {type(oracle).__name__} are fixed, as it lacks reindexed")
    return cast(Oracle, oracle.reindexed(sources))


def require(oracle: object, protocol: type, need: str) -> None:
    """Refuse an oracle that lacks some of a protocol's members, and name them."""
    if isinstance(oracle, type):
        raise InputError(f"{need}, not the class {oracle.__name__} itself")
    members = [*Oracle.__annotations__, *dir(protocol)]
    if lacking := [name for name in members if name[0] != "_" and not hasattr(oracle, name)]:
        raise InputError(f"{need}, not {type(oracle).__name__}, which lacks {', '.join(lacking)}")
