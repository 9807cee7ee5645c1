"""Edge lists: two ids to a line, and perhaps more columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import edge_columns
from ...core.arrays import Vector
from ...core.edges import Edges
from ...core.spelling import SPREADSHEET_ERROR, edge_value, one_spelling, value_of
from ..edges import UNWEIGHTED, Options, check_written
from ..source import Source, option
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
_ATTRIBUTES = re.compile(rb"[ \t,;]\{(?:'[^\n{]*)?\}(?=\n)")
_ATTRIBUTE = rb"'(%b)': (?:np\.\w+\()?([^,)}]+)"
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:[.,]0+)?|\d(?:\.\d+)?e\+(?:0\d|1[0-4])")
_ROWS = (
    "with both ends of an edge. Give every edge the same columns, and quote any name that holds a "
    f"separator. To skip the first row, pass {option('header', True)}, and the last, "
    f"{option('totals', True)}; if the file is no edge list, name its format (--format)"
)


def graph_layout(source: Source, options: Options) -> Layout:
    """Lay out an edge list or a matrix. Comments become blank, so that lines keep their numbers."""
    data = source.data
    last = max(data.rfind(mark) for mark in b"#%/")
    if last >= 0:  # Most files have comments only at the top, and the rest need not be searched.
        stop = data.index(b"\n", last) + 1
        comment = _COMMENT % (rb"(?!\w)" if options.comments is False else b"")
        head = re.sub(comment, b"\n", b"\n" + data[:stop])
        head = _REMARK.sub(rb"\1", head) if b"#" in head else head
        data = head[1:] + memoryview(data)[stop:]
    if b"}" in data:
        data = _ATTRIBUTES.sub(lambda found: _attribute(found[0], options.weight), data)
    if options.totals:
        data = data[: data.rstrip(b' \t\n,;|"').rfind(b"\n") + 1]
    return find_layout(source, data)


def parse_edgelist(source: Source, options: Options) -> list[Edges]:
    layout = graph_layout(source, options)
    check_written(source, layout.data, b"\n", b" \t,;|", 1 if options.directed else 2)
    columns = find_columns(layout, options)
    edges = _read(layout, columns, options)
    if options.weight is None and b"{" in source.data:
        edges = replace(edges, values={**edges.values, **_attributes(source, edges.tails.size)})
    edges = _respelt(source, edges, options.exact_names)
    check_reading(layout, columns, edges, options)
    edges = as_declared(source, columns, edges, options)
    if columns.commented and options.columns is None and columns.tail + columns.head > 1:
        edges = replace(edges, literal=("columns", (1, 2)))
    return [edges if options.directed is not None else _with_directions(layout, columns, edges)]


def _read(layout: Layout, columns: Columns, options: Options) -> Edges:
    ids, weights = Ids(), []
    others = columns.others if options.weight is None else []
    readers = {j: _reader(columns, j) for j in others}
    parts: dict[int, list[Vector]] = {j: [] for j in others}
    for rows in layout.rows(columns.body[0]):
        layout.check_width(rows, len(columns.names), _ROWS, columns.tail, columns.head)
        ids.add(rows.columns(np.array([columns.tail, columns.head])))
        if columns.weight is not None:
            weights.append(probabilities(layout.source, rows.column(columns.weight), UNWEIGHTED))
        for j, reader in readers.items():
            parts[j].append(reader(rows.column(j)))
    if not ids.size:
        raise layout.source.error("the file has no edges")
    labels, positions = ids.numbered()
    return Edges(
        labels,
        positions[0::2],
        positions[1::2],
        "",
        np.concatenate(weights) if weights else None,
        {columns.names[j]: np.concatenate(values) for j, values in parts.items()},
        notes=[f"separated by {layout.separators}", *columns.notes()],
    )


def _reader(columns: Columns, j: int) -> Callable[[Cells], Vector]:
    """Choose how much of a column to parse. Its first cells may show that it is no probability."""
    name, sample = columns.names[j], _sample(columns, j)
    values = [value for value in map(edge_value, sample) if not np.isnan(value)]
    small = all(0 <= value <= 1 for value in values) if values else not any(sample)
    if small or edge_columns.is_probability(name):
        return values_of
    return zeros_of if 0 in values or edge_columns.is_weight(name) else lambda _: np.empty(0)


def _sample(columns: Columns, j: int) -> list[str]:
    return [line.cells[j] for line in columns.body if j < len(line.cells)]


def _with_directions(layout: Layout, columns: Columns, edges: Edges) -> Edges:
    for j in columns.others:
        if edge_columns.states_direction(columns.names[j], _sample(columns, j)):
            cells = column_texts(layout.rows(columns.body[0]), j)
            with layout.source.blamed():
                one_way = edge_columns.one_way_edges(columns.names[j], cells, option)
            return edges.directed_where(one_way)
    one_way_list = edge_columns.names_direction(columns.names[columns.head])
    return replace(edges, direction="directed") if one_way_list else edges


def _respelt(source: Source, edges: Edges, exact: bool | None) -> Edges:
    """Give each node one spelling. A column that once had a gap writes the integer 2 as 2.0."""
    if exact or not isinstance(edges.labels[0], str):
        return edges
    names = list(map(str, edges.labels))
    if all(map(_WHOLE.fullmatch, names)) and all(value_of(name) % 1 == 0 for name in names):
        names = [str(int(value_of(name))) for name in names]
        if exact is None and names != sorted(set(names), key=int):
            edges = replace(edges, literal=("exact_names", True))
    else:
        with source.blamed():
            if not (merged := one_spelling(names, exact, option)):
                return edges
        names = [str(merged.get(name, name)) for name in names]
    labels: list[Any] = as_labels(names)
    return edges.renamed(sorted(set(labels)), labels)


def _attribute(dictionary: bytes, weight: str | bool | None) -> bytes:
    """Replace the ``{'weight': 0.5}`` that networkx writes by the value wanted, if any."""
    if not isinstance(weight, str):
        return b""
    found = re.search(_ATTRIBUTE % re.escape(weight.encode(errors="replace")), dictionary)
    return dictionary[:1] + found[2] if found else b""


def _attributes(source: Source, size: int) -> dict[Hashable, Vector]:
    """Collect the numbers in such dictionaries, where each edge has one."""
    values: dict[Hashable, Vector] = defaultdict(lambda: np.full(size, np.nan))
    dictionaries = _ATTRIBUTES.findall(re.sub(_COMMENT % b"", b"\n", b"\n" + source.data))
    if len(dictionaries) == size:
        pattern = re.compile(_ATTRIBUTE % rb"[^']*")
        for k, dictionary in enumerate(dictionaries):
            for name, text in pattern.findall(dictionary):
                values[name.decode()][k] = value_of(text.decode())
    return values
