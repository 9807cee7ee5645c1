"""`fractional_domination`: reduce, solve the core, and bound the answer on the caller's graph."""

import math
from collections import OrderedDict
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel
from ..core.arrays import Indices, Mask, Matrix
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, per_graph
from ..core.results import DominationResult, Status
from ..core.scalars import Progress, listener, positive
from ..core.vectors import VectorLike
from . import methods, tableau
from .bounds import Bracket, bracket
from .problem import TOLERANCE, Covering, Goal, pose, restrict
from .reductions import reduce

_REMEMBERED_PER_GRAPH = 16


def fractional_domination(
    graph: GraphLike,
    *,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
    tol: float = TOLERANCE,
    time_limit: float | None = None,
    progress: Progress | None = None,
) -> DominationResult:
    """Minimise ``costs @ z`` subject to ``z >= 0`` and ``(G.T @ z)[j] >= 1`` for each target.

    ``G[i, j]`` is the chance that playing ``i`` reveals ``j``, so ``z`` is the cheapest number of
    plays of each action that reveals every target once on average. An optimal ``z`` is a vertex
    if at most 1,000 nodes, or as many actions, survive the reductions. A ``FeedbackGraph``
    remembers its last 16 optimal answers.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that makes one.
    costs
        The cost of each action, 0 or more, as a vector or by label. Left out, each is 1. An
        infinite cost forbids the action.
    targets
        The labels of the nodes to cover. Left out, all of them.
    tol
        The status is optimal when ``upper_bound - lower_bound <= tol * upper_bound``.
    time_limit
        Seconds after which to return the best points so far. Both bounds are finite even at 0.
    progress
        Called as ``progress(lower, upper)`` now and then during a long solve, and at the end.

    Returns
    -------
    DominationResult
        ``weights`` is ``z``, and ``dual`` proves the lower bound.

    Raises
    ------
    InputError
        If a cost is negative, a target is not a node, or no permitted action reveals a target.

    Examples
    --------
    >>> from graphopt import families
    >>> star = families.star(4)
    >>> fractional_domination(star).weights
    array([1., 0., 0., 0.])
    >>> result = fractional_domination(star, costs=[5, 1, 1, 1], targets=[1, 2])
    >>> result.value, result.weights
    (2.0, array([0., 1., 1., 0.]))
    """
    report = None if progress is None else listener(progress)
    goal = Goal(Deadline(time_limit), positive(tol, "tol"), progress=report)
    graph = as_graph(graph)
    problem = pose(graph, costs, targets)
    key = (
        # A forbidden action costs 1 in `problem`, so its edges tell it apart.
        b"" if costs is None else problem.costs.tobytes() + problem.reveals.indptr.tobytes(),
        b"" if targets is None else (problem.demand > 0.0).tobytes(),
    )
    best = remembered(graph, key, problem, goal)
    lower = min(best.lower, best.upper)  # Underflow can cross them.
    if report is not None:
        report(lower, best.upper)
    unfinished = Status.TIME_LIMIT if goal.deadline.passed else Status.INACCURATE
    return DominationResult(
        value=best.upper,
        lower_bound=lower,
        upper_bound=best.upper,
        status=Status.OPTIMAL if best.meets(goal.tol) else unfinished,
        weights=best.cover.copy(),
        dual=best.packing.copy(),
        labels=graph.labels,
    )


def remembered(graph: FeedbackGraph, key: Hashable, problem: Covering, goal: Goal) -> Bracket:
    """Solve a problem on the graph, unless the one with this key was solved lately."""
    memory, key = _memory(graph), (key, goal.tol, goal.vertex)
    best = memory.get(key) or solve(problem, goal)
    if not math.isfinite(best.upper):
        raise InputError(
            "the cover overflows double precision; divide the costs by a constant, "
            "or drop edge probabilities below 1e-300"
        )
    if best.meets(goal.tol) and not goal.deadline.passed:  # One cut short need not be a vertex.
        memory[key] = best
        if len(memory) > _REMEMBERED_PER_GRAPH:
            memory.popitem(last=False)
    return best


def solve(problem: Covering, goal: Goal) -> Bracket:
    """Try each method on the core, until the bounds on the whole problem meet."""
    actions, nodes, fixed = reduce(problem, goal.deadline)
    if goal.deadline.passed or not nodes.any():
        return bracket(problem, fixed)
    core, best = restrict(problem, actions, nodes), None
    with np.errstate(over="ignore"):
        goal = goal._replace(settled=float(fixed.packing.sum()))
    for method in methods.plan(core, goal.vertex):
        fixed.cover[actions], fixed.packing[nodes] = method(core, goal)
        found = bracket(problem, fixed)
        if found.meets(goal.tol):
            return found
        best = found if best is None else best.tightened(found)
        if goal.deadline.passed:
            break
    assert best is not None
    return best


def cover_each(problem: Covering, costs: Matrix, targets: Mask) -> Matrix:
    """Return an optimal vertex for each row of finite ``costs`` and of the mask ``targets``.

    Equal rows are solved once, and small ones without leaving compiled code.
    """
    covers, unsolved = np.zeros(costs.shape), np.zeros(len(costs), np.bool_)
    first = _first_equal_rows(costs.view(np.int64), targets)
    tableau.solve_each(problem.revealers, costs, targets, first, covers, unsolved)
    for row in unsolved.nonzero()[0]:
        own = problem._replace(costs=costs[row], demand=1.0 * targets[row])
        covers[first == row] = solve(own, Goal(Deadline(None), vertex=True)).cover
    return covers


@kernel
def _first_equal_rows(bits: NDArray[np.int64], targets: Mask) -> Indices:
    """For each row, the first one with the same bits and targets, found through a hash table."""
    count, size = bits.shape
    first, table = np.empty(count, np.int32), np.zeros(2 * count + 1, np.int32)
    for row in range(count):
        code = 0
        for j in range(size):
            code = (code ^ (code >> 29)) * 6364136223846793005 + bits[row, j] + targets[row, j]
        slot = code % table.size
        while table[slot]:  # A slot holds a row's number, counting from 1.
            other, same = table[slot] - 1, True
            for j in range(size):
                same &= (bits[row, j] == bits[other, j]) & (targets[row, j] == targets[other, j])
            if same:
                break
            slot = (slot + 1) % table.size
        table[slot] = table[slot] or row + 1
        first[row] = table[slot] - 1
    return first


@per_graph
def _memory(graph: FeedbackGraph) -> OrderedDict[Hashable, Bracket]:
    return OrderedDict()
