"""The back end `newton`: the method with one dense Cholesky factorisation a step."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ...compiled.jit import bare_kernel, inlined_step
from ...compiled.packs import padded, row
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ...core.deadline import Deadline
from ..limits import memory
from ..problem import NO_TIME, Candidate, Problem
from ..rows import open_rows
from ..vectors import spans
from .assembly import Dense, factorise, gather, solve_on_simplex
from .iterate import LOWER, UPPER, VALUE, proved
from .settings import BOLD, CAUTIOUS, LIFT, MAX_ITERATIONS, WARM_GAP
from .start import start, sweeps_in_time
from .steps import (
    BREAKDOWN,
    CONVERGED,
    PAUSED,
    STATUSES,
    correct,
    least_target,
    move,
    predict,
    survey,
)
from .system import select, weigh
from .workspace import (
    BEST_P,
    BEST_Q,
    BOUNDS,
    KEPT,
    ROWS,
    P,
    Q,
    Workspace,
    divide,
    divide_dense,
    scratch,
)

# Where to begin: from nothing, from the guess in rows P and Q, or where the last call paused.
COLD, WARM, RESUME = range(3)
MAX_SWEEPS = 60


def run(problem: Problem, deadline: Deadline) -> Iterable[Candidate]:
    """Solve boldly from the problem's guess, if any; if that fails, cautiously from nothing."""
    first = _run_once(problem, problem.guess, deadline, BOLD)
    # The usual case is a list, since closing a generator shows in the time of a small solve.
    return [first] if first.status == "converged" else _with_retry(first, problem, deadline)


def _with_retry(first: Candidate, problem: Problem, deadline: Deadline) -> Iterator[Candidate]:
    yield first
    if first.status != NO_TIME:
        yield _run_once(problem, None, deadline, CAUTIOUS)


def _run_once(
    problem: Problem, guess: tuple[Vector, Vector] | None, deadline: Deadline, stride: float
) -> Candidate:
    """Call the kernel for a few milliseconds at a time, so that time limits and Ctrl-C work."""
    (indptr, indices, data), c, tol = problem.G, problem.c, problem.tol
    size, begin, iterations, steps, sweeps = c.size, COLD, 0, MAX_ITERATIONS, MAX_SWEEPS
    state, (floats, integers) = np.zeros((ROWS, padded(size))), scratch(size)
    pattern, numbers = memory(problem.limits)
    if guess is not None:
        begin, (state[P, :size], state[Q, :size]) = WARM, guess
    if size > KEPT:
        steps, sweeps = int(3e8 / size**3), sweeps_in_time(sweeps, problem.G, deadline)
    steps = 0 if deadline.passed else steps
    while True:
        value, lower, upper, taken, outcome = iterate(
            indptr, indices, data, c, pattern, numbers, state, floats, integers,
            tol, stride, begin, sweeps, steps,
        )  # fmt: skip
        iterations += taken
        ended = outcome != PAUSED or iterations == MAX_ITERATIONS
        if ended or not deadline.allows(_step_seconds(problem.G, state[P, :size])):
            p, dual = state[BEST_P, :size], state[BEST_Q:BOUNDS, :size]
            status = STATUSES[outcome] if ended else NO_TIME
            return Candidate(value, lower, upper, p, dual, status, iterations, numbers)
        problem.report(lower, upper)
        begin, steps = RESUME, min(max(steps, 1), MAX_ITERATIONS - iterations)


def _step_seconds(G: Adjacency, p: Vector) -> float:
    """Estimate the time to assemble and factorise the system, on one core of a modest machine."""
    played = p > 0.0
    n, edges = int(played.sum()), int(np.diff(G.indptr)[played].sum())
    return n**3 / 6e10 + n * (edges + 4 * p.size) / 4e9


@bare_kernel
def iterate(
    indptr: Indices,
    indices: Indices,
    data: Vector,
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
) -> tuple[float, float, float, int, int]:
    """Take up to `steps` steps. Return the best value and bounds, the steps taken and the outcome.

    The arguments are flat, because numba takes longer to type a tuple than a small solve takes.
    """
    size = costs.size
    G = spans(indptr, indices, data)
    work = divide(size, state, floats, integers, open_rows(pattern, numbers))
    for j in range(size):
        work.c[j] = costs[j]
    if begin != RESUME:
        sweeps = min(sweeps, int(2.0 + 0.5 * math.sqrt(size)))
        start(G, work, tol, WARM_GAP if begin == WARM else 0.0, sweeps, LIFT)
    taken, outcome = _loop(G, work, divide_dense(size, floats, integers), tol, stride, steps)
    bounds = work.best.bounds
    return bounds[VALUE], bounds[LOWER], bounds[UPPER], taken, outcome


@inlined_step
def _loop(
    G: Adjacency, work: Workspace, dense: Dense, tol: float, stride: float, steps: int
) -> tuple[int, int]:
    taken, retired, system = 0, True, work.system
    while not proved(work.best, tol):
        at, gap, recalled = survey(G, work, tol, 0.0)
        if proved(work.best, tol):
            break
        if taken == steps or not gap < math.inf:
            return taken, PAUSED if gap < math.inf else BREAKDOWN
        if retired or recalled:
            select(work.x.primal.p, system)
            gather(G, at.n, system, dense)
        weigh(G, work.x, work.line, at.k, row(dense.columns, at.k), at.n, system)
        if not factorise(G, at.n, system, work.rows, dense):
            return taken, BREAKDOWN
        predict(G, work, at)
        solve_on_simplex(dense, at.n, work.d.reduced)
        correct(G, work, at, least_target(work, at, gap, tol))
        solve_on_simplex(dense, at.n, work.d.reduced)
        retired, taken = move(G, work, at, stride), taken + 1
    return taken, CONVERGED
