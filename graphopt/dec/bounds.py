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

from ..arrays import Adjacency, Indices, Matrix, Vector
from ..jit import bare_kernel, step
from .machine import row, span
from .vectors import largest, normalise, row_product, spans, sum_of_others, transposed_product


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
def rounding(size: int) -> float:
    """Bound the relative error of a term: four sums of `size` numbers, and a few products."""
    return (4 * size + 16) * 2.0**-53


@step
def relative_gap(lower: float, upper: float) -> float:
    return (upper - lower) / (upper if upper > 1.0 else 1.0) if upper < math.inf else math.inf


@step
def meet(lower: float, upper: float, tol: float) -> bool:
    """Say whether the bounds prove an optimum. NaN and infinite bounds never do."""
    return relative_gap(lower, upper) <= tol


@step
def upper_bound(G: Adjacency, c: Vector, primal: Primal, scratch: Vector) -> float:
    """Fill in `primal` from its p, and return U(p), widened."""
    p, not_p, over_v, g = primal
    eps, cost, whole = rounding(c.size), 0.0, 0.0
    sum_of_others(p, not_p)
    transposed_product(G, p, over_v)
    for i in range(c.size):
        over_v[i] = 1.0 / over_v[i]
        scratch[i] = p[i] * p[i] * over_v[i]
        cost += c[i] * p[i]
    sum_of_others(scratch, g)
    for a in range(c.size):
        g[a] += not_p[a] * not_p[a] * over_v[a]
        scratch[a] = (1.0 + eps) * g[a] - (1.0 - eps) * c[a]
        whole += g[a]
    # A node that is never seen leaves infinity or NaN in g, which a maximum could pass over.
    return (1.0 + eps) * cost + largest(scratch) if whole + cost < math.inf else math.inf


@step
def lower_bound(G: Adjacency, c: Vector, dual: Dual, scratch: Vector) -> float:
    """Fill in `dual` from its q, alpha and beta, and return L, widened."""
    q, alpha, beta, not_q, w, r = dual
    eps, outside, whole = rounding(c.size), 0.0, 0.0
    sum_of_others(q, not_q)
    for i in range(c.size):
        w[i] = not_q[i] * alpha[i] * alpha[i] + q[i] * beta[i] * beta[i]
        outside += q[i] * (2.0 * beta[i] - c[i] - eps * (2.0 * abs(beta[i]) + c[i]))
    for j in range(c.size):
        r[j] = row_product(G, j, w)
    for j in range(c.size):
        gain, loss = 2.0 * not_q[j] * alpha[j], 2.0 * q[j] * beta[j]
        size = c[j] + abs(gain) + abs(loss) + r[j]
        r[j] = c[j] + gain - loss - r[j]
        scratch[j] = eps * size - r[j]
        whole += size
    return outside - largest(scratch) if whole + abs(outside) < math.inf else -math.inf


@step
def objective(c: Vector, primal: Primal) -> float:
    """Return U(p) as computed, without widening, once `upper_bound` has found it finite."""
    cost, worst = 0.0, -math.inf
    for a in range(c.size):
        cost += c[a] * primal.p[a]
        worst = max(worst, primal.g[a] - c[a])
    return cost + worst


@bare_kernel
def certify(
    indptr: Indices, indices: Indices, data: Vector, costs: Vector, work: Matrix
) -> tuple[float, float, float]:
    """Return U(p) and both bounds, from the rows p, q, alpha and beta of `work`, which has 11.

    p and q must not be negative. They are scaled to sum to 1, in place.
    """
    G, c = spans(indptr, indices, data), span(costs, costs.size)
    primal = Primal(row(work, 0), row(work, 4), row(work, 5), row(work, 6))
    dual = Dual(row(work, 1), row(work, 2), row(work, 3), row(work, 7), row(work, 8), row(work, 9))
    normalise(primal.p)
    normalise(dual.q)
    upper = upper_bound(G, c, primal, row(work, 10))
    value = objective(c, primal) if upper < math.inf else math.inf
    return value, lower_bound(G, c, dual, row(work, 10)), upper
