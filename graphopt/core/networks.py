"""The graphs of networkx and igraph, and the attributes of their edges."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from .arrays import Adjacency, Vector
from .edges import Direction, Edges, Rules, assemble, self_loop_error
from .errors import InputError
from .matrices import row_of_entries
from .names import is_instance
from .spelling import edge_value

# A graph with this attribute has probabilities for weights, and all the self-loops that it means.
_AS_WRITTEN = "feedback_graph"


def is_network(source: object) -> bool:
    return is_instance(source, "networkx", "Graph") or is_instance(source, "igraph", "Graph")


def from_network(source: Any, rules: Rules) -> tuple[Adjacency, Sequence[Hashable]]:
    is_networkx = is_instance(source, "networkx", "Graph")
    labels, ends, columns = (_networkx if is_networkx else _igraph)(source)
    tails, heads = ends[0::2], ends[1::2]
    if is_networkx and source.graph.get(_AS_WRITTEN):
        weight = "weight" if rules.weight is None else rules.weight
        rules = rules._replace(weight=weight, add_self_loops=bool(rules.add_self_loops))
    loops, size = np.unique(tails[tails == heads]).size, len(labels)
    if rules.add_self_loops is None and 0 < loops < size:
        found = f"only {loops} of the graph's {size} nodes have a self-loop"
        raise self_loop_error(found, rules.spell)
    direction: Direction = "directed" if source.is_directed() else "undirected"
    edges = Edges(labels, tails, heads, direction, values=edge_values(columns, rules.weight))
    return assemble(edges, rules).matrix, labels


def to_networkx(matrix: Adjacency, labels: Sequence[Hashable], directed: bool) -> Any:
    import networkx as nx

    graph: Any = nx.DiGraph() if directed else nx.Graph()
    graph.graph[_AS_WRITTEN] = True
    graph.add_nodes_from(labels)
    tails, heads = row_of_entries(matrix), matrix.indices
    kept = slice(None) if directed else tails <= heads
    entries = zip(*(part[kept].tolist() for part in (tails, heads, matrix.data)), strict=True)
    graph.add_weighted_edges_from((labels[u], labels[v], chance) for u, v, chance in entries)
    return graph


def attribute_columns(attributes: Sequence[Mapping[Any, Any]]) -> dict[Hashable, list[Any]]:
    """Turn each edge's attributes into columns, with None where an edge lacks one."""
    try:
        names = dict.fromkeys(name for each in attributes for name in each)
        return {name: [each.get(name) for each in attributes] for name in names}
    except (TypeError, AttributeError):
        raise InputError("some edges end in a mapping and some do not; give each one") from None


def edge_values(columns: Mapping[Hashable, list[Any]], weight: Hashable) -> dict[Hashable, Vector]:
    """Convert the columns that ``weight`` leaves in play, with NaN for a cell that is no number."""
    return {
        name: np.fromiter(map(_number, cells if weight in (None, name) else ()), np.float64)
        for name, cells in columns.items()
    }


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError, OverflowError):
        return edge_value(cell.strip()) if isinstance(cell, str) else np.nan


def _networkx(source: Any) -> tuple[Sequence[Hashable], Any, dict[Hashable, list[Any]]]:
    position = {label: i for i, label in enumerate(source)}
    ends: list[int] = []
    attributes = []
    for tail, head, data in source.edges(data=True):
        ends += position[tail], position[head]
        attributes.append(data)
    columns = attribute_columns(attributes) if any(attributes) else {}
    return tuple(source), np.array(ends, np.int32), columns


def _igraph(source: Any) -> tuple[Sequence[Hashable], Any, dict[Hashable, list[Any]]]:
    labels: Sequence[Hashable] = range(source.vcount())
    # Graph.from_networkx keeps the names under the second of these.
    if keys := [key for key in ("name", "_nx_name") if key in source.vs.attributes()]:
        labels = tuple(source.vs[keys[0]])
    names = [name for name in source.es.attributes() if name != "_nx_multiedge_key"]
    columns = {name: source.es[name] for name in names}
    return labels, np.array(source.get_edgelist(), np.int32).ravel(), columns
