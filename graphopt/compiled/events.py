"""Knowing when a solver is compiled, and how long the process has waited for machine code."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

_listeners: list[Callable[[str], object]] = []


class _Wait(threading.local):
    depth, began = 0, 0.0


_wait, _waited = _Wait(), 0.0


def seconds_waited() -> float:
    """Return the time spent so far on compiling kernels, loading them, or doing without."""
    return _waited


def begin_wait() -> None:
    if not _wait.depth:
        _wait.began = perf_counter() - _waited
    _wait.depth += 1


def end_wait() -> None:
    global _waited
    if _wait.depth == 1:  # Waits that overlap on threads count once.
        _waited = max(_waited, perf_counter() - _wait.began)
    _wait.depth = max(_wait.depth - 1, 0)  # Another thread's wait may predate our listener.


@contextmanager
def uncounted() -> Iterator[None]:
    """Keep the time inside this block from counting against any time limit."""
    begin_wait()
    try:
        yield
    finally:
        end_wait()


@contextmanager
def on_compile(callback: Callable[[str], object]) -> Iterator[None]:
    """Inside this block, call back with a solver's folder before one of its kernels is compiled."""
    _listeners.append(callback)
    try:
        yield
    finally:
        _listeners.remove(callback)


def announce(solver: str) -> None:
    for callback in _listeners:
        callback(solver)
