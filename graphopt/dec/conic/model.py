"""The fallback: the cone program on Clarabel, ECOS and SCS, rescaled from each answer."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from ...core.arrays import Matrix, Vector
from ...core.deadline import GRACE, Deadline
from ...core.matrices import to_scipy
from ..problem import NO_TIME, Candidate, Problem, judge, unheard, unpriced
from .isolation import quietly, within
from .program import Answer, ConeProgram, first_estimate

PASSES = 4

Outcome: TypeAlias = tuple[str, int, Answer | None]  # The status and the iterations come first.

# ECOS and SCS catch Ctrl-C themselves, and report it as these statuses.
_INTERRUPTED = (("exitFlag", -4), ("status_val", -5))


class Solver(NamedTuple):
    """How to drive one solver through cvxpy."""

    tolerances: dict[str, float]
    cap_option: str
    cap: int  # on iterations
    time_option: str | None


SOLVERS = {
    "clarabel": Solver(
        {"tol_gap_abs": 1e-10, "tol_gap_rel": 1e-10, "tol_feas": 1e-10},
        "max_iter",
        100,
        "time_limit",
    ),
    "ecos": Solver({"abstol": 1e-10, "reltol": 1e-10, "feastol": 1e-10}, "max_iters", 100, None),
    "scs": Solver({"eps_abs": 1e-10, "eps_rel": 1e-10}, "max_iters", 20_000, "time_limit_secs"),
}


def installed(name: str) -> bool:
    return find_spec(name) is not None


def run(name: str, problem: Problem, deadline: Deadline) -> Iterator[Candidate]:
    """Solve up to `PASSES` times, each scaled from the last answer."""
    estimate = first_estimate(problem)
    start = unpriced(problem, estimate)
    if not installed(name):
        yield replace(start, status="not installed")
        return
    for _ in range(PASSES):
        if deadline.passed:
            yield replace(start, status=NO_TIME)
            return
        with quietly():
            status, iterations, answer = _solve_in_time(name, problem, estimate, deadline)
            found = start if answer is None else _repair(problem, *answer, start)
        yield replace(found, status=status, iterations=iterations)
        if answer is None or status == NO_TIME:
            return
        # A solver's zero is noise, and no scale; so no action's estimate falls too far at once.
        estimate = np.maximum(answer.p, 0.01 * estimate)
        estimate /= estimate.sum()


def _solve_in_time(name: str, problem: Problem, estimate: Vector, deadline: Deadline) -> Outcome:
    """No solver looks at the clock while it factorises, so one that may overrun is run apart."""
    if deadline.allows(_longest_stretch(problem.c.size, problem.G.data.size)):
        return _solve(name, problem, estimate, deadline)
    bare = replace(problem, labels=(), guess=None, report=unheard)  # Only these may not pickle.
    call = partial(_solve, name, bare, estimate, deadline)
    late: Outcome = NO_TIME, 0, None
    return within(deadline.remaining + GRACE, call, late=late, failed=("solver_error", 0, None))


def _longest_stretch(size: int, edges: int) -> float:
    """Seconds for cvxpy, and three factorisations that fill in wholly at 1e9 flops a second."""
    return 1e-5 * edges + 1e-9 * size * (size * size + 10 * edges)


def _solve(name: str, problem: Problem, estimate: Vector, deadline: Deadline) -> Outcome:
    import cvxpy as cp

    model, solver = ConeProgram(problem, estimate), SOLVERS[name]
    program = cp.Problem(cp.Minimize(model.objective), model.constraints)

    def call(options: dict[str, float]) -> Any:
        raw = chain.solve_via_data(program, data, solver_opts=options)
        if isinstance(raw, dict) and any(item in raw["info"].items() for item in _INTERRUPTED):
            raise KeyboardInterrupt
        return raw

    try:
        data, chain, inverse = program.get_problem_data(name.upper(), solver_opts={})
        limits = _limits(solver, call, deadline)
        raw = call(solver.tolerances | limits)
        program.unpack_results(raw, chain, inverse)
    except (cp.SolverError, ValueError):  # cvxpy raises the second for data that overflowed.
        return "solver_error", 0, None
    iterations = program.solver_stats.num_iters or 0
    cut_short = iterations == limits[solver.cap_option] < solver.cap
    return NO_TIME if cut_short else program.status, iterations, model.answer()


def _limits(
    solver: Solver, call: Callable[[dict[str, float]], object], deadline: Deadline
) -> dict[str, float]:
    """Cap iterations and time. A solver with no clock gets the iterations there is time for."""
    if deadline.remaining == math.inf:
        return {solver.cap_option: solver.cap}
    if solver.time_option:
        return {solver.cap_option: solver.cap, solver.time_option: max(deadline.remaining, 1e-9)}
    began = perf_counter()
    call({solver.cap_option: 1})
    affordable = deadline.remaining / (perf_counter() - began)
    return {solver.cap_option: max(1, min(int(affordable), solver.cap))}


def _repair(problem: Problem, p: Vector, dual: Matrix, y: Vector, start: Candidate) -> Candidate:
    """Find the best bounds near a solver's answer.

    A relative error of 1e-10 on an action with c = 1e6 is an error of 1e-4 in a bound. Playing
    the costly actions a little more, and weighting their rows a little less, puts it on the safe
    side. The slopes alpha and beta are tried both from the cones and from p.
    """
    p, costly = np.maximum(p, 0.0), problem.c > 0.0
    v = cast(Vector, p @ to_scipy(problem.G))
    not_p = np.where(p > 0.5, p[p <= 0.5].sum(), p.sum() - p)
    found = [start]
    for slopes in (dual[1:], (p / v, not_p / v)):
        for nudge in (0.0, 1e-9, 1e-8, 1e-7, 3e-7):
            point = np.array([dual[0] * (1.0 - nudge * costly), *slopes])
            found.append(judge(problem, p * (1.0 + nudge * costly), point, y))
    primal, best = min(found, key=lambda f: f.upper), max(found, key=lambda f: f.lower)
    return replace(primal, lower=best.lower, dual=best.dual, numbers=best.numbers)
