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
from ..bounds import Dual, Primal, lower_bound, meet, rounding, upper_bound
from ..vectors import copy, normalise

VALUE, LOWER, UPPER = range(3)


class Iterate(NamedTuple):
    """The variables p, q, s and lam, with the vectors derived from p and q."""

    primal: Primal
    dual: Dual
    s: Vector
    lam: Vector
    scratch: Vector


class Best(NamedTuple):
    """The best primal and the best dual point so far, which may come from different iterates."""

    p: Vector
    q: Vector
    alpha: Vector
    beta: Vector
    bounds: Vector  # U(p) as computed and both bounds, at VALUE, LOWER and UPPER


@step
def assess(G: Adjacency, c: Vector, x: Iterate, best: Best) -> float:
    """Bring the derived vectors up to date with p and q, and return the gap of x itself."""
    primal, dual = x.primal, x.dual
    normalise(primal.p)
    normalise(dual.q)
    upper = offer_primal(G, c, primal, x.scratch, best)
    for i in lanes(c.size):
        dual.alpha[i] = primal.p[i] * primal.over_v[i]
        dual.beta[i] = primal.not_p[i] * primal.over_v[i]
    return upper - offer_dual(G, c, dual, best)


@inlined_step
def offer_primal(G: Adjacency, c: Vector, primal: Primal, scratch: Vector, best: Best) -> float:
    """Return the upper bound of a distribution, and keep it if it is the best so far."""
    value, upper = upper_bound(G, c, primal, scratch, rounding(c.size))
    if upper < best.bounds[UPPER]:
        best.bounds[VALUE], best.bounds[UPPER] = value, upper
        copy(primal.p, best.p)
    return upper


@inlined_step
def offer_dual(G: Adjacency, c: Vector, dual: Dual, best: Best) -> float:
    """Return the lower bound of a dual point, and keep it if it is the best so far."""
    lower = lower_bound(G, c, dual, rounding(c.size))
    if lower > best.bounds[LOWER]:
        best.bounds[LOWER] = lower
        copy(dual.q, best.q)
        copy(dual.alpha, best.alpha)
        copy(dual.beta, best.beta)
    return lower


@inlined_step
def proved(best: Best, tol: float) -> bool:
    return meet(best.bounds[LOWER], best.bounds[UPPER], tol)


@inlined_step
def complementarity(x: Iterate) -> tuple[int, float, float]:
    """Return how many actions are in play, the mean mu of q s and p lam, and the nu of best fit."""
    p, n, products, nu = x.primal.p, 0.0, 0.0, 0.0
    for i in lanes(p.size):
        n += lane_sum(where(p[i] > 0.0, 1.0, p[i]), i)
        products += lane_sum(x.dual.q[i] * x.s[i] + x.lam[i] * p[i], i)
        nu += lane_sum(p[i] * (x.lam[i] - x.dual.r[i]), i)
    return int(min(p.size, n)), products / (p.size + n), nu
