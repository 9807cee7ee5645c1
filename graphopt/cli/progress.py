"""Saying what a command is waiting for."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

from ..compiled.events import on_compile
from .output import say

_PURPOSES = {
    "dec": "the convex program",
    "independence": "the independence number",
    "least_squares": "ridge regression",
}


@contextmanager
def announcing_compilation() -> Iterator[None]:
    """Explain the wait, once, if a kernel turns out not to be in the cache."""
    announced = False

    def announce(solver: str) -> None:
        nonlocal announced
        if not announced:
            announced = True
            purpose = _PURPOSES.get(solver, solver)
            say(f"Compiling the solver for {purpose}; later runs find it in the cache ...")

    with on_compile(announce):
        yield


@contextmanager
def showing_bounds(after: float = 0.0) -> Iterator[Callable[[float, float], None]]:
    """Yield a callback that shows bounds: in place on a terminal, and else a line a second.

    Lines stay in a log, so none is written in the first `after` seconds.
    """
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("solving") as status:
            yield lambda lower, upper: status.update(_between(lower, upper))
        return
    due = perf_counter() + after

    def log(lower: float, upper: float) -> None:
        nonlocal due
        if lower < upper and perf_counter() >= due:
            due = perf_counter() + 1.0
            say(_between(lower, upper))

    yield log


def _between(lower: float, upper: float) -> str:
    return f"between {lower:,.9g} and {upper:,.9g}"
