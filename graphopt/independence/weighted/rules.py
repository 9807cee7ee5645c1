"""The rules that shrink a graph with weights w. Each looks at one node v and its neighbours N(v).

Domination
    A neighbour u goes if no independent set within N(v) that holds u outweighs v.
Transfer
    If N(v) is a clique, or weighs no more than v, then w(v) is gained and taken off all of N[v].
Struction
    N[v] gives way to a clique of the ways to do better than v. It has its own module.
"""

from ...compiled.bits import Nodes, bit, lowest_bit, signed
from ...compiled.jit import bare_kernel, inlined_step
from ..reduce.editable import LOW, WAITING, WORK, Editable, next_to_examine, purge
from .struction import plan_struction, replace
from .workspace import CREDIT, MAX_DEGREE, Workspace, gain, lighten

# Reading more entries than this for each neighbour draws on the credit, unless a rule applies.
_ROUTINE = 256


@bare_kernel
def apply_rules(g: Editable, s: Workspace, work: int) -> bool:
    """Examine waiting nodes for about so much ``work``, and say whether to call again."""
    work += g.counters[WORK]
    while g.counters[LOW] + g.counters[WAITING]:
        if g.counters[WORK] >= work:
            return True
        v = signed(next_to_examine(g))
        if not g.alive[v]:
            continue
        purge(g, v)
        around = s.around[: g.degree[v]]
        total = _try_simple_rules(g, s, v, around)
        if total > 0:
            count = plan_struction(g, s, v, around, total)
            if count >= 0:
                replace(g, s, v, around, count)
    return False


@inlined_step
def _try_simple_rules(g: Editable, s: Workspace, v: int, around: Nodes) -> int:
    """Fill ``around``, and try transfer and domination. Return its weight for struction, or 0."""
    total, reading, hub, most = 0, 0, 0, 0
    for i in range(around.size):
        around[i] = u = g.pool[g.start[v] + i]
        degree = signed(g.degree[u])
        total += s.weights[u]
        reading += degree
        if degree > most:
            hub, most = i, degree
    g.counters[WORK] += 8 + around.size
    cost = max(reading - most - _ROUTINE * (around.size + 4), 0)
    heavy = total <= s.weights[v]
    if not heavy and cost > s.counters[CREDIT]:
        return 0
    if heavy or _survey(g, s, around, hub):
        gain(g, s, v)
        for u in around:
            lighten(g, s, u, s.weights[v])
        return 0
    if _drop_dominated(g, s, v, around, total):
        return 0
    s.counters[CREDIT] -= cost
    return total if around.size <= MAX_DEGREE else 0


@inlined_step
def _survey(g: Editable, s: Workspace, around: Nodes, hub: int) -> bool:
    """Find the edges among the neighbours, and say whether these are a clique.

    The longest list, that of ``around[hub]``, is not read: the others name its edges.
    """
    for i in range(around.size):
        s.position[around[i]] = i
    s.edges[hub] = s.covered[hub] = 0
    clique = True
    for i in range(around.size):
        if i == hub:
            continue
        u, edges, shared, covered, at_hub = around[i], 0, 0, 0, False
        for k in range(g.start[u], g.end[u]):
            j = signed(s.position[g.pool[k]])
            inside = signed(j >= 0)  # Arithmetic, as a branch here could not be predicted.
            edges |= inside << (j & 63)
            shared += inside
            covered += inside * s.weights[g.pool[k]]
            at_hub |= j == hub
        g.counters[WORK] += signed(g.end[u] - g.start[u])
        s.edges[i], s.covered[i] = edges, covered
        clique &= shared == around.size - 1
        if at_hub:
            s.edges[hub] |= bit(i)
            s.covered[hub] += s.weights[u]
    for u in around:
        s.position[u] = -1
    return clique


@inlined_step
def _drop_dominated(g: Editable, s: Workspace, v: int, around: Nodes, total: int) -> bool:
    """Remove the neighbours that ``v`` dominates, and say whether there were any."""
    for i in range(around.size):
        margin = s.weights[v] - s.weights[around[i]]
        if total - s.covered[i] <= s.weights[v] or _is_light(s, around, i, margin):
            lighten(g, s, around[i], s.weights[around[i]])
    return bool(g.degree[v] < around.size)


@inlined_step
def _is_light(s: Workspace, around: Nodes, i: int, margin: int) -> bool:
    """Whether cliques show that no set of the neighbours apart from the i-th is over ``margin``."""
    if around.size > MAX_DEGREE:
        return False
    rest = ((1 << around.size) - 1) & ~s.edges[i] & ~(1 << i)
    while rest and margin >= 0:
        pool, heaviest = rest, 0
        while pool and heaviest <= margin:
            j = lowest_bit(pool)
            heaviest = max(heaviest, s.weights[around[j]])
            rest ^= 1 << j
            pool &= s.edges[j]
        margin -= heaviest
    return margin >= 0
