"""Edges held in memory, as pairs, triples or a frame, turned into an `Adjacency` and its labels."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .arrays import Adjacency
from .conversion import Labels, checked_labels
from .edge_columns import (
    find_ends,
    header_error,
    heads_numbers,
    is_end,
    named_ends,
    names_direction,
    one_way_edges,
    recurs,
    states_direction,
    words_above_numbers,
)
from .edges import Edges, Rules, assemble, check_last_edge
from .errors import InputError
from .names import is_frame, is_instance
from .networks import attribute_columns, edge_values, is_network
from .scalars import flag, listing
from .spelling import is_number, keyword, one_spelling

_Columns: TypeAlias = dict[Hashable, list[Any]]

_INDEX_FIELDS = ("Index", "index")  # What pandas' itertuples and to_records add.
_UNNAMED = [0, 1], ["column_0", "column_1"], ["column_1", "column_2"]  # By pandas, and polars.
_VIEW = re.compile(r"networkx\..*\.(Out|In)?\w*View")
_SAMPLE = 10_000


class TableOptions(NamedTuple):
    """The keywords of `FeedbackGraph.from_edges`, with the flags first."""

    directed: bool | None
    add_self_loops: bool | None
    header: bool | None
    exact_names: bool | None
    totals: bool | None
    weight: Hashable | None
    nodes: Iterable[Hashable] | None
    columns: Sequence[Hashable] | None


def from_table(source: Any, options: TableOptions) -> tuple[Adjacency, Sequence[Hashable]]:
    for name, value in zip(options._fields[:5], options, strict=False):
        if value is not None:
            flag(value, name)
    edges, weight = _edges(source, options)
    rules = Rules(options.directed, options.add_self_loops, weight)
    return assemble(edges, rules).matrix, edges.labels


def _edges(source: Any, options: TableOptions) -> tuple[Edges, Hashable | None]:
    """Return the edges, and ``weight`` as it applies to their columns."""
    if is_instance(source, "polars", "LazyFrame"):
        source = source.collect()
    if isinstance(source, Iterator):
        source = list(source)
    framed = is_frame(source)
    table = _frame_columns(source) if framed else _row_columns(source)
    height = len(next(iter(table.values()), ()))
    if options.columns is None and 3 in table and (not framed or height <= len(table)):
        raise InputError(
            f"edges has {len(table)} columns with no names. For a row of tails and one of heads, "
            "pass zip(*edges); for a matrix, call FeedbackGraph(edges); if each row is an edge, "
            f"pass {keyword('columns', (0, 1))}"
        )
    table = _with_header(table, options)
    if options.totals:
        table = {name: cells[:-1] for name, cells in table.items()}
    third_is_end = isinstance(options.columns, tuple | list) and 2 in options.columns
    framed |= isinstance(source, list) and any(isinstance(row, Mapping) for row in source[:1])
    weight = _weight_column(table, options.weight, framed or third_is_end)
    tail, head = _end_columns(table, weight, options.columns)
    edges = _numbered(table.pop(tail), table.pop(head), options)
    if options.totals is None and options.nodes is None:
        check_last_edge(edges, keyword)
    edges = replace(edges, values=edge_values(table, weight))
    if (
        options.weight is None
        and weight is not False
        and weight in table
        and not edges.values[weight].any()
    ):
        raise InputError(
            "the third member of each edge is 0, as a multigraph's keys are. To ignore it, "
            f"pass weight=False; if it is a probability, {keyword('weight', weight)}"
        )
    if options.directed is None:
        edges = _with_direction(edges, source, head, table)
    return edges, weight


def _frame_columns(frame: Any) -> _Columns:
    levels = getattr(getattr(frame, "index", None), "names", ())  # As groupby leaves the ends.
    levels = [x for x in levels if x is not None and (len(levels) > 1 or is_end(x))]
    if levels and not set(levels) & set(frame.columns):
        frame = frame.reset_index(levels)
    names = list(frame.columns)
    if len(set(names)) < len(names):
        raise InputError(f"the columns of edges repeat a name: {listing(names)}")
    return {name: frame[name].to_list() for name in names if name != "Unnamed: 0"}


def _row_columns(edges: Any) -> _Columns:
    """Take rows apart. Their columns are named by their fields, or else numbered from 0."""
    if isinstance(edges, str) or hasattr(edges, "__fspath__"):
        raise InputError(f"edges is the path {str(edges)!r}; open it with read_graph(path)")
    if type(edges).__module__.startswith("networkx") and callable(edges):
        edges = edges(data=True)  # Left as it is, a multigraph's keys would pass for probabilities.
    if isinstance(edges, Mapping) or is_network(edges) or not np.iterable(edges):
        raise InputError(f"edges must be pairs, triples or a frame, not {edges!r:.60}")
    rows = edges.tolist() if isinstance(edges, np.ndarray) else list(edges)
    if isinstance(edges, list) and rows and all(isinstance(row, Mapping) and row for row in rows):
        return attribute_columns(rows)
    for i, row in enumerate(rows):
        if not isinstance(row, tuple | list | np.ndarray) or len(row) < 2:
            raise InputError(f"edge {i} (counting from 0) is {row!r:.60}, not a pair or a triple")
        if len(row) != len(rows[0]):
            raise InputError(f"edges mixes pairs and triples: {rows[0]!r:.60} and {row!r:.60}")
    if not rows:
        return {0: [], 1: []}
    fields = getattr(getattr(edges, "dtype", None), "names", None) or ()
    if len(set(map(type, rows))) == 1:
        fields = getattr(rows[0], "_fields", fields)
    table: _Columns = {}
    for j, name in enumerate(fields or range(len(rows[0]))):
        cells = [_builtin(row[j]) for row in rows]
        if j >= 2 and isinstance(cells[0], Mapping):
            table |= attribute_columns(cells) or {"attributes": [None] * len(rows)}
        elif name not in _INDEX_FIELDS:
            table[name] = cells
    return table


def _with_header(table: _Columns, options: TableOptions) -> _Columns:
    """Move names from the first row, or an edge from the names, as ``header`` says."""
    names = list(table)
    rows = [list(map(str, row)) for row in zip(*(x[:100] for x in table.values()), strict=True)]
    if names[:2] in _UNNAMED:
        if options.header and rows:
            return {cells[0]: cells[1:] for cells in table.values()}
        if options.header is None and rows[1:] and not recurs(rows[0][:2], rows[1:]):
            if named_ends(rows[0]) and any(map(is_end, rows[0])):
                raise header_error(rows[0], "it names a source and a target", keyword)
            if rows[2:] and len(words_above_numbers(rows[0], rows[1:])) > 1:
                raise header_error(rows[0], "it has words above numbers", keyword)
    elif options.header is False:
        return {j: [_like(name, names[:j], x), *x] for j, (name, x) in enumerate(table.items())}
    elif options.header is None and options.columns is None and not named_ends(names):
        words = list(map(str, names))
        nodes = {str(cell) for name in names[:2] for cell in table[name]}
        if nodes.intersection(words[:2]) and not heads_numbers(words, rows):
            raise header_error(names, "a node has the same name", keyword)
        if all(isinstance(x, str) and is_number(x) for x in names[:2]) and words[:2] != ["0", "1"]:
            raise header_error(names, "the columns are named by numbers", keyword)
    return table


def _like(name: Hashable, earlier: list[Hashable], cells: list[Any]) -> Hashable:
    """Give a cell that was read as a column's name the type of those below it."""
    stem = re.sub(r"(\.[12]|_duplicated_[01])$", "", str(name))  # Added to a name that repeats.
    if stem in earlier and not (stem.isdigit() and float in map(type, cells[:1])):
        name = stem
    if cells and type(cells[0]) in (int, float):
        with suppress(ValueError):
            return float(str(name)) if "." in str(name) else int(str(name))
    return name


