"""Edge lists: two ids to a line, and perhaps more columns."""

import re
from collections.abc import Hashable, Iterable

import numpy as np

from ..arguments import listing
from .cells import SPACES, Rows
from .columns import Columns, find_columns
from .delimited import Layout, find_layout
from .edges import UNWEIGHTED, Edges, check_declared
from .names import Ids
from .source import Source, counted, option
from .values import is_number, is_plain_integer, probabilities, value_of

# Each pattern starts at a line feed, which lets the search skip from line to line.
_COMMENT = re.compile(rb'\n[ \t]*(?:[#%]|//|"# ).*')
_REMARK = re.compile(rb"(\n[-+\d.,;eE \t]*\d)[ \t]+#.*")
_ATTRIBUTES = re.compile(rb"[ \t,;]\{(?:'[^\n{]*)?\}(?=\n)")
_SNAP_SIZE = re.compile(rb"# Nodes: \d+ Edges: (\d{1,18})")


def graph_layout(source: Source, weight: str | None = None) -> Layout:
    """Lay out an edge list or a matrix. Comments become blank, so that lines keep their numbers."""
    data = source.data
    last = max(data.rfind(b"#"), data.rfind(b"%"), data.rfind(b"//"))
    if last >= 0:
        stop = data.index(b"\n", last)
        head = _COMMENT.sub(b"\n", b"\n" + data[:stop])
        data = (_REMARK.sub(rb"\1", head) if b"#" in head else head)[1:] + data[stop:]
    if b"}\n" in data:
        data = _ATTRIBUTES.sub(lambda found: _attribute(found[0], weight), data)
    return find_layout(source, data)


def parse_edgelist(source: Source, weight: str | None) -> list[Edges]:
    layout = graph_layout(source, weight)
    columns = find_columns(layout)
    weighted = None if weight is None else columns.weight_column(layout, weight)
    ids, weights, count = Ids(), [], 0
    for rows in layout.rows(columns.first):
        _check_rows(layout, columns, rows)
        ids.add(rows.column(columns.tail))
        ids.add(rows.column(columns.head))
        if weighted is not None:
            weights.append(probabilities(source, rows.column(weighted), UNWEIGHTED))
        count += len(rows)
        check_declared(source, max(len(ids.names), 1), count)
    if not count:
        raise source.error("the file has no edges")
    labels, positions = ids.numbered()
    notes = [f"separated by {layout.separators}", *columns.notes(weighted)]
    if weight is None and b"{'" in source.data and b"{'" not in layout.data:
        notes.append("edge attributes ignored")
    tails, heads = np.concatenate(positions[0::2]), np.concatenate(positions[1::2])
    values = np.concatenate(weights) if weights else None
    edges = Edges(labels, tails, heads, values, "unknown", tuple(notes))
    _check_count(source, count)
    if isinstance(labels[0], str):
        _check_names(layout, columns, ids.names)
        _check_first_edge(layout, columns, edges)
    else:
        _check_size_line(source, columns, edges)
    return [edges]


def _attribute(dictionary: bytes, weight: str | None) -> bytes:
    """Replace the ``{'weight': 0.5}`` that networkx writes by the value wanted, if any."""
    if weight is None:
        return b""
    key = re.escape(weight.encode(errors="replace"))
    found = re.search(b"'" + key + rb"': (?:np\.\w+\()?([^,)}]+)", dictionary)
    return dictionary[:1] + found[1] if found else b""


def _check_rows(layout: Layout, columns: Columns, rows: Rows) -> None:
    wrong = (rows.widths < columns.width) | rows.column(columns.tail).empty()
    wrong |= rows.column(columns.head).empty() | (rows.filled() > columns.width)
    if wrong.any():
        r = wrong.argmax()
        advice = "every edge needs both its ends"
        if rows.filled()[r] > max(columns.tail, columns.head):
            advice = "give every edge the same columns, and quote any name that holds a separator"
        raise layout.source.error(
            f"expected an edge of {columns.width} cells separated by {layout.separators}, "
            f"not {listing(rows.texts(r)):.200}; {advice}",
            rows.line(r),
        )


