"""The primal-dual interior-point method: its main loop, and the back end that runs it."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Adjacency, Indices, Matrix, Vector
from ..deadline import Deadline
from ..jit import bare_kernel, step
from .bounds import meet, objective
from .direction import advance, aim, find_direction, reach, reset
from .iterate import Iterate, centre, complementarity, evaluate, first_guess, levels, sweep
from .machine import row, span
from .problem import Candidate, Problem
from .screening import recall, retire
from .system import factorise, linearise, select, weigh
from .vectors import copy, normalise, spans
from .workspace import (
    BEST_ALPHA,
    BEST_BETA,
    BEST_P,
    BEST_Q,
    RECALLED,
    ROWS,
    P,
    Q,
    Workspace,
    divide,
    scratch,
)

MAX_ITERATIONS = 200

# Where to begin: from nothing, from the guess in rows P and Q, or where the last call paused.
COLD, WARM, RESUME = range(3)
CONVERGED, PAUSED, BREAKDOWN = range(3)
STATUSES = ("converged", "stopped", "breakdown")


class Best(NamedTuple):
    """The bounds of the best points so far, and the value of the primal one."""

    value: float
    lower: float
    upper: float


def run(problem: Problem, deadline: Deadline) -> list[Candidate]:
    """Solve from the problem's guess, if it has one, and from nothing if that fails."""
    found = [_run_once(problem, deadline)]
    if problem.guess is not None and found[0].status != "converged" and not deadline.passed:
        found.append(_run_once(problem._replace(guess=None), deadline))
    return found


def _run_once(problem: Problem, deadline: Deadline) -> Candidate:
    """Call the kernel for a few milliseconds at a time, so that time limits and Ctrl-C work."""
    (indptr, indices, data), c = problem.G, problem.c
    state, (floats, integers) = np.empty((ROWS, c.size)), scratch(c.size)
    begin = COLD
    if problem.guess is not None:
        begin, (state[P], state[Q]) = WARM, problem.guess
    value, lower, upper, iterations = math.inf, 0.0, math.inf, 0
    steps = 0 if deadline.passed else min(300_000_000 // c.size**3, MAX_ITERATIONS)
    while True:
        value, lower, upper, taken, outcome = iterate(
            indptr, indices, data, c, state, floats, integers,
            problem.tol, begin, steps, value, lower, upper,
        )  # fmt: skip
        iterations += taken
        if outcome != PAUSED or iterations == MAX_ITERATIONS or deadline.passed:
            p, dual = state[BEST_P], state[BEST_Q:P]
            return Candidate(value, lower, upper, p, dual, STATUSES[outcome], iterations)
        begin, steps = RESUME, min(max(steps, 1), MAX_ITERATIONS - iterations)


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
    G, c = spans(indptr, indices, data), span(costs, costs.size)
    work, best = divide(state, floats, integers), Best(value, lower, upper)
    x, recalled = work.x, row(state, RECALLED)
    if begin != RESUME:
        best = _start(G, c, x, state, best, tol, begin == WARM)
    n, taken, changed, outcome = 0, 0, True, CONVERGED
    while not meet(best.lower, best.upper, tol):
        best, gap = _assess(G, c, x, state, best)
        if meet(best.lower, best.upper, tol):
            break
        if taken == steps or not gap < math.inf:
            outcome = PAUSED if gap < math.inf else BREAKDOWN
            break
        mu, nu = complementarity(x)
        if recall(G, x, nu, mu, recalled):
            changed = True
        else:
            n = select(G, x.primal.p, work.system) if changed else n
            # Far under the true gap, the iterates stick to the boundary and stall. Far under the
            # tolerance, the slacks of costly actions sink into the rounding error of the bounds.
            floor = max(1e-4 * gap, 0.1 * tol * max(best.lower, 1.0)) / (c.size + n)
            if not _newton_step(G, c, work, n, mu, nu, floor):
                outcome = BREAKDOWN
                break
            changed = retire(G, c, x, nu, 0.05, recalled)
            taken += 1
        normalise(x.primal.p)
        normalise(x.dual.q)
    return best.value, best.lower, best.upper, taken, outcome


@step
def _start(
    G: Adjacency, c: Vector, x: Iterate, state: Matrix, best: Best, tol: float, warm: bool
) -> Best:
    """Improve a guess of p and q by first-order sweeps, and make an interior point of it."""
    p, q, guess, recalled = x.primal.p, x.dual.q, row(state, BEST_P), row(state, RECALLED)
    first_guess(G, c, state, x.scratch)
    warm = warm and _is_close(G, c, x, guess)
    for i in range(c.size):
        p[i], q[i] = (p[i], q[i]) if warm else (guess[i], guess[i])
        recalled[i] = 0.0
    for left in range(2 if warm else int(2.0 + 0.5 * math.sqrt(c.size)), -1, -1):
        best, gap = _assess(G, c, x, state, best)
        if meet(best.lower, best.upper, tol) or not gap < math.inf:
            break
        z, nu = levels(c, x)
        if left:
            sweep(c, x, z, nu)
        else:
            centre(c, x, z, nu)
            retire(G, c, x, nu, 0.2, recalled)
        normalise(p)
        normalise(q)
    return best


@step
def _is_close(G: Adjacency, c: Vector, x: Iterate, guess: Vector) -> bool:
    """Say whether the p and q of another problem are a better start than none."""
    for i in range(c.size):  # A sweep cannot revive a zero.
        x.primal.p[i] = max(x.primal.p[i], 1e-10 * guess[i])
        x.dual.q[i] = max(x.dual.q[i], 1e-10 * guess[i])
    normalise(x.primal.p)
    normalise(x.dual.q)
    L, U = evaluate(G, c, x)
    return meet(L, U, 0.5)


@step
def _assess(G: Adjacency, c: Vector, x: Iterate, state: Matrix, best: Best) -> tuple[Best, float]:
    """Evaluate x, and keep each half of it that beats the best so far. Also return its own gap."""
    L, U = evaluate(G, c, x)
    value, lower, upper = best
    if upper > U:
        value, upper = objective(c, x.primal), U
        copy(x.primal.p, row(state, BEST_P))
    if lower < L:
        lower = L
        copy(x.dual.q, row(state, BEST_Q))
        copy(x.dual.alpha, row(state, BEST_ALPHA))
        copy(x.dual.beta, row(state, BEST_BETA))
    return Best(value, lower, upper), U - L


@step
def _newton_step(
    G: Adjacency, c: Vector, work: Workspace, n: int, mu: float, nu: float, floor: float
) -> bool:
    """Move x by a predictor and a corrector. Say whether the matrix could be factorised."""
    x, line, system, d = work
    k = linearise(x, line)
    weigh(G, x, line, k, n, system)
    if not factorise(G, n, system):
        return False
    reset(system, n, d)
    find_direction(G, c, x, line, system, d, k, n, nu)
    aim(x, d, reach(x, line, d), mu, floor, n)
    find_direction(G, c, x, line, system, d, k, n, nu)
    advance(x, d, reach(x, line, d))
    return True
