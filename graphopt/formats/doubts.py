"""An edge list declares nothing, so any slip makes a valid graph. These checks catch the slips."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ..core.arguments import listing
from .cells import SPACES
from .columns import Columns, heads_numbers
from .delimited import Layout
from .edges import Edges
from .source import Source, option
from .values import SPREADSHEET_ERROR, is_number, is_plain_integer, is_value, normalised, value_of

# Arrows, tuples, adjacency lists, and lines that end in a mark.
_PUNCTUATION = re.compile(r"<?-+>?|[(\[]['\w]+|\d+:|\w+[;,]")
_TAG = re.compile(rb"^(?!%b)[#%%]\w.*" % SPREADSHEET_ERROR, re.MULTILINE)


def review(layout: Layout, columns: Columns, edges: Edges) -> None:
    """Warn of what may have been misread, and refuse what surely was."""
    doubted = _check_row(layout, columns, edges.tails.size)
    if not isinstance(edges.labels[0], str):
        _check_size_line(layout.source, columns, edges)
        return
    names = [str(label) for label in edges.labels]
    _refuse_stray_names(layout, columns, names)
    if doubt := _doubtful_name(names):
        layout.source.warn(doubt[1], _line_of(layout, columns, doubt[0]))
    elif columns.names:
        _check_header(layout, columns, names)
    elif not doubted:
        _check_first_edge(layout, columns, edges)
    _check_skipped_lines(layout, columns, set(names))


def _check_row(layout: Layout, columns: Columns, count: int) -> bool:
    """Warn where the first edge may be something else: a matrix's header, or many edges."""
    cells = columns.first.cells
    alone = count == 1 and len(cells) > 2 and not (len(cells) == 3 and is_value(cells[2]))
    packed = any(len(words := c.split()) > 1 and all(map(is_number, words)) for c in cells[2:])
    if doubtful := not columns.names and (alone or packed):
        layout.source.warn(
            f"{listing(cells):.200} was read as one edge, and the rest of the line was ignored; "
            "give each edge a line of its own, or a matrix the rows below its header",
            columns.first.number,
        )
    return doubtful


def _check_header(layout: Layout, columns: Columns, names: Sequence[str]) -> None:
    """Warn of a header such as ``u v`` above nodes whose names are of the same kind."""
    ends = [columns.names[columns.tail], columns.names[columns.head]]
    below = [line.cells for line in layout.sample if line.number >= columns.first.number]
    if all(0 < len(end) <= 3 for end in ends) and not heads_numbers(columns.names, below):
        shapes = {_shape(name) for name in names if len(name) <= 3}
        if shapes.issuperset(map(_shape, ends)):
            layout.source.warn(
                f"{listing(ends)} was read as a header, but may be an edge. If so, put the header "
                "'source, target' above it; if not, put # before it"
            )


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "a", name))


def _check_size_line(source: Source, columns: Columns, edges: Edges) -> None:
    """Warn of a first line that holds the numbers of nodes and edges."""
    cells, rest = columns.first.cells, edges.tails.size - 1
    if columns.names or rest < 3 or cells[-1] != str(rest) or cells[1:-1] not in ([], cells[:1]):
        return
    nodes = np.union1d(edges.tails[1:], edges.heads[1:])
    highest = int(str(edges.labels[nodes[-1]]))
    if value_of(cells[0]) > highest or (rest > 3 and cells[0] == str(highest)):
        source.warn(
            f"{' '.join(cells)!r} was read as an edge, but fits the numbers of nodes and edges. "
            f"If it is a size, put # before it or (nodes from 1) pass {option('format', 'mtx')}",
            columns.first.number,
        )


def _refuse_stray_names(layout: Layout, columns: Columns, names: Sequence[str]) -> None:
    for name in names:
        if "\n" in name:
            message = f"the name {name!r:.60} runs over a line end; close its quotes"
            raise layout.source.error(message, _line_of(layout, columns, name))
    for name in columns.first.cells[columns.tail : columns.head + 1]:
        if not columns.names and _PUNCTUATION.fullmatch(name):
            message = f"{name!r} is not a node; write each edge as two ids alone, as in '1 2'"
            raise layout.source.error(message, columns.first.number)
    if columns.names and {columns.names[columns.tail], columns.names[columns.head]} <= set(names):
        line = _line_of(layout, columns, columns.names[columns.tail])
        raise layout.source.error("the header comes again among the edges; keep the first", line)


