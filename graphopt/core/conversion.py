"""Whatever serves as a graph, turned into an `Adjacency` and its labels."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .array_checks import real_array
from .arrays import Adjacency
from .edges import Rules, self_loop_error
from .errors import InputError
from .matrices import (
    from_dense,
    from_sparse,
    row_of_entries,
    submatrix,
    with_self_loops,
)
from .names import are_placeholders, are_shuffled, is_frame, is_table, locate, match, order, unpack
from .networks import from_network, is_network
from .scalars import listing
from .spelling import keyword

Labels: TypeAlias = range | tuple[Hashable, ...]


def convert(
    source: Any, add_self_loops: bool | None, weight: object, *, probabilities: bool = True
) -> tuple[Adjacency, Labels]:
    """Read any kind of source. Its entries are yet to be checked."""
    if type(source) is np.ndarray and weight is None:  # The usual case, on a hot path.
        matrix, labels = from_dense(source), checked_labels(range(len(source)))
    elif not (weight is None or weight is False or isinstance(weight, str)):
        raise InputError(f"weight must be the name of an edge attribute, not {weight!r:.60}")
    elif is_network(source):
        rules = Rules(None, add_self_loops, weight, probabilities, _call)
        matrix, names = from_network(source, rules)
        return matrix, checked_labels(names, "the names of the nodes")
    elif weight is not None:
        raise InputError(
            f"weight={weight!r} is about an edge attribute, which only a networkx or igraph graph "
            "has; a matrix's entries are its probabilities, so leave weight out"
        )
    else:
        matrix, labels = _from_matrix(source)
    if add_self_loops is None and not (row_of_entries(matrix) == matrix.indices).any():
        raise self_loop_error("the matrix has no self-loop", _call)
    return with_self_loops(matrix) if add_self_loops else matrix, labels


def relabelled(matrix: Adjacency, own: Labels, labels: Any) -> tuple[Adjacency, Labels]:
    """Rename the nodes by a mapping or by position, or put their own names in a new order."""
    if isinstance(labels, Mapping):
        if missing := [name for name in own if name not in labels]:
            raise InputError(f"labels has no new name for {listing(missing)}")
        return matrix, checked_labels(labels[name] for name in own)
    new = checked_labels(labels)
    if len(new) != len(own):
        raise InputError(f"labels has {len(new)} names, but the graph has {len(own)} nodes")
    if (isinstance(own, range) and own.start == 0) or are_placeholders(own):
        return matrix, new
    if (found := match(own, new)) is not None:
        return submatrix(matrix, np.array(found, np.int32)), new
    if are_shuffled(own) or any(i not in (-1, k) for k, i in enumerate(locate(new, own))):
        raise InputError(
            f"labels could go by name or by position, as the graph's own are {listing(own)}. "
            f"Give a mapping from each of these to its new name: {{{own[0]!r}: {new[0]!r}, ...}}"
        )
    return matrix, new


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


def _call(name: str, value: object) -> str:
    """A solver takes none of these keywords, so show where they go."""
    return f"FeedbackGraph(g, {keyword(name, value)})"


def _from_matrix(source: Any) -> tuple[Adjacency, Labels]:
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        raise InputError(f"graph is the path {str(source)!r}; open it with read_graph(path)")
    if is_table(source):
        return _from_table(source)
    matrix = from_sparse(source) if sparse.issparse(source) else from_dense(source)
    return matrix, range(matrix.indptr.size - 1)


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
    # A cross table names both its axes, so its numbers from 0 are nodes, and were not made up.
    axes = [getattr(axis, "name", None) for axis in getattr(source, "axes", [None])]
    if found is None and None not in axes:
        raise InputError(
            f"graph has the rows {listing(index)}, but the columns {listing(columns)}. Give both "
            "every node, with graph.reindex(index=nodes, columns=nodes, fill_value=0)"
        )
    if found is None and are_placeholders(index):
        found, labels = slice(None), index if are_placeholders(columns) else columns
    elif found is None:
        found = order(columns, index, "the columns of graph", "its index")
    distinct = tuple(labels) if len(set(labels)) == len(labels) else range(len(labels))
    return from_dense(real_array(cells, "graph")[:, found]), distinct
