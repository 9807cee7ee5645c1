"""Mehrotra's predictor and corrector, from one factorisation of the matrix in `system`.

For the targets ``tq`` of ``q s`` and ``tl`` of ``p lam``, the Newton equations reduce to::

    rs = c + z - g - s          u = tq / s - q - W rs           y = u - W sum(u) / S
    M dp + dnu = tl / p - r - nu - sum_a y_a D_a                sum(dp) = 0
    e_a = (D_a - D_k).dp        lin = (sum(u) + W.e) / S - e
    dq = u - W lin              ds = rs + lin                   dlam = (tl - lam dp) / p - lam
"""

import math
from typing import NamedTuple

from ...compiled.jit import step
from ...compiled.packs import lane_max, lane_sum, lanes, larger, padded, zero_at
from ...core.arrays import Adjacency, Vector
from ..vectors import row_product, transposed_product
from .cholesky import solve_lower, solve_upper
from .iterate import Iterate
from .system import Linearisation, System

FALL_OF_V = 0.75  # The share by which any v_i may fall: 1 / v is far from linear.


class Direction(NamedTuple):
    """A Newton direction, with the targets that it aims for."""

    tq: Vector
    tl: Vector
    dp: Vector
    dq: Vector
    ds: Vector
    dlam: Vector
    dv: Vector
    ones: Vector  # U.T \ 1, by place
    solution: Vector  # by place


@step
def reset(system: System, n: int, d: Direction) -> None:
    """Prepare d for the predictor, whose targets are zero, after a new factorisation."""
    for i in lanes(d.dp.size):
        d.tq[i] = d.tl[i] = d.dp[i] = 0.0
    for place in range(padded(n)):
        d.ones[place] = 1.0 if place < n else 0.0
        d.solution[place] = 0.0
    solve_lower(system.M, n, d.ones)


@step
def find_direction(
    G: Adjacency,
    c: Vector,
    x: Iterate,
    line: Linearisation,
    system: System,
    d: Direction,
    k: int,
    n: int,
    nu: float,
) -> None:
    """Solve the Newton equations for the targets in d."""
    W, f, h, over_s, over_p = line
    g, q, s, work = x.primal.g, x.dual.q, x.s, x.scratch
    u, rs, y = d.dq, d.ds, d.dlam  # Each is overwritten by its result at the end.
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
        j = system.played[place]
        own = d.tl[j] * over_p[j] - x.dual.r[j] - nu - y[j] * f[j]
        d.solution[place] = own - row_product(G, j, work)
    _solve_on_simplex(system, n, d)
    transposed_product(G, d.dp, d.dv)

    ek, shift = f[k] * d.dp[k] + h[k] * d.dv[k], sum_u / S
    for i in lanes(c.size):
        work[i] = zero_at(f[i] * d.dp[i] + h[i] * d.dv[i] - ek, i, k)
        shift += lane_sum(W[i] * work[i], i) / S
    for i in lanes(c.size):
        d.dq[i] -= W[i] * (shift - work[i])
        d.ds[i] += shift - work[i]
        d.dlam[i] = (d.tl[i] - x.lam[i] * d.dp[i]) * over_p[i] - x.lam[i]


@step
def _solve_on_simplex(system: System, n: int, d: Direction) -> None:
    """Set dp from the right-hand side in d.solution, with the dnu that makes sum(dp) = 0."""
    solve_lower(system.M, n, d.solution)
    along = length = 0.0
    for i in lanes(n):
        along += lane_sum(d.ones[i] * d.solution[i], i)
        length += lane_sum(d.ones[i] * d.ones[i], i)
    for i in lanes(n):
        d.solution[i] -= along / length * d.ones[i]
    solve_upper(system.M, n, d.solution)
    for place in range(n):
        d.dp[system.played[place]] = d.solution[place]


@step
def reach(x: Iterate, line: Linearisation, d: Direction) -> tuple[float, float]:
    """Return the largest relative falls, over a full step, of (p, s) and of (q, lam)."""
    primal = dual = 0.0
    for i in lanes(x.s.size):
        primal = max(
            primal, lane_max(larger(-d.dp[i] * line.over_p[i], -d.ds[i] * line.over_s[i]), i)
        )
        # A retired action's 0 / 0 drops out of `larger`.
        dual = max(dual, lane_max(larger(-d.dlam[i] / x.lam[i], -d.dq[i] / x.dual.q[i]), i))
    return primal, dual


@step
def aim(
    x: Iterate, d: Direction, falls: tuple[float, float], mu: float, floor: float, n: int
) -> None:
    """Set the corrector's targets from the predictor in d. No target goes under `floor`."""
    p, q = x.primal.p, x.dual.q
    primal, dual = 1.0 / max(falls[0], 1.0), 1.0 / max(falls[1], 1.0)
    after = 0.0
    for i in lanes(p.size):
        rows = (x.s[i] + primal * d.ds[i]) * (q[i] + dual * d.dq[i])
        after += lane_sum(rows + (p[i] + primal * d.dp[i]) * (x.lam[i] + dual * d.dlam[i]), i)
    progress = after / ((p.size + n) * mu)
    target = max(max(progress * progress, 1e-3) * mu, min(mu, floor))
    trust = math.sqrt(min(primal, dual))  # A predictor that is cut short overstates its curvature.
    for i in lanes(p.size):
        d.tq[i] = target - trust * d.dq[i] * d.ds[i]
        d.tl[i] = target - trust * d.dp[i] * d.dlam[i]


@step
def advance(x: Iterate, d: Direction, falls: tuple[float, float], stride: float) -> None:
    """Step along d, by one length for (p, s) and another for (q, lam).

    Neither goes more than the share `stride` of the way to the boundary.
    """
    p, q, over_v, fall = x.primal.p, x.dual.q, x.primal.over_v, 0.0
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
