"""The policy whose value is estimated, as a function from a logged round to a distribution."""

import inspect
import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, datum

from ..log.records import Declared
from ..policies.policy import BatchPolicy
from ..serving.actions import key_of
from ..serving.learner import Learner
from .sources import LoggedRound

Shares: TypeAlias = dict[str, float]  # By action. What they lack of 1, no log could show.
Target: TypeAlias = Callable[[LoggedRound], Shares]


def as_target(given: Any, actions: Collection[str], features: Declared) -> Target:
    """Check a target against the log's actions and features."""
    if isinstance(given, Learner):
        return _frozen(given, actions, features)
    if hasattr(given, "decide"):
        raise InputError("target is a policy, which knows no names; give it as Agent(policy=...)")
    if callable(given):
        asks = _asks_for_available(given)

        def target(played: LoggedRound) -> Shares:
            options = {"available": tuple(played.offered)} if asks else {}
            return _shares(given(dict(played.context), **options), actions)

        return target
    fixed = _shares(given, actions)
    return lambda _: fixed


def _asks_for_available(function: Callable[..., Any]) -> bool:
    try:
        return "available" in inspect.signature(function).parameters
    except ValueError:  # Some built-in callables have no signature.
        return False


def _shares(chosen: Any, actions: Collection[str]) -> Shares:
    shares: Shares = {}
    for name, share in chosen.items() if hasattr(chosen, "items") else [(chosen, 1.0)]:
        if not isinstance(name, str | int | float | np.generic):
            raise InputError(f"target must give a name or {{name: probability}}, not {name!r:.60}")
        if (key := key_of(name)) not in actions:
            choice(key, "action", actions)
        shares[key] = shares.get(key, 0.0) + datum(share, f"the target's probability of {name!r}")
    total = math.fsum(shares.values())
    if abs(total - 1) > 1e-6 or min(shares.values()) < 0:
        raise InputError(
            f"the target's probabilities must be 0 or more and sum to 1: {chosen!r:.99}"
        )
    return {key: share / total for key, share in shares.items() if share}


def _frozen(learner: Learner, actions: Collection[str], features: Declared) -> Target:
    """Play as the agent would on its next call, with its exploration and its floor."""
    own, policy = learner.actions, learner.policy
    is_built_in = isinstance(policy, BatchPolicy)
    if not any(key in actions for key in own.keys):
        choice(own.keys[0], "action", actions)
    for name in learner.features.declared:
        choice(name, "feature", features)
    if learner.form is not None:
        learner.form.limit()  # An epoch that is due begins now, and not again in each copy.

    def target(played: LoggedRound) -> Shares:
        # An action that the log never had was not ruled out, unless the round lists its own.
        closed = set(own.keys if played.available else actions) - set(map(str, played.offered))
        if not (offered := [key for key in own.keys if key not in closed]):
            return {}
        offer = own.offer(offered) if len(offered) < len(own.keys) else None
        context = {name: played.context.get(name) for name in learner.features.declared}
        scratch = replace(learner, policy=policy.fork()) if is_built_in else learner
        action, distribution, _ = scratch.play(learner.encode(context)[1], own.graph, offer)
        # A draw from a policy that gives no distribution has the same mean.
        return {own.keys[action]: 1.0} if distribution is None else own.by_key(distribution)

    return target
