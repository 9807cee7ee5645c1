"""The other quantities that decide regret. Every edge counts here, whatever its probability."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import independence
from ..core.arguments import VectorLike, require_revealed, unrevealed
from ..core.arrays import Indices, Mask, Vector
from ..core.deadline import Deadline
from ..core.graph import FeedbackGraph, GraphLike, as_graph, columns, diagonal, labels_at, rows
from ..core.matrices import real_array, to_scipy
from ..core.results import NodeSetResult, Status
from ..core.scalars import choice, listing
from ..independence.acyclic import edges_on_cycles, largest_acyclic_set
from .bounds import TOLERANCE
from .integer import cheapest_cover
from .problem import multiply, pose

QUANTITIES = ("domination_number", "weak_domination_number", "acyclic_number")


@dataclass(frozen=True, eq=False)
class Observability:
    """A graph's observability class.

    Attributes
    ----------
    kind
        ``"strong"``, ``"weak"`` or ``"none"``.
    nodes, indices
        The nodes responsible, by label and by ascending position: those that nothing reveals for
        ``"none"``, the weakly observable ones for ``"weak"``, and no node for ``"strong"``.
    """

    kind: Literal["strong", "weak", "none"]
    nodes: tuple[Hashable, ...]
    indices: Indices = field(repr=False)


def observability(graph: GraphLike) -> Observability:
    """Classify a graph as Alon, Cesa-Bianchi, Dekel and Koren (2015) do.

    A node is observable if some action reveals it, and strongly so if it reveals itself or every
    other action does. A graph is ``"strong"`` if all its nodes are strongly observable, ``"weak"``
    if they are only all observable, and otherwise ``"none"``.

    Examples
    --------
    >>> observability([[1, 1, 1], [0, 1, 0], [0, 0, 0]])
    Observability(kind='weak', nodes=(2,))
    """
    graph = as_graph(graph)
    if (hidden := unrevealed(graph).copy()).size:
        return Observability("none", labels_at(graph, hidden), hidden)
    weak = np.flatnonzero(_weakly_observable(graph)).astype(np.int32)
    return Observability("weak" if weak.size else "strong", labels_at(graph, weak), weak)


def domination_number(
    graph: GraphLike,
    *,
    costs: VectorLike | None = None,
    targets: Iterable[Hashable] | None = None,
    time_limit: float | None = None,
) -> NodeSetResult:
    """Find a smallest or a cheapest set of actions that between them reveal every target.

    A member reveals itself only through a self-loop. The problem is NP-hard.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that makes one. Every edge counts, whatever its chance.
    costs
        The cost of each action, 0 or more, as a vector or by label. The result's numbers are then
        floats, and it is optimal when its bounds agree to a relative 1e-6.
    targets
        The labels of the nodes to reveal. Left out, all of them.
    time_limit
        Seconds after which to return the best set so far, with finite bounds.

    Raises
    ------
    InputError
        If a cost is negative, NaN or missing, or a target is no node or is revealed by no action.

    Examples
    --------
    >>> graph = [[1, 0, 0], [1, 1, 1], [0, 0, 1]]
    >>> result = domination_number(graph)
    >>> result.value, result.nodes
    (1, (1,))
    >>> result = domination_number(graph, costs=[1, 5, 2], targets=[0, 2])
    >>> result.value, result.nodes
    (3.0, (0, 2))
    """
    deadline, graph = Deadline(time_limit), as_graph(graph)
    problem = pose(graph, costs, targets)
    prices = None if costs is None else problem.costs
    return dominate(graph, prices, problem.demand > 0.0, deadline)


def weak_domination_number(graph: GraphLike, *, time_limit: float | None = None) -> NodeSetResult:
    """Find a smallest set of actions that between them reveal every weakly observable node.

    It is empty on a strongly observable graph (see `observability`). The problem is NP-hard: after
    ``time_limit`` seconds the result has the best set so far and finite bounds.

    Raises
    ------
    InputError
        If no action reveals some node.

    Examples
    --------
    >>> weak_domination_number([[1, 0, 1], [0, 1, 0], [0, 0, 0]]).nodes
    (0,)
    """
    deadline, graph = Deadline(time_limit), as_graph(graph)
    require_revealed(graph)
    result = dominate(graph, None, _weakly_observable(graph), deadline)
    return replace(result, quantity="weak_domination_number")


def acyclic_number(graph: GraphLike, *, time_limit: float | None = None) -> NodeSetResult:
    """Find a largest set of nodes among which no directed cycle runs, self-loops apart.

    It bounds the size of the greedy exploration set. An edge in both directions is a cycle, so on
    an undirected graph this is the independence number. The problem is NP-hard: after
    ``time_limit`` seconds the result has the best set so far and finite bounds.

    Examples
    --------
    >>> acyclic_number([[0, 1, 0], [0, 0, 1], [1, 0, 0]]).value
    2
    """
    deadline = Deadline(time_limit)
    graph = as_graph(graph, add_self_loops=False)
    if graph.directed:
        members, upper = largest_acyclic_set(graph, deadline)
    else:
        independent = independence.independence_number(graph, time_limit=deadline.remaining)
        members, upper = independent.indices, int(independent.upper_bound)
    return _result("acyclic_number", graph, members, members.size, upper, deadline)


def witness_fault(quantity: str, graph: GraphLike, indices: ArrayLike) -> str | None:
    """Say why these positions are no witness for one of `QUANTITIES`, or return ``None``.

    >>> witness_fault("domination_number", [[1, 1], [0, 1]], [1])
    'no member of the set reveals 0'
    """
    acyclic = choice(quantity, "quantity", QUANTITIES) == "acyclic_number"
    graph = as_graph(graph, add_self_loops=False if acyclic else None)
    given = real_array(indices, "indices")
    members = np.flatnonzero(np.isin(np.arange(len(graph)), given)).astype(np.int32)
    if given.shape != members.shape or (given.size and given.dtype.kind not in "iu"):
        return f"the set must list distinct positions from 0 to {len(graph) - 1}"
    revealed = to_scipy(rows(graph))[members]
    if acyclic:
        wrong = members[np.diff(edges_on_cycles(revealed[:, members]).indptr) > 0]
        fault = "the set has a cycle among"
    else:
        missed = _targets(quantity, graph)
        missed[revealed.indices] = False
        wrong, fault = np.flatnonzero(missed).astype(np.int32), "no member of the set reveals"
    return f"{fault} {listing(labels_at(graph, wrong))}" if wrong.size else None


def _weakly_observable(graph: FeedbackGraph) -> Mask:
    revealers = np.diff(columns(graph).indptr)
    return np.asarray((diagonal(graph) == 0.0) & (revealers > 0) & (revealers < len(graph) - 1))


def _targets(quantity: str, graph: FeedbackGraph) -> Mask:
    weak = quantity == "weak_domination_number"
    return _weakly_observable(graph) if weak else np.ones(len(graph), np.bool_)


def dominate(
    graph: FeedbackGraph, costs: Vector | None, targets: Mask, deadline: Deadline
) -> NodeSetResult:
    """Cover the targets, recheck the set on the graph itself, and grade the bounds."""
    prices = np.ones(len(graph)) if costs is None else costs
    chosen, lower = cheapest_cover(graph, prices, targets, deadline)
    members, value = chosen.nonzero()[0].astype(np.int32), float(prices[chosen].sum())
    if (missed := targets & (multiply(columns(graph), chosen.astype(np.float64)) == 0.0)).any():
        nodes = labels_at(graph, missed.nonzero()[0].astype(np.int32))
        raise RuntimeError(f"graphopt has a bug: no member of the set reveals {listing(nodes)}")
    if lower - value > TOLERANCE * value:
        raise RuntimeError(f"graphopt has a bug: the bounds cross, at {lower} and {value}")
    lower = min(lower, value)
    closed = value - lower <= (0.0 if costs is None else TOLERANCE * value)
    if costs is None:
        lower, value = int(lower), int(value)
    unfinished = Status.TIME_LIMIT if deadline.remaining < math.inf else Status.INACCURATE
    status = Status.OPTIMAL if closed else unfinished
    nodes = labels_at(graph, members)
    return NodeSetResult(value, lower, value, status, "domination_number", nodes, members)


def _result(
    quantity: str,
    graph: FeedbackGraph,
    members: Indices,
    lower: int,
    upper: int,
    deadline: Deadline,
) -> NodeSetResult:
    """Recheck the witness, and grade the bounds."""
    fault = witness_fault(quantity, graph, members)
    if fault or lower > upper:
        raise RuntimeError(f"{quantity} has a bug: {fault or f'its bounds cross at {upper}'}")
    unfinished = Status.TIME_LIMIT if deadline.remaining < math.inf else Status.INACCURATE
    status = Status.OPTIMAL if lower == upper else unfinished
    nodes = labels_at(graph, members)
    return NodeSetResult(members.size, lower, upper, status, quantity, nodes, members)