def _weight_column(table: _Columns, weight: Hashable | None, framed: bool) -> Hashable | None:
    """Find the column of probabilities. A triple's is its third member, or that beside its ends."""
    names = list(table)
    if weight is False or not table[names[0]]:
        return False
    triples = len(names) == 3 and not framed and (names[:2] != [0, 1] or names[2] == 2)
    if triples and weight not in names and (weight is None or names[2] == 2):
        return next((name for name in reversed(names) if not is_end(name)), None)
    return weight


def _end_columns(
    table: _Columns, weight: Hashable | None, columns: Sequence[Hashable] | None
) -> Sequence[Hashable]:
    names = [name for name in table if weight is False or name != weight]
    if columns is not None:
        pair = isinstance(columns, tuple | list) and len(columns) == 2 and columns[0] != columns[1]
        if not pair or any(name not in names for name in columns):
            choices = listing(names, 20)
            raise InputError(f"columns must be two of {choices}, not {columns!r:.60}")
        return columns
    if names[:2] == [0, 1] and 2 not in names:  # The rest are attributes.
        return 0, 1
    ends = find_ends(names, lambda j: list(map(str, table[names[j]][:_SAMPLE])), keyword)
    return [names[j] for j in ends]


def _numbered(tails: list[Any], heads: list[Any], options: TableOptions) -> Edges:
    try:
        ends = dict.fromkeys(end for edge in zip(tails, heads, strict=True) for end in edge)
    except TypeError as error:
        raise InputError(f"the ends of edges must be hashable names: {error}") from None
    for end in filter(_is_missing, ends):
        row = next(i for i, (u, v) in enumerate(zip(tails, heads, strict=True)) if end in {u, v})
        advice = ". If it holds totals, pass totals=True" if row == len(tails) - 1 else ""
        raise InputError(f"edge {row} (counting from 0) lacks an end: it has {end!r}{advice}")
    if options.nodes is None:
        merged = one_spelling(list(ends), options.exact_names, keyword)
        labels = _sorted(end for end in ends if end not in merged)
    else:
        merged, labels = {}, checked_labels(options.nodes, "nodes")
    position = {label: i for i, label in enumerate(labels)}
    position |= {name: position[first] for name, first in merged.items()}
    if strangers := [end for end in ends if end not in position]:
        raise InputError(f"edges name {listing(strangers)}, which nodes does not list")
    places = [np.fromiter(map(position.__getitem__, side), np.int32) for side in (tails, heads)]
    return Edges(labels, places[0], places[1], "")


def _with_direction(edges: Edges, source: object, head: Hashable, others: _Columns) -> Edges:
    view = _VIEW.match(f"{type(source).__module__}.{type(source).__name__}")
    if view or names_direction(head):
        return replace(edges, direction="undirected" if view and not view[1] else "directed")
    for name, cells in others.items():
        if states_direction(name, list(map(str, cells[:100]))):
            return edges.directed_where(one_way_edges(name, list(map(str, cells)), keyword))
    return edges


def _builtin(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) else cell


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