def _doubtful_name(names: Sequence[str]) -> tuple[str, str] | None:
    """Return a name that is probably no node of its own, and why."""
    numbers = [name for name in names if is_number(name)]
    whole = sum(map(is_plain_integer, numbers))
    if 2 * whole > len(names):
        words = [name for name in names if not is_plain_integer(name)]
        message = f"most ids are integers, but not {listing(words):.200}, so all were read as text"
        return words[0], f"{message}; if the line is no edge, put # before it"
    if twins := _twins(names, numbers):
        return twins[1], f"{twins[0]!r} and {twins[1]!r} were read as two nodes; spell each one way"
    if len(numbers) == len(names):
        for name in numbers:
            if not name.lstrip("-").isdigit():
                advice = f"if the file is a matrix, pass {option('format', 'matrix')}"
                return (
                    name,
                    f"{name:.60} is no plain integer, so the ids were read as text; {advice}",
                )
    return None


def _twins(names: Sequence[str], numbers: list[str]) -> tuple[str, str] | None:
    """Find names that differ only in case, spacing, a final stop or the spelling of a number."""
    text = unicodedata.normalize("NFKC", "\0".join(names) + "\0").casefold()
    folded = " ".join(text.split()).replace(".\0", "\0").split("\0")[:-1]
    if not numbers and len(set(folded)) == len(names):
        return None
    values = {name: value_of(name) for name in numbers if len(name) < 16}
    spelling: dict[object, str] = {}
    for name, key in zip(names, folded, strict=True):
        # Names of a letter or two do differ by case, as in A and a.
        twin = spelling.setdefault(values.get(name, key if len(name) > 2 else (name,)), name)
        if twin != name:
            return twin, name
    return None


def _check_first_edge(layout: Layout, columns: Columns, edges: Edges) -> None:
    """Warn where a first row of names could be a header, or names with spaces."""
    source, first = layout.source, columns.first
    below = [line.cells for line in layout.sample if line.number > first.number]
    ends = edges.tails[0], edges.heads[0]
    lone = not any(np.isin(side[1:], ends).any() for side in (edges.tails, edges.heads))
    ids = (str(edges.labels[end]) for end in (edges.tails[0], edges.tails[-1]))
    named = [cell.lower() for cell in first.cells[:2]] in (["source", "target"], ["from", "to"])
    if layout.separator == SPACES and not all(map(is_number, first.cells[2:])):
        source.warn(
            f"the edge was read as {listing(first.cells[:2])} and the other words were ignored; "
            "if names have spaces, quote them, or separate them by commas or tabs",
            first.number,
        )
    elif (
        named
        or heads_numbers(first.cells, below)
        or (lone and edges.tails.size > 1 and not all(map(is_number, ids)))
    ):
        source.warn(
            f"{listing(first.cells)} was read as an edge, but may be a header. If so, put # before "
            "it; if not, put the header 'source, target' above it",
            first.number,
        )


def _check_skipped_lines(layout: Layout, columns: Columns, names: set[str]) -> None:
    """Warn of a title or a comment that has a node's name among its cells."""
    source = layout.source
    for title in columns.titles:
        if not columns.names and not names.isdisjoint(title.cells):
            message = f"{listing(title.cells):.200} was skipped as a title, though it names a node"
            source.warn(f"{message}; an edge needs {columns.width} cells", title.number)
            return
    end = source.data.index(b"\n", max(0, *map(source.data.rfind, b"#%")))
    for comment in _TAG.finditer(source.data, 0, end):
        cells = normalised(comment[0].decode()).split(layout.separator.strip(" ") or None)
        cells = [cell.strip() for cell in cells]
        if len(cells) == columns.width and cells[0][1:] not in names and names.intersection(cells):
            source.warn(
                f"{listing(cells):.200} was skipped as a comment; if it is an edge, put its first "
                "name in double quotes",
                source.data.count(b"\n", 0, comment.start()) + 1,
            )
            return


def _line_of(layout: Layout, columns: Columns, name: str) -> int | None:
    for rows in layout.rows(columns.first):
        ends = rows.column(columns.tail).texts(), rows.column(columns.head).texts()
        if places := [side.index(name) for side in ends if name in side]:
            return rows.line(min(places))
    return None
