"""Dense arrays, sparse arrays and lists of edges, each turned into an `Adjacency`."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from .array_checks import real_array
from .arrays import Adjacency, Indices, Vector
from .errors import InputError
from .sparse_checks import rebuilt

# Both keep positions within 32 bits, and a graph within a few GiB.
MAX_NODES = 20_000_000
MAX_ENTRIES = 200_000_000


def check_size(nodes: int, entries: int, subject: str = "graph") -> None:
    """Refuse a graph that is empty or past the limits, before any memory goes to it."""
    if nodes == 0:
        raise InputError(f"{subject} is empty; it needs at least one node")
    if nodes > MAX_NODES:
        raise InputError(f"{subject} has {nodes:,} nodes, and the limit is {MAX_NODES:,}")
    if entries > MAX_ENTRIES:
        raise InputError(
            f"{subject} has {entries:,} edges, counting each direction, "
            f"and the limit is {MAX_ENTRIES:,}"
        )


def check_entries(matrix: Adjacency, labels: Sequence[Hashable]) -> None:
    valid = (matrix.data >= 0.0) & (matrix.data <= 1.0)
    if np.count_nonzero(valid) < valid.size:
        k = valid.argmin()
        tail, head = labels[row_of_entries(matrix)[k]], labels[matrix.indices[k]]
        value = "NaN" if np.isnan(matrix.data[k]) else matrix.data[k]
        raise InputError(
            f"graph has {value} on the edge from {tail!r} to {head!r}; "
            "entries are probabilities and must lie in [0, 1]"
        )


def to_scipy(matrix: Adjacency) -> sparse.csr_array[np.float64]:
    """View a square matrix as a SciPy array that shares its memory."""
    size = matrix.indptr.size - 1
    return sparse.csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(size, size))


def row_of_entries(matrix: Adjacency) -> Indices:
    """Return the row in which each stored entry lies."""
    lengths = matrix.indptr[1:] - matrix.indptr[:-1]
    return np.arange(lengths.size, dtype=np.int32).repeat(lengths)


def transposed(matrix: Adjacency) -> Adjacency:
    indptr, indices, data = matrix
    if indptr.size + indices.size > 8000:
        transpose = to_scipy(matrix).tocsc()
        return Adjacency(transpose.indptr, transpose.indices, transpose.data)
    # On a small graph, a radix sort is done before SciPy has checked its arguments.
    order = indices.astype(np.uint16).argsort(kind="stable")
    starts = indices[order].searchsorted(np.arange(indptr.size, dtype=np.int32)).astype(np.int32)
    return Adjacency(starts, row_of_entries(matrix)[order], data[order])


def diagonal_of(matrix: Adjacency) -> Vector:
    loops = row_of_entries(matrix) == matrix.indices
    result = np.zeros(matrix.indptr.size - 1)
    result[matrix.indices[loops]] = matrix.data[loops]
    return result


def with_self_loops(matrix: Adjacency) -> Adjacency:
    missing = diagonal_of(matrix) == 0.0
    if not missing.any():
        return matrix
    total = to_scipy(matrix) + sparse.diags_array(missing.astype(np.float64), format="csr")
    return from_trusted(total)


def submatrix(matrix: Adjacency, kept: Indices) -> Adjacency:
    """Take these distinct rows and the same columns, in the order given."""
    indptr, indices, data = matrix
    starts = indptr[kept]
    lengths = indptr[kept + 1] - starts
    rows = np.arange(kept.size)
    entries = (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    entries += np.arange(entries.size)
    place = np.full(indptr.size - 1, -1, np.int32)
    place[kept] = rows
    columns = place[indices[entries]]
    inside = (columns >= 0).nonzero()[0]
    owners = rows.repeat(lengths)[inside]
    if (kept[1:] < kept[:-1]).any():
        inside = inside[(owners * kept.size + columns[inside]).argsort()]
    bounds = owners.searchsorted(np.arange(kept.size + 1)).astype(np.int32)
    return Adjacency(bounds, columns[inside], data[entries[inside]])


def complemented(matrix: Adjacency) -> Adjacency:
    """Flip each entry of a 0/1 matrix, but for the diagonal."""
    size, loops = matrix.indptr.size - 1, diagonal_of(matrix) > 0
    entries = size * (size - 1) - matrix.data.size + 2 * int(loops.sum())
    check_size(size, entries, "the complement")
    flipped = np.ones((size, size), dtype=np.bool_)
    flipped[row_of_entries(matrix), matrix.indices] = False
    np.fill_diagonal(flipped, loops)
    return from_dense(flipped)


def from_dense(source: object) -> Adjacency:
    array = real_array(source, "graph")
    _check_square(array.shape)
    size, flat = len(array), array.ravel()
    check_size(size, int(np.count_nonzero(flat)))
    places = flat.nonzero()[0]
    indptr = places.searchsorted(np.arange(0, flat.size + 1, size)).astype(np.int32)
    data = flat[places].astype(np.float64, copy=False)
    places %= size
    return Adjacency(indptr, places.astype(np.int32), data)


def from_sparse(source: Any) -> Adjacency:
    """Convert a caller's matrix, of which nothing is trusted."""
    _check_square(source.shape)
    # A broken matrix may not know its nnz. The other formats are counted once they are rebuilt.
    stored = np.size(source.data) if source.format in ("csr", "csc", "bsr", "coo") else 0
    check_size(source.shape[0], stored)
    return from_trusted(rebuilt(source))


def from_trusted(source: Any) -> Adjacency:
    """Convert a SciPy array that was built here, and take over its memory."""
    matrix = source.tocsr()
    check_size(matrix.shape[0], matrix.nnz)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return Adjacency(
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float64, copy=False),
    )


def from_edges(
    labels: Sequence[Hashable],
    tails: Indices,
    heads: Indices,
    weights: Vector | None = None,
    *,
    directed: bool,
) -> Adjacency:
    """Build the matrix of edges given by position. An edge may repeat, but with one weight."""
    size = len(labels)
    check_size(size, tails.size if directed else 2 * tails.size)
    if not directed:
        tails, heads = np.concatenate([tails, heads]), np.concatenate([heads, tails])
        weights = None if weights is None else np.tile(weights, 2)
    if weights is None:
        present = np.ones(tails.size, dtype=np.bool_)  # Repeats add up as `or`.
        return from_trusted(sparse.coo_array((present, (tails, heads)), shape=(size, size)))
    keys = tails.astype(np.int64) * size + heads
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    kept = weights[first][group]
    clashes = np.flatnonzero(~np.isclose(weights, kept, rtol=0, atol=0, equal_nan=True))
    if clashes.size:
        k = clashes[0]
        advice = "keep one" if directed else "keep one, or take the graph as directed"
        raise InputError(
            f"the edge from {labels[tails[k]]!r} to {labels[heads[k]]!r} has two weights, "
            f"{kept[k]} and {weights[k]}; {advice}. To ignore them, pass weight=False (--no-weight)"
        )
    entries = (weights[first], (tails[first], heads[first]))
    return from_trusted(sparse.coo_array(entries, shape=(size, size)))


def _check_square(shape: tuple[int, ...]) -> None:
    if 0 in shape:
        check_size(0, 0)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise InputError(f"graph must be a square matrix, but its shape is {shape}")