def _check_count(source: Source, count: int) -> None:
    declared = _SNAP_SIZE.search(source.data, 0, 2**12)
    if declared and count < int(declared[1]):
        source.warn(
            f"a comment declares {int(declared[1]):,} edges, but the file has {count:,}; "
            "it may be cut short"
        )


def _check_size_line(source: Source, columns: Columns, edges: Edges) -> None:
    """Warn of a first line that holds the numbers of nodes and edges."""
    cells, rest = columns.first.cells, edges.tails.size - 1
    if columns.names or rest < 4 or cells[1:] != [str(rest)]:
        return
    nodes = np.union1d(edges.tails[1:], edges.heads[1:])
    highest: Hashable = edges.labels[nodes[-1]]
    if cells[0] in (str(highest), str(nodes.size)):
        source.warn(
            f"{' '.join(cells)!r} was read as an edge, but matches the numbers of nodes and edges. "
            f"If it is a size, put # before it or (nodes from 1) pass {option('format', 'mtx')}",
            columns.first.number,
        )


def _check_first_edge(layout: Layout, columns: Columns, edges: Edges) -> None:
    """Warn where names leave it open how the file begins."""
    if columns.names:
        return
    source, first = layout.source, columns.first
    degrees = np.bincount(np.concatenate([edges.tails, edges.heads]))
    lone = degrees[edges.tails[0]] == degrees[edges.heads[0]] == 1
    if lone and degrees.max() > 1:
        source.warn(
            f"{listing(first.cells)} was read as an edge, though neither name comes again; if it "
            "is a header, put # before it, or name its columns source and target",
            first.number,
        )
    for title in columns.titles:
        if not set(edges.labels).isdisjoint(title.cells):
            message = f"{listing(title.cells):.200} was skipped as a title, though it names a node"
            source.warn(f"{message}; an edge needs {columns.width} cells", title.number)
    if layout.separator == SPACES and not all(map(is_number, first.cells[2:])):
        source.warn(
            f"the edge was read as {listing(first.cells[:2])} and the other words were ignored; "
            "if names have spaces, quote them, or separate them by commas or tabs",
            first.number,
        )


def _check_names(layout: Layout, columns: Columns, names: Iterable[str]) -> None:
    """Catch the slips that would otherwise become nodes: a stray word, a second header."""
    source, names = layout.source, list(names)
    for name in names:
        if "\n" in name:
            message = f"the name {name!r:.60} runs over a line end; close its quotes"
            raise source.error(message, _line_of(layout, columns, name))
    if columns.names and {columns.names[columns.tail], columns.names[columns.head]} <= set(names):
        line = _line_of(layout, columns, columns.names[columns.tail])
        raise source.error("the header comes again among the edges; keep only the first", line)
    words = [name for name in names if not is_plain_integer(name)]
    if 2 * len(words) < len(names):
        source.warn(
            f"most ids are integers, but not {listing(words):.200}, so all were read as text; if "
            "this line is no edge, put # before it",
            _line_of(layout, columns, words[0]),
        )
    elif twins := _twins(names):
        message = f"{twins[0]!r} and {twins[1]!r} were read as two nodes; spell each node one way"
        source.warn(message, _line_of(layout, columns, twins[1]))
    if marked := [name for name in names if name.startswith(("#", "%"))]:
        hidden = re.findall(rb"\n[#%]\w", b"\n" + source.data)
        if hidden:
            source.warn(
                f"{marked[0]!r} is a node, yet {counted(len(hidden), 'line')} that began like it "
                "went as comments; put such names in double quotes"
            )


def _twins(names: list[str]) -> tuple[str, str] | None:
    """Find two spellings of one whole number, such as 7 and 7.0."""
    seen: dict[float, str] = {}
    for name in names:
        if len(name) < 16 and name[-1].isdigit() and (value := value_of(name)).is_integer():
            if value in seen:
                return seen[value], name
            seen[value] = name
    return None


def _line_of(layout: Layout, columns: Columns, name: str) -> int | None:
    for rows in layout.rows(columns.first):
        pairs = zip(
            rows.column(columns.tail).texts(), rows.column(columns.head).texts(), strict=True
        )
        for r, pair in enumerate(pairs):
            if name in pair:
                return rows.line(r)
    return None
