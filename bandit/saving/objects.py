"""Objects as JSON, by a table of their fields. Only classes in the table are ever built."""

import math
from collections import OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from graphopt import InputError

from .values import Reader, Scope, pickled, write_array, write_generator, write_pickled

Fields = Mapping[str, Reader]


@dataclass(frozen=True)
class Kind:
    """How one class is saved.

    Attributes
    ----------
    role
        Where it may stand, such as ``"policy"`` or ``"oracle"``.
    fields
        The attributes that are saved, each with its reader.
    sound
        Whether the fields, which come as a dict, agree in ways that letters cannot say.
    derived
        Gives the attributes that are not saved.
    """

    cls: type
    role: str
    fields: Fields
    sound: Callable[[dict[str, Any]], Any] = lambda _: True
    derived: Callable[[dict[str, Any]], dict[str, Any]] = lambda _: {}


class Catalogue:
    """The kinds, by their names in a file."""

    def __init__(self) -> None:
        self.kinds: dict[str, Kind] = {}

    def write(self, value: Any) -> Any:
        """Return what msgspec can write. What the table lacks is pickled, subclasses too."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if type(value) in (tuple, list):
            return list(map(self.write, value))
        if type(value) is OrderedDict:
            return list(map(self.write, value.items()))
        if type(value) is np.ndarray:
            return write_array(value)
        if type(value) is np.random.Generator:
            return write_generator(value)
        for name, kind in self.kinds.items():
            if type(value) is kind.cls:
                saved = {a.lstrip("_"): self.write(getattr(value, a, None)) for a in kind.fields}
                return {"kind": name, **saved}
        return write_pickled(value)

    def reader(self, *roles: str, own: bool = False) -> Reader:
        """Read an object in one of these roles or, with ``own``, a pickled one of the user's."""

        def read(data: Any, scope: Scope) -> Any:
            stored = msgspec.convert(data, dict[str, Any])
            if own and "pickle" in stored:
                return pickled(stored, scope)
            kind = self.kinds.get(str(stored.get("kind")))
            if kind is None or kind.role not in roles:
                raise InputError(f"{stored.get('kind')!r:.60} is no kind of {' or '.join(roles)}")
            return _built(kind, stored, scope.inner())

        return read


def _built(kind: Kind, stored: dict[str, Any], scope: Scope) -> Any:
    state = {}
    for attribute, reader in kind.fields.items():
        key = attribute.lstrip("_")
        try:
            if key in stored:
                state[attribute] = reader(stored[key], scope)
        except (ValueError, OverflowError, msgspec.ValidationError) as error:
            raise InputError(f"{key}: {error}") from None
    with suppress(KeyError):  # What is lacking is named below.
        state = scope.upgraded(kind.cls, state)
    if lacking := [attribute for attribute in kind.fields if attribute not in state]:
        raise InputError(f"{stored['kind']} lacks {lacking[0].lstrip('_')}")
    if not kind.sound(state):
        raise InputError(f"the parts of {stored['kind']} do not fit each other")
    built: Any = object.__new__(kind.cls)
    restore = getattr(built, "__setstate__", vars(built).update)
    restore(state | kind.derived(state))
    return built
