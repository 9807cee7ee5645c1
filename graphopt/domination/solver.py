"""`fractional_domination`: reduce, solve the core, and bound the answer on the caller's graph."""

import functools
import math
from collections import OrderedDict
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from ..compiled.jit import kernel
from ..core.arrays import Indices, Mask, Matrix
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, columns, per_graph, rows
from ..core.results import DominationResult, Status
from ..core.vectors import VectorLike
from . import methods, tableau
from .bounds import Bracket, bracket
from .core import extract
from .problem import Covering, pose
from .reductions import reduce

_REMEMBERED_PER_GRAPH = 16


def fractional_domination(
    graph: GraphLike,
    *,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
    time_limit: float | None = None,
) -> DominationResult:
    """Minimise ``costs @ z`` subject to ``z >= 0`` and ``(G.T @ z)[j] >= 1`` for each target.

    ``G[i, j]`` is the chance that playing ``i`` reveals ``j``, so ``z`` is the cheapest number of
    plays of each action that reveals every target once on average. An optimal ``z`` is a vertex,
    the same one every time, unless more than 100,000 nodes or 10 million edges survive the
    reductions. A ``FeedbackGraph`` remembers its last 16 optimal answers.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that makes one.
    costs
        The cost of each action, 0 or more, as a vector or by label. Left out, each is 1.
    targets
        The labels of the nodes to cover. Left out, all of them.
    time_limit
        Seconds after which to return the best points so far. Both bounds are finite even at 0.

    Returns
    -------
    DominationResult
        ``weights`` is ``z``, and ``dual`` proves the lower bound. The status is optimal when the
        bounds agree to a relative 1e-6.

    Raises
    ------
    InputError
        If a cost is negative, a target is not a node, or no action reveals some target.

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
    deadline = Deadline(time_limit)
    graph = as_graph(graph)
    problem = pose(graph, costs, targets)
    memory = _memory(graph)
    key = (
        b"" if costs is None else problem.costs.tobytes(),
        b"" if targets is None else (problem.demand > 0.0).tobytes(),
    )
    best = memory.get(key) or solve(problem, deadline)
    if not math.isfinite(best.upper):
        raise InputError(
            "the cover overflows double precision; divide the costs by a constant, "
            "or drop edge probabilities below 1e-300"
        )
    if best.closed and not deadline.passed:  # An answer cut short need not be the usual vertex.
        memory[key] = best
        if len(memory) > _REMEMBERED_PER_GRAPH:
            memory.popitem(last=False)
    unfinished = Status.TIME_LIMIT if deadline.passed else Status.INACCURATE
    return DominationResult(
        value=best.upper,
        lower_bound=min(best.lower, best.upper),  # Rounding can cross them by a unit.
        upper_bound=best.upper,
        status=Status.OPTIMAL if best.closed else unfinished,
        weights=best.cover.copy(),
        dual=best.packing.copy(),
        labels=graph.labels,
    )


def solve(problem: Covering, deadline: Deadline) -> Bracket:
    """Try each method on the core, until the bounds on the whole problem meet."""
    reduction = reduce(problem, deadline)
    if deadline.passed or not reduction.nodes.any():
        return bracket(problem, reduction.fixed)
    core = extract(problem, reduction)
    plan = methods.plan(core.problem)
    found = []
    if deadline.remaining < math.inf and plan[0] in (methods.simplex, methods.interior_point):
        found.append(bracket(problem, core.lift(methods.insurance(core.problem, deadline))))
    for method in plan:
        found.append(bracket(problem, core.lift(method(core.problem, deadline))))
        if found[-1].closed:
            return found[-1]
        if deadline.passed:
            break
    return functools.reduce(Bracket.tightened, found)


def cover_each(graph: FeedbackGraph, costs: Matrix, targets: Mask) -> Matrix:
    """Return an optimal cover for each row of positive ``costs`` and of the mask ``targets``.

    Equal rows are solved once, and small ones without leaving compiled code.
    """
    covers, unsolved = np.zeros(costs.shape), np.zeros(len(costs), np.bool_)
    first = _first_equal_rows(costs.view(np.int64), targets)
    tableau.solve_each(columns(graph), costs, targets, first, covers, unsolved)
    for row in unsolved.nonzero()[0]:
        problem = Covering(rows(graph), columns(graph), costs[row], 1.0 * targets[row])
        covers[first == row] = solve(problem, Deadline(None)).cover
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
def _memory(graph: FeedbackGraph) -> OrderedDict[tuple[bytes, bytes], Bracket]:
    return OrderedDict()
