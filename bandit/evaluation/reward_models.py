"""The expected rewards that the doubly robust estimate starts from."""

import math
from collections.abc import Callable, Collection
from typing import Any, TypeAlias

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import choice, datum

from ..arrays import Floats
from ..log.records import Context
from ..oracles.scaled import ScaledRidge
from ..serving.actions import key_of
from ..serving.features import Features
from .sources import History, LoggedRound

RewardModel: TypeAlias = Callable[[list[LoggedRound]], list[dict[str, float]]]


class LearntModel:
    """Ridge regression that predicts each block of rounds before it learns from them.

    A round's own reward never reaches its prediction, so the estimate stays unbiased.
    """

    def __init__(self, history: History) -> None:
        self._positions, self._features = history.actions, Features(history.features)
        columns, numbers = self._features.columns, self._features.numbers
        self._oracle = ScaledRidge(len(history.actions), len(columns), numbers.tolist())
        self._least, self._most = math.inf, -math.inf

    def __call__(self, block: list[LoggedRound]) -> list[dict[str, float]]:
        contexts = np.array([self._vector(each.context) for each in block])
        fit = self._oracle.predict(contexts)
        if self._least <= self._most:
            fit = fit.clip(self._least, self._most)
        rewards = np.full(fit.shape, np.nan)
        for row, each in zip(rewards, block, strict=True):
            for key, reward in (each.rewards or {}).items():
                if key in self._positions:
                    row[self._positions[key]] = reward
        seen = ~np.isnan(rewards)
        self._oracle.update(contexts, rewards, seen)
        self._least = rewards[seen].min(initial=self._least)
        self._most = rewards[seen].max(initial=self._most)
        return [dict(zip(self._positions, row, strict=True)) for row in fit.tolist()]

    def _vector(self, context: Context) -> Floats:
        try:
            return self._features.encode({n: context.get(n) for n in self._features.declared})[1]
        except InputError:  # A feature changed its kind at a restart. Any model is unbiased.
            return self._features.encode({})[1]


def own_model(model: Any, actions: Collection[str]) -> RewardModel:
    """Check the user's function of a context."""
    if not callable(model):
        raise InputError(f"model must be a function of a context, not {model!r:.60}")

    def expected(context: Context) -> dict[str, float]:
        given = model(dict(context))
        if not hasattr(given, "items"):
            raise InputError(f"model must return {{name: expected reward}}, not {given!r:.60}")
        fit = {key_of(name): datum(value, "the model's reward") for name, value in given.items()}
        for key in fit.keys() - actions:
            choice(key, "action", actions)
        return fit

    return lambda block: [expected(each.context) for each in block]
