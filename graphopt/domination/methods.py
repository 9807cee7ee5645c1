"""Which methods a core gets, and in what order."""

from collections.abc import Callable
from typing import TypeAlias

from .. import highs
from ..deadline import Deadline
from . import first_order, tableau
from .problem import Point, Problem, origin

Method: TypeAlias = Callable[[Problem, Deadline], Point]

# Past either, HiGHS needs hours or many GiB unless the graph is easy, and then so is the other way.
_HIGHS_MAX_NODES = 100_000
_HIGHS_MAX_ENTRIES = 10_000_000
_SIMPLEX_MAX_NODES = 1_000


def plan(problem: Problem, deadline: Deadline) -> list[Method]:
    """List the methods to try until the bounds meet."""
    nodes, entries = problem.demand.size, problem.reveals.data.size
    if min(nodes, problem.costs.size) > _HIGHS_MAX_NODES or entries > _HIGHS_MAX_ENTRIES:
        return [first_order.solve]
    if nodes * problem.costs.size <= tableau.MAX_CELLS:
        return [dense_simplex, simplex, interior_point]
    exact: list[Method] = [interior_point, simplex]
    if nodes <= _SIMPLEX_MAX_NODES:
        exact.reverse()
    return exact


def dense_simplex(problem: Problem, deadline: Deadline) -> Point:
    return tableau.solve(problem)


def simplex(problem: Problem, deadline: Deadline) -> Point:
    return _with_highs(problem, deadline, "simplex")


def interior_point(problem: Problem, deadline: Deadline) -> Point:
    return _with_highs(problem, deadline, "ipm")


def _with_highs(problem: Problem, deadline: Deadline, solver: str) -> Point:
    options: highs.Options = {
        "solver": solver,
        "run_crossover": "on",
        "small_matrix_value": 1e-12,
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
    }
    model = highs.Model(problem.costs, problem.revealers, row_lower=problem.demand)
    primal, dual, _ = highs.solve(model, deadline, options=options)
    nothing = origin(problem)
    return Point(
        nothing.cover if primal is None else primal, nothing.packing if dual is None else dual
    )
