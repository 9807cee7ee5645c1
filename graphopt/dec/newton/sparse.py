"""The back end `sparse`: the method with conjugate gradients, in memory of the graph's size.

The stages are those of `steps`. Python runs the loop, since each stage takes long enough, and
since the matrices change in size from one step to the next.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...compiled.jit import bare_kernel, step
from ...compiled.packs import padded, span
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ...core.deadline import Deadline
from .. import limits
from ..bounds import relative_gap
from ..problem import NO_TIME, Candidate, Problem
from ..rows import open_rows
from ..vectors import spans
from .direction import Scalars
from .gradients import Gradients
from .iterate import proved
from .pace import TOO_SLOW, Pace
from .repair import repair
from .settings import MAX_ITERATIONS, UNTIL_FEASIBLE
from .squares import LONG, Squares, empty_columns, pose
from .start import start, sweeps_in_time
from .steps import BREAKDOWN, CONVERGED, PAUSED, STATUSES, correct, move, predict, survey
from .system import select
from .workspace import BEST_P, BEST_Q, BOUNDS, ROWS, P, Q, Workspace, allocate, divide

# On a large graph the sweeps begin to oscillate, and some node always lags, so the iterates keep
# further from the boundary than those of `dense`.
SWEEPS, LIFT, STRIDE = 20, 1.0, 0.9
WARM_GAP = 0.01  # From a wider relative gap, a warm start takes more steps than a cold one.
# Floors under each step's fall of mu, and as in `settings`. The last keeps the condition number,
# which grows as 1 / mu^2, no larger than the tolerance calls for.
FLOOR_OF_MU, FLOOR_OF_GAP, FLOOR_OF_TOLERANCE = 0.1, 0.07, 0.4
# The dual optimum of a large graph is far from unique, and drifts into the actions that retired.
# One that is recalled while still overpriced by this share comes back without a jolt.
MARGIN = 0.12
PREDICTOR_ERROR, CORRECTOR_ERROR = 1.0, 0.2  # The mean of p |residual| allowed, as a share of mu.


class Manner(NamedTuple):
    retires: bool  # Whether actions may leave the system.
    error: float  # The share of the errors above that the solves may make.


# Where thousands of leaves hang on a few hubs, they leave and return together, which jams a run.
BOLD, CAUTIOUS = Manner(retires=True, error=1.0), Manner(retires=False, error=0.01)


class Memory(NamedTuple):
    G: Adjacency
    state: Matrix
    floats: Vector
    integers: Indices
    pattern: Indices
    numbers: Vector


def run(problem: Problem, deadline: Deadline) -> Iterator[Candidate]:
    """Solve boldly from the problem's guess, if any; if that fails, cautiously from nothing."""
    yield (first := _run_once(problem, problem.guess, deadline, BOLD))
    if first.status not in (NO_TIME, TOO_SLOW):
        yield _run_once(problem, None, deadline, CAUTIOUS)


def _run_once(
    problem: Problem, guess: tuple[Vector, Vector] | None, deadline: Deadline, manner: Manner
) -> Candidate:
    size = problem.c.size
    state = np.zeros((ROWS, padded(size)))
    memory = Memory(problem.G, state, *allocate(size, dense=False), *limits.memory(problem.limits))
    _, work = _open(memory)
    work.c[:] = problem.c
    if not manner.retires:
        work.recalled[:] = 1.0
    if guess is not None:
        state[P, :size], state[Q, :size] = guess
    sweeps = sweeps_in_time(SWEEPS, problem.G, deadline)
    _start(memory, problem.tol, 0.0 if guess is None else WARM_GAP, sweeps, LIFT)
    status, iterations = _loop(problem, memory, work, deadline, manner.error)
    value, lower, upper = work.best.bounds.tolist()
    p, dual = state[BEST_P, :size].copy(), state[BEST_Q:BOUNDS, :size].copy()
    return Candidate(value, lower, upper, p, dual, status, iterations, memory.numbers)


