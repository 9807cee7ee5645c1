"""Heavy independent sets, by simulated annealing.

A node's *load* is the weight of its neighbours in the set. A sweep visits each node outside, which
bids its weight times ``1 + heat * x``, for an exponential x. If that is over its load, it goes in
and its neighbours go out.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...compiled.bits import SLICE, Counters, Nodes, random_below, signed
from ...compiled.jit import bare_kernel, inlined_step
from ...core.arrays import Mask, Vector
from ...core.deadline import Deadline
from ..conflicts import Graph, as_scipy, members, subgraph

_HEAT, _LEVELS = 0.3, 16  # A cooling goes from this heat down to 0, in so many levels at least.
_DRAWS = 1024
_QUANTILES = -np.log((np.arange(_DRAWS) + 0.5) / _DRAWS)  # Of the exponential distribution.
_WEIGHT, _BEST = range(2)


class _Walk(NamedTuple):
    weights: Counters
    order: Nodes
    inside: Mask
    best: Mask
    load: Counters
    counters: Counters
    seed: Counters


class Annealing:
    """A walk that starts from a greedy set. ``best`` is the heaviest of its last cooling."""

    def __init__(self, graph: Graph, weights: Counters) -> None:
        size = graph.size
        self._graph = graph
        self._walk = _Walk(
            weights=weights,
            order=(-weights / (graph.degrees + 1)).argsort(kind="stable").astype(np.uint32),
            inside=np.zeros(size, np.bool_),
            best=np.zeros(size, np.bool_),
            load=np.zeros(size, np.int64),
            counters=np.zeros(2, np.int64),
            seed=np.ones(1, np.int64),
        )
        self.best = self._walk.best
        _sweep(graph, self._walk, np.ones(_DRAWS), 1)

    def cool(self, work: int, deadline: Deadline) -> None:
        """Heat the walk, and let it cool over about so much ``work``."""
        levels = max(_LEVELS, work // SLICE)
        self._walk.counters[_BEST] = 0
        for heat in np.linspace(_HEAT, 0.0, levels).tolist():
            if deadline.passed:
                break
            _sweep(self._graph, self._walk, 1 + heat * _QUANTILES, work // levels)


def crossover(graph: Graph, weights: Counters, one: Mask, other: Mask) -> Mask:
    """Combine two independent sets: wherever they differ, each connected part takes the heavier."""
    nodes = members(one ^ other)
    _, part = connected_components(as_scipy(*subgraph(graph, nodes)), directed=False)
    lead = np.bincount(part, np.where(one[nodes], weights[nodes], -weights[nodes]))
    chosen = one.copy()
    chosen[nodes] ^= lead[part] < 0
    return chosen


@bare_kernel
def _sweep(graph: Graph, walk: _Walk, factors: Vector, work: int) -> None:
    """Sweep for about so much ``work``, and at least once. Bids are weights times ``factors``."""
    while True:
        work -= 3 * walk.order.size
        for v in walk.order:
            bid = float(walk.weights[v]) * factors[random_below(walk.seed, _DRAWS)]
            if bid > walk.load[v] and not walk.inside[v]:
                work -= _force(graph, walk, signed(v))
        if walk.counters[_WEIGHT] > walk.counters[_BEST]:
            walk.counters[_BEST] = walk.counters[_WEIGHT]
            for u in range(walk.best.size):
                walk.best[u] = walk.inside[u]
        if work <= 0:
            return


@inlined_step
def _force(graph: Graph, walk: _Walk, v: int) -> int:
    """Put ``v`` in the set and its neighbours out, and return the work done."""
    walk.inside[v] = True
    walk.counters[_WEIGHT] += walk.weights[v] - walk.load[v]
    for k in range(graph.indptr[v], graph.indptr[v + 1]):
        u = graph.indices[k]
        walk.load[u] += walk.weights[v]
        if walk.inside[u]:
            walk.inside[u] = False
            for j in range(graph.indptr[u], graph.indptr[u + 1]):
                walk.load[graph.indices[j]] -= walk.weights[u]
    return 16 + 2 * signed(graph.indptr[v + 1] - graph.indptr[v])
