"""The domination numbers, from the caller's graph to a checked result."""

import math
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from ..core.arrays import Mask, Vector
from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph, GraphLike, as_graph, columns, labels_at
from ..core.results import NodeSetResult, Status
from ..core.scalars import listing
from ..core.vectors import VectorLike, require_revealed
from .bounds import TOLERANCE
from .integer import cheapest_cover
from .observability import weakly_observable
from .problem import multiply, pose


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
        The cost of each action, 0 or more, as a vector or by label. The result's numbers are then
        floats, and it is optimal when its bounds agree to a relative 1e-6.
    targets
        The labels of the nodes to reveal. Left out, all of them.
    time_limit
        Seconds after which to return the best set so far, with finite bounds.

    Raises
    ------
    InputError
        If a cost is negative, NaN or missing, or a target is no node or is revealed by no action.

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
    problem = pose(graph, costs, targets)
    prices = None if costs is None else problem.costs
    return dominate(graph, prices, problem.demand > 0.0, deadline)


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
    require_revealed(graph)
    result = dominate(graph, None, weakly_observable(graph), deadline)
    return replace(result, quantity="weak_domination_number")


def dominate(
    graph: FeedbackGraph, costs: Vector | None, targets: Mask, deadline: Deadline
) -> NodeSetResult:
    """Cover the targets, recheck the set on the graph itself, and grade the bounds."""
    prices = np.ones(len(graph)) if costs is None else costs
    chosen, lower = cheapest_cover(graph, prices, targets, deadline)
    members, value = chosen.nonzero()[0].astype(np.int32), float(prices[chosen].sum())
    if (missed := targets & (multiply(columns(graph), chosen.astype(np.float64)) == 0.0)).any():
        nodes = labels_at(graph, missed.nonzero()[0].astype(np.int32))
        raise RuntimeError(f"graphopt has a bug: no member of the set reveals {listing(nodes)}")
    if lower - value > TOLERANCE * value:
        raise RuntimeError(f"graphopt has a bug: the bounds cross, at {lower} and {value}")
    lower = min(lower, value)
    closed = value - lower <= (0.0 if costs is None else TOLERANCE * value)
    if costs is None:
        lower, value = int(lower), int(value)
    unfinished = Status.TIME_LIMIT if deadline.remaining < math.inf else Status.INACCURATE
    status = Status.OPTIMAL if closed else unfinished
    nodes = labels_at(graph, members)
    return NodeSetResult(value, lower, value, status, "domination_number", nodes, members)
