"""The acyclic number, from the caller's graph to a checked result."""

import math

from ..core.deadline import Deadline
from ..core.graph import GraphLike, as_graph, labels_at, rows
from ..core.matrices import submatrix, to_scipy
from ..core.results import NodeSetResult, Status
from .acyclic import edges_on_cycles, largest_acyclic_set
from .solver import independence_number


def acyclic_number(graph: GraphLike, *, time_limit: float | None = None) -> NodeSetResult:
    """Find a largest set of nodes among which no directed cycle runs, self-loops apart.

    It bounds the size of the greedy exploration set. An edge in both directions is a cycle, so on
    an undirected graph this is the independence number. The problem is NP-hard: after
    ``time_limit`` seconds the result has the best set so far and finite bounds.

    Examples
    --------
    >>> acyclic_number([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).value
    2
    """
    deadline = Deadline(time_limit)
    graph = as_graph(graph, add_self_loops=False, probabilities=False)
    if graph.directed:
        members, upper = largest_acyclic_set(graph, deadline)
    else:
        independent = independence_number(graph, time_limit=deadline.remaining)
        members, upper = independent.indices, int(independent.upper_bound)
    if edges_on_cycles(to_scipy(submatrix(rows(graph), members))).nnz or members.size > upper:
        raise RuntimeError("the set that was found fails its check, which is a bug in graphopt")
    unfinished = Status.TIME_LIMIT if deadline.remaining < math.inf else Status.INACCURATE
    status = Status.OPTIMAL if members.size == upper else unfinished
    size, nodes = members.size, labels_at(graph, members)
    return NodeSetResult(size, size, upper, status, "acyclic_number", nodes, members)
