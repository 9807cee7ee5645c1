"""The local search for covers, with a row for each edge. What a cover leaves is independent."""

import numpy as np

from ...core.arrays import Mask
from ...covering import CoverSearch
from ..conflicts import Graph

_INERTIA = 30  # An edge's first weight.


def vertex_covers(graph: Graph, independent: Mask) -> CoverSearch:
    """Start a search for small vertex covers, from the nodes outside an independent set."""
    tails, heads = np.arange(graph.size, dtype=np.uint32).repeat(graph.degrees), graph.indices
    once = tails < heads
    ends = np.column_stack([tails[once], heads[once]]).ravel().view(np.int32)
    edges_at = graph.indptr.view(np.int32), (ends.argsort(kind="stable") // 2).astype(np.int32)
    ends_of = np.arange(0, ends.size + 1, 2, dtype=np.int32), ends
    return CoverSearch(edges_at, ends_of, np.ones(graph.size), ~independent, inertia=_INERTIA)
