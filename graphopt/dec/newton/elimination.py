"""A sparse ``L D L.T`` of a quasi-definite matrix, ordered by least degree as it goes.

The matrix is a graph: a node for each row, with its diagonal entry and a list of its other entries.
Near the optimum that graph is almost a forest, and goes in linear time. Whatever core remains once
the degrees have grown is left for a dense factorisation.

Lists are tidied lazily, or a hub would be scanned once for each neighbour. So a list may hold
entries for nodes that are gone, and several for one node, which add up.

A pivot's *twins* are the neighbours that meet no node but its own. They go with it as one block,
whose updates are added up in dense loops before any list is touched. A mesh is mostly such blocks.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..vectors import entries, spans

_FIELDS = np.dtype(
    [
        ("pivot", np.float64),
        ("least", np.float64),  # What the pivot's size cannot fall under, but by rounding.
        *((name, np.int32) for name in ("start", "length", "room")),  # Its list, in the pool.
        *((name, np.int32) for name in ("degree", "before", "after")),  # Its place in the queue.
        ("slot", np.int32),  # Where it stands in the pivot's column, or FREE or GONE.
        ("met", np.int32),  # The last row in which its entry was updated.
    ]
)
NODE = np.dtype((np.record, _FIELDS))  # A record's fields are attributes in Python too.
Nodes: TypeAlias = NDArray[Any]
FREE, GONE = -1, -2
SMALLEST_CORE, DENSE_FROM = 100, 4  # The rest is dense once each node meets one in so many.
TWINS_FROM = 8  # In a shorter column, looking for twins costs more than it saves.
FLOP = 0.3  # Nanoseconds to multiply and add, in a dense loop.


class Pool(NamedTuple):
    """The lists of entries. A list that outgrows its room moves to the top."""

    indices: Indices
    data: Vector
    top: Indices  # One number.


class Block(NamedTuple):
    """The pivots ``order[first:end]``. Each one's column is the last one's, less its head."""

    order: Indices
    first: int
    end: int


@bare_kernel
def eliminate(
    nodes: Nodes, pool: Pool, queue: Indices, order: Indices, factor: Adjacency, budget: float
) -> tuple[int, float]:
    """Write the pivots' nodes in `order` and their columns of L in `factor`.

    Return how many nodes went and the work in nanoseconds, roughly, a dense core's included.
    The work is infinite if it would pass the budget, or if the memory would not do.
    `queue` holds -1 for each degree, and the first node of that degree from then on.
    """
    L, size, done, degree, work = spans(*factor), nodes.size, 0, 0, 0.0
    for i in range(size - 1, -1, -1):
        nodes[i].slot, nodes[i].met, nodes[i].least = FREE, -1, nodes[i].pivot
        _enqueue(nodes, queue, i, nodes[i].length)
    L.indptr[0] = 0
    while done < size:
        while queue[degree] < 0:
            degree += 1
        k, left = queue[degree], size - done
        if left >= SMALLEST_CORE and DENSE_FROM * degree > left:
            work += left * left * (5.0 + left / 60.0)
            return done, work if work <= budget else np.inf
        # Once degrees are this high, they will stay so for as many pivots again.
        ahead = FLOP * min(degree, left) ** 3
        if work + ahead > budget or L.indptr[done] + nodes[k].length > L.data.size:
            return done, np.inf
        order[done] = k
        _take_column(nodes, pool, k, L, done)
        block, length = Block(order, done, done + 1), L.indptr[done + 1] - L.indptr[done]
        if length >= TWINS_FROM and L.indptr[done + 1] + length * length < L.data.size:
            for _ in range(_lead_with_twins(nodes, pool, L, done)):
                block = _take_twin(nodes, pool, L, block)
                work += FLOP * length * length
        spent, least = _eliminate_block(nodes, pool, queue, L, block)
        done, degree, work = block.end, min(degree, least), work + spent
    return size, work


@step
def _eliminate_block(
    nodes: Nodes, pool: Pool, queue: Indices, L: Adjacency, block: Block
) -> tuple[float, int]:
    """Update the rows that the block's last column meets. Return the work and the least degree."""
    (order, first, end), work, least = block, 0.0, nodes.size
    stop, length = L.indptr[end], L.indptr[end] - L.indptr[end - 1]
    for column in range(first, end):
        _dequeue(nodes, queue, order[column])
    for t in entries(L, end - 1):
        i, multiplier, offset = L.indices[t], L.data[t] / nodes[order[first]].pivot, 0
        if end - first > 1:
            multiplier, offset = 1.0, length
            _combine(nodes, L, block, stop - t, stop, length)
        _dequeue(nodes, queue, i)
        _lower_pivot(nodes[i], multiplier * L.data[t + offset])
        nodes[i].degree -= end - first
        if length > 1:
            work += _update_row(nodes, pool, i, multiplier, L, end - 1, offset)
        _enqueue(nodes, queue, i, nodes[i].degree)
        least = min(least, nodes[i].degree)
    for t in entries(L, end - 1):
        nodes[L.indices[t]].slot = FREE
    for column in range(first, end):
        for t in entries(L, column):
            L.data[t] /= nodes[order[column]].pivot
    return work, least


