"""Picking actions from arrays with a row for each round and a column for each action."""

from typing import Any

import numpy as np

from ..arrays import Floats, Integers, Mask


def one_hot(actions: Integers, size: int) -> Mask:
    """Mark one action in each row."""
    marks = np.zeros((len(actions), size), dtype=np.bool_)
    marks[in_each_row(actions)] = True
    return marks


def in_each_row(actions: Integers) -> Any:
    """Index one action a row. For a single round, plain numbers are several times as fast."""
    return (0, actions.item()) if len(actions) == 1 else (np.arange(len(actions)), actions)


def leaders(scores: Floats) -> Integers:
    """Return the best actions of one round."""
    tied: Integers = (scores == scores[scores.argmax()]).nonzero()[0]
    return tied


def sample(rng: np.random.Generator, weights: Floats | Mask) -> Integers:
    """Sample each row by inversion. An action of weight 0 is never drawn."""
    if len(weights) == 1:  # The same draw, in a third of the time.
        row = weights.cumsum()
        return np.array([row.searchsorted(rng.random() * row[-1], "right")])
    mass = weights.cumsum(axis=1)
    actions: Integers = (mass > rng.random((len(mass), 1)) * mass[:, -1:]).argmax(axis=1)
    return actions


def carried(values: Floats, sources: Integers, fill: float) -> Floats:
    """Reindex the last axis, with ``fill`` for new actions."""
    return np.where(sources < 0, fill, values[..., sources])
