"""The keys of experiment files. A kind's own keys are the parameters of its factory."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, datum, integer, real

from ..arguments import MAX_HORIZON

Table: TypeAlias = Mapping[str, Any]
MAX_REPEATS = 10_000


class Document(NamedTuple):
    """The top level."""

    horizon: int
    scenario: list[Any]
    policy: list[Any]
    repeats: int = 10
    tuning_repeats: int = 5
    seed: int = 0
    description: Any = ""

    def checked(self) -> "Document":
        return self._replace(
            horizon=integer(self.horizon, "horizon", 1, MAX_HORIZON),
            repeats=integer(self.repeats, "repeats", 1, MAX_REPEATS),
            tuning_repeats=integer(self.tuning_repeats, "tuning_repeats", 1, MAX_REPEATS),
            seed=integer(self.seed, "seed", 0),
        )


class Feedback(NamedTuple):
    """The keys of a scenario that say when its policies get their rewards.

    A decision's feedback is ``lost`` with that probability. Otherwise it waits ``delay`` rounds,
    and then until the end of a round whose number is a multiple of ``batch``.
    """

    delay: int = 0
    batch: int = 1
    lost: float = 0.0

    def checked(self) -> "Feedback":
        return Feedback(
            integer(self.delay, "delay", 0, MAX_HORIZON),
            integer(self.batch, "batch", 1, MAX_HORIZON),
            real(self.lost, "lost", 0, 1),
        )


class Distortion(NamedTuple):
    """What a scenario's policies are shown in place of the truth, from a first round to a last."""

    reward_shift: float = 0.0
    context_scale: Any = 1.0  # A number, or a tuple with one for each feature.
    first_round: int = 1
    last_round: int = MAX_HORIZON

    def checked(self) -> "Distortion":
        if isinstance(scale := self.context_scale, list | tuple | np.ndarray):
            scale = tuple(datum(factor, "each of context_scale") for factor in scale)
        else:
            scale = datum(scale, "context_scale")
        first = integer(self.first_round, "first_round", 1, MAX_HORIZON)
        last = integer(self.last_round, "last_round", first, MAX_HORIZON)
        return Distortion(datum(self.reward_shift, "reward_shift"), scale, first, last)


def check_keys(
    table: Table,
    factory: Callable[..., Any],
    supplied: Collection[str] = (),
    others: Collection[str] = (),
) -> None:
    """Hold a table's keys against the parameters that are not ``supplied``, and ``others``."""
    every = inspect.signature(factory).parameters.values()
    named = [p for p in every if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    named = [p for p in named if p.name not in supplied]
    if not any(p.kind is p.VAR_KEYWORD for p in every):
        for key in table:
            choice(key, "key", [*(p.name for p in named), *others])
    for p in named:
        if p.default is p.empty and p.name not in table:
            hint = "; write it above the first [[scenario]]" if p.name == "horizon" else ""
            raise InputError(f"the key {p.name!r} is missing{hint}")


def checked_table(value: object, name: str) -> dict[str, Any]:
    """Copy a table, and refuse anything else."""
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a table, written in braces, not {value!r:.60}")
    return dict(value)


def as_table(value: object, name: str) -> dict[str, Any]:
    """Copy the table of a kind. A bare kind stands for a table with that key alone."""
    if isinstance(value, str) or callable(value):
        return {"kind": value}
    return checked_table(value, name)
