"""Edges held in memory, as pairs, triples or a frame, turned into an `Adjacency` and its labels."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from .arrays import Adjacency
from .conversion import Labels, checked_labels, doubt_zero_loops, is_network, probabilities
from .edge_columns import named_ends, tails_and_heads
from .errors import InputError, warn
from .matrices import from_edges
from .names import is_frame, is_instance
from .scalars import listing

# The tails, the heads, and the probabilities if there are any.
_Columns: TypeAlias = tuple[Sequence[Any], Sequence[Any], Sequence[Any] | None]

_INDEX_FIELDS = ("Index", "index")  # What pandas' itertuples and to_records add.


def from_edge_table(
    edges: Any,
    weight: Hashable | None,
    nodes: Iterable[Hashable] | None,
    *,
    directed: bool,
    add_self_loops: bool | None,
) -> tuple[Adjacency, Labels]:
    if not directed and re.match(r"networkx\..*\.(Out|In)\w*View", _class_path(edges)):
        warn("edges come from a directed graph, but were taken both ways; pass directed=True")
    if is_instance(edges, "polars", "LazyFrame"):
        edges = edges.collect()
    tails, heads, values = (_split_frame if is_frame(edges) else _split_rows)(edges, weight)
    try:
        ends = dict.fromkeys(end for edge in zip(tails, heads, strict=True) for end in edge)
    except TypeError as error:
        raise InputError(f"the ends of edges must be hashable names: {error}") from None
    for end in filter(_is_missing, ends):
        row = next(i for i, (u, v) in enumerate(zip(tails, heads, strict=True)) if end in {u, v})
        raise InputError(f"edge {row} (counting from 0) lacks an end: it has {end!r}")
    if nodes is None:
        _doubt_names(ends)
    labels = _sorted(ends) if nodes is None else checked_labels(nodes, "nodes")
    position = {label: i for i, label in enumerate(labels)}
    if strangers := [end for end in ends if end not in position]:
        raise InputError(f"edges name {listing(strangers)}, which nodes does not list")
    places = [np.fromiter(map(position.__getitem__, side), np.int32) for side in (tails, heads)]
    weights = None
    if values is not None:
        weights = probabilities(zip(tails, heads, values, strict=True), weight)
        if weight is None and not weights.any():  # As when a multigraph's keys come third.
            warn("the third member of each edge is 0, and was taken as its probability; give pairs")
        elif add_self_loops is None:
            doubt_zero_loops(labels, places[0], places[1], weights)
    return from_edges(labels, places[0], places[1], weights, directed=directed), labels


def _split_frame(frame: Any, weight: Hashable | None) -> _Columns:
    levels = getattr(getattr(frame, "index", None), "names", ())  # As groupby leaves the ends.
    levels = [x for x in levels if x is not None and (len(levels) > 1 or _is_end(x))]
    if levels and not set(levels) & set(frame.columns):
        frame = frame.reset_index(levels)
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError(f"the columns of edges repeat a name: {listing(names)}")
    tail, head = _end_columns(names, weight)
    values = None if weight is None else frame[weight].to_list()
    return frame[tail].to_list(), frame[head].to_list(), values


def _split_records(rows: list[Any], fields: Sequence[str], weight: Hashable | None) -> _Columns:
    """Take named tuples or a structured array by their fields, as a frame by its columns."""
    columns: dict[Hashable, Sequence[Any]] = dict(zip(fields, zip(*rows, strict=True), strict=True))
    names = [name for name in columns if name not in _INDEX_FIELDS]
    if weight is None and len(names) == 3:  # A triple's other member is its probability.
        weight = next((name for name in reversed(names) if not _is_end(name)), None)
    tails, heads = (list(map(_plain, columns[end])) for end in _end_columns(names, weight))
    return tails, heads, columns.get(weight)


def _end_columns(names: list[Hashable], weight: Hashable | None) -> tuple[Hashable, Hashable]:
    """Find the two ends by their names, or else take the first two columns."""
    if weight is not None and weight not in names:
        raise InputError(f"weight={weight!r} is not among the columns {listing(names, 20)}")
    names = [name for name in names if name != weight]
    if len(names) < 2:
        raise InputError(f"edges needs a column for each end, but has only {names}")
    tails, heads = tails_and_heads(names)
    if len(names) == 2:
        return (names[1], names[0]) if tails == [1] or heads == [0] else (names[0], names[1])
    plain = (tails[0], heads[0]) if len(tails) == len(heads) == 1 else None
    readings = [ends for ends in (plain, named_ends(names)) if ends]
    tail, head = (names[j] for j in (readings or [(0, 1)])[0])
    if len(set(readings)) != 1 and (tail, head) != ("source", "target"):
        rest = listing([name for name in names if name not in (tail, head)])
        warn(
            f"the edges were taken to run from the column {tail!r} to {head!r}, and {rest} left "
            "aside; to choose, pass only the two ends, or name them 'source' and 'target'"
        )
    return tail, head


def _split_rows(edges: Any, weight: Hashable | None) -> _Columns:
    if isinstance(edges, str) or hasattr(edges, "__fspath__"):
        raise InputError(f"edges is the path {str(edges)!r}; open it with read_graph(path)")
    if type(edges).__module__.startswith("networkx") and callable(edges):
        edges = edges(data=True)  # Left as it is, a multigraph's keys would pass for probabilities.
    if isinstance(edges, Mapping) or is_network(edges) or not np.iterable(edges):
        raise InputError(f"edges must be pairs, triples or a frame, not {edges!r:.60}")
    rows = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    fields = getattr(getattr(edges, "dtype", None), "names", None) or ()
    if len(set(map(type, rows))) == 1:
        fields = getattr(rows[0], "_fields", fields)
    if rows and any(name in _INDEX_FIELDS or _is_end(name) for name in fields):
        return _split_records(rows, fields, weight)
    for i, row in enumerate(rows):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) not in (2, 3):
            raise InputError(f"edge {i} (counting from 0) is {row!r:.60}, not a pair or a triple")
        if len(row) != len(rows[0]):
            raise InputError(f"edges mixes pairs and triples: {rows[0]!r:.60} and {row!r:.60}")
    tails, heads = ([_plain(row[k]) for row in rows] for k in (0, 1))
    if not rows or len(rows[0]) == 2:
        if rows and weight is not None:
            raise InputError(f"weight={weight!r} names nothing, as the edges are pairs")
        return tails, heads, None
    if not isinstance(rows[0][2], Mapping):
        return tails, heads, [row[2] for row in rows]
    if weight is None:
        return tails, heads, None
    return tails, heads, [x.get(weight) if isinstance(x, Mapping) else x for _, _, x in rows]


def _class_path(value: object) -> str:
    return f"{type(value).__module__}.{type(value).__name__}"


def _is_end(name: Hashable) -> bool:
    return any(tails_and_heads([name]))


def _doubt_names(ends: Mapping[Hashable, None]) -> None:
    """Warn of probabilities taken for nodes, and of numbers in one column and text in the other."""
    if fractions := [end for end in ends if isinstance(end, float) and 0.0 < end < 1.0]:
        warn(f"{listing(fractions)} became nodes; put the ends first, or list them in nodes")
    texts = {end for end in ends if isinstance(end, str)}
    for end in ends if 0 < len(texts) < len(ends) else ():
        text = f"{end:.0f}" if isinstance(end, float) and end.is_integer() else str(end)
        if text in texts and not isinstance(end, str):
            warn(f"{end!r} and {text!r} were taken as two nodes; give both ends one type")
            return


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def _is_missing(name: Any) -> bool:
    return name is None or type(name).__name__ == "NAType" or name != name or name == ""


def _sorted(ends: Iterable[Any]) -> Labels:
    """Sort names that can be sorted. A column of probabilities makes an array's ids floats."""
    names = list(ends)
    if all(isinstance(name, int | float) and name % 1 == 0 for name in names):
        names = [int(name) if isinstance(name, float) else name for name in names]
    with suppress(TypeError):
        names = sorted(names)
    return tuple(names)
