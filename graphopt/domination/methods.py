"""Which methods a core gets, and in what order. Only its shape decides, never the time limit."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from .. import highs
from ..compiled.jit import kernel, step
from ..core.arrays import Adjacency, Indices, Mask
from ..core.deadline import Deadline
from . import first_order, tableau
from .problem import Covering, Goal, Point, origin, restrict
from .scaling import rescale

Method: TypeAlias = Callable[[Covering, Goal], Point]

_SMALL_BASIS = 1_000  # A core with no more nodes, or no more actions, always ends on a vertex.
# Past either limit, HiGHS would need many GiB. Short of them it may still need hours.
_HIGHS_MAX_BASIS, _HIGHS_MAX_ENTRIES = 100_000, 10_000_000
_HIGHS_MAX_SECONDS = 60.0
# The simplex method beats the interior-point method only on a small basis or a tiny matrix.
_SIMPLEX_MAX_BASIS, _SIMPLEX_MAX_ENTRIES = 200, 5_000
_INSURANCE_STEPS = 100  # They take a few hundredths of HiGHS's time.
_THIN_WIDTH = 200


def plan(core: Covering, vertex: bool) -> list[Method]:
    """List the methods to try until the bounds meet. All but `gradient` give a vertex."""
    nodes, actions, entries = core.demand.size, core.costs.size, core.reveals.data.size
    basis = min(nodes, actions)
    if basis > _HIGHS_MAX_BASIS or entries > _HIGHS_MAX_ENTRIES:
        return [gradient]
    if nodes * actions <= tableau.MAX_CELLS:
        return [dense_simplex, simplex, interior_point]
    if basis <= _SIMPLEX_MAX_BASIS or entries <= _SIMPLEX_MAX_ENTRIES:
        return [simplex, interior_point, gradient]
    if basis <= _SMALL_BASIS or is_thin(core):
        return [interior_point, simplex, gradient]
    return [gradient_to_vertex if vertex else gradient, interior_point]


def dense_simplex(core: Covering, goal: Goal) -> Point:
    scaled = rescale(core)
    return scaled.restore(tableau.solve(scaled.problem))


def simplex(core: Covering, goal: Goal) -> Point:
    return _with_highs(core, goal, "simplex")


def interior_point(core: Covering, goal: Goal) -> Point:
    return _with_highs(core, goal, "ipm")


def gradient(core: Covering, goal: Goal) -> Point:
    return first_order.solve(core, goal)


def gradient_to_vertex(core: Covering, goal: Goal) -> Point:
    """Give HiGHS the support of the gradient method's cover, with every node, and keep its packing.

    The best vertex on that support costs no more than the cover.
    """
    cover, packing = first_order.solve(core, goal)
    support = cover > 0.0
    part = restrict(core, support, core.demand > 0.0)
    if (vertex := _highs_vertex(part, goal, "ipm")) is not None:
        cover[support] = vertex.cover
    return Point(cover, packing)


def _with_highs(core: Covering, goal: Goal, solver: str) -> Point:
    """Take a few gradient steps first, as HiGHS has little to show if it is cut short."""
    rough = origin(core)
    if core.reveals.data.size > _SIMPLEX_MAX_ENTRIES:
        rough = first_order.solve(core, goal, _INSURANCE_STEPS)
    return _highs_vertex(core, goal, solver) or rough


def _highs_vertex(core: Covering, goal: Goal, solver: str) -> Point | None:
    options: highs.Options = {
        "solver": solver,
        "run_crossover": "on",
        "presolve": "off",  # It finds little that the reductions left.
        "small_matrix_value": 1e-12,
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
    }
    scaled = rescale(core)
    _, revealers, costs, demand = scaled.problem
    deadline = Deadline(min(goal.deadline.remaining, _HIGHS_MAX_SECONDS))
    model = highs.Model(costs, revealers, row_lower=demand)
    primal, dual, _ = highs.solve(model, deadline, options=options)
    if primal is None or dual is None or deadline.passed:
        return None
    return scaled.restore(Point(primal, dual))


@kernel
def is_thin(core: Covering) -> bool:
    """Whether a breadth-first search is deeper than it is wide, as on a strip of a grid.

    Gradient steps cross such a core slowly, and its factorisations are cheap.
    """
    reveals, revealers, costs, demand = core
    played, seen = np.zeros(costs.size, np.bool_), np.zeros(demand.size, np.bool_)
    queue = np.zeros(demand.size, np.int32)
    head = tail = deepest = widest = 0
    for root in range(demand.size):
        if not seen[root]:
            seen[root], queue[tail], tail = True, root, tail + 1
        depth = 0
        while head < tail:
            level, head, depth = queue[head:tail], tail, depth + 1
            deepest, widest = max(deepest, depth), max(widest, level.size)
            if widest > _THIN_WIDTH:
                return False
            for j in level:
                for i in revealers.indices[revealers.indptr[j] : revealers.indptr[j + 1]]:
                    if not played[i]:
                        played[i] = True
                        tail = _enqueue(reveals, i, seen, queue, tail)
    return deepest > widest


@step
def _enqueue(reveals: Adjacency, i: int, seen: Mask, queue: Indices, tail: int) -> int:
    for k in range(reveals.indptr[i], reveals.indptr[i + 1]):
        j = reveals.indices[k]
        if not seen[j]:
            seen[j], queue[tail], tail = True, j, tail + 1
    return tail
