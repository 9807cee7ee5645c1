"""Rechecking a result against its problem, without solving."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import domination, independence, quantities
from .arguments import VectorLike, choice, listing, number, positions
from .arrays import Indices
from .dec.problem import judge, pose
from .errors import InputError
from .graph import FeedbackGraph, GraphLike, as_graph
from .results import DecResult, DominationResult, NodeSetResult, Result, Status

# Two evaluations of one bound may differ by this share, as sums are taken in another order.
_ROUNDING = 1e-9

_MAXIMA = ("independence_number", "acyclic_number")


@dataclass(frozen=True)
class Verification:
    """What a result's own points prove about a problem. It is true if it has no faults.

    Attributes
    ----------
    lower_bound, upper_bound
        Recomputed from the problem. Of an integer problem's bounds only the witness's can be; the
        other is trivial here, and ``note`` says so.
    faults
        Each claim of the result that its points do not support.
    """

    lower_bound: float
    upper_bound: float
    faults: tuple[str, ...]
    note: str

    @property
    def valid(self) -> bool:
        return not self.faults

    def __bool__(self) -> bool:
        return self.valid


class _Proof(NamedTuple):
    value: float
    lower: float
    upper: float
    safe: tuple[float, float]  # the bounds, widened by their rounding error
    scale: float  # what tolerances are relative to
    tol: float


class _Refuted(Exception):
    """The result's points do not fit the problem, so they prove nothing."""


def verify(
    result: Result,
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float | None = None,
    tol: float = 1e-6,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
) -> Verification:
    """Recompute a result's bounds from its points, in a few passes over the edges.

    Give the graph and the other arguments that defined the problem: ``losses`` or ``rewards``,
    ``gamma`` and ``tol`` for the convex program, and ``costs`` and ``targets`` for the LP. Vectors
    are matched by label, but a witness's positions must fit too. A false claim is a fault in the
    answer, not an exception.

    Examples
    --------
    >>> from graphopt import families, minimize_dec
    >>> star = families.star(3)
    >>> result = minimize_dec(star, losses=[1.0, 0.0, 0.5], gamma=10)
    >>> verify(result, star, losses=[1.0, 0.0, 0.5], gamma=10).valid
    True
    >>> verify(result, star, losses=[0.0, 0.0, 0.5], gamma=10).valid
    False
    """
    if not isinstance(result, DecResult | DominationResult | NodeSetResult):
        raise InputError(
            f"result must come from a solver or from load_result(path), not {result!r:.60}"
        )
    _refuse_unused(result, DecResult, losses=losses, rewards=rewards, gamma=gamma)
    _refuse_unused(result, DominationResult, costs=costs, targets=targets)
    graph = as_graph(graph, add_self_loops=False if result.quantity in _MAXIMA else None)
    try:
        if isinstance(result, NodeSetResult):
            return _verify_set(result, graph)
        if isinstance(result, DecResult):
            proof = _prove_dec(result, graph, losses, rewards, number(gamma, "gamma"), tol)
        else:
            proof = _prove_lp(result, graph, costs, targets)
    except _Refuted as refutation:
        return Verification(0.0, math.inf, (str(refutation),), "No bound could be recomputed.")
    note = "Both bounds were recomputed from the problem and the result's points."
    return Verification(*proof.safe, _faults(result, proof), note)


