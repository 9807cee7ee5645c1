"""The largest acyclic induced subgraph of a directed graph, self-loops apart.

The model keeps as many nodes as it can, and of each cycle all but one at most. There are too many
cycles to list, so HiGHS solves it over those met so far, which bounds the optimum from above. Each
of its answers is then made acyclic, which gives a witness and the next cycles.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .. import highs
from ..compiled.jit import kernel
from ..core.arrays import Adjacency, Indices, Mask
from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph, rows
from ..core.matrices import row_of_entries, to_scipy
from . import independence_number

_PASSES = 16  # Greedy passes between two runs of HiGHS.
_FIRST_PASS_WORK = 1_000_000_000


def largest_acyclic_set(graph: FeedbackGraph, deadline: Deadline) -> tuple[Indices, int]:
    """Return the best set found and an upper bound."""
    edges = edges_on_cycles(to_scipy(rows(graph)))
    chosen = np.diff(edges.indptr) == 0
    tangled, upper = np.flatnonzero(~chosen), int(chosen.sum())
    if tangled.size:
        chosen[tangled], bound = _search(edges[tangled][:, tangled], deadline)
        upper += bound
    return np.flatnonzero(chosen).astype(np.int32), upper


def edges_on_cycles(matrix: "sparse.csr_array[np.float64]") -> "sparse.csr_array[np.float64]":
    """Keep the edges between distinct nodes of one strongly connected component, as ones."""
    _, component = connected_components(matrix, connection="strong")
    tails, heads = row_of_entries(_adjacency(matrix)), matrix.indices
    inside = (component[tails] == component[heads]) & (tails != heads)
    return sparse.csr_array((np.ones(inside.sum()), (tails[inside], heads[inside])), matrix.shape)


class _Cycles:
    """The cycles met so far, and the largest acyclic set."""

    def __init__(self, edges: "sparse.csr_array[np.float64]") -> None:
        self._edges = _adjacency(edges)
        self._tangle = np.diff(edges.indptr) * np.bincount(edges.indices).astype(np.float64)
        self._noise = np.random.default_rng(0)  # Fixed, so that the answer is.
        self.longer: dict[bytes, Indices] = {}
        self.best = np.zeros(edges.shape[0], np.bool_)

    def explore(self, favoured: Mask, deadline: Deadline, reach: int) -> None:
        """Build an acyclic set greedily: the favoured nodes first, and then the least tangled."""
        size = favoured.size
        order = np.lexsort((self._tangle * self._noise.lognormal(size=size), ~favoured))
        kept, visitor = np.zeros(size, np.bool_), np.full(size, -1, np.int32)
        parent, queue = np.empty(size, np.int32), np.empty(size, np.int32)
        for node in order.tolist():
            length = _shortest_cycle(*self._edges[:2], kept, node, reach, visitor, parent, queue)
            kept[node] = length == 0
            if length > 2:
                cycle = np.sort(queue[:length])
                self.longer[cycle.tobytes()] = cycle
            if deadline.passed:
                break
        self.best = max(self.best, kept, key=np.sum)

    def model(self, pairs: Indices) -> highs.Model:
        """Write a row for each of these 2-cycles and for each longer cycle."""
        lengths = np.array([2] * len(pairs) + [cycle.size for cycle in self.longer.values()])
        members = np.concatenate([pairs.ravel(), *self.longer.values()])
        indptr = np.append(0, lengths.cumsum()).astype(np.int32)
        matrix = Adjacency(indptr, members, np.ones(members.size))
        costs = np.full(self.best.size, -1.0)
        return highs.Model(costs, matrix, row_upper=lengths - 1.0, upper=1.0, integer=True)


def _search(edges: "sparse.csr_array[np.float64]", deadline: Deadline) -> tuple[Mask, int]:
    # Over the 2-cycles alone, the model asks for an independent set.
    mutual = edges.multiply(edges.T)
    relaxed = independence_number(mutual, time_limit=deadline.remaining / 2)
    pairs = np.column_stack(sparse.triu(mutual).nonzero()).astype(np.int32)
    favoured, upper = np.zeros(edges.shape[0], np.bool_), int(relaxed.upper_bound)
    favoured[relaxed.indices] = True
    if mutual.nnz == edges.nnz:
        return favoured, upper
    cycles = _Cycles(edges)
    cycles.explore(favoured, deadline, reach=_FIRST_PASS_WORK // favoured.size)
    while True:
        for _ in range(_PASSES):
            if cycles.best.sum() >= upper or deadline.passed:
                return cycles.best, upper
            cycles.explore(favoured, deadline, reach=edges.nnz)
        model = cycles.model(pairs)
        if not highs.is_worth_trying(model.matrix, deadline):
            cycles.longer.clear()  # The passes go on, and must not fill the memory.
            continue
        primal, _, bound = highs.solve(model, deadline, start=cycles.best.astype(np.float64))
        upper = -highs.whole_bound(bound, -upper)
        if primal is None:
            return cycles.best, upper
        favoured = primal > 0.5
        cycles.explore(favoured, deadline, reach=edges.nnz)


def _adjacency(matrix: "sparse.csr_array[np.float64]") -> Adjacency:
    return Adjacency(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)


@kernel
def _shortest_cycle(
    indptr: Indices,
    indices: Indices,
    kept: Mask,
    node: int,
    reach: int,
    visitor: Indices,
    parent: Indices,
    queue: Indices,
) -> int:
    """Search breadth first for a cycle through ``node`` and kept nodes, and leave it in ``queue``.

    Returns its length, 0 if there is none, or -1 if ``reach`` edges did not settle the matter.
    """
    queue[0], head, tail = node, 0, 1
    while head < tail:
        if reach < 0:
            return -1
        u = queue[head]
        head += 1
        reach -= indptr[u + 1] - indptr[u]
        for k in range(indptr[u], indptr[u + 1]):
            v = indices[k]
            if v == node:
                length = 1
                while u != node:
                    queue[length], u = u, parent[u]
                    length += 1
                return length
            if kept[v] and visitor[v] != node:
                visitor[v], parent[v], queue[tail] = node, u, v
                tail += 1
    return 0
