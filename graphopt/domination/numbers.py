"""The integer problems, from the caller's graph to a checked result."""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from ..core.arrays import Mask
from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph, GraphLike, as_graph, labels_at
from ..core.results import NodeSetResult, Status
from ..core.rounding import sum_down, sum_up
from ..core.scalars import listing, real
from ..core.vectors import VectorLike, nonnegative, require_revealed
from .coverage import best_coverage, revealed
from .integer import cheapest_cover
from .observability import weakly_observable
from .problem import TOLERANCE, Covering, checked_costs, indicator, permitted, pose


def domination_number(
    graph: GraphLike,
    *,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
    time_limit: float | None = None,
) -> NodeSetResult:
    """Find a smallest or a cheapest set of actions that between them reveal every target.

    A member reveals itself only through a self-loop. The problem is NP-hard.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that makes one. Every edge counts, whatever its chance.
    costs
        The cost of each action, 0 or more, as a vector or by label. An infinite cost forbids
        the action. The result's numbers are then floats, and it is optimal when its bounds agree
        to a relative 1e-6.
    targets
        The labels of the nodes to reveal. Left out, all of them.
    time_limit
        Seconds after which to return the best set so far, with finite bounds.

    Raises
    ------
    InputError
        If a cost is negative, NaN or missing, or a target is no node or is revealed by no
        permitted action.

    Examples
    --------
    >>> graph = [[1, 0, 0], [1, 1, 1], [0, 0, 1]]
    >>> result = domination_number(graph)
    >>> result.value, result.nodes
    (1, (1,))
    >>> result = domination_number(graph, costs=[1, 5, 2], targets=[0, 2])
    >>> result.value, result.nodes
    (3.0, (0, 2))
    """
    deadline, graph = Deadline(time_limit), as_graph(graph, probabilities=False)
    return dominate(graph, pose(graph, costs, targets), deadline, counted=costs is None)


def weak_domination_number(graph: GraphLike, *, time_limit: float | None = None) -> NodeSetResult:
    """Find a smallest set of actions that between them reveal every weakly observable node.

    It is empty on a strongly observable graph (see `observability`). The problem is NP-hard: after
    ``time_limit`` seconds the result has the best set so far and finite bounds.

    Raises
    ------
    InputError
        If no action reveals some node.

    Examples
    --------
    >>> weak_domination_number([[1, 0, 1], [0, 1, 0], [0, 0, 0]]).nodes
    (0,)
    """
    deadline, graph = Deadline(time_limit), as_graph(graph, probabilities=False)
    problem = weak_problem(graph)
    return dominate(graph, problem, deadline, counted=True, quantity="weak_domination_number")


def max_coverage(
    graph: GraphLike,
    *,
    budget: float,
    costs: VectorLike | None = None,
    values: VectorLike | None = None,
    time_limit: float | None = None,
) -> NodeSetResult:
    """Find a set of actions within a budget that reveals the most nodes, or the most value.

    A member reveals itself only through a self-loop, and no member is needless. The problem is
    NP-hard.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that makes one. Every edge counts, whatever its chance.
    budget
        The most that the set may cost. Without ``costs``, that is its size.
    costs
        The cost of each action, 0 or more, as a vector or by label. Left out, each is 1. An
        infinite cost forbids the action.
    values
        What revealing each node is worth, 0 or more. The result's numbers are then floats, and it
        is optimal when its bounds agree to a relative 1e-6.
    time_limit
        Seconds after which to return the best set so far, with finite bounds.

    Returns
    -------
    NodeSetResult
        ``nodes`` are the actions to play, and what they reveal proves ``lower_bound``.

    Raises
    ------
    InputError
        If the budget, a cost or a value is negative, NaN or missing.

    Examples
    --------
    >>> graph = [[1, 1, 1, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
    >>> result = max_coverage(graph, budget=1)
    >>> result.value, result.nodes
    (3, (0,))
    >>> result = max_coverage(graph, budget=2, costs=[3, 1, 1, 1], values=[1, 2, 1, 5])
    >>> result.value, result.nodes
    (7.0, (1, 3))
    """
    deadline, graph = Deadline(time_limit), as_graph(graph, probabilities=False)
    problem = coverage_problem(graph, costs, values)
    chosen, upper = best_coverage(problem, real(budget, "budget", 0), deadline)
    lower = sum_down(problem.demand[revealed(problem, chosen)])
    return _graded(graph, "max_coverage", chosen, (lower, lower, upper), values is None, deadline)


def weak_problem(graph: FeedbackGraph) -> Covering:
    require_revealed(graph)
    return permitted(graph, None)._replace(demand=indicator(weakly_observable(graph)))


def coverage_problem(
    graph: FeedbackGraph, costs: VectorLike | None, values: VectorLike | None
) -> Covering:
    """The demand is each node's value, or 0 if no permitted action reveals it."""
    problem = permitted(graph, None if costs is None else checked_costs(graph, costs))
    if values is None:
        return problem
    return problem._replace(demand=problem.demand * nonnegative(graph, values, "values"))


def dominate(
    graph: FeedbackGraph,
    problem: Covering,
    deadline: Deadline,
    counted: bool = False,
    quantity: str = "domination_number",
) -> NodeSetResult:
    """Solve a problem on all of the graph's nodes, and recheck the set."""
    chosen, lower = cheapest_cover(problem, deadline)
    if (missed := (problem.demand > 0.0) & ~revealed(problem, chosen)).any():
        nodes = labels_at(graph, missed.nonzero()[0].astype(np.int32))
        raise RuntimeError(f"graphopt has a bug: no member of the set reveals {listing(nodes)}")
    upper = sum_up(problem.costs[chosen])
    return _graded(graph, quantity, chosen, (upper, lower, upper), counted, deadline)


def _graded(
    graph: FeedbackGraph,
    quantity: str,
    chosen: Mask,
    figures: tuple[float, float, float],
    counted: bool,
    deadline: Deadline,
) -> NodeSetResult:
    """Make a result of a set with its value, lower bound and upper bound."""
    value, lower, upper = map(int, figures) if counted else figures
    if lower > upper:
        raise RuntimeError(f"graphopt has a bug: the bounds cross, at {lower} and {upper}")
    status = Status.OPTIMAL
    if upper - lower > (0.0 if counted else TOLERANCE * upper):
        status = Status.TIME_LIMIT if deadline.remaining < math.inf else Status.INACCURATE
    members = chosen.nonzero()[0].astype(np.int32)
    return NodeSetResult(value, lower, upper, status, quantity, labels_at(graph, members), members)
