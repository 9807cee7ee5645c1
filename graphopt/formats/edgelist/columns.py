"""Where an edge list starts, whether it has a header, and which column holds what."""

from dataclasses import dataclass

from ...core.edge_columns import named_ends, squashed
from ...core.scalars import listing
from ..edges import UNWEIGHTED
from ..source import counted, option
from ..text.cells import SPACES
from ..text.delimited import Layout, Line, find_column
from ..text.values import HOLES, TRUTH, is_count, is_number, is_plain_integer, is_value

_ROW_NUMBERS = ("id", "index", "row", "no", "edge", "edgeid")
_UNNAMED = "Unnamed: 0"  # An index that pandas wrote, read back as a column and wrote again.
_NO_NAMES = {*HOLES, *TRUTH, "inf", "-"}  # These stand among numbers, and head none.
_MAX_TITLES = 20


@dataclass(frozen=True)
class Columns:
    """The edges start at the line ``first``. ``names`` is the header, if there is one."""

    first: Line
    names: list[str]
    tail: int
    head: int
    others: list[int]
    titles: list[Line]

    @property
    def width(self) -> int:
        return max(self.tail, self.head, *self.others) + 1

    def weight_column(self, layout: Layout, weight: str) -> int:
        """Find a column by name, or by its number counted from 1."""
        if not self.others:
            raise layout.source.error(f"the file has no edge weights; {UNWEIGHTED}")
        numbered = {str(j + 1): j for j in self.others}
        if weight in numbered and weight not in self.names:
            return numbered[weight]
        if self.names:
            return find_column(layout.source, weight, {self.names[j]: j for j in self.others})
        if len(self.others) == 1 and not weight.isdigit():
            return self.others[0]
        advice = f"give the number of one, as in {option('weight', str(self.others[0] + 1))}"
        raise layout.source.error(f"weight is {weight!r}, but the columns have no names; {advice}")

    def notes(self, weight: int | None) -> list[str]:
        notes = [f"{counted(len(self.titles), 'title line')} skipped"] * bool(self.titles)
        names = [name or j for j, name in enumerate(self.names or [""] * self.width, 1)]
        if self.names:
            notes.append(f"header row: edges from {names[self.tail]!r} to {names[self.head]!r}")
        if weight is not None:
            notes.append(f"column {names[weight]!r} as probabilities")
        if ignored := [names[j] for j in self.others if j != weight]:
            notes.append(f"column{'s' * (len(ignored) > 1)} {listing(ignored)} ignored")
        return notes


def find_columns(layout: Layout) -> Columns:
    header, start = _header_and_start(layout)
    body = layout.sample[start:]
    if not body:
        raise layout.source.error("the file has a header but no edges", layout.sample[-1].number)
    width = max(layout.width if header is None else len(body[0].cells), 2)
    names = [] if header is None else layout.sample[header].cells
    if names and len(names) == width - 1 and _counts_rows(body):
        names = ["", *names]  # R gives its row numbers no cell in the header.
    if names:
        names = names + [""] * (width - len(names))
        width = len(names)
    margin = min(_margin(names, body), width - 2)
    tail, head = named_ends(names) or (margin, margin + 1)
    others = [j for j in range(width) if j not in (tail, head) and (names or j > margin)]
    titles = layout.sample[: start if header is None else header]
    return Columns(body[0], names, tail, head, others, titles)


def _margin(names: list[str], body: list[Line]) -> int:
    """Count the columns on the left that are empty, or that number the rows."""
    first = names[0] if names else ""
    if first == _UNNAMED or (squashed(first) in _ROW_NUMBERS and _counts_rows(body)):
        return 1
    rows = [names] if names else [line.cells for line in body]
    return min(next(j for j, cell in enumerate(cells) if cell) for cells in rows)


def _counts_rows(body: list[Line]) -> bool:
    return is_count([line.cells[0] for line in body])


