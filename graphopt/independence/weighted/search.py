"""Branch and bound on bitsets for a heaviest set, which can pause and resume.

The bound splits weights among cliques. Each clique takes the same amount off the *residual* weight
of all its nodes, and an independent set can earn that amount from it once at most. So candidates
whose weights run out within a budget cannot add more than that, and only the others are branches.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import (
    Counters,
    Nodes,
    Words,
    bit,
    bit_count,
    lowest_bit,
    random_below,
    signed,
)
from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Mask
from ..conflicts import Graph
from ..search.branch_bound import fill_edges

_DEPTH, _LOWER, _FOUND, _WORK = range(4)
_UNLIMITED = 2**62  # No sum of weights is greater.


class _Problem(NamedTuple):
    """The graph in the order of the search, and work arrays that each bound overwrites."""

    edges: Words
    weights: Counters
    residual: Counters
    left: Words  # The candidates with weight left, that the budget may yet cover.
    pool: Words  # Those of them that can join the growing clique.
    clique: Nodes
    counters: Counters


class _Stack(NamedTuple):
    """One row for each depth, which is the number of nodes chosen."""

    candidates: Words
    branches: Words  # The candidates that must still be tried.
    beaten: Counters  # The lower bound for which `branches` was selected, or -1.
    weight: Counters  # Of the nodes chosen.
    path: Nodes
    best: Nodes


class Search:
    """A search for a heaviest independent set, under positive whole weights."""

    def __init__(self, graph: Graph, weights: Counters) -> None:
        size, words = graph.size, (graph.size + 63) // 64
        self._order = np.empty(size, np.uint32)
        _peel(graph, weights, np.zeros(size, np.int64), self._order)
        self._problem = _Problem(
            edges=np.zeros((size, words), np.int64),
            weights=weights[self._order],
            residual=np.empty(size, np.int64),
            left=np.empty(words, np.int64),
            pool=np.empty(words, np.int64),
            clique=np.empty(size, np.uint32),
            counters=np.zeros(4, np.int64),
        )
        self._stack = _Stack(
            candidates=np.zeros((size + 2, words), np.int64),
            branches=np.zeros((size + 2, words), np.int64),
            beaten=np.full(size + 2, -1, np.int64),
            weight=np.zeros(size + 2, np.int64),
            path=np.zeros(size + 1, np.uint32),
            best=np.zeros(size, np.uint32),
        )
        rank = self._order.argsort().astype(np.uint32)
        fill_edges(graph, rank, self._problem.edges, self._stack.candidates)

    @property
    def finished(self) -> bool:
        """Whether no set is heavier than ``best`` and every ``lower`` that `run` was given."""
        return bool(self._problem.counters[_DEPTH] < 0)

    @property
    def best(self) -> Mask:
        """The heaviest set that the search itself has found."""
        chosen = np.zeros(self._order.size, np.bool_)
        chosen[self._order[self._stack.best[: self._problem.counters[_FOUND]]]] = True
        return chosen

    def upper(self) -> int:
        """Bound the sets that are still to be tried, by the candidates that the root has left."""
        stack, left = self._stack, self._stack.candidates[0].copy()
        if self._problem.counters[_DEPTH] > 0:
            v = int(stack.path[0])
            left[v >> 6] |= bit(v)
        return int(_cover(self._problem, left, left.copy()))

    def estimate(self, work: int, lower: int) -> float:
        """Estimate the work left, from random dives (Knuth) of about ``work``."""
        rows = np.zeros((2, self._problem.left.size), np.int64)
        root, seed = self._stack.candidates[0], np.ones(1, np.int64)
        return _dive(self._problem, root, rows, seed, lower, work)

    def run(self, work: int, lower: int) -> None:
        """Look for sets heavier than ``lower``, for about so much ``work``."""
        counters = self._problem.counters
        counters[_LOWER] = max(counters[_LOWER], lower)
        _run(self._problem, self._stack, work)


@bare_kernel
def _run(p: _Problem, stack: _Stack, work: int) -> None:
    depth, lower = p.counters[_DEPTH], p.counters[_LOWER]
    work += p.counters[_WORK]
    while depth >= 0 and p.counters[_WORK] < work:
        p.counters[_WORK] += 8
        if stack.weight[depth] > lower:
            lower, p.counters[_FOUND] = stack.weight[depth], depth
            for i in range(depth):
                stack.best[i] = stack.path[i]
        candidates, branches = stack.candidates[depth], stack.branches[depth]
        if stack.beaten[depth] != lower:
            stack.beaten[depth] = lower
            _select_branches(p, candidates, lower - stack.weight[depth], branches)
        v = _next_branch(p, candidates, branches)
        if v < 0:
            depth -= 1
            continue
        stack.path[depth], stack.weight[depth + 1] = v, stack.weight[depth] + p.weights[v]
        depth += 1
        stack.beaten[depth] = -1
        for w in range(candidates.size):
            stack.candidates[depth, w] = candidates[w] & ~p.edges[v, w]
    p.counters[_DEPTH], p.counters[_LOWER] = depth, lower


@step
def _select_branches(p: _Problem, candidates: Words, budget: int, branches: Words) -> int:
    """Fill ``branches`` so that no set of the others is over ``budget``. Return what is unspent."""
    words = candidates.size
    for w in range(words):
        p.left[w], branches[w] = candidates[w], 0
        word = candidates[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            p.residual[v] = p.weights[v]
    for lowest in range(words):
        while p.left[lowest]:
            length = _grow_clique(p, lowest, budget, branches)
            amount = budget if length else 0
            for i in range(length):
                amount = min(amount, p.residual[p.clique[i]])
            for i in range(length):
                u = signed(p.clique[i])
                p.residual[u] -= amount
                p.left[u >> 6] ^= signed(p.residual[u] == 0) << (u & 63)
            budget -= amount
            p.counters[_WORK] += (2 + length) * (2 + words)
    return budget


@inlined_step
def _grow_clique(p: _Problem, lowest: int, budget: int, branches: Words) -> int:
    """Build a greedy clique, and return its size. A node met that is over budget is a branch."""
    length, words = 0, branches.size
    for w in range(lowest, words):
        p.pool[w] = p.left[w]
    for w in range(lowest, words):
        word = p.pool[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            if p.residual[v] > budget:
                low = word & -word
                branches[w] |= low
                p.left[w] ^= low
                word ^= low
                continue
            p.clique[length] = v
            length += 1
            word &= p.edges[v, w]
            for x in range(w + 1, words):
                p.pool[x] &= p.edges[v, x]
    return length


@inlined_step
def _next_branch(p: _Problem, candidates: Words, branches: Words) -> int:
    """Take out the branch of most weight times degree among the candidates. Return it, or -1."""
    chosen, most = -1, 0.0
    for w in range(branches.size):
        word = branches[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            degree = 1
            p.counters[_WORK] += candidates.size >> 1
            for x in range(candidates.size):
                degree += bit_count(candidates[x] & p.edges[v, x])
            score = float(degree) * float(p.weights[v])
            if score >= most:
                chosen, most = v, score
    if chosen >= 0:
        branches[chosen >> 6] ^= bit(chosen)
        candidates[chosen >> 6] ^= bit(chosen)
    return chosen


@bare_kernel
def _cover(p: _Problem, candidates: Words, scratch: Words) -> int:
    return _UNLIMITED - _select_branches(p, candidates, _UNLIMITED, scratch)


@bare_kernel
def _dive(p: _Problem, root: Words, rows: Words, seed: Counters, lower: int, work: int) -> float:
    candidates, branches = rows[0], rows[1]
    total, dives, work = 0.0, 0, work + p.counters[_WORK]
    while dives == 0 or p.counters[_WORK] < work:
        dives += 1
        for w in range(root.size):
            candidates[w] = root[w]
        siblings, budget = 1.0, lower
        while budget >= 0 and siblings < 1e30:
            before = p.counters[_WORK]
            p.counters[_WORK] += 8
            _select_branches(p, candidates, budget, branches)
            total += siblings * (p.counters[_WORK] - before)
            count, v = 0, 0
            for word in branches:
                count += bit_count(word)
            if count == 0:
                break
            for _ in range(1 + random_below(seed, count)):
                v = _next_branch(p, candidates, branches)
            siblings, budget = siblings * count, budget - p.weights[v]
            for w in range(root.size):
                candidates[w] &= ~p.edges[v, w]
    return total / dives


@bare_kernel
def _peel(graph: Graph, weights: Counters, load: Counters, order: Nodes) -> None:
    """Order the nodes so that each has the heaviest neighbourhood among those up to it."""
    for v in range(order.size):
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            load[v] += weights[graph.indices[k]]
    for position in range(order.size - 1, -1, -1):
        v = 0
        for u in range(order.size):
            if load[u] > load[v]:
                v = u
        order[position], load[v] = v, -1
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            load[graph.indices[k]] -= weights[v]
