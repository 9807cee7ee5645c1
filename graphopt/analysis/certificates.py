"""What a result's points prove, in plain NumPy. No solver's code runs here.

Each ``prove_`` function checks the problem's arguments, then the points, and returns a `Proof`. It
reads none of the result's claims. ``G`` is the graph's matrix and ``K`` its number of nodes.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.array_checks import real_array
from ..core.arrays import Mask, Vector
from ..core.constraints import Constraints, checked_constraints
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.results import DecResult, DominationResult, InformationRatioResult, ThetaResult
from ..core.scalars import listing, positive
from ..core.vectors import VectorLike, nonnegative, positions, require_revealed, vector
from .constraints import priced_terms, violations

SLACK = 1e-9
"""The share of itself by which a number may be off through rounding."""

# Finer than the solvers' doubles, where the platform has such a type, and with no overflow.
PRECISE: Any = np.longdouble
Precise: TypeAlias = NDArray[Any]


class Proof(NamedTuple):
    """The objective of a result's point, and bounds on the optimum."""

    value: float
    lower: float
    upper: float
    unit: float = 0.0  # A gap is relative to the larger of this and `upper`.
    noise: float = 0.0  # How far from `value` an evaluation in doubles may fall.
    rival: float = math.nan  # The best value of a set within one node of a witness.


class Refuted(Exception):
    """The result's points do not fit the problem, so they prove nothing."""

    def __init__(self, fault: str, value: float = math.nan) -> None:
        super().__init__(fault)
        self.value = value  # What the point would be worth, where that means something.


def prove_dec(
    result: DecResult,
    graph: FeedbackGraph,
    gamma: float,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    **limits: Any,
) -> Proof:
    """Bound the convex program by a distribution p, and by a dual point (q, alpha, beta, y)."""
    gamma = positive(gamma, "gamma")
    if losses is not None and rewards is None:
        loss = vector(graph, losses, "losses").astype(PRECISE)
    elif rewards is not None and losses is None:
        loss = -vector(graph, rewards, "rewards").astype(PRECISE)
    else:
        given = "neither was" if losses is None else "both were"
        raise InputError(f"give either losses or rewards; {given} given")
    require_revealed(graph)
    constraints = checked_constraints(graph, **limits)
    G, c, K = graph.to_sparse().astype(PRECISE), gamma * (loss - loss.min()), len(graph)
    p = _distribution(_point(result, "probabilities", graph), "probabilities")
    if missed := next(violations(graph, constraints, p), None):
        raise Refuted(missed)
    q, alpha, beta = _point(result, "dual", graph, 3)
    q = _distribution(q, "the first row of dual")
    # Large terms cancel, so each is moved by its own rounding error, in the safe direction. No
    # term passes through more than four sums of K numbers and eight other operations.
    eps, double_eps = ((4 * K + 8) * np.finfo(kind).eps / 2 for kind in (PRECISE, np.float64))
    value, upper, rough = (_dec_above(G, c, p, e) / gamma for e in (0.0, eps, 2 * double_eps))
    tolls = gamma * _tolls(result, graph, constraints)
    lower = _dec_below(G, c, q, alpha, beta, tolls, eps) / gamma
    return Proof(float(value), float(lower), float(upper), 1 / gamma, float(rough - value))


def _dec_above(G: Any, c: Precise, p: Precise, eps: float) -> Any:
    """U = c.p + max_a (g_a - c_a), where g_a = sum_i (p_i - [i = a])^2 / v_i and v = G.T @ p."""
    v = G.T @ p
    g = _sum_of_others(p**2 / v) + _sum_of_others(p) ** 2 / v
    bound = (1 + eps) * (c @ p) + ((1 + eps) * g - (1 - eps) * c).max()
    return bound if bound < math.inf else math.inf


