"""What an agent's ``policy`` may be, and which columns of a context it gets."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from graphopt import InputError

from ..arguments import choice, listed
from ..arrays import Integers
from ..oracles.scaled import ScaledRidge
from ..policies.baselines import Greedy, LinUCB, Thompson, Uniform
from ..policies.exponential import FTRL
from ..policies.ids import IDS
from ..policies.policy import BatchPolicy
from ..policies.squarecb import SquareCB, SquareCBG
from ..policies.ucb import UCBN
from ..policies.unknown import UnknownGraph
from .features import Features

# The policies that need nothing but an oracle and a seed, by their names in experiment files.
NAMED: dict[str, Callable[..., Any]] = {
    "ids": IDS,
    "squarecb-g": SquareCBG,
    "squarecb": partial(SquareCB, ties="random"),
    "linucb": partial(LinUCB, ties="random"),
    "thompson": partial(Thompson, ties="random"),
    "greedy": partial(Greedy, ties="random"),
    "ftrl": lambda oracle, seed: FTRL(oracle.actions, seed=seed),
    "ucb-n": lambda oracle, seed: UCBN(oracle.actions, ties="random", seed=seed),
    "uniform": lambda oracle, seed: Uniform(oracle.actions, seed=seed),
}


def built_policy(given: Any, size: int, features: Features, seed: int | None) -> Any:
    """Return the user's policy, or build one on ridge regression from a name or a function."""
    if isinstance(given, str):
        given = partial(NAMED[choice(given, "policy", NAMED)], seed=seed)
    if isinstance(given, type) or (callable(given) and not hasattr(given, "decide")):
        oracle = ScaledRidge(size, len(features.columns), features.numbers)
        try:
            given = given(oracle)
        except TypeError as error:
            raise InputError(f"policy must build a policy from an oracle alone: {error}") from None
    if not (hasattr(given, "decide") and hasattr(given, "learn")):
        raise InputError(
            "policy must be a name such as 'ids', a policy, or a function from an oracle to one, "
            f"not {given!r:.60}"
        )
    if isinstance(given, UnknownGraph):
        raise InputError(
            "an agent logs each action's chance of being seen, so it needs the graph; "
            f"use {type(given).__name__} directly, and save it with save_policy"
        )
    return given


def columns_for(policy: Any, keys: tuple[str, ...], features: Features) -> Integers | None:
    """Hold a policy against the actions and features. Return its columns, or ``None`` for all."""
    if not isinstance(policy, BatchPolicy):
        return None
    state = vars(policy)
    if state["_size"] != len(keys):
        raise InputError(f"policy has {state['_size']} actions, but the agent has {len(keys)}")
    own = tuple(map(str, getattr(state.get("_oracle"), "action_names", None) or ()))
    if own != keys and set(own) == set(keys):
        raise InputError(f"the policy's oracle has the actions in the order {listed(own)}; use it")
    labels = tuple(map(str, state.get("_labels", ())))
    if labels != keys and set(labels) == set(keys) and state["_context_shape"] is not None:
        raise InputError(f"policy has played the actions in the order {listed(labels)}; use it")
    state["_labels"] = ()  # From here on, the agent answers for the order.
    if names := state.get("_names"):
        known = features.columns
        return np.array([known.index(choice(name, "column", known)) for name in names], np.intp)
    shape = state["_context_shape"]
    if shape in (None, (len(features.columns),)):
        return None
    if shape == (features.plain,):
        return np.arange(features.plain)
    raise InputError(
        f"the policy's oracle takes contexts of shape {shape}, but the features make "
        f"{len(features.columns)} columns, or the first {features.plain} alone: "
        f"{listed(features.columns)}"
    )
