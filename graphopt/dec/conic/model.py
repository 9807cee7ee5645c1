"""The fallback: a second-order cone model, rescaled from each answer, on Clarabel, ECOS and SCS.

The model has 2K cones, in the symbols of `bounds`::

    minimise c.p + z    subject to    t_i v_i >= p_i^2          u_i v_i >= (1 - p_i)^2
                                      sum_{i != a} t_i + u_a <= c_a + z

As written, its variables span many orders of magnitude and no solver is accurate on it. So each
is divided by its size at an estimate of ``p``, which puts every cone near (1, 1, 1).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from time import perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

import numpy as np
from scipy import sparse

from ...compiled.jit import bare_kernel
from ...compiled.packs import padded, prefix
from ...core.arrays import Matrix, Vector
from ...core.deadline import GRACE, Deadline
from ...core.matrices import to_scipy
from ..newton.start import first_guess
from ..problem import NO_TIME, Candidate, Problem, judge, unheard
from ..vectors import spans
from .isolation import quietly, within

if TYPE_CHECKING:
    import cvxpy as cp

    from ...core.arrays import Indices

PASSES = 4

Outcome: TypeAlias = tuple[str, int, tuple[Vector, Matrix] | None]  # status, iterations, p and dual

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
    start = _start(problem)
    if not installed(name):
        yield replace(start, status="not installed")
        return
    estimate = start.p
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
        estimate = np.maximum(answer[0], 0.01 * estimate)
        estimate /= estimate.sum()


def _start(problem: Problem) -> Candidate:
    size = problem.c.size
    work, dual = np.zeros((3, padded(size))), np.zeros((3, size))
    work[0, :size], dual[0, problem.c.argmin()] = problem.c, 1.0
    _first_guess(*problem.G, work)
    return judge(problem, work[1, :size], dual)


@bare_kernel
def _first_guess(indptr: Indices, indices: Indices, data: Vector, work: Matrix) -> None:
    G, K = spans(indptr, indices, data), indptr.size - 1
    first_guess(G, prefix(work, 0, K), prefix(work, 1, K), prefix(work, 2, K))


class _Model:
    """The cone program, scaled at an estimate of p. A capital letter is a variable's size."""

    def __init__(self, problem: Problem, estimate: Vector) -> None:
        import cvxpy as cp

        G, c, P = to_scipy(problem.G), problem.c, estimate
        top = np.arange(c.size) == P.argmax()  # 1 - p is tiny there, so it is a sum of the others.
        N, V = np.where(top, P[~top].sum(), 1.0 - P), cast(Vector, P @ G)
        N[N == 0.0] = 1.0  # With one action, 1 - p is exactly 0.
        T, U = P * P / V, N * N / V
        Z = max(c @ P + np.max(T.sum() - T + U - c), 1.0)
        x, t, u = (cp.Variable(c.size) for _ in range(3))
        z, rest = cp.Variable(), cp.Variable()
        v = (sparse.diags_array(1.0 / V) @ G.T @ sparse.diags_array(P)) @ x
        not_p = (~top - cp.multiply(P * ~top, x) + top * ((P * ~top) @ x)) / N
        others = Z * rest + cp.multiply(~top, (T * top) @ t - cp.multiply(T, t))
        self.cones = [cp.SOC(a + v, cp.vstack([2 * b, a - v])) for a, b in ((t, x), (u, not_p))]
        self.rows = (others + cp.multiply(U, u) - c - Z * z) / (c + Z) <= 0
        sums = [P @ x == 1, rest == (T * ~top / Z) @ t]
        objective = cp.Minimize((c * P / Z) @ x + z)
        self.program = cp.Problem(objective, [x >= 0, *sums, *self.cones, self.rows])
        self.x, self.p_size, self.row_size, self.slope_sizes = x, P, c + Z, (P / V, N / V)

    def answer(self) -> tuple[Vector, Matrix] | None:
        """Return p and the dual point in the problem's own scale, if the solver left any."""
        if self.x.value is None or self.rows.dual_value is None:
            return None
        p = self.p_size * self.x.value
        slopes = [
            size * _slope(cone) for size, cone in zip(self.slope_sizes, self.cones, strict=True)
        ]
        dual = np.array([np.ravel(self.rows.dual_value) / self.row_size, *slopes])
        return (p, dual) if np.isfinite(p).all() else None


def _slope(cone: cp.Constraint) -> Vector:
    """Read the tangent t >= 2 a x - a^2 v of each cone t v >= x^2 from its multiplier."""
    bound, tail = cone.dual_value
    slope: Vector = np.nan_to_num(-tail[0] / (np.ravel(bound) + tail[1]), posinf=0.0, neginf=0.0)
    return slope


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

    model, solver = _Model(problem, estimate), SOLVERS[name]
    program = model.program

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


def _repair(problem: Problem, p: Vector, dual: Matrix, start: Candidate) -> Candidate:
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
            found.append(judge(problem, p * (1.0 + nudge * costly), point))
    primal, best = min(found, key=lambda f: f.upper), max(found, key=lambda f: f.lower)
    return replace(primal, lower=best.lower, dual=best.dual)
