"""An edge list declares little, so any slip makes a valid graph. These checks refuse the slips."""

import re

import numpy as np

from ...core.edge_columns import header_error, heads_numbers, named_ends, words_above_numbers
from ...core.edges import Edges
from ...core.errors import InputError
from ...core.scalars import listing
from ...core.spelling import HOLES, SPREADSHEET_ERROR, is_number, is_value
from ..edges import Options
from ..source import Source, line_at, line_error, option
from ..text.delimited import Layout, cells_of
from .columns import Columns

# Arrows, tuples, adjacency lists, and lines that end in a mark.
_PUNCTUATION = re.compile(r"<?-+>?|[(\[]['\w]+|\d+:|\w+[;,]")
_TAG = re.compile(rb"^(?!%b)[#%%]\w.*" % SPREADSHEET_ERROR.encode(), re.MULTILINE)
_AS_NAME = f"if it is a name, pass {option('exact_names', True)}"


def check_reading(
    source: Source, layout: Layout, columns: Columns, edges: Edges, options: Options
) -> None:
    """Refuse a reading that may be wrong, unless the caller has settled the matter."""
    names = set(map(str, edges.labels)) if isinstance(edges.labels[0], str) else set()
    if broken := [name for name in names if "\n" in name]:
        raise InputError(f"the name {broken[0]!r:.60} runs over a line end; close its quotes")
    if names and not options.exact_names:
        _check_ids(edges)
    if names and options.comments is None:
        _check_comments(source.data, layout, columns, names)
    if options.header is None:
        _check_titles(layout, columns, names)
    if columns.header:
        _check_header(columns, edges, names, options)
    elif options.header is None:
        _check_first_edge(columns, edges)
    if not columns.header and options.columns is None:
        _check_one_edge(columns.body[0].cells, edges)


def _check_header(columns: Columns, edges: Edges, names: set[str], options: Options) -> None:
    """Refuse a header whose ends are nodes too, unless it stands above numbers."""
    ends = [columns.names[columns.tail], columns.names[columns.head]]
    if names.issuperset(ends):
        tail, head = map(edges.labels.index, ends)
        if ((edges.tails == tail) & (edges.heads == head)).any():
            raise InputError("the header comes again among the edges; keep the first")
    unsettled = options.header is None and list(options.columns or ()) != ends
    below = [line.cells for line in columns.body]
    if unsettled and names.intersection(ends) and not heads_numbers(columns.names, below):
        raise header_error(ends, "a node has the same name", option)


def _check_one_edge(cells: list[str], edges: Edges) -> None:
    alone = edges.tails.size == 1 and len(cells) > 2 + is_value(cells[-1])
    several = any(" " in cell and all(map(is_number, cell.split())) for cell in cells[2:])
    on_its_side = edges.tails.size == 2 and len(cells) > 4 and all(map(is_number, cells))
    if alone or several or on_its_side:
        raise InputError(
            f"the row {listing(cells):.200} is more than one edge. Give each edge a line, or a "
            f"matrix its rows; to take just the first two cells, pass {option('columns', (1, 2))}"
        )


def _check_first_edge(columns: Columns, edges: Edges) -> None:
    """Refuse a first edge that could as well be a header, of names or of sizes."""
    (cells, *below), rest = (line.cells for line in columns.body), edges.tails.size - 1
    ends, others = [edges.tails[0], edges.heads[0]], (edges.tails[1:], edges.heads[1:])
    if isinstance(edges.labels[0], int):
        fits = rest > 2 and cells[-1] == str(rest) and cells[1:-1] in ([], cells[:1])
        if fits and ends[0] >= np.max(others):
            raise header_error(cells, "it fits the numbers of nodes and edges", option)
        if cells[:3] == ["0", "1", "2"] and rest and all("." in "".join(x[2:]) for x in below):
            raise header_error(cells, "pandas numbers its columns so", option)
    elif set(words_above_numbers(cells, below)) - set(cells[:2]):
        raise header_error(cells, "it has a word above numbers", option)
    elif rest and not np.isin(others, ends).any():
        # A number or a date above others shows an edge. But pandas calls a column of values 0.
        top = cells[:-1] if cells[-1] == "0" else cells
        rows = [[cell[:1].isdigit() or is_value(cell) for cell in row] for row in (top, *below)]
        if not any(map(all, zip(*rows, strict=False))):
            raise header_error(cells, "its names never come again", option)


def _check_ids(edges: Edges) -> None:
    """Refuse the marks of another notation, and the odd id among integers."""
    names = list(map(str, edges.labels))
    for i in edges.tails[0], edges.heads[0], edges.tails[-1]:
        if _PUNCTUATION.fullmatch(names[i]):
            raise InputError(f"{names[i]!r} is not a node; write an edge as '1 2', or {_AS_NAME}")
    odd = [i for i, name in enumerate(names) if not (name.isascii() and name.lstrip("-").isdigit())]
    if odd and all(map(is_number, names)):
        raise InputError(f"the id {names[odd[0]]:.60} is no integer; {_AS_NAME}")
    if 2 * len(odd) < len(names):
        counts = np.bincount(np.concatenate([edges.tails, edges.heads]))
        if rare := [names[i] for i in odd if counts[i] == 1 or names[i].lower() in HOLES]:
            raise InputError(f"most ids are integers, but not {rare[0]!r:.60}; {_AS_NAME}")


def _check_titles(layout: Layout, columns: Columns, names: set[str]) -> None:
    for line, _, cells in layout.sample[: layout.sample.index(columns.header or columns.body[0])]:
        fits = len(cells) == len(columns.names) and all(cells)
        names_a_node = names.intersection(cells) and (fits or not columns.header)
        if names_a_node or (names and fits and not named_ends(columns.names)):
            found = f"{listing(cells):.200} may be a title, or an edge that is out of place"
            skip = option("header", bool(columns.header))
            raise line_error(f"{found}; to skip this line, pass {skip}", line)


def _check_comments(data: bytes, layout: Layout, columns: Columns, names: set[str]) -> None:
    """Refuse a comment that reads like an edge from a hashtag to a node."""
    for comment in _TAG.finditer(data, 0, data.index(b"\n", max(0, *map(data.rfind, b"#%")))):
        cells = cells_of(comment[0].decode(), layout.separator)
        if len(cells) == len(columns.names) and cells[0][1:] not in names and names & set(cells):
            found = f"{listing(cells):.200} may be a comment or an edge"
            advice = f"pass {option('comments', True)} or {option('comments', False)}"
            raise line_error(f"{found}; {advice}", line_at(data, comment.start()))
