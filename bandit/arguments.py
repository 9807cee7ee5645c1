"""Validation of settings, whether they come from Python or from an experiment file."""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real

import numpy as np

from graphopt import InputError

from .arrays import Floats

MAX_ACTIONS = 2000
MAX_HORIZON = 10**9
MAX_MODEL_SIZE = 50_000_000  # Numbers in one array of a model: 400 MB.


def real(value: object, name: str, low: float | None = None, high: float | None = None) -> float:
    """Return a finite number, within whichever limits are given."""
    least = -sys.float_info.max if low is None else low
    most = sys.float_info.max if high is None else high
    if isinstance(value, float | int | Real) and not isinstance(value, bool):
        number = value if isinstance(value, int) else float(value)  # An int may overflow a float.
        if least <= number <= most:
            return float(number)
    limits = "" if low is None else f", {low:g} or more" if high is None else f" in [{low}, {high}]"
    raise _refusal(name, f"a finite number{limits}", value)


def positive(value: object, name: str) -> float:
    """Return a finite number above 0."""
    number = real(value, name)
    if number <= 0.0:
        raise _refusal(name, "above 0", value)
    return number


def integer(value: object, name: str, low: int = 1, high: int | None = None) -> int:
    """Return a whole number within the limits."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    limits = f", {low} or more" if high is None else f" from {low} to {high:,}"
    raise _refusal(name, f"a whole number{limits}", value)


def flag(value: object, name: str) -> bool:
    """Return a truth value, refusing look-alikes such as the text "false"."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise _refusal(name, "true or false", value)


def text(value: object, name: str) -> str:
    """Return text that is not blank."""
    if isinstance(value, str) and value.strip():
        return value
    raise InputError(f"{name} must be text in quotes, not {value!r:.60}")


def choice(value: object, name: str, options: Iterable[str]) -> str:
    """Return one of the options, or name the nearest."""
    options = list(options)
    if isinstance(value, str) and value in options:
        return value
    folded = {option.casefold(): option for option in options}
    nearest = get_close_matches(str(value).casefold(), folded, n=1, cutoff=0.5)
    hint = f"; did you mean {folded[nearest[0]]!r}?" if nearest else "."
    raise InputError(f"unknown {name} {value!r:.60}{hint} The choices are: {listed(options)}")


def listed(names: Sequence[str]) -> str:
    """Write names for a message, or the first of many."""
    return ", ".join(names[:30]) + ", ..." * (len(names) > 30) or "none"


def finite_array(values: object, name: str) -> Floats:
    """Return a fresh array of finite numbers."""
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


def _refusal(name: str, wanted: str, value: object) -> InputError:
    hint = "; several values go under grid or tune" if isinstance(value, list) else ""
    return InputError(f"{name} must be {wanted}, not {value!r:.60}{hint}")
