"""Mehrotra's predictor and corrector, whichever way the matrix in `system` is solved.

For the targets ``tq`` of ``q s`` and ``tl`` of ``p lam``, the Newton equations reduce to::

    rs = c + z - g - s          u = tq / s - q - W rs           y = u - W sum(u) / S
    M dp + dnu = tl / p - r - nu - sum_a y_a D_a                sum(dp) = 0
    e_a = (D_a - D_k).dp        lin = (sum(u) + W.e) / S - e
    dq = u - W lin              ds = rs + lin                   dlam = (tl - lam dp) / p - lam
"""

import math
from typing import NamedTuple

from ...compiled.jit import inlined_step, step
from ...compiled.packs import lane_max, lane_sum, lanes, larger, zero_at
from ...core.arrays import Adjacency, Indices, Vector
from ..rows import Rows
from ..vectors import row_product, transposed_product
from .barrier import complete_rows, products_after
from .iterate import Iterate
from .settings import FALL_OF_V
from .system import Linearisation


class Scalars(NamedTuple):
    """The scalars of an iterate that a step from it needs."""

    k: int  # The row with the largest weight.
    n: int  # How many actions are in play.
    pairs: int  # How many products_after must vanish.
    met: bool  # Whether p meets the constraints.
    mu: float
    nu: float


class Direction(NamedTuple):
    """A Newton direction, with the targets that it aims for."""

    tq: Vector
    tl: Vector
    dp: Vector
    dq: Vector
    ds: Vector
    dlam: Vector
    dv: Vector
    reduced: Vector  # By place: the right-hand side, and then dp.


@inlined_step
def reset(d: Direction) -> None:
    """Prepare d for the predictor, whose targets are zero."""
    for i in lanes(d.dp.size):
        d.tq[i] = d.tl[i] = d.dp[i] = 0.0


@step
def right_hand_side(
    G: Adjacency,
    c: Vector,
    x: Iterate,
    line: Linearisation,
    played: Indices,
    d: Direction,
    at: Scalars,
) -> None:
    """Put the right-hand side for d's targets in d.reduced, and u and rs in d.dq and d.ds."""
    k, n, nu = at.k, at.n, at.nu
    W, f, h, over_s, over_p = line
    g, q, s, work = x.primal.g, x.dual.q, x.s, x.scratch
    u, rs, y = d.dq, d.ds, d.dlam
    z, sum_u, S, yk = g[k] - c[k] + s[k], 0.0, 0.0, 0.0  # rs vanishes where its weight is largest.
    for i in lanes(c.size):
        rs[i] = zero_at(c[i] - g[i] + z - s[i], i, k)
        u[i] = d.tq[i] * over_s[i] - q[i] - W[i] * rs[i]
        sum_u += lane_sum(u[i], i)
        S += lane_sum(W[i], i)
    for i in lanes(c.size):
        y[i] = zero_at(u[i] - W[i] * (sum_u / S), i, k)
        work[i] = y[i] * h[i]
        yk -= lane_sum(y[i], i)
    y[k], work[k] = yk, yk * h[k]

    for place in range(n):
        j = played[place]
        own = d.tl[j] * over_p[j] - x.dual.r[j] - nu - y[j] * f[j]
        d.reduced[place] = own - row_product(G, j, work)


@step
def complete(
    G: Adjacency, x: Iterate, line: Linearisation, played: Indices, d: Direction, at: Scalars
) -> None:
    """Work out the whole direction, once d.reduced has been solved for dp."""
    (W, f, h, _, over_p), work, k = line, x.scratch, at.k
    for place in range(at.n):
        d.dp[played[place]] = d.reduced[place]
    transposed_product(G, d.dp, d.dv)
    ek, shift, S = f[k] * d.dp[k] + h[k] * d.dv[k], 0.0, 0.0
    for i in lanes(W.size):
        work[i] = zero_at(f[i] * d.dp[i] + h[i] * d.dv[i] - ek, i, k)
        shift += lane_sum(d.dq[i] + W[i] * work[i], i)
        S += lane_sum(W[i], i)
    shift /= S
    for i in lanes(W.size):
        d.dq[i] -= W[i] * (shift - work[i])
        d.ds[i] += shift - work[i]
        d.dlam[i] = (d.tl[i] - x.lam[i] * d.dp[i]) * over_p[i] - x.lam[i]


@inlined_step
def _reach(x: Iterate, line: Linearisation, rows: Rows, d: Direction) -> tuple[float, float]:
    """Return the largest relative falls, over a full step, of (p, s, t) and of (q, lam, y)."""
    primal, dual = complete_rows(rows, d.dp) if rows.present else (0.0, 0.0)
    for i in lanes(x.s.size):
        primal = max(
            primal, lane_max(larger(-d.dp[i] * line.over_p[i], -d.ds[i] * line.over_s[i]), i)
        )
        # A retired action's 0 / 0 drops out of `larger`.
        dual = max(dual, lane_max(larger(-d.dlam[i] / x.lam[i], -d.dq[i] / x.dual.q[i]), i))
    return primal, dual


@inlined_step
def aim(
    x: Iterate, line: Linearisation, rows: Rows, d: Direction, at: Scalars, floor: float
) -> None:
    """Set the corrector's targets from the predictor in d. No target goes under `floor`."""
    p, q, falls, mu = x.primal.p, x.dual.q, _reach(x, line, rows, d), at.mu
    primal, dual = 1.0 / max(falls[0], 1.0), 1.0 / max(falls[1], 1.0)
    after = products_after(rows, primal, dual) if rows.present else 0.0
    for i in lanes(p.size):
        levels = (x.s[i] + primal * d.ds[i]) * (q[i] + dual * d.dq[i])
        after += lane_sum(levels + (p[i] + primal * d.dp[i]) * (x.lam[i] + dual * d.dlam[i]), i)
    progress = after / (at.pairs * mu)
    target = max(max(progress * progress, 1e-3) * mu, min(mu, floor))
    trust = math.sqrt(min(primal, dual))  # A predictor that is cut short overstates its curvature.
    for i in lanes(p.size):
        d.tq[i] = target - trust * d.dq[i] * d.ds[i]
        d.tl[i] = target - trust * d.dp[i] * d.dlam[i]
    for r in range(rows.inequalities):
        rows.ty[r] = target - trust * rows.dt[r] * rows.dy[r]


@inlined_step
def advance(x: Iterate, line: Linearisation, rows: Rows, d: Direction, stride: float) -> None:
    """Step along d, by one length for (p, s, t) and another for (q, lam, y).

    Neither goes more than the share `stride` of the way to the boundary.
    """
    p, q, over_v, fall = x.primal.p, x.dual.q, x.primal.over_v, 0.0
    falls = _reach(x, line, rows, d)
    for i in lanes(p.size):
        fall = max(fall, lane_max(-d.dv[i] * over_v[i], i))
    primal = 1.0 / max(max(falls[0] / stride, fall / FALL_OF_V), 1.0)
    dual = 1.0 / max(falls[1] / stride, 1.0)
    for i in lanes(p.size):
        p[i] += primal * d.dp[i]
        x.s[i] += primal * d.ds[i]
        q[i] += dual * d.dq[i]
        x.lam[i] += dual * d.dlam[i]
        over_v[i] /= 1.0 + primal * d.dv[i] * over_v[i]
    for r in range(rows.b.size):
        rows.t[r] += primal * rows.dt[r]
        rows.y[r] += dual * rows.dy[r]
