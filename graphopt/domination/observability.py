"""A graph's observability class. Every edge counts, whatever its probability."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..core.arrays import Indices, Mask
from ..core.display import Displayed
from ..core.graph import FeedbackGraph, GraphLike, as_graph, columns, diagonal, labels_at
from ..core.vectors import unrevealed


@dataclass(frozen=True, eq=False)
class Observability(Displayed):
    """A graph's observability class.

    Attributes
    ----------
    kind
        ``"strong"``, ``"weak"`` or ``"none"``.
    nodes, indices
        The nodes responsible, by label and by ascending position: those that nothing reveals for
        ``"none"``, the weakly observable ones for ``"weak"``, and no node for ``"strong"``.
    """

    kind: Literal["strong", "weak", "none"]
    nodes: tuple[Hashable, ...]
    indices: Indices = field(repr=False)


def observability(graph: GraphLike) -> Observability:
    """Classify a graph as Alon, Cesa-Bianchi, Dekel and Koren (2015) do.

    A node is observable if some action reveals it, and strongly so if it reveals itself or every
    other action does. A graph is ``"strong"`` if all its nodes are strongly observable, ``"weak"``
    if they are only all observable, and otherwise ``"none"``.

    Examples
    --------
    >>> observability([[1, 1, 1], [0, 1, 0], [0, 0, 0]])
    Observability(kind='weak', nodes=(2,))
    """
    graph = as_graph(graph, probabilities=False)
    if (hidden := unrevealed(graph).copy()).size:
        return Observability("none", labels_at(graph, hidden), hidden)
    weak = np.flatnonzero(weakly_observable(graph)).astype(np.int32)
    return Observability("weak" if weak.size else "strong", labels_at(graph, weak), weak)


def weakly_observable(graph: FeedbackGraph) -> Mask:
    revealers = np.diff(columns(graph).indptr)
    return np.asarray((diagonal(graph) == 0.0) & (revealers > 0) & (revealers < len(graph) - 1))
