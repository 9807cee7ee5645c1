"""Reductions for a graph with weights. A node of weight 0 is gone, so no edge is ever edited.

If N[v] lies within N[u] and u is no heavier than v, then u goes. If v outweighs all its neighbours
together, or they are a clique, then v's weight is gained, and *transferred*: taken off v and off
each neighbour. Such a v joins the set in the end, unless a neighbour has.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import SLICE, Counters, Nodes, signed
from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Mask, Vector
from ...core.deadline import Deadline
from ..conflicts import Graph

_HEAD, _TAIL, _TRANSFERRED = range(3)


class _State(NamedTuple):
    weights: Vector
    gains: Vector  # The weight that each node had when it was transferred.
    transferred: Nodes
    queue: Nodes  # A ring of the nodes to examine. `queued` keeps out repeats.
    queued: Mask
    around: Nodes  # The remaining neighbours of the node being examined.
    counters: Counters


class Transfers:
    """Lower ``weights``, under which the optimum is less by ``gain``. The rows must be sorted."""

    def __init__(self, graph: Graph, weights: Vector) -> None:
        size = graph.size
        self._graph = graph
        self.weights = weights.copy()
        self._state = _State(
            weights=self.weights,
            gains=np.zeros(size),
            transferred=np.empty(size, np.uint32),
            queue=graph.degrees.argsort(kind="stable").astype(np.uint32),
            queued=np.ones(size, np.bool_),
            around=np.empty(size, np.uint32),
            counters=np.array([0, size, 0], np.int64),
        )

    @property
    def gain(self) -> float:
        return float(self._state.gains.sum())

    def exhaust(self, deadline: Deadline) -> None:
        """Examine each node, and again whenever it loses weight or a neighbour."""
        while not deadline.passed and _run(self._graph, self._state):
            pass

    def lift(self, nodes: Nodes) -> Mask:
        """Turn an independent set of the nodes that remain into one with ``gain`` more."""
        chosen = np.zeros(self._graph.size, np.bool_)
        chosen[nodes] = True
        _lift(self._graph, self._state, chosen)
        return chosen


@bare_kernel
def _run(graph: Graph, s: _State) -> bool:
    """Do a slice of work, and say whether there is more."""
    work = 0
    while s.counters[_HEAD] < s.counters[_TAIL] and work < SLICE:
        v = s.queue[s.counters[_HEAD] % s.queue.size]
        s.counters[_HEAD] += 1
        s.queued[v] = False
        if s.weights[v] > 0.0:
            work += _examine(graph, s, v)
    return bool(s.counters[_HEAD] < s.counters[_TAIL])


@step
def _examine(graph: Graph, s: _State, v: int) -> int:
    """Apply the rules at ``v``, and return the work done."""
    degree, total, weight = 0, 0.0, s.weights[v]
    for k in range(graph.indptr[v], graph.indptr[v + 1]):
        s.around[degree] = u = graph.indices[k]
        degree += s.weights[u] > 0.0
        total += s.weights[u]
    work, clique = 8 + signed(graph.indptr[v + 1] - graph.indptr[v]), True
    for i in range(degree if total > weight else 0):
        u, j = s.around[i], 0
        if clique or s.weights[u] <= weight:
            while j < degree and (j == i or _harmless(graph, s, u, s.around[j])):
                j += 1
            work += 16 * (j + 1)
            clique &= j == degree
            if j == degree and s.weights[u] <= weight:
                _lower(graph, s, u, weight)
    if clique:
        s.gains[v], s.weights[v] = weight, 0.0
        s.transferred[s.counters[_TRANSFERRED]] = v
        s.counters[_TRANSFERRED] += 1
        for i in range(degree):
            _lower(graph, s, s.around[i], weight)
    return work


@inlined_step
def _harmless(graph: Graph, s: _State, u: int, x: int) -> bool:
    """Whether ``x`` is gone, or is a neighbour of ``u``."""
    if s.weights[x] == 0.0:
        return True
    low, high = signed(graph.indptr[u]), signed(graph.indptr[u + 1])
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if graph.indices[middle] <= x else (low, middle)
    return bool(graph.indices[low] == x)


@step
def _lower(graph: Graph, s: _State, u: int, amount: float) -> None:
    if s.weights[u] > amount:
        s.weights[u] -= amount
        _enqueue(s, u)
    elif s.weights[u] > 0.0:
        s.weights[u] = 0.0
        for k in range(graph.indptr[u], graph.indptr[u + 1]):
            _enqueue(s, graph.indices[k])


@inlined_step
def _enqueue(s: _State, v: int) -> None:
    if not s.queued[v]:
        s.queued[v] = True
        s.queue[s.counters[_TAIL] % s.queue.size] = v
        s.counters[_TAIL] += 1


@bare_kernel
def _lift(graph: Graph, s: _State, chosen: Mask) -> None:
    for i in range(s.counters[_TRANSFERRED] - 1, -1, -1):
        v, blocked = s.transferred[i], False
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            blocked |= chosen[graph.indices[k]]
        chosen[v] = not blocked
