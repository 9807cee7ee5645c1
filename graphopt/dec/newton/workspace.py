"""The memory of one run of the interior-point method.

All that must outlive a call of the kernel lies in the padded rows of one array, `state`. The
rest is scratch. Python allocates both, and the kernel divides them up.
"""

import threading
from typing import NamedTuple

import numpy as np

from ...compiled.jit import step
from ...compiled.packs import padded, prefix, row, span
from ...core.arrays import Indices, Matrix, Vector
from ..bounds import Dual, Primal
from .direction import Direction
from .iterate import Iterate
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
    primal = Primal(prefix(state, P, K), prefix(a, 0, K), prefix(a, 1, K), prefix(a, 2, K))
    dual = Dual(
        prefix(state, Q, K),
        prefix(a, 3, K),
        prefix(a, 4, K),
        prefix(a, 5, K),
        prefix(a, 6, K),
        prefix(a, 7, K),
    )
    x = Iterate(primal, dual, prefix(state, S, K), prefix(state, LAM, K), prefix(a, 8, K))
    line = Linearisation(
        prefix(a, 9, K), prefix(a, 10, K), prefix(a, 11, K), prefix(a, 12, K), prefix(a, 13, K)
    )
    system = System(
        played=span(integers, K),
        places=span(integers[K:], K),
        for_lapack=integers[2 * K :],
        dense=a[_VECTORS : _VECTORS + K],
        gram=prefix(a, 14, K),
        cross=prefix(a, 15, K),
        own=prefix(a, 16, K),
        outer=a[17:21],
        M=a[_VECTORS + K :],
    )
    d = Direction(
        tq=prefix(a, 21, K),
        tl=prefix(a, 22, K),
        dp=prefix(a, 23, K),
        dq=prefix(a, 24, K),
        ds=prefix(a, 25, K),
        dlam=prefix(a, 26, K),
        dv=prefix(a, 27, K),
        ones=row(a, 28),
        solution=row(a, 29),
    )
    return Workspace(prefix(a, 30, K), x, line, system, d)
