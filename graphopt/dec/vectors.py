"""Small operations on vectors and sparse matrices that the kernels share."""

from ..compiled.jit import inlined_step, step
from ..compiled.packs import lane_sum, lanes, span, where
from ..core.arrays import Adjacency, Indices, Vector


@step
def rounding(size: int) -> float:
    """Bound the relative error of a term: four sums of `size` numbers, and a few products."""
    return (4 * size + 16) * 2.0**-53


@inlined_step
def spans(indptr: Indices, indices: Indices, data: Vector) -> Adjacency:
    """Put G together. Kernels take it in parts, since numba is slow to type a tuple."""
    return Adjacency(span(indptr, indptr.size), span(indices, indices.size), span(data, data.size))


@inlined_step
def copy(source: Vector, target: Vector) -> None:
    for i in lanes(source.size):
        target[i] = source[i]


@inlined_step
def normalise(x: Vector) -> None:
    whole = 0.0
    for i in lanes(x.size):
        whole += lane_sum(x[i], i)
    for i in lanes(x.size):
        x[i] *= 1.0 / whole


@inlined_step
def sum_of_others(x: Vector, others: Vector) -> None:
    """Set others[i] = sum(x) - x[i] for x >= 0, accurately even where x[i] is nearly all of it."""
    whole = rest = 0.0
    for i in lanes(x.size):
        whole += lane_sum(x[i], i)
    for i in lanes(x.size):
        rest += lane_sum(where(x[i] <= 0.5 * whole, x[i], 0.0), i)
    for i in lanes(x.size):
        others[i] = where(x[i] <= 0.5 * whole, whole - x[i], rest)


@inlined_step
def entries(G: Adjacency, j: int) -> range:
    """Return where row j lies in G.indices and G.data."""
    return range(G.indptr[j], G.indptr[j + 1])


@inlined_step
def row_product(G: Adjacency, j: int, x: Vector) -> float:
    """Return (G @ x)[j]."""
    result = 0.0
    for k in entries(G, j):
        result += G.data[k] * x[G.indices[k]]
    return result


@inlined_step
def transposed_product(G: Adjacency, x: Vector, result: Vector) -> None:
    """Set result = G.T @ x, skipping the rows where x is zero."""
    for i in lanes(x.size):
        result[i] = 0.0
    for j in range(x.size):
        weight = x[j]
        if weight != 0.0:
            for k in entries(G, j):
                result[G.indices[k]] += G.data[k] * weight


@inlined_step
def dot(x: Vector, y: Vector) -> float:
    result = 0.0
    for i in lanes(x.size):
        result += lane_sum(x[i] * y[i], i)
    return result


@inlined_step
def add_multiple(x: Vector, factor: float, y: Vector) -> None:
    for i in lanes(x.size):
        x[i] += factor * y[i]
