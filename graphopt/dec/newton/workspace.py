"""The memory of one run of the interior-point method.

All that must outlive a call of the kernel lies in the padded rows of one array, `state`. The
rest is scratch. Python allocates both, and the kernel divides them up.
"""

import threading
from typing import NamedTuple

import numpy as np

from ...compiled.jit import inlined_step
from ...compiled.packs import padded, prefix, row, span
from ...core.arrays import Indices, Matrix, Vector
from ..bounds import Dual, Primal
from ..rows import Rows
from .assembly import Dense
from .direction import Direction
from .iterate import Best, Iterate
from .system import Linearisation, System

# The rows of `state`: the best points and their bounds, the iterate, and who has been recalled.
BEST_P, BEST_Q, BEST_ALPHA, BEST_BETA, BOUNDS, P, Q, S, LAM, RECALLED, ROWS = range(11)

_VECTORS = 31
KEPT = 128  # Each thread keeps scratch memory for problems of up to this size.


class Workspace(NamedTuple):
    c: Vector
    x: Iterate
    best: Best
    recalled: Vector
    line: Linearisation
    system: System
    d: Direction
    rows: Rows


def allocate(size: int, *, dense: bool) -> tuple[Vector, Indices]:
    # Not np.empty: stray bytes may spell subnormal numbers, on which some processors crawl.
    width = padded(size)
    height = _VECTORS + dense * (size + width + 1)
    return np.zeros(height * width + 8), np.zeros(2 * size + 4, np.int32)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.memory = allocate(KEPT, dense=True)


_KEPT_MEMORY = _PerThread()


def scratch(size: int) -> tuple[Vector, Indices]:
    """Return memory for dense problems of up to `size` actions, for this thread alone."""
    return _KEPT_MEMORY.memory if size <= KEPT else allocate(size, dense=True)


@inlined_step
def divide(K: int, state: Matrix, floats: Vector, integers: Indices, rows: Rows) -> Workspace:
    """Name the vectors in the memory."""
    a = floats[_aligned(floats) :][: _VECTORS * padded(K)].reshape(_VECTORS, padded(K))
    primal = Primal(prefix(state, P, K), prefix(a, 0, K), prefix(a, 1, K), prefix(a, 2, K))
    dual = Dual(
        prefix(state, Q, K), prefix(a, 3, K), prefix(a, 4, K),
        prefix(a, 5, K), prefix(a, 6, K), prefix(a, 7, K),
    )  # fmt: skip
    priced = prefix(a, 30 if rows.present else 29, K)
    x = Iterate(primal, dual, prefix(state, S, K), prefix(state, LAM, K), prefix(a, 8, K), priced)
    best = Best(
        prefix(state, BEST_P, K), prefix(state, BEST_Q, K), prefix(state, BEST_ALPHA, K),
        prefix(state, BEST_BETA, K), prefix(state, BOUNDS, 3),
    )  # fmt: skip
    line = Linearisation(
        prefix(a, 9, K), prefix(a, 10, K), prefix(a, 11, K), prefix(a, 12, K), prefix(a, 13, K)
    )
    played, places = span(integers, K), span(integers[K:], K)
    system = System(played, places, prefix(a, 14, K), prefix(a, 15, K), prefix(a, 16, K), a[17:21])
    d = Direction(
        prefix(a, 21, K), prefix(a, 22, K), prefix(a, 23, K), prefix(a, 24, K),
        prefix(a, 25, K), prefix(a, 26, K), prefix(a, 27, K), row(a, 28),
    )  # fmt: skip
    return Workspace(prefix(a, 29, K), x, best, prefix(state, RECALLED, K), line, system, d, rows)


@inlined_step
def divide_dense(K: int, floats: Vector, integers: Indices) -> Dense:
    """Name the matrices that follow the vectors."""
    width, height = padded(K), 1 + K + padded(K)
    a = floats[_aligned(floats) + _VECTORS * width :][: height * width].reshape(height, width)
    return Dense(a[1 : 1 + K], a[1 + K :], row(a, 0), integers[2 * K :])


@inlined_step
def _aligned(floats: Vector) -> int:
    """Return the first position on a cache line, where the first row is to start."""
    return int(np.intp(-floats.ctypes.data % 64)) // 8
