"""What GML, GraphML, GEXF and Pajek share: nodes and edges, each with attributes."""

from collections import Counter
from typing import NamedTuple, TypeAlias

import numpy as np

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.networks import attribute_columns, edge_values
from ...core.scalars import listing
from ...core.spelling import TRUTH, is_plain_integer
from ..edges import Options
from ..source import option
from ..text.values import as_labels

Attributes: TypeAlias = dict[str, str]
Node: TypeAlias = tuple[str, Attributes]  # With its id.
FLAGS = {"0": False, "1": True, **TRUTH}


class Edge(NamedTuple):
    tail: str
    head: str
    directed: bool
    attributes: Attributes


def markup_edges(
    declared: list[Node], edges: list[Edge], options: Options, *, made_up_ids: bool = False
) -> Edges:
    """Number the nodes in file order. networkx makes up the ids of GML from the nodes' places."""
    nodes = dict(declared)
    strays: dict[str, Attributes] = {end: {} for e in edges for end in e[:2] if end not in nodes}
    if (strays or len(nodes) < len(declared)) and not options.exact_names:
        repeated = [node for node, n in Counter(node for node, _ in declared).items() if n > 1]
        fault = "nodes share an id" if repeated else "edges end at ids that no node has"
        advice = f"to make one node of each id, pass {option('exact_names', True)}"
        raise InputError(f"{fault}: {listing(repeated or list(strays)):.200}; {advice}")
    nodes |= strays
    position = {node: i for i, node in enumerate(nodes)}
    tails = np.array([position[edge.tail] for edge in edges], np.int32)
    heads = np.array([position[edge.head] for edge in edges], np.int32)
    values = edge_values(attribute_columns([edge.attributes for edge in edges]), options.weight)
    notes = [f"nodes named by {options.label!r}"] if options.label else []
    if options.label is None and any("label" in attributes for attributes in nodes.values()):
        _check_numbering(nodes, made_up_ids)
        notes.append(f"nodes named by id; for their labels, pass {option('label', 'label')}")
    labels = as_labels(_names(nodes, options.label))
    undirected = Edges(labels, tails, heads, "undirected", values=values, notes=notes)
    return undirected.directed_where(np.array([edge.directed for edge in edges], np.bool_))


def _check_numbering(nodes: dict[str, Attributes], made_up_ids: bool) -> None:
    """Refuse labels that number the nodes, and may be meant rather than the ids."""
    labels = [attributes.get("label", "") for attributes in nodes.values()]
    numbered = all(map(is_plain_integer, labels)) and (made_up_ids or {*labels} == {*nodes})
    if numbered and labels != list(nodes):
        advice = f"pass {option('label', 'label')} or {option('label', 'id')}"
        raise InputError(f"the nodes' labels and their ids number them differently; {advice}")


def _names(nodes: dict[str, Attributes], label: str | None) -> list[str]:
    if label in (None, "id"):
        return list(nodes)
    owner: dict[str, str] = {}
    for node, attributes in nodes.items():
        if not (name := attributes.get(str(label), "").strip()):
            choices = listing(sorted({key for each in nodes.values() for key in each}), 12)
            message = f"node {node!r} has no {label!r} to be named by"
            raise InputError(f"{message}; the nodes' attributes are {choices or 'none'}")
        if owner.setdefault(name, node) != node:
            message = f"the nodes {owner[name]!r} and {node!r} both have the {label} {name!r:.60}"
            raise InputError(f"{message}; rename one, or pass {option('label', 'id')}")
    return list(owner)
