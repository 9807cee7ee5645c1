"""The primal-dual interior-point method: its main loop, and the back end that runs it."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...compiled.jit import bare_kernel, step
from ...compiled.packs import lanes, larger, padded, prefix, row
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ...core.deadline import Deadline
from ..bounds import meet
from ..problem import NO_TIME, Candidate, Problem
from ..vectors import copy, normalise, spans
from .direction import advance, aim, find_direction, reach, reset
from .iterate import Iterate, centre, complementarity, evaluate, first_guess, levels, sweep
from .screening import recall, retire
from .system import factorise, linearise, select, weigh
from .workspace import (
    BEST_ALPHA,
    BEST_BETA,
    BEST_P,
    BEST_Q,
    KEPT,
    RECALLED,
    ROWS,
    P,
    Q,
    Workspace,
    divide,
    scratch,
)

MAX_ITERATIONS = 200
# The share of the way to the boundary that a step may go. Bold steps are fewer, but can jam there.
BOLD, CAUTIOUS = 0.999, 0.9

# Where to begin: from nothing, from the guess in rows P and Q, or where the last call paused.
COLD, WARM, RESUME = range(3)
CONVERGED, PAUSED, BREAKDOWN = range(3)
STATUSES = ("converged", "stopped", "breakdown")


class Best(NamedTuple):
    """The bounds of the best points so far, and the value of the primal one."""

    value: float
    lower: float
    upper: float


def run(problem: Problem, deadline: Deadline) -> Iterable[Candidate]:
    """Solve boldly from the problem's guess, if any; if that fails, cautiously from nothing."""
    first = _run_once(problem, deadline, BOLD)
    # The usual case is a list, since closing a generator shows in the time of a small solve.
    return [first] if first.status == "converged" else _with_retry(first, problem, deadline)


def _with_retry(first: Candidate, problem: Problem, deadline: Deadline) -> Iterator[Candidate]:
    yield first
    if first.status != NO_TIME:
        yield _run_once(replace(problem, guess=None), deadline, CAUTIOUS)


def _run_once(problem: Problem, deadline: Deadline, stride: float) -> Candidate:
    """Call the kernel for a few milliseconds at a time, so that time limits and Ctrl-C work."""
    (indptr, indices, data), c, tol, guess = problem.G, problem.c, problem.tol, problem.guess
    size, begin = c.size, COLD
    state, (floats, integers) = np.zeros((ROWS, padded(size))), scratch(size)
    if guess is not None:
        begin, (state[P, :size], state[Q, :size]) = WARM, guess
    value, lower, upper, iterations = math.inf, 0.0, math.inf, 0
    steps = MAX_ITERATIONS if size <= KEPT else int(3e8 / size**3)
    steps = 0 if deadline.passed else steps
    while True:
        value, lower, upper, taken, outcome = iterate(
            indptr, indices, data, c, state, floats, integers,
            tol, stride, begin, steps, value, lower, upper,
        )  # fmt: skip
        iterations += taken
        ended = outcome != PAUSED or iterations == MAX_ITERATIONS
        if ended or not deadline.allows(_step_seconds(problem.G, state[P, :size])):
            p, dual = state[BEST_P, :size], state[BEST_Q:P, :size]
            status = STATUSES[outcome] if ended else NO_TIME
            return Candidate(value, lower, upper, p, dual, status, iterations)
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
    state: Matrix,
    floats: Vector,
    integers: Indices,
    tol: float,
    stride: float,
    begin: int,
    steps: int,
    value: float,
    lower: float,
    upper: float,
) -> tuple[float, float, float, int, int]:
    """Take up to `steps` Newton steps, to improve on a value and its bounds.

    Return those three, the steps taken and the outcome. The arguments are flat, because numba
    takes longer to type a tuple than a small problem takes to solve.
    """
    G, work = spans(indptr, indices, data), divide(costs.size, state, floats, integers)
    c, x, recalled, best = work.c, work.x, row(state, RECALLED), Best(value, lower, upper)
    for j in range(c.size):
        c[j] = costs[j]
    while begin != RESUME:
        first_guess(G, c, state, x.scratch)
        best, started = _start(G, c, x, state, Best(value, lower, upper), tol, begin == WARM)
        begin = RESUME if started else COLD
    n, taken, changes = 0, 0, 1
    while not meet(best.lower, best.upper, tol):
        best, gap = _assess(G, c, x, state, best)
        if meet(best.lower, best.upper, tol):
            break
        if taken == steps or not gap < math.inf:
            return (
                best.value,
                best.lower,
                best.upper,
                taken,
                PAUSED if gap < math.inf else BREAKDOWN,
            )
        n = select(G, x.primal.p, work.system) if changes else n
        mu, nu = complementarity(x, n)
        changes = recall(G, x, nu, mu, recalled) if n < c.size else 0
        if changes:
            continue
        # Far under the true gap, the iterates stick to the boundary and stall. Far under the
        # tolerance, the slacks of costly actions sink into the rounding error of the bounds.
        floor = max(1e-4 * gap, 0.1 * tol * max(best.lower, 1.0)) / (c.size + n)
        if not _newton_step(G, work, n, mu, nu, floor, stride):
            return best.value, best.lower, best.upper, taken, BREAKDOWN
        changes, taken = retire(G, c, x, nu, 0.05, recalled), taken + 1
    return best.value, best.lower, best.upper, taken, CONVERGED


