"""Many instances of the convex program in one call, on threads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from time import perf_counter
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..compiled.jit import bare_kernel
from ..compiled.packs import padded
from ..core.arguments import VectorLike
from ..core.arrays import Indices, Matrix, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError, SolveError
from ..core.frames import aligned, is_frame, is_series, is_table, real_array, split_rows
from ..core.graph import GraphLike, as_graph
from ..core.results import DecResult, Status
from ..core.scalars import integer
from .chain import BACK_ENDS, conclude, explain, record, solve
from .newton.cholesky import LAPACK_FROM
from .newton.dense import COLD, MAX_SWEEPS, iterate
from .newton.settings import BOLD, MAX_ITERATIONS
from .newton.steps import CONVERGED, STATUSES
from .newton.workspace import BEST_P, KEPT, ROWS, scratch
from .problem import Candidate, Problem, pose

# Small problems share one compiled call, or threads would only queue for the GIL.
ACTIONS_IN_A_CHUNK = 2500

T = TypeVar("T")


def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Sequence[VectorLike] | Matrix | None = None,
    rewards: Sequence[VectorLike] | Matrix | None = None,
    gamma: ArrayLike,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
) -> list[DecResult]:
    """Call `minimize_dec` for each vector of losses or rewards, on threads.

    Parameters
    ----------
    graphs, gamma
        One for all the problems, or a list with one for each. Graphs may differ in size.
    losses, rewards
        One of the two: a list of vectors or mappings, or a matrix or frame with a row for each
        problem. A frame's columns name the nodes.
    tol, check
        As for `minimize_dec`. An error names the first problem at fault, counting from 0.
    threads
        By default, one for each core. The answers do not depend on it.

    Examples
    --------
    >>> results = minimize_dec_batch([[1, 0], [0, 1]], losses=[[0, 1], [1, 0]], gamma=[10, 100])
    >>> [round(result.value, 5) for result in results]
    [0.1, 0.01]
    """
    if (losses is None) == (rewards is None):
        raise InputError("give either losses or rewards, as a list of vectors")
    name = "rewards" if losses is None else "losses"
    vectors: Any = rewards if losses is None else losses
    listlike = isinstance(vectors, Sequence | np.ndarray) or is_frame(vectors)
    if not listlike or getattr(vectors, "ndim", 1) == 0:
        raise InputError(f"{name} must be a list of vectors, not {vectors!r:.60}")
    count, gamma = len(vectors), aligned(gamma, vectors, "gamma")
    if is_series(graphs):
        graphs = aligned(graphs, vectors, "graphs").tolist()
    if _many(graphs):
        checked = _numbering_errors(as_graph, _each(graphs, count, "graphs"), range(count))
    else:
        checked = [as_graph(cast(GraphLike, graphs))] * count
    if is_frame(vectors):
        vectors = split_rows(vectors, [graph.labels for graph in checked], name)
    listed = real_array(gamma, "gamma").tolist()
    gammas = _each(listed, count, "gamma") if isinstance(listed, list) else [listed] * count
    workers = _cores() if threads is None else integer(threads, "threads")

    def problem(i: int) -> Problem:
        loss, reward = (None, vectors[i]) if losses is None else (vectors[i], None)
        return pose(checked[i], loss, reward, gammas[i], tol)

    results = _solve_all(problem, count, max(map(len, set(checked)), default=1), workers)
    for i, result in enumerate(results if check else ()):
        if result.status is Status.INACCURATE:
            raise SolveError(f"problem {i}: {explain(result)}", result)
    return results


def _many(graphs: Any) -> bool:
    """Tell a list of graphs from one graph that is a list of rows."""
    if isinstance(graphs, np.ndarray):
        return graphs.ndim == 3 or (graphs.ndim == 1 and graphs.dtype == object)
    if not isinstance(graphs, list | tuple):
        return False
    first = graphs[0] if graphs else None
    if is_table(graphs) and not (is_frame(first) or sparse.issparse(first)):
        return False
    if isinstance(first, list | tuple):
        return bool(first) and np.iterable(first[0])
    return not isinstance(first, np.ndarray) or first.ndim == 2


def _each(values: Any, count: int, name: str) -> list[Any]:
    listed = list(values)
    if len(listed) != count:
        raise InputError(f"{name} has {len(listed)} entries, but there are {count} problems")
    return listed


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _numbering_errors(check: Callable[[Any], T], items: Iterable[Any], numbers: range) -> list[T]:
    checked: list[T] = []
    try:
        for item in items:
            checked.append(check(item))
    except InputError as error:
        raise InputError(f"problem {numbers[len(checked)]}: {error}") from None
    return checked


def _solve_all(
    problem: Callable[[int], Problem], count: int, largest: int, workers: int
) -> list[DecResult]:
    """Pose and solve a chunk at a time, so that one thread's Python overlaps another's kernel."""
    length, solver = 1, _solve_singly
    if largest <= KEPT:
        length = max(1, min(ACTIONS_IN_A_CHUNK // largest, count // (8 * workers)))
        solver = _solve_chunk
    chunks = [range(count)[i : i + length] for i in range(0, count, length)]
    with ExitStack() as stack:
        if largest >= LAPACK_FROM and workers > 1:
            from threadpoolctl import threadpool_limits

            stack.enter_context(threadpool_limits(1, "blas"))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, cancel_futures=True)  # Ctrl-C waits for no queued chunk.
        solved = pool.map(lambda chunk: solver(_numbering_errors(problem, chunk, chunk)), chunks)
        return [result for chunk in solved for result in chunk]


def _solve_singly(problems: list[Problem]) -> list[DecResult]:
    return [solve(problem, BACK_ENDS, Deadline(None)) for problem in problems]


def _solve_chunk(problems: list[Problem]) -> list[DecResult]:
    """Run Newton's method on all the problems at once. One that it fails goes down the chain."""
    began = perf_counter()
    graphs = list({id(problem.G): problem.G for problem in problems}.values())
    ends = np.cumsum([(0, 0)] + [(G.indptr.size, G.data.size) for G in graphs], axis=0)
    number = {id(G): i for i, G in enumerate(graphs)}
    sizes = [problem.c.size for problem in problems]
    layout = np.column_stack([ends[[number[id(problem.G)] for problem in problems]], sizes])
    indptr, indices, data = (np.concatenate(parts) for parts in zip(*graphs, strict=True))
    costs = np.concatenate([problem.c for problem in problems])
    points, report = np.empty((len(problems), 4, max(sizes))), np.empty((len(problems), 5))
    state, (floats, integers) = np.empty((ROWS, padded(max(sizes)))), scratch(KEPT)
    settings = problems[0].tol, BOLD, COLD, MAX_SWEEPS, MAX_ITERATIONS
    _iterate_all(
        indptr, indices, data, layout, costs, state, floats, integers, *settings, points, report
    )
    seconds = (perf_counter() - began) / len(problems)

    results, optimal, converged = [], Status.OPTIMAL, STATUSES[CONVERGED]
    for i, (value, lower, upper, taken, outcome) in enumerate(report.tolist()):
        if outcome == CONVERGED:
            p, dual = points[i, 0, : sizes[i]], points[i, 1:, : sizes[i]]
            found = Candidate(value, lower, upper, p, dual, converged, int(taken))
            attempts = [record("newton", found, seconds)]
            results.append(conclude(problems[i], found, found, optimal, "newton", attempts))
        else:
            results += _solve_singly([problems[i]])
    return results


@bare_kernel
def _iterate_all(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    layout: NDArray[np.int64],
    costs: Vector,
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
    """Solve problems that lie end to end. A row of `layout` has two offsets into G, and K."""
    start = 0
    for i in range(len(layout)):
        rows, entries, size = layout[i, 0], layout[i, 1], layout[i, 2]
        for r in range(ROWS):
            for j in range(state.shape[1]):
                state[r, j] = 0.0
        report[i, 0], report[i, 1], report[i, 2], report[i, 3], report[i, 4] = iterate(
            indptr[rows:], indices[entries:], data[entries:], costs[start : start + size],
            state, floats, integers, tol, stride, begin, sweeps, steps,
        )  # fmt: skip
        for r in range(4):
            for j in range(size):
                points[i, r, j] = state[BEST_P + r, j]
        start += size
