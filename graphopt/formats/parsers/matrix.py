"""Adjacency matrices as delimited text, and how one is told from an edge list."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain

import numpy as np

from ...core.arrays import Indices, Vector
from ...core.edge_columns import named_ends
from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size
from ...core.names import order
from ...core.spelling import is_count, is_value, value_of
from ..edgelist.parser import without_comments
from ..edges import AS_EDGES, AS_MATRIX, Options, check_written
from ..source import Source, counted, line_error
from ..text.cells import Integers, column_texts
from ..text.delimited import SAMPLE_ROWS, Layout, Line, find_layout
from ..text.values import as_labels, probabilities

_EDGES = f"if the file is an edge list, pass {AS_EDGES}"


def parse_matrix(source: Source, options: Options) -> list[Edges]:
    """Parse a square of probabilities, with names above it, to its left, both or neither."""
    layout = find_layout(without_comments(source.data))
    check_written(layout.data, b"\n \t,;|", b'0.eE+-"FALSfals')  # Zeros, and False.
    lines = _grid(layout)
    down = column_texts(layout.rows(lines[0]), 0)
    width = max(len(line.cells) for line in lines[:2])
    top, left = _margins([line.cells for line in lines], len(down), width)
    size = width - left
    check_size(size, 0)
    tails, heads, values = _entries(layout, lines[0], top, left, size)
    across = lines[0].cells[-size:] if top else []
    if top and len(across) < size:
        raise line_error(f"the header names {len(across)} of the {size} columns", lines[0].number)
    labels, places = _labels(down[top:] if left else across, across, size)
    heads = places.astype(np.int32)[heads]
    notes = layout.notes(lines[0])
    if sides := [side for side, named in (("row", top), ("column", left)) if named]:
        notes.append(f"names from the first {' and '.join(sides)}")
    return [Edges(labels, tails, heads, "directed", values, is_matrix=True, notes=notes)]


def is_matrix(source: Source) -> bool:
    """Tell a matrix from an edge list, or refuse a file that could be either."""
    rows = [line.cells for line in _grid(find_layout(without_comments(source.data)))]
    if _names_agree(rows):
        return True
    width = max(map(len, rows))
    top, left = _margins(rows, len(rows), width)
    grid = [[value_of(cell or "0") for cell in row[left:SAMPLE_ROWS]] for row in rows[top:]]
    size, values = width - left, np.array([value for row in grid for value in row])
    unit, square = (values >= 0) & (values <= 1), len(grid) == size
    if len(grid) < 2 or size < 2 or (named_ends(rows[0]) and not (square and size > 3)):
        return False
    if (width > 3 or (top and left)) and unit.mean() >= 0.9:  # The parser reports any slip.
        return True
    if top and not (rows[0][0] or is_value(rows[-1][0]) or np.isnan(values).any()):
        return True  # A cross table, with names on two sides.
    if np.isnan(values).any() or not (square or size >= SAMPLE_ROWS):
        return False
    if unit.all() and not all(cell.isdigit() for row in rows[top:] for cell in row[left:2]):
        return True  # These are no ids.
    if top and all(map(is_value, rows[0])) and not (size > 2 and is_count(rows[0])):
        return False  # That row is one more edge.
    counts = size > 3 or (size == 3 and grid == [list(x) for x in zip(*grid, strict=False)])
    if unit.all() or counts:
        message = f"these rows of {size} numbers could be an adjacency matrix or an edge list"
        raise InputError(f"{message}; pass {AS_MATRIX} or {AS_EDGES}")
    return False


def _grid(layout: Layout) -> list[Line]:
    """Return the sample from its first row of numbers on, and the names just above, if any."""
    lines, width = layout.sample, layout.width
    for r, (_, _, cells) in enumerate(lines):
        if len(cells) >= width and all(is_value(cell or "0") for cell in cells[1:]):
            named = r > 0 and cells[0] and max(width - 1, 2) <= len(lines[r - 1].cells) <= width
            return lines[r - 1 if named else r :]
    return lines


def _names_agree(rows: list[list[str]]) -> bool:
    """Whether the first row names the same nodes as the first column, above numbers."""
    if len(rows) < 2 or (rows[0][0] and not all(is_value(cell or "0") for cell in rows[1][1:])):
        return False
    size = max(len(rows[0]), len(rows[1])) - 1
    across, down = rows[0][-size:], [row[0] for row in rows[1:]]
    if size < 2:
        return not rows[0][0] and across == down
    corner = rows[0][0] if len(rows[0]) > size else ""
    if is_value(corner) or len(set(across)) < size or len(down) > size < 4:
        return False
    return across[: len(down)] == down[:size] or sorted(across) == sorted(down)


def _margins(rows: list[list[str]], height: int, width: int) -> tuple[int, int]:
    """Return how many rows above the numbers, and columns to their left, hold names."""
    first = rows[0]
    if _names_agree(rows) or (not first[0] and rows[-1][0]):
        return 1, 1
    top = not any(map(is_value, first[1:] or first)) or len(set(first)) == width == height - 1
    down = [row[0] for row in rows[top:]]
    numbered = len(set(down)) == len(down) > 2 and width == height - top + 1
    return int(top), int(numbered or not any(map(is_value, down)))


def _entries(
    layout: Layout, first: Line, top: int, left: int, size: int
) -> tuple[Indices, Indices, Vector]:
    """Return the rows, columns and values of the entries that are not zero."""
    places, weights, height, line = [], [], 0, first.number
    for block in layout.rows(first):
        rows, line = block[block.lines >= first.number + top], block.lines[-1]
        layout.check_width(rows, left + size, f"Fill the matrix, or {_EDGES}")
        advice = f"write 1 for an edge, or scale the matrix; {_EDGES}"
        values = probabilities(rows.columns(np.arange(left, left + size)), advice)
        places.append(height * size + np.flatnonzero(values))
        weights.append(values[values != 0])
        height += len(rows)
    if height != size:
        shape = f"{counted(height, 'row')} and {counted(size, 'column')}"
        raise line_error(f"the matrix has {shape}, but must be square; {_EDGES}", line)
    tails, heads = np.divmod(np.concatenate(places), size)
    return tails.astype(np.int32), heads.astype(np.int32), np.concatenate(weights)


def _labels(down: list[str], across: list[str], size: int) -> tuple[Sequence[Hashable], Integers]:
    """Return the labels in the rows' order, and the position among them of each column."""
    if not down:
        return range(size), np.arange(size)
    for name, count in chain(Counter(down).items(), Counter(across).items()):
        if count > 1 or not name:
            found = f"{name!r} comes {count} times" if name else "one is empty"
            raise InputError(f"each node needs a name of its own, but {found}")
    if across and is_count(down) and set(across).isdisjoint(down):
        return as_labels(across), np.arange(size)
    columns = order(across or down, down, "the columns", "the rows", "give both the same names")
    return as_labels(down), np.argsort(np.arange(size)[columns])