@step
def _start(
    G: Adjacency, c: Vector, x: Iterate, state: Matrix, best: Best, tol: float, warm: bool
) -> tuple[Best, bool]:
    """Improve a guess of p and q by first-order sweeps, and make an interior point of it.

    Also say whether that was done. A warm guess with a wide gap is dropped, as worse than none.
    """
    p, q, guess = x.primal.p, x.dual.q, prefix(state, BEST_P, c.size)
    sweeps = 2 if warm else int(2.0 + 0.5 * math.sqrt(c.size))
    for i in lanes(c.size):  # A sweep cannot revive a zero, so a warm start has none.
        p[i] = larger(p[i], 1e-10 * guess[i]) if warm else guess[i]
        q[i] = larger(q[i], 1e-10 * guess[i]) if warm else guess[i]
    for done in range(sweeps + 1):
        best, gap = _assess(G, c, x, state, best)
        if warm and done == 0 and not gap < 0.5 * max(best.upper, 1.0):
            return best, False
        z, nu = levels(c, x)
        if done == sweeps or meet(best.lower, best.upper, tol) or not gap < math.inf:
            break
        sweep(c, x, z, nu)
    centre(c, x, z, nu)
    retire(G, c, x, nu, 0.2, row(state, RECALLED))
    return best, True


@step
def _assess(G: Adjacency, c: Vector, x: Iterate, state: Matrix, best: Best) -> tuple[Best, float]:
    """Evaluate x, and keep each half of it that beats the best so far. Also return its own gap."""
    normalise(x.primal.p)
    normalise(x.dual.q)
    objective, L, U = evaluate(G, c, x)
    value, lower, upper = best
    if upper > U:
        value, upper = objective, U
        copy(x.primal.p, row(state, BEST_P))
    if lower < L:
        lower = L
        copy(x.dual.q, row(state, BEST_Q))
        copy(x.dual.alpha, row(state, BEST_ALPHA))
        copy(x.dual.beta, row(state, BEST_BETA))
    return Best(value, lower, upper), U - L


@step
def _newton_step(
    G: Adjacency, work: Workspace, n: int, mu: float, nu: float, floor: float, stride: float
) -> bool:
    """Move x by a predictor and a corrector. Say whether the matrix could be factorised."""
    c, x, line, system, d = work
    k = linearise(x, line)
    weigh(G, x, line, k, n, system)
    if not factorise(G, n, system):
        return False
    reset(system, n, d)
    find_direction(G, c, x, line, system, d, k, n, nu)
    aim(x, d, reach(x, line, d), mu, floor, n)
    find_direction(G, c, x, line, system, d, k, n, nu)
    advance(x, d, reach(x, line, d), stride)
    return True
