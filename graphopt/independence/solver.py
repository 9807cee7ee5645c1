"""The independence number by branch and bound."""

from collections.abc import Callable

import numpy as np

from ..deadline import Deadline
from ..graph import GraphLike, as_graph, labels_at, row_of_entries, rows
from ..results import NodeSetResult, Status


def independence_number(
    graph: GraphLike,
    *,
    time_limit: float | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> NodeSetResult:
    """Find a largest set of nodes with no edge between any two."""
    deadline = Deadline(time_limit)
    graph = as_graph(graph, add_self_loops=False)
    size = len(graph)
    closed = [1 << v for v in range(size)]
    for u, v in zip(
        row_of_entries(rows(graph)).tolist(), rows(graph).indices.tolist(), strict=True
    ):
        closed[u] |= 1 << v
        closed[v] |= 1 << u
    best, stack = 1, [(0, (1 << size) - 1)]
    while stack and not deadline.passed:
        chosen, free = stack.pop()
        best = max(best, chosen, key=int.bit_count)
        if chosen.bit_count() + free.bit_count() > best.bit_count():
            pivot = min(
                (c & free for v, c in enumerate(closed) if free >> v & 1), key=int.bit_count
            )
            stack += [(chosen | 1 << v, free & ~closed[v]) for v in range(size) if pivot >> v & 1]
    indices = np.array([v for v in range(size) if best >> v & 1], dtype=np.int32)
    lower, upper = indices.size, size if stack else indices.size
    if progress:
        progress(lower, upper)
    status = Status.OPTIMAL if lower == upper else Status.TIME_LIMIT
    return NodeSetResult(
        lower, lower, upper, status, "independence_number", labels_at(graph, indices), indices
    )


def warm_up() -> None:
    """Compile every kernel of the package."""
    independence_number([[1]])
