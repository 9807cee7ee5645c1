"""Saying what a command is waiting for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import perf_counter

from .output import say


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Explain the wait, once, if a kernel turns out not to be in the cache."""
    from ..compiled.events import on_compile

    message = "Compiling the solver for this machine; later runs find it in the cache ..."
    with on_compile(cache(lambda: say(message))):
        yield


@contextmanager
def showing_bounds() -> Iterator[Callable[[int, int], None]]:
    """Yield a callback that shows bounds: in place on a terminal, and else a line a second."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("searching") as status:
            yield lambda lower, upper: status.update(f"between {lower:,} and {upper:,}")
        return
    last = -float("inf")

    def log(lower: int, upper: int) -> None:
        nonlocal last
        if lower < upper and perf_counter() > last + 1.0:
            last = perf_counter()
            say(f"between {lower:,} and {upper:,}")

    yield log
