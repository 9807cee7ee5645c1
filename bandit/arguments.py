"""Validation of settings, whether they come from Python or from an experiment file."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from graphopt import InputError
from graphopt.core.errors import warn
from graphopt.core.names import real_array
from graphopt.core.scalars import choice, flag, integer, listed, positive, real, text

from .arrays import Floats

__all__ = ["choice", "flag", "integer", "listed", "positive", "real", "text", "warn"]  # Passed on.

MAX_ACTIONS = 50_000
MAX_HORIZON = 10**9
MAX_MODEL_SIZE = 50_000_000  # Numbers in one array of a model: 400 MB.


def finite_array(values: object, name: str) -> Floats:
    """Return a fresh array of finite numbers."""
    if isinstance(values, np.ndarray) and (
        type(values) is not np.ndarray or values.dtype.kind == "c"
    ):
        values = real_array(values, name)  # A cast would drop a mask, or an imaginary part.
    try:
        array = np.array(values, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers, not {values!r:.60}") from None
    if not np.vdot(array, array) < math.inf:  # One fast pass, which NaN fails too.
        worst = array.flat[np.abs(array).argmax()]
        raise InputError(f"{name} holds {worst}; numbers must be finite, and so must their squares")
    return array


def check_model_size(numbers: int, subject: str) -> None:
    """Refuse a model that is past the limit, before any memory goes to it."""
    if numbers > MAX_MODEL_SIZE:
        raise InputError(f"{subject} comes to {numbers:,}, and the limit is {MAX_MODEL_SIZE:,}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Say where an ``InputError`` arose."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
