"""What GML and GraphML share: nodes with ids, and edges with a direction and attributes."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.arrays import Vector
from ...core.scalars import listing
from ..edges import UNWEIGHTED, Edges, Options
from ..source import Source, option
from ..text.values import TRUTH, as_labels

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
    if options.label is not None:
        notes.append(f"nodes named by {options.label!r}")
    elif any("label" in attributes for attributes in graph.nodes.values()):
        notes.append(f"nodes named by id; for their labels, pass {option('label', 'label')}")
    labels = as_labels(_names(source, graph.nodes, options.label))
    return Edges(labels, tails, heads, weights, "directed" if directed else "undirected", notes)


def _names(source: Source, nodes: dict[str, Attributes], label: str | None) -> list[str]:
    if label is None:
        return list(nodes)
    owner: dict[str, str] = {}
    for node, attributes in nodes.items():
        if not (name := attributes.get(label, "").strip()):
            choices = listing(sorted({key for each in nodes.values() for key in each}), 12)
            message = f"node {node!r} has no {label!r} to be named by"
            raise source.error(f"{message}; the nodes' attributes are {choices or 'none'}")
        if owner.setdefault(name, node) != node:
            message = f"the nodes {owner[name]!r} and {node!r} both have the {label} {name!r:.60}"
            raise source.error(f"{message}; rename one, or leave out label (--label)")
    return list(owner)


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
