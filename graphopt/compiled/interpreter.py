"""Running a kernel as plain Python, with the arithmetic of machine code.

A kernel runs from its own bytecode, under globals in which `math` gives NaN and infinity rather
than raising, and `range` watches the clock.
"""

import dis
import math
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from time import perf_counter
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .steps import FUNCTIONS

_SECONDS_PER_ENTRY = 1e-7  # Python takes at least this long to visit an entry of an array.
_IEEE = {name: getattr(np, name) for name in ("sqrt", "exp", "expm1", "log", "log1p", "log2")}
_MATH = SimpleNamespace(**vars(math) | _IEEE)


class AbandonedError(Exception):
    """An attempt in Python was given up, and its arguments are as they were."""


class _Clock(threading.local):
    end = math.inf


_clock = _Clock()


def run(function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Call a kernel's function. NumPy's floats may be divided by zero, and its integers wrap."""
    given = [np.float64(each) if type(each) is float else each for each in arguments]
    with np.errstate(all="ignore"):
        return _builtin(_interpreted(function)(*given, **named))


def attempt(
    function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any], seconds: float
) -> Any:
    """Do as `run` does if that takes no more than so many seconds, or raise `AbandonedError`."""
    arrays = list(_arrays([*arguments, *named.values()]))
    if sum(array.size for array in arrays) * _SECONDS_PER_ENTRY > seconds:
        raise AbandonedError
    saved = [(array, array.copy()) for array in arrays if array.flags.writeable]
    _clock.end = perf_counter() + seconds
    try:
        return run(function, arguments, named)
    except (AbandonedError, ZeroDivisionError, OverflowError):  # Machine code raises neither.
        for array, before in saved:
            array[...] = before
        raise AbandonedError from None
    finally:
        _clock.end = math.inf


@cache
def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    names = function.__globals__ | {"math": _MATH, "range": _watched_range}
    for instruction in dis.get_instructions(function):
        if instruction.opname == "LOAD_GLOBAL":
            name = instruction.argval
            if (part := FUNCTIONS.get(id(names.get(name)))) is not None:
                names[name] = _interpreted(part)
    return FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)


def _watched_range(*limits: int) -> range:
    if perf_counter() > _clock.end:
        raise AbandonedError
    return range(*limits)


def _arrays(values: Iterable[object]) -> Iterator[NDArray[Any]]:
    for value in values:
        if isinstance(value, np.ndarray):
            yield value
        elif isinstance(value, tuple):
            yield from _arrays(value)


def _builtin(value: Any) -> Any:
    """Turn NumPy's scalars into Python's, as machine code returns them."""
    if type(value) is tuple:
        return tuple(map(_builtin, value))
    return value.item() if isinstance(value, np.generic) else value
