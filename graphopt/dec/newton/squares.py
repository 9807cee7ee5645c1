"""The Newton system as a sum of squares, which takes no more memory than the graph.

Node ``a`` adds a 2 x 2 form in ``dp_a`` and ``(G.T @ dp)_a`` to the matrix of `system`. Completing
each square leaves a positive diagonal and one column for each node::

    M = diag(D) + B @ B.T + outer            B[:, a] = sqrt(gram_a) (G[:, a] + e_a cross_a / gram_a)

Rows are the places of the actions in play. Each constraint adds a column of its own.
A column with one entry goes into ``D``.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled.jit import inlined_step, step
from ...compiled.packs import lanes, root, row, where
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..rows import Rows
from ..vectors import add_multiple, dot, entries, row_product
from .direction import Scalars
from .system import weigh
from .workspace import Workspace

# Columns shorter than this are stored by length, so that the end of each loop is predictable.
LONG = 12
# The share by which the diagonal is raised. Near the optimum the condition number passes 1e16, and
# conjugate gradients would chase directions that rounding has wiped from the preconditioner.
RIDGE = 1e-14


class Squares(NamedTuple):
    D: Vector
    B: Adjacency  # By columns.
    outer: Matrix
    few: int = 0  # How many columns, at the end, are those of a few general constraints.


def empty_columns(count: int, entries: int) -> Adjacency:
    return Adjacency(np.empty(count + 1, np.int32), np.empty(entries, np.int32), np.empty(entries))


@step
def pose(
    G: Adjacency, work: Workspace, at: Scalars, M: Squares, cursor: Indices
) -> tuple[int, int]:
    """Fill in D, B and outer, and return the number of columns and `few`. `cursor` holds zeros."""
    system, size = work.system, work.c.size
    column = work.d.dv  # Free until the predictor has been solved.
    for place in range(at.n):
        j, column[place] = system.played[place], 0.0
        cursor[j] += 1
        for k in entries(G, j):
            cursor[G.indices[k]] += G.indices[k] != j
            if G.indices[k] == at.k:
                column[place] = G.data[k]
    weigh(G, work.x, work.line, at.k, column, at.n, system)
    _complete_squares(work, at.k)
    count = _lay_out(size, cursor, M.B.indptr)
    scale, shift = system.gram, system.cross
    for place in range(at.n):
        j = system.played[place]
        M.D[place], loop = system.own[j], 0.0
        for k in entries(G, j):
            if G.indices[k] == j:
                loop = G.data[k]
            else:
                _put(M, cursor, place, G.indices[k], scale[G.indices[k]] * G.data[k])
        _put(M, cursor, place, j, scale[j] * (loop + shift[j]))
    return _append_rows(work.rows, system.places, M, count)


@step
def _append_rows(rows: Rows, places: Indices, M: Squares, count: int) -> tuple[int, int]:
    """Add the column ``sqrt(W) a`` for each constraint."""
    A, B, few = rows.A, M.B, 0
    for r in range(rows.b.size):
        end, scale = B.indptr[count], math.sqrt(rows.W[r])
        for k in entries(A, r):
            place = places[A.indices[k]]
            if place >= 0:
                B.indices[end], B.data[end], end = place, scale * A.data[k], end + 1
        alone = end <= B.indptr[count] + 1
        for k in range(B.indptr[count], end):
            M.D[B.indices[k]] += B.data[k] * B.data[k] * (1.0 if alone else RIDGE)
        if not alone:
            B.indptr[count + 1], count, few = end, count + 1, few + (r >= rows.few_from)
    return count, few


@step
def _complete_squares(work: Workspace, k: int) -> None:
    """Overwrite gram with its root, cross with ``cross / gram``, and own with D."""
    (W, f, h, _, over_p), dual, system = work.line, work.x.dual, work.system
    Wk, W[k] = W[k], 0.0
    for i in lanes(W.size):
        # own - cross^2 / gram would cancel. The form's determinant is a sum of positive terms.
        spread = 0.25 * dual.q[i] * dual.not_q[i] * (f[i] * f[i]) * (f[i] * f[i])
        slope = f[i] * (dual.not_q[i] * dual.alpha[i] - dual.q[i] * dual.beta[i]) + h[i]
        over_gram = where(system.gram[i] > 0.0, 1.0 / system.gram[i], 0.0)
        rest = spread * over_gram - W[i] * f[i] * ((slope * slope + spread) * over_gram)
        system.own[i] = work.x.lam[i] * over_p[i] + rest
        system.cross[i] *= over_gram
        system.gram[i] = root(system.gram[i])
    W[k] = Wk


@step
def _lay_out(size: int, cursor: Indices, indptr: Indices) -> int:
    """Turn each column's length into where it starts, or -1 if it is too short to be kept."""
    numbers, starts, count, end = size, size + LONG + 1, 0, 0  # Two tables, by length.
    for a in range(size):
        cursor[numbers + min(cursor[a], LONG)] += 1
    for length in range(2, LONG + 1):
        columns = cursor[numbers + length]
        cursor[numbers + length], cursor[starts + length] = count, end
        count, end = count + columns, end + columns * length
    for a in range(size):
        length, kind, cursor[a] = cursor[a], min(cursor[a], LONG), -1
        if length > 1:
            cursor[a] = indptr[cursor[numbers + kind]] = cursor[starts + kind]
            cursor[numbers + kind] += 1
            cursor[starts + kind] += length
    indptr[count] = cursor[starts + LONG]
    return count


@inlined_step
def _put(M: Squares, cursor: Indices, place: int, a: int, value: float) -> None:
    k = cursor[a]
    M.D[place] += value * value * (1.0 if k < 0 else RIDGE)
    if k >= 0:
        M.B.indices[k], M.B.data[k], cursor[a] = place, value, k + 1


@step
def multiply(M: Squares, x: Vector, result: Vector) -> None:
    """Set result = M @ x."""
    B, n = M.B, x.size
    for i in lanes(n):
        result[i] = M.D[i] * x[i]
    add_multiple(result, dot(x, row(M.outer, 1)), row(M.outer, 0))
    add_multiple(result, dot(x, row(M.outer, 3)), row(M.outer, 2))
    for a in range(B.indptr.size - 1):
        t = row_product(B, a, x)
        for k in entries(B, a):
            result[B.indices[k]] += t * B.data[k]
