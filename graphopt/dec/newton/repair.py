"""Better bounds from points near the iterate.

Both bounds feel the worst of K terms, so on a large graph a few nodes that lag behind, or the
residual of an inexact solve, spoil them. Repairing just those nodes brings the gap down to about
``sum(q s + p lam)``. Any point gives a valid bound, and the iterate itself is left alone.
"""

import math

from ...compiled.jit import step
from ...compiled.packs import lane_sum, lanes, larger, root, smaller, where
from ...core.arrays import Adjacency, Vector
from ..bounds import Dual, Primal
from ..rows import project
from ..vectors import copy, entries, normalise, rounding
from .iterate import UPPER, offer_dual, offer_primal
from .workspace import Workspace

MOST_PASSES, LEAST_GAIN = (
    20,
    0.05,
)  # The dual is repaired while a pass closes this share of the gap.
WIDENING = 3.0  # A repaired node keeps this many rounding errors clear, as the bounds allow for.
MOST_RAISED = 4.0  # The largest factor by which any p_j is raised.


@step
def repair(G: Adjacency, work: Workspace, nu: float) -> None:
    """Offer a repaired point of each kind to the record. This overwrites the direction."""
    c, x, d = work.c, work.x, work.d
    _raise_revealers(G, work, d.tq, d.dp)
    if work.rows.present:
        project(work.rows, d.dp, 0.0, MOST_PASSES)
    offer_primal(G, c, Primal(d.dp, d.dq, d.ds, d.dlam), x.scratch, work.rows, work.best)
    dual = Dual(x.dual.q, d.tq, d.tl, x.dual.not_q, d.dq, d.ds)
    copy(x.dual.alpha, dual.alpha)
    copy(x.dual.beta, dual.beta)
    copy(x.dual.r, dual.r)
    lower = -math.inf
    for _ in range(MOST_PASSES):  # Lowering an action's alpha may overload it in turn.
        _lower_slopes(G, x.priced, dual, nu, d.dv)
        last, lower = lower, offer_dual(G, c, x.priced, dual, work.rows, work.best)
        if not lower - last > LEAST_GAIN * (work.best.bounds[UPPER] - lower):
            break


@step
def _raise_revealers(G: Adjacency, work: Workspace, need: Vector, p: Vector) -> None:
    """Set p to the iterate's, each action raised as much as the neediest node that it shows."""
    c, x, z, added = work.c, work.x, 0.0, 0.0
    narrowed = 1.0 - WIDENING * rounding(c.size)
    for i in lanes(c.size):
        z += lane_sum(x.dual.q[i] * (x.primal.g[i] - c[i] + x.s[i]), i)
    # Normalising takes a share of every v_a back, and costs a node that share of c_a. So a second
    # pass gives the costly nodes enough to spare.
    for _ in range(2):
        spare, added = 1.0 + 2.0 * added, 0.0
        for i in lanes(c.size):
            need[i] = smaller(spare * x.primal.g[i] / (narrowed * c[i] + spare * z), MOST_RAISED)
        for j in range(c.size):
            factor = 1.0
            if x.primal.p[j] > 0.0:
                for k in entries(G, j):
                    factor = max(factor, need[G.indices[k]])
            p[j] = factor * x.primal.p[j]
            added += p[j] - x.primal.p[j]
    normalise(p)


@step
def _lower_slopes(G: Adjacency, c: Vector, dual: Dual, nu: float, worst: Vector) -> None:
    """Shrink each w_a by the worst overload, ``G @ w`` over what it may be, among its revealers."""
    (q, alpha, beta, not_q, _, r), widening = dual, WIDENING * rounding(c.size)
    for i in lanes(c.size):
        worst[i] = 1.0
    for j in range(c.size):
        gain, loss = 2.0 * not_q[j] * alpha[j], 2.0 * q[j] * beta[j]
        slack = r[j] + nu - widening * (abs(c[j]) + gain + loss)
        if slack < 0.0:
            overload = 1.0 - slack / (c[j] + nu + gain - loss)
            for k in entries(G, j):
                worst[G.indices[k]] = max(worst[G.indices[k]], overload)
    for i in lanes(c.size):
        factor = 1.0 / root(larger(worst[i], 1.0))
        leads = not_q[i] * alpha[i] * alpha[i] > q[i] * beta[i] * beta[i]
        alpha[i] = where(leads, factor * alpha[i], alpha[i])
        beta[i] *= factor
