"""What an agent's ``policy`` may be, and which columns of a context it gets."""

from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, listed

from ..arrays import Integers
from ..oracles.scaled import ScaledRidge
from ..policies.policy import BatchPolicy
from ..policies.registry import POLICIES, build_policy
from ..policies.unknown import UnknownGraph
from .features import Features


def built_policy(given: Any, size: int, features: Features, seed: int | None) -> Any:
    """Return the user's policy, or build one on ridge regression from a name or a function."""
    given = next((name for name, kind in POLICIES.items() if kind.build is given), given)
    dimension, numbers = len(features.columns), features.numbers.tolist()
    if isinstance(given, str):
        given = build_policy(given, size, dimension, numbers=numbers, seed=seed)
    elif isinstance(given, type) or (callable(given) and not hasattr(given, "decide")):
        try:
            given = given(ScaledRidge(size, dimension, numbers))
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
    if policy.actions != len(keys):
        raise InputError(f"policy has {policy.actions} actions, but the agent has {len(keys)}")
    own = tuple(map(str, policy.action_names))
    if own != keys and set(own) == set(keys):
        raise InputError(f"policy has the actions in the order {listed(own)}; use it")
    policy.forget_labels()  # From here on, the agent answers for the order.
    known = features.columns
    if names := policy.feature_names:
        return np.array([known.index(choice(name, "column", known)) for name in names], np.intp)
    if policy.context_shape in (None, (len(known),)):
        return None
    if policy.context_shape == (features.unflagged,):
        return np.arange(features.unflagged)
    raise InputError(
        f"the policy's oracle takes contexts of shape {policy.context_shape}, but the features "
        f"make {len(known)} columns, or the first {features.unflagged} alone: {listed(known)}"
    )
