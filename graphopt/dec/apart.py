"""Running a call that cannot be interrupted in a process of its own, which can."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from typing import TypeVar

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
