"""The memory of one run of the interior-point method.

All that must outlive a call of the kernel lies in the padded rows of one array, `state`. The
rest is scratch. Python allocates both, and the kernel divides them up.
"""

import threading
from typing import NamedTuple

import numpy as np

from ..arrays import Indices, Matrix, Vector
from ..jit import step
from .bounds import Dual, Primal
from .direction import Direction
from .iterate import Iterate
from .machine import head, padded, row, span
from .system import Linearisation, System

# The rows of `state`: the best points so far, the current one, and which actions were recalled.
BEST_P, BEST_Q, BEST_ALPHA, BEST_BETA, P, Q, S, LAM, RECALLED, ROWS = range(10)

_VECTORS = 31
KEPT = 128  # Each thread keeps scratch memory for problems of up to this size.


class Workspace(NamedTuple):
    c: Vector
    x: Iterate
    line: Linearisation
    system: System
    d: Direction


def _allocate(size: int) -> tuple[Vector, Indices]:
    # Not np.empty: stray bytes may spell subnormal numbers, on which some processors crawl.
    width = padded(size)
    return np.zeros((_VECTORS + size + width) * width + 8), np.zeros(2 * size + 4, np.int32)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.memory = _allocate(KEPT)


_KEPT_MEMORY = _PerThread()


def scratch(size: int) -> tuple[Vector, Indices]:
    """Return scratch memory for problems of up to `size` actions, for this thread alone."""
    return _KEPT_MEMORY.memory if size <= KEPT else _allocate(size)


@step
def divide(K: int, state: Matrix, floats: Vector, integers: Indices) -> Workspace:
    """Name the parts of the memory. Every row of floats starts on a cache line."""
    width, first = padded(K), np.intp(-floats.ctypes.data % 64) // 8
    height = _VECTORS + K + width
    a = floats[first : first + height * width].reshape(height, width)
    primal = Primal(head(state, P, K), head(a, 0, K), head(a, 1, K), head(a, 2, K))
    dual = Dual(
        head(state, Q, K), head(a, 3, K), head(a, 4, K), head(a, 5, K), head(a, 6, K), head(a, 7, K)
    )
    x = Iterate(primal, dual, head(state, S, K), head(state, LAM, K), head(a, 8, K))
    line = Linearisation(
        head(a, 9, K), head(a, 10, K), head(a, 11, K), head(a, 12, K), head(a, 13, K)
    )
    system = System(
        played=span(integers, K),
        places=span(integers[K:], K),
        for_lapack=integers[2 * K :],
        dense=a[_VECTORS : _VECTORS + K],
        gram=head(a, 14, K),
        cross=head(a, 15, K),
        own=head(a, 16, K),
        outer=a[17:21],
        M=a[_VECTORS + K :],
    )
    d = Direction(
        tq=head(a, 21, K),
        tl=head(a, 22, K),
        dp=head(a, 23, K),
        dq=head(a, 24, K),
        ds=head(a, 25, K),
        dlam=head(a, 26, K),
        dv=head(a, 27, K),
        ones=row(a, 28),
        solution=row(a, 29),
    )
    return Workspace(head(a, 30, K), x, line, system, d)
