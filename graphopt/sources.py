"""Graphs that name their nodes, each turned into an `Adjacency` and its labels."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, TypeAlias, cast

import numpy as np

from .arrays import Adjacency
from .errors import InputError
from .frames import are_placeholders, is_frame, is_instance, match, order, real_array, unpack
from .matrices import from_dense, from_edges

Labels: TypeAlias = range | tuple[Hashable, ...]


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


def is_network(source: object) -> bool:
    return is_instance(source, "networkx", "Graph")


def from_network(source: Any, weight: str | None) -> tuple[Adjacency, Labels]:
    labels = tuple(source)
    position = {label: i for i, label in enumerate(labels)}
    ends = np.fromiter((position[end] for edge in source.edges() for end in edge), np.int32)
    weights = None
    if weight is not None:
        weights = np.array([_probability(weight, *edge) for edge in source.edges(data=weight)])
    matrix = from_edges(labels, ends[0::2], ends[1::2], weights, directed=source.is_directed())
    return matrix, labels


def from_table(source: Any) -> tuple[Adjacency, Labels]:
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


def _probability(weight: Hashable, tail: Hashable, head: Hashable, value: object) -> float:
    try:
        return float(cast(float, value))
    except (TypeError, ValueError, OverflowError):
        found = "lacks it" if value is None else f"has {value!r:.60}"
        raise InputError(
            f"weight={weight!r} must name a number on every edge, but the edge from "
            f"{tail!r} to {head!r} {found}"
        ) from None
