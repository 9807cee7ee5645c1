"""Branch and bound on bitsets, with its stack in arrays so that it can pause and resume."""

from typing import NamedTuple

import numpy as np

from ..arrays import Mask
from .conflicts import Graph, subgraph
from .machine import (
    Counters,
    Nodes,
    Words,
    bit_count,
    entry,
    lowest_bit,
    random_below,
    step,
)
from .pruning import WORK, Clauses, clauses, select_branches

_DEPTH, _LOWER, _FOUND = range(3)


class _Stack(NamedTuple):
    """One row for each depth, which is the number of nodes chosen."""

    candidates: Words
    branches: Words  # The candidates that must still be tried.
    beaten: Counters  # The lower bound for which `branches` was selected, or -1.
    path: Nodes
    best: Nodes
    counters: Counters


class Search:
    """A search for a largest independent set. Cliques are built from the front of ``order``."""

    def __init__(self, graph: Graph, order: Nodes) -> None:
        size, words = graph.size, (graph.size + 63) // 64
        self._order = order
        self._edges = np.zeros((size, words), np.int64)
        self._clauses = clauses(size, words)
        self._stack = _Stack(
            candidates=np.zeros((size + 2, words), np.int64),
            branches=np.zeros((size + 2, words), np.int64),
            beaten=np.full(size + 2, -1, np.int64),
            path=np.zeros(size + 1, np.uint32),
            best=np.zeros(size, np.uint32),
            counters=np.zeros(3, np.int64),
        )
        _fill(subgraph(graph, order), self._edges, self._stack.candidates)
        self._stack.branches[0] = self._stack.candidates[0]

    @property
    def finished(self) -> bool:
        """Whether no set is larger than ``best`` and every ``lower`` that `run` was given."""
        return bool(self._stack.counters[_DEPTH] < 0)

    @property
    def best(self) -> Mask:
        """The largest set that the search itself has found."""
        chosen = np.zeros(self._order.size, np.bool_)
        chosen[self._order[self._stack.best[: self._stack.counters[_FOUND]]]] = True
        return chosen

    def open_nodes(self) -> Nodes:
        """Return nodes without which no set beats the lower bound. They dwindle to none."""
        words = self._stack.branches[0].astype("<i8")
        open_ = np.unpackbits(words.view(np.uint8), bitorder="little").view(np.bool_)
        if self._stack.counters[_DEPTH] > 0:
            open_[self._stack.path[0]] = True
        return self._order[open_[: self._order.size]]

    def estimate(self, work: int, lower: int) -> float:
        """Estimate the work of a whole search, from random dives (Knuth) of about ``work``."""
        rows = np.zeros((2, self._edges.shape[1]), np.int64)
        return _dive(self._edges, self._clauses, rows, np.ones(1, np.int64), lower, work)

    def run(self, work: int, lower: int) -> None:
        """Look for sets of more than ``lower`` nodes, for about so much ``work``."""
        counters = self._stack.counters
        counters[_LOWER] = max(counters[_LOWER], lower)
        _run(self._edges, self._clauses, self._stack, work)


@entry
def _fill(graph: Graph, edges: Words, candidates: Words) -> None:
    for v in range(len(edges)):
        candidates[0, v >> 6] |= 1 << (v & 63)
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            u = graph.indices[k]
            edges[v, u >> 6] |= 1 << (u & 63)


@entry
def _run(edges: Words, c: Clauses, stack: _Stack, work: int) -> None:
    depth, lower = stack.counters[_DEPTH], stack.counters[_LOWER]
    work += c.counters[WORK]
    while depth >= 0 and c.counters[WORK] < work:
        c.counters[WORK] += 8
        if depth > lower:
            lower = stack.counters[_FOUND] = depth
            for i in range(depth):
                stack.best[i] = stack.path[i]
        candidates, branches = stack.candidates[depth], stack.branches[depth]
        if stack.beaten[depth] != lower:
            stack.beaten[depth] = lower
            select_branches(edges, c, candidates, lower - depth, branches)
        v = _busiest(edges, candidates, branches)
        if v < 0:
            depth -= 1
            continue
        branches[v >> 6] ^= 1 << (v & 63)
        candidates[v >> 6] ^= 1 << (v & 63)
        stack.path[depth] = v
        depth += 1
        stack.beaten[depth] = -1
        for w in range(candidates.size):
            stack.candidates[depth, w] = candidates[w] & ~edges[v, w]
    stack.counters[_DEPTH], stack.counters[_LOWER] = depth, lower


@step
def _busiest(edges: Words, candidates: Words, branches: Words) -> int:
    """Return the branch with the most neighbours among the candidates, or -1 if there is none."""
    busiest, most = -1, 0
    for w in range(branches.size):
        word = branches[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            degree = 0
            for x in range(candidates.size):
                degree += bit_count(candidates[x] & edges[v, x])
            if degree >= most:
                busiest, most = v, degree
    return busiest


@entry
def _dive(edges: Words, c: Clauses, rows: Words, seed: Counters, lower: int, work: int) -> float:
    candidates, branches = rows[0], rows[1]
    total, dives, work = 0.0, 0, work + c.counters[WORK]
    while dives == 0 or c.counters[WORK] < work:
        dives += 1
        for v in range(len(edges)):
            candidates[v >> 6] |= 1 << (v & 63)
        weight = 1.0
        for bound in range(lower, -1, -1):
            before = c.counters[WORK]
            c.counters[WORK] += 8
            select_branches(edges, c, candidates, bound, branches)
            total += weight * (c.counters[WORK] - before)
            count = 0
            for word in branches:
                count += bit_count(word)
            if count == 0 or weight > 1e30:
                break
            weight *= count
            for _ in range(1 + random_below(seed, count)):
                v = _busiest(edges, candidates, branches)
                branches[v >> 6] ^= 1 << (v & 63)
                candidates[v >> 6] ^= 1 << (v & 63)
            for w in range(candidates.size):
                candidates[w] &= ~edges[v, w]
    return total / dives


def degeneracy_order(graph: Graph) -> Nodes:
    """Order the nodes so that each has the highest degree among those up to it."""
    order = np.empty(graph.size, np.uint32)
    _peel(graph, graph.degrees.astype(np.int64) << 32, order)
    return order


@entry
def _peel(graph: Graph, key: Counters, order: Nodes) -> None:
    for v in range(order.size):  # Ties go to the node whose neighbours have most neighbours.
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            key[v] += key[graph.indices[k]] >> 32
    for position in range(order.size - 1, -1, -1):
        v = 0
        for u in range(order.size):
            if key[u] > key[v]:
                v = u
        order[position], key[v] = v, -1
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            key[graph.indices[k]] -= 1 << 32
