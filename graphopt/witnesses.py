"""What a set of nodes proves about an integer problem. No solver's code runs here.

A witness proves one bound, and the other is the trivial one. Every edge counts, whatever its
probability.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .arguments import listing, positions
from .arrays import Mask
from .certificates import Proof, Refuted
from .errors import InputError
from .graph import FeedbackGraph
from .results import NodeSetResult


def prove_independent(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """No edge joins two members."""
    chosen = _members(result, graph)
    tails, heads = graph.to_sparse().nonzero()
    inside = chosen[tails] & chosen[heads] & (tails != heads)
    if inside.any():
        tail, head = (graph.labels[ends[inside.argmax()]] for ends in (tails, heads))
        raise Refuted(f"the witness holds both ends of the edge from {tail!r} to {head!r}")
    return Proof(int(chosen.sum()), int(chosen.sum()), len(graph))


def prove_acyclic(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Among the members, every strong component is one node."""
    from scipy.sparse.csgraph import connected_components

    members = np.flatnonzero(_members(result, graph))
    _, component = connected_components(graph.to_sparse()[members][:, members], connection="strong")
    _require_none(
        graph, members[np.bincount(component)[component] > 1], "the set has a cycle among"
    )
    return Proof(members.size, members.size, len(graph))


def prove_dominating(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Some member reveals each node."""
    return _covering(result, graph, np.ones(len(graph), np.bool_))


def prove_weakly_dominating(result: NodeSetResult, graph: FeedbackGraph) -> Proof:
    """Some member reveals each node that is revealed, but not by itself or by all the others."""
    G = graph.to_sparse()
    revealers = np.bincount(G.indices, minlength=len(graph))
    weak = (G.diagonal() == 0.0) & (revealers > 0) & (revealers < len(graph) - 1)
    return _covering(result, graph, weak)


def _covering(result: NodeSetResult, graph: FeedbackGraph, wanted: Mask) -> Proof:
    chosen = _members(result, graph)
    missed = wanted & (graph.to_sparse().T @ chosen.astype(np.float64) == 0.0)
    _require_none(graph, np.flatnonzero(missed), "no member of the set reveals")
    return Proof(int(chosen.sum()), 0, int(chosen.sum()))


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
