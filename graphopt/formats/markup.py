"""What GML and GraphML share: nodes with ids, and edges with a direction and attributes."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Vector
from ..core.scalars import listing
from .edges import UNWEIGHTED, Edges, Options
from .source import Source
from .values import TRUTH, as_labels

Attributes: TypeAlias = dict[str, str]
FLAGS = {"0": False, "1": True, **TRUTH}


class Edge(NamedTuple):
    tail: str
    head: str
    directed: bool
    attributes: Attributes


@dataclass
class Markup:
    """One graph of a file. ``directed`` is the default of its edges, and ``nodes`` goes by id."""

    directed: bool
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)


def markup_edges(source: Source, graph: Markup, options: Options) -> Edges:
    """Number the nodes in file order. Among arcs, an undirected edge becomes one each way."""
    edges = graph.edges
    directed = graph.directed or any(edge.directed for edge in edges)
    if directed:
        edges = edges + [e._replace(tail=e.head, head=e.tail) for e in edges if not e.directed]
    position = {node: i for i, node in enumerate(graph.nodes)}
    tails = np.array([position[edge.tail] for edge in edges], np.int32)
    heads = np.array([position[edge.head] for edge in edges], np.int32)
    names = sorted({name for edge in edges for name in edge.attributes} - {"id"})
    weights, notes = None, [f"edge attributes ignored: {listing(names)}"] * bool(names)
    if options.weight is not None:
        weights = _weights(source, edges, options.weight, names)
        notes = [f"{options.weight!r} as probabilities"]
    if any("label" in attributes for attributes in graph.nodes.values()):
        notes.append("nodes named by id, not by label")
    labels = as_labels(list(graph.nodes))
    return Edges(labels, tails, heads, weights, "directed" if directed else "undirected", notes)


def _weights(source: Source, edges: list[Edge], weight: str, names: list[str]) -> Vector:
    weights = []
    for tail, head, _, attributes in edges:
        text = attributes.get(weight, "").strip()
        try:
            weights.append(float(TRUTH.get(text.lower(), text)))
        except ValueError:
            found = f"has {text!r:.60}" if text else "lacks it"
            raise source.error(
                f"weight is {weight!r}, but the edge from {tail!r} to {head!r} {found}; name an "
                f"attribute of numbers (there are {listing(names) or 'none'}), or {UNWEIGHTED}"
            ) from None
    return np.array(weights)
