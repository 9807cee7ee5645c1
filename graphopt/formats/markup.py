"""GML and GraphML, through networkx."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import networkx as nx
import numpy as np
from networkx.readwrite.graphml import GraphMLReader

from ..arguments import listing
from ..arrays import Vector
from .edges import UNWEIGHTED, Edges
from .source import Source
from .values import as_labels

_GML_PARTS = re.compile(r'"[^"]*"|#.*|(\bgraph\s*\[)|(\bmultigraph\s+\d+)')


def parse_gml(source: Source, weight: str | None) -> list[Edges]:
    """Parse GML, naming nodes by ``id``, since ``label`` is optional and may repeat."""
    text = _GML_PARTS.sub(_as_multigraph, source.data.decode())
    with _reported(source, "GML"):
        graph = nx.parse_gml(text.split("\n"), label="id")
    return [_edges(source, graph, weight)]


def parse_graphml(source: Source, weight: str | None) -> list[Edges]:
    """Parse every graph of a GraphML file. XML declares its own encoding."""
    namespace = f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">'.encode()
    document: Any = source.raw.lstrip().replace(b"<graphml>", namespace, 1)
    with _reported(source, "GraphML"):
        graphs = list(GraphMLReader(force_multigraph=True)(string=document))
    if not graphs:
        raise source.error("the file has no <graph> element in the GraphML namespace")
    return [_edges(source, graph, weight) for graph in graphs]


def _as_multigraph(part: re.Match[str]) -> str:
    """Declare a multigraph, as networkx otherwise refuses the repeated edges of real files."""
    return part[0] + " multigraph 1 " if part[1] else "" if part[2] else part[0]


@contextmanager
def _reported(source: Source, kind: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern attributes and ports.
            yield
    except Exception as error:  # networkx meets a damaged file with a dozen kinds of error.
        place = re.search(r"at \((\d+), \d+\)$|: line (\d+), column \d+$", str(error))
        line = int(place[1] or place[2]) if place else None
        raise source.error(f"this is not valid {kind}: {error!s:.200}", line) from None


def _edges(source: Source, graph: Any, weight: str | None) -> Edges:
    position = {node: i for i, node in enumerate(graph)}
    ends = np.fromiter((position[end] for edge in graph.edges() for end in edge), np.int32)
    names = sorted({str(name) for *_, values in graph.edges(data=True) for name in values} - {"id"})
    notes = [f"edge attributes ignored: {listing(names)}"] * bool(names)
    weights = None
    if weight is not None:
        weights = _weights(source, graph, weight, names)
        notes = [f"{weight!r} as probabilities"]
    if any("label" in values for values in graph.nodes.values()):
        notes.append("nodes named by id, not by label")
    labels = as_labels([str(node) for node in graph])
    if graph.is_directed():
        return Edges(labels, ends[0::2], ends[1::2], weights, "directed", tuple(notes))
    return Edges(labels, ends[0::2], ends[1::2], weights, "undirected", tuple(notes))


def _weights(source: Source, graph: Any, weight: str, names: list[str]) -> Vector:
    defaults = graph.graph.get("edge_default")
    default = defaults.get(weight) if isinstance(defaults, dict) else None
    weights = []
    for tail, head, value in graph.edges(data=weight, default=default):
        try:
            weights.append(float(value))
        except (TypeError, ValueError, OverflowError):
            found = "lacks it" if value is None else f"has {value!r:.60}"
            raise source.error(
                f"weight is {weight!r}, but the edge from {tail!r} to {head!r} {found}; name an "
                f"attribute of numbers (there are {listing(names) or 'none'}), or {UNWEIGHTED}"
            ) from None
    return np.array(weights)
