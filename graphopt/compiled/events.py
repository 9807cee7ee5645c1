"""Knowing when numba compiles, and for how long."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import cast

from numba.core import event

_TIMER = event.TimingListener()
event.register("numba:compile", _TIMER)


def seconds_compiling() -> float:
    """Return the time that this process has spent compiling so far."""
    return float(_TIMER.duration) if _TIMER.done else 0.0


def on_compile(callback: Callable[[], object]) -> AbstractContextManager[None]:
    """Inside this block, call back whenever a compilation starts."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            callback()

        def on_end(self, _: object) -> None:
            pass

    return cast(AbstractContextManager[None], event.install_listener("numba:compile", Listener()))
