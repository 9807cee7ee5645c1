"""Problems in chunks: many small ones to a compiled call, and the calls on threads."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...compiled.jit import bare_kernel
from ...compiled.packs import padded
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ...core.deadline import Deadline
from ...core.errors import InputError
from ...core.process import one_blas_thread
from ..newton.cholesky import LAPACK_FROM
from ..newton.dense import COLD, MAX_SWEEPS, iterate
from ..newton.settings import BOLD, MAX_ITERATIONS
from ..newton.workspace import BEST_P, KEPT, RECALLED, ROWS, scratch
from ..rows import NO_NUMBERS, NO_PATTERN

# Small problems share one compiled call, or threads would only queue for the GIL.
ACTIONS_IN_A_CHUNK = 200, 5000  # At least, and at most.

T = TypeVar("T")


class Pack(NamedTuple):
    """Graphs that lie end to end."""

    G: Adjacency
    offsets: NDArray[np.int64]  # For each problem, into G.indptr and into G's entries; and its K.


def pack(graphs: list[Adjacency]) -> Pack:
    """Lay the graphs out, with each distinct one stored once."""
    distinct = list({id(G): G for G in graphs}.values())
    starts = np.cumsum([(0, 0)] + [(G.indptr.size, G.data.size) for G in distinct], axis=0)
    rows = np.column_stack([starts[:-1], np.diff(starts[:, 0]) - 1])
    number = {id(G): i for i, G in enumerate(distinct)}
    indptr, indices, data = (np.concatenate(parts) for parts in zip(*distinct, strict=True))
    return Pack(Adjacency(indptr, indices, data), rows[[number[id(G)] for G in graphs]])


def numbering_errors(check: Callable[[Any], T], items: Iterable[Any], numbers: range) -> list[T]:
    """Call `check` on each item, and say which problem an error belongs to."""
    checked: list[T] = []
    try:
        for item in items:
            checked.append(check(item))
    except InputError as error:
        raise InputError(f"problem {numbers[len(checked)]}: {error}") from None
    return checked


def on_threads(
    solve: Callable[[range, Deadline], T], count: int, largest: int, workers: int
) -> list[T]:
    """Call `solve` on chunks of the problems' numbers. Only small problems share a chunk."""
    chunks, deadline = _chunks(count, largest, workers), Deadline(None)
    if workers == 1:
        return [solve(chunk, deadline) for chunk in chunks]
    with ExitStack() as stack:
        if largest >= LAPACK_FROM:
            stack.enter_context(one_blas_thread)
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)  # Ctrl-C waits for no queued chunk.
        stack.callback(deadline.expire)  # Nor for more than a step of one that is running.
        return list(pool.map(solve, chunks, repeat(deadline)))


def _chunks(count: int, largest: int, workers: int) -> Iterator[range]:
    """On several threads the last chunks shrink, so that all end together."""
    least, most = (actions // largest if largest <= KEPT else 1 for actions in ACTIONS_IN_A_CHUNK)
    left = range(count)
    while left:
        share = len(left) // (2 * workers) if workers > 1 else most
        length = max(min(share, most), least, 1)
        yield left[:length]
        left = left[length:]


def run_newton(
    graphs: Pack, costs: Vector, tol: float, points: NDArray[np.float64], report: Matrix
) -> None:
    """Solve problems of up to `KEPT` actions, whose costs lie end to end.

    Each gets p and the dual rows in `points`, and what `iterate` returns in `report`.
    """
    state, (floats, integers) = np.zeros((ROWS, padded(points.shape[2]))), scratch(KEPT)
    _iterate_all(
        *graphs.G, graphs.offsets, costs, NO_PATTERN, NO_NUMBERS, state, floats, integers,
        tol, BOLD, COLD, MAX_SWEEPS, MAX_ITERATIONS, points, report,
    )  # fmt: skip


@bare_kernel
def _iterate_all(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    offsets: NDArray[np.int64],
    costs: Vector,
    pattern: Indices,
    numbers: Vector,
    state: Matrix,
    floats: Vector,
    integers: Indices,
    tol: float,
    stride: float,
    begin: int,
    sweeps: int,
    steps: int,
    points: NDArray[np.float64],
    report: Matrix,
) -> None:
    """The settings are arguments, as numba would compile `iterate` anew for constants."""
    start = 0
    for i in range(len(offsets)):
        rows, entries, size = offsets[i, 0], offsets[i, 1], offsets[i, 2]
        for j in range(size):
            state[RECALLED, j] = 0.0
        report[i, 0], report[i, 1], report[i, 2], report[i, 3], report[i, 4] = iterate(
            indptr[rows:], indices[entries:], data[entries:], costs[start : start + size],
            pattern, numbers, state, floats, integers, tol, stride, begin, sweeps, steps,
        )  # fmt: skip
        for r in range(4):
            for j in range(size):
                points[i, r, j] = state[BEST_P + r, j]
        start += size
