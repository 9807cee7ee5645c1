"""An edge list declares little, so any slip makes a valid graph. These checks refuse the slips."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from ...core.edge_columns import header_error, heads_numbers
from ...core.edges import Edges
from ...core.scalars import listing
from ...core.spelling import SPREADSHEET_ERROR, are_values, is_number, is_plain_integer, is_value
from ..edges import AS_MATRIX, Options
from ..source import option
from ..text.delimited import Layout
from ..text.values import normalised
from .columns import Columns

# Arrows, tuples, adjacency lists, and lines that end in a mark.
_PUNCTUATION = re.compile(r"<?-+>?|[(\[]['\w]+|\d+:|\w+[;,]")
_TAG = re.compile(rb"^(?!%b)[#%%]\w.*" % SPREADSHEET_ERROR.encode(), re.MULTILINE)


def check_reading(layout: Layout, columns: Columns, edges: Edges, options: Options) -> None:
    """Refuse a reading that may be wrong, unless the caller has settled the matter."""
    source, first = layout.source, columns.first
    names = {label for label in edges.labels if isinstance(label, str)} if _are_text(edges) else ()
    body = [line.cells for line in layout.sample if line.number >= first.number]
    for name in names:
        if "\n" in name:
            raise source.error(f"the name {name!r:.60} runs over a line end; close its quotes")
    if options.columns is None and not columns.header:
        _check_one_edge(layout, columns, edges, options)
    if names and not options.exact_names:
        _check_numbers(layout, edges)
    if names and options.comments is None:
        _check_comments(layout, columns, set(names))
    if columns.header and not heads_numbers(columns.header.cells, body):
        ends = [columns.names[columns.tail], columns.names[columns.head]]
        if any(row == columns.header.cells for row in body) or _joins(edges, ends):
            raise source.error("the header comes again among the edges; keep the first")
        if options.header is None and not _shapes(ends).isdisjoint(_shapes(list(names))):
            doubt = header_error(ends, "nodes have such names", option)
            raise source.error(str(doubt), columns.header.number)
    if options.header is None:
        _check_titles(layout, columns, set(names))
    if options.header is None and not columns.header:
        with source.blamed(first.number):
            _check_first_edge(columns, edges, body)


def _are_text(edges: Edges) -> bool:
    return isinstance(edges.labels[0], str)


def _joins(edges: Edges, ends: list[str]) -> bool:
    if not (_are_text(edges) and set(ends) <= set(edges.labels)):
        return False
    tail, head = map(edges.labels.index, ends)
    return bool(((edges.tails == tail) & (edges.heads == head)).any())


def _shapes(names: Sequence[Hashable]) -> set[str]:
    """Make node1 like node7, and u like x."""
    text = re.sub(r"(?m)^[a-z]$", "a", re.sub(r"\d+", "0", "\n".join(map(str, names))))
    return set(text.split("\n"))


def _check_one_edge(layout: Layout, columns: Columns, edges: Edges, options: Options) -> None:
    """Refuse a first line that is more than an edge, or is written in another notation."""
    line, _, cells = columns.first
    for name in filter(_PUNCTUATION.fullmatch, [cells[columns.tail], cells[columns.head]]):
        if not options.exact_names:
            message = f"{name!r} is not a node; write each edge as two ids alone, as in '1 2'"
            raise layout.source.error(message, line)
    alone = edges.tails.size == 1 and len(cells) > 2 + is_value(cells[-1])
    if alone or any(" " in cell and all(map(is_number, cell.split())) for cell in cells[2:]):
        raise layout.source.error(
            f"{listing(cells):.200} is more than one edge. Give each edge a line, or a matrix its "
            f"rows; to take just the first two cells, pass {option('columns', (1, 2))}",
            line,
        )


def _check_first_edge(columns: Columns, edges: Edges, body: list[list[str]]) -> None:
    """Refuse a first edge that could as well be a header, of names or of sizes."""
    cells, tails, heads = body[0], edges.tails, edges.heads
    rest = tails.size - 1
    if not _are_text(edges):
        if rest > 2 and cells[-1] == str(rest) and cells[1:-1] in ([], cells[:1]):
            highest = int(str(edges.labels[max(tails[1:].max(), heads[1:].max())]))
            nodes = int(cells[0]) if is_plain_integer(cells[0]) else 0
            if nodes > highest or (rest > 3 and nodes == highest):
                raise header_error(cells, "it fits the numbers of nodes and edges", option)
    elif rest and not any(np.isin(side[1:], [tails[0], heads[0]]).any() for side in (tails, heads)):
        valued = (j for j, cell in enumerate(cells) if is_value(cell))
        if not any(are_values([row[j] for row in body[1:] if j < len(row)]) for j in valued):
            raise header_error(cells, "its names never come again", option)


def _check_numbers(layout: Layout, edges: Edges) -> None:
    """Refuse ids that are mostly integers, as the rest are more likely slips than names."""
    names, keep = list(map(str, edges.labels)), option("exact_names", True)
    if all(map(is_number, names)):
        for name in names:
            if not name.lstrip("-").isdigit():
                advice = f"If the file is a matrix, pass {AS_MATRIX}; if it is a name, {keep}"
                raise layout.source.error(f"the id {name:.60} is no integer. {advice}")
    elif 2 * sum(map(str.isdigit, names)) > len(names):
        counts = np.bincount(np.concatenate([edges.tails, edges.heads]))
        if words := [names[i] for i in np.flatnonzero(counts == 1) if not names[i].isdigit()]:
            found = f"most ids are integers, but not {listing(words):.200}"
            raise layout.source.error(f"{found}; correct the file, or for names pass {keep}")


def _check_titles(layout: Layout, columns: Columns, names: set[str]) -> None:
    for line, _, cells in columns.titles:
        if names.intersection(cells) and (not columns.header or len(cells) == len(columns.names)):
            raise layout.source.error(
                f"{listing(cells):.200} looks like a title, but names a node. An edge needs "
                f"{len(columns.names)} cells, below any header; to skip this line, pass "
                f"{option('header', bool(columns.header))}",
                line,
            )


def _check_comments(layout: Layout, columns: Columns, names: set[str]) -> None:
    """Refuse a comment that reads like an edge from a hashtag to a node."""
    data = layout.source.data
    for comment in _TAG.finditer(data, 0, data.index(b"\n", max(0, *map(data.rfind, b"#%")))):
        cells = normalised(comment[0].decode()).split(layout.separator.strip(" ") or None)
        cells = [cell.strip() for cell in cells]
        if len(cells) == len(columns.names) and cells[0][1:] not in names and names & set(cells):
            raise layout.source.error(
                f"{listing(cells):.200} may be a comment or an edge. For comments, pass "
                f"{option('comments', True)}; for edges, {option('comments', False)}",
                data.count(b"\n", 0, comment.start()) + 1,
            )
