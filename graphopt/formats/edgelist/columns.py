"""Where an edge list starts, whether it has a header, and which column holds what."""

import re
from dataclasses import dataclass

from ...core.edge_columns import find_ends, heads_numbers, is_end, named_ends, recurs
from ...core.errors import InputError
from ...core.spelling import is_count, is_number, is_plain_integer, value_of
from ..edges import Options
from ..source import Source, option
from ..text.cells import SPACES
from ..text.delimited import Layout, Line, find_column

_NO_NAME = ("", "Unnamed: 0")  # As pandas heads its index, and that column once read back.
_MAX_TITLES = 20


@dataclass(frozen=True)
class Columns:
    """``body`` has the first lines of edges. A column with no name is called by its number."""

    header: Line | None
    body: list[Line]
    names: list[str]
    tail: int
    head: int
    weight: int | None
    others: list[int]  # Those beside the ends, and the weight among them.
    commented: bool  # Whether the names come from a comment.

    def sample(self, j: int) -> list[str]:
        return [line.cells[j] for line in self.body if j < len(line.cells)]


def find_columns(source: Source, layout: Layout, options: Options) -> Columns:
    header, body = _header_and_body(layout, options)
    if not body:
        raise InputError("the file has a header but no edges")
    width = max(len(body[0].cells) if header else layout.width, 2)
    written = header.cells if header else _commented_header(source, layout, body[0], options)
    if len(written) == width - 1 and _has_row_numbers(body, options):
        written = ["", *written]  # R gives its row numbers no cell in the header.
    names = [name or str(j) for j, name in enumerate(written + [""] * (width - len(written)), 1)]
    # On the left, a column with no name is an index, or with no header, an empty margin.
    rows = [written] if written else [line.cells for line in body]
    margin = min(next((j for j, x in enumerate(row) if x not in _NO_NAME), 0) for row in rows)
    free = list(range(min(margin, len(names) - 2), len(names)))
    weight = _weight_column(names, free, options)
    if options.columns is None:
        tail, head = _ends(layout, body, names, [j for j in free if j != weight], options)
    else:
        tail, head = (find_column(str(name), names) for name in options.columns)
    if len({tail, head, weight}) < 3:
        raise InputError("the two ends and the weight must be different columns")
    others = [j for j in free if j not in (tail, head)]
    return Columns(header, body, names, tail, head, weight, others, bool(written) and not header)


def _has_row_numbers(body: list[Line], options: Options) -> bool:
    """Whether a header that is one cell short leaves out the first column, and not the last."""
    index, ends = [line.cells[0] for line in body], list(map(str, options.columns or ()))
    weighted = any(len(cells) == 3 and value_of(cells[2]) % 1 > 0 for _, _, cells in body)
    if weighted or "1" in ends or not _may_number_rows(index):
        return False
    if not (is_count(index) or any(map(str.isdigit, ends))):
        advice = f"pass {option('columns', (2, 3))}; if not, {option('columns', (1, 2))}"
        raise InputError(f"the header is a cell short. If the rows are numbered, as by R, {advice}")
    return True


def _may_number_rows(cells: list[str]) -> bool:
    """The rows of a frame that was filtered or sorted keep their numbers."""
    return all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)


def _ends(
    layout: Layout, body: list[Line], names: list[str], free: list[int], options: Options
) -> list[int]:
    first, *below = (line.cells for line in body)
    unsettled = options.header is None and all(map(str.isdigit, names))
    if unsettled and len(first) == len(names) > 2 and not any(x[:1].isdigit() for x in first):
        if not below:
            advice = f"if it is an edge, pass {option('columns', (1, 2))}"
            raise InputError(f"the only row may be a header, with nothing below it; {advice}")
        # The row may be a header. Asking for the ends by its names settles that too.
        names = names if recurs(first, below) else first
    block = next(layout.rows(body[0]))
    ends = find_ends([names[j] for j in free], lambda k: block.column(free[k]).texts(), option)
    return [free[k] for k in ends]


