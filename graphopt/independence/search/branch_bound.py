"""Branch and bound on bitsets, with its stack in arrays so that it can pause and resume."""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import Counters, Nodes, Words, bit, bit_count, lowest_bit, random_below
from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Mask
from ..conflicts import Graph
from .pruning import WORK, Clauses, clauses, select_branches

_DEPTH, _LOWER, _FOUND, _WORDS = range(4)


class _Stack(NamedTuple):
    """One row for each depth, which is the number of nodes chosen.

    In a dense graph the first choice leaves few candidates. They are then renumbered, so that every
    set below the root fits in fewer words, and ``packed`` takes the place of the graph's edges.
    """

    candidates: Words
    branches: Words  # The candidates that must still be tried.
    beaten: Counters  # The lower bound for which `branches` was selected, or -1.
    path: Nodes
    best: Nodes
    packed: Words  # It has no rows if the graph is not to be packed.
    names: Nodes  # The node that each new number stands for,
    numbers: Nodes  # and the reverse.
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
            packed=np.zeros((size if graph.dense and words > 2 else 0, words), np.int64),
            names=np.arange(size, dtype=np.uint32),
            numbers=np.empty(size, np.uint32),
            counters=np.zeros(4, np.int64),
        )
        fill_edges(graph, order.argsort().astype(np.uint32), self._edges, self._stack.candidates)
        self._stack.branches[0] = self._stack.candidates[0]

    @property
    def finished(self) -> bool:
        """Whether no set is larger than ``best`` and every ``lower`` that `run` was given."""
        return bool(self._stack.counters[_DEPTH] < 0)

    @property
    def work(self) -> int:
        """The work done so far."""
        return int(self._clauses.counters[WORK])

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


@bare_kernel
def fill_edges(graph: Graph, rank: Nodes, edges: Words, candidates: Words) -> None:
    for v in range(len(edges)):
        candidates[0, v >> 6] |= bit(v)
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            u = rank[graph.indices[k]]
            edges[rank[v], u >> 6] |= bit(u)


@bare_kernel
def _run(whole: Words, c: Clauses, stack: _Stack, work: int) -> None:
    depth, lower = stack.counters[_DEPTH], stack.counters[_LOWER]
    work += c.counters[WORK]
    while depth >= 0 and c.counters[WORK] < work:
        c.counters[WORK] += 8
        if depth > lower:
            lower = stack.counters[_FOUND] = depth
            for i in range(depth):
                stack.best[i] = stack.names[stack.path[i]] if i else stack.path[0]
        packed = depth > 0 and len(stack.packed) > 0
        edges = stack.packed if packed else whole
        words = stack.counters[_WORDS] if packed else whole.shape[1]
        candidates, branches = stack.candidates[depth, :words], stack.branches[depth, :words]
        if stack.beaten[depth] != lower:
            stack.beaten[depth] = lower
            select_branches(edges, c, candidates, lower - depth, branches)
        v = next_branch(edges, c, candidates, branches)
        if v < 0:
            depth -= 1
            continue
        stack.path[depth] = v
        depth += 1
        stack.beaten[depth] = -1
        for w in range(words):
            stack.candidates[depth, w] = candidates[w] & ~edges[v, w]
        if depth == 1 and len(stack.packed):
            c.counters[WORK] += _pack(whole, stack)
    stack.counters[_DEPTH], stack.counters[_LOWER] = depth, lower


@step
def _pack(edges: Words, stack: _Stack) -> int:
    """Renumber the candidates at depth 1, in the same order, and return the work done."""
    candidates, count = stack.candidates[1], 0
    for w in range(candidates.size):
        word = candidates[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            stack.names[count], stack.numbers[v] = v, count
            count += 1
    words = stack.counters[_WORDS] = (count >> 6) + (count & 63 > 0 or count == 0)
    for i in range(count):
        for w in range(words):
            stack.packed[i, w] = -1
        for w in range(candidates.size):
            word = candidates[w] & ~edges[stack.names[i], w]  # Non-edges are the fewer.
            while word:
                j = stack.numbers[(w << 6) + lowest_bit(word)]
                word &= word - 1
                stack.packed[i, j >> 6] ^= bit(j)
    for w in range(words):
        candidates[w] = -1 if count >= (w + 1) << 6 else bit(count) - 1
    return count * (len(candidates) + count // 4)


@inlined_step
def next_branch(edges: Words, c: Clauses, candidates: Words, branches: Words) -> int:
    """Take out the branch with most neighbours among the candidates. Return it, or else -1."""
    busiest, most = -1, 0
    for w in range(branches.size):
        word = branches[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            degree = 0
            c.counters[WORK] += candidates.size >> 1
            for x in range(candidates.size):
                degree += bit_count(candidates[x] & edges[v, x])
            if degree >= most:
                busiest, most = v, degree
    if busiest >= 0:
        branches[busiest >> 6] ^= bit(busiest)
        candidates[busiest >> 6] ^= bit(busiest)
    return busiest


@bare_kernel
def _dive(edges: Words, c: Clauses, rows: Words, seed: Counters, lower: int, work: int) -> float:
    candidates, branches = rows[0], rows[1]
    total, dives, work = 0.0, 0, work + c.counters[WORK]
    while dives == 0 or c.counters[WORK] < work:
        dives += 1
        for v in range(len(edges)):
            candidates[v >> 6] |= bit(v)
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
            v = _skip_to(candidates, branches, random_below(seed, count))
            for w in range(candidates.size):
                candidates[w] &= ~edges[v, w]
    return total / dives


@step
def _skip_to(candidates: Words, branches: Words, index: int) -> int:
    """Return the branch with this index, and take it and all later ones out of the candidates."""
    chosen = -1
    for w in range(branches.size):
        word = branches[w]
        while word and index > 0:
            word &= word - 1
            index -= 1
        if word and chosen < 0:
            chosen = (w << 6) + lowest_bit(word)
        candidates[w] ^= word
    return chosen


def degeneracy_order(graph: Graph) -> Nodes:
    """Order the nodes so that each has the highest degree among those up to it."""
    order = np.empty(graph.size, np.uint32)
    _peel(graph, graph.degrees.astype(np.int64) << 32, order)
    return order


@bare_kernel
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
