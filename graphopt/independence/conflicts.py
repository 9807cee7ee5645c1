"""The simple undirected graph of conflicts, on which every stage works."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Indices, Mask
from ..graph import FeedbackGraph, rows
from .machine import Nodes, entry


class Graph(NamedTuple):
    """The neighbours of ``v`` are ``indices[indptr[v]:indptr[v + 1]]``, in any order."""

    indptr: Nodes
    indices: Nodes

    @property
    def size(self) -> int:
        return self.indptr.size - 1

    @property
    def degrees(self) -> Nodes:
        return self.indptr[1:] - self.indptr[:-1]


def conflict_graph(graph: FeedbackGraph) -> Graph:
    """Join two distinct nodes if there is an edge between them in either direction."""
    size, matrix = len(graph), rows(graph)
    directed = Graph(matrix.indptr.view(np.uint32), matrix.indices.view(np.uint32))
    both = Graph(np.zeros(size + 1, np.uint32), np.empty(2 * matrix.indices.size, np.uint32))
    entries = _symmetrise(directed, both, np.empty(size, np.uint32), np.zeros(size, np.uint32))
    return Graph(both.indptr, both.indices[:entries])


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


@entry
def _symmetrise(directed: Graph, both: Graph, cursor: Nodes, seen: Nodes) -> int:
    """Write each edge but the loops both ways into ``both``, once, and count the entries."""
    size = cursor.size
    for v in range(size):
        for k in range(directed.indptr[v], directed.indptr[v + 1]):
            both.indptr[v + 1] += 1
            both.indptr[directed.indices[k] + 1] += 1
    for v in range(size):
        cursor[v] = both.indptr[v]
        both.indptr[v + 1] += both.indptr[v]
    for v in range(size):
        for k in range(directed.indptr[v], directed.indptr[v + 1]):
            u = directed.indices[k]
            both.indices[cursor[v]] = u
            cursor[v] += 1
            both.indices[cursor[u]] = v
            cursor[u] += 1
    entries = 0
    for v in range(size):
        first = both.indptr[v]
        both.indptr[v] = entries
        seen[v] = v + 1
        for k in range(first, cursor[v]):
            u = both.indices[k]
            both.indices[entries] = u
            entries += seen[u] != v + 1
            seen[u] = v + 1
    both.indptr[size] = entries
    return entries


@entry
def _copy_rows(
    starts: Nodes, ends: Nodes, neighbours: Nodes, nodes: Nodes, renamed: Indices, part: Graph
) -> None:
    entries = 0
    for i in range(nodes.size):
        for k in range(starts[nodes[i]], ends[nodes[i]]):
            if renamed[neighbours[k]] >= 0:
                part.indices[entries] = renamed[neighbours[k]]
                entries += 1
        part.indptr[i + 1] = entries


@entry
def _breadth_first(graph: Graph, order: Nodes, ends: Nodes, seen: Mask) -> int:
    """Count the components, and make ``order[ends[k]:ends[k + 1]]`` the nodes of the k-th."""
    count = head = tail = 0
    for root in range(order.size):
        if seen[root]:
            continue
        seen[root] = True
        order[tail] = root
        tail += 1
        while head < tail:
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
