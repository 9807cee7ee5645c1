"""The LP reduction of Nemhauser and Trotter, and the upper bound that comes with it.

The LP with a row for each edge is a largest matching between a left and a right copy of the nodes.
Some largest independent set holds every node at 1 in an optimum of it, and none of those at 0.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import Nodes
from ...compiled.jit import bare_kernel
from ...core.arrays import Indices, Mask
from ...core.deadline import Deadline
from ..conflicts import Graph, as_scipy


class Matching(NamedTuple):
    """``right[v]`` is the partner of the left copy of ``v``, or -1, and ``left`` is the inverse."""

    right: Indices
    left: Indices


def crown(graph: Graph, deadline: Deadline) -> tuple[Mask, int]:
    """Return nodes that some largest set holds, and an upper bound on alpha.

    If time runs out there are no such nodes, and the bound is weaker.
    """
    size = graph.size
    matching = Matching(np.full(size, -1, np.int32), np.full(size, -1, np.int32))
    root, parent, queue = (np.empty(size, np.int32) for _ in range(3))
    largest = False
    while not (largest or deadline.passed):
        largest = _augment(graph, matching, root, parent, queue) == 0
    bound = _path_cover_bound(matching, np.zeros(size, np.bool_))
    if not largest:
        return np.zeros(size, np.bool_), bound
    # By Koenig's theorem the LP is at 1 wherever an unmatched node's alternating tree reaches.
    reached = root >= 0
    return reached if reached.any() else _balanced_crown(graph, matching), bound


def _balanced_crown(graph: Graph, matching: Matching) -> Mask:
    """Given a perfect matching, find an independent set that is matched onto its neighbours.

    Such a set that holds v holds the partner of each neighbour of v. It is therefore a union of
    strong components of those implications (Iwata, Oka and Yoshida).
    """
    from scipy.sparse.csgraph import connected_components

    implied = matching.left.view(np.uint32).take(graph.indices)
    count, label = connected_components(as_scipy(graph.indptr, implied), connection="strong")
    chosen = np.zeros(graph.size, np.bool_)
    if count > 1:
        # SciPy numbers the sinks first. Any other order would be sound too, but find less.
        order = label.argsort(kind="stable").astype(np.uint32)
        _choose_closed(graph, implied, order, np.bincount(label).cumsum(), chosen)
    return chosen


@bare_kernel
def _augment(
    graph: Graph, matching: Matching, root: Indices, parent: Indices, queue: Indices
) -> int:
    """Grow disjoint alternating trees from all unmatched left nodes, and count those that augment.

    ``root`` ends as the tree of each left node, or -1.
    """
    right, left = matching
    head = tail = gained = 0
    for v in range(root.size):
        root[v] = -1
        if right[v] < 0:
            root[v] = queue[tail] = v
            tail += 1
    while head < tail:
        v = queue[head]
        head += 1
        if right[root[v]] >= 0:
            continue
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            u = np.int32(graph.indices[k])
            partner = left[u]
            if partner < 0:
                while u >= 0:
                    left[u] = v
                    right[v], u = u, right[v]
                    v = parent[v]
                gained += 1
                break
            if root[partner] < 0:
                root[partner], parent[partner] = root[v], v
                queue[tail] = partner
                tail += 1
    return gained


@bare_kernel
def _path_cover_bound(matching: Matching, seen: Mask) -> int:
    """Read the matching as disjoint paths and cycles of the graph, and add up their alphas."""
    bound = 0
    for cycles in range(2):
        for first in range(seen.size):
            if cycles or matching.left[first] < 0:
                length, v = 0, first
                while v >= 0 and not seen[v]:
                    seen[v] = True
                    length, v = length + 1, matching.right[v]
                bound += (length + 1 - cycles) // 2
    return bound


@bare_kernel
def _choose_closed(graph: Graph, implied: Nodes, order: Nodes, ends: Indices, chosen: Mask) -> None:
    """Add each component in turn, unless the set would lose its independence or its closure."""
    first = 0
    for end in ends:
        for i in range(first, end):
            chosen[order[i]] = True
        sound = True
        for i in range(first, end):
            for k in range(graph.indptr[order[i]], graph.indptr[order[i] + 1]):
                sound &= chosen[implied[k]] and not chosen[graph.indices[k]]
        for i in range(first, end):
            chosen[order[i]] = sound
        first = end
