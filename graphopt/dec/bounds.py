"""Bounds on the convex program from any primal and any dual point.

With ``c = gamma * (losses - min(losses))`` and ``v = G.T @ p``, the program is::

    gamma * dec = min over the simplex of U(p)
    U(p) = c.p + max_a (g_a - c_a)          g_a = sum_i (p_i - [i = a])^2 / v_i

Any ``p`` in the simplex gives the upper bound ``U(p)``. Since ``x^2 / v >= 2 a x - a^2 v``, any
``q`` in the simplex and any vectors ``alpha`` and ``beta`` give the lower bound::

    L = 2 q.beta - c.q + min(r)
    r = c + 2 (1 - q) alpha - 2 q beta - G @ w          w = (1 - q) alpha^2 + q beta^2

Terms of size 1e12 cancel in both, so each bound is widened by the rounding error of its terms.
"""

import math
from typing import NamedTuple

from ..compiled.jit import bare_kernel, step
from ..compiled.packs import lane_max, lane_sum, lanes, prefix
from ..core.arrays import Adjacency, Indices, Matrix, Vector
from .rows import charge, open_rows, project, shortfall
from .vectors import normalise, row_product, spans, sum_of_others, transposed_product


class Primal(NamedTuple):
    """A distribution p, and the vectors that `upper_bound` derives from it."""

    p: Vector
    not_p: Vector  # 1 - p, as the sum of the other entries
    over_v: Vector  # 1 / v
    g: Vector


class Dual(NamedTuple):
    """A dual point (q, alpha, beta), and the vectors that `lower_bound` derives from it."""

    q: Vector
    alpha: Vector
    beta: Vector
    not_q: Vector
    w: Vector
    r: Vector


@step
def relative_gap(lower: float, upper: float) -> float:
    return (upper - lower) / (upper if upper > 1.0 else 1.0) if upper < math.inf else math.inf


@step
def meet(lower: float, upper: float, tol: float) -> bool:
    """Say whether the bounds prove an optimum. NaN and infinite bounds never do."""
    return relative_gap(lower, upper) <= tol


@step
def upper_bound(
    G: Adjacency, c: Vector, primal: Primal, scratch: Vector, eps: float
) -> tuple[float, float]:
    """Fill in `primal` from its p, and return U(p) as computed and as widened by `eps`."""
    p, not_p, over_v, g = primal
    cost, whole, worst, widened = 0.0, 0.0, -math.inf, -math.inf
    sum_of_others(p, not_p)
    transposed_product(G, p, over_v)
    for i in lanes(c.size):
        over_v[i] = 1.0 / over_v[i]
        scratch[i] = p[i] * p[i] * over_v[i]
        cost += lane_sum(c[i] * p[i], i)
    sum_of_others(scratch, g)
    for a in lanes(c.size):
        g[a] += not_p[a] * not_p[a] * over_v[a]
        whole += lane_sum(g[a], a)
        worst = max(worst, lane_max(g[a] - c[a], a))
        widened = max(widened, lane_max((1.0 + eps) * g[a] - (1.0 - eps) * c[a], a))
    if not whole + cost < math.inf:  # Some node is never seen.
        return math.inf, math.inf
    return cost + worst, (1.0 + eps) * cost + widened


@step
def lower_bound(G: Adjacency, c: Vector, priced: Vector, dual: Dual, eps: float) -> float:
    """Fill in `dual` from its q, alpha and beta, and return L, widened by `eps`.

    `priced` stands for c in r. It differs from c under the constraints of `rows`.
    """
    q, alpha, beta, not_q, w, r = dual
    outside, whole, least = 0.0, 0.0, math.inf
    sum_of_others(q, not_q)
    for i in lanes(c.size):
        w[i] = not_q[i] * alpha[i] * alpha[i] + q[i] * beta[i] * beta[i]
        outside += lane_sum(q[i] * (2.0 * beta[i] - c[i] - eps * (2.0 * abs(beta[i]) + c[i])), i)
    for j in range(c.size):
        r[j] = row_product(G, j, w)
    for i in lanes(c.size):
        gain, loss = 2.0 * not_q[i] * alpha[i], 2.0 * q[i] * beta[i]
        size = abs(priced[i]) + abs(gain) + abs(loss) + r[i]
        r[i] = priced[i] + gain - loss - r[i]
        least = min(least, -lane_max(eps * size - r[i], i))
        whole += lane_sum(size, i)
    return outside + least if whole + abs(outside) < math.inf else -math.inf


@bare_kernel
def certify(
    indptr: Indices,
    indices: Indices,
    data: Vector,
    pattern: Indices,
    numbers: Vector,
    work: Matrix,
    eps: float,
) -> tuple[float, float, float]:
    """Return U(p) and both bounds, from the first rows of `work`: p, q, alpha, beta and c.

    `work` has 12 padded rows. p and q must not be negative, and are scaled in place to sum to 1.
    p is also moved onto the constraints. If it does not get there, the upper bound is infinite.
    """
    G, K = spans(indptr, indices, data), indptr.size - 1
    c = prefix(work, 4, K)
    primal = Primal(prefix(work, 0, K), prefix(work, 5, K), prefix(work, 6, K), prefix(work, 7, K))
    q, alpha, beta = prefix(work, 1, K), prefix(work, 2, K), prefix(work, 3, K)
    dual = Dual(q, alpha, beta, prefix(work, 8, K), prefix(work, 9, K), prefix(work, 10, K))
    normalise(primal.p)
    normalise(q)
    rows, priced, gain, met = open_rows(pattern, numbers), c, 0.0, True
    if rows.present:
        priced = prefix(work, 11, K)
        project(rows, primal.p, 0.0, 200)
        charge(rows, c, priced)
        gain, met = shortfall(rows, primal.p)
    value, upper = upper_bound(G, c, primal, dual.w, eps)
    lower = lower_bound(G, c, priced, dual, eps)
    return value, lower, upper + gain if met else math.inf
