"""The bitset search again, for a bound that is known, writing down why each cut-off is sound.

For each node of the search it writes a mark for each candidate, then the clauses of each conflict,
and then each branch followed by what lies beneath it.
"""

import base64
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...compiled.bits import Counters, Nodes, Words, bit, lowest_bit, signed
from ...compiled.jit import bare_kernel, inlined_step, step
from ..conflicts import Graph
from ..search.branch_bound import fill_edges, next_branch
from ..search.pruning import WORK, Clauses, clauses, select_branches
from .checker import BRANCH, EXTRA, FIRST_CLIQUE

Bytes: TypeAlias = NDArray[np.uint8]

_DEPTH, _ENTERED, _WRITTEN = range(3)
_BYTES_PER_NODE = 64  # A mark, a conflict's length and 16 clauses take at most three bytes each.


class _Stack(NamedTuple):
    candidates: Words
    branches: Words
    buffer: Bytes
    counters: Counters


class Tree:
    """A search for more than ``bound`` independent nodes. If it ends, there are no such."""

    def __init__(self, graph: Graph, order: Nodes, bound: int) -> None:
        size, words = graph.size, (graph.size + 63) // 64
        self.order, self.bound, self.size = order, bound, 0
        self._edges, self._clauses = np.zeros((size, words), np.int64), clauses(size, words)
        candidates, branches = np.zeros((2, bound + 2, words), np.int64)
        buffer = np.empty(16 * _BYTES_PER_NODE * size, np.uint8)
        self._stack = _Stack(candidates, branches, buffer, np.array([0, 1, 0], np.int64))
        self._written: list[bytes] = []
        fill_edges(graph, order.argsort().astype(np.uint32), self._edges, candidates)

    @property
    def finished(self) -> bool:
        return bool(self._stack.counters[_DEPTH] < 0)

    @property
    def refuted(self) -> bool:
        """Whether it has met a larger set."""
        return bool(self._stack.counters[_DEPTH] > self.bound)

    def run(self, work: int) -> None:
        """Go on for about so much ``work``. ``size`` counts the bytes written."""
        end = int(self._clauses.counters[WORK]) + work
        while not (self.finished or self.refuted) and self._clauses.counters[WORK] < end:
            length = _run(self._edges, self._clauses, self._stack, self.bound, end)
            self._written.append(self._stack.buffer[:length].tobytes())
            self.size += length

    def text(self) -> str:
        return base64.b64encode(b"".join(self._written)).decode()


@bare_kernel
def _run(edges: Words, c: Clauses, stack: _Stack, bound: int, end: int) -> int:
    """Search until the work reaches ``end`` or the buffer may overflow, and count its bytes."""
    counters, room = stack.counters, stack.buffer.size - _BYTES_PER_NODE * len(edges)
    depth, counters[_WRITTEN] = counters[_DEPTH], 0
    while 0 <= depth <= bound and c.counters[WORK] < end and counters[_WRITTEN] < room:
        c.counters[WORK] += 8
        candidates, branches = stack.candidates[depth], stack.branches[depth]
        if counters[_ENTERED]:
            select_branches(edges, c, candidates, bound - depth, branches)
            extra = _write_marks(c, stack, candidates, branches, bound - depth)
            _write_conflicts(c, stack, len(edges), extra)
        v = next_branch(edges, c, candidates, branches)
        counters[_ENTERED] = v >= 0
        if v < 0:
            depth -= 1
            continue
        _write(stack, v)
        depth += 1
        for w in range(candidates.size):
            stack.candidates[depth, w] = candidates[w] & ~edges[v, w]
    counters[_DEPTH] = depth
    return signed(counters[_WRITTEN])


@step
def _write_marks(c: Clauses, stack: _Stack, candidates: Words, branches: Words, k: int) -> int:
    """Say where each candidate went, and count those that are clauses of their own."""
    extra = 0
    for w in range(candidates.size):
        word = candidates[w]
        while word:
            v = (w << 6) + lowest_bit(word)
            word &= word - 1
            mark = BRANCH
            if not branches[w] & bit(v):
                mark = FIRST_CLIQUE + signed(c.clause[v]) if c.clause[v] < k else EXTRA
            extra += mark == EXTRA
            _write(stack, mark)
    return extra


@step
def _write_conflicts(c: Clauses, stack: _Stack, first: int, count: int) -> None:
    """A conflict's clauses are those of its excuses, which follow the nodes among the literals."""
    for _ in range(count):
        end = signed(c.group[first, 1])
        _write(stack, end - first)
        for excuse in range(first, end):
            _write(stack, signed(c.clause[excuse]))
        first = end


@inlined_step
def _write(stack: _Stack, number: int) -> None:
    at = stack.counters[_WRITTEN]
    stack.buffer[at] = min(number, 255)
    stack.counters[_WRITTEN] = at + 1
    if number >= 255:
        stack.buffer[at + 1], stack.buffer[at + 2] = number >> 8, number & 255
        stack.counters[_WRITTEN] = at + 3
