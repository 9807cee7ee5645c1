"""Matrix Market files.

SciPy's reader is not used, as it allocates whatever a header claims and cannot read the files
without a banner that public collections hold.
"""

import re
from collections.abc import Iterator

import numpy as np

from ..core.arrays import Indices, Mask
from .cells import Cells, Rows
from .edges import Edges, Options, check_declared
from .numbered import Body, expect, header_and_rows, sizes
from .source import Source, option
from .values import parse_numbers

BANNER = re.compile(rb"\s*%+ ?MatrixMarket\b(.*)", re.IGNORECASE)
_EXAMPLE = "%%MatrixMarket matrix coordinate pattern symmetric"
_KINDS = re.compile(
    r"matrix (coordinate|array) (real|double|integer|unsigned-integer|pattern) "
    r"(general|symmetric|skew-symmetric)"
)


def parse_market(source: Source, options: Options) -> list[Edges]:
    """Parse a banner, ``n n m`` and a line ``i j [value]`` for each entry, or a dense array."""
    layout, field, symmetry = _banner(source)
    words, line, blocks = header_and_rows(source, b"%")
    header = sizes(words)
    if len(header) == 2 and not layout:
        header.insert(0, header[0])
    if len(header) != (2 if layout == "array" else 3):
        advice = "" if layout else f". If it is an edge list, pass {option('format', 'edgelist')}"
        found = " ".join(words)
        raise source.error(f"expected a size such as '34 34 78', not {found!r:.60}{advice}", line)
    if header[0] != header[1]:
        raise source.error(f"the matrix is {header[0]} by {header[1]}, but must be square", line)
    if layout == "array":
        body = Body(source, options.weight, header[0], header[0] ** 2, line)
        _read_array(body, blocks, symmetry)
    else:
        body = Body(source, options.weight, header[0], header[2], line)
        check_declared(source, 1, header[2] * (1 if symmetry == "general" else 2), line)
        _read_coordinates(body, blocks, field)
    if layout:
        return [body.edges("directed" if symmetry == "general" else "undirected")]
    source.warn(
        f"the Matrix Market banner is missing, so line {line} was taken as the size, which fits "
        f"the rest. To confirm an undirected graph, add the first line '{_EXAMPLE}'"
    )
    return [body.edges("usually undirected", "no banner")]


def _banner(source: Source) -> tuple[str, ...]:
    """Return the layout, field and symmetry, which are empty where there is no banner."""
    banner = BANNER.match(source.data)
    if not banner:
        return "", "", ""
    found = " ".join(banner[1].decode().lower().split())
    if not (kinds := _KINDS.fullmatch(found)):
        raise source.error(f"expected a real matrix, as in '{_EXAMPLE}', not {found!r:.60}", 1)
    return kinds.groups()


def _read_coordinates(body: Body, blocks: Iterator[Rows], field: str) -> None:
    found, width = 0, {"": 0, "pattern": 2}.get(field, 3)
    for rows in blocks:
        width = width or (3 if rows.widths[0] > 2 else 2)
        form = "an entry such as " + ("'1 2'" if width == 2 else "'1 2 0.5'")
        expect(body.source, rows, rows.widths == width, form)
        found, body.last_line = found + len(rows), rows.line(-1)
        tails, heads = body.positions(rows.column(0)), body.positions(rows.column(1))
        if width == 2:
            body.add(tails, heads, None)
        else:
            kept = _nonzero(body.source, rows.column(2))
            body.add(tails[kept], heads[kept], rows.column(2)[kept])
    body.check_count(found, "value")


def _read_array(body: Body, blocks: Iterator[Rows], symmetry: str) -> None:
    """Gather values stored by columns: whole, or from the diagonal down, or from below it."""
    size = body.nodes
    tops = (np.arange(size) + (symmetry == "skew-symmetric")) * (symmetry != "general")
    stops = (size - tops).cumsum()
    found, body.declared = 0, int(stops[-1])
    for rows in blocks:
        cells = rows.cells()
        kept = np.flatnonzero(_nonzero(body.source, cells))
        heads: Indices = stops.searchsorted(found + kept, side="right").astype(np.int32)
        tails = size + found + kept - stops.take(heads, mode="clip")
        body.add(tails.astype(np.int32), heads, cells[kept])
        found, body.last_line = found + len(cells), rows.line(-1)
    body.check_count(found, "value")


def _nonzero(source: Source, cells: Cells) -> Mask:
    """A stored zero is no edge, whether or not the other values are used."""
    values = parse_numbers(
        cells.texts(), lambda k, why: source.error(why, cells.line(k)), grouping=""
    )
    return np.not_equal(values, 0)
