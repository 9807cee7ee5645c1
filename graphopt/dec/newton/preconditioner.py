"""The preconditioner: ``diag(D) + B @ B.T`` of `squares`, less the small entries of B.

An entry is small if its square is under the share `threshold` of its row's diagonal, to which it
is then added. What is factorised is ``[[diag(D), B], [B.T, -I]]``, in which a hub makes no clique.
The columns of a few general constraints are kept whole, since they would dwarf all the others.

A lower threshold saves steps of conjugate gradients and costs fill. `Preconditioner` moves it
from one Newton step to the next, so that the two take about the same time. Where the fill is
affordable, it falls to nothing and the solves are direct.
"""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError, cholesky, solve_triangular

from ...compiled.jit import bare_kernel, step
from ...compiled.packs import row, span
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..vectors import entries, row_product, spans
from .elimination import GONE, NODE, Nodes, Pool, eliminate, fill_core
from .squares import Squares, empty_columns

FIRST_THRESHOLD, LEAST_THRESHOLD = 0.1, 1e-14
# The factor by which the threshold falls. It grows with a success, and shrinks with a failure.
LEAST_STRIDE, FIRST_STRIDE, MOST_STRIDE = 1.2, 4.0, 30.0
MOST_WORK = 3e9  # Nanoseconds. This holds a dense core under 5,600 rows, or 250 MB.
MOST_FILL = 20_000_000  # Entries, beyond a few for each of B's.


class Factor(NamedTuple):
    order: Indices  # The nodes that were eliminated one by one,
    L: Adjacency  # their columns
    over_pivot: Vector  # and their inverse pivots.
    members: Indices  # The rest, negative ones first,
    core: Matrix  # and their dense lower triangle, for pivots of 1 or -1.
    negatives: int
    scratch: Matrix  # One row for all the nodes, and one for the core.

    @property
    def work(self) -> float:
        """Nanoseconds for one solve, roughly."""
        return 3.0 * int(self.L.indptr[self.order.size]) + 0.6 * self.core.size