def _header_and_start(layout: Layout) -> tuple[int | None, int]:
    """Return the places in the sample of the header, if any, and of the first edge."""
    rows = [line.cells for line in layout.sample]
    ids = [[cell for cell in row if cell][:2] for row in rows]
    numeric = [len(pair) == 2 and all(map(is_number, pair)) for pair in ids]
    top = numeric.index(True) if True in numeric else len(rows)
    for r in range(min(top, _MAX_TITLES)):
        if named_ends(rows[r]) and _may_head(layout, r) and not _is_edge(rows, ids, r):
            # In a list such as "a1 a2", "b1 b2", every row reads like a header, and none is.
            alike = any(pair != ids[r] and named_ends(pair) for pair in ids[r + 1 :])
            return (None, r) if alike and ids[r][0].endswith("1") else (r, r + 1)
    if _heads_index(rows):
        return 0, 1
    # A row that could be an edge or part of one is never skipped; the full reading judges it.
    width = max(layout.width, 2)
    start = next((r for r, row in enumerate(rows) if _may_be_edge(layout, row, width)), 0)
    words = [r for r in range(start, top) if len(rows[r]) == width]
    if top < len(rows) and 2 * sum(numeric) > len(rows) - top and len(words) <= 2:
        # Above ids that are numbers, rows of words that never come again are titles and a header.
        edges = [r for r in words if _recurs(ids, r)]
        edges += [r for r in range(start, top) if _has_id(rows[r], width)]
        start = top if top - 1 in words and top - 1 not in edges else min(edges, default=top)
        headed = start > 0 and _may_head(layout, start - 1) and len(rows[start - 1]) > 1
        short = headed and len(rows[start - 1]) < width and not _counts_rows(layout.sample[start:])
        return start - 1 if headed and not short else None, start
    if heads_numbers(rows[start], rows[start + 1 :]) and not _recurs(ids, start):
        return start, start + 1
    if start and _may_head(layout, start - 1) and len(rows[start - 1]) > width:
        return start - 1, start
    return None, start


def _is_edge(rows: list[list[str]], ids: list[list[str]], r: int) -> bool:
    """Whether a row that reads like a header has nodes: one of those below, or two from above."""
    above = [pair for row, pair in zip(rows[:r], ids, strict=False) if len(row) == len(rows[r])]
    stems = {_stem(cell) for pair in above if pair != ids[r] for cell in pair}
    recurs = _recurs(ids, r) or stems.issuperset(map(_stem, ids[r]))
    return recurs and not heads_numbers(rows[r], rows[r + 1 :])


def _heads_index(rows: list[list[str]]) -> bool:
    """Whether the first row is pandas' header, which leaves the index without a real name."""
    (corner, *names), index = rows[0], [row[0] for row in rows[1:]]
    if corner not in ("", _UNNAMED) or not index:
        return False
    # A frame that was filtered or sorted keeps its rows' numbers. Its columns may be numbered too.
    worded = len(names) > 1 and not any(map(is_number, names))
    return is_count(index) or (worded and all(map(is_plain_integer, index)))


def _may_head(layout: Layout, r: int) -> bool:
    """Whether a row has no more cells than the lines below, and at most one fewer."""
    size = len(layout.sample[r].cells)
    below = layout.sample[r + 1 :] or layout.sample[r:]
    if layout.separator == SPACES:
        return size == layout.width or (size == layout.width - 1 and _counts_rows(below))
    text = layout.data[below[0].offset : layout.data.index(b"\n", below[0].offset)]
    return size <= max(layout.width, text.count(layout.separator.encode()) + 1)


def _may_be_edge(layout: Layout, row: list[str], width: int) -> bool:
    if all(is_number(cell) for cell in row if cell):
        return True
    return len(row) == width or (layout.separator != SPACES and 1 < len(row) < width)


def _has_id(row: list[str], width: int) -> bool:
    filled = [cell for cell in row if cell]
    return all(map(is_number, filled)) or (len(row) == width and any(map(is_number, filled[:2])))


def _recurs(ids: list[list[str]], r: int) -> bool:
    """Whether a row's names come again further down, or names like them (node3 after node1)."""
    below = {_stem(cell) for pair in ids[r + 1 :] if pair != ids[r] for cell in pair}
    return any(_stem(cell) in below for cell in ids[r] if not is_number(cell))


def _stem(name: str) -> str:
    """Drop a final number or capital, as in node3 and Site C."""
    stem = name.rstrip("0123456789")
    return stem[:-1] if stem == name and name[2:][-1:].isupper() else stem


def heads_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row of words has one above a column of numbers, past the two ids."""
    if not below or any(map(is_number, row)):
        return False
    named = [j for j, cell in enumerate(row[:50]) if j >= 2 and cell.lower() not in _NO_NAMES]
    columns = ([other[j] if j < len(other) else "?" for other in below] for j in named)
    filled = ([cell for cell in cells if cell.lower() not in HOLES] for cells in columns)
    return any(cells and all(map(is_value, cells)) for cells in filled)
