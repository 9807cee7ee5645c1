"""Retiring actions that the optimum will not play, and recalling those retired by mistake.

Most actions of a well-connected graph end at ``p_j = 0``. Setting them to zero early shrinks the
Newton system, whose cost is cubic. The guess cannot make an answer wrong, because the lower bound
still prices every action. An action that is recalled is never retired again, so nothing cycles.

Action ``j`` costs ``c_j + nu``, and its reduced cost ``r_j + nu`` is that less what it is worth.
Here c includes the prices of any constraints.
"""

from ...compiled.jit import step
from ...compiled.packs import lane_max, lanes, where
from ...core.arrays import Adjacency, Vector
from ..rows import Rows
from ..vectors import entries
from .barrier import protect
from .iterate import Iterate
from .settings import OVERPRICED


@step
def retire(G: Adjacency, x: Iterate, rows: Rows, nu: float, share: float, recalled: Vector) -> int:
    """Zero overpriced actions, taking at most `share` of any v_i away. Return how many went.

    `recalled` is 1 for an action that must stay, and else 0. This overwrites w.
    """
    c, p, r, left, excess, worst = x.priced, x.primal.p, x.dual.r, x.scratch, x.dual.w, 0.0
    for i in lanes(c.size):
        left[i] = share / x.primal.over_v[i]
        overprice = r[i] + nu - OVERPRICED * abs(c[i] + nu - r[i])
        excess[i] = where(p[i] > recalled[i], overprice, 0.0)  # In play, and free to go.
        worst = max(worst, lane_max(excess[i], i))
    if not worst > 0.0:
        return 0
    if rows.present:
        protect(rows, p, excess)
    retired = 0
    for j in range(c.size):
        if excess[j] > 0.0 and _fits(G, j, p[j], left):
            for k in entries(G, j):
                left[G.indices[k]] -= G.data[k] * p[j]
            p[j] = x.lam[j] = 0.0
            retired += 1
    return retired


@step
def _fits(G: Adjacency, j: int, weight: float, left: Vector) -> bool:
    excess = 0.0
    for k in entries(G, j):
        excess = max(excess, G.data[k] * weight - left[G.indices[k]])
    return excess == 0.0


@step
def recall(
    G: Adjacency, c: Vector, x: Iterate, nu: float, mu: float, margin: float, recalled: Vector
) -> int:
    """Bring back actions whose reduced cost is under `margin` of their worth, and count them."""
    p, r = x.primal.p, x.dual.r
    count = 0
    for j in range(p.size):
        if (p[j] == 0.0) & (r[j] + nu < margin * abs(c[j] + nu - r[j])):
            impact = 0.0  # The largest relative rise of any v_i, for each unit of p_j.
            for k in entries(G, j):
                impact = max(impact, G.data[k] * x.primal.over_v[G.indices[k]])
            x.lam[j] = max(r[j] + nu, -0.3 * (r[j] + nu), 10.0 * mu * max(impact, 1.0))
            p[j], recalled[j], count = mu / x.lam[j], 1.0, count + 1
    return count
