"""Edges held in memory, as pairs, triples or a frame, turned into an `Adjacency` and its labels."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from .arrays import Adjacency, Indices
from .errors import InputError, warn
from .frames import is_frame, is_instance
from .matrices import from_edges
from .scalars import listing
from .sources import Labels, checked_labels, is_network, probabilities

# The tails, the heads, and the probabilities if there are any.
_Columns: TypeAlias = tuple[Sequence[Any], Sequence[Any], Sequence[Any] | None]

_TAIL = re.compile(r"(source|src|tail|origin|from)(_?id|_?node)?", re.IGNORECASE)
_HEAD = re.compile(r"(target|tgt|dst|dest|destination|head|to)(_?id|_?node)?", re.IGNORECASE)


def from_edge_table(
    edges: Any, weight: Hashable | None, nodes: Iterable[Hashable] | None, *, directed: bool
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
        _doubt_twins(ends)
    labels = _sorted(ends) if nodes is None else checked_labels(nodes, "nodes")
    position = {label: i for i, label in enumerate(labels)}
    if strangers := [end for end in ends if end not in position]:
        raise InputError(f"edges name {listing(strangers)}, which nodes does not list")

    def places(names: Sequence[Hashable]) -> Indices:
        return np.fromiter(map(position.__getitem__, names), np.int32, len(names))

    weights = None
    if values is not None:
        weights = probabilities(zip(tails, heads, values, strict=True), weight)
    return from_edges(labels, places(tails), places(heads), weights, directed=directed), labels


def _split_frame(frame: Any, weight: Hashable | None) -> _Columns:
    levels = [x for x in getattr(getattr(frame, "index", None), "names", ()) if _is_end(x)]
    if levels and not set(levels) & set(frame.columns):  # As groupby and set_index leave them.
        frame = frame.reset_index(levels)
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError(f"the columns of edges repeat a name: {listing(names)}")
    if weight is not None and weight not in names:
        raise InputError(f"weight={weight!r} is not among the columns {listing(names, 20)}")
    tail, head = _end_columns([name for name in names if name != weight])
    values = None if weight is None else frame[weight].to_list()
    return frame[tail].to_list(), frame[head].to_list(), values


def _split_records(rows: list[Any], weight: Hashable | None) -> _Columns:
    """Take named tuples by their fields, as a frame is taken by its columns."""
    names = [name for name in rows[0]._fields if name != "Index"]  # pandas' itertuples adds it.
    if weight is not None and weight not in names:
        raise InputError(f"weight={weight!r} is not among the fields {listing(names, 20)}")
    if weight is None and len(names) == 3:  # A triple's other member is its probability.
        weight = next((name for name in reversed(names) if not _is_end(name)), None)
    ends = _end_columns([name for name in names if name != weight])
    tails, heads = ([_plain(getattr(row, str(end))) for row in rows] for end in ends)
    return tails, heads, None if weight is None else [getattr(row, str(weight)) for row in rows]


def _end_columns(names: list[Hashable]) -> tuple[Hashable, Hashable]:
    """Find the two ends by their names, or else take the first two columns."""
    if len(names) < 2:
        raise InputError(f"edges needs a column for each end, but has only {names}")
    tails, heads = ([x for x in names if words.fullmatch(str(x))] for words in (_TAIL, _HEAD))
    if len(tails) == len(heads) == 1:
        return tails[0], heads[0]
    if len(names) == 2 and (tails == names[1:] or heads == names[:1]):
        return names[1], names[0]
    if len(names) > 2:
        warn(
            f"the edges were taken to run from the column {names[0]!r} to {names[1]!r}, and "
            f"{listing(names[2:])} left aside; name the ends 'source' and 'target' to choose"
        )
    return names[0], names[1]


def _split_rows(edges: Any, weight: Hashable | None) -> _Columns:
    if isinstance(edges, str) or hasattr(edges, "__fspath__"):
        raise InputError(f"edges is the path {str(edges)!r}; open it with read_graph(path)")
    if type(edges).__module__.startswith("networkx") and callable(edges):
        edges = edges(data=True)  # Left as it is, a multigraph's keys would pass for probabilities.
    if isinstance(edges, Mapping) or is_network(edges) or not np.iterable(edges):
        raise InputError(f"edges must be pairs, triples or a frame, not {edges!r:.60}")
    rows = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    fields = getattr(rows[0], "_fields", ()) if rows else ()
    if ("Index" in fields or any(map(_is_end, fields))) and len(set(map(type, rows))) == 1:
        return _split_records(rows, weight)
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
    return any(words.fullmatch(str(name)) for words in (_TAIL, _HEAD))


def _doubt_twins(ends: Mapping[Hashable, None]) -> None:
    """One column of numbers beside one of text splits each node in two."""
    texts = {end for end in ends if isinstance(end, str)}
    for end in ends if 0 < len(texts) < len(ends) else ():
        text = f"{end:.0f}" if isinstance(end, float) and end.is_integer() else str(end)
        if text in texts and not isinstance(end, str):
            warn(f"{end!r} and {text!r} were taken as two nodes; give both ends one type")
            return


def _plain(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def _is_missing(name: Any) -> bool:
    return name is None or type(name).__name__ == "NAType" or name != name


def _sorted(ends: Iterable[Any]) -> Labels:
    """Sort names that can be sorted. A column of probabilities makes an array's ids floats."""
    names = list(ends)
    if all(isinstance(name, int | float) and name % 1 == 0 for name in names):
        names = [int(name) if isinstance(name, float) else name for name in names]
    with suppress(TypeError):
        names = sorted(names)
    return tuple(names)
