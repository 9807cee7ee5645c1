"""Contexts by name, and the vectors that a policy gets for them."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import numpy as np

from graphopt import InputError
from graphopt.core.names import is_frame
from graphopt.core.scalars import LARGEST_DATUM, choice, datum, listed

from ..arrays import Floats, Integers
from ..log.records import Category, Context, Declared


class Features:
    """The declared features.

    Attributes
    ----------
    columns
        The names of a vector's entries. First come the features in order: a number as it is, or 0
        if missing, and a category one-hot. Then each number's flag for being missing, and a 1.
    unflagged
        How many columns come before the flags.
    numbers
        The columns that hold numbers.
    """

    def __init__(self, declared: object) -> None:
        if not isinstance(declared, Mapping):
            raise InputError(
                'features must be like {"age": float, "device": ["phone", "desk"]}, '
                f"not {declared!r:.60}"
            )
        self.declared: Declared = {
            label(name, "a feature's name"): _kind(name, kind) for name, kind in declared.items()
        }
        self.columns: list[str] = []
        self._places: dict[str, int | dict[Any, tuple[Category, int]]] = {}
        for name, kind in self.declared.items():
            at = len(self.columns)
            self._places[name] = {c: (c, at + i) for i, c in enumerate(kind)} if kind else at
            self.columns += [f"{name}_{category}" for category in kind] if kind else [name]
        self.unflagged = len(self.columns)
        numbers = {name: at for name, at in self._places.items() if isinstance(at, int)}
        self.numbers: Integers = np.array(list(numbers.values()), dtype=np.intp)
        self._flags = {name: self.unflagged + i for i, name in enumerate(numbers)}
        self.columns += [*(f"{name}_missing" for name in numbers), "constant"]

    def encode(self, given: object) -> tuple[Context, Floats]:
        """Return a context with every feature, ``None`` where it is missing, and its vector."""
        row = given if type(given) is dict else as_row(given)
        if not row.keys() <= self._places.keys():
            choice(next(name for name in row if name not in self._places), "feature", self.declared)
        context: Context = {}
        vector = [0.0] * (len(self.columns) - 1) + [1.0]
        for name, place in self._places.items():
            value = row.get(name)
            if not isinstance(place, int):
                try:
                    value, at = place[value]
                    vector[at] = 1.0
                except (KeyError, TypeError):
                    value = None if is_missing(value) else self._refuse_category(name, value)
            elif type(value) is float and abs(value) <= LARGEST_DATUM:
                vector[place] = value
            elif is_missing(value):
                value, vector[self._flags[name]] = None, 1.0
            else:
                value = vector[place] = datum(value, f"feature {name!r}")
            context[name] = value
        return context, np.array(vector)

    def _refuse_category(self, name: str, value: object) -> NoReturn:
        known = listed(list(map(repr, self.declared[name] or ())))
        raise InputError(f"unknown category {value!r:.60} of {name!r}. The choices are: {known}")


def as_row(given: Any) -> dict[Any, Any]:
    """Take the names and values from a mapping, a Series, a named tuple or a frame of one row."""
    if given is None:
        return {}
    if is_frame(given):
        if len(given) != 1:
            raise InputError(f"context is a frame of {len(given)} rows; give one row at a time")
        return frame_rows(given)[0]
    if hasattr(given, "_asdict"):  # pandas' itertuples puts the row's label first.
        return {name: value for name, value in given._asdict().items() if name != "Index"}
    if not hasattr(given, "items"):
        raise InputError(
            f'context must name its features, like {{"age": 31}} or a row of a frame, '
            f"not {given!r:.60}"
        )
    pairs = list(given.items())
    distinct([name for name, _ in pairs], "context")
    return dict(pairs)


def frame_rows(frame: Any) -> list[dict[Any, Any]]:
    """Return a pandas or polars frame's rows, in which each column keeps its own type."""
    distinct(list(frame.columns), "the frame")
    columns = {name: frame[name].to_list() for name in frame.columns}
    return [{name: cells[i] for name, cells in columns.items()} for i in range(len(frame))]


def is_missing(value: object) -> bool:
    """Whether this is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and (value is pandas.NA or value is pandas.NaT))


def label(value: object, name: str) -> str:
    """Check text that a log must be able to hold."""
    if not isinstance(value, str) or any("\ud800" <= letter <= "\udfff" for letter in value):
        raise InputError(f"{name} must be text, not {value!r:.60}")
    return str.__str__(value)  # Of an enum's member too.


def distinct(names: list[Any], subject: str) -> None:
    """Refuse a list that has a name twice."""
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{subject} has {name!r} twice")
        seen.add(name)


def as_list(given: object, name: str) -> list[Any]:
    """Check a collection of names. A set has no order that lasts, so it is sorted."""
    if isinstance(given, str | bytes | Mapping) or not np.iterable(given):
        raise InputError(f"{name} must be a list, not {given!r:.60}")
    assert isinstance(given, Iterable)
    items = [item.item() if isinstance(item, np.generic) else item for item in given]
    return sorted(items, key=str) if isinstance(given, set | frozenset) else items


def _kind(name: str, kind: Any) -> list[Category] | None:
    if kind is None or any(kind is each for each in (float, int, bool)):
        return None
    subject = f"feature {name!r}"
    categories = [] if isinstance(kind, str) or not np.iterable(kind) else as_list(kind, subject)
    if not categories:
        raise InputError(f"{subject} must be float, or a list of its categories, not {kind!r:.60}")
    checked = [
        c if type(c) in (int, bool) else label(c, f"a category of {name!r} that is no whole number")
        for c in categories
    ]
    distinct(checked, subject)
    return checked
