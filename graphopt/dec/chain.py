"""`minimize_dec`: try one solver after another until the bounds meet."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from time import perf_counter

from ..core.constraints import ConstraintsLike, Limit
from ..core.deadline import Deadline
from ..core.errors import InputError, SolveError
from ..core.graph import GraphLike
from ..core.results import Attempt, DecResult, Status
from ..core.scalars import Progress, choice, flag
from ..core.vectors import VectorLike
from .bounds import relative_gap
from .conic import model as conic
from .limits import Limits, ban_prices, by_keyword
from .newton import dense as newton
from .newton.pace import TOO_SLOW
from .problem import NO_TIME, Candidate, Problem, pose, unpriced
from .rows import BEST_Y, Y

# What may factorise a dense K x K matrix takes no more actions, and cvxpy's model no more edges.
MOST_DENSE_ACTIONS, MOST_CONIC_EDGES = 10_000, 2_000_000
SPARSE_FROM = 400  # Actions. Under this, `newton` is the faster on all but forests.


def _sparse(problem: Problem, deadline: Deadline) -> Iterable[Candidate]:
    from .newton import sparse  # Loaded on first use, so that small problems do not pay for it.

    return sparse.run(problem, deadline)


# A back end gives at least one candidate, and is asked for the next only while the gap is open.
BACK_ENDS: dict[str, Callable[[Problem, Deadline], Iterable[Candidate]]] = {
    "newton": newton.run,
    "sparse": _sparse,
    **{name: partial(conic.run, name) for name in conic.SOLVERS},
}
_NEVER = Deadline(None)
_SMALL_ORDER = ("newton", *conic.SOLVERS)


def minimize_dec(
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    tol: float = 1e-6,
    solvers: Iterable[str] | None = None,
    time_limit: float | None = None,
    check: bool = True,
    warm_start: DecResult | None = None,
    progress: Progress | None = None,
) -> DecResult:
    """Find the distribution that SquareCB.G plays (Zhang et al., 2023), with proof.

    With ``gaps = losses - min(losses)`` and ``v = G.T @ p``, the chance of seeing each action,
    this minimises the decision-estimation coefficient over distributions ``p``::

        gaps @ p + max_a (sum_i (p[i] - [i == a])**2 / v[i] / gamma - gaps[a])

    An iteration of ``newton`` costs one dense factorisation, of an order that falls from K towards
    the number of actions played. One of ``sparse`` costs some tens of passes over the edges.

    Parameters
    ----------
    graph
        Up to 2,000,000 actions, where ``G[i, j]`` is the chance that playing ``i`` reveals ``j``.
        A ``FeedbackGraph`` is validated only once, which matters at small sizes.
    losses, rewards
        One of the two: an estimate for each action, in the graph's order or by label.
    gamma
        The weight of exploiting against exploring, above 0.
    at_least, at_most
        Floors and caps on ``p``: one number for every action, a vector, or a mapping, which may
        leave nodes out. An action with a cap of 0 is never played.
    min_seen
        Floors on ``v``, in the same forms.
    constraints
        A list of ``scipy.optimize.LinearConstraint``, whose columns follow ``graph.labels``. A row
        by name is ``{"coefficients": {"a": 1, "b": 1}, "at_least": 0.1, "at_most": 0.3}``.
        Every constraint holds to 1e-9, or to 1e-12 of its largest coefficient if that is more.
        The result's ``prices`` say what each costs.
    tol
        The answer is optimal when ``upper - lower <= tol * max(upper, 1 / gamma)``.
    solvers
        The ones to try, in order, of ``newton``, ``sparse``, ``clarabel``, ``ecos`` and ``scs``.
        By default, the faster of the first two for the graph's shape, and then those that fit.
    time_limit
        Seconds. No work is begun that would end well past them, and the best point is returned.
    check
        If false, an answer that no solver could certify is returned as ``inaccurate``.
    warm_start
        The result of a similar problem on the same nodes, from which to start.
    progress
        Called as ``progress(lower, upper)`` as the bounds close, and once at the end.

    Raises
    ------
    InputError
        If an argument is unusable, the constraints conflict, or nothing that may be played
        reveals some action.
    SolveError
        If ``check`` is true and no solver certified an answer. It carries the best result.

    Examples
    --------
    Without side observations the optimum is ``(K - 1) / gamma``.

    >>> result = minimize_dec([[1, 0], [0, 1]], losses=[0.0, 0.3], gamma=10)
    >>> print(result.status, round(result.value, 5), result.solver)
    optimal 0.1 newton
    >>> capped = minimize_dec([[1, 0], [0, 1]], losses=[0.0, 0.3], gamma=10, at_most={0: 0.5})
    >>> print(round(capped.value, 5), capped.prices["at_most"].round(3))
    0.25 [0.7 0. ]
    """
    deadline = _NEVER if time_limit is None else Deadline(time_limit)
    check = check is True or flag(check, "check")
    free = at_least is None and at_most is None and min_seen is None and constraints is None
    limits = None if free else (at_least, at_most, min_seen, constraints)
    problem = pose(graph, losses, rewards, gamma, tol, warm_start, progress, limits)
    result = solve(problem, None if solvers is None else _names(solvers, problem), deadline)
    if progress is not None:
        progress(result.lower_bound, result.upper_bound)
    if check and result.status is Status.INACCURATE:
        raise SolveError(explain(result), result)
    return result


def default_order(size: int, edges: int) -> Sequence[str]:
    """Put the faster of the two Newton methods first, and leave out whatever would not fit."""
    if size < SPARSE_FROM:
        return _SMALL_ORDER
    if size > MOST_DENSE_ACTIONS:
        return ("sparse",)
    even_degree = 3.0 * (size / SPARSE_FROM) ** 2.5  # Where the two tie, fitted on random graphs.
    ours = ("sparse", "newton") if edges < even_degree * size else ("newton", "sparse")
    return (*ours, *conic.SOLVERS) if edges <= MOST_CONIC_EDGES else ours


def solve(problem: Problem, names: Iterable[str] | None, deadline: Deadline) -> DecResult:
    """Keep the best primal point and the best dual point, whichever attempts they come from."""
    attempts: list[Attempt] = []
    primal = dual = None
    solver, began = "", perf_counter()
    for name in names or default_order(problem.c.size, problem.G.data.size):
        for found in BACK_ENDS[name](problem, deadline):
            ended = perf_counter()
            attempts.append(record(name, found, ended - began))
            began = ended
            if primal is None or found.upper < primal.upper:
                primal, solver = found, name
            if dual is None or found.lower > dual.lower:
                dual = found
            if _meet(primal, dual, problem.tol):
                return conclude(problem, primal, dual, Status.OPTIMAL, solver, attempts)
            if problem.limits is not None and len(attempts) == 1:
                primal = _feasible(problem, problem.limits, primal, deadline)
            if deadline.passed:
                return conclude(problem, primal, dual, Status.TIME_LIMIT, solver, attempts)
    assert primal is not None
    assert dual is not None
    late = any(attempt.status == NO_TIME for attempt in attempts)
    status = Status.TIME_LIMIT if late else Status.INACCURATE
    return conclude(problem, primal, dual, status, solver, attempts)


def _meet(primal: Candidate, dual: Candidate, tol: float) -> bool:
    """A value under the lower bound was gained by missing a constraint, and counts as gap."""
    if dual.lower <= primal.value:
        return relative_gap(dual.lower, primal.upper) <= tol
    return relative_gap(primal.value, max(primal.upper, dual.lower)) <= tol


def _feasible(problem: Problem, limits: Limits, found: Candidate, deadline: Deadline) -> Candidate:
    """After a failure, refuse constraints that conflict, and have a point that meets the rest."""
    if found.upper < math.inf and (deadline.passed or problem.c.size > MOST_DENSE_ACTIONS):
        return found
    from .feasibility import feasible_point

    p = feasible_point(problem.G, limits, problem.labels, limits.part(found.numbers, Y), deadline)
    return found if p is None or found.upper < math.inf else unpriced(problem, p)


# These two fill in frozen dataclasses directly: their own __init__ would take a sixth of the
# whole call at ten actions.


def record(solver: str, found: Candidate, seconds: float) -> Attempt:
    attempt = object.__new__(Attempt)
    fields = attempt.__dict__
    fields["solver"] = solver
    fields["status"] = found.status
    fields["gap"] = relative_gap(found.lower, found.upper)
    fields["iterations"] = found.iterations
    fields["seconds"] = seconds
    return attempt


def conclude(
    problem: Problem,
    primal: Candidate,
    dual: Candidate,
    status: Status,
    solver: str,
    attempts: list[Attempt],
) -> DecResult:
    """State the answer in the caller's units."""
    result = object.__new__(DecResult)
    fields = result.__dict__
    fields["value"] = primal.value / problem.gamma
    fields["lower_bound"] = dual.lower / problem.gamma
    fields["upper_bound"] = primal.upper / problem.gamma
    fields["status"] = status
    fields["probabilities"] = primal.p
    fields["dual"] = dual.dual
    fields["labels"] = problem.labels
    fields["solver"] = solver
    fields["attempts"] = tuple(attempts)
    if (limits := problem.limits) is not None:
        y = limits.part(dual.numbers, BEST_Y)
        fields["prices"] = prices = by_keyword(limits, y / problem.gamma)
        if limits.banned.size:
            bans = ban_prices(problem.G, problem.c, limits, dual.dual, y)
            prices["at_most"][limits.banned] = bans / problem.gamma
        fields["lower_bound"] = min(dual.lower, primal.value) / problem.gamma
    return result


