"""Plain arrays as graphs. At ten actions, making a `FeedbackGraph` takes longer than a solve."""

from functools import lru_cache

import numpy as np
from scipy import sparse

from ..compiled.jit import brief_kernel
from ..core.arrays import Adjacency, Indices, Vector
from ..core.graph import FeedbackGraph

_MOST_CELLS = 20_000_000  # Of an array that is copied whole to be compressed.


def compressed(source: object, dimensions: int) -> Adjacency | None:
    """Take a plain array of one graph, or of a stack of them, whose rows then lie end to end.

    Return None for anything else, or if a graph is at fault: `FeedbackGraph` has the messages.
    """
    if (
        type(source) is not np.ndarray
        or source.ndim != dimensions
        or source.dtype.kind not in "biuf"
    ):
        return None
    size = source.shape[-1]
    if source.shape[-2] != size or not 0 < source.size <= _MOST_CELLS:
        return None
    data, indices = (
        source.astype(np.float64, order="C").ravel(),
        np.empty(source.size + size, np.int32),
    )
    indptr = np.empty(source.size // size + 1, np.int32)
    count = _compress(size, indptr, indices, data)
    return Adjacency(indptr, indices[:count], data[:count]) if count else None


@brief_kernel
def _compress(size: int, indptr: Indices, indices: Indices, data: Vector) -> int:
    """Squeeze the zeros out of `data`. Return how many entries are left, or 0 at any fault."""
    seen, count, sound, loops = indices[data.size :], 0, True, 0.0
    indptr[0] = 0
    for j in range(size):
        seen[j] = 0
    for line in range(indptr.size - 1):
        cells = data[line * size : (line + 1) * size]
        loops += cells[line % size]
        for j in range(size):
            value, at = cells[j], np.uint32(count)
            indices[at], data[at] = j, value
            seen[j] |= value != 0.0
            count += value != 0.0
            sound &= (value >= 0.0) & (value <= 1.0)
        indptr[line + 1] = count
        if line % size == size - 1:  # Each graph needs a self-loop, and an edge into every node.
            for j in range(size):
                sound, seen[j] = sound and seen[j] > 0 and loops > 0.0, 0
            loops = 0.0
    return count if sound else 0


@lru_cache(maxsize=128)
def numbered_nodes(size: int) -> FeedbackGraph:
    """Stand in for a plain array's graph, where only its labels matter."""
    return FeedbackGraph(sparse.eye_array(size))
