"""Many instances of the convex program in one call, on threads."""

from __future__ import annotations

import os
from collections.abc import Sequence
from time import perf_counter
from typing import Literal, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from ...compiled.jit import always_compile
from ...core.arrays import Matrix
from ...core.constraints import ConstraintsLike, Limit
from ...core.deadline import Deadline
from ...core.errors import SolveError
from ...core.graph import GraphLike
from ...core.results import DecResult, Status
from ...core.scalars import flag, integer, positive
from ...core.vectors import VectorLike
from ..chain import conclude, explain, record, solve
from ..newton.steps import CONVERGED, STATUSES
from ..newton.workspace import KEPT
from ..problem import Candidate, Problem
from ..rows import NO_NUMBERS
from .arguments import Batch
from .chunks import numbering_errors, on_threads, pack, run_newton
from .stacked import StackedDecResult, solve_stack

Rows: TypeAlias = Sequence[VectorLike] | Matrix


@overload
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | VectorLike | None = None,
    rewards: Rows | VectorLike | None = None,
    gamma: ArrayLike,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: Literal[False] = False,
) -> list[DecResult]: ...
@overload
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | VectorLike | None = None,
    rewards: Rows | VectorLike | None = None,
    gamma: ArrayLike,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: Literal[True],
) -> StackedDecResult: ...
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | VectorLike | None = None,
    rewards: Rows | VectorLike | None = None,
    gamma: ArrayLike,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: bool = False,
) -> list[DecResult] | StackedDecResult:
    """Call `minimize_dec` for each vector of losses or rewards, on threads.

    Parameters
    ----------
    graphs, gamma
        One for all the problems, or a list with one for each. Graphs may differ in size.
    losses, rewards
        One of the two: a list of vectors or mappings, or a matrix or frame with a row for each
        problem. A frame's columns name the nodes. One vector serves for a list of gammas.
    at_least, at_most, min_seen, constraints
        As for `minimize_dec`, and the same for every problem.
    tol, check
        As for `minimize_dec`. An error names the first problem at fault, counting from 0.
    threads
        By default, one for each core. The answers do not depend on it.
    stacked
        Return one `StackedDecResult` of arrays in place of a list, which is about twice as fast
        at ten actions. The graphs must then have the same nodes.

    Examples
    --------
    >>> results = minimize_dec_batch([[1, 0], [0, 1]], losses=[[0, 1], [1, 0]], gamma=[10, 100])
    >>> [round(result.value, 5) for result in results]
    [0.1, 0.01]
    >>> path = minimize_dec_batch([[1, 0], [0, 1]], losses=[0, 1], gamma=[10, 100], stacked=True)
    >>> path.value.round(5)
    array([0.1 , 0.01])
    """
    always_compile("dec")  # So that the answers do not depend on the clock.
    limits = at_least, at_most, min_seen, constraints
    batch = Batch(graphs, losses, rewards, gamma, positive(tol, "tol"), limits)
    workers = _cores() if threads is None else integer(threads, "threads")
    check = flag(check, "check")
    if flag(stacked, "stacked"):
        return solve_stack(batch.stack(), check, workers)
    largest = max(map(len, set(batch.graphs())), default=1)
    solver = _solve_together if largest <= KEPT and not batch.constrained else _solve_singly
    # A chunk is posed on its thread, so that one thread's Python overlaps another's kernel.
    solved = on_threads(
        lambda chunk, end: solver(batch.problems(chunk), chunk, end), batch.count, largest, workers
    )
    results = [result for chunk in solved for result in chunk]
    for i, result in enumerate(results):
        if check and result.status is Status.INACCURATE:
            raise SolveError(f"problem {i}: {explain(result)}", result)
    return results


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _solve_singly(problems: list[Problem], numbers: range, deadline: Deadline) -> list[DecResult]:
    return numbering_errors(lambda problem: solve(problem, None, deadline), problems, numbers)


def _solve_together(problems: list[Problem], numbers: range, deadline: Deadline) -> list[DecResult]:
    """Run Newton's method on all the problems at once. One that it fails goes down the chain."""
    began, sizes = perf_counter(), [problem.c.size for problem in problems]
    costs = np.concatenate([problem.c for problem in problems])
    points, report = np.empty((len(problems), 4, max(sizes))), np.empty((len(problems), 5))
    run_newton(pack([problem.G for problem in problems]), costs, problems[0].tol, points, report)
    seconds = (perf_counter() - began) / len(problems)

    results, optimal, converged = [], Status.OPTIMAL, STATUSES[CONVERGED]
    for i, (value, lower, upper, taken, outcome) in enumerate(report.tolist()):
        if outcome == CONVERGED:
            p, dual = points[i, 0, : sizes[i]], points[i, 1:, : sizes[i]]
            found = Candidate(value, lower, upper, p, dual, converged, int(taken), NO_NUMBERS)
            attempts = [record("newton", found, seconds)]
            results.append(conclude(problems[i], found, found, optimal, "newton", attempts))
        else:
            results += _solve_singly([problems[i]], numbers[i:], deadline)
    return results
