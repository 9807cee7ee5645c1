"""Steps: the parts of a kernel.

A step allocates nothing, so it needs neither a Python wrapper nor reference counts. It stays a
plain function, and numba learns of it only when some kernel is to be compiled.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

FUNCTIONS: dict[int, Callable[..., Any]] = {}  # The function behind each step and kernel, by id.
UNREGISTERED: list[tuple[Callable[..., Any], bool]] = []  # Steps, and whether each is inlined.


def step(function: Function, *, inlined: bool = False) -> Function:
    """Mark a part of a kernel."""
    FUNCTIONS[id(function)] = function
    UNREGISTERED.append((function, inlined))
    return function


def inlined_step(function: Function) -> Function:
    """Mark a step so short that a call would cost more than its body."""
    return step(function, inlined=True)
