"""Keeping a conic solver apart: in a process that a time limit can end, and off the terminal."""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, TypeVar, cast

import numpy as np

from ...core.process import warnings_muted

T = TypeVar("T")

_CHILD = """
import os, pickle, sys
reply = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)  # Nothing that a solver prints may get into the reply.
pickle.dump(pickle.load(sys.stdin.buffer)(), reply)
reply.close()
"""


def within(seconds: float, call: Callable[[], T], *, late: T, failed: T) -> T:
    """Return what the call does, or `late` once time is up, or `failed` if its process dies."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-c", _CHILD],
            input=pickle.dumps(call),
            capture_output=True,
            timeout=seconds,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    except subprocess.TimeoutExpired:
        return late
    return failed if child.returncode else pickle.loads(child.stdout)


_ONE_AT_A_TIME = threading.Lock()  # Neither cvxpy nor these redirections are safe across threads.


class _MutedHere:
    """Standard output for every thread but this one, in which SCS prints whatever it is told."""

    def __init__(self) -> None:
        self._stream, self._thread = sys.stdout, threading.get_ident()

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() == self._thread else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def quietly() -> Iterator[None]:
    with (
        _ONE_AT_A_TIME,
        warnings_muted(),
        np.errstate(all="ignore"),
        redirect_stdout(cast(TextIO, _MutedHere())),
    ):
        # On import, cvxpy logs every third-party solver that fails to load.
        logger = logging.getLogger("__cvxpy__")
        was_disabled, logger.disabled = logger.disabled, True
        try:
            yield
        finally:
            logger.disabled = was_disabled
