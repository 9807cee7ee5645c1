"""How a function becomes compiled code.

A kernel is called from Python. A step is a part of a kernel that allocates nothing, so it needs
neither a Python wrapper nor reference counts, and is quicker both to compile and to call. Called
from Python, a step runs as Python.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from .cache import SourceCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives infinity or NaN, as in NumPy, and these two flags keep both.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk where a cache can be written."""
    return _cached(function)


def bare_kernel(function: Function) -> Function:
    """Mark a kernel that allocates nothing, and so may take views of arrays from its steps."""
    return _cached(function, _nrt=False)


def brief_kernel(function: Function) -> Function:
    """Mark a bare kernel so short that winning the GIL back would take longer than running it."""
    return _cached(function, _nrt=False, nogil=False)


def step(function: Function) -> Function:
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def inlined_step(function: Function) -> Function:
    """Mark a step so short that a call would cost more than its body."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function))


def _cached(function: Function, **options: bool) -> Function:
    compiled = njit(**{**_OPTIONS, "no_cfunc_wrapper": True, **options})(function)
    with suppress(RuntimeError, OSError):  # No folder can be written, or no source can be read.
        compiled._cache = SourceCache(function)
    return cast(Function, compiled)
