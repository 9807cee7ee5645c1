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
from ...compiled.packs import WIDTH, lane_max, lane_sum, lanes, load, row, store, where, zeros
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..vectors import entries, row_product
from .cholesky import factor
from .iterate import Iterate


class Linearisation(NamedTuple):
    """The coefficients of the Newton equations, for each node."""

    W: Vector
    f: Vector
    h: Vector
    over_s: Vector  # 1 / s
    over_p: Vector  # 1 / p, and 0 for a retired action


class System(NamedTuple):
    """The matrix and its parts. An action's place is its row in M."""

    played: Indices  # The action at each place.
    places: Indices  # The place of each action, or -1.
    for_lapack: Indices
    dense: Matrix  # G[played].T, padded with zeros
    gram: Vector
    cross: Vector
    own: Vector
    outer: Matrix  # The rows a, b, c and d of a b.T + c d.T, by place.
    M: Matrix


@step
def select(G: Adjacency, p: Vector, system: System) -> int:
    """Give a place to each action with p_j > 0, and return how many there are."""
    n = 0
    for j in range(p.size):
        system.played[n] = j
        system.places[j] = n if p[j] > 0.0 else -1
        n += p[j] > 0.0
    _clear(system.dense, n)
    _clear(system.outer, n)
    for place in range(n):
        for k in entries(G, system.played[place]):
            row(system.dense, G.indices[k])[place] = G.data[k]
    return n


@step
def _clear(matrix: Matrix, n: int) -> None:
    for start in range(0, n, 2 * WIDTH):
        for i in range(matrix.shape[0]):
            store(row(matrix, i), start, zeros())
            store(row(matrix, i), start + WIDTH, zeros())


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
def weigh(G: Adjacency, x: Iterate, line: Linearisation, k: int, n: int, system: System) -> None:
    """Compute the parts of the matrix: gram, cross, own and outer."""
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
        Dk = h[k] * row(system.dense, k)[place] + (f[k] if j == k else 0.0)
        a[place], b[place] = -m * over_S, m + Wk * Dk
        c[place], d[place] = -Wk * over_S * Dk, m - T * Dk
    W[k] = Wk


@step
def factorise(G: Adjacency, n: int, system: System) -> bool:
    """Leave the Cholesky factor in M, adding a ridge where rounding has made M indefinite."""
    ridge = 0.0
    while ridge < 1.0:
        assemble(G, n, system, ridge)
        if factor(system.M, n, system.for_lapack):
            return True
        ridge = max(1e-15, 10.0 * ridge)
    return False


@step
def assemble(G: Adjacency, n: int, system: System, ridge: float) -> None:
    """Add the parts up in the upper triangle of M, with the diagonal raised by a share `ridge`.

    The Gram matrix is a sparse matrix times a dense one, which suits every density. It goes by
    strips of two packs, so that a strip of `dense` stays in the cache.
    """
    played, places, _, dense, gram, cross, own, outer, M = system
    a, b, c, d = row(outer, 0), row(outer, 1), row(outer, 2), row(outer, 3)
    for start in range(0, n, 2 * WIDTH):
        half = start + WIDTH
        for place in range(min(n, half + WIDTH)):
            j = played[place]
            left = a[place] * load(b, start) + c[place] * load(d, start)
            right = a[place] * load(b, half) + c[place] * load(d, half)
            left = left + cross[j] * load(row(dense, j), start)
            right = right + cross[j] * load(row(dense, j), half)
            for k in entries(G, j):
                i = G.indices[k]
                left = left + (G.data[k] * gram[i]) * load(row(dense, i), start)
                right = right + (G.data[k] * gram[i]) * load(row(dense, i), half)
            store(row(M, place), start, left)
            store(row(M, place), half, right)
    for place in range(n):
        M_j, j = row(M, place), played[place]
        for k in entries(G, j):
            i = G.indices[k]
            # What falls outside the upper triangle, or on a retired action, adds zero.
            inside = places[i] >= place
            M_j[max(places[i], place)] += G.data[k] * cross[i] if inside else 0.0
        M_j[place] = (M_j[place] + own[j]) * (1.0 + ridge)
