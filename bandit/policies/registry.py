"""The one table of policies by name, for experiments and for `Agent`.

A policy that is asked for by name takes rewards in any unit. IDS does so by itself, FTRL and UCB-N
measure the rewards' range, and the others read the unit from a `ScaledRidge`. The paper's
algorithms and Exp3.G are as published, and need a horizon, which an agent does not have.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from graphopt.core.errors import InputError
from graphopt.core.scalars import choice

from ..oracles.oracle import Oracle
from ..oracles.ridge import Ridge
from ..oracles.scaled import ScaledRidge
from .adacb import FALCON, AdaCB, AdaCBG
from .baselines import Greedy, LinUCB, Thompson, Uniform
from .exponential import FTRL, Exp3G
from .ids import IDS
from .squarecb import SquareCB, SquareCBG
from .ucb import UCBN
from .unknown import SquareCBUG, UnknownGraph


class Kind(NamedTuple):
    """How to build a policy, and whether its default oracle is `ScaledRidge` or `Ridge`.

    The parameters of ``build`` are the kind's keys in an experiment file, but for those that the
    caller supplies: ``oracle``, ``actions``, ``horizon``, ``graph`` and ``seed``.
    """

    build: Callable[..., Any]
    scaled: bool = False


def _ids_on_unknown_graph(
    oracle: Any,
    actions: int,
    seed: int | None,
    feedback: str = "row",
    estimator: str = "logistic",
    ties: str = "random",
) -> UnknownGraph:
    policy = IDS(oracle, ties=ties, seed=seed)
    return UnknownGraph(policy, actions, feedback=feedback, estimator=estimator)


POLICIES: Mapping[str, Kind] = {
    "ids": Kind(IDS),
    "adacb-g": Kind(AdaCBG),
    "adacb": Kind(AdaCB),
    "falcon": Kind(FALCON),
    "squarecb": Kind(SquareCB, scaled=True),
    "squarecb-g": Kind(SquareCBG, scaled=True),
    "greedy": Kind(Greedy, scaled=True),
    "thompson": Kind(Thompson, scaled=True),
    "linucb": Kind(LinUCB, scaled=True),
    "uniform": Kind(Uniform),
    "exp3-g": Kind(Exp3G),
    "ftrl": Kind(partial(FTRL, reward_range=None)),
    "ucb-n": Kind(partial(UCBN, reward_range=None)),
    "squarecb-ug": Kind(SquareCBUG, scaled=True),
    "ids-ug": Kind(_ids_on_unknown_graph),
}


def default_oracle(name: str, actions: int, dimension: int, numbers: Sequence[int] = ()) -> Oracle:
    """Return the oracle of a named policy. ``numbers`` is as in `ScaledRidge`."""
    if POLICIES[name].scaled:
        return ScaledRidge(actions, dimension, numbers)
    return Ridge(actions, dimension)


def build_policy(
    name: str, actions: int, dimension: int, *, numbers: Sequence[int] = (), seed: int | None = None
) -> Any:
    """Build a named policy with its default settings and oracle, for a run of no set length."""
    build = POLICIES[choice(name, "policy", POLICIES)].build
    needs = inspect.signature(build).parameters
    if "horizon" in needs:
        raise InputError(
            f"policy {name!r} needs a horizon; pass {build.__name__}(..., horizon=...) itself"
        )
    supplied: dict[str, Any] = {"actions": actions, "seed": seed}
    if "oracle" in needs:
        supplied["oracle"] = default_oracle(name, actions, dimension, numbers)
    return build(**{key: value for key, value in supplied.items() if key in needs})
