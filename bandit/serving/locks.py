"""A lock that a forked child never finds held by a thread that it does not have."""

import os
import threading
from weakref import WeakValueDictionary

from graphopt.compiled.events import seconds_waited
from graphopt.compiled.forks import compiler_lock

# A fork waits for calls in progress, so that the child gets no state that is half changed. It does
# not wait for ever, since a call may itself be waiting for the thread that forks.
_PATIENCE = 5.0

_locks: "WeakValueDictionary[int, ForkSafeLock]" = WeakValueDictionary()
_forking = threading.local()


class ForkSafeLock:
    """An agent's lock. Its holder sets ``changing`` before it changes what has been learnt.

    A child may go on from half a decision, but is refused an agent with half a change.
    """

    def __init__(self) -> None:
        self._lock, self.changing, self._torn = threading.RLock(), False, False
        _locks[id(self)] = self

    def __enter__(self) -> None:
        if self._torn:
            raise RuntimeError(
                "this process was forked while another thread was changing the agent, and the fork "
                "could not wait for it; load the agent from its save"
            )
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self.changing = False
        self._lock.release()

    def _wait(self) -> bool:
        """Acquire the lock, unless patience runs out. Waiting for kernels uses up none."""
        waited = seconds_waited()
        while not self._lock.acquire(timeout=_PATIENCE):
            with compiler_lock():
                earlier, waited = waited, seconds_waited()
            if waited - earlier < _PATIENCE / 10:
                return False
        return True


def _before_fork() -> None:
    locks = [lock for reference in _locks.valuerefs() if (lock := reference()) is not None]
    _forking.held = [lock for lock in locks if lock._wait()]


def _after_fork() -> None:
    for lock in vars(_forking).pop("held", ()):
        lock._lock.release()


def _in_child() -> None:
    _after_fork()
    for lock in list(_locks.values()):
        if lock._lock.acquire(blocking=False):
            lock._lock.release()
        else:
            lock._lock, lock._torn = threading.RLock(), lock.changing


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
