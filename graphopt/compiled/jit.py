"""How a function becomes a kernel, and when that kernel is compiled.

A small problem is solved in Python long before numba could even be imported. So each solver's
kernels run as Python until they have used up an allowance, and as machine code from then on.
"""

import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from operator import attrgetter
from time import perf_counter
from typing import Any, cast

from . import events, interpreter
from .cache import Entry
from .steps import FUNCTIONS, Function, inlined_step, step

__all__ = ["always_compile", "bare_kernel", "brief_kernel", "inlined_step", "kernel", "step"]

# Seconds in Python: about half of what it takes to import numba and load machine code, and a
# fifth of what it takes to compile a solver.
BEFORE_LOADING, BEFORE_COMPILING = 0.3, 3.0

_DISABLED = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
_spent: defaultdict[str, float] = defaultdict(float)  # By solver; "" stands for all of them.


def kernel(function: Function) -> Function:
    """Mark a function that Python calls, and that may allocate."""
    return cast(Function, Kernel(function))


def bare_kernel(function: Function) -> Function:
    """Mark a kernel that allocates nothing, and so may take views of arrays from its steps."""
    return cast(Function, Kernel(function, _nrt=False))


def brief_kernel(function: Function) -> Function:
    """Mark a bare kernel so short that winning the GIL back would take longer than running it."""
    return cast(Function, Kernel(function, _nrt=False, nogil=False))


def always_compile(*solvers: str) -> None:
    """Run only machine code from now on, in these folders of the package or by default in all.

    Python and machine code round differently, and the moment of the switch depends on the clock.
    Whatever must be reproducible to the bit calls this first.
    """
    for solver in solvers or ("",):
        _spent[solver] = math.inf


class Kernel:
    """A function that runs as Python at first, and as machine code once that pays."""

    # Once the target is machine code, a call reaches it without running any Python.
    __call__ = property(attrgetter("target"))

    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(cast(Any, self), function)
        FUNCTIONS[id(self)] = self._function = function
        self._options, self._entry = options, Entry(function)
        self._dispatcher: Any = None
        self.target: Callable[..., Any] = self.interpret if _DISABLED else self._choose

    def interpret(self, *arguments: Any, **named: Any) -> Any:
        """Run as Python, however long that takes."""
        return interpreter.run(self._function, arguments, named)

    @property
    def dispatcher(self) -> Any:
        """numba's object for the function, which loads or compiles at its first call."""
        if self._dispatcher is None:
            with events.uncounted():
                from .compiler import dispatcher

                self._dispatcher = dispatcher(self._function, self._options, self._entry)
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """Let other kernels call this one."""
        return self.dispatcher._numba_type_

    def _choose(self, *arguments: Any, **named: Any) -> Any:
        solver = self._entry.solver
        if (left := self._allowance() - _spent[solver] - _spent[""]) > 0:
            began = perf_counter()
            try:
                with events.uncounted(), suppress(interpreter.AbandonedError):
                    return interpreter.attempt(self._function, arguments, named, left)
            finally:
                _spent[solver] += perf_counter() - began
        self.target = self.dispatcher
        return self.target(*arguments, **named)

    def _allowance(self) -> float:
        if not self._entry.stored:
            return BEFORE_COMPILING
        return 0.0 if f"{__package__}.compiler" in sys.modules else BEFORE_LOADING
