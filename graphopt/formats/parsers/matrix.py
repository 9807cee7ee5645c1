"""Adjacency matrices as delimited text, and how one is told from an edge list."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import chain, pairwise

import numpy as np

from ...core.arrays import Indices, Vector
from ...core.edge_columns import named_ends
from ...core.edges import Edges
from ...core.scalars import listing
from ...core.spelling import TRUTH, is_count, is_value
from ..edgelist.parser import graph_layout
from ..edges import AS_EDGES, AS_MATRIX, Options, check_declared, check_written
from ..source import Source, counted
from ..text.cells import SPACES
from ..text.delimited import SAMPLE_ROWS, Layout, Line
from ..text.values import as_labels, probabilities, value_of

_EDGES = f"if the file is an edge list, pass {AS_EDGES}"


def parse_matrix(source: Source, options: Options) -> list[Edges]:
    """Parse a square of probabilities, with names above it, to its left, both or neither."""
    layout = graph_layout(source, Options())
    check_written(source, layout.data, b"\n \t,;|", b'0.eE+-"FALSfals')  # Zeros, and False.
    lines = _grid(layout)
    down = [name for rows in layout.rows(lines[0]) for name in rows.column(0).texts()]
    width = max(len(line.cells) for line in lines[:2])
    top, left = _margins(lines, len(down), width)
    size = width - left
    check_declared(source, size, 0, lines[0].number)
    tails, heads, values = _entries(layout, lines[0], top, left, size)
    across = lines[0].cells[-size:] if top else []
    if top and len(across) < size:
        raise source.error(f"the header names {len(across)} of the {size} columns", lines[0].number)
    labels, order = _labels(source, down[top:] if left else across, across, size, lines[0].number)
    titles = layout.sample.index(lines[0])
    notes = [f"separated by {layout.separators}"]
    if titles:
        notes.append(f"{counted(titles, 'title line')} skipped")
    if places := [place for place, named in (("row", top), ("column", left)) if named]:
        notes.append(f"names from the first {' and '.join(places)}")
    return [Edges(labels, tails, order[heads], "directed", values, is_matrix=True, notes=notes)]


def is_matrix(source: Source) -> bool:
    """Tell a matrix from an edge list, or refuse a file that could be either."""
    layout = graph_layout(source, Options())
    rows = [line.cells for line in _grid(layout)]
    if _names_agree(rows):
        return True
    if named_ends(rows[0]):
        square = len(rows) == len(rows[0]) + 1
        unit = square and all(0 <= value_of(cell) <= 1 for row in rows[1:] for cell in row)
        # A matrix may have nodes named source and target. One of distances has an even diagonal.
        diagonal = {cell for r, row in enumerate(rows[1:]) for cell in row[r : r + 1]}
        if len(rows[0]) < 4 or not (unit or (square and len(diagonal) == 1)):
            return False
    if _names_recur(rows) or {cell.lower() for cell in rows[-1]} <= TRUTH.keys():
        return True
    if len(rows) > 1 and not any(map(is_value, rows[0])):
        rows = rows[1:]
    width = max(map(len, rows))
    values = [[value_of(cell or "0") for cell in row[:SAMPLE_ROWS]] for row in rows]
    core = [value for row in values[len(rows) > 2 :] for value in row[1:]]
    unit = sum(0 <= value <= 1 for value in core) >= 0.9 * len(core) > 0
    if width > 3 and unit and len(rows) > 1:
        return True
    if not _could_be_either(values, width):
        return False
    if width <= 3 and any(value % 1 > 0 for row in values for value in row[:2]):
        return True  # These are no ids.
    message = f"these rows of {width} numbers could be an adjacency matrix or an edge list"
    raise source.error(f"{message}; pass {AS_MATRIX} or {AS_EDGES}")


def _could_be_either(values: list[list[float]], width: int) -> bool:
    if width == 3 and len(values) == 2 and np.isnan([row[0] for row in values]).all():
        values, width = [row[1:] for row in values], 2  # Two rows with names on their left.
    flat = np.array([value for row in values for value in row])
    if width < 2 or np.isnan(flat).any():
        return False
    if width > 3:
        return len(values) in (width, width + 1) or width >= SAMPLE_ROWS
    if ((flat >= 0) & (flat <= 1)).all():
        return len(values) == width or (len(values) > 1 and width == 3 and not (flat % 1).any())
    if flat.size == 9 and len(values) == 3:  # Counts or distances, rather than probabilities.
        return np.array_equal(flat.reshape(3, 3), flat.reshape(3, 3).T)
    numbered = len(values) == width + 1 and values[0] in ([0, 1, 2], [1, 2, 3])
    return numbered and flat[width:].max() <= 1


def _grid(layout: Layout) -> list[Line]:
    """Return the sample without its titles."""
    lines = layout.sample
    for r, (line, below) in enumerate(pairwise(lines)):
        if not _is_title(layout, line.cells, below.cells):
            return lines[r:]
    return lines[-1:]


def _is_title(layout: Layout, row: list[str], below: list[str]) -> bool:
    """Whether a row is words that cannot be the names: too few, too many, or above the names."""
    if all(map(is_value, filter(None, row[len(row) == layout.width > 1 :]))):
        return False
    if not max(layout.width - 1, 2) <= len(row) <= layout.width:
        return layout.separator == SPACES or len(row) < layout.width or not below[0]
    numbers_follow = any(map(is_value, layout.sample[-1].cells))
    return (bool(row[0]) and not below[0]) or (numbers_follow and not any(map(is_value, below)))


def _names_recur(rows: list[list[str]]) -> bool:
    """Whether most of a header's names stand beside numbers below: a matrix, but out of shape."""
    cells = [cell for row in rows[1:] for cell in row[:SAMPLE_ROWS]]
    words = [cell for cell in cells if not is_value(cell)]
    shared = set(filter(None, rows[0])).intersection(words)
    return 2 * len(words) < len(cells) and len(shared) > max(2, len(rows[0]) // 2)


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


def _margins(lines: list[Line], height: int, width: int) -> tuple[int, int]:
    """Return how many rows above the numbers, and columns to their left, hold names."""
    rows = [line.cells for line in lines]
    if _names_agree(rows):
        return 1, 1
    first = rows[0]
    distinct = len(set(first)) == len(first)
    top = not first[0] or not any(map(is_value, first[1:] or first))
    top |= distinct and height == width + 1
    down = [row[0] for row in rows[top:]]
    left = not any(map(is_value, down)) or (top and not first[0])
    spare = width == height - top + 1 and len(set(down)) == len(down)
    left |= spare and any(value_of(cell) > 1 for cell in down)
    return int(top), int(left)


def _entries(
    layout: Layout, first: Line, top: int, left: int, size: int
) -> tuple[Indices, Indices, Vector]:
    """Return the rows, columns and values of the entries that are not zero."""
    places, weights, height, line = [], [], 0, first.number
    for block in layout.rows(first):
        rows, line = block[block.lines >= first.number + top], block.line(-1)
        layout.check_width(rows, left + size, f"as in the rest of the matrix; {_EDGES}")
        advice = f"write 1 for an edge, or scale the matrix; {_EDGES}"
        values = probabilities(layout.source, rows.columns(np.arange(left, left + size)), advice)
        places.append(height * size + np.flatnonzero(values))
        weights.append(values[values != 0])
        height += len(rows)
    if height != size:
        shape = f"{counted(height, 'row')} and {counted(size, 'column')}"
        raise layout.source.error(f"the matrix has {shape}, but must be square; {_EDGES}", line)
    tails, heads = np.divmod(np.concatenate(places), size)
    return tails.astype(np.int32), heads.astype(np.int32), np.concatenate(weights)


def _labels(
    source: Source, down: list[str], across: list[str], size: int, line: int
) -> tuple[Sequence[Hashable], Indices]:
    """Return the labels in the rows' order, and the position among them of each column."""
    order = np.arange(size, dtype=np.int32)
    if not down:
        return range(size), order
    for name, count in chain(Counter(down).items(), Counter(across).items()):
        if count > 1 or not name:
            found = f"{name!r} comes {count} times" if name else "one is empty"
            raise source.error(f"each node needs a name of its own, but {found}", line)
    if across and is_count(down) and set(across).isdisjoint(down):
        return as_labels(across), order
    if across and set(across) != set(down):
        strays = sorted(set(across) ^ set(down))
        message = f"the rows and columns must have the same names, but {listing(strays)} differ"
        raise source.error(message, line)
    position = {name: i for i, name in enumerate(down)}
    return as_labels(down), np.array([position[name] for name in across or down], dtype=np.int32)
