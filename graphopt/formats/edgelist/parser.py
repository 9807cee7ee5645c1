"""Edge lists: two ids to a line, and perhaps more columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import edge_columns
from ...core.arrays import Vector
from ...core.edges import Edges, check_last_edge
from ...core.errors import InputError
from ...core.spelling import SPREADSHEET_ERROR, edge_value, one_spelling, value_of
from ..edges import Options, check_written
from ..source import Source, line_error, option
from ..text.cells import Cells, column_texts
from ..text.delimited import Layout, find_layout
from ..text.values import as_labels, probabilities, values_of, zeros_of
from .checks import check_reading
from .columns import Columns, find_columns
from .declarations import as_declared
from .node_ids import Ids

# A spreadsheet may quote a comment. With a second cell, the line is an edge.
_QUOTED_COMMENT = rb'"# (?:[^"\n]|"")*+"(?:[ \t,;|]|"")*+(?=\n)'
# Starting at a line feed lets a search skip from line to line.
_COMMENT = rb"\n[ \t]*(?!%b)(?:[#%%%%]%%b|//|%b).*" % (SPREADSHEET_ERROR.encode(), _QUOTED_COMMENT)
_REMARK = re.compile(rb"(\n[-+\d.,;eE \t]*\d)[ \t]+#(?: .*|(?=\n))")
# networkx ends each edge with its attributes, as in {'weight': 0.5}.
_ATTRIBUTES = re.compile(rb"[ \t,;]\{(?:'(?:[^\n{}]++|\{[^\n{}]*+\})*+)?\}(?=\n)")
_ATTRIBUTE = re.compile(r"'([^']*)': (?:np\.\w+\()?(\{[^}]*|[^,)}]+)")
_LAST_APART = re.compile(rb"\n\S.*\n(?:[ \t,;]*\n)++.+[\s,;]*\Z")
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.0+|,00?)?|\d(?:\.\d+)?e\+(?:0\d|1[0-4])")
_UNWEIGHTED = f"pass {option('weight', False)} to take every edge as 1"
_ROWS = (
    "Give every edge both ends and the same columns, and quote any name that holds a separator. "
    f"To skip the first row, pass {option('header', True)}, and the last, "
    f"{option('totals', True)}; if the file is no edge list, name its format (--format)"
)


def without_comments(data: bytes, comments: bool | None = None) -> bytes:
    """Make the comments of an edge list or a matrix blank, so that lines keep their numbers."""
    # Most files have comments only at the top, and the rest need not be searched.
    stop = data.index(b"\n", max(0, *map(data.rfind, b"#%/"))) + 1
    head = re.sub(_COMMENT % (rb"(?!\w)" if comments is False else b""), b"\n", b"\n" + data[:stop])
    head = _REMARK.sub(rb"\1", head) if b"#" in head else head
    return data if len(head) > stop else head[1:] + memoryview(data)[stop:]


def parse_edgelist(source: Source, options: Options) -> list[Edges]:
    data = without_comments(source.data, options.comments)
    check_written(data, b"\n", b" \t,;|", 1 if options.directed else 2)
    if options.totals:
        data = data[: data.rstrip(b' \t\n,;|"').rfind(b"\n") + 1]
    attributes = _ATTRIBUTES.findall(data) if b"}" in data else []
    layout = find_layout(_ATTRIBUTES.sub(b"", data) if attributes else data)
    columns = find_columns(source, layout, options)
    edges = _read(layout, columns, options)
    if options.totals is None:
        check_last_edge(edges, option, apart=bool(_LAST_APART.search(data[-1000:])))
    edges = _respelt(edges, options.exact_names)
    if attributes and options.weight is not False:
        if len(attributes) != edges.tails.size:
            raise InputError(f"only some edges end in {{...}}; {_UNWEIGHTED}")
        edges = replace(edges, values={**edges.values, **_attribute_values(attributes)})
    check_reading(source, layout, columns, edges, options)
    edges = as_declared(source, columns, edges, options)
    if columns.commented and options.columns is None and columns.tail + columns.head > 1:
        edges = replace(edges, literal=("columns", (1, 2)))
    return [edges if options.directed is not None else _with_directions(layout, columns, edges)]


def _read(layout: Layout, columns: Columns, options: Options) -> Edges:
    ids, names = Ids(), columns.names
    readers = {j: _reader(columns, j, options) for j in columns.others}
    parts: dict[int, list[Vector]] = {j: [] for j in readers}
    for rows in layout.rows(columns.body[0]):
        layout.check_width(rows, len(names), _ROWS)
        ends = rows.columns(np.array([columns.tail, columns.head]))
        if ends.empty().any():
            raise line_error(f"an end is empty. {_ROWS}", ends.lines[ends.empty().argmax()])
        ids.add(ends)
        for j, reader in readers.items():
            parts[j].append(reader(rows.column(j)))
    labels, positions = ids.numbered()
    values: dict[Hashable, Vector] = {
        str(options.weight) if j == columns.weight else names[j]: np.concatenate(part)
        for j, part in parts.items()
    }
    notes = layout.notes(columns.header or columns.body[0])
    if columns.header or (columns.tail, columns.head) != (0, 1):
        notes.append(f"edges from {names[columns.tail]!r} to {names[columns.head]!r}")
    return Edges(labels, positions[0::2], positions[1::2], "", values=values, notes=notes)


def _reader(columns: Columns, j: int, options: Options) -> Callable[[Cells], Vector]:
    """Choose how much of a column to parse. Its first cells may show that it is no probability."""
    name, sample = columns.names[j], columns.sample(j)
    values = [value for value in map(edge_value, sample) if not np.isnan(value)]
    small = all(0 <= value <= 1 for value in values) if values else not any(sample)
    if j == columns.weight:
        return lambda cells: probabilities(cells, _UNWEIGHTED)
    if options.weight is None and (small or edge_columns.mentions_probability(name)):
        return values_of
    if options.weight is None and not edge_columns.is_measure(name):
        return zeros_of
    return lambda _: np.empty(0)


def _with_directions(layout: Layout, columns: Columns, edges: Edges) -> Edges:
    for j in columns.others:
        if edge_columns.states_direction(columns.names[j], columns.sample(j)):
            cells = column_texts(layout.rows(columns.body[0]), j)
            return edges.directed_where(edge_columns.one_way_edges(columns.names[j], cells, option))
    one_way_list = edge_columns.names_direction(columns.names[columns.head])
    return replace(edges, direction="directed") if one_way_list else edges


def _respelt(edges: Edges, exact: bool | None) -> Edges:
    """Give each node one spelling. A column that once had a gap writes the integer 2 as 2.0."""
    if exact or not isinstance(edges.labels[0], str):
        return edges
    names = list(map(str, edges.labels))
    if all(map(_WHOLE.fullmatch, names)) and all(value_of(name) % 1 == 0 for name in names):
        names = [str(int(value_of(name))) for name in names]
        if exact is None and names != sorted(set(names), key=int):
            edges = replace(edges, literal=("exact_names", True))
    elif merged := one_spelling(names, exact, option):
        names = [str(merged.get(name, name)) for name in names]
    else:
        return edges
    labels: list[Any] = as_labels(names)
    return edges.renamed(sorted(set(labels)), labels)


def _attribute_values(attributes: list[bytes]) -> dict[Hashable, Vector]:
    values: dict[Hashable, Vector] = defaultdict(lambda: np.full(len(attributes), np.nan))
    for k, dictionary in enumerate(attributes):
        for name, text in _ATTRIBUTE.findall(dictionary.decode()):
            values[name][k] = value_of(text)
    return values
