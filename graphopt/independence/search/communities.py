"""Groups of nodes with few edges between them, by the Louvain method (Blondel et al.)."""

import numpy as np
from scipy import sparse

from ...compiled.jit import bare_kernel
from ...core.arrays import Adjacency, Indices, Vector
from ...core.deadline import Deadline
from ..conflicts import Graph, as_scipy

_SWEEPS = 8
_LARGEST, _FEW_CUT = 400, 0.22  # Parts must be easy, and few edges may join them.


def loose_communities(graph: Graph, deadline: Deadline) -> Indices | None:
    """Return the `communities`, if they suit a proof by parts."""
    label = communities(graph, _LARGEST, deadline)
    return label if label.any() and share_cut(graph, label) <= _FEW_CUT else None


def communities(graph: Graph, largest: int, deadline: Deadline) -> Indices:
    """Number each node by its community, from 0 up. None has more than ``largest`` nodes."""
    label = np.arange(graph.size, dtype=np.int32)
    matrix = as_scipy(*graph)
    while True:
        size = matrix.shape[0]
        level = Adjacency(
            matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data
        )
        # Two rows: how many edge ends, and how many nodes, each vertex of this level stands for.
        own = np.stack([matrix.sum(axis=1), np.bincount(label)])
        group, totals = np.arange(size, dtype=np.int32), own.copy()
        for _ in range(_SWEEPS):
            if deadline.passed:
                return label
            if not _sweep(level, own, group, totals, np.zeros(size), largest, graph.indices.size):
                break
        kept, merged = np.unique(group, return_inverse=True)
        if kept.size == size:
            return label
        label = merged.take(label).astype(np.int32)
        merge = sparse.csr_array((np.ones(size), (np.arange(size), merged)))
        matrix = sparse.csr_array(merge.T @ matrix @ merge)


def share_cut(graph: Graph, label: Indices) -> float:
    """Return the share of the edges that join two communities."""
    return float((label.repeat(graph.degrees) != label.take(graph.indices)).mean())


@bare_kernel
def _sweep(
    level: Adjacency,
    own: Vector,
    group: Indices,
    totals: Vector,
    links: Vector,
    largest: int,
    entries: int,
) -> int:
    """Move each vertex to the neighbouring group that most raises modularity; count the moves."""
    moves = 0
    for v in range(group.size):
        for k in range(level.indptr[v], level.indptr[v + 1]):
            links[group[level.indices[k]]] += level.data[k] * (level.indices[k] != v)
        best = group[v]
        for row in range(2):
            totals[row, best] -= own[row, v]
        most = links[best] - own[0, v] * totals[0, best] / entries
        for k in range(level.indptr[v], level.indptr[v + 1]):
            g = group[level.indices[k]]
            gain = links[g] - own[0, v] * totals[0, g] / entries
            links[g] = 0.0
            if gain > most and totals[1, g] + own[1, v] <= largest:
                best, most = g, gain
        for row in range(2):
            totals[row, best] += own[row, v]
        moves += best != group[v]
        group[v] = best
    return moves
