"""Local reductions. Each shrinks the graph, and lowers alpha by exactly what it logs.

N(v) is the set of neighbours of v, and N[v] includes v.
"""

from enum import IntFlag
from typing import NamedTuple

import numpy as np

from ...compiled.bits import Counters, Nodes, signed
from ...compiled.jit import bare_kernel, inlined_step, step
from .editable import (
    CLIQUE,
    CUT,
    DROP,
    FUNNEL,
    LONGEST_CHAIN,
    LOW,
    STAMP,
    USED,
    WAITING,
    WORK,
    Editable,
    adjacent,
    join,
    next_to_examine,
    purge,
    record,
    remove,
    room_to_grow,
    take,
    trace,
)


class Rule(IntFlag):
    SIMPLICIAL = 1  # With degree 0, degree 1 and triangles.
    FOLD = 2
    FUNNEL = 4
    TWINS = 8
    DOMINATION = 16
    UNCONFINED = 32
    ALL = 63


_SIMPLICIAL, _FOLD, _FUNNEL, _TWINS, _DOMINATION, _UNCONFINED = map(int, Rule)
# Above this degree, domination removes the neighbours of a simplicial node at less cost.
_SMALL_DEGREE = 8
# Looking for an edge between two such hubs, once for each common neighbour, takes quadratic time.
_HUGE_DEGREE = 512


class Marks(NamedTuple):
    """Scratch space. ``hits[v]`` counts only while ``stamp[v]`` is the current stamp."""

    stamp: Counters
    hits: Nodes
    nodes: Nodes
    chain: Nodes  # The nodes that have confined a set, in order.


def marks(size: int) -> Marks:
    hits, nodes = np.empty(size, np.uint32), np.empty(size, np.uint32)
    return Marks(np.zeros(size, np.int64), hits, nodes, np.empty(LONGEST_CHAIN, np.uint32))


@bare_kernel
def apply_rules(g: Editable, scratch: Marks, rules: int, doomed: Nodes, work: int) -> int:
    """Examine the waiting nodes for about so much ``work``.

    Whenever none waits, remove the last node of ``doomed``. Return how many of those are left,
    or -1 if there is nothing more to do.
    """
    counters, left = g.counters, doomed.size
    counters[WORK] = 0
    while counters[WORK] < work:
        counters[WORK] += 4
        if counters[LOW] or counters[WAITING]:
            v = next_to_examine(g)
            if g.alive[v]:
                _examine(g, scratch, rules, v)
        elif left:
            left -= 1
            if g.alive[doomed[left]]:
                remove(g, doomed[left])
        else:
            return -1
    return left


@inlined_step
def _examine(g: Editable, scratch: Marks, rules: int, v: int) -> None:
    if g.degree[v] <= 2 or (g.degree[v] <= _SMALL_DEGREE and _hubs_beside(g, v) < 2):
        purge(g, v)
        a, b = _missing_edge(g, v, v)
        if a == b:
            if rules & _SIMPLICIAL:
                _trace_clique(g, v, v)
                take(g, v)
        elif rules & (_FOLD if g.degree[v] == 2 else _FUNNEL):
            for _ in range(2):
                if g.alive[v]:
                    _funnel(g, scratch, v, a)
                a = b
        if g.alive[v] and g.degree[v] == 3 and rules & _TWINS:
            _twins(g, v)
    if g.alive[v] and rules & (_DOMINATION | _UNCONFINED):
        largest = LONGEST_CHAIN if rules & _UNCONFINED else 1
        length = _unconfined(g, scratch, v, largest)
        for i in range(length):
            trace(g, DROP, v, scratch.chain[i])
        if length:
            remove(g, v)


@step
def _trace_clique(g: Editable, v: int, ignored: int) -> None:
    """Trace the clique of a purged ``v`` and its neighbours, but for the one that is ignored."""
    if len(g.trace):
        trace(g, CLIQUE, v, v)
        for k in range(g.start[v], g.end[v]):
            if g.pool[k] != ignored:
                trace(g, CLIQUE, v, g.pool[k])


@inlined_step
def _hubs_beside(g: Editable, v: int) -> int:
    hubs = 0
    for k in range(g.start[v], g.end[v]):
        hubs += g.alive[g.pool[k]] and g.degree[g.pool[k]] > _HUGE_DEGREE
    return hubs


@inlined_step
def _missing_edge(g: Editable, v: int, ignored: int) -> tuple[int, int]:
    """Find two neighbours of a purged ``v`` with no edge, lower degree first, or return (v, v)."""
    for i in range(g.start[v], g.end[v]):
        for j in range(g.start[v], i):
            a, b = g.pool[i], g.pool[j]
            if a != ignored and b != ignored and not adjacent(g, a, b):
                return (a, b) if g.degree[a] <= g.degree[b] else (b, a)
    return v, v