def _tolls(result: DecResult, graph: FeedbackGraph, constraints: Constraints) -> Precise:
    """Return A.T @ y - b.y, less its rounding error. Its mean is at most 0 under a feasible p."""
    order = _order(result, graph)
    try:
        terms, sizes = priced_terms(graph, constraints, result.prices, order, PRECISE)
    except InputError as error:
        raise Refuted(str(error)) from None
    count = len(graph) + (0 if constraints.rows is None else constraints.rows.lower.size)
    return np.asarray(terms - (count + 16) * np.finfo(PRECISE).eps * sizes)


def _dec_below(
    G: Any, c: Precise, q: Precise, alpha: Precise, beta: Precise, tolls: Precise, eps: float
) -> Any:
    """Average over a with weights q, use x^2 / v >= 2 a x - a^2 v, and minimise over p."""
    not_q = _sum_of_others(q)
    load = G @ (not_q * alpha**2 + q * beta**2)
    by_action = [c, tolls, 2 * not_q * alpha, -2 * q * beta, -load]
    constant = [2 * q * beta, -q * c]
    slopes, offsets = (sum(x - eps * abs(x) for x in terms) for terms in (by_action, constant))
    bound = np.sum(offsets) + np.min(slopes)
    return bound if 0.0 < bound < math.inf else 0.0  # U >= g_a >= 0 for the best action a.


def prove_cover(
    result: DominationResult,
    graph: FeedbackGraph,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
) -> Proof:
    """Bound the LP by a cover z and a packing y. No term is negative, so nothing cancels."""
    c, wanted = prices(graph, costs, "costs").astype(PRECISE), mask(graph, targets)
    require_revealed(graph, np.flatnonzero(wanted).astype(np.int32))
    G = graph.to_sparse().astype(PRECISE)
    z, y = _point(result, "weights", graph), _point(result, "dual", graph)
    share = (G.T @ z)[wanted].min(initial=1.0)
    if not (z.min() >= 0.0 and share >= 1.0 - SLACK):
        raise Refuted("weights is not a cover: it is negative, or leaves a node covered too little")
    require_permitted(graph, c, z > 0.0)
    used = G @ y
    load = (used / c)[used > 0.0].max(initial=1.0)
    is_packing = y.min() >= 0.0 and load <= 1.0 + SLACK
    upper = float(c[z > 0.0] @ z[z > 0.0] / share)
    return Proof(upper, float(y[wanted].sum() / load) if is_packing else 0.0, upper)


def prove_ratio(
    result: InformationRatioResult, graph: FeedbackGraph, regrets: VectorLike, gains: VectorLike
) -> Proof:
    """Bound (p.D)^2 / (p.I) by a distribution p, and by a t in x^2 / y >= 2 t x - t^2 y."""
    regret = prices(graph, regrets, "regrets").astype(PRECISE)
    information = graph.to_sparse().astype(PRECISE) @ prices(graph, gains, "gains")
    p = _distribution(_point(result, "probabilities", graph), "probabilities")
    t, eps = _numbers(result, "dual", ()), (len(graph) + 8) * np.finfo(PRECISE).eps
    upper = float((p @ regret) ** 2 / (p @ information)) if p @ regret > 0.0 else 0.0
    if regret.min() > 0.0 and not information.any():  # Every p gives infinity.
        return Proof(upper, math.inf, upper)
    lower = (t * (2 * regret - (1 + eps) * t * information)).min()
    return Proof(upper, float(min(lower, 1e308)) if lower > 0.0 else 0.0, upper)


