"""Validation of what comes with a graph: vectors, batches of them, and sets of nodes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Indices, Matrix, Vector
from .conversion import doubt_mask, node_list
from .errors import InputError, warn
from .graph import FeedbackGraph, labels_at, named_by_table, per_graph, positions_of, rows
from .names import are_placeholders, is_frame, is_series, match, order, real_array, unpack
from .scalars import listing

VectorLike: TypeAlias = ArrayLike | Mapping[Any, float]


def vector(graph: FeedbackGraph, values: VectorLike, name: str) -> Vector:
    """Return a fresh array with one finite number for each node, from a list or a mapping."""
    if hasattr(values, "keys") or is_frame(values):  # A pandas Series goes by label too.
        values = _in_label_order(graph, values, name)
    array = real_array(values, name).astype(np.float64)
    if array.shape != (len(graph),):
        found = f"length {array.size}" if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(f"{name} has {found}, but needs one value for each of {len(graph)} nodes")
    return _finite(graph, array, name)


def nonnegative(graph: FeedbackGraph, values: VectorLike, name: str) -> Vector:
    """Return a `vector` with no value below 0."""
    array = vector(graph, values, name)
    if array.min() < 0.0:
        i = array.argmin()
        raise InputError(f"{name} is {array[i]} at node {graph.labels[i]!r}; use 0 or more")
    return array


def vectors(graph: FeedbackGraph, values: object, name: str) -> Matrix:
    """Return a fresh n x K array of finite numbers, from an array, a frame or a list of rows."""
    return _finite(graph, by_node(graph, values, name).astype(np.float64, order="C"), name)


def by_node(graph: FeedbackGraph, values: Any, name: str) -> NDArray[Any]:
    """Put the columns of n rows in the graph's order. The result may be the caller's own array."""
    if isinstance(values, np.ndarray) and (values.ndim != 1 or values.dtype != object):
        table = real_array(values, name)
    elif is_frame(values):
        cells, index, columns = unpack(values)
        on_its_side = match(index, graph.labels) and not match(columns, graph.labels)
        if on_its_side and not are_placeholders(index):
            warn(f"{name} has the nodes in its index, but they belong in its columns; use {name}.T")
        table = real_array(cells, name)[:, order(columns, graph.labels, f"the columns of {name}")]
    elif isinstance(values, Sequence | np.ndarray) and not isinstance(values, str | bytes):
        listed = [_row(graph, row, f"row {i} of {name}") for i, row in enumerate(values)]
        table = real_array(listed, name) if listed else np.empty((0, len(graph)))
    else:
        table = real_array(values, name)
    if table.ndim != 2 or table.shape[1] != len(graph):
        raise InputError(f"{name} has shape {table.shape}, but needs (n, {len(graph)})")
    return table


def positions(graph: FeedbackGraph, nodes: Iterable[Hashable], name: str) -> Indices:
    """Return the position of each label, in the order given."""
    given = node_list(nodes, name)
    try:
        found = positions_of(graph, given, name)
    except InputError:
        numbers = (type(node) is int or isinstance(node, np.integer) for node in given)
        if not (named_by_table(graph) and all(numbers) and set(given) <= set(range(len(graph)))):
            raise
        warn(f"{name} was taken by position; the frame names its nodes {listing(graph.labels)}")
        found = np.array(given, dtype=np.int32)
    doubt_mask(nodes, given, len(graph), name)
    return found


def require_revealed(graph: FeedbackGraph, among: Indices | None = None) -> None:
    """Refuse a graph in which nothing reveals some node (or some node of ``among``)."""
    hidden = unrevealed(graph)
    if among is not None and hidden.size:
        hidden = np.intersect1d(hidden, among)
    if hidden.size:
        raise InputError(
            f"no action reveals node{'s' * (hidden.size > 1)} {listing(labels_at(graph, hidden))}; "
            "add an edge into each such node, or self-loops with add_self_loops=True"
        )


@per_graph
def unrevealed(graph: FeedbackGraph) -> Indices:
    """The nodes with no edge into them, not even a self-loop."""
    seen = np.zeros(len(graph), dtype=np.bool_)
    seen[rows(graph).indices] = True
    return (~seen).nonzero()[0].astype(np.int32)


def _row(graph: FeedbackGraph, row: Any, name: str) -> Any:
    if is_series(row):
        return row.to_numpy()[order(row.index.tolist(), graph.labels, f"the names in {name}")]
    return real_array(_in_label_order(graph, row, name) if hasattr(row, "keys") else row, name)


def _in_label_order(graph: FeedbackGraph, values: Any, name: str) -> list[Any]:
    if is_frame(values):
        raise InputError(f"{name} is a frame; give one row or one column of it")
    keys = list(values.keys())
    if (found := match(keys, graph.labels)) is None:
        places = positions(graph, keys, name)
        counts, found = np.bincount(places, minlength=len(graph)), places.argsort().tolist()
        for wrong, fault in ((counts == 0, "no value"), (counts > 1, "more than one value")):
            if nodes := labels_at(graph, wrong.nonzero()[0].astype(np.int32)):
                plural = "s" * (len(nodes) > 1)
                raise InputError(f"{name} has {fault} for node{plural} {listing(nodes)}")
    given = values.tolist() if is_series(values) else [values[key] for key in keys]
    ordered = [given[i] for i in found]
    if str in map(type, ordered):
        node, word = next(x for x in zip(graph.labels, ordered, strict=True) if type(x[1]) is str)
        raise InputError(f"{name} must hold real numbers, but is {word!r:.60} at node {node!r}")
    return ordered


def _finite(graph: FeedbackGraph, array: Vector, name: str) -> Vector:
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:
        first = int(finite.argmin())
        row, i = divmod(first, len(graph))
        value = "NaN" if np.isnan(array.flat[first]) else array.flat[first]
        place = f"node {graph.labels[i]!r}" + f" in row {row}" * (array.ndim == 2)
        raise InputError(f"{name} is {value} at {place}; values must be finite")
    return array
