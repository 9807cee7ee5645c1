"""Keeping the conic solvers' warnings and log lines from the user."""

import logging
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO, cast

import numpy as np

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
        warnings.catch_warnings(action="ignore"),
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
