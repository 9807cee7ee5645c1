"""Validation of what comes with a graph: vectors, batches of them, and sets of nodes."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .array_checks import real_array
from .arrays import Indices, Vector
from .errors import InputError
from .graph import FeedbackGraph, labels_at, per_graph, positions_of, rows
from .names import (
    are_placeholders,
    are_shuffled,
    chosen_labels,
    in_graph_order,
    is_frame,
    is_series,
    locate,
    match,
    order,
    unpack,
)
from .scalars import listing

VectorLike: TypeAlias = ArrayLike | Mapping[Any, float]


def vector(
    graph: FeedbackGraph,
    values: VectorLike,
    name: str,
    *,
    default: float | None = None,
    infinite: bool = False,
) -> Vector:
    """Return a fresh array with a number for each node, from a list, a mapping or a Series.

    With a ``default``, a mapping may leave nodes out, and one number stands for every node.
    The numbers are finite, unless they may be ``infinite``.
    """
    array = _row(graph, values, name, default).astype(np.float64)
    if array.ndim == 0 and default is not None:
        array = np.full(len(graph), array)
    if array.shape != (len(graph),):
        found = f"length {array.size}" if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(f"{name} has {found}, but needs one value for each of {len(graph)} nodes")
    sound = ~np.isnan(array) if infinite else np.isfinite(array)
    if np.count_nonzero(sound) < sound.size:
        i = sound.argmin()
        value, need = "NaN" if np.isnan(array[i]) else array[i], "numbers" if infinite else "finite"
        raise InputError(f"{name} is {value} at node {graph.labels[i]!r}; values must be {need}")
    return array


def nonnegative(
    graph: FeedbackGraph,
    values: VectorLike,
    name: str,
    *,
    default: float | None = None,
    infinite: bool = False,
) -> Vector:
    """Return a `vector` with no value below 0."""
    array = vector(graph, values, name, default=default, infinite=infinite)
    if array.min() < 0.0:
        i = array.argmin()
        raise InputError(f"{name} is {array[i]} at node {graph.labels[i]!r}; use 0 or more")
    return array


def by_node(graph: FeedbackGraph, values: Any, name: str) -> NDArray[Any]:
    """Put the columns of n rows in the graph's order. The result may be the caller's own array."""
    if is_frame(values):
        table = _columns(graph, values, name)
    elif _is_list_of_rows(values):
        listed = [_row(graph, row, f"row {i} of {name}") for i, row in enumerate(values)]
        table = real_array(listed, name) if listed else np.empty((0, len(graph)))
    else:
        table = _unnamed(graph, values, name)
    if table.ndim != 2 or table.shape[1] != len(graph):
        raise InputError(f"{name} has shape {table.shape}, but needs (n, {len(graph)})")
    return table


def by_label(graph: FeedbackGraph, values: Any) -> Any:
    """Make a list or array that is known to follow ``graph.labels`` fit to pass to any solver."""
    return in_graph_order(graph.labels, values) if shuffled(graph) else values


def positions(graph: FeedbackGraph, nodes: Iterable[Hashable], name: str) -> Indices:
    """Return the position of each label, in the order given."""
    return positions_of(graph, chosen_labels(nodes, len(graph), name), name)


def require_revealed(graph: FeedbackGraph, among: Indices | None = None) -> None:
    """Refuse a graph in which nothing reveals some node (or some node of ``among``)."""
    hidden = unrevealed(graph)
    if among is not None and hidden.size:
        hidden = np.intersect1d(hidden, among)
    if hidden.size:
        raise InputError(
            f"no action reveals {_nodes(graph, hidden)}; "
            "add an edge into each such node, or self-loops with add_self_loops=True"
        )


@per_graph
def unrevealed(graph: FeedbackGraph) -> Indices:
    """The nodes with no edge into them, not even a self-loop."""
    seen = np.zeros(len(graph), dtype=np.bool_)
    seen[rows(graph).indices] = True
    return (~seen).nonzero()[0].astype(np.int32)


@per_graph
def shuffled(graph: FeedbackGraph) -> bool:
    """Whether the nodes are 0 to K - 1 out of order, so that a bare array needs `vector`."""
    return are_shuffled(graph.labels)


def _is_list_of_rows(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 1 and values.dtype == object
    return isinstance(values, Sequence) and not isinstance(values, str | bytes)


def _unnamed(graph: FeedbackGraph, values: Any, name: str) -> NDArray[Any]:
    """Refuse values that differ by whether they go by label or by position."""
    array = real_array(values, name)
    doubtful = shuffled(graph) and array.shape[-1:] == (len(graph),)
    if doubtful and not np.array_equal(array[..., locate(graph.labels, range(len(graph)))], array):
        raise InputError(
            f"{name} has no names, and the graph's nodes are numbered out of order "
            f"({listing(graph.labels)}). Give each vector as a mapping: dict(enumerate(values)) if "
            "values[i] is node i's, or dict(zip(graph.labels, values)) if it follows that order"
        )
    return array


def _columns(graph: FeedbackGraph, frame: Any, name: str) -> NDArray[Any]:
    cells, index, columns = unpack(frame)
    if not (match(columns, graph.labels) or are_placeholders(index)) and match(index, graph.labels):
        raise InputError(f"{name} has the nodes in its index, and not its columns; pass {name}.T")
    return real_array(cells, name)[:, order(columns, graph.labels, f"the columns of {name}")]


def _row(graph: FeedbackGraph, row: Any, name: str, default: float | None = None) -> NDArray[Any]:
    if type(row) is np.ndarray:
        return _unnamed(graph, row, name)
    if is_frame(row):
        raise InputError(f"{name} is a frame; give one row or one column of it")
    if hasattr(row, "_asdict"):
        row = row._asdict()
    if not hasattr(row, "keys"):
        return _unnamed(graph, row, name)
    keys = list(row.keys())
    given = row.tolist() if is_series(row) else [row[key] for key in keys]
    if str in map(type, given):
        node, word = next(pair for pair in zip(keys, given, strict=True) if type(pair[1]) is str)
        raise InputError(f"{name} must hold real numbers, but is {word!r:.60} at node {node!r}")
    array = real_array(given, name)
    unnamed = is_series(row) and row.index.name is None  # pandas names no index that it makes up.
    if unnamed and len(keys) == len(graph) and are_placeholders(keys):
        return array[order(keys, graph.labels, f"the names in {name}")]
    return _placed(graph, keys, array, name, default)


def _placed(
    graph: FeedbackGraph, keys: list[Any], values: NDArray[Any], name: str, default: float | None
) -> NDArray[Any]:
    """Put each value at the node that its key names."""
    places = np.array(locate(keys, graph.labels), np.intp)
    if places.size and places.min() < 0:
        positions_of(graph, [keys[places.argmin()]], name)  # Raises, with the graph's labels.
    counts = np.bincount(places, minlength=len(graph))
    if counts.max() > 1:
        repeated = _nodes(graph, np.flatnonzero(counts > 1))
        raise InputError(f"{name} has more than one value for {repeated}")
    if counts.min() == 1:
        return values[places.argsort()]
    if default is None:
        raise InputError(f"{name} has no value for {_nodes(graph, np.flatnonzero(counts == 0))}")
    if values.ndim > 1:
        raise InputError(f"{name} must have one number for each node that it names")
    filled = np.full(len(graph), default, np.float64)
    filled[places] = values
    return filled


def _nodes(graph: FeedbackGraph, places: NDArray[Any]) -> str:
    noun = "node" if places.size == 1 else "nodes"
    return f"{noun} {listing(labels_at(graph, places))}"
