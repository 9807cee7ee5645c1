"""A graph that reductions can edit, with the log that turns its sets into sets of the original.

The list of node ``v`` is ``pool[start[v]:end[v]]``, and may grow up to ``limit[v]`` before it has
to move. A removed node stays in its neighbours' lists until they are next purged.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...compiled.bits import Counters, Nodes, signed
from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Mask
from ..conflicts import Graph, induced, members

USED, LOGGED, WORK, STAMP, LOW, _HEAD, WAITING, TRACED = range(8)
CLIQUE, CUT, DROP, FUNNEL = range(4)  # The rules of a proof.
LONGEST_CHAIN = 16  # The most witnesses that a node is dropped with.
# A hub changes with each of its neighbours. Examining it every time would take quadratic time.
_HUB_DEGREE = 64


class Editable(NamedTuple):
    """``counters`` has the entries that this module's constants name."""

    start: Nodes
    end: Nodes
    limit: Nodes
    pool: Nodes
    degree: Nodes
    alive: Mask
    low: Nodes  # A stack of the nodes whose degree is 2 or less.
    in_low: Mask
    waiting: Nodes  # A circular queue of the nodes that changed since they were last examined.
    in_waiting: Mask
    log: Nodes  # Rows (v, u), each worth one node: u if a neighbour of v is in the set, else v.
    trace: Nodes  # Rows (rule, v, u) for a proof, if any. A step is a run of one rule and one v.
    counters: Counters


def editable(graph: Graph, traced: bool = False) -> Editable:
    """Copy a graph, with every node waiting to be examined."""
    size, entries, degree = graph.size, graph.indices.size, graph.degrees
    pool = np.empty(3 * entries + 256, np.uint32)
    pool[:entries] = graph.indices
    in_low = degree <= 2
    first, low = members(in_low), np.empty(size, np.uint32)
    low[: first.size] = first
    counters = np.zeros(8, np.int64)
    counters[USED], counters[LOW], counters[WAITING] = entries, first.size, size
    return Editable(
        start=graph.indptr[:-1].copy(),
        end=graph.indptr[1:].copy(),
        limit=graph.indptr[1:].copy(),
        pool=pool,
        degree=degree,
        alive=np.ones(size, np.bool_),
        low=low,
        in_low=in_low,
        waiting=np.arange(size, dtype=np.uint32),
        in_waiting=np.ones(size, np.bool_),
        log=np.empty((size, 2), np.uint32),
        trace=np.empty((LONGEST_CHAIN * size if traced else 0, 3), np.uint32),
        counters=counters,
    )


def remainder(g: Editable) -> Graph:
    """Return the graph on the nodes that are left, renumbered in order."""
    return induced(g.start, g.end, g.pool, members(g.alive))


def lifter(g: Editable) -> Callable[[Mask], Mask]:
    """Return the map from independent sets of the remainder to larger ones of the original."""
    alive, log, start, end, pool = g.alive, g.log[: g.counters[LOGGED]], g.start, g.end, g.pool

    def lift(chosen: Mask) -> Mask:
        lifted = np.zeros(alive.size, np.bool_)
        lifted[alive] = chosen
        _replay(log, start, end, pool, lifted)
        return lifted

    return lift


@bare_kernel
def _replay(log: Nodes, start: Nodes, end: Nodes, pool: Nodes, chosen: Mask) -> None:
    # The list of a removed node never changes again. Nodes removed before it are not yet chosen.
    for i in range(len(log) - 1, -1, -1):
        v, blocked = log[i, 0], False
        for k in range(start[v], end[v]):
            blocked |= chosen[pool[k]]
        chosen[log[i, 1] if blocked else v] = True


@inlined_step
def record(g: Editable, v: int, otherwise: int) -> None:
    """Note that the set gains ``v`` or, if a neighbour of ``v`` ends up in it, ``otherwise``."""
    g.log[g.counters[LOGGED], 0] = v
    g.log[g.counters[LOGGED], 1] = otherwise
    g.counters[LOGGED] += 1


