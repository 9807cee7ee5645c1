"""The Newton system as a dense matrix: assembled from its parts, factorised and solved."""

from typing import NamedTuple

from ...compiled.jit import step
from ...compiled.packs import WIDTH, lane_sum, lanes, load, padded, row, store, zeros
from ...core.arrays import Adjacency, Indices, Matrix, Vector
from ..rows import Rows
from ..vectors import entries
from .cholesky import factor, solve_lower, solve_upper
from .system import System


class Dense(NamedTuple):
    columns: Matrix  # G[played].T, padded with zeros
    M: Matrix  # The matrix, and then its Cholesky factor U.
    ones: Vector  # U.T \ 1
    for_lapack: Indices


@step
def gather(G: Adjacency, n: int, system: System, dense: Dense) -> None:
    """Copy the rows of G that are in play into `columns`."""
    _clear(dense.columns, n)
    _clear(system.outer, n)
    for place in range(n):
        for k in entries(G, system.played[place]):
            row(dense.columns, G.indices[k])[place] = G.data[k]


@step
def _clear(matrix: Matrix, n: int) -> None:
    for start in range(0, n, 2 * WIDTH):
        for i in range(matrix.shape[0]):
            store(row(matrix, i), start, zeros())
            store(row(matrix, i), start + WIDTH, zeros())


@step
def factorise(G: Adjacency, n: int, system: System, rows: Rows, dense: Dense) -> bool:
    """Leave the Cholesky factor in M, adding a ridge where rounding has made M indefinite."""
    ridge = 0.0
    while ridge < 1.0:
        _assemble(G, n, system, dense)
        if rows.present:
            _add_rows(rows, n, system.places, dense.M, dense.ones)
        if ridge:
            for place in range(n):
                row(dense.M, place)[place] *= 1.0 + ridge
        if factor(dense.M, n, dense.for_lapack):
            for place in range(padded(n)):
                dense.ones[place] = 1.0 if place < n else 0.0
            solve_lower(dense.M, n, dense.ones)
            return True
        ridge = max(1e-15, 10.0 * ridge)
    return False


@step
def _assemble(G: Adjacency, n: int, system: System, dense: Dense) -> None:
    """Add the parts up in the upper triangle of M.

    The Gram matrix is a sparse matrix times a dense one, which suits every density. It goes by
    strips of two packs, so that a strip of `columns` stays in the cache.
    """
    (played, places, gram, cross, own, outer), columns, M = system, dense.columns, dense.M
    a, b, c, d = row(outer, 0), row(outer, 1), row(outer, 2), row(outer, 3)
    for start in range(0, n, 2 * WIDTH):
        half = start + WIDTH
        for place in range(min(n, half + WIDTH)):
            j = played[place]
            left = a[place] * load(b, start) + c[place] * load(d, start)
            right = a[place] * load(b, half) + c[place] * load(d, half)
            left = left + cross[j] * load(row(columns, j), start)
            right = right + cross[j] * load(row(columns, j), half)
            for k in entries(G, j):
                i = G.indices[k]
                left = left + (G.data[k] * gram[i]) * load(row(columns, i), start)
                right = right + (G.data[k] * gram[i]) * load(row(columns, i), half)
            store(row(M, place), start, left)
            store(row(M, place), half, right)
    for place in range(n):
        M_j, j = row(M, place), played[place]
        for k in entries(G, j):
            i = G.indices[k]
            # What falls outside the upper triangle, or on a retired action, adds zero.
            inside = places[i] >= place
            M_j[max(places[i], place)] += G.data[k] * cross[i] if inside else 0.0
        M_j[place] += own[j]


@step
def _add_rows(rows: Rows, n: int, places: Indices, M: Matrix, a: Vector) -> None:
    """Add ``W a a.T`` for each row, over just the packs that it spans. `a` is scratch."""
    A = rows.A
    for place in range(padded(n)):
        a[place] = 0.0
    for r in range(rows.b.size):
        last = -1
        for k in entries(A, r):
            place = places[A.indices[k]]
            if place >= 0:
                a[place], last = A.data[k], place
        for k in entries(A, r):
            place = places[A.indices[k]]
            if place == last and place >= 0:
                row(M, place)[place] += rows.W[r] * A.data[k] * A.data[k]
            elif place >= 0:
                M_j, weight = row(M, place), rows.W[r] * A.data[k]
                for start in range(place & -WIDTH, last + 1, WIDTH):
                    store(M_j, start, load(M_j, start) + weight * load(a, start))
        for k in entries(A, r):
            a[max(places[A.indices[k]], 0)] = 0.0


@step
def solve_on_simplex(dense: Dense, n: int, x: Vector) -> None:
    """Overwrite the right-hand side x with dp, for the dnu that makes sum(dp) = 0."""
    for place in range(n, padded(n)):
        x[place] = 0.0
    solve_lower(dense.M, n, x)
    along = length = 0.0
    for i in lanes(n):
        along += lane_sum(dense.ones[i] * x[i], i)
        length += lane_sum(dense.ones[i] * dense.ones[i], i)
    for i in lanes(n):
        x[i] -= along / length * dense.ones[i]
    solve_upper(dense.M, n, x)
