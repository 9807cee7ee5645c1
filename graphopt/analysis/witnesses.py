"""What a set of nodes proves about an integer problem. No solver's code runs here.

A witness proves one bound, and the other is the trivial one. The search's claim for that other
bound cannot be proved here, but a rival set, with one node more or fewer, may disprove it. Every
edge counts, whatever its probability.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Mask, Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.results import IndependenceProof, NodeSetResult
from ..core.scalars import listing, real
from ..core.vectors import VectorLike, positions
from .certificates import Proof, Refuted, mask, prices, require_permitted

if TYPE_CHECKING:
    from ..exploration.sets import ExplorationSet


def prove_independent(
    result: NodeSetResult, graph: FeedbackGraph, weights: VectorLike | None = None
) -> Proof:
    """No edge joins two members."""
    worth, chosen = _worth(graph, weights, "weights"), _members(result, graph)
    tails, heads = graph.to_sparse().nonzero()
    inside = chosen[tails] & chosen[heads] & (tails != heads)
    if inside.any():
        tail, head = (graph.labels[ends[inside.argmax()]] for ends in (tails, heads))
        fault = f"the set holds both ends of the edge from {tail!r} to {head!r}"
        raise Refuted(fault, worth[chosen].sum().item())
    proof = _packing(worth, chosen, np.logical_or(*_neighbours(graph, chosen)))
    if result.proof is None or weights is not None:
        return proof
    return proof._replace(upper=_checked_bound(result.proof, graph, tails, heads))


def _checked_bound(proof: IndependenceProof, graph: FeedbackGraph, tails: Any, heads: Any) -> int:
    from ..independence.proof.checker import ProofError, check

    if not isinstance(proof, IndependenceProof):
        raise Refuted(f"proof is {proof!r:.60}, which is no IndependenceProof")
    labels = graph.labels
    edges = ((labels[u], labels[v]) for u, v in zip(tails.tolist(), heads.tolist(), strict=True))
    try:
        bound = check(labels, edges, proof.labels, proof.steps)
    except ProofError as error:
        raise Refuted(str(error)) from None
    except TypeError as error:
        raise Refuted(f"the proof's labels or steps are malformed: {error}") from None
    if bound != proof.bound:
        raise Refuted(f"the proof's steps give the bound {bound}, and not {proof.bound!r:.20}")
    return bound


def prove_acyclic(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Among the members, every strong component is one node."""
    from scipy.sparse.csgraph import connected_components

    chosen = _members(result, graph)
    members = np.flatnonzero(chosen)
    _, component = connected_components(graph.to_sparse()[members][:, members], connection="strong")
    on_cycles = members[np.bincount(component)[component] > 1]
    _require_none(graph, on_cycles, "the set has a cycle among", members.size)
    return _packing(_worth(graph), chosen, np.logical_and(*_neighbours(graph, chosen)))


def prove_dominating(
    result: NodeSetResult,
    graph: FeedbackGraph,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
) -> Proof:
    """Some member reveals each target."""
    worth, wanted = _worth(graph, costs, "costs"), mask(graph, targets)
    return _covering(graph, _members(result, graph), worth, wanted)