@step
def _lead_with_twins(nodes: Nodes, pool: Pool, L: Adjacency, done: int) -> int:
    """Move the pivot's twins to the head of its column, and count them."""
    head, length = L.indptr[done], L.indptr[done + 1] - L.indptr[done]
    for t in entries(L, done):
        node = nodes[L.indices[t]]
        twin, at = node.degree <= length, node.start
        while twin and at < node.start + node.length:
            twin, at = nodes[pool.indices[at]].slot != FREE, at + 1
        if twin:
            nodes[L.indices[head]].slot, node.slot = t, head
            L.indices[head], L.indices[t] = L.indices[t], L.indices[head]
            L.data[head], L.data[t] = L.data[t], L.data[head]
            head += 1
    return int(head - L.indptr[done])


@step
def _take_twin(nodes: Nodes, pool: Pool, L: Adjacency, block: Block) -> Block:
    """Add to the block the node that heads its last column. Its column is the rest of that one."""
    order, first, end = block
    order[end], start = L.indices[L.indptr[end - 1]], L.indptr[end]
    node, length = nodes[order[end]], start - L.indptr[end - 1] - 1
    _combine(nodes, L, block, length + 1, start + length, length + 1)
    _lower_pivot(node, L.data[start + length])
    L.indptr[end + 1], node.slot, node.pivot = start + length, GONE, _safe_pivot(node)
    for t in entries(L, end):
        L.indices[t], L.data[t] = L.indices[t - length], -L.data[t + length + 1]
        nodes[L.indices[t]].slot = t
    for t in range(node.start, node.start + node.length):
        other = nodes[pool.indices[t]]
        if other.slot != GONE:
            L.data[other.slot] += pool.data[t]
    return Block(order, first, end + 1)


@step
def _combine(nodes: Nodes, L: Adjacency, block: Block, back: int, to: int, length: int) -> None:
    """Write at `to` what the block takes from one row, in the last `length` places of its columns.

    The row is the one that stands `back` places from the end of each column.
    """
    for t in range(length):
        L.data[to + t] = 0.0
    for column in range(block.first, block.end):
        stop = L.indptr[column + 1]
        multiplier = L.data[stop - back] / nodes[block.order[column]].pivot
        for t in range(length):
            L.data[to + t] += multiplier * L.data[stop - length + t]


@inlined_step
def _lower_pivot(node: Any, amount: float) -> None:
    node.pivot -= amount
    if abs(node.pivot) * 1e-15 > abs(node.least):
        node.least = np.copysign(node.pivot * 1e-15, node.least)


@inlined_step
def _safe_pivot(node: Any) -> float:
    """A Schur complement keeps the sign of its diagonal, and at least its size."""
    return float(node.pivot if node.pivot / node.least > 1.0 else node.least)


