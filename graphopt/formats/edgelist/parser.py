"""Edge lists: two ids to a line, and perhaps more columns."""

import re

import numpy as np

from ..edges import UNWEIGHTED, Edges, Options, check_written
from ..source import Source
from ..text.delimited import Layout, find_layout
from ..text.values import SPREADSHEET_ERROR, probabilities
from .checks import review
from .columns import find_columns
from .headers import as_declared, doubt_comments
from .node_ids import Ids

# A spreadsheet may quote a comment. With a second cell, the line is an edge.
_QUOTED_COMMENT = rb'"# (?:[^"\n]|"")*+"(?:[ \t,;|]|"")*+(?=\n)'
# Starting at a line feed lets a search skip from line to line.
_COMMENT = re.compile(rb"\n[ \t]*(?!%b)(?:[#%%]|//|%b).*" % (SPREADSHEET_ERROR, _QUOTED_COMMENT))
_REMARK = re.compile(rb"(\n[-+\d.,;eE \t]*\d)[ \t]+#(?: .*|(?=\n))")
_ATTRIBUTES = re.compile(rb"[ \t,;]\{(?:'[^\n{]*)?\}(?=\n)")
_ROWS = (
    "with both ends of an edge. Give every edge the same columns, and quote any name that holds a "
    "separator; if the file is no edge list, name its format (--format)"
)


def graph_layout(source: Source, weight: str | None = None) -> Layout:
    """Lay out an edge list or a matrix. Comments become blank, so that lines keep their numbers."""
    data = source.data
    last = max(data.rfind(mark) for mark in b"#%/")
    if last >= 0:  # Most files have comments only at the top, and the rest need not be searched.
        stop = data.index(b"\n", last) + 1
        head = _COMMENT.sub(b"\n", b"\n" + data[:stop])
        head = _REMARK.sub(rb"\1", head) if b"#" in head else head
        data = head[1:] + memoryview(data)[stop:]
    if b"}" in data:
        data = _ATTRIBUTES.sub(lambda found: _attribute(found[0], weight), data)
    return find_layout(source, data)


def parse_edgelist(source: Source, options: Options) -> list[Edges]:
    weight = options.weight
    layout = graph_layout(source, weight)
    check_written(source, layout.data, b"\n", b" \t,;|", 1 if options.directed else 2)
    columns = find_columns(layout)
    weighted = None if weight is None else columns.weight_column(layout, weight)
    ids, weights = Ids(), []
    for rows in layout.rows(columns.first):
        layout.check_width(rows, columns.width, _ROWS, columns.tail, columns.head)
        ids.add(rows.columns(np.array([columns.tail, columns.head])))
        if weighted is not None:
            weights.append(probabilities(source, rows.column(weighted), UNWEIGHTED))
    if not ids.size:
        raise source.error("the file has no edges")
    labels, positions = ids.numbered()
    notes = [f"separated by {layout.separators}", *columns.notes(weighted)]
    if weight is None and b"{" in source.data and _ATTRIBUTES.search(source.data):
        notes.append("edge attributes ignored")
    tails, heads = positions[0::2], positions[1::2]
    values = np.concatenate(weights) if weights else None
    edges = Edges(labels, tails, heads, values, "", notes)
    review(layout, columns, edges)
    doubt_comments(source, columns)
    return [as_declared(source, edges)]


def _attribute(dictionary: bytes, weight: str | None) -> bytes:
    """Replace the ``{'weight': 0.5}`` that networkx writes by the value wanted, if any."""
    if weight is None:
        return b""
    key = re.escape(weight.encode(errors="replace"))
    found = re.search(b"'" + key + rb"': (?:np\.\w+\()?([^,)}]+)", dictionary)
    return dictionary[:1] + found[1] if found else b""
