"""The feedback graphs that a scenario shows its policies."""

import itertools
import logging
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np

import graphopt
from graphopt import FeedbackGraph, InputError
from graphopt.core.names import match, nodes_of_actions
from graphopt.formats import read_file


class Matcher:
    """Puts each graph's nodes in the order of the actions.

    Where the actions have no ``labels``, the first graph's nodes name them: 0 to K - 1 by number,
    and any others in order.
    """

    def __init__(self, size: int, labels: Sequence[Hashable] | None) -> None:
        self._positions = tuple(range(size))
        self._labels = None if labels is None else tuple(labels)

    def matched(self, source: Any, *, from_file: bool = False) -> FeedbackGraph:
        """Return the graph in that order. Only in a file are nodes 0 to K - 1 surely names."""
        graph = source if isinstance(source, FeedbackGraph) else FeedbackGraph(source)
        if self._labels is None:
            if len(graph) != (size := len(self._positions)):
                raise InputError(f"it has {len(graph):,} nodes, but there are {size:,} actions")
            self._labels = self._positions if match(graph.labels, self._positions) else graph.labels
        if graph.labels == self._labels == self._positions:
            return graph
        bare = graph.labels == self._positions and not from_file
        order = nodes_of_actions(graph.labels, self._labels, bare=bare)
        # To a policy, nodes 0 to K - 1 are positions, whatever they were to the environment.
        numbered = match(graph.labels, self._positions) is not None
        if tuple(order) == self._positions and (bare or not numbered):
            return graph
        edges = graph.to_sparse()[order][:, order]
        return FeedbackGraph(edges, add_self_loops=False, labels=None if numbered else self._labels)


@dataclass(frozen=True)
class GraphSource:
    """One graph for all runs, or a way to draw one for each run or, with ``redraw``, each round.

    A fixed graph is in the actions' order already, and a drawn one is matched to their ``labels``.
    ``probability`` multiplies every edge but the self-loops.
    """

    graph: FeedbackGraph | Callable[[np.random.Generator], Any]
    actions: int
    labels: Sequence[Hashable] | None
    redraw: bool
    probability: float

    @property
    def fixed(self) -> FeedbackGraph | None:
        """The graph of every run, unless it is random."""
        return self._thinned(self.graph) if isinstance(self.graph, FeedbackGraph) else None

    def stream(self, rng: np.random.Generator) -> Iterator[FeedbackGraph]:
        """Yield each round's graph."""
        if isinstance(self.graph, FeedbackGraph):
            return itertools.repeat(self._thinned(self.graph))
        matcher = Matcher(self.actions, self.labels)
        drawn = map(self._thinned, map(matcher.matched, map(self.graph, itertools.repeat(rng))))
        return drawn if self.redraw else itertools.repeat(next(drawn))

    def _thinned(self, graph: FeedbackGraph) -> FeedbackGraph:
        if self.probability == 1.0:
            return graph
        edges = graph.to_sparse().tocoo()
        edges.data[edges.row != edges.col] *= self.probability
        return FeedbackGraph(edges, add_self_loops=False, labels=graph.labels)


@wraps(graphopt.read_graph, assigned=())  # Its parameters are the kind's keys.
def from_file(path: Path, **keywords: Any) -> FeedbackGraph:
    """Read a graph whose nodes are the actions."""
    file = read_file(path, **keywords)
    logging.getLogger("graphbandit").info(file.description)
    return file.graph
