"""Where an edge list starts, whether it has a header, and which column holds what."""

import re
from dataclasses import dataclass

from ..arguments import listing
from .delimited import Layout, Line
from .edges import no_weights
from .source import counted, option
from .table import no_such_column
from .values import is_number

_NODE = "node|vertex|id|name|label|action|user"
_TAIL = re.compile(rf"({_NODE})*(source|src|from|tail|start|origin|sender)({_NODE})*")
_HEAD = re.compile(rf"({_NODE})*(target|tgt|dst|dest(ination)?|to|head|end|receiver)({_NODE})*")
_PAIR = re.compile(rf"(({_NODE})+)[01a]? \1[12b]")


@dataclass(frozen=True)
class Columns:
    """The edges start at the line ``first``. ``names`` is the header, if there is one."""

    first: Line
    names: list[str]
    width: int
    tail: int
    head: int
    titles: list[Line]

    def weight_column(self, layout: Layout, weight: str) -> int:
        """Find a column by name, or by its number counted from 1."""
        others = self.others()
        if not others:
            raise no_weights(layout.source, weight)
        for j in others:
            if weight in (*self.names[j : j + 1], str(j + 1)):
                return j
        if self.names:
            raise layout.source.error(no_such_column(weight, (self.names[j] for j in others)))
        if len(others) == 1 and not weight.isdigit():
            return others[0]
        raise layout.source.error(
            f"weight is {weight!r}, but the columns have no names; give the number of one, "
            f"as in {option('weight', str(others[0] + 1))}"
        )

    def others(self) -> list[int]:
        """The columns that may hold values, which leaves out an empty margin."""
        shown = self.names or self.first.cells
        margin = next(j for j, cell in enumerate(shown) if cell)
        return [j for j in range(margin, self.width) if j not in (self.tail, self.head)]

    def notes(self, weight: int | None) -> list[str]:
        notes = [f"{counted(len(self.titles), 'title line')} skipped"] * bool(self.titles)
        names = self.names or range(1, self.width + 1)
        if self.names:
            notes.append(f"edges from column {names[self.tail]!r} to {names[self.head]!r}")
        if weight is not None:
            notes.append(f"column {names[weight]!r} as probabilities")
        if ignored := [names[j] for j in self.others() if j != weight]:
            notes.append(f"column{'s' * (len(ignored) > 1)} {listing(ignored)} ignored")
        return notes


def find_columns(layout: Layout) -> Columns:
    sample = layout.sample
    start, has_header = _start(layout)
    titles = sample[:start]
    for title in titles:
        if all(map(is_number, filter(None, title.cells))) and not has_header:
            raise layout.source.error(
                f"expected an edge of {counted(max(layout.width, 2), 'cell')} like those below, "
                f"not {listing(title.cells)}; if the line is no edge, put # before it",
                title.number,
            )
    if start + has_header == len(sample):
        raise layout.source.error("the file has a header but no edges", sample[start].number)
    first = sample[start + has_header]
    names = sample[start].cells if has_header else []
    if names and len(names) < layout.width:  # A title stands where a header might.
        titles, names = sample[: start + 1], []
    width = max(len(names), layout.width)
    # An unnamed first column is a margin, or the row numbers that pandas and R write.
    margin = next(j for j, cell in enumerate(names or _fullest(sample[start:])) if cell)
    margin = max(0, min(margin, width - 2))
    tail, head = named_ends(names) or (margin, margin + 1)
    return Columns(first, names, max(width, 2), tail, head, titles)


def named_ends(cells: list[str]) -> tuple[int, int] | None:
    """Find the two columns that a header such as ``source, target`` names as the ends."""
    words = [re.sub(r"[\W_]", "", cell[:40]).lower() for cell in cells[:50]]
    tails = [j for j, word in enumerate(words) if _TAIL.fullmatch(word)]
    heads = [j for j, word in enumerate(words) if _HEAD.fullmatch(word)]
    return (tails[0], heads[0]) if tails and heads else None


def looks_like_header(cells: list[str]) -> bool:
    """Whether a row reads like ``node1, node2``, which could also be an edge."""
    pair = " ".join(re.sub(r"[\W_]", "", cell[:40]).lower() for cell in filter(None, cells[:3]))
    return _PAIR.match(pair) is not None or pair[:4].strip() in ("u v", "i j")


def _fullest(lines: list[Line]) -> list[str]:
    return min((line.cells for line in lines), key=lambda cells: [not cell for cell in cells])


def _start(layout: Layout) -> tuple[int, bool]:
    """Return the place in the sample of the header or the first edge, and which it is."""
    sample, width = layout.sample, max(layout.width, 2)
    rows = [[cell for cell in line.cells if cell] for line in sample]
    numeric = [len(row) > 1 and is_number(row[0]) and is_number(row[1]) for row in rows]
    top = numeric.index(True) if True in numeric else len(rows)
    full = [r for r, line in enumerate(sample) if len(line.cells) >= width and len(rows[r]) > 1]
    for r in full[:8]:
        fits = layout.separator != " " or len(sample[r].cells) == width
        if r < top and fits and named_ends(sample[r].cells) and not _recurs(rows, r):
            return r, True
    if top < len(rows) and all(numeric[top:]):
        # Above ids that are all numbers, rows with no id among them are titles and a header.
        edges = [r for r in range(top) if _is_mixed_edge(sample[r], rows[r], width)]
        if edges or not top:
            return (*edges, 0)[0], False
        return (top - 1, True) if len(sample[top - 1].cells) == width else (top, False)
    start = next((r for r in full if len(sample[r].cells) == width), (*full, 0)[0])
    if start + 1 < len(sample) and _heads_numbers(sample[start], sample[start + 1 :]):
        return start, True
    unique = not _recurs(rows, start)
    return start, unique and looks_like_header(sample[start].cells) and not _alike(rows, start)


def _is_mixed_edge(line: Line, row: list[str], width: int) -> bool:
    return len(line.cells) == width and len(row) > 1 and any(map(is_number, row[:2]))


def _recurs(rows: list[list[str]], r: int) -> bool:
    """Whether either name on a row is a node further down."""
    below = {cell for row in rows[r + 1 :] if row != rows[r] for cell in row[:2]}
    return not below.isdisjoint(rows[r][:2])


def _alike(rows: list[list[str]], r: int) -> bool:
    """Whether the rows below are named like this one, as ``node3`` is like ``node1``."""
    stem = rows[r][0].rstrip("0123456789")
    return any(row[0].rstrip("0123456789") == stem for row in rows[r + 1 :])


def _heads_numbers(line: Line, below: list[Line]) -> bool:
    """Whether a row of words has one above a column of numbers, past the two ids."""
    return not any(map(is_number, line.cells)) and any(
        cell and all(is_number("".join(other.cells[j : j + 1])) for other in below)
        for j, cell in enumerate(line.cells[2:50], 2)
    )
