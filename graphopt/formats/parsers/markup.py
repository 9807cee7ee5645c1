"""What GML, GraphML, GEXF and Pajek share: nodes and edges, each with attributes."""

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.edges import Edges
from ...core.networks import attribute_columns, numbers, probabilities
from ...core.scalars import listing
from ...core.spelling import TRUTH, is_plain_integer
from ..edges import Options
from ..source import Source, option
from ..text.values import as_labels

Attributes: TypeAlias = dict[str, str]
FLAGS = {"0": False, "1": True, **TRUTH}


class Edge(NamedTuple):
    tail: str
    head: str
    directed: bool
    attributes: Attributes


@dataclass
class Markup:
    """One graph of a file. ``nodes`` goes by id."""

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    made_up_ids: bool = False  # As networkx writes GML, with positions for ids.


def markup_edges(source: Source, graph: Markup, options: Options) -> Edges:
    """Number the nodes in file order."""
    position = {node: i for i, node in enumerate(graph.nodes)}
    ends = [edge.tail for edge in graph.edges], [edge.head for edge in graph.edges]
    tails, heads = (np.array([position[end] for end in side], np.int32) for side in ends)
    columns = attribute_columns([edge.attributes for edge in graph.edges])
    weights, values, notes = None, {}, []
    if options.weight is None:
        values = {name: numbers(cells) for name, cells in columns.items()}
    elif options.weight:
        cells = columns.get(options.weight, [None] * tails.size)
        with source.blamed():
            weights = probabilities(*ends, cells, options.weight)
        notes.append(f"{options.weight!r} as probabilities")
    if others := [name for name in columns if name not in ("id", options.weight)]:
        notes.append(f"edge attributes: {listing(others)}")
    if options.label is not None:
        notes.append(f"nodes named by {options.label!r}")
    elif any("label" in attributes for attributes in graph.nodes.values()):
        _check_numbering(source, graph)
        notes.append(f"nodes named by id; for their labels, pass {option('label', 'label')}")
    labels = as_labels(_names(source, graph.nodes, options.label))
    edges = Edges(labels, tails, heads, "undirected", weights, values, notes=notes)
    return edges.directed_where(np.array([edge.directed for edge in graph.edges], np.bool_))


def _check_numbering(source: Source, graph: Markup) -> None:
    """Refuse labels that number the nodes, and may be meant rather than the ids."""
    nodes = graph.nodes
    labels = [attributes.get("label", "") for attributes in nodes.values()]
    numbered = all(map(is_plain_integer, labels)) and (graph.made_up_ids or {*labels} == {*nodes})
    if numbered and labels != list(nodes):
        node, label = next(pair for pair in zip(nodes, labels, strict=True) if len(set(pair)) > 1)
        raise source.error(
            f"the node with id {node} has the label {label}, and either number could name it. "
            f"Pass {option('label', 'label')} or {option('label', 'id')}"
        )


def _names(source: Source, nodes: dict[str, Attributes], label: str | None) -> list[str]:
    if label in (None, "id"):
        return list(nodes)
    owner: dict[str, str] = {}
    for node, attributes in nodes.items():
        if not (name := attributes.get(str(label), "").strip()):
            choices = listing(sorted({key for each in nodes.values() for key in each}), 12)
            message = f"node {node!r} has no {label!r} to be named by"
            raise source.error(f"{message}; the nodes' attributes are {choices or 'none'}")
        if owner.setdefault(name, node) != node:
            message = f"the nodes {owner[name]!r} and {node!r} both have the {label} {name!r:.60}"
            raise source.error(f"{message}; rename one, or pass {option('label', 'id')}")
    return list(owner)
