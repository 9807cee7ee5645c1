"""How a function becomes a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

# Division by zero gives infinity or NaN, as in NumPy, and these two flags keep both.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk where a cache can be written."""
    try:
        return cast(Function, njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no writable folder.
        return cast(Function, njit(no_cfunc_wrapper=True, **_OPTIONS)(function))
