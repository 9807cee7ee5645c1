"""The Newton system of the interior-point method, over the actions still in play.

Symbols are those of `bounds` and `iterate`. With ``W = q / s``, the matrix is::

    diag(2 / v + lam / p) + X + X.T + G @ diag(2 w / v) @ G.T + J.T @ diag(W) @ J
    X = diag(-2 (p - q) / v^2) @ G.T

Row ``a`` of the Jacobian ``J`` of ``g`` is a vector that all rows share, plus::

    D_a = f_a e_a + h_a G[:, a]             f = -2 / v          h = (2 p - 1) / v^2

Eliminating ``z`` removes the shared vector. That cancels badly when one weight dwarfs the rest,
so the row ``k`` with the largest weight is kept apart. With ``S = sum(W)``, and ``T = sum W_a``
and ``m = sum W_a D_a`` both over ``a != k``, the last term of the matrix becomes::

    sum_{a != k} W_a D_a D_a.T - (m (m + W_k D_k).T + W_k D_k (m - T D_k).T) / S

In all, the matrix is one weighted Gram matrix of G, two scalings of G, a diagonal and two outer
products: ``G diag(gram) G.T + G diag(cross) + diag(cross) G.T + diag(own) + outer``.
"""

from typing import NamedTuple

from ...compiled.jit import step
from ...compiled.packs import lane_max, lane_sum, lanes, row, where
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..vectors import row_product
from .iterate import Iterate


class Linearisation(NamedTuple):
    """The coefficients of the Newton equations, for each node."""

    W: Vector
    f: Vector
    h: Vector
    over_s: Vector  # 1 / s
    over_p: Vector  # 1 / p, and 0 for a retired action


class System(NamedTuple):
    """The parts of the matrix. An action's place is its row there."""

    played: Indices  # The action at each place.
    places: Indices  # The place of each action, or -1.
    gram: Vector
    cross: Vector
    own: Vector
    outer: Matrix  # The rows a, b, c and d of a b.T + c d.T, by place.


@step
def select(p: Vector, system: System) -> None:
    """Give a place to each action with p_j > 0."""
    n = 0
    for j in range(p.size):
        system.played[n] = j
        system.places[j] = n if p[j] > 0.0 else -1
        n += p[j] > 0.0


@step
def linearise(x: Iterate, line: Linearisation) -> int:
    """Fill in `line`, and return the row k with the largest weight."""
    p, over_v, dual = x.primal.p, x.primal.over_v, x.dual
    heaviest, k = 0.0, 0
    for i in lanes(p.size):
        line.over_s[i] = 1.0 / x.s[i]
        line.W[i] = dual.q[i] * line.over_s[i]
        line.over_p[i] = where(p[i] > 0.0, 1.0 / p[i], 0.0)
        line.f[i] = -2.0 * over_v[i]
        line.h[i] = (dual.alpha[i] - dual.beta[i]) * over_v[i]
        heaviest = max(heaviest, lane_max(line.W[i], i))
    while k < p.size - 1 and line.W[k] < heaviest:
        k += 1
    return k


@step
def weigh(
    G: Adjacency, x: Iterate, line: Linearisation, k: int, column: Vector, n: int, system: System
) -> None:
    """Compute gram, cross, own and outer. `column` holds G[:, k], by place."""
    W, f, h, _, over_p = line
    dual, Wh, outer = x.dual, x.scratch, system.outer
    a, b, c, d = row(outer, 0), row(outer, 1), row(outer, 2), row(outer, 3)
    Wk, W[k], T = W[k], 0.0, 0.0
    for i in lanes(W.size):
        T += lane_sum(W[i], i)
        Wh[i] = W[i] * h[i]
        system.gram[i] = Wh[i] * h[i] - dual.w[i] * f[i]
        system.cross[i] = f[i] * (dual.not_q[i] * dual.alpha[i] - dual.q[i] * dual.beta[i] + Wh[i])
        system.own[i] = x.lam[i] * over_p[i] + (W[i] * f[i] - 1.0) * f[i]
    over_S = 1.0 / (T + Wk)
    for place in range(n):
        j = system.played[place]
        m = W[j] * f[j] + row_product(G, j, Wh)
        Dk = h[k] * column[place] + (f[k] if j == k else 0.0)
        a[place], b[place] = -m * over_S, m + Wk * Dk
        c[place], d[place] = -Wk * over_S * Dk, m - T * Dk
    W[k] = Wk
