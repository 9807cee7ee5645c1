"""A lock that a forked child never finds held by a thread that it does not have."""

import os
import threading
from weakref import WeakValueDictionary

# A fork waits for calls in progress, so that the child gets no state that is half changed. It does
# not wait for ever, since a call may itself be waiting for the thread that forks.
_PATIENCE = 5.0

_locks: "WeakValueDictionary[int, ForkSafeLock]" = WeakValueDictionary()
_forking = threading.local()


class ForkSafeLock:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        _locks[id(self)] = self

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _before_fork() -> None:
    locks = [lock for reference in _locks.valuerefs() if (lock := reference()) is not None]
    _forking.held = {lock: lock._lock.acquire(timeout=_PATIENCE) for lock in locks}


def _after_fork(in_child: bool) -> None:
    held = vars(_forking).pop("held", {})
    for lock in list(_locks.values()) if in_child else held:
        if held.get(lock):
            lock._lock.release()
        elif in_child:
            lock._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
