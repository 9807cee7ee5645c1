"""Retiring actions that the optimum will not play, and recalling those retired by mistake.

Most actions of a well-connected graph end at ``p_j = 0``. Setting them to zero early shrinks the
Newton system, whose cost is cubic. The guess cannot make an answer wrong, because the lower bound
still prices every action. An action that is recalled is never retired again, so nothing cycles.

Action ``j`` costs ``c_j + nu``, and its reduced cost ``r_j + nu`` is that less what it is worth.
"""

from ..arrays import Adjacency, Vector
from ..jit import step
from .iterate import Iterate
from .vectors import entries

OVERPRICED = 0.25  # An action may retire when its reduced cost is this share of its worth.


@step
def retire(G: Adjacency, c: Vector, x: Iterate, nu: float, share: float, recalled: Vector) -> bool:
    """Zero overpriced actions, taking at most `share` of any v_i away. Say whether any went."""
    p, r, over_v, left = x.primal.p, x.dual.r, x.primal.over_v, x.scratch
    for i in range(c.size):
        left[i] = share / over_v[i]
    changed = False
    for j in range(c.size):
        overpriced = r[j] + nu > OVERPRICED * abs(c[j] + nu - r[j])
        if overpriced & (p[j] > 0.0) & (recalled[j] == 0.0) and _fits(G, j, p[j], left):
            for k in entries(G, j):
                left[G.indices[k]] -= G.data[k] * p[j]
            p[j] = x.lam[j] = 0.0
            changed = True
    return changed


@step
def _fits(G: Adjacency, j: int, weight: float, left: Vector) -> bool:
    excess = 0.0
    for k in entries(G, j):
        excess = max(excess, G.data[k] * weight - left[G.indices[k]])
    return excess == 0.0


@step
def recall(G: Adjacency, x: Iterate, nu: float, mu: float, recalled: Vector) -> bool:
    """Bring back retired actions of negative reduced cost. Say whether there were any."""
    p, r = x.primal.p, x.dual.r
    changed = False
    for j in range(p.size):
        if (p[j] == 0.0) & (r[j] + nu < 0.0):
            impact = 0.0  # The largest relative rise of any v_i, for each unit of p_j.
            for k in entries(G, j):
                impact = max(impact, G.data[k] * x.primal.over_v[G.indices[k]])
            x.lam[j] = max(-0.3 * (r[j] + nu), 10.0 * mu * max(impact, 1.0))
            p[j], recalled[j], changed = mu / x.lam[j], 1.0, True
    return changed