def _loop(
    problem: Problem, memory: Memory, work: Workspace, deadline: Deadline, error: float
) -> tuple[str, int]:
    size, rows = work.c.size, work.rows.b.size
    entries = problem.G.data.size + size + int(work.rows.A.indptr[rows])
    D, B = np.zeros(padded(size)), empty_columns(size + rows, entries)
    gradients = Gradients(size, entries, deadline, rows)
    pace = Pace(entries, problem.tol, limited=deadline.remaining < math.inf)
    for taken in range(MAX_ITERATIONS):
        at, own_gap = _survey(memory, problem.tol, MARGIN)
        value, lower, upper = work.best.bounds.tolist()
        problem.report(lower, upper)
        if relative_gap(min(lower, value), upper) <= problem.tol:
            return STATUSES[CONVERGED], taken
        if not own_gap < math.inf:
            return STATUSES[BREAKDOWN], taken
        # Until it is feasible, the iterate may be far ahead of the best bounds.
        gap = min(upper - lower, own_gap) if work.rows.present else upper - lower
        if verdict := pace.verdict(relative_gap(lower, lower + gap), gradients.work):
            return verdict, taken
        if not deadline.allows(4e-8 * entries):  # The least that a step takes.
            return NO_TIME, taken
        M, side = Squares(D[: at.n], B, work.system.outer), work.d.reduced[: at.n]
        columns, few = _predict(memory, at, M, np.zeros(size + 2 * LONG + 2, np.int32))
        M = M._replace(B=B._replace(indptr=B.indptr[: columns + 1]), few=few)
        gradients.prepare(M, work.x.primal.p[work.system.played[: at.n]])
        gradients.solve(side, error * PREDICTOR_ERROR * size * at.mu)
        _correct(memory, at, _floor(at, gap, lower, problem.tol))
        gradients.solve(side, error * CORRECTOR_ERROR * size * at.mu)
        _move(memory, at, STRIDE)
    return STATUSES[PAUSED], MAX_ITERATIONS


def _floor(at: Scalars, gap: float, lower: float, tol: float) -> float:
    """Return the floor under the corrector's target for mu."""
    allowed = (tol if at.met else min(tol, UNTIL_FEASIBLE)) * max(lower, 1.0)
    return max(
        FLOOR_OF_MU * at.mu, max(FLOOR_OF_GAP * gap, FLOOR_OF_TOLERANCE * allowed) / at.pairs
    )


@bare_kernel
def _start(memory: Memory, tol: float, warm: float, sweeps: int, lift: float) -> None:
    G, work = _open(memory)
    start(G, work, tol, warm, sweeps, lift)


@bare_kernel
def _survey(memory: Memory, tol: float, margin: float) -> tuple[Scalars, float]:
    G, work = _open(memory)
    at, gap, _ = survey(G, work, tol, margin)
    if not proved(work.best, tol):
        repair(G, work, at.nu)
    return at, gap


@bare_kernel
def _predict(memory: Memory, at: Scalars, M: Squares, zeros: Indices) -> tuple[int, int]:
    G, work = _open(memory)
    select(work.x.primal.p, work.system)
    viewed = Squares(span(M.D, at.n), spans(*M.B), M.outer, M.few)
    counts = pose(G, work, at, viewed, span(zeros, zeros.size))
    predict(G, work, at)
    return counts


@bare_kernel
def _correct(memory: Memory, at: Scalars, floor: float) -> None:
    G, work = _open(memory)
    correct(G, work, at, floor)


@bare_kernel
def _move(memory: Memory, at: Scalars, stride: float) -> None:
    G, work = _open(memory)
    move(G, work, at, stride)


@step
def _open(memory: Memory) -> tuple[Adjacency, Workspace]:
    G, state, floats, integers, pattern, numbers = memory
    return spans(*G), divide(
        G.indptr.size - 1, state, floats, integers, open_rows(pattern, numbers)
    )
