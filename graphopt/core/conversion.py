"""Whatever serves as a graph, turned into an `Adjacency` and its labels."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .arrays import Adjacency, Indices, Vector
from .errors import InputError, warn
from .matrices import from_dense, from_edges, from_sparse, row_of_entries
from .names import (
    are_placeholders,
    is_frame,
    is_instance,
    is_table,
    match,
    order,
    real_array,
    unpack,
)
from .scalars import listing

Labels: TypeAlias = range | tuple[Hashable, ...]


def convert(
    source: Any, weight: str | None, add_self_loops: bool | None
) -> tuple[Adjacency, Labels]:
    """Read any kind of source. Its entries are yet to be checked."""
    if type(source) is np.ndarray and weight is None:
        return from_dense(source), range(len(source))
    if not (weight is None or isinstance(weight, str)):
        raise InputError(f"weight must be the name of an edge attribute, not {weight!r:.60}")
    if is_network(source):
        return _from_network(source, weight, add_self_loops)
    if weight is not None:
        raise InputError(
            f"weight={weight!r} names an edge attribute, which only a networkx or igraph graph "
            "has; a matrix's entries are its probabilities, so leave weight out"
        )
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        raise InputError(f"graph is the path {str(source)!r}; open it with read_graph(path)")
    if is_table(source):
        return _from_table(source)
    matrix = from_sparse(source) if sparse.issparse(source) else from_dense(source)
    return matrix, range(matrix.indptr.size - 1)


def renamed(own: Labels, labels: Iterable[Hashable]) -> Labels:
    new = checked_labels(labels)
    if len(new) != len(own):
        raise InputError(f"labels has {len(new)} names, but the graph has {len(own)} nodes")
    named = not isinstance(own, range) and own != tuple(range(len(own)))
    if named and own != tuple(new) and set(own) == set(new):
        warn(
            "labels has the graph's own names in another order, and renames the nodes by position; "
            "to reorder them instead, use FeedbackGraph(g).subgraph(labels)"
        )
    return new


def check_entries(matrix: Adjacency, labels: Sequence[Hashable]) -> None:
    valid = (matrix.data >= 0.0) & (matrix.data <= 1.0)
    if np.count_nonzero(valid) < valid.size:
        k = valid.argmin()
        tail, head = labels[row_of_entries(matrix)[k]], labels[matrix.indices[k]]
        value = "NaN" if np.isnan(matrix.data[k]) else matrix.data[k]
        raise InputError(
            f"graph has {value} on the edge from {tail!r} to {head!r}; "
            "entries are probabilities and must lie in [0, 1]"
        )


def self_loops_by_default(source: object, matrix: Adjacency) -> bool:
    loops = np.count_nonzero(row_of_entries(matrix) == matrix.indices)
    size = matrix.indptr.size - 1
    if is_network(source):
        if loops in (0, size):
            return bool(loops == 0)
        doubt = f"only {loops} of the graph's {size} nodes have a self-loop"
    elif loops:
        return False
    else:
        doubt = "the matrix has no self-loop"
    raise InputError(
        f"{doubt}, and self-loops change the answer. If every action reveals itself, write "
        "FeedbackGraph(g, add_self_loops=True); to take it as written, "
        "FeedbackGraph(g, add_self_loops=False)"
    )


def doubt_zero_loops(
    labels: Sequence[Hashable], tails: Indices, heads: Indices, weights: Vector
) -> None:
    """Warn before self-loops that nobody asked for replace those written with probability 0."""
    if nodes := np.unique(tails[(tails == heads) & (weights == 0.0)]).tolist():
        warn(
            f"the self-loop of probability 0 at {listing([labels[i] for i in nodes])} was raised "
            "to 1; pass add_self_loops=True to confirm, or False to take the edges as written"
        )


def checked_labels(labels: Iterable[Hashable], name: str = "labels") -> Labels:
    if isinstance(labels, range):
        return labels
    if isinstance(labels, set | frozenset):
        raise InputError(f"{name} is a set, which has no order; give a list")
    try:
        labels = tuple(labels.tolist() if isinstance(labels, np.ndarray) else labels)
        distinct = len(set(labels))
    except TypeError as error:
        raise InputError(f"{name} must be a list of hashable names: {error}") from None
    if distinct < len(labels):
        repeated = Counter(labels).most_common(1)[0][0]
        raise InputError(f"{name} must differ, but {repeated!r} repeats")
    return labels


def node_list(nodes: Iterable[Hashable], name: str) -> list[Hashable]:
    """List a collection of labels, and refuse what only looks like one."""
    if isinstance(nodes, str | bytes) or is_frame(nodes) or not np.iterable(nodes):
        raise InputError(f"{name} must be a collection of labels, such as [{nodes!r:.60}]")
    return nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)


def doubt_mask(nodes: object, given: list[Hashable], size: int, name: str) -> None:
    """Warn of a choice among ``size`` nodes that looks like a 0 or 1 for each."""
    if isinstance(nodes, Mapping):
        if any(isinstance(x, Real | np.bool_) and not x for x in nodes.values()):
            warn(f"{name} is a mapping, and all its keys count, even those that map to 0 or False")
    elif len(given) == size > 2 and all(isinstance(x, Real) and x in (0, 1) for x in given):
        warn(f"{name} looks like a mask, but was taken as the labels 0 and 1; list the nodes meant")


def is_network(source: object) -> bool:
    return is_instance(source, "networkx", "Graph") or is_instance(source, "igraph", "Graph")


def _from_network(
    source: Any, weight: str | None, add_self_loops: bool | None
) -> tuple[Adjacency, Labels]:
    """Convert a graph of networkx or igraph."""
    read = _networkx if is_instance(source, "networkx", "Graph") else _igraph
    labels, ends, weights = read(source, weight)
    tails, heads = ends[0::2], ends[1::2]
    if add_self_loops is None and weights is not None and not weights[tails == heads].any():
        doubt_zero_loops(labels, tails, heads, weights)
    return from_edges(labels, tails, heads, weights, directed=source.is_directed()), labels


def _from_table(source: Any) -> tuple[Adjacency, Labels]:
    """Match a table's columns to its rows. Where only one of the two has names, they serve both."""
    cells, index, columns = unpack(source)
    if not is_frame(source) and match(columns, index) is None:
        index = range(len(index))  # The names of Series need not be those of nodes.
    if len(columns) == len(index) + 1 and is_frame(source) and are_placeholders(index):
        first = list(source[columns[0]])  # As read from a CSV, this column names the rows.
        if match(columns[1:], first) is not None:
            cells, index, columns = cells[:, 1:], first, columns[1:]
    if len(columns) != len(index):
        raise InputError(
            f"graph must be a square matrix, but its shape is {cells.shape}; "
            "for a table of edges, use FeedbackGraph.from_edges"
        )
    found: list[int] | slice | None = match(columns, index)
    labels = index
    if found is None and are_placeholders(index):
        found, labels = slice(None), index if are_placeholders(columns) else columns
    elif found is None:
        found = order(columns, index, "the columns of graph", "its index")
        labels = index if are_placeholders(columns) else range(len(index))
    distinct = tuple(labels) if len(set(labels)) == len(labels) else range(len(labels))
    return from_dense(real_array(cells, "graph")[:, found]), distinct


