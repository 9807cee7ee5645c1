"""Which methods a core gets, and in what order."""

from collections.abc import Callable
from typing import TypeAlias

from .. import highs
from ..core.deadline import Deadline
from . import first_order, tableau
from .problem import Covering, Point, origin

Method: TypeAlias = Callable[[Covering, Deadline], Point]

# Past either limit, the factorisations of HiGHS can take hours and many GiB.
_HIGHS_MAX_NODES = 100_000
_HIGHS_MAX_ENTRIES = 10_000_000
# The simplex method beats the interior-point method only on a small basis or a tiny matrix.
_SIMPLEX_MAX_BASIS = 200
_SIMPLEX_MAX_ENTRIES = 5_000


def plan(problem: Covering) -> list[Method]:
    """List the methods to try until the bounds meet. All but the first-order one give a vertex."""
    nodes, actions, entries = problem.demand.size, problem.costs.size, problem.reveals.data.size
    if min(nodes, actions) > _HIGHS_MAX_NODES or entries > _HIGHS_MAX_ENTRIES:
        return [first_order.solve]
    if nodes * actions <= tableau.MAX_CELLS:
        return [dense_simplex, simplex, interior_point]
    if min(nodes, actions) <= _SIMPLEX_MAX_BASIS or entries <= _SIMPLEX_MAX_ENTRIES:
        return [simplex, interior_point]
    return [interior_point, simplex]


def insurance(problem: Covering, deadline: Deadline) -> Point:
    """A short first-order run, as HiGHS has little to show if a time limit stops it.

    Its length grows with the core, to stay near a tenth of the time that HiGHS needs.
    """
    return first_order.solve(problem, deadline, min(50 + problem.demand.size // 25, 3000))


def dense_simplex(problem: Covering, deadline: Deadline) -> Point:
    return tableau.solve(problem)


def simplex(problem: Covering, deadline: Deadline) -> Point:
    return _with_highs(problem, deadline, "simplex")


def interior_point(problem: Covering, deadline: Deadline) -> Point:
    return _with_highs(problem, deadline, "ipm")


def _with_highs(problem: Covering, deadline: Deadline, solver: str) -> Point:
    options: highs.Options = {
        "solver": solver,
        "run_crossover": "on",
        "presolve": "off",  # It finds little that the reductions left.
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
