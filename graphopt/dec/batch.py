"""Many instances of the convex program in one call, on threads."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from time import perf_counter
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..arguments import VectorLike, whole_number
from ..arrays import Indices, Matrix, Vector
from ..deadline import Deadline
from ..errors import InputError, SolveError
from ..graph import GraphLike, as_graph
from ..jit import bare_kernel
from ..results import DecResult, Status
from .chain import BACK_ENDS, conclude, explain, record, solve
from .cholesky import LAPACK_FROM
from .machine import padded
from .newton import COLD, CONVERGED, MAX_ITERATIONS, STATUSES, iterate
from .problem import Candidate, Problem, pose
from .workspace import BEST_P, BEST_Q, KEPT, ROWS, P, scratch

# Small problems share one compiled call, or threads would only queue for the GIL.
ACTIONS_IN_A_CHUNK = 4000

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
        One of the two: a list of vectors or mappings, or a matrix with a row for each problem.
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
    vectors = rewards if losses is None else losses
    if not isinstance(vectors, Sequence | np.ndarray) or getattr(vectors, "ndim", 1) == 0:
        raise InputError(f"losses or rewards must be a list of vectors, not {vectors!r:.60}")
    count = len(vectors)
    many = graphs if _many(graphs) else [as_graph(cast(GraphLike, graphs))] * count
    checked = _numbering_errors(as_graph, _each(many, count, "graphs"), range(count))
    gammas = _each(gamma if np.iterable(gamma) else [gamma] * count, count, "gamma")
    workers = _cores() if threads is None else whole_number(threads, "threads")

    def problem(i: int) -> Problem:
        loss, reward = (None, vectors[i]) if losses is None else (vectors[i], None)
        return pose(checked[i], loss, reward, gammas[i], tol)

    results = _solve_all(problem, count, max(map(len, checked), default=1), workers)
    for i, result in enumerate(results if check else ()):
        if result.status is Status.INACCURATE:
            raise SolveError(f"problem {i}: {explain(result)}", result)
    return results


def _many(graphs: Any) -> bool:
    """Tell a list of graphs from one graph that is a list of rows."""
    if not isinstance(graphs, list | tuple | np.ndarray) or getattr(graphs, "ndim", 1) == 0:
        return False
    if len(graphs) == 0 or not isinstance(graphs[0], list | tuple | np.ndarray):
        return True
    return len(graphs[0]) > 0 and np.iterable(graphs[0][0])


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
    ends = np.cumsum([(0, 0)] + [(G.indptr.size, G.data.size) for G in graphs], axis=0).tolist()
    begins = {id(G): at for G, at in zip(graphs, ends, strict=False)}
    layout = np.array([(*begins[id(problem.G)], problem.c.size) for problem in problems])
    indptr, indices, data = (np.concatenate(parts) for parts in zip(*graphs, strict=True))
    costs = np.concatenate([problem.c for problem in problems])
    states = np.zeros((len(problems), ROWS, padded(int(layout[:, 2].max()))))
    report, (floats, integers) = np.empty((len(problems), 5)), scratch(KEPT)
    settings = problems[0].tol, COLD, MAX_ITERATIONS
    _iterate_all(indptr, indices, data, layout, costs, states, floats, integers, *settings, report)
    seconds = (perf_counter() - began) / len(problems)

    results = []
    for problem, state, row in zip(problems, states, report.tolist(), strict=True):
        value, lower, upper, taken, outcome = row
        if outcome != CONVERGED:
            results += _solve_singly([problem])
            continue
        p, dual = state[BEST_P, : problem.c.size], state[BEST_Q:P, : problem.c.size]
        found = Candidate(value, lower, upper, p, dual, STATUSES[CONVERGED], int(taken))
        attempts = [record("newton", found, seconds)]
        results.append(conclude(problem, found, found, Status.OPTIMAL, "newton", attempts))
    return results


@bare_kernel
def _iterate_all(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    layout: NDArray[np.int64],
    costs: Vector,
    states: NDArray[np.float64],
    floats: Vector,
    integers: Indices,
    tol: float,
    begin: int,
    steps: int,
    report: Matrix,
) -> None:
    """Solve problems that lie end to end. A row of `layout` has two offsets into G, and K."""
    start = 0
    for i in range(len(layout)):
        rows, entries, size = layout[i, 0], layout[i, 1], layout[i, 2]
        c = costs[start : start + size]
        report[i, 0], report[i, 1], report[i, 2], report[i, 3], report[i, 4] = iterate(
            indptr[rows:], indices[entries:], data[entries:], c, states[i], floats, integers,
            tol, begin, steps, math.inf, 0.0, math.inf,
        )  # fmt: skip
        start += size