@inlined_step
def trace(g: Editable, rule: int, v: int, u: int) -> None:
    """Add ``u`` to the step that applies a rule to ``v``, if a proof is being written."""
    if len(g.trace):
        at = g.counters[TRACED]
        g.trace[at, 0], g.trace[at, 1], g.trace[at, 2] = rule, v, u
        g.counters[TRACED] = at + 1


@inlined_step
def take(g: Editable, v: int) -> None:
    """Put ``v`` in the set, and remove it and its neighbours."""
    record(g, v, v)
    remove(g, v)
    for k in range(g.start[v], g.end[v]):
        if g.alive[g.pool[k]]:
            remove(g, g.pool[k])


@inlined_step
def remove(g: Editable, v: int) -> None:
    g.alive[v] = False
    g.counters[WORK] += 1 + g.end[v] - g.start[v]
    for k in range(g.start[v], g.end[v]):
        u = g.pool[k]
        if g.alive[u]:
            g.degree[u] -= 1
            if g.end[u] - g.start[u] > 2 * g.degree[u] + 4:
                purge(g, u)
            wake(g, u)


@inlined_step
def purge(g: Editable, v: int) -> None:
    """Drop removed nodes from the list of ``v``."""
    kept = signed(g.start[v])
    for k in range(g.start[v], g.end[v]):
        u = g.pool[k]
        g.pool[kept] = u
        kept += g.alive[u]
    g.end[v] = kept


@inlined_step
def adjacent(g: Editable, u: int, v: int) -> bool:
    if g.degree[u] > g.degree[v]:
        u, v = v, u
    g.counters[WORK] += g.degree[u]
    found = False
    for k in range(g.start[u], g.end[u]):
        found |= g.pool[k] == v
    return found


@inlined_step
def room_to_grow(g: Editable, v: int, extra: int) -> int:
    """Bound the pool that the list of ``v`` uses up, if it gains ``extra`` nodes."""
    if g.end[v] + extra <= g.limit[v]:
        return 0
    return 4 * (signed(g.end[v] - g.start[v]) + extra + 1)


@step
def join(g: Editable, u: int, v: int) -> None:
    """Add an edge, unless it is there. The caller has made sure of `room_to_grow`."""
    if not adjacent(g, u, v):
        for _ in range(2):
            append(g, u, v)
            u, v = v, u


@inlined_step
def append(g: Editable, v: int, u: int) -> None:
    if g.end[v] == g.limit[v]:
        first, length = g.counters[USED], signed(g.end[v] - g.start[v])
        for k in range(length):
            g.pool[first + k] = g.pool[g.start[v] + k]
        g.start[v], g.end[v] = first, first + length
        g.limit[v] = g.counters[USED] = first + 2 * length + 2
    g.pool[g.end[v]] = u
    g.end[v] += 1
    g.degree[v] += 1


@inlined_step
def wake(g: Editable, v: int) -> None:
    counters = g.counters
    if g.degree[v] <= 2 and not g.in_low[v]:
        g.in_low[v] = True
        g.low[counters[LOW]] = v
        counters[LOW] += 1
    if g.degree[v] <= _HUB_DEGREE and not g.in_waiting[v]:
        g.in_waiting[v] = True
        g.waiting[(counters[_HEAD] + counters[WAITING]) % g.waiting.size] = v
        counters[WAITING] += 1


@inlined_step
def next_to_examine(g: Editable) -> int:
    """Return a node of low degree, or else the one that has waited longest. One must exist."""
    counters = g.counters
    if counters[LOW]:
        counters[LOW] -= 1
        v: int = g.low[counters[LOW]]
        g.in_low[v] = False
    else:
        v = g.waiting[counters[_HEAD]]
        counters[_HEAD] = (counters[_HEAD] + 1) % g.waiting.size
        counters[WAITING] -= 1
        g.in_waiting[v] = False
    return v
