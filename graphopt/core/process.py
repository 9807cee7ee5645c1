"""Changing what the whole process shares, so that calls on several threads leave it as it was.

`warnings.catch_warnings` and `threadpoolctl` each restore what they found on entry. When two
threads overlap, the later one finds the earlier one's setting, and restores that for good.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

_this_thread = threading.local()


class _MutedOnThisThread(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return issubclass(category, getattr(_this_thread, "muted", ()))


class _Muted(Warning, metaclass=_MutedOnThisThread):
    """As a filter's category, this matches what the warning's own thread has muted."""


@contextmanager
def warnings_muted(*categories: type[Warning]) -> Iterator[None]:
    """Ignore this thread's warnings of these categories, by default all."""
    outer = getattr(_this_thread, "muted", ())
    _this_thread.muted = (*outer, *(categories or (Warning,)))
    filters: Any = warnings.filters
    entry = ("ignore", None, _Muted, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        _this_thread.muted = outer
        with suppress(ValueError):  # The filters may have been reset meanwhile.
            filters.remove(entry)


class _OneBlasThread:
    """The first caller to enter sets the process's limit, and the last to leave lifts it.

    threadpoolctl obeys only the live thread that first limited OpenBLAS, so both are done on a
    thread that then ends. Each caller sets a limit too, as some builds keep one for each thread.
    """

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0
        self._shared: Any = None

    def __enter__(self) -> None:
        _pools()  # Its imports belong on this thread.
        with self._lock:
            if not self._callers:
                self._shared = _on_a_new_thread(_limit)
            self._callers += 1
            vars(_this_thread).setdefault("limits", []).append(_limit().__enter__())

    def __exit__(self, *error: object) -> None:
        with self._lock:
            _this_thread.limits.pop().__exit__(*error)
            self._callers -= 1
            if not self._callers:
                _on_a_new_thread(self._shared.restore_original_limits)

    def after_fork(self) -> None:
        self._lock = threading.Lock()  # Its holder may not exist in the child.


def _on_a_new_thread(call: Callable[[], Any]) -> Any:
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def _limit() -> Any:
    return _pools().limit(limits=1, user_api="blas")


@cache
def _pools() -> Any:
    import scipy.linalg  # noqa: F401  # Only a pool that has been loaded can be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


one_blas_thread = _OneBlasThread()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=one_blas_thread.after_fork)
