"""The check that a set is independent, made on the caller's own graph."""

import numpy as np

from ..arrays import Indices
from ..graph import FeedbackGraph, row_of_entries, rows


def conflict(graph: FeedbackGraph, indices: Indices) -> tuple[int, int] | None:
    """Return an edge between two distinct positions of the set, or None if it is independent."""
    chosen = np.zeros(len(graph), dtype=np.bool_)
    chosen[indices] = True
    tails, heads = row_of_entries(rows(graph)), rows(graph).indices
    inside = (chosen.take(tails) & chosen.take(heads) & (tails != heads)).nonzero()[0]
    return (int(tails[inside[0]]), int(heads[inside[0]])) if inside.size else None
