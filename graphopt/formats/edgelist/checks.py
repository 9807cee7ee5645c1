"""An edge list declares nothing, so any slip makes a valid graph. These checks catch the slips."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import TypeAlias

import numpy as np

from ...core.edge_columns import PAIR, named_ends, tails_and_heads
from ...core.scalars import listing
from ..edges import AS_MATRIX, Edges
from ..source import option
from ..text.cells import SPACES
from ..text.delimited import Layout
from ..text.values import (
    SPREADSHEET_ERROR,
    is_count,
    is_number,
    is_plain_integer,
    is_value,
    normalised,
    value_of,
)
from .columns import Columns, heads_numbers

# Each is a message, with its line or else a name on that line.
Doubts: TypeAlias = Iterator[tuple[str, int | str]]
# Arrows, tuples, adjacency lists, and lines that end in a mark.
_PUNCTUATION = re.compile(r"<?-+>?|[(\[]['\w]+|\d+:|\w+[;,]")
_TAG = re.compile(rb"^(?!%b)[#%%]\w.*" % SPREADSHEET_ERROR, re.MULTILINE)


def review(layout: Layout, columns: Columns, edges: Edges) -> None:
    """Refuse what surely was misread, and warn of what may have been."""
    names = list(map(str, edges.labels)) if isinstance(edges.labels[0], str) else []
    body = [line.cells for line in layout.sample if line.number >= columns.first.number]
    for message, place in _faults(columns, body, names):
        raise layout.source.error(message, _line_of(layout, columns, place))
    first = _header(columns, body, names) if columns.names else _first(layout, columns, edges)
    misread = chain(_ends(columns, body), _names(names), first)
    for doubts in misread, _skipped(layout, columns, set(names)):
        for message, place in islice(doubts, 1):
            layout.source.warn(message, _line_of(layout, columns, place))


def _faults(columns: Columns, body: list[list[str]], names: list[str]) -> Doubts:
    for name in (name for name in names if "\n" in name):
        yield f"the name {name!r:.60} runs over a line end; close its quotes", name
    ends = [(columns.names or columns.first.cells)[j] for j in (columns.tail, columns.head)]
    # Beside a number, the header's names are nodes, as the source and target of a flow are.
    nodes = any(ends[0] in row for row in body) and heads_numbers(columns.names, body)
    if columns.names and set(ends) <= set(names) and not nodes:
        yield "the header comes again among the edges; keep the first", ends[0]
    for name in filter(_PUNCTUATION.fullmatch, [] if columns.names else ends):
        yield f"{name!r} is not a node; write each edge as two ids alone, as in '1 2'", name


def _names(names: list[str]) -> Doubts:
    """Find a name that is probably no node of its own."""
    numbers = [name for name in names if is_number(name)]
    if 2 * sum(map(is_plain_integer, numbers)) > len(names):
        words = [name for name in names if not is_plain_integer(name)]
        message = f"most ids are integers, but not {listing(words):.200}, so all were read as text"
        yield f"{message}; if the line is no edge, put # before it", words[0]
    # Twins differ only in case, spacing, a final stop or the spelling of a number.
    text = unicodedata.normalize("NFKC", "\0".join([*names, ""])).casefold()
    folded = " ".join(text.split()).replace(".\0", "\0").split("\0")[:-1]
    if numbers or len(set(folded)) < len(names):
        values = {name: value_of(name) for name in numbers if len(name) < 16}
        spelling: dict[object, str] = {}
        for name, key in zip(names, folded, strict=True):
            # Names of a letter or two do differ by case, as in A and a.
            twin = spelling.setdefault(values.get(name, key if len(name) > 2 else (name,)), name)
            if twin != name:
                yield f"{twin!r} and {name!r} were read as two nodes; spell each one way", name
    for name in numbers * (len(numbers) == len(names)):
        if not name.lstrip("-").isdigit():
            advice = f"if the file is a matrix, pass {AS_MATRIX}"
            yield f"{name:.60} is no plain integer, so all ids were read as text; {advice}", name


def _ends(columns: Columns, body: list[list[str]]) -> Doubts:
    """Doubt the first two columns, where others look more like the ends."""
    read = f"edges were read from column {columns.tail + 1} to {columns.head + 1}"
    advice = "head the two ends 'source' and 'target'"
    tails, heads = tails_and_heads(columns.names)
    if tails and heads and not named_ends(columns.names):
        others = listing([columns.names[j] for j in (tails[0], heads[0])])
        yield f"{read}, and not between {others}; {advice}", 0
    rows = [row[:3] for row in body]
    if len(rows) > 1 and columns.tail == 0 and {len(row) for row in rows} == {3}:
        first, second, third = map(set, zip(*rows, strict=True))
        numbered = is_count([row[0] for row in rows]) and not named_ends(columns.names)
        # Among numbers, a path or a tree with whole weights must not be doubted.
        like_first, like_third = (len(second & x) / len(second | x) for x in (first, third))
        alike = like_third > like_first and len(third) > 2 and 2 < len(second) < len(rows)
        if numbered and (alike or not any(map(is_value, second | third))):
            yield f"{read}, but column 1 seems to number the rows; {advice}", 0


def _header(columns: Columns, body: list[list[str]], names: list[str]) -> Doubts:
    """Doubt a header such as ``u v`` or ``AKT1 AKT2`` above nodes with names of the same kind."""
    ends = [columns.names[columns.tail], columns.names[columns.head]]
    # Codes are in capitals, and so are few headers but ID1 and NODE1.
    coded = re.fullmatch(r"[A-Z]{2,}\d", ends[0]) and not PAIR.match(" ".join(ends).lower())
    if (max(map(len, ends)) <= 3 or coded) and not heads_numbers(columns.names, body):
        short = [*ends, *(name for name in names if len(name) <= 3)]
        shapes = [re.sub(r"\d+", "0", re.sub(r"[^\W\d]", "a", name)) for name in short]
        if set(shapes[:2]) <= set(shapes[2:]) or (coded and any(map(str.isupper, names))):
            advice = "If so, put the header 'source, target' above it; if not, put # before it"
            yield f"{listing(ends)} was read as a header, but may be an edge. {advice}", 0


def _first(layout: Layout, columns: Columns, edges: Edges) -> Doubts:
    """Doubt a first edge that could be many edges, a size, names with spaces or a header."""
    (line, _, cells), tails, heads = columns.first, edges.tails, edges.heads
    read, rest = f"{listing(cells):.200} was read as", tails.size - 1
    alone = not rest and len(cells) > 2 and not (len(cells) == 3 and is_value(cells[2]))
    if alone or any(" " in cell and all(map(is_number, cell.split())) for cell in cells[2:]):
        yield f"{read} one edge; give each edge a line, or a matrix its rows", line
    if isinstance(edges.labels[0], int):
        if rest > 2 and cells[-1] == str(rest) and cells[1:-1] in ([], cells[:1]):
            highest = str(edges.labels[max(tails[1:].max(), heads[1:].max())])
            if value_of(cells[0]) > int(highest) or (rest > 3 and cells[0] == highest):
                advice = f"put # before it or (nodes from 1) pass {option('format', 'mtx')}"
                yield f"{read} an edge, but fits the numbers of nodes and edges; {advice}", line
        return
    if layout.separator == SPACES and not all(map(is_value, cells[2:])):
        advice = "if names have spaces, quote them, or separate them by commas or tabs"
        yield f"{read} an edge between its first two words; {advice}", line
    lone = not any(np.isin(side[1:], [tails[0], heads[0]]).any() for side in (tails, heads))
    words = not all(is_number(str(edges.labels[end])) for end in (tails[0], tails[-1]))
    named = [cell.lower() for cell in cells[:2]] in (["source", "target"], ["from", "to"])
    below = [other.cells for other in layout.sample if other.number > line]
    if named or (lone and rest and words) or heads_numbers(cells, below):
        advice = "If so, put # before it; if not, put the header 'source, target' above it"
        yield f"{read} an edge, but may be a header. {advice}", line


def _skipped(layout: Layout, columns: Columns, names: set[str]) -> Doubts:
    """Find a title or a comment that has a node's name among its cells."""
    for line, _, cells in columns.titles:
        if names.intersection(cells) and (not columns.names or len(cells) == columns.width):
            message = f"{listing(cells):.200} was skipped as a title, though it names a node"
            need = "comes below the header" if columns.names else f"needs {columns.width} cells"
            yield f"{message}; an edge {need}", line
    data = layout.source.data if names else b"\n"
    for comment in _TAG.finditer(data, 0, data.index(b"\n", max(0, *map(data.rfind, b"#%")))):
        cells = normalised(comment[0].decode()).split(layout.separator.strip(" ") or None)
        cells = [cell.strip() for cell in cells]
        if len(cells) == columns.width and cells[0][1:] not in names and names.intersection(cells):
            message = f"{listing(cells):.200} was skipped as a comment; if it is an edge, quote it"
            yield message, data.count(b"\n", 0, comment.start()) + 1


def _line_of(layout: Layout, columns: Columns, place: int | str) -> int | None:
    if isinstance(place, int):
        return place
    for rows in layout.rows(columns.first):
        ends = rows.columns(np.array([columns.tail, columns.head]))
        if place in (texts := ends.texts()):
            return ends.line(texts.index(place))
    return None
