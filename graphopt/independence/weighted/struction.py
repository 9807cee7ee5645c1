"""Struction: a node v and its neighbours give way to a clique of the ways to do better than v.

Some heaviest set holds v, or else an independent *subset* c of N(v) that outweighs v. So w(v) is
gained, and each c becomes a node of weight w(c) - w(v), joined to the neighbours of c outside N[v].
A subset is left out if another is as heavy and has no other neighbours there. With no subset the
rule takes v, and at degree 2 it folds.
"""

from ...compiled.bits import Nodes, bit, bit_count, lowest_bit, signed
from ...compiled.jit import inlined_step, step
from ..reduce.editable import LOGGED, USED, WORK, Editable, append, record, room_to_grow, wake
from .workspace import (
    EXTRA,
    HEADROOM,
    LISTED,
    MAX_SUBSETS,
    NODES,
    OUTSIDE_WORDS,
    Workspace,
    gain,
    lighten,
)

_MAX_VISITS = 256  # Independent sets of neighbours that are tried, heavy enough or not.
_SLACK = 4  # Room in the list of a new node, for later ones.
# A row of the stack: a subset, its excess, the neighbours that may extend it, and their weight.
_SUBSET, _EXCESS, _OPEN, _OPEN_WEIGHT = range(4)


@inlined_step
def plan_struction(g: Editable, s: Workspace, v: int, around: Nodes, total: int) -> int:
    """Count the subsets to keep, or return -1 if too many. The neighbours weigh ``total``."""
    count = _list_subsets(g, s, v, around, total)
    if count < 0 or count == bit_count(_kept(s, count)):
        return count
    outside = _map_outside(g, s, v, around)
    if outside < 0:
        return -1
    count = _drop_needless(g, s, count, around.size + s.counters[EXTRA])
    return count if count >= 0 and _has_room(g, s, around, count, outside) else -1


@inlined_step
def _list_subsets(g: Editable, s: Workspace, v: int, around: Nodes, total: int) -> int:
    """List the subsets and count them, or return -1 if they are too many."""
    most = min((around.size + s.counters[EXTRA]) * s.counters[LISTED], MAX_SUBSETS)
    count, depth, stack = 0, 0, s.stack
    stack[0, _SUBSET], stack[0, _EXCESS] = 0, -s.weights[v]
    stack[0, _OPEN], stack[0, _OPEN_WEIGHT] = (1 << around.size) - 1, total
    for _ in range(_MAX_VISITS):
        while stack[depth, _OPEN] == 0 or stack[depth, _EXCESS] + stack[depth, _OPEN_WEIGHT] <= 0:
            depth -= 1
            if depth < 0:
                return count
        g.counters[WORK] += 8
        _extend(s, around, depth)
        depth += 1
        if stack[depth, _EXCESS] > 0:
            if count == most:
                break
            s.subsets[count], s.excess[count] = stack[depth, _SUBSET], stack[depth, _EXCESS]
            count += 1
    return -1


@inlined_step
def _extend(s: Workspace, around: Nodes, depth: int) -> None:
    """Close the first open node of a row of the stack, and add it to the subset in the next row."""
    row, next_row = s.stack[depth], s.stack[depth + 1]
    i = lowest_bit(row[_OPEN])
    row[_OPEN] ^= 1 << i
    row[_OPEN_WEIGHT] -= s.weights[around[i]]
    next_row[_SUBSET] = row[_SUBSET] | 1 << i
    next_row[_EXCESS] = row[_EXCESS] + s.weights[around[i]]
    next_row[_OPEN], next_row[_OPEN_WEIGHT] = row[_OPEN] & ~s.edges[i], 0
    word = next_row[_OPEN]
    while word:
        next_row[_OPEN_WEIGHT] += s.weights[around[lowest_bit(word)]]
        word &= word - 1


@step
def _kept(s: Workspace, count: int) -> int:
    """Return neighbours that can stand for their own subsets, being alone in them and a clique."""
    kept = 0
    for c in range(count):
        subset = s.subsets[c]
        if bit_count(subset) == 1 and kept & ~s.edges[lowest_bit(subset)] == 0:
            kept |= subset
    return kept


