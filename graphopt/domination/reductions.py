"""Reductions that shrink the LP and keep its vertices.

Over the actions and nodes still in play:

- a node goes if covering another node always covers it, and its ``y`` is 0;
- an action goes if another gives at least as much to every node per unit of cost, and its ``z``
  is 0;
- an action that costs nothing is played until all that it reveals is covered;
- an action and a node that are left with only each other fix both ``z`` and ``y``.

The first rule and the last together are forcing: a node's only revealer must be played. An optimal
pair for what is left, with these values filled in, is optimal for the whole problem.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..compiled.bits import bit, signed
from ..compiled.jit import kernel, step
from ..core.arrays import Adjacency, Indices, Mask, Vector
from ..core.deadline import Deadline
from .problem import Covering, Point, multiply, origin

_WORK_PER_CALL = 5_000_000  # Entries visited between two looks at the clock.
_WORK_PER_ENTRY = 60  # The search is cubic on some dense graphs, so it has a budget.


class Side(NamedTuple):
    """The actions or the nodes. Each is a *line* of ``matrix``, over members of the other side.

    Lines are compared as ``matrix[i] / scale[i]``. ``length`` counts a line's live members, and
    ``signature`` has a hashed bit for each (and perhaps for some dead ones). A line can become a
    subset of another only by losing a member, and then waits in ``stack[:top[0]]``.
    ``entries`` is scratch for one line.
    """

    matrix: Adjacency
    scale: Vector
    live: Mask
    length: Indices
    signature: NDArray[np.int64]
    waiting: Mask
    stack: Indices
    entries: Indices
    top: NDArray[np.int64]
    drops_larger: bool


class Reduction(NamedTuple):
    """The actions and nodes that remain, and the values of the rest."""

    actions: Mask
    nodes: Mask
    fixed: Point


def reduce(problem: Covering, deadline: Deadline) -> Reduction:
    """Apply every rule until none applies, or the budget or the time runs out."""
    fixed = origin(problem)
    actions, nodes = begin(problem, fixed)
    budget = _WORK_PER_CALL + _WORK_PER_ENTRY * problem.reveals.data.size
    while (nodes.top[0] or actions.top[0]) and budget > 0 and not deadline.passed:
        budget -= _alternate(actions, nodes, _WORK_PER_CALL)
    fix_pairs(actions, nodes, fixed.cover, fixed.packing)
    return Reduction(actions.live & (actions.length > 0), nodes.live, fixed)


def begin(problem: Covering, fixed: Point) -> tuple[Side, Side]:
    """Play the free actions into ``fixed``, and set up the actions and nodes that remain."""
    paid, needed = problem.costs > 0.0, problem.demand > 0.0
    if not paid.all():
        needed &= multiply(problem.revealers, np.where(paid, 0.0, 1.0)) == 0.0
        fixed.cover[~paid] = 1.0  # The bounds' repair makes this exact at no cost.
    return (
        _side(problem.reveals, problem.costs, paid, needed, drops_larger=False),
        _side(problem.revealers, problem.demand, needed, paid, drops_larger=True),
    )


def _side(matrix: Adjacency, scale: Vector, live: Mask, members: Mask, drops_larger: bool) -> Side:
    length, signature = np.zeros(live.size, np.int32), np.zeros(live.size, np.int64)
    _measure(matrix, members, length, signature)
    # Short lines come off the stack first: they are cheap to test and remove the most.
    stack = np.argsort(~np.minimum(length, 255).astype(np.uint8), kind="stable").astype(np.int32)
    entries = np.empty(members.size, np.int32)
    waiting, top = np.ones(live.size, np.bool_), np.array([live.size], np.int64)
    return Side(matrix, scale, live, length, signature, waiting, stack, entries, top, drops_larger)


@step
def _bit(member: int) -> int:
    return bit(signed(member) * 2654435761 >> 16)


@kernel
def _measure(
    matrix: Adjacency, members: Mask, length: Indices, signature: NDArray[np.int64]
) -> None:
    for i in range(length.size):
        for k in range(matrix.indptr[i], matrix.indptr[i + 1]):
            if members[matrix.indices[k]]:
                length[i] += 1
                signature[i] |= _bit(matrix.indices[k])


@kernel
def _alternate(actions: Side, nodes: Side, budget: int) -> int:
    work = 0
    while (nodes.top[0] > 0 or actions.top[0] > 0) and work < budget:
        work += drop_dominated(nodes, actions, budget)
        work += drop_dominated(actions, nodes, budget)
    return work


@step
def drop_dominated(side: Side, other: Side, budget: int) -> int:
    """Find the lines that contain each waiting line, and drop the larger or the smaller one.

    Returns the work done, which passes ``budget`` by one line's worth at most.
    """
    indptr, indices, _ = side.matrix
    entries = side.entries
    work = 0
    while side.top[0] > 0 and work < budget:
        side.top[0] -= 1
        small = side.stack[side.top[0]]
        side.waiting[small] = False
        if not side.live[small] or side.length[small] == 0:
            continue
        count, signature, rarest = 0, 0, -1
        for k in range(indptr[small], indptr[small + 1]):
            member = indices[k]
            if other.live[member]:
                entries[count] = k
                count += 1
                signature |= _bit(member)
                if rarest < 0 or other.length[member] < other.length[rarest]:
                    rarest = member
        side.signature[small] = signature
        # Whatever contains this line contains its rarest member.
        first, last = other.matrix.indptr[rarest], other.matrix.indptr[rarest + 1]
        work += indptr[small + 1] - indptr[small] + last - first
        for k in range(first, last):
            large = other.matrix.indices[k]
            if large == small or not side.live[large] or side.length[large] < count:
                continue
            if signature & ~side.signature[large]:
                continue
            ratio = side.scale[large] / side.scale[small]
            matched = _matches(side.matrix, entries, side.length[small], large, ratio)
            work += 1 + matched
            if matched == count:
                _drop(side, other, large if side.drops_larger else small)
                if not side.drops_larger:
                    break
    return work


@step
def _matches(matrix: Adjacency, entries: Indices, count: int, line: int, ratio: float) -> int:
    """Count the entries, up to the first failure, that ``line`` matches ``ratio`` times over."""
    indptr, indices, data = matrix
    low, end = indptr[line], indptr[line + 1]
    for n in range(count):
        member, high = indices[entries[n]], end
        while low < high and indices[low] < member:  # Bisect, unless the next entry is the one.
            middle = (low + high) >> 1
            if indices[middle] < member:
                low = middle + 1
            else:
                high = middle
        if low == end or indices[low] != member or data[low] < ratio * data[entries[n]]:
            return n
        low += 1
    return count


@step
def _drop(side: Side, other: Side, line: int) -> None:
    side.live[line] = False
    for k in range(side.matrix.indptr[line], side.matrix.indptr[line + 1]):
        member = side.matrix.indices[k]
        other.length[member] -= 1
        if other.live[member] and not other.waiting[member]:
            other.waiting[member] = True
            other.stack[other.top[0]] = member
            other.top[0] += 1


@kernel
def fix_pairs(actions: Side, nodes: Side, z: Vector, y: Vector) -> None:
    """Solve and drop each action and node that have only each other."""
    indptr, indices, data = nodes.matrix
    for j in range(y.size):
        if nodes.live[j] and nodes.length[j] == 1:
            for k in range(indptr[j], indptr[j + 1]):
                i = indices[k]
                if actions.live[i] and actions.length[i] == 1:
                    z[i], y[j] = nodes.scale[j] / data[k], actions.scale[i] / data[k]
                    actions.live[i] = nodes.live[j] = False