def probabilities(edges: Iterable[tuple[Hashable, Hashable, Any]], weight: Hashable) -> Vector:
    """Collect the number that each edge carries after its tail and its head."""
    found = []
    for tail, head, value in edges:
        try:
            found.append(float(value))
        except (TypeError, ValueError, OverflowError):
            need = "there must be" if weight is None else f"weight={weight!r} must name"
            fault = "lacks it" if value is None else f"has {value!r:.60}"
            raise InputError(
                f"{need} a number on every edge, but the edge from {tail!r} to {head!r} {fault}"
            ) from None
    return np.array(found)


def _networkx(source: Any, weight: str | None) -> tuple[Labels, Indices, Vector | None]:
    position = {label: i for i, label in enumerate(source)}
    ends = np.fromiter((position[end] for edge in source.edges() for end in edge), np.int32)
    weights = None if weight is None else probabilities(source.edges(data=weight), weight)
    return tuple(source), ends, weights


def _igraph(source: Any, weight: str | None) -> tuple[Labels, Indices, Vector | None]:
    labels: Labels = range(source.vcount())
    # Graph.from_networkx keeps the names under the second of these.
    if keys := [key for key in ("name", "_nx_name") if key in source.vs.attributes()]:
        labels = checked_labels(source.vs[keys[0]], "the names of the vertices")
    pairs, weights = source.get_edgelist(), None
    if weight is not None:
        values = source.es[weight] if weight in source.es.attributes() else [None] * len(pairs)
        named = ((labels[u], labels[v], x) for (u, v), x in zip(pairs, values, strict=True))
        weights = probabilities(named, weight)
    return labels, np.array(pairs, np.int32).ravel(), weights