@inlined_step
def _map_outside(g: Editable, s: Workspace, v: int, around: Nodes) -> int:
    """Fill ``outside`` and ``beyond``. Count the nodes outside, or return -1 if too many."""
    for u in around:
        if g.degree[u] > s.outside.size:
            return -1
    g.alive[v] = False  # Until the end, so that only nodes outside N[v] are alive.
    for u in around:
        g.alive[u] = False
    count, fits = 0, True
    for i in range(around.size):
        u = around[i]
        g.counters[WORK] += 2 * signed(g.degree[u])
        for w in range(OUTSIDE_WORDS):
            s.beyond[i, w] = 0
        for k in range(g.start[u], g.end[u]):
            x = g.pool[k]
            if not g.alive[x]:
                continue
            if s.position[x] < 0:
                if count == s.outside.size:
                    fits = False
                    break
                s.position[x], s.outside[count] = count, x
                count += 1
            j = signed(s.position[x])
            s.beyond[i, j >> 6] |= bit(j)
    for j in range(count):
        s.position[s.outside[j]] = -1
    g.alive[v] = True
    for u in around:
        g.alive[u] = True
    return count if fits else -1


@inlined_step
def _drop_needless(g: Editable, s: Workspace, count: int, most: int) -> int:
    """Keep the subsets that no other can replace. Count them, or return -1 if over ``most``."""
    for c in range(count):
        for w in range(OUTSIDE_WORDS):
            s.reach[c, w] = 0
        word = s.subsets[c]
        while word:
            for w in range(OUTSIDE_WORDS):
                s.reach[c, w] |= s.beyond[lowest_bit(word), w]
            word &= word - 1
    left = 0
    for c in range(count):
        g.counters[WORK] += count
        if _is_needless(s, c, 0, left) or _is_needless(s, c, c + 1, count):
            continue
        if left == most:
            return -1
        s.subsets[left], s.excess[left] = s.subsets[c], s.excess[c]
        for w in range(OUTSIDE_WORDS):
            s.reach[left, w] = s.reach[c, w]
        left += 1
    return left


@inlined_step
def _is_needless(s: Workspace, c: int, first: int, end: int) -> bool:
    """Whether one of a range of subsets is as heavy as the c-th, and reaches no further."""
    for other in range(first, end):
        further = signed(s.excess[other] < s.excess[c])
        for w in range(OUTSIDE_WORDS):
            further |= s.reach[other, w] & ~s.reach[c, w]
        if further == 0:
            return True
    return False


@step
def _has_room(g: Editable, s: Workspace, around: Nodes, count: int, outside: int) -> bool:
    """Whether the arrays can take the new nodes, and 64 bits the sum of all weights."""
    headroom, room = s.counters[HEADROOM], count * (outside + count + _SLACK)
    for c in range(count):
        headroom = max(headroom - s.excess[c], -1)
    for u in around:
        room += room_to_grow(g, u, count)
    for j in range(outside):
        room += room_to_grow(g, s.outside[j], count)
    rows = g.counters[LOGGED] + count * around.size + g.alive.size  # Each node may yet be gained.
    return bool(
        headroom >= 0
        and g.counters[USED] + room <= g.pool.size
        and s.counters[NODES] + count <= g.alive.size
        and rows <= len(g.log)
    )


@step
def replace(g: Editable, s: Workspace, v: int, around: Nodes, count: int) -> None:
    """Carry out the struction that has been planned."""
    gain(g, s, v)
    kept, first = _kept(s, count), s.counters[NODES]
    for i in range(around.size):
        lighten(g, s, around[i], s.weights[v if kept >> i & 1 else signed(around[i])])
    for c in range(count):
        if bit_count(s.subsets[c]) == 1 and s.subsets[c] & kept:
            continue
        z = _new_node(g, s, c, count)
        for x in range(first, z):
            _join(g, z, x)
        for i in range(around.size):
            if kept >> i & 1:
                _join(g, z, signed(around[i]))
            if s.subsets[c] >> i & 1:
                record(g, z, around[i])
        wake(g, z)


@step
def _new_node(g: Editable, s: Workspace, c: int, count: int) -> int:
    """Make the node of the c-th subset, with its edges to the outside and room for the others."""
    z: int = s.counters[NODES]
    s.counters[NODES] += 1
    s.counters[HEADROOM] -= s.excess[c]
    g.alive[z], s.weights[z] = True, s.excess[c]
    g.start[z] = g.end[z] = g.counters[USED]
    g.counters[USED] += count + _SLACK
    for w in range(OUTSIDE_WORDS):
        g.counters[USED] += bit_count(s.reach[c, w])
    g.limit[z] = g.counters[USED]
    for w in range(OUTSIDE_WORDS):
        word = s.reach[c, w]
        while word:
            _join(g, z, signed(s.outside[(w << 6) + lowest_bit(word)]))
            word &= word - 1
    return z


@step
def _join(g: Editable, z: int, x: int) -> None:
    append(g, z, x)
    append(g, x, z)