@step
def _funnel(g: Editable, scratch: Marks, v: int, u: int) -> None:
    """If N(v) without ``u`` is a clique, some largest set holds ``u`` or ``v``: merge the choice.

    Both go, with their common neighbours. A set may use N(v) or N(u) but not both, so edges
    join the one to the other. For degree 2 this is the folding rule.
    """
    a, b = _missing_edge(g, v, u)
    if a != b:
        return
    own = room = 0
    for i in range(g.start[v], g.end[v]):
        a = g.pool[i]
        if a != u and not adjacent(g, a, u):
            scratch.nodes[own] = a
            own += 1
            room += room_to_grow(g, a, signed(g.degree[u]))
    others = g.degree[u] - g.degree[v] + own
    if own * others > own + others + 2 * g.degree[v]:  # The graph would grow denser.
        return
    purge(g, u)
    for j in range(g.start[u], g.end[u]):
        room += room_to_grow(g, g.pool[j], own)
    g.counters[WORK] += g.degree[u]
    if g.counters[USED] + room > g.pool.size:
        return
    trace(g, FUNNEL, v, u)
    record(g, v, u)
    remove(g, v)
    for i in range(g.start[v], g.end[v]):
        if g.pool[i] != u and adjacent(g, g.pool[i], u):
            remove(g, g.pool[i])
    remove(g, u)
    for i in range(own):
        _inherit(g, scratch.nodes[i], u)


@step
def _inherit(g: Editable, heir: int, removed: int) -> None:
    """Join ``heir`` to every remaining neighbour of a removed node."""
    for k in range(g.start[removed], g.end[removed]):
        if g.alive[g.pool[k]]:
            join(g, heir, g.pool[k])


@step
def _twins(g: Editable, v: int) -> None:
    """If ``v`` and a twin have the same three neighbours, a largest set has the two or the three.

    With an edge among the three it has the twins. Otherwise one of the three stands for them all.
    """
    a, b, c = g.pool[g.start[v]], g.pool[g.start[v] + 1], g.pool[g.start[v] + 2]
    if g.degree[a] < g.degree[b]:
        a, b = b, a
    if g.degree[a] < g.degree[c]:
        a, c = c, a
    if g.degree[b] < g.degree[c]:
        b, c = c, b
    twin = v
    g.counters[WORK] += g.degree[c]
    for k in range(g.start[c], g.end[c]):
        u = g.pool[k]
        if u != v and g.degree[u] == 3 and g.alive[u] and adjacent(g, u, a) and adjacent(g, u, b):
            twin = u
            break
    if twin == v:
        return
    apart = c if adjacent(g, a, b) else b if adjacent(g, a, c) else a if adjacent(g, b, c) else v
    if apart != v:
        _trace_clique(g, v, apart)
        trace(g, CLIQUE, twin, apart)
        take(g, v)  # This isolates the twin.
        record(g, twin, twin)
        remove(g, twin)
        return
    room = room_to_grow(g, a, signed(g.degree[b] + g.degree[c]))
    for u in (b, c):
        for k in range(g.start[u], g.end[u]):
            room += room_to_grow(g, g.pool[k], signed(g.degree[v] > 0))
    if g.counters[USED] + room <= g.pool.size:
        trace(g, CUT, v, c)  # Then each twin in turn has two neighbours, and folds.
        for pair in ((v, b), (twin, c)):
            trace(g, FUNNEL, pair[0], pair[1])
            record(g, pair[0], pair[1])
        for u in (v, twin, b, c):
            remove(g, u)
        for u in (b, c):
            _inherit(g, a, u)


@inlined_step
def _unconfined(g: Editable, scratch: Marks, v: int, largest: int) -> int:
    """If some largest set avoids ``v`` by Xiao and Nagamochi's test, return the chain's length.

    Suppose that every largest set holds S, at first {v}. A node u with one neighbour in S could be
    swapped for it, unless the set has a neighbour of u outside N[S]. If u has no such neighbour
    the supposition fails, and if it has only one, that joins S. With S = {v} this is domination.
    """
    g.counters[STAMP] += 1
    listed = _confine(g, scratch, v, 0)
    size, position, idle = 1, 0, 0
    while idle < listed:
        u = scratch.nodes[position]
        position = position + 1 if position + 1 < listed else 0
        idle += 1
        if scratch.hits[u] == 1 and g.degree[u] <= listed + 1:
            count, outsider = _outsiders(g, scratch, u)
            scratch.chain[size - 1] = u
            if count == 0:
                return size
            if count == 1 and size < largest and g.degree[outsider] <= 4 * listed + 64:
                listed = _confine(g, scratch, outsider, listed)
                size, idle = size + 1, 0
    return 0


@inlined_step
def _confine(g: Editable, scratch: Marks, v: int, listed: int) -> int:
    """Add ``v`` to S, and its new neighbours to the list of N(S), whose length is returned."""
    stamp = g.counters[STAMP]
    scratch.stamp[v] = stamp
    g.counters[WORK] += 2 * g.degree[v]
    for k in range(g.start[v], g.end[v]):
        u = g.pool[k]
        if scratch.stamp[u] == stamp:
            scratch.hits[u] += 1
        elif g.alive[u]:
            scratch.stamp[u], scratch.hits[u] = stamp, 1
            scratch.nodes[listed] = u
            listed += 1
    return listed


@inlined_step
def _outsiders(g: Editable, scratch: Marks, u: int) -> tuple[int, int]:
    """Count the neighbours of ``u`` outside N[S], stopping at two, and name the last."""
    stamp = g.counters[STAMP]
    count, outsider, k = 0, u, signed(g.start[u])
    while k < g.end[u] and count < 2:
        w = g.pool[k]
        if scratch.stamp[w] != stamp and g.alive[w]:
            count, outsider = count + 1, w
        k += 1
    g.counters[WORK] += k - g.start[u]
    return count, outsider
