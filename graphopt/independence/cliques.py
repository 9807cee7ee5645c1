"""Cliques, each of which holds at most one node of an independent set."""

from typing import NamedTuple

import numpy as np

from ..compiled.bits import SLICE, Counters, Nodes, signed
from ..compiled.jit import bare_kernel, step
from ..core.arrays import Adjacency, Indices, Mask
from ..core.deadline import Deadline
from .conflicts import Graph

# Growing a clique looks one step ahead until it has done this much work.
_LOOKAHEAD = 4096


class Partition:
    """A partition of the nodes into ``count`` cliques, which bounds alpha."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.work = 2 * graph.indices.size + 20 * graph.size + 10_000  # That of one `improve`.
        self._rng = np.random.default_rng(0)
        self._passes = 0
        self._assign(graph.degrees.argsort(kind="stable"))

    def improve(self) -> None:
        """Assign the nodes anew, a clique after another. This never needs more (Culberson)."""
        self._passes += 1
        rank = self._rng.random(self.count)
        if self._passes % 3 == 1:
            rank = -np.arange(self.count, dtype=np.float64)
        elif self._passes % 3 == 2:
            rank -= self._sizes[: self.count]
        self._assign(rank.take(self._clique).argsort())

    def order(self) -> Nodes:
        """List the nodes a clique after another, from the largest down."""
        key = self._clique - self._sizes.take(self._clique).astype(np.int64) * self.count
        return np.lexsort((self._graph.degrees, key)).astype(np.uint32)

    def cliques(self) -> list[Counters]:
        return np.split(self._clique.argsort(kind="stable"), self._sizes[: self.count - 1].cumsum())

    def _assign(self, order: Counters) -> None:
        size = order.size
        self._clique = np.full(size, -1, np.int32)
        self._sizes = np.zeros(size, np.int32)
        self.count = _first_fit(self._graph, order, self._clique, self._sizes, self._sizes.copy())


def clique_shares(graph: Graph, weights: Counters) -> Counters:
    """Split the nodes into cliques, and keep the weight of each clique's heaviest node alone.

    Over any component, the sum of these bounds the weight of an independent set.
    """
    order = (-weights).argsort(kind="stable")
    clique, sizes = np.full(order.size, -1, np.int32), np.zeros(order.size, np.int32)
    _first_fit(graph, order, clique, sizes, sizes.copy())
    heaviest = order[np.unique(clique[order], return_index=True)[1]]
    shares = np.zeros_like(weights)
    shares[heaviest] = weights[heaviest]
    return shares


@bare_kernel
def _first_fit(
    graph: Graph, order: Counters, clique: Indices, sizes: Indices, hits: Indices
) -> int:
    """Put each node in the first clique that it can join, and count the cliques."""
    count = 0
    for v in order:
        first = count
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            c = clique[graph.indices[k]]
            if c >= 0:
                hits[c] += 1
                if hits[c] == sizes[c]:
                    first = min(first, c)
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            hits[clique[graph.indices[k]]] = 0
        clique[v] = first
        sizes[first] += 1
        count += first == count
    return count


class _Cover(NamedTuple):
    """The cliques so far, as the rows of a matrix, and scratch space for the next."""

    indptr: Indices
    indices: Indices
    covered: Mask  # For each entry of the graph, whether a clique holds that edge.
    joined: Nodes  # For each node, its edges into the growing clique,
    fresh: Nodes  # and how many of them are not yet covered.
    inside: Mask


def clique_rows(graph: Graph, deadline: Deadline) -> Adjacency | None:
    """Return maximal cliques that hold every edge, as a 0/1 matrix, or None if time runs out."""
    size, entries = graph.size, graph.indices.size
    cover = _Cover(
        indptr=np.zeros(entries // 2 + 1, np.int32),
        indices=np.empty(entries + size, np.int32),
        covered=np.zeros(entries, np.bool_),
        joined=np.zeros(size, np.uint32),
        fresh=np.zeros(size, np.uint32),
        inside=np.zeros(size, np.bool_),
    )
    waiting, count = graph.degrees.argsort(kind="stable"), 0
    while waiting.size:
        if deadline.passed:
            return None
        if cover.indptr[count] + size > cover.indices.size:
            cover = cover._replace(indices=np.tile(cover.indices, 2))
        done, count = _cover_edges(graph, waiting, cover, count)
        waiting = waiting[done:]
    used = cover.indptr[count]
    return Adjacency(cover.indptr[: count + 1], cover.indices[:used], np.ones(used))


@bare_kernel
def _cover_edges(graph: Graph, nodes: Counters, cover: _Cover, count: int) -> tuple[int, int]:
    """Add cliques for a slice of work. Return how many nodes are done, and the new count."""
    work = 0
    for done in range(nodes.size):
        v = nodes[done]
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            if not cover.covered[k]:
                clique = cover.indices[cover.indptr[count] :]
                if work > SLICE or clique.size < cover.inside.size:
                    return done, count
                clique[0], clique[1] = v, graph.indices[k]
                length = _grow(graph, cover, clique)
                work += _LOOKAHEAD + _close(graph, cover, clique[:length])
                cover.indptr[count + 1] = cover.indptr[count] + length
                count += 1
    return nodes.size, count


@step
def _grow(graph: Graph, cover: _Cover, clique: Indices) -> int:
    """Extend the edge at the front of ``clique`` to a maximal clique, and return its size."""
    length = work = 0
    while True:
        v = clique[length]
        length += 1
        cover.inside[v] = True
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            cover.joined[graph.indices[k]] += 1
            cover.fresh[graph.indices[k]] += not cover.covered[k]
        if length == 1:
            continue
        # Prefer the node that keeps most others eligible, and then the one with most new edges.
        look_ahead, most = work < _LOOKAHEAD, -1
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            u = graph.indices[k]
            if cover.joined[u] == length:
                score = signed(cover.fresh[u])
                if look_ahead and work < 4 * _LOOKAHEAD:
                    work += graph.indptr[u + 1] - graph.indptr[u]
                    for j in range(graph.indptr[u], graph.indptr[u + 1]):
                        score += 2 * (cover.joined[graph.indices[j]] == length)
                if score > most:
                    clique[length], most = u, score
        if most < 0:
            return length


@step
def _close(graph: Graph, cover: _Cover, clique: Indices) -> int:
    """Mark the clique's edges as covered, clear the scratch space and return the work done."""
    work = 0
    for v in clique:
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            u = graph.indices[k]
            cover.covered[k] |= cover.inside[u]
            cover.joined[u] = cover.fresh[u] = 0
            work += 3
    for v in clique:
        cover.inside[v] = False
    return work
