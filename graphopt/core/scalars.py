"""Validation of single settings, for both packages. Each check returns the value, or names it."""

import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from .errors import InputError

Progress: TypeAlias = Callable[[Any, Any], object]  # The bounds are ints where the value is one.

LARGEST_DATUM = 1e100  # Squared errors stay finite, so one wild number leaves no NaN in a fit.

_DATA = (float, int, np.bool_, Decimal, Real)  # The abstract class is slow, so it is last.
_LARGEST = sys.float_info.max
_SMALLEST = 5e-324


def real(value: object, name: str, low: float | None = None, high: float | None = None) -> float:
    """Return a finite number, within whichever limits are given."""
    least, most = -_LARGEST if low is None else low, _LARGEST if high is None else high
    if (number := _within(value, least, most)) is not None:
        return number
    limits = "" if low is None else f", {low:g} or more" if high is None else f" in [{low}, {high}]"
    raise _refusal(name, f"a finite number{limits}", value)


def positive(value: object, name: str) -> float:
    """Return a finite number above 0."""
    if type(value) is float and 0.0 < value <= _LARGEST:  # The usual case, on a hot path.
        return value
    if (number := _within(value, _SMALLEST, _LARGEST)) is not None:
        return number
    raise _refusal(name, "a finite number above 0", value)


def integer(value: object, name: str, low: int = 1, high: int | None = None) -> int:
    """Return a whole number within the limits."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    limits = f", {low} or more" if high is None else f" from {low} to {high:,}"
    raise _refusal(name, f"a whole number{limits}", value)


def datum(value: object, name: str) -> float:
    """Return a reward or a feature. True and False are 1 and 0, and a price may be a Decimal."""
    try:
        if isinstance(value, _DATA) and abs(number := float(value)) <= LARGEST_DATUM:
            return number
    except (OverflowError, ValueError, TypeError):
        pass
    if hasattr(value, "timestamp"):
        raise _refusal(name, "a number, such as the time's .timestamp()", value)
    raise _refusal(name, "a number within ±1e100", value)


def flag(value: object, name: str) -> bool:
    """Return a truth value, refusing look-alikes such as the text "false"."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    raise _refusal(name, "true or false", value)


def text(value: object, name: str) -> str:
    """Return text that is not blank."""
    if isinstance(value, str) and value.strip():
        return value
    raise _refusal(name, "text in quotes", value)


def listener(progress: Progress) -> Progress:
    """Return a function to tell of the bounds."""
    if callable(progress):
        return progress
    raise _refusal("progress", "a function of (lower, upper)", progress)


def generator(rng: object) -> "np.random.Generator":
    """Return the caller's generator, or a new one from the caller's seed."""
    if isinstance(rng, np.random.Generator):
        return rng
    if isinstance(rng, Integral) and int(rng) >= 0:
        return np.random.default_rng(int(rng))
    raise _refusal("rng", "a numpy Generator or a seed of 0 or more", rng)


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
    shown = ", ".join(names[:30]) or "none"
    return shown if len(names) <= 30 else f"{shown}, ..."


def listing(labels: Sequence[Hashable], most: int = 5) -> str:
    """Show the first few labels, for a message."""
    shown = ", ".join(map(repr, labels[:most]))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def _within(value: object, least: float, most: float) -> float | None:
    # The abstract class is slow to check, so it comes last.
    if isinstance(value, (float, int, Real)) and not isinstance(value, bool):
        try:
            number = float(value)
        except OverflowError:
            return None
        return number if least <= number <= most else None
    return None


def _refusal(name: str, wanted: str, value: object) -> InputError:
    return InputError(f"{name} must be {wanted}, not {value!r:.60}")