def prove_theta(result: ThetaResult, graph: FeedbackGraph) -> Proof:
    """Bound theta by the least eigenvalue of X, and by the largest of M."""
    K, order = len(graph), _order(result, graph)
    X, M = (_numbers(result, name, (K, K))[np.ix_(order, order)] for name in ("primal", "dual"))
    edge = graph.to_dense() > 0.0
    edge = (edge | edge.T) & ~np.eye(K, dtype=np.bool_)
    if (X != X.T).any() or X[edge].any() or not abs(X.trace() - 1.0) <= 1e-6:
        raise Refuted("primal must be symmetric, of trace 1, and 0 on every edge")
    if (M != M.T).any() or (M[~edge] != 1.0).any():
        raise Refuted("dual must be symmetric, and 1 on the diagonal and wherever there is no edge")
    least, _, error = _eigenvalues(X)
    shift = max(error - least, 0.0)  # X + shift I is positive semidefinite.
    lower = float((X.sum() + K * shift) / (X.trace() + K * shift))
    _, largest, error = _eigenvalues(M)
    return Proof(largest, lower if lower > 0.0 else 0.0, largest + error, noise=16 * error)


def _eigenvalues(matrix: Precise) -> tuple[float, float, float]:
    """Return the least and the largest, and a bound on LAPACK's error in either."""
    values = np.linalg.eigvalsh(matrix.astype(np.float64))
    if not np.isfinite(values).all():
        raise Refuted("a matrix has eigenvalues past the range of double precision")
    error = (len(matrix) + 16) * 2.0**-52 * np.abs(values).max()
    return float(values[0]), float(values[-1]), float(error)


def prices(graph: FeedbackGraph, values: VectorLike | None, name: str) -> Vector:
    """Return a number, 0 or more, for each node. Left out, each is 1. A cost may be infinite."""
    if values is None:
        return np.ones(len(graph))
    return nonnegative(graph, values, name, infinite=name == "costs")


def require_permitted(graph: FeedbackGraph, costs: Precise, played: Mask) -> None:
    if forbidden := [graph.labels[i] for i in np.flatnonzero(played & (costs == math.inf))]:
        raise Refuted(f"it plays {listing(forbidden)}, which an infinite cost forbids")


def mask(graph: FeedbackGraph, targets: Iterable[Hashable] | None, name: str = "targets") -> Mask:
    """Mark the targets. Left out, every node is one."""
    wanted = np.zeros(len(graph), np.bool_)
    wanted[slice(None) if targets is None else positions(graph, targets, name)] = True
    return wanted


def _order(result: Any, graph: FeedbackGraph) -> NDArray[np.intp]:
    """Return where each of the graph's nodes lies in the result's arrays."""
    with suppress(InputError):
        places = positions(graph, result.labels, "the result")
        if np.array_equal(np.sort(places), np.arange(len(graph))):
            return places.argsort()
    raise Refuted(
        f"the result is for the nodes {listing(result.labels)}, "
        f"but the graph has {listing(graph.labels)}"
    )


def _point(result: Any, name: str, graph: FeedbackGraph, *rows: int) -> Precise:
    """Return a vector, or some rows of them, in the order of the graph's nodes."""
    order = _order(result, graph)
    return _numbers(result, name, (*rows, len(graph)))[..., order]


def _numbers(result: Any, name: str, shape: tuple[int, ...]) -> Precise:
    try:
        array = real_array(getattr(result, name), name)
    except InputError as error:
        raise Refuted(str(error)) from None
    if array.shape != shape:
        why = ", for one entry for each node" if shape else ""
        raise Refuted(f"{name} has shape {array.shape}, but needs {shape}{why}")
    if not np.isfinite(array).all():
        raise Refuted(f"{name} has an entry that is not finite")
    return array.astype(PRECISE)


def _distribution(x: Precise, name: str) -> Precise:
    least, total = x.min(), x.sum()
    if not (least >= 0.0 and abs(total - 1.0) <= SLACK):
        raise Refuted(f"{name} is not a distribution: its least is {least}, its sum {total}")
    return np.asarray(x / total)


def _sum_of_others(x: Precise) -> Precise:
    """Return ``sum(x) - x`` without subtracting, as one entry may dwarf the rest."""
    others = np.zeros_like(x)
    others[1:] += x[:-1].cumsum()
    others[:-1] += x[:0:-1].cumsum()[::-1]
    return others
