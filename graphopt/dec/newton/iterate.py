"""A point of the interior-point method, and how the first one is found.

The method works on the smooth form of the program in `bounds`::

    minimise c.p + z    subject to    s = c + z - g(p) >= 0,    p >= 0,    sum(p) = 1

with multipliers ``q``, ``lam`` and ``nu``. At ``alpha = p / v`` and ``beta = (1 - p) / v``, the
vector ``r`` of the lower bound is the gradient of the Lagrangian in ``p``. Neither ``z`` nor ``nu``
is stored, since a Newton step absorbs any shift in them.
"""

import math
from typing import NamedTuple

from ...compiled.jit import step
from ...compiled.packs import lane_max, lane_sum, lanes, larger, prefix, root, row, smaller, where
from ...core.arrays import Adjacency, Matrix, Vector
from ..bounds import Dual, Primal, lower_bound, rounding, upper_bound
from ..vectors import entries, normalise, transposed_product

# Added to both sides of a ratio, so that terms far below the objective do not steer the start.
DAMPING = 3.0


class Iterate(NamedTuple):
    """The variables p, q, s and lam, with the vectors derived from p and q."""

    primal: Primal
    dual: Dual
    s: Vector
    lam: Vector
    scratch: Vector


@step
def evaluate(G: Adjacency, c: Vector, x: Iterate) -> tuple[float, float, float]:
    """Bring the derived vectors up to date with p and q. Return U(p) and the two bounds."""
    primal, dual, eps = x.primal, x.dual, rounding(c.size)
    value, upper = upper_bound(G, c, primal, x.scratch, eps)
    for i in lanes(c.size):
        dual.alpha[i] = primal.p[i] * primal.over_v[i]
        dual.beta[i] = primal.not_p[i] * primal.over_v[i]
    return value, lower_bound(G, c, dual, eps), upper


@step
def first_guess(G: Adjacency, c: Vector, points: Matrix, merit: Vector) -> None:
    """Write a first p, q, alpha and beta into the rows of `points`. `merit` is scratch.

    p is inverse gap weights, raised where they would leave a node seen too rarely. The dual
    point, all of q on a best action and no slopes, proves the lower bound 0.
    """
    size, best, spare, rarest = c.size, 0, 1.0, math.inf
    p = prefix(points, 0, size)
    while c[best] > 0.0:
        best += 1
    for i in lanes(size):
        p[i] = 1.0 / (size + c[i])
        spare -= lane_sum(p[i], i)
        row(points, 1)[i] = row(points, 2)[i] = row(points, 3)[i] = 0.0
    p[best] += max(spare, 0.0)
    row(points, 1)[best] = 1.0
    transposed_product(G, p, merit)
    for a in lanes(size):
        merit[a] = where(merit[a] * (size + c[a]) <= 0.5, 0.0 * c[a], math.inf)
        rarest = min(rarest, -lane_max(-merit[a], a))
    if rarest == 0.0:
        _reveal_rare_nodes(G, c, p, merit)
    normalise(p)


@step
def _reveal_rare_nodes(G: Adjacency, c: Vector, p: Vector, merit: Vector) -> None:
    """Play more of the action that shows each rare node most cheaply; its merit starts at 0."""
    size = c.size
    for j in range(size):
        for k in entries(G, j):
            merit[G.indices[k]] = max(merit[G.indices[k]], G.data[k] / (size + c[j]))
    for j in range(size):
        for k in entries(G, j):
            a, chance = G.indices[k], G.data[k]
            if chance / (size + c[j]) >= 0.999 * merit[a]:
                enough = 1.0 / (chance * (size + c[a]))
                affordable = 1.0 / math.sqrt(chance * (size + c[j]))
                p[j], merit[a] = max(p[j], min(enough, affordable)), math.inf


@step
def levels(c: Vector, x: Iterate) -> tuple[float, float]:
    """Return the z and the nu that best fit the optimality conditions at p and q."""
    z = nu = 0.0
    for i in lanes(c.size):
        z += lane_sum(x.dual.q[i] * (x.primal.g[i] - c[i]), i)
        nu -= lane_sum(x.primal.p[i] * x.dual.r[i], i)
    return z, nu


@step
def sweep(c: Vector, x: Iterate, z: float, nu: float) -> None:
    """Move p and q multiplicatively towards the optimum, at a fraction of a Newton step's cost.

    At the optimum ``g_a = c_a + z`` wherever ``q_a > 0``, and an action's cost equals the worth of
    what it reveals wherever ``p_j > 0``. Each weight moves by the root of the ratio of the two.
    """
    p, g, dual = x.primal.p, x.primal.g, x.dual
    for i in lanes(c.size):
        cost = c[i] + 2.0 * dual.not_q[i] * dual.alpha[i] + (max(nu, 0.0) + DAMPING)
        worth = 1.0 - (dual.r[i] + nu) / cost
        need = (g[i] + (max(-z, 0.0) + DAMPING)) / (c[i] + (max(z, 0.0) + DAMPING))
        p[i] *= root(smaller(larger(worth, 0.25), 4.0))
        dual.q[i] *= root(smaller(larger(need, 0.25), 4.0))


@step
def centre(c: Vector, x: Iterate, z: float, nu: float) -> None:
    """Choose s and lam to go with a guess of p and q, and lift all four off the boundary.

    Every product ``q_a s_a`` and ``p_j lam_j`` ends at mu or more, where mu reflects how far the
    guess is from optimal. A slack takes up the shortfall only as far as the size of its own terms.
    """
    p, g, q, r = x.primal.p, x.primal.g, x.dual.q, x.dual.r
    error = 0.0
    for i in lanes(c.size):
        error += lane_sum(q[i] * abs(c[i] + z - g[i]) + p[i] * abs(r[i] + nu), i)
    mu = max(0.15 * error / c.size, 1e-9)
    for i in lanes(c.size):
        x.s[i] = larger(c[i] + z - g[i], smaller(mu / q[i], c[i] + (abs(z) + DAMPING)))
        x.lam[i] = larger(r[i] + nu, smaller(mu / p[i], 0.5 * (c[i] + (abs(nu) + DAMPING))))
        q[i] = larger(q[i], mu / x.s[i])
        p[i] = larger(p[i], mu / x.lam[i])


@step
def complementarity(x: Iterate, n: int) -> tuple[float, float]:
    """Return mu, the mean of the products that must vanish, and the nu that best fits lam."""
    p, products, nu = x.primal.p, 0.0, 0.0
    for i in lanes(p.size):
        products += lane_sum(x.dual.q[i] * x.s[i] + x.lam[i] * p[i], i)
        nu += lane_sum(p[i] * (x.lam[i] - x.dual.r[i]), i)
    return products / (p.size + n), nu