def prove_weakly_dominating(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Some member reveals each node that is revealed, but not by itself or by all the others."""
    G = graph.to_sparse()
    revealers = np.bincount(G.indices, minlength=len(graph))
    weak = (G.diagonal() == 0.0) & (revealers > 0) & (revealers < len(graph) - 1)
    return _covering(graph, _members(result, graph), _worth(graph), weak)


def prove_coverage(
    result: NodeSetResult,
    graph: FeedbackGraph,
    budget: float,
    costs: VectorLike | None = None,
    values: VectorLike | None = None,
) -> Proof:
    """The set costs no more than the budget, but for the rounding of decimals."""
    cost, worth = prices(graph, costs, "costs"), _worth(graph, values, "values")
    allowed, chosen = real(budget, "budget", 0) * (1.0 + 2.0**-51), _members(result, graph)
    require_permitted(graph, cost, chosen)
    total = worth[_neighbours(graph, chosen)[1]].sum().item()
    if (spent := math.fsum(cost[chosen])) > allowed:
        raise Refuted(f"the set costs {spent}, which is over the budget of {budget}", total)
    return Proof(total, total, worth.sum().item())


def prove_exploration(
    result: ExplorationSet,
    graph: FeedbackGraph,
    gaps: VectorLike,
    candidates: Iterable[Hashable] | None = None,
    gamma: float = 0.0,
    costs: VectorLike | None = None,
) -> Proof:
    """The best action is a member, and `uncovered` lists just the candidates that none reveals."""
    gap, wanted = prices(graph, gaps, "gaps"), mask(graph, candidates, "candidates")
    price = prices(graph, costs, "costs") + real(gamma, "gamma", 0) * (gap - gap.min())
    chosen, best = _members(result, graph), int(np.where(price < np.inf, gap, np.inf).argmin())
    require_permitted(graph, price, chosen)
    total = price[chosen].sum().item()
    if not chosen[best]:
        fault = f"the set lacks the action with the smallest gap, {graph.labels[best]!r}"
        raise Refuted(fault, total)
    missed = wanted & ~_neighbours(graph, chosen)[1]
    if missed.any() and result.status is None:  # A drawn set need not cover.
        proof = Proof(total, 0.0, np.inf)
    else:
        proof = _covering(graph, chosen, price, wanted, needed=best)
    wrong = missed != _members(result, graph, "uncovered")
    _require_none(graph, np.flatnonzero(wrong), "uncovered is wrong about")
    return proof


def _packing(worth: Vector, chosen: Mask, blocked: Mask) -> Proof:
    total, more = worth[chosen].sum().item(), worth[~chosen & ~blocked].max(initial=0).item()
    return Proof(total, total, worth.sum().item(), rival=total + more)


def _covering(
    graph: FeedbackGraph, chosen: Mask, worth: Vector, wanted: Mask, needed: int = -1
) -> Proof:
    edges = graph.to_sparse().astype(np.bool_)
    require_permitted(graph, worth, chosen)
    revealers = edges.T @ chosen.astype(np.int64)
    total, missed = worth[chosen].sum().item(), np.flatnonzero(wanted & (revealers == 0))
    _require_none(graph, missed, "no member of the set reveals", total)
    spare = np.flatnonzero(chosen & ~(edges @ (wanted & (revealers == 1))))
    spare = spare[spare != needed]
    chosen[spare[worth[spare].argsort()[-1:]]] = False
    return Proof(total, 0, total, rival=worth[chosen].sum().item())


def _neighbours(graph: FeedbackGraph, chosen: Mask) -> tuple[Mask, Mask]:
    """Mark the nodes with an edge into the set, and those with an edge from it."""
    edges = graph.to_sparse().astype(np.bool_)
    return edges @ chosen, edges.T @ chosen


def _worth(graph: FeedbackGraph, values: VectorLike | None = None, name: str = "") -> Any:
    """Without weights or costs, nodes are counted in integers."""
    return np.ones(len(graph), np.int64) if values is None else prices(graph, values, name)


def _members(result: object, graph: FeedbackGraph, field: str = "nodes") -> Mask:
    nodes, name = getattr(result, field), "the witness" if field == "nodes" else field
    try:
        counts = np.bincount(positions(graph, nodes, name), minlength=len(graph))
    except InputError as error:
        raise Refuted(str(error)) from None
    _require_none(graph, np.flatnonzero(counts > 1), f"{name} names a node twice:")
    return np.asarray(counts > 0)


def _require_none(graph: FeedbackGraph, culprits: Any, fault: str, value: float = np.nan) -> None:
    if culprits.size:
        raise Refuted(f"{fault} {listing([graph.labels[i] for i in culprits])}", value)
