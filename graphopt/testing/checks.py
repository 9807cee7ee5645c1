"""`check_solver`: hold anyone's solver against proved bounds, on problems made to be hard."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..analysis.assessment import judge
from ..analysis.catalogue import QUANTITIES, solve
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.scalars import choice, integer, real
from ..formats.problems.problem import AMOUNTS, ARGUMENTS, Problem
from .cases import stability_cases
from .strategies import problems

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_REQUIRED = {"losses", "rewards", *AMOUNTS}


class _Failure(AssertionError):
    """A solver's wrong answer, with the problem as a file."""


def check_solver(
    solver: Callable[..., Any],
    quantity: str,
    *,
    tol: float = 1e-4,
    examples: int = 300,
    inputs: "SearchStrategy[Any] | None" = None,
) -> None:
    """Test a solver on drawn problems, and then on the `stability_cases`.

    An answer fails if it is not feasible, or if a rechecked point of ours beats it by more than
    ``tol`` of the optimum. So no failure rests on our solver's word. The same problems are drawn
    at every call, and a failing one is shrunk.

    Parameters
    ----------
    solver
        Called as ``solver(graph, **arguments)`` with a `FeedbackGraph`, and returns a point as
        `assess` takes it. The convex program's arguments are ``losses`` and ``gamma``, and a
        coverage has a ``budget``. Optional ones, such as ``weights``, ``costs`` or ``at_most``,
        come only if its signature names them, and always if it gives them no default.
    quantity
        ``"dec"``, ``"fractional_domination"``, ``"domination_number"``, ``"max_coverage"``,
        ``"weak_domination_number"``, ``"independence_number"`` or ``"acyclic_number"``.
    tol
        The relative error allowed. For the convex program it is of ``max(optimum, 1 / gamma)``.
    examples
        How many problems to draw.
    inputs
        A strategy for the only problems to try, such as ``dec_problems(max_gamma=100)``. For the
        quantities that need no argument, one for graphs will do: ``graphs(directed=False)``.

    Raises
    ------
    AssertionError
        If the solver fails or raises. The message ends with the text of a problem file.

    Examples
    --------
    >>> check_solver(lambda graph: [0], "independence_number")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    AssertionError: The answer is worth 1, but the optimum is 2...
    """
    from hypothesis import HealthCheck, given, settings
    from hypothesis.errors import Flaky

    quantity, tol = choice(quantity, "quantity", ARGUMENTS), real(tol, "tol", 0)
    optional = _optional_keywords(solver, quantity)
    needed = {key for key, always in optional.items() if always}
    failures: list[_Failure] = []

    @settings(
        max_examples=integer(examples, "examples"),
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(problems(quantity, optional) if inputs is None else inputs)
    def check(drawn: Problem | FeedbackGraph) -> None:
        try:
            _check(solver, _as_problem(drawn, quantity), tol)
        except _Failure as failure:
            failures.append(failure)
            raise

    with suppress(_Failure, Flaky):  # A solver that draws at random need not fail twice.
        check()
        if inputs is None:
            for case in stability_cases().values():
                fits = needed <= case.arguments.keys() <= {*_REQUIRED, *optional}
                if case.quantity == quantity and fits:
                    check.hypothesis.inner_test(case)  # type: ignore[attr-defined]
    if failures:
        raise AssertionError(str(failures[-1])) from failures[-1].__cause__


def _optional_keywords(solver: object, quantity: str) -> dict[str, bool]:
    """Return those that the solver names, each with whether it cannot do without."""
    if not callable(solver):
        raise InputError(f"solver must be a function of a graph, not {solver!r:.60}")
    try:
        named = inspect.signature(solver).parameters
    except ValueError:  # A compiled function may have no signature.
        return {}
    keys = [key for key in ARGUMENTS[quantity] if key in named and key not in _REQUIRED]
    return {key: named[key].default is inspect.Parameter.empty for key in keys}


def _as_problem(drawn: object, quantity: str) -> Problem:
    if isinstance(drawn, FeedbackGraph) and _REQUIRED.isdisjoint(ARGUMENTS[quantity]):
        return Problem(drawn, {}, quantity)
    if isinstance(drawn, Problem) and drawn.quantity == quantity:
        return drawn
    raise InputError(f"inputs must draw problems of {quantity!r}, but drew {drawn!r:.60}")


def _check(solver: Callable[..., Any], problem: Problem, tol: float) -> None:
    graph, arguments = problem.graph, problem.arguments
    best = solve(problem.quantity, graph, arguments, None)
    if best.status != "optimal":  # There is nothing to hold the answer against.
        return
    problem = replace(problem, optimum=best.value)
    try:
        point = solver(graph, **copy.deepcopy(arguments))
    except Exception as error:
        raise _failure(f"The solver raised {error!r:.200}", problem) from error
    try:
        found = judge(point, best, graph, arguments)
    except InputError as error:
        raise _failure(f"The answer is no point: {error}", problem) from None
    if not found.feasible:
        raise _failure(f"The answer is not feasible: {'; '.join(found.violations)}", problem)
    loss = found.value - best.value
    if QUANTITIES[problem.quantity].maximises:
        loss = -loss
    unit = 1 / arguments["gamma"] if problem.quantity == "dec" else 0.0
    if not loss <= tol * max(best.value, unit):
        wrong = f"The answer is worth {found.value:.9g}, but the optimum is {best.value:.9g}"
        raise _failure(wrong, problem)


def _failure(fault: str, problem: Problem) -> _Failure:
    file = replace(problem, description=problem.description or f"{fault}.").to_json()
    return _Failure(f"{fault}. This problem file shows it:\n{file}")
