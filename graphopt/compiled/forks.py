"""A fork lets another thread finish compiling, or the child would wait for it for ever."""

import logging  # noqa: F401  # Hooks run last to first, and numba must be able to log until ours has.
import os
import sys
import threading
from contextlib import AbstractContextManager, nullcontext
from typing import Any

_forking = threading.local()


def compiler_lock() -> AbstractContextManager[Any]:
    """Return the lock that is held while a kernel is compiled or loaded."""
    if f"{__package__}.compiler" not in sys.modules:
        return nullcontext()
    from . import compiler  # This waits for another thread that is importing it.

    return compiler.global_compiler_lock  # type: ignore[attr-defined, no-any-return]


def _before() -> None:
    _forking.lock = compiler_lock()
    _forking.lock.__enter__()


def _after() -> None:
    vars(_forking).pop("lock", nullcontext()).__exit__(None, None, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_after, after_in_child=_after)