@inlined_step
def _enqueue(nodes: Nodes, queue: Indices, i: int, degree: int) -> None:
    degree = max(min(degree, queue.size - 1), 0)
    node = nodes[i]
    node.degree, node.before, node.after = degree, -1, queue[degree]
    if node.after >= 0:
        nodes[node.after].before = i
    queue[degree] = i


@inlined_step
def _dequeue(nodes: Nodes, queue: Indices, i: int) -> None:
    node = nodes[i]
    if node.before >= 0:
        nodes[node.before].after = node.after
    else:
        queue[node.degree] = node.after
    if node.after >= 0:
        nodes[node.after].before = node.before


@inlined_step
def _take_column(nodes: Nodes, pool: Pool, k: int, L: Adjacency, done: int) -> None:
    """Copy node k's list, tidied, to the next column of L, and give each neighbour its slot."""
    end, nodes[k].slot = L.indptr[done], GONE
    for t in range(nodes[k].start, nodes[k].start + nodes[k].length):
        other = nodes[pool.indices[t]]
        if other.slot == FREE:
            L.indices[end], L.data[end], other.slot = pool.indices[t], pool.data[t], end
            other.met, end = -1, end + 1
        elif other.slot != GONE:
            L.data[other.slot] += pool.data[t]
    L.indptr[done + 1], nodes[k].pivot = end, _safe_pivot(nodes[k])


@step
def _update_row(
    nodes: Nodes, pool: Pool, i: int, multiplier: float, L: Adjacency, done: int, offset: int
) -> float:
    """Subtract from node i's list a multiple of a column, whose values lie `offset` places on.

    Return the work.
    """
    node, lists = nodes[i], spans(pool.top, pool.indices, pool.data)
    new = L.indptr[done + 1] - L.indptr[done] - 1
    hub, work, wanted = node.length > 8 * new + 16, 10.0 + 2.0 * float(new), 0
    if not hub or node.length + new > node.room:
        end, work = node.start, work + 3.0 * node.length
        for t in range(node.start, node.start + node.length):
            j, value = lists.indices[t], lists.data[t]
            other = nodes[np.uint32(j)]
            if other.slot >= 0 and other.met != i:
                value, other.met, new = value - multiplier * L.data[other.slot + offset], i, new - 1
            lists.indices[end], lists.data[end] = j, value
            end += other.slot != GONE
        node.length = node.degree = end - node.start
        wanted = node.length // 4 if hub else 0  # So that a hub's next scan is far off.
    wanted += node.length + new
    if wanted > node.room and not _relocate(node, pool, wanted + wanted // 2 + 2):
        return np.inf
    if not new:
        return work
    for t in entries(L, done):
        j = L.indices[t]
        if j != i and nodes[np.uint32(j)].met != i:
            end = node.start + node.length
            lists.indices[end], lists.data[end] = j, -multiplier * L.data[t + offset]
            node.length, node.degree = node.length + 1, node.degree + 1
    return work


@inlined_step
def _relocate(node: Any, pool: Pool, room: int) -> bool:
    top = pool.top[0]
    if top + room > pool.data.size:
        return False
    for t in range(node.length):
        pool.indices[top + t] = pool.indices[node.start + t]
        pool.data[top + t] = pool.data[node.start + t]
    node.start, node.room, pool.top[0] = top, room, top + room
    return True


@bare_kernel
def fill_core(nodes: Nodes, pool: Pool, members: Indices, core: Matrix) -> None:
    """Add the entries of the nodes that are left into a matrix of zeros."""
    for at in range(members.size):
        nodes[members[at]].slot = at
    for at in range(members.size):
        node = nodes[members[at]]
        core[at, at] = _safe_pivot(node)
        for t in range(node.start, node.start + node.length):
            if nodes[pool.indices[t]].slot != GONE:
                core[at, nodes[pool.indices[t]].slot] += pool.data[t]