def _weight_column(names: list[str], free: list[int], options: Options) -> int | None:
    """Find the column that ``weight`` names. Any name serves for one value that has none."""
    if not isinstance(options.weight, str) or len(free) < 3:
        return None
    if len(free) == 3 and all(map(str.isdigit, names)) and not options.weight.isdigit():
        return max(j for j in free if names[j] not in map(str, options.columns or ()))
    return find_column(options.weight, names)


def _header_and_body(layout: Layout, options: Options) -> tuple[Line | None, list[Line]]:
    """The header is the first row that shows itself to be one, above any row of numbers."""
    lines, rows = layout.sample, [line.cells for line in layout.sample]
    # A row that could be an edge or part of one is never a title; the full reading judges it.
    start = next((r for r, row in enumerate(rows) if _may_be_edge(layout, row)), 0)
    for r, row in enumerate(rows[:_MAX_TITLES]):
        if options.header is not False and _is_header(layout, rows, r, options):
            return lines[r], lines[r + 1 :]
        if all(is_number(cell) for cell in row if cell):
            break
    if not options.header:
        return None, lines[start:]
    # Integers name no columns. They may be the numbers of nodes and edges.
    return None if all(map(is_plain_integer, rows[start])) else lines[start], lines[start + 1 :]


def _may_be_edge(layout: Layout, row: list[str]) -> bool:
    width = max(layout.width, 2)
    fits = len(row) == width if layout.separator == SPACES else 1 < len(row) <= width
    return fits or all(is_number(cell) for cell in row if cell)


def _is_header(layout: Layout, rows: list[list[str]], r: int, options: Options) -> bool:
    """Whether a row fits those below, and names the ends, heads numbers or heads an index."""
    row, below = rows[r], rows[r + 1 :]
    index = [cells[0] for cells in below]
    if layout.separator == SPACES:
        numbered = is_count(index) or (bool(named_ends(row)) and _may_number_rows(index))
        fits = len(row) == layout.width or (len(row) == layout.width - 1 and numbered)
    else:  # Its last columns may be empty in the rows below.
        text = layout.data[layout.sample[-1].offset :][: 2**16].partition(b"\n")[0]
        fits = len(row) <= max(layout.width, text.count(layout.separator.encode()) + 1)
    if len(row) < 2 or not fits:
        return False
    if row[0] in _NO_NAME and len(row) > 2 and index and all(map(is_plain_integer, index)):
        return is_count(index) or not any(map(is_number, row))  # A sorted frame keeps its index.
    named = named_ends(row) and (any(map(is_end, row)) or not _is_like(row, rows[:r] + below))
    return named or _is_asked_for(row, options) or heads_numbers(row, below)


def _is_like(row: list[str], others: list[list[str]]) -> bool:
    """Whether names such as node1 or u could be nodes, as other rows have node7 or x."""
    rows = [[re.sub(r"\d+|^[a-z]$", "#", x) for x in cells if not is_number(x)] for cells in others]
    return recurs([re.sub(r"\d+|^[a-z]$", "#", cell) for cell in row], rows)


def _is_asked_for(row: list[str], options: Options) -> bool:
    """Whether a row has the names that the caller gave to the ends."""
    asked = [str(name).casefold() for name in options.columns or () if not str(name).isdigit()]
    return bool(asked) and set(asked) <= set(map(str.casefold, row))


def _commented_header(source: Source, layout: Layout, first: Line, options: Options) -> list[str]:
    """Return the names in a comment just above the edges, as SNAP, STRING and NumPy write them."""
    text = "".join(source.lines_above(first.number)[-1:]).strip()
    if options.header is False or not text.startswith(("#", "%")):
        return []
    spaced = layout.separator not in text.replace(" ", "")
    names = [name.strip() for name in text[1:].split(None if spaced else layout.separator)]
    if len(names) != layout.width or not names[0] or any(map(is_number, names)):
        return []
    asked = options.weight in names or _is_asked_for(names, options)
    return names if asked or named_ends(names) or not spaced else []
