"""The covering LP and its dual, in the symbols that the whole package uses.

    minimise  c @ z  subject to  G.T @ z >= b,  z >= 0      (z is a cover, by action)
    maximise  b @ y  subject to    G @ y <= c,  y >= 0      (y is a packing, by node)

On the caller's graph the demand ``b`` is 1 on the targets and 0 elsewhere.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from ..compiled.jit import kernel
from ..core.arrays import Adjacency, Indices, Mask, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, columns, labels_at, rows
from ..core.scalars import Progress, listing
from ..core.vectors import VectorLike, nonnegative, positions, require_revealed

TOLERANCE = 1e-6
"""By default, an answer is optimal when ``upper - lower <= TOLERANCE * upper``."""


class Covering(NamedTuple):
    """``G`` by action and by node, ``c`` and ``b``. Something reveals each node with a demand."""

    reveals: Adjacency
    revealers: Adjacency
    costs: Vector
    demand: Vector


class Point(NamedTuple):
    """A guess at ``z`` and ``y``, which need not be feasible."""

    cover: Vector
    packing: Vector


class Goal(NamedTuple):
    """When a solve is done. ``settled`` is the cost of the part that the reductions solved."""

    deadline: Deadline
    tol: float = TOLERANCE
    vertex: bool = False  # Whether even a large core must end on one.
    progress: Progress | None = None
    settled: float = 0.0


def pose(
    graph: FeedbackGraph, costs: VectorLike | None, targets: Iterable[Hashable] | None
) -> Covering:
    """Validate the caller's arguments."""
    problem = permitted(graph, None if costs is None else checked_costs(graph, costs))
    among = None if targets is None else positions(graph, targets, "targets")
    require_revealed(graph, among)
    demand = np.zeros(len(graph))
    demand[slice(None) if among is None else among] = 1.0
    require_permitted(graph, problem, demand > 0.0)
    return problem._replace(demand=demand)


def checked_costs(graph: FeedbackGraph, costs: VectorLike) -> Vector:
    return nonnegative(graph, costs, "costs", infinite=True)


def permitted(graph: FeedbackGraph, costs: Vector | None) -> Covering:
    """Ask for every node that can be revealed. A forbidden action loses its edges, and costs 1."""
    everything = np.ones(len(graph))
    problem = Covering(rows(graph), columns(graph), everything, everything)
    if costs is not None:
        allowed = costs < np.inf
        problem = problem._replace(costs=np.where(allowed, costs, 1.0))
        if not allowed.all():
            problem = _without_edges_from(problem, allowed)
    ends = problem.revealers.indptr
    return problem._replace(demand=indicator(ends[1:] > ends[:-1]))


def require_permitted(graph: FeedbackGraph, problem: Covering, targets: Mask) -> None:
    """Refuse targets that `permitted` could not ask for."""
    (hidden,) = (targets > problem.demand).nonzero()
    if hidden.size:
        raise InputError(
            f"every action that reveals {listing(labels_at(graph, hidden.astype(np.int32)))} has "
            "an infinite cost; give one a finite cost, or leave such nodes out of those to reveal"
        )


def unweighted(problem: Covering) -> Covering:
    """Let every edge count in full, whatever its probability."""
    ones = np.ones(problem.reveals.data.size)
    reveals, revealers = (side._replace(data=ones) for side in problem[:2])
    return Covering(reveals, revealers, problem.costs, problem.demand)


def restrict(problem: Covering, actions: Mask, nodes: Mask) -> Covering:
    """Copy the part of a problem that lies among these actions and nodes."""
    reveals = _submatrix(problem.reveals, actions, nodes)
    revealers = _submatrix(problem.revealers, nodes, actions)
    return Covering(reveals, revealers, problem.costs[actions], problem.demand[nodes])


def indicator(mask: Mask) -> Vector:
    return mask.astype(np.float64)


def origin(problem: Covering) -> Point:
    return Point(np.zeros(problem.costs.size), np.zeros(problem.demand.size))


@kernel
def multiply(matrix: Adjacency, x: Vector) -> Vector:
    """Return ``matrix @ x``."""
    indptr, indices, data = matrix
    product = np.empty(indptr.size - 1)
    for i in range(product.size):
        total = 0.0
        # Unsigned positions spare numba its test for negative ones.
        for k in range(np.uint32(indptr[i]), np.uint32(indptr[i + 1])):
            total += data[k] * x[np.uint32(indices[k])]
        product[i] = total
    return product


def _without_edges_from(problem: Covering, allowed: Mask) -> Covering:
    def kept(matrix: Adjacency, entries: Mask) -> Adjacency:
        before = np.append(0, entries.cumsum()).astype(np.int32)
        return Adjacency(before[matrix.indptr], matrix.indices[entries], matrix.data[entries])

    reveals, revealers = problem[:2]
    return problem._replace(
        reveals=kept(reveals, allowed.repeat(np.diff(reveals.indptr))),
        revealers=kept(revealers, allowed[revealers.indices]),
    )


def _submatrix(matrix: Adjacency, lines: Mask, members: Mask) -> Adjacency:
    kept = np.flatnonzero(lines).astype(np.int32)
    most = int((matrix.indptr[kept + 1] - matrix.indptr[kept]).sum())
    part = Adjacency(np.zeros(kept.size + 1, np.int32), np.empty(most, np.int32), np.empty(most))
    _gather(matrix, kept, members.cumsum(dtype=np.int32) * members - 1, part)
    return Adjacency(part.indptr, part.indices[: part.indptr[-1]], part.data[: part.indptr[-1]])


@kernel
def _gather(matrix: Adjacency, lines: Indices, position: Indices, part: Adjacency) -> None:
    """Copy these lines into ``part``, keeping the members whose new position is not -1."""
    size = 0
    for n in range(lines.size):
        for k in range(matrix.indptr[lines[n]], matrix.indptr[lines[n] + 1]):
            if position[matrix.indices[k]] >= 0:
                part.indices[size], part.data[size] = position[matrix.indices[k]], matrix.data[k]
                size += 1
        part.indptr[n + 1] = size
