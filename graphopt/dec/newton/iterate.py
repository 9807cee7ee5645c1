"""A point of the interior-point method, and the best points that it has met.

The method works on the smooth form of the program in `bounds`::

    minimise c.p + z    subject to    s = c + z - g(p) >= 0,    p >= 0,    sum(p) = 1

with multipliers ``q``, ``lam`` and ``nu``. At ``alpha = p / v`` and ``beta = (1 - p) / v``, the
vector ``r`` of the lower bound is the gradient of the Lagrangian in ``p``. Neither ``z`` nor ``nu``
is stored, since a Newton step absorbs any shift in them.
"""

from typing import NamedTuple

from ...compiled.jit import inlined_step, step
from ...compiled.packs import lane_sum, lanes, where
from ...core.arrays import Adjacency, Vector
from ..bounds import Dual, Primal, lower_bound, meet, upper_bound
from ..rows import Rows, charge, shortfall
from ..vectors import copy, normalise, rounding

VALUE, LOWER, UPPER = range(3)


class Iterate(NamedTuple):
    """The variables p, q, s and lam, with the vectors derived from p and q."""

    primal: Primal
    dual: Dual
    s: Vector
    lam: Vector
    scratch: Vector
    priced: Vector  # c + A.T @ y - b.y. Without constraints this is c's own memory.


class Best(NamedTuple):
    """The best primal and the best dual point so far, which may come from different iterates."""

    p: Vector
    q: Vector
    alpha: Vector
    beta: Vector
    bounds: Vector  # U(p) as computed and both bounds, at VALUE, LOWER and UPPER


@step
def assess(G: Adjacency, c: Vector, x: Iterate, rows: Rows, best: Best) -> float:
    """Bring the derived vectors up to date with p and q, and return the gap of x itself."""
    primal, dual = x.primal, x.dual
    normalise(primal.p)
    normalise(dual.q)
    upper = offer_primal(G, c, primal, x.scratch, rows, best)
    if rows.present:
        charge(rows, c, x.priced)
    for i in lanes(c.size):
        dual.alpha[i] = primal.p[i] * primal.over_v[i]
        dual.beta[i] = primal.not_p[i] * primal.over_v[i]
    return upper - offer_dual(G, c, x.priced, dual, rows, best)


@inlined_step
def offer_primal(
    G: Adjacency, c: Vector, primal: Primal, scratch: Vector, rows: Rows, best: Best
) -> float:
    """Return the upper bound of a distribution, and keep it if it is the best so far."""
    value, upper = upper_bound(G, c, primal, scratch, rounding(c.size))
    gain, met = shortfall(rows, primal.p) if rows.present else (0.0, True)
    upper += gain
    if met and upper < best.bounds[UPPER]:
        best.bounds[VALUE], best.bounds[UPPER] = value, upper
        copy(primal.p, best.p)
    return upper


@inlined_step
def offer_dual(
    G: Adjacency, c: Vector, priced: Vector, dual: Dual, rows: Rows, best: Best
) -> float:
    """Return the lower bound of a dual point, and keep it if it is the best so far."""
    lower = lower_bound(G, c, priced, dual, rounding(c.size))
    if lower > best.bounds[LOWER]:
        best.bounds[LOWER] = lower
        copy(dual.q, best.q)
        copy(dual.alpha, best.alpha)
        copy(dual.beta, best.beta)
        if rows.present:
            _keep_prices(rows, best.p, best.bounds)
    return lower


@step
def _keep_prices(rows: Rows, p: Vector, bounds: Vector) -> None:
    """Better prices may show that the best p gained more by missing a row than was thought."""
    for r in range(rows.b.size):
        rows.best_y[r] = rows.y[r]
    bounds[UPPER] = max(bounds[UPPER], bounds[VALUE] + shortfall(rows, p)[0])


@inlined_step
def proved(best: Best, tol: float) -> bool:
    return meet(min(best.bounds[LOWER], best.bounds[VALUE]), best.bounds[UPPER], tol)


@inlined_step
def complementarity(x: Iterate, rows: Rows) -> tuple[int, float, float]:
    """Return how many actions are in play, the mean mu of q s, p lam and t y, and the best nu."""
    p, n, products, nu = x.primal.p, 0.0, 0.0, 0.0
    for i in lanes(p.size):
        n += lane_sum(where(p[i] > 0.0, 1.0, p[i]), i)
        products += lane_sum(x.dual.q[i] * x.s[i] + x.lam[i] * p[i], i)
        nu += lane_sum(p[i] * (x.lam[i] - x.dual.r[i]), i)
    for r in range(rows.inequalities):
        products += rows.t[r] * rows.y[r]
    return int(min(p.size, n)), products / (p.size + n + rows.inequalities), nu
