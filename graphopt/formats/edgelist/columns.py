"""Where an edge list starts, whether it has a header, and which column holds what."""

import re
from dataclasses import dataclass

from ...core.edge_columns import find_ends, heads_numbers, is_end, named_ends, recurs, squashed
from ...core.scalars import listing
from ...core.spelling import is_count, is_number, is_plain_integer
from ..edges import Options, check_unweighted
from ..source import counted, option
from ..text.cells import SPACES
from ..text.delimited import Layout, Line, find_column

_ROW_NUMBERS = ("id", "index", "row", "no", "edge", "edgeid")
_UNNAMED = "Unnamed: 0"  # An index that pandas wrote, read back as a column and wrote again.
_MAX_TITLES = 20


@dataclass(frozen=True)
class Columns:
    """``body`` has the first lines of edges. A column with no name is called by its number."""

    body: list[Line]
    header: Line | None
    titles: list[Line]
    names: list[str]
    tail: int
    head: int
    weight: int | None
    others: list[int]
    commented: bool  # Whether the names come from a comment.

    def notes(self) -> list[str]:
        notes = [f"{counted(len(self.titles), 'title line')} skipped"] if self.titles else []
        if self.header or (self.tail, self.head) != (0, 1):
            notes.append(f"edges from {self.names[self.tail]!r} to {self.names[self.head]!r}")
        if self.weight is not None:
            notes.append(f"{self.names[self.weight]!r} as probabilities")
        if self.others:
            notes.append(f"other columns: {listing([self.names[j] for j in self.others])}")
        return notes


def find_columns(layout: Layout, options: Options) -> Columns:
    place, start = _header_and_start(layout, options)
    header, body = None if place is None else layout.sample[place], layout.sample[start:]
    if not body:
        raise layout.source.error("the file has a header but no edges", layout.sample[-1].number)
    width = max(len(body[0].cells) if header and not is_sizes(header) else layout.width, 2)
    written = header.cells if header else _commented_header(layout, body[0], options)
    if header and is_sizes(header):
        written = []
    elif len(written) == width - 1 and _counts_rows(body):
        written = ["", *written]  # R gives its row numbers no cell in the header.
    width = max(width, len(written))
    names = [name or str(j) for j, name in enumerate([*written, *[""] * width][:width], 1)]
    free = list(range(min(_margin(written, body), width - 2), width))
    weight = _weight_column(layout, names, free, options)
    free = [j for j in free if j != weight]
    if options.columns is None:
        with layout.source.blamed((header or body[0]).number):
            tail, head = _ends(layout, body, names, free, options)
    else:
        tail, head = (find_column(layout.source, str(name), names) for name in options.columns)
    if len({tail, head, weight}) < 3:
        raise layout.source.error("the two ends and the weight must be different columns")
    others = [j for j in free if j not in (tail, head)]
    titles = layout.sample[: start if place is None else place]
    commented = bool(written) and not header
    return Columns(body, header, titles, names, tail, head, weight, others, commented)


def _ends(
    layout: Layout, body: list[Line], names: list[str], free: list[int], options: Options
) -> list[int]:
    first, *below = (line.cells for line in body)
    unsettled = options.header is None and below and all(map(str.isdigit, names))
    if unsettled and len(first) == len(names) > 2 and not any(x[:1].isdigit() for x in first):
        # The row may be a header. Asking for the ends by its names settles that too.
        names = names if recurs(first, below) else first
    block = next(layout.rows(body[0])) if len(free) > 2 else None
    ends = find_ends(
        [names[j] for j in free], lambda k: block.column(free[k]).texts() if block else [], option
    )
    return [free[k] for k in ends]


def is_sizes(line: Line) -> bool:
    """Whether a header is the numbers of nodes and edges, and no names."""
    return all(map(is_plain_integer, line.cells)) and not is_count(line.cells)


def _weight_column(
    layout: Layout, names: list[str], free: list[int], options: Options
) -> int | None:
    if len(free) < 3:
        check_unweighted(layout.source, options)
    if not isinstance(options.weight, str):
        return None
    if options.weight.isdigit() or not all(map(str.isdigit, names)):
        return find_column(layout.source, options.weight, names)
    if len(free) == 3:  # Any name serves for the one value.
        return max(j for j in free if names[j] not in map(str, options.columns or ()))
    advice = f"give the number of one, as in {option('weight', names[free[2]])}"
    message = f"weight is {options.weight!r}, but the columns have no names"
    raise layout.source.error(f"{message}; {advice}")