def explain(result: DecResult) -> str:
    """Say what was reached, and how each solver's last attempt ended."""
    last = {attempt.solver: attempt for attempt in result.attempts}
    endings = ", ".join(f"{a.solver}: {a.status}, gap {a.gap:.1e}" for a in last.values())
    slow = any(attempt.status == TOO_SLOW for attempt in result.attempts)
    advice = "Raise tol, give a time_limit to go on for longer" if slow else "Raise tol"
    return (
        f"no solver closed the gap: the optimum lies in [{result.lower_bound:.9g}, "
        f"{result.upper_bound:.9g}] ({endings}). {advice}, or pass check=False to take the best "
        "point, which is also this error's `result`"
    )


def _names(solvers: Iterable[str], problem: Problem) -> list[str]:
    if isinstance(solvers, str) or not isinstance(solvers, Iterable):
        raise InputError(f"solvers must be a list of names, such as ['newton'], not {solvers!r}")
    names = [choice(name, "solver", BACK_ENDS) for name in solvers]
    if not names:
        raise InputError(f"solvers is empty; name one or more of {', '.join(BACK_ENDS)}")
    if problem.c.size > MOST_DENSE_ACTIONS and (dense := set(names) - {"sparse"}):
        raise InputError(
            f"graph has {problem.c.size:,} actions, and {min(dense)} takes at most "
            f"{MOST_DENSE_ACTIONS:,}, as it may factorise a dense K x K matrix; use sparse"
        )
    return names
