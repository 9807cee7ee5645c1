"""The check that a set is independent, made on the caller's own graph."""

import numpy as np

from ..core.arrays import Indices
from ..core.graph import FeedbackGraph, rows


def conflict(graph: FeedbackGraph, indices: Indices) -> tuple[int, int] | None:
    """Return an edge between two distinct positions of the set, or None if it is independent."""
    chosen = np.zeros(len(graph), dtype=np.bool_)
    chosen[indices] = True
    indptr, heads, _ = rows(graph)
    lengths = indptr[1:] - indptr[:-1]
    tails, heads = chosen.nonzero()[0].repeat(lengths[chosen]), heads[chosen.repeat(lengths)]
    inside = (chosen.take(heads) & (tails != heads)).nonzero()[0]
    return (int(tails[inside[0]]), int(heads[inside[0]])) if inside.size else None
