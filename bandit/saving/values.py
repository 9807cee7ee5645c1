"""The values in a saved policy: how each is written as JSON, and checked when it is read.

A reader is a function of the stored data and a `Scope`. It raises `InputError`, or msgspec's
`ValidationError`, for anything but what it expects.
"""

import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray

from graphopt import InputError

Size: TypeAlias = Annotated[int, Meta(ge=0, lt=2**62)]

_DTYPES = {"float64": "<f8", "int64": "<i8", "bool": "u1"}


class UntrustedError(Exception):
    """The file holds a pickle, of the class named, and may not run it."""


@dataclass
class Scope:
    """What the parts of a file must agree on.

    Attributes
    ----------
    shared, own
        The size that each letter has stood for so far. A capital means the same throughout the
        file, and a small letter within one object.
    upgraded, loads
        How an object's attributes are brought up to date, and how a pickle is opened.
    """

    trust_pickle: bool
    shared: dict[str, int] = field(default_factory=dict)
    own: dict[str, int] = field(default_factory=dict)
    upgraded: Callable[[type, Any], Any] = lambda _, state: state
    loads: Callable[[bytes], Any] = pickle.loads

    def inner(self) -> "Scope":
        """Return the scope of a part, with small letters of its own."""
        return replace(self, own={})

    def bind(self, letter: str, size: int) -> None:
        sizes = self.shared if letter.isupper() else self.own
        wanted = int(letter) if letter.isdigit() else sizes.setdefault(letter, size)
        if size != wanted:
            raise InputError(f"a size is {size}, where the rest of the file needs {wanted}")


Reader: TypeAlias = Callable[[Any, Scope], Any]


class _Array(Struct):
    dtype: str
    shape: list[Size]
    data: bytes  # Little-endian, row by row. msgspec writes bytes as base64.


class _Generator(Struct):
    """PCG64. Its two numbers are text, since many readers of JSON would round them."""

    state: str
    increment: str
    spare: Annotated[int, Meta(ge=0, lt=2**32)] | None


class _Pickled(Struct):
    of: str
    pickle: bytes


def write_array(values: NDArray[Any]) -> _Array:
    dtype = {"f": "float64", "i": "int64", "b": "bool"}[values.dtype.kind]
    return _Array(dtype, list(values.shape), values.astype(_DTYPES[dtype]).tobytes())


def write_generator(rng: np.random.Generator) -> _Generator:
    state: Any = rng.bit_generator.state
    spare = state["uinteger"] if state["has_uint32"] else None
    return _Generator(f"{state['state']['state']:x}", f"{state['state']['inc']:x}", spare)


def write_pickled(value: object) -> _Pickled:
    name = getattr(value, "__qualname__", type(value).__qualname__)
    try:
        return _Pickled(name, pickle.dumps(value, protocol=5))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(
            f"cannot save {name}, which is your own and must be pickled: {error}. "
            "Define functions and classes at the top level of a module"
        ) from None


def scalar(kind: Any, **limits: Any) -> Reader:
    """Read one of JSON's own values, within msgspec's limits such as ``ge=0``."""
    checked = Annotated[kind, Meta(**limits)] if limits else kind
    return lambda data, _: msgspec.convert(data, checked)


def size(letter: str) -> Reader:
    """Read a number of 1 or more that arrays must agree with."""

    def read(data: Any, scope: Scope) -> int:
        scope.bind(letter, msgspec.convert(data, Annotated[int, Meta(gt=0)]))
        return int(data)

    return read


def array(dtype: str, letters: str | None, *, holes: bool = False) -> Reader:
    """Read a fresh, writable array, with a letter or a digit for each axis unless any will do."""

    def read(data: Any, scope: Scope) -> NDArray[Any]:
        stored = msgspec.convert(data, _Array)
        if stored.dtype != dtype or (letters is not None and len(stored.shape) != len(letters)):
            axes = "" if letters is None else f" with {len(letters)} axes"
            raise InputError(f"it is {stored.dtype} of shape {stored.shape}, not {dtype}{axes}")
        for letter, length in zip(letters or "", stored.shape, strict=False):
            scope.bind(letter, length)
        if len(stored.data) != math.prod(stored.shape) * np.dtype(_DTYPES[dtype]).itemsize:
            raise InputError(f"{len(stored.data)} bytes do not fill the shape {stored.shape}")
        values = np.frombuffer(stored.data, _DTYPES[dtype]).reshape(stored.shape).astype(dtype)
        if not (np.isfinite(values) | (holes & np.isnan(values))).all():
            raise InputError("it holds a number that is not finite")
        return values

    return read


def optional(reader: Reader) -> Reader:
    return lambda data, scope: None if data is None else reader(data, scope)


def many(reader: Reader, container: type = list) -> Reader:
    """Read any number of values, each with small letters of its own."""

    def read(data: Any, scope: Scope) -> Any:
        items = msgspec.convert(data, list)
        return container(reader(item, scope.inner()) for item in items)

    return read


def row(*readers: Reader) -> Reader:
    """Read a tuple with a value for each reader."""

    def read(data: Any, scope: Scope) -> tuple[Any, ...]:
        pairs = zip(readers, msgspec.convert(data, list), strict=True)
        return tuple(reader(item, scope) for reader, item in pairs)

    return read


def generator(data: Any, _: Scope) -> np.random.Generator:
    stored, bits = msgspec.convert(data, _Generator), np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": int(stored.state, 16), "inc": int(stored.increment, 16)},
        "has_uint32": int(stored.spare is not None),
        "uinteger": stored.spare or 0,
    }
    return np.random.Generator(bits)


def names(data: Any, scope: Scope) -> tuple[Any, ...]:
    """Read labels. A list among them is a tuple."""
    readers: dict[type, Reader] = {list: names, dict: pickled}
    return tuple(
        readers[type(item)](item, scope) if type(item) in readers else item
        for item in msgspec.convert(data, list)
    )


def pickled(data: Any, scope: Scope) -> Any:
    stored = msgspec.convert(data, _Pickled)
    return unpickle(stored.pickle, stored.of, scope)


def unpickle(data: bytes, of: str, scope: Scope) -> Any:
    """Run a pickle, if the user trusts it."""
    if not scope.trust_pickle:
        raise UntrustedError(of)
    try:
        return scope.loads(data)
    except Exception as error:  # A pickle can raise anything.
        raise UnpicklingError(f"{type(error).__name__}: {error}") from error


class UnpicklingError(Exception):
    """A trusted pickle failed, as when a class of the user's can no longer be imported."""
