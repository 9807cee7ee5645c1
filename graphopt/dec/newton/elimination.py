"""A sparse ``L D L.T`` of a quasi-definite matrix, ordered by least degree as it goes.

The matrix is a graph: a node for each row, with its diagonal entry and a list of its other entries.
Near the optimum that graph is almost a forest, and goes in linear time. Whatever core remains once
the degrees have grown is left for a dense factorisation.

Lists are tidied lazily, or a hub would be scanned once for each neighbour. So a list may hold
entries for nodes that are gone, and several for one node, which add up.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...compiled.jit import bare_kernel, inlined_step, step
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..vectors import entries, spans

NODE = np.dtype(
    [
        ("pivot", np.float64),
        ("least", np.float64),  # What the pivot's size cannot fall under, but by rounding.
        *((name, np.int32) for name in ("start", "length", "room")),  # Its list, in the pool.
        *((name, np.int32) for name in ("degree", "before", "after")),  # Its place in the queue.
        ("slot", np.int32),  # Where it stands in the pivot's column, or FREE or GONE.
        ("met", np.int32),  # The last row in which its entry was updated.
    ]
)
Nodes: TypeAlias = NDArray[Any]
FREE, GONE = -1, -2
SMALLEST_CORE = 100


class Pool(NamedTuple):
    """The lists of entries. A list that outgrows its room moves to the top."""

    indices: Indices
    data: Vector
    top: Indices  # One number.


@bare_kernel
def eliminate(
    nodes: Nodes, pool: Pool, queue: Indices, order: Indices, factor: Adjacency, budget: float
) -> tuple[int, float]:
    """Write the pivots' nodes in `order` and their columns of L in `factor`.

    Return how many nodes went and the work in nanoseconds, roughly, a dense core's included.
    The work is infinite if it would pass the budget, or if the memory would not do.
    `queue` holds -1 for each degree, and the first node of that degree from then on.
    """
    L, size, degree, work = spans(*factor), nodes.size, 0, 0.0
    for i in range(size - 1, -1, -1):
        nodes[i].slot, nodes[i].met, nodes[i].least = FREE, -1, nodes[i].pivot
        _enqueue(nodes, queue, i, nodes[i].length)
    L.indptr[0] = 0
    for done in range(size):
        while queue[degree] < 0:
            degree += 1
        k, left = queue[degree], size - done
        if left >= SMALLEST_CORE and 8 * degree > left:
            work += left * left * (5.0 + left / 60.0)
            return done, work if work <= budget else np.inf
        # Once degrees are this high, they will stay so for as many pivots again.
        if work + min(degree, left) ** 3 > budget or L.indptr[done] + nodes[k].length > L.data.size:
            return done, np.inf
        _dequeue(nodes, queue, k)
        order[done] = k
        _take_column(nodes, pool, k, L, done)
        pivot = nodes[k].pivot = _safe_pivot(nodes[k])
        for t in entries(L, done):
            i, multiplier = L.indices[t], L.data[t] / pivot
            node = nodes[i]
            node.pivot -= multiplier * L.data[t]
            if abs(node.pivot) * 1e-15 > abs(node.least):
                node.least = np.copysign(node.pivot * 1e-15, node.least)
            _dequeue(nodes, queue, i)
            node.degree -= 1
            if L.indptr[done + 1] - L.indptr[done] > 1:
                work += _update_row(nodes, pool, i, multiplier, L, done)
            _enqueue(nodes, queue, i, node.degree)
            degree = min(degree, node.degree)
        for t in entries(L, done):
            nodes[L.indices[t]].slot = FREE
            L.data[t] /= pivot
    return size, work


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
    L.indptr[done + 1] = end


@step
def _update_row(
    nodes: Nodes, pool: Pool, i: int, multiplier: float, L: Adjacency, done: int
) -> float:
    """Subtract a multiple of the pivot's column from node i's list, and return the work."""
    node, lists = nodes[i], spans(pool.top, pool.indices, pool.data)
    new = L.indptr[done + 1] - L.indptr[done] - 1
    hub, work, wanted = node.length > 8 * new + 16, 10.0 + 2.0 * float(new), 0
    if not hub or node.length + new > node.room:
        end, work = node.start, work + 3.0 * node.length
        for t in range(node.start, node.start + node.length):
            j, value = lists.indices[t], lists.data[t]
            other = nodes[np.uint32(j)]
            if other.slot >= 0 and other.met != i:
                value, other.met, new = value - multiplier * L.data[other.slot], i, new - 1
            lists.indices[end], lists.data[end] = j, value
            end += other.slot != GONE
        node.length = node.degree = end - node.start
        wanted = node.length // 4 if hub else 0  # So that a hub's next scan is far off.
    wanted += node.length + new
    if wanted > node.room and not _relocate(node, pool, wanted + wanted // 2 + 2):
        return np.inf
    for t in entries(L, done) if new else range(0):
        j = L.indices[t]
        if j != i and nodes[np.uint32(j)].met != i:
            end = node.start + node.length
            lists.indices[end], lists.data[end] = j, -multiplier * L.data[t]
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
