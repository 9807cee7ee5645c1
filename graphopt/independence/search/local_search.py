"""Large independent sets, by a random walk that adds, swaps and now and then gives up a node.

A node's *tightness* is the number of its neighbours in the set. One of tightness 0 is added at
once, and one of tightness 1 can be swapped in at no loss. Swaps free other nodes sooner or later.
Forcing in a tighter node loses ground, as in simulated annealing, and the *heat* says how often.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import Counters, Nodes, random_below, signed
from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Mask
from ..conflicts import Graph

_SIZE, _BEST, _FREE, _LOOSE, _CLOCK = range(5)
_TENURE = 4


class _Walk(NamedTuple):
    inside: Mask
    best: Mask
    tightness: Nodes
    blocker: Nodes  # The XOR of the neighbours in the set: the neighbour itself, if there is one.
    free: Nodes  # A stack that holds every node of tightness 0, and stale ones.
    loose: Nodes  # Likewise for tightness 1. `listed` keeps out repeats.
    listed: Mask
    barred_until: Counters
    counters: Counters
    seed: Counters


def greedy_set(graph: Graph, start: Mask) -> Mask:
    """Extend an independent set until it is maximal, trying the nodes of low degree first."""
    chosen = start.copy()
    _extend(graph, graph.degrees.argsort(kind="stable"), chosen)
    return chosen


class LocalSearch:
    """A walk from the independent set ``start``. ``best`` is the largest set that it has met."""

    # No one heat suits all graphs, so a long walk should cool through these again and again.
    HEATS = (0.03, 0.01, 0.004, 0.001, 0.0)

    def __init__(self, graph: Graph, start: Mask) -> None:
        size = graph.size
        self._graph = graph
        self._walk = _Walk(
            inside=np.zeros(size, np.bool_),
            best=start.copy(),
            tightness=np.zeros(size, np.uint32),
            blocker=np.zeros(size, np.uint32),
            free=np.empty(2 * size + 1, np.uint32),
            loose=np.empty(size + 1, np.uint32),
            listed=np.zeros(size, np.bool_),
            barred_until=np.zeros(size, np.int64),
            counters=np.zeros(5, np.int64),
            seed=np.ones(1, np.int64),
        )
        self.best = self._walk.best

    def run(self, work: int, goal: int, heat: float = HEATS[0]) -> None:
        """Walk until about ``work`` edges have been visited, or the set has ``goal`` nodes."""
        _run(self._graph, self._walk, heat, work, goal)


@bare_kernel
def _extend(graph: Graph, order: Counters, chosen: Mask) -> None:
    for v in order:
        blocked = False
        for k in range(graph.indptr[v], graph.indptr[v + 1]):
            blocked |= chosen[graph.indices[k]]
        chosen[v] = not blocked


@bare_kernel
def _run(graph: Graph, walk: _Walk, heat: float, work: int, goal: int) -> None:
    counters = walk.counters
    if counters[_SIZE] == 0:
        _start(graph, walk)
    while work > 0 and counters[_SIZE] < goal:
        v = _choose(walk, heat)
        work -= 8
        if v >= 0:
            if walk.tightness[v] > 1:
                _record(walk)
            work -= _force(graph, walk, v)
    _record(walk)


@step
def _start(graph: Graph, walk: _Walk) -> None:
    for v in range(walk.best.size):
        if walk.best[v]:
            _insert(graph, walk, v)
    for v in range(walk.best.size):
        walk.free[v] = v
    walk.counters[_FREE] = walk.best.size


@inlined_step
def _choose(walk: _Walk, heat: float) -> int:
    """Return the next node to put in the set, or -1 to pass."""
    counters, size = walk.counters, walk.inside.size
    while counters[_FREE]:
        counters[_FREE] -= 1
        v = signed(walk.free[counters[_FREE]])
        if walk.tightness[v] == 0 and not walk.inside[v]:
            return v
    counters[_CLOCK] += 1
    if random_below(walk.seed, 1 << 30) * (counters[_LOOSE] + heat * size) <= heat * size * 2**30:
        v = random_below(walk.seed, size)
        mild = walk.tightness[v] <= 2 or random_below(walk.seed, 64) == 0
        return v if mild and not walk.inside[v] else -1
    slot = random_below(walk.seed, counters[_LOOSE])
    v = signed(walk.loose[slot])
    if walk.tightness[v] == 1:
        return v if walk.barred_until[v] < counters[_CLOCK] else -1
    counters[_LOOSE] -= 1
    walk.loose[slot] = walk.loose[counters[_LOOSE]]
    walk.listed[v] = False
    counters[_CLOCK] -= 1
    return -1


@inlined_step
def _force(graph: Graph, walk: _Walk, v: int) -> int:
    """Put ``v`` in the set and its neighbours out, and return the work done."""
    work = _insert(graph, walk, v)
    k = signed(graph.indptr[v])
    while walk.tightness[v]:
        u = walk.blocker[v]
        if walk.tightness[v] > 1:
            while not walk.inside[graph.indices[k]]:
                k += 1
            u = graph.indices[k]
        work += _evict(graph, walk, u)
    return work


@inlined_step
def _insert(graph: Graph, walk: _Walk, v: int) -> int:
    walk.inside[v] = True
    walk.counters[_SIZE] += 1
    for k in range(graph.indptr[v], graph.indptr[v + 1]):
        u = graph.indices[k]
        walk.tightness[u] += 1
        walk.blocker[u] ^= v
        if walk.tightness[u] == 1:
            _list(walk, u)
    return signed(graph.indptr[v + 1] - graph.indptr[v])


@inlined_step
def _evict(graph: Graph, walk: _Walk, v: int) -> int:
    counters = walk.counters
    walk.inside[v] = False
    walk.barred_until[v] = counters[_CLOCK] + _TENURE + random_below(walk.seed, _TENURE)
    counters[_SIZE] -= 1
    for k in range(graph.indptr[v], graph.indptr[v + 1]):
        u = graph.indices[k]
        walk.tightness[u] -= 1
        walk.blocker[u] ^= v
        if walk.tightness[u] == 1:
            _list(walk, u)
        elif walk.tightness[u] == 0:
            walk.free[counters[_FREE]] = u
            counters[_FREE] += 1
    return signed(graph.indptr[v + 1] - graph.indptr[v])


@inlined_step
def _list(walk: _Walk, v: int) -> None:
    if not walk.listed[v]:
        walk.listed[v] = True
        walk.loose[walk.counters[_LOOSE]] = v
        walk.counters[_LOOSE] += 1


@inlined_step
def _record(walk: _Walk) -> None:
    if walk.counters[_SIZE] > walk.counters[_BEST]:
        walk.counters[_BEST] = walk.counters[_SIZE]
        for v in range(walk.best.size):
            walk.best[v] = walk.inside[v]
