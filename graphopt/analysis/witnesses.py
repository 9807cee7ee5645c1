"""What a set of nodes proves about an integer problem. No solver's code runs here.

A witness proves one bound, and the other is the trivial one. The search's claim for that other
bound cannot be proved here, but a rival set, with one node more or fewer, may disprove it. Every
edge counts, whatever its probability.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from ..core.arguments import VectorLike, positions
from ..core.arrays import Mask, Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.results import NodeSetResult
from ..core.scalars import listing
from .certificates import Proof, Refuted, mask, prices


def prove_independent(
    result: NodeSetResult, graph: FeedbackGraph, weights: VectorLike | None = None
) -> Proof:
    """No edge joins two members."""
    worth, chosen = _worth(graph, weights, "weights"), _members(result, graph)
    tails, heads = graph.to_sparse().nonzero()
    inside = chosen[tails] & chosen[heads] & (tails != heads)
    if inside.any():
        tail, head = (graph.labels[ends[inside.argmax()]] for ends in (tails, heads))
        raise Refuted(f"the witness holds both ends of the edge from {tail!r} to {head!r}")
    return _packing(worth, chosen, np.logical_or(*_neighbours(graph, chosen)))


def prove_acyclic(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Among the members, every strong component is one node."""
    from scipy.sparse.csgraph import connected_components

    chosen = _members(result, graph)
    members = np.flatnonzero(chosen)
    _, component = connected_components(graph.to_sparse()[members][:, members], connection="strong")
    on_cycles = members[np.bincount(component)[component] > 1]
    _require_none(graph, on_cycles, "the set has a cycle among")
    return _packing(_worth(graph), chosen, np.logical_and(*_neighbours(graph, chosen)))


def prove_dominating(
    result: NodeSetResult,
    graph: FeedbackGraph,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
) -> Proof:
    """Some member reveals each target."""
    return _covering(result, graph, _worth(graph, costs, "costs"), mask(graph, targets))


def prove_weakly_dominating(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Some member reveals each node that is revealed, but not by itself or by all the others."""
    G = graph.to_sparse()
    revealers = np.bincount(G.indices, minlength=len(graph))
    weak = (G.diagonal() == 0.0) & (revealers > 0) & (revealers < len(graph) - 1)
    return _covering(result, graph, _worth(graph), weak)


def _packing(worth: Vector, chosen: Mask, blocked: Mask) -> Proof:
    total, more = worth[chosen].sum().item(), worth[~chosen & ~blocked].max(initial=0).item()
    return Proof(total, total, worth.sum().item(), rival=total + more)


def _covering(result: NodeSetResult, graph: FeedbackGraph, worth: Vector, wanted: Mask) -> Proof:
    chosen, edges = _members(result, graph), graph.to_sparse().astype(np.bool_)
    revealers = edges.T @ chosen.astype(np.int64)
    _require_none(graph, np.flatnonzero(wanted & (revealers == 0)), "no member of the set reveals")
    spare = np.flatnonzero(chosen & ~(edges @ (wanted & (revealers == 1))))
    total = worth[chosen].sum().item()
    chosen[spare[worth[spare].argsort()[-1:]]] = False
    return Proof(total, 0, total, rival=worth[chosen].sum().item())


def _neighbours(graph: FeedbackGraph, chosen: Mask) -> tuple[Mask, Mask]:
    """Mark the nodes with an edge into the set, and those with an edge from it."""
    edges = graph.to_sparse().astype(np.bool_)
    return edges @ chosen, edges.T @ chosen


def _worth(graph: FeedbackGraph, values: VectorLike | None = None, name: str = "") -> Any:
    """Without weights or costs, nodes are counted in integers."""
    return np.ones(len(graph), np.int64) if values is None else prices(graph, values, name)


def _members(result: NodeSetResult, graph: FeedbackGraph) -> Mask:
    try:
        counts = np.bincount(positions(graph, result.nodes, "the witness"), minlength=len(graph))
    except InputError as error:
        raise Refuted(str(error)) from None
    _require_none(graph, np.flatnonzero(counts > 1), "the witness names a node twice:")
    return np.asarray(counts > 0)


def _require_none(graph: FeedbackGraph, culprits: Any, fault: str) -> None:
    if culprits.size:
        raise Refuted(f"{fault} {listing([graph.labels[i] for i in culprits])}")
