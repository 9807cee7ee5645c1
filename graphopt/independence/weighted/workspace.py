"""The weights of an editable graph, the rules' work arrays, and the edits that the rules share.

The rules look at one node v at a time. A set of its neighbours is a word, in which bit i stands
for ``around[i]``. The graph's log has two kinds of row, which `replay` reads.
"""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import SLICE, Counters, Nodes, Words
from ...compiled.jit import bare_kernel, step
from ...core.arrays import Indices, Mask
from ..conflicts import Graph
from ..reduce.editable import LOGGED, LOW, WAITING, Editable, editable, record, remove, wake

# Counters: the weight gained, the nodes numbered so far, the weight that new nodes can have without
# overflow, the entries that may be read in vain, and the two numbers of a `Stage`.
GAIN, NODES, HEADROOM, CREDIT, EXTRA, LISTED = range(6)
MAX_DEGREE = 62  # For a set of neighbours to fit in a word.
MAX_SUBSETS = 128
OUTSIDE_WORDS = 4  # Struction may touch so many words' worth of nodes outside N[v].
_SPARE = 1024  # Room for new nodes, beyond as many as the graph has.
_CREDIT = 20  # For each entry of the graph.


class Stage(NamedTuple):
    """How far struction may go at a node of degree d."""

    extra: int  # It leaves at most d + extra nodes,
    listed: int  # of at most so many times as many subsets.


class Workspace(NamedTuple):
    """All but ``weights`` and ``counters`` are overwritten for each node examined."""

    weights: Counters
    position: Indices  # For each node, its place in `around` or `outside`, or else -1.
    around: Nodes  # The neighbours of v.
    edges: Words  # For each of them, the others that it is joined to,
    covered: Counters  # their weight,
    beyond: Words  # and its neighbours among `outside`.
    outside: Nodes
    subsets: Words  # The independent sets of neighbours that outweigh v,
    excess: Counters  # by how much,
    reach: Words  # and their neighbours among `outside`.
    stack: Words
    counters: Counters


def workspace(graph: Graph, weights: Counters, stage: Stage) -> tuple[Editable, Workspace]:
    """Copy a graph, with room for new nodes. Those of low degree are to be examined first."""
    size, entries, capacity = graph.size, graph.indices.size, 2 * graph.size + _SPARE
    spare = np.full(capacity - size, entries, np.uint32)
    g = editable(Graph(np.concatenate([graph.indptr, spare]), graph.indices))
    g.alive[size:] = g.in_low[size:] = g.in_waiting[size:] = False
    g.counters[LOW] -= spare.size
    g.counters[WAITING] -= spare.size
    g.waiting[:size] = graph.degrees.argsort(kind="stable")
    pool = np.empty(min(8 * entries + 64 * _SPARE, 2**32 - 1), np.uint32)
    pool[:entries] = graph.indices
    headroom, credit = 2**62 - int(weights.sum()), SLICE + _CREDIT * entries
    return g._replace(pool=pool, log=np.empty((4 * capacity, 2), np.uint32)), Workspace(
        weights=np.concatenate([weights, np.zeros(spare.size, np.int64)]),
        position=np.full(capacity, -1, np.int32),
        around=np.empty(capacity, np.uint32),
        edges=np.empty(capacity, np.int64),
        covered=np.empty(capacity, np.int64),
        beyond=np.empty((MAX_DEGREE, OUTSIDE_WORDS), np.int64),
        outside=np.empty(64 * OUTSIDE_WORDS, np.uint32),
        subsets=np.empty(MAX_SUBSETS, np.int64),
        excess=np.empty(MAX_SUBSETS, np.int64),
        reach=np.empty((MAX_SUBSETS, OUTSIDE_WORDS), np.int64),
        stack=np.empty((MAX_DEGREE + 1, 4), np.int64),
        counters=np.array([0, size, headroom, credit, *stage], np.int64),
    )


@step
def gain(g: Editable, s: Workspace, v: int) -> None:
    """Remove ``v``, which will join the set unless a neighbour does."""
    s.counters[GAIN] += s.weights[v]
    record(g, v, v)
    remove(g, v)


@step
def lighten(g: Editable, s: Workspace, u: int, amount: int) -> None:
    """Take weight off ``u``, and remove it if none is left."""
    s.weights[u] -= amount
    if s.weights[u] <= 0:
        remove(g, u)
    elif g.degree[u] <= MAX_DEGREE:
        for k in range(g.start[u], g.end[u]):
            wake(g, g.pool[k])


@bare_kernel
def replay(g: Editable, chosen: Mask) -> None:
    """Undo the rules, from the last to the first, for an independent set of the nodes left.

    A row (v, v) of the log adds v unless a neighbour is in the set. A row (z, u) adds u if z is.
    """
    for i in range(g.counters[LOGGED] - 1, -1, -1):
        v, u = g.log[i, 0], g.log[i, 1]
        if u != v:
            chosen[u] |= chosen[v]
            continue
        blocked = False
        for k in range(g.start[v], g.end[v]):
            blocked |= chosen[g.pool[k]]
        chosen[v] = not blocked