def _refuse_unused(result: Result, kind: type[Result], **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and not isinstance(result, kind):
            raise InputError(f"{name} is no part of a {type(result).__name__}'s problem; drop it")


def _order(labels: tuple[Hashable, ...], graph: FeedbackGraph) -> Indices:
    """Return where each of the graph's nodes lies in the result's vectors."""
    if len(labels) != len(graph) or set(labels) != set(graph.labels):
        raise _Refuted(
            f"the result is for the nodes {listing(labels)}, "
            f"but the graph has {listing(graph.labels)}"
        )
    return positions(graph, labels, "labels").argsort().astype(np.int32)


def _prove_dec(
    result: DecResult,
    graph: FeedbackGraph,
    losses: VectorLike | None,
    rewards: VectorLike | None,
    gamma: float,
    tol: float,
) -> _Proof:
    problem, order = pose(graph, losses, rewards, gamma, tol), _order(result.labels, graph)
    p, dual = result.probabilities, result.dual
    if p.shape != order.shape or dual.shape != (3, order.size):
        raise _Refuted("probabilities and the three rows of dual need one entry for each node")
    for name, x in (("probabilities", p), ("the first row of dual", dual[0])):
        if not ((x >= 0.0).all() and abs(x.sum() - 1.0) <= _ROUNDING):
            raise _Refuted(
                f"{name} is not a distribution: its least is {x.min()}, its sum {x.sum()}"
            )
    # Claims are held against the bounds before widening: the solver widened its own, and rounding
    # falls differently each time, on terms that may dwarf the objective.
    found, safe = (judge(problem, p[order], dual[:, order], widen=w) for w in (False, True))
    bounds = found.lower / gamma, found.upper / gamma, (safe.lower / gamma, safe.upper / gamma)
    return _Proof(found.value / gamma, *bounds, max(found.upper, 1.0) / gamma, tol)


def _prove_lp(
    result: DominationResult,
    graph: FeedbackGraph,
    costs: VectorLike | None,
    targets: Iterable[Hashable] | None,
) -> _Proof:
    order = _order(result.labels, graph)
    if not result.weights.shape == result.dual.shape == order.shape:
        raise _Refuted("weights and dual need one entry for each node")
    points = result.weights[order], result.dual[order]
    lower, upper = domination.certify(graph, *points, costs=costs, targets=targets)
    if upper == math.inf:
        raise _Refuted(
            "weights is not a cover: it is negative, or leaves a node covered too little"
        )
    return _Proof(upper, lower, upper, (lower, upper), upper, domination.TOLERANCE)


def _faults(result: Result, proof: _Proof) -> tuple[str, ...]:
    """Compare claims with what is proved. Every test is one that NaN fails."""
    slack = _ROUNDING * proof.scale if proof.scale < math.inf else 0.0
    faults = []
    if not result.lower_bound <= proof.lower + slack:
        faults.append(
            f"lower_bound is {result.lower_bound}, but the dual point proves {proof.lower}"
        )
    if not result.upper_bound >= proof.upper - slack:
        faults.append(f"upper_bound is {result.upper_bound}, but the point proves {proof.upper}")
    noise = proof.safe[1] - proof.upper if proof.upper < math.inf else 0.0
    if not math.isclose(result.value, proof.value, rel_tol=0.0, abs_tol=slack + noise):
        faults.append(f"value is {result.value}, but the point's objective is {proof.value}")
    gap = (proof.upper - proof.lower) / proof.scale if proof.scale else 0.0
    if result.status == Status.OPTIMAL and not gap <= proof.tol * (1.0 + 1e-6):
        faults.append(
            f"status is optimal, but the relative gap is {gap:.2g}, over tol={proof.tol:g}"
        )
    return tuple(faults)


def _verify_set(result: NodeSetResult, graph: FeedbackGraph) -> Verification:
    quantity = choice(result.quantity, "quantity", ("independence_number", *quantities.QUANTITIES))
    members = _witness(result, graph)
    size = members.size
    proved, open_side = ("lower", "upper") if quantity in _MAXIMA else ("upper", "lower")
    faults = [
        f"{name} is {getattr(result, name)}, but the witness has {size} nodes"
        for name in ("value", f"{proved}_bound")
        if getattr(result, name) != size
    ]
    if result.upper_bound > len(graph):
        faults.append(f"upper_bound is {result.upper_bound}, but the graph has {len(graph)} nodes")
    elif not result.lower_bound <= result.upper_bound:
        faults.append(f"lower_bound {result.lower_bound} is over upper_bound {result.upper_bound}")
    elif result.status == Status.OPTIMAL and result.lower_bound != result.upper_bound:
        faults.append("status is optimal, but the bounds differ")
    if not np.array_equal(members, result.indices):
        faults.append(
            "indices are not the positions of nodes; was the graph read in another order?"
        )
    note = (
        f"The witness proves the {proved} bound. The {open_side} bound, "
        f"{getattr(result, f'{open_side}_bound')}, rests on the search and was not rechecked."
    )
    lower, upper = (size, len(graph)) if proved == "lower" else (0, size)
    return Verification(lower, upper, tuple(faults), note)


def _witness(result: NodeSetResult, graph: FeedbackGraph) -> Indices:
    try:
        members = positions(graph, result.nodes, "the witness")
    except InputError as error:
        raise _Refuted(str(error)) from None
    if np.unique(members).size < members.size:
        raise _Refuted("the witness names a node twice")
    members.sort()
    if result.quantity != "independence_number":
        if fault := quantities.witness_fault(result.quantity, graph, members):
            raise _Refuted(fault)
    elif edge := independence.conflict(graph, members):
        tail, head = (graph.labels[end] for end in edge)
        raise _Refuted(f"the witness holds both ends of the edge from {tail!r} to {head!r}")
    return members