def _margin(names: list[str], body: list[Line]) -> int:
    """Count the columns on the left that are empty, or that number the rows."""
    first = names[0] if names else ""
    if first == _UNNAMED or (squashed(first) in _ROW_NUMBERS and _counts_rows(body)):
        return 1
    rows = [names] if names else [line.cells for line in body]
    return min(next(j for j, cell in enumerate(cells) if cell) for cells in rows)


def _counts_rows(body: list[Line]) -> bool:
    return is_count([line.cells[0] for line in body])


def _header_and_start(layout: Layout, options: Options) -> tuple[int | None, int]:
    """Return the places in the sample of the header, if any, and of the first edge."""
    rows, width = [line.cells for line in layout.sample], max(layout.width, 2)
    # A row that could be an edge or part of one is never a title; the full reading judges it.
    start = next((r for r, row in enumerate(rows) if _may_be_edge(layout, row, width)), 0)
    if options.header is False:
        return None, start
    for r, row in enumerate(rows[:_MAX_TITLES]):
        below = rows[r + 1 :]
        if r >= start and _heads_index(row, below):
            return r, r + 1
        named = named_ends(row) and (any(map(is_end, row)) or not _is_like(row, rows[:r] + below))
        if (named or _is_asked_for(row, options) or heads_numbers(row, below)) and _fits(layout, r):
            return r, r + 1
        if all(is_number(cell) for cell in row if cell):
            break
    return (start, start + 1) if options.header else (None, start)


def _is_like(row: list[str], others: list[list[str]]) -> bool:
    """Whether names such as node1 or u could be nodes, as other rows have node7 or x."""
    rows = [[re.sub(r"\d+|^[a-z]$", "#", x) for x in cells if not is_number(x)] for cells in others]
    return recurs([re.sub(r"\d+|^[a-z]$", "#", cell) for cell in row], rows)


def _is_asked_for(row: list[str], options: Options) -> bool:
    """Whether a row has the names that the caller gave to the ends."""
    asked = [str(name).casefold() for name in options.columns or () if not str(name).isdigit()]
    return bool(asked) and set(asked) <= set(map(str.casefold, row))


def _commented_header(layout: Layout, first: Line, options: Options) -> list[str]:
    """Return the names in a comment just above the edges, as SNAP, STRING and NumPy write them."""
    above = layout.source.data.split(b"\n", first.number - 1)[-2:-1] if first.number < 100 else []
    text = b"".join(above).decode().strip()
    if options.header is False or not text.startswith(("#", "%")):
        return []
    spaced = layout.separator not in text.replace(" ", "")
    names = [name.strip() for name in text[1:].split(None if spaced else layout.separator)]
    if len(names) != layout.width or not names[0] or any(map(is_number, names)):
        return []
    asked = options.weight in names or _is_asked_for(names, options)
    return names if asked or named_ends(names) or not spaced else []


def _heads_index(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row is pandas' header, which leaves the index without a real name."""
    (corner, *names), index = row, [other[0] for other in below]
    if corner not in ("", _UNNAMED) or not index:
        return False
    # A frame that was filtered or sorted keeps its rows' numbers. Its columns may be numbered too.
    worded = len(names) > 1 and not any(map(is_number, names))
    return is_count(index) or (worded and all(map(is_plain_integer, index)))


def _fits(layout: Layout, r: int) -> bool:
    """Whether a row has no more cells than the lines below, and at most one fewer."""
    size = len(layout.sample[r].cells)
    below = layout.sample[r + 1 :] or layout.sample[r:]
    if layout.separator == SPACES:
        return size == layout.width or (1 < size == layout.width - 1 and _counts_rows(below))
    text = layout.data[below[0].offset : layout.data.index(b"\n", below[0].offset)]
    return 1 < size <= max(layout.width, text.count(layout.separator.encode()) + 1)


def _may_be_edge(layout: Layout, row: list[str], width: int) -> bool:
    if all(is_number(cell) for cell in row if cell):
        return True
    return len(row) == width or (layout.separator != SPACES and 1 < len(row) < width)
