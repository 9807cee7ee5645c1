"""The limits on sizes, the argument that changes actions, and where a refusal arose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import integer

from .arrays import Integers

MAX_ACTIONS = 50_000
MAX_HORIZON = 10**9
MAX_MODEL_SIZE = 50_000_000  # Numbers in one array of a model: 400 MB.


def check_model_size(numbers: int, subject: str) -> None:
    """Refuse a model that is past the limit, before any memory goes to it."""
    if numbers > MAX_MODEL_SIZE:
        raise InputError(f"{subject} comes to {numbers:,}, and the limit is {MAX_MODEL_SIZE:,}")


def checked_sources(sources: Any, size: int, new: int | None) -> Integers:
    """Return the old position of each new action, or -1 where ``sources`` holds ``new``."""
    if np.ndim(np.array(sources, object)) != 1 or not len(sources):
        raise InputError(f"sources must list one or more actions, not {sources!r:.60}")
    old = [-1 if s == new else integer(s, "a position in sources", 0, size - 1) for s in sources]
    if len({*old} - {-1}) < len(old) - old.count(-1):
        raise InputError(f"sources names an action twice; write {new} for a new one")
    return np.array(old, dtype=np.intp)


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where an ``InputError`` arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