class Preconditioner:
    """Factorises one Newton system after another, each as exactly as its budget allows."""

    def __init__(self, size: int, entries: int, rows: int = 0) -> None:
        self._threshold, self._stride, self.work = FIRST_THRESHOLD, FIRST_STRIDE, math.inf
        # Pages are touched only as the fill reaches them.
        room = 3 * entries + min(500 * entries, MOST_FILL)
        self._nodes = np.empty(2 * size + rows, NODE)
        self._pool = Pool(np.empty(room, np.int32), np.empty(room), np.zeros(1, np.int32))
        self._L = empty_columns(2 * size + rows, room // 2)

    def factorise(self, M: Squares, budget: float, *, sharper: bool) -> Factor:
        """Factorise within `budget` nanoseconds, and if `sharper`, try to keep more than before.

        The factor lasts until the next call.
        """
        budget, before = min(budget, MOST_WORK), self._threshold
        if sharper and self.work < budget / 2:
            self._threshold = max(before / self._stride, LEAST_THRESHOLD)
        if (factor := self._attempt(M, budget)) is not None:
            self._stride = min(self._stride**2, MOST_STRIDE)
            return factor
        self._stride, rise = max(math.sqrt(self._stride), LEAST_STRIDE), LEAST_STRIDE
        while factor is None:  # A threshold of 1 keeps only the few whole columns.
            self._threshold, rise = max(rise * self._threshold, before), rise**2
            if self._threshold > 1e3:  # Those too are more than the budget or the memory allows.
                M = M._replace(few=0)
            factor = self._attempt(M, budget)
        return factor

    def _attempt(self, M: Squares, budget: float) -> Factor | None:
        n, nodes, pool = M.D.size, self._nodes, self._pool
        size = _sparsify(M.D, M.B, M.few, self._threshold, nodes, pool)
        nodes, order, queue = nodes[:size], np.empty(size, np.int32), np.full(size, -1, np.int32)
        done, self.work = eliminate(nodes, pool, queue, order, self._L, budget)
        if self.work == math.inf:
            return None
        members, core, negatives = np.empty(0, np.int32), np.empty((0, 0)), 0
        if done < size:
            members = np.flatnonzero(nodes["slot"] != GONE)[::-1].astype(np.int32)
            core, negatives = np.zeros((members.size, members.size)), int((members >= n).sum())
            fill_core(nodes, pool, members, core)
            if not _factorise_core(core, negatives):
                return None
        over_pivot, scratch = 1.0 / nodes["pivot"][order[:done]], np.empty((2, size))
        return Factor(order[:done], self._L, over_pivot, members, core, negatives, scratch)


@bare_kernel
def _sparsify(
    D: Vector, columns: Adjacency, few: int, threshold: float, nodes: Nodes, pool: Pool
) -> int:
    """Make a node of each place, and of each column that keeps two entries. Return their number."""
    B, size, top = spans(*columns), D.size, 0
    for j in range(size):
        nodes[j].pivot = nodes[j].least = D[j]
        nodes[j].length = nodes[j].room = 0
    whole = B.indptr.size - 1 - few  # The columns from here on are kept whole.
    for k in range(B.indptr[whole]):  # For now, `least` is the whole diagonal.
        nodes[np.uint32(B.indices[k])].least += B.data[k] * B.data[k]
    for a in range(B.indptr.size - 1):
        first = top
        for k in entries(B, a):
            node, square = nodes[np.uint32(B.indices[k])], B.data[k] * B.data[k]
            kept = (square > threshold * node.least) | (a >= whole)
            pool.indices[np.uint32(top)], pool.data[np.uint32(top)] = B.indices[k], B.data[k]
            top += kept
            node.room += kept
            node.pivot += 0.0 if kept else square
        if top == first + 1:
            node, top = nodes[pool.indices[first]], first
            node.room, node.pivot = node.room - 1, node.pivot + pool.data[first] ** 2
        elif top > first:
            node, size = nodes[size], size + 1
            node.pivot, node.start, node.length, node.room = -1.0, first, top - first, top - first
    for j in range(D.size):
        nodes[j].start, top = top, top + nodes[j].room
    for a in range(D.size, size):
        for t in range(nodes[a].start, nodes[a].start + nodes[a].length):
            node = nodes[pool.indices[t]]
            end, node.length = node.start + node.length, node.length + 1
            pool.indices[end], pool.data[end] = a, pool.data[t]
    pool.top[0] = top
    return size


def _factorise_core(core: Matrix, m: int) -> bool:
    """Overwrite the lower triangle with L, for ``L @ diag(-1 m times, then 1) @ L.T``."""
    try:
        first = _cholesky(-core[:m, :m])
        below = solve_triangular(first, -core[:m, m:], lower=True, check_finite=False).T
        core[m:, m:] = _cholesky(core[m:, m:] + below @ below.T)
    except LinAlgError:
        return False
    core[:m, :m], core[m:, :m] = first, below
    return True


def _cholesky(matrix: Matrix) -> Matrix:
    """Add a ridge where rounding has made the matrix indefinite."""
    diagonal = matrix.diagonal().copy()
    for ridge in (1e-15, 1e-13, 1e-11, 1e-8):
        np.fill_diagonal(matrix, (1.0 + ridge) * diagonal)
        with suppress(LinAlgError):
            return cholesky(matrix.T, lower=True, check_finite=False)
    raise LinAlgError


@step
def apply(factor: Factor, residual: Vector, result: Vector) -> None:
    """Multiply by the first block of the inverse of what was factorised."""
    order, L, x = span(factor.order, factor.order.size), spans(*factor.L), row(factor.scratch, 0)
    over_pivot = span(factor.over_pivot, order.size)
    for j in range(residual.size):
        x[j] = residual[j]
    for j in range(residual.size, x.size):
        x[j] = 0.0
    for done in range(order.size):
        value = x[order[done]]
        for t in entries(L, done):
            x[L.indices[t]] -= L.data[t] * value
    _solve_core(factor, x, row(factor.scratch, 1))
    for done in range(order.size - 1, -1, -1):
        x[order[done]] = x[order[done]] * over_pivot[done] - row_product(L, done, x)
    for j in range(result.size):
        result[j] = x[j]


@step
def _solve_core(factor: Factor, x: Vector, y: Vector) -> None:
    members, core = factor.members, factor.core
    for i in range(members.size):
        L_i, value = row(core, i), x[members[i]]
        for t in range(i):
            value -= L_i[t] * y[t]
        y[i] = value / L_i[i]
    for i in range(factor.negatives):
        y[i] = -y[i]
    for i in range(members.size - 1, -1, -1):
        L_i = row(core, i)
        value = x[members[i]] = y[i] / L_i[i]
        for t in range(i):
            y[t] -= L_i[t] * value
