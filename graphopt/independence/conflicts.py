"""The simple undirected graph of conflicts, on which every stage works."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..compiled.bits import Nodes
from ..compiled.jit import bare_kernel
from ..core.arrays import Indices, Mask
from ..core.graph import FeedbackGraph, rows
from ..core.matrices import to_scipy


class Graph(NamedTuple):
    """The neighbours of ``v`` are ``indices[indptr[v]:indptr[v + 1]]``, in any order."""

    indptr: Nodes
    indices: Nodes

    @property
    def size(self) -> int:
        return self.indptr.size - 1

    @property
    def dense(self) -> bool:
        """Whether a pass over the edges costs as much as a fair amount of search on bitsets."""
        return self.indices.size > max(self.size**2 // 4, 10_000)

    @property
    def degrees(self) -> Nodes:
        return self.indptr[1:] - self.indptr[:-1]

    def neighbours(self, v: int) -> Nodes:
        return self.indices[self.indptr[v] : self.indptr[v + 1]]


def conflict_graph(graph: FeedbackGraph) -> Graph:
    """Join two distinct nodes if there is an edge between them in either direction."""
    matrix = rows(graph)
    written = Graph(matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32))
    simple = Graph(np.zeros_like(written.indptr), np.empty_like(written.indices))
    if not _drop_loops(written, simple, written.indptr.copy()):
        both = to_scipy(matrix) + to_scipy(matrix).T
        both.sort_indices()
        written = Graph(both.indptr.astype(np.uint32), both.indices.astype(np.uint32))
        simple = Graph(simple.indptr, np.empty_like(written.indices))
        _drop_loops(written, simple, written.indptr.copy())
    return Graph(simple.indptr, simple.indices[: simple.indptr[-1]])


def induced(starts: Nodes, ends: Nodes, neighbours: Nodes, nodes: Nodes) -> Graph:
    """Return the subgraph on ``nodes``, renumbered in that order.

    The neighbours of ``v`` in the whole graph are ``neighbours[starts[v]:ends[v]]``.
    """
    renamed = np.full(starts.size, -1, np.int32)
    renamed[nodes] = np.arange(nodes.size, dtype=np.int32)
    room = int((ends - starts).take(nodes).sum())
    part = Graph(np.zeros(nodes.size + 1, np.uint32), np.empty(room, np.uint32))
    _copy_rows(starts, ends, neighbours, nodes, renamed, part)
    return Graph(part.indptr, part.indices[: part.indptr[-1]])


def subgraph(graph: Graph, nodes: Nodes) -> Graph:
    """Return the subgraph on ``nodes``, renumbered in that order."""
    return induced(graph.indptr[:-1], graph.indptr[1:], graph.indices, nodes)


def members(mask: Mask) -> Nodes:
    return mask.nonzero()[0].astype(np.uint32)


def components(graph: Graph) -> Iterator[tuple[Nodes, Graph]]:
    """Yield the nodes and the subgraph of each connected component, from the smallest up."""
    order, ends = np.empty(graph.size, np.uint32), np.zeros(graph.size + 1, np.uint32)
    count = _breadth_first(graph, order, ends, np.zeros(graph.size, np.bool_))
    if count == 1:
        yield np.arange(graph.size, dtype=np.uint32), graph
        return
    indptr, indices = subgraph(graph, order)
    for k in np.diff(ends[: count + 1]).argsort(kind="stable"):
        first, end = ends[k], ends[k + 1]
        offsets = indptr[first : end + 1]
        yield (
            order[first:end],
            Graph(offsets - offsets[0], indices[offsets[0] : offsets[-1]] - first),
        )


def as_scipy(indptr: Nodes, indices: Nodes) -> "sparse.csr_array[np.float64]":
    size = indptr.size - 1
    arrays = np.ones(indices.size), indices.view(np.int32), indptr.view(np.int32)
    return sparse.csr_array(arrays, shape=(size, size))


@bare_kernel
def _drop_loops(written: Graph, simple: Graph, cursor: Nodes) -> bool:
    """Copy a graph with sorted rows, without its loops. Give up if it is not symmetric."""
    entries = 0
    for v in range(cursor.size - 1):
        for k in range(written.indptr[v], written.indptr[v + 1]):
            u = written.indices[k]
            # The rows that name u come in the order in which row u must name them.
            if cursor[u] == written.indptr[u + 1] or written.indices[cursor[u]] != v:
                return False
            cursor[u] += 1
            simple.indices[entries] = u
            entries += u != v
        simple.indptr[v + 1] = entries
    return True


@bare_kernel
def _copy_rows(
    starts: Nodes, ends: Nodes, neighbours: Nodes, nodes: Nodes, renamed: Indices, part: Graph
) -> None:
    entries = 0
    for i in range(nodes.size):
        for k in range(starts[nodes[i]], ends[nodes[i]]):
            part.indices[entries] = u = renamed[neighbours[k]]
            entries += u >= 0
        part.indptr[i + 1] = entries


@bare_kernel
def _breadth_first(graph: Graph, order: Nodes, ends: Nodes, seen: Mask) -> int:
    """Count the components, and make ``order[ends[k]:ends[k + 1]]`` the nodes of the k-th."""
    count = head = tail = 0
    for root in range(order.size):
        if seen[root]:
            continue
        seen[root] = True
        order[tail] = root
        tail += 1
        while head < tail < order.size:
            v = order[head]
            head += 1
            for k in range(graph.indptr[v], graph.indptr[v + 1]):
                u = graph.indices[k]
                if not seen[u]:
                    seen[u] = True
                    order[tail] = u
                    tail += 1
        count += 1
        ends[count] = tail
    return count
