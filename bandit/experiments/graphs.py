"""The feedback graphs that a scenario shows its policies."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import graphopt
from graphopt import FeedbackGraph, InputError

from ..arguments import choice, flag, located, text
from ..policies.inputs import checked_graph, checked_order


@dataclass(frozen=True)
class GraphSource:
    """One graph for all runs, or a way to draw one for each run or, with ``redraw``, each round.

    ``probability`` multiplies every edge but the self-loops.
    """

    graph: FeedbackGraph | Callable[[np.random.Generator], FeedbackGraph]
    actions: int
    redraw: bool = False
    probability: float = 1.0

    def stream(self, rng: np.random.Generator) -> Iterator[FeedbackGraph]:
        """Yield each round's graph."""
        if self.redraw:
            return (self._draw(rng) for _ in itertools.count())
        return itertools.repeat(self._draw(rng))

    def _draw(self, rng: np.random.Generator) -> FeedbackGraph:
        source = self.graph(rng) if callable(self.graph) else self.graph
        graph = checked_graph(source, self.actions)
        if self.probability == 1.0:
            return graph
        edges = graph.to_sparse().tocoo()
        edges.data[edges.row != edges.col] *= self.probability
        return FeedbackGraph(edges, add_self_loops=False, labels=graph.labels)


def from_file(
    path: Path,
    labels: Sequence[str] | None,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
) -> FeedbackGraph:
    """Read a graph whose nodes are the actions."""
    graph = graphopt.read_graph(
        path,
        format=None if format is None else text(format, "format"),
        directed=None if directed is None else flag(directed, "directed"),
        add_self_loops=add_self_loops,
        weight=weight,
    )
    with located(str(path)):
        return matched(graph, labels)


def is_graph(value: object) -> bool:
    """Whether a scenario's ``graph`` is one, rather than a kind or a table that describes one."""
    described = isinstance(value, str | Mapping | int | float | PathLike) or callable(value)
    return not described


def drawn(source: Any, labels: Sequence[object] | None) -> FeedbackGraph:
    """Match a graph that a function returned. Nodes that are not the actions' names go in order."""
    graph = source if isinstance(source, FeedbackGraph) else FeedbackGraph(source)
    if graph.labels == tuple(range(len(graph))):
        return graph
    named = labels is not None and set(map(str, graph.labels)) == set(map(str, labels))
    return matched(graph, labels if named else None)


def matched(source: Any, labels: Sequence[object] | None) -> FeedbackGraph:
    """Put the nodes in the order of the actions, where those have names."""
    graph = FeedbackGraph(source)
    if labels is None:
        checked_order(graph.labels)
        return graph
    actions = list(map(str, labels))
    position = {str(label): i for i, label in enumerate(graph.labels)}
    if position.keys() != set(actions):
        if graph.labels == tuple(range(len(actions))):
            return graph  # Nodes 0..K-1 that are not the actions' names are their positions.
        for name in position:
            choice(name, "action", actions)
        absent = next(name for name in actions if name not in position)
        raise InputError(f"action {absent!r} is not a node; every action must be in the file")
    order = [position[name] for name in actions]
    return FeedbackGraph(graph.to_sparse()[order][:, order], add_self_loops=False, labels=actions)
