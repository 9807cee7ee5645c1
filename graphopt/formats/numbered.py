"""DIMACS, PACE and METIS: a header with the size, then nodes numbered from 1."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Literal

import numpy as np

from ..core.arrays import Indices, Mask, Vector
from .cells import Cells, Rows, split
from .edges import UNWEIGHTED, Edges, Options, check_declared, no_weights
from .source import Source, counted
from .values import probabilities


@dataclass
class Body:
    """The edges below a header, gathered block by block and checked against it."""

    source: Source
    weight: str | None
    nodes: int
    declared: int
    last_line: int
    has_values: bool = False
    count: int = 0
    tails: list[Indices] = field(default_factory=list)
    heads: list[Indices] = field(default_factory=list)
    weights: list[Vector] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_declared(self.source, self.nodes, self.declared, self.last_line)

    def positions(self, cells: Cells) -> Indices:
        ids, plain = cells.integers()
        wrong = ~plain | (ids < 1) | (ids > self.nodes)
        if wrong.any():
            k = wrong.argmax()
            raise self.source.error(
                f"{cells.text(k)!r:.40} is not a node; the header numbers them 1 to {self.nodes}",
                cells.line(k),
            )
        return (ids - 1).astype(np.int32)

    def add(self, tails: Indices, heads: Indices, values: Cells | None) -> None:
        self.tails.append(tails)
        self.heads.append(heads)
        self.count += tails.size
        check_declared(self.source, 1, self.count)
        self.has_values |= values is not None
        if self.weight is not None:
            if values is None:
                raise no_weights(self.source, self.weight)
            self.weights.append(probabilities(self.source, values, UNWEIGHTED))

    def check_count(self, found: int, what: str) -> None:
        if found != self.declared:
            cause = "it may be cut short" if found < self.declared else "correct the header"
            raise self.source.error(
                f"the file ends after {counted(found, what)}, but its header declares "
                f"{self.declared:,}; {cause}",
                self.last_line,
            )

    def edges(
        self, direction: Literal["directed", "undirected", "usually undirected"], *notes: str
    ) -> Edges:
        none = np.empty(0, np.int32)
        tails, heads = np.concatenate([none, *self.tails]), np.concatenate([none, *self.heads])
        weights = np.concatenate(self.weights) if self.weights else None
        if self.has_values:
            notes += ("edge weights " + ("ignored" if weights is None else "as probabilities"),)
        return Edges(range(1, self.nodes + 1), tails, heads, weights, direction, notes)


def header_and_rows(
    source: Source, comments: bytes, *, blank_rows: bool = False
) -> tuple[list[str], int, Iterator[Rows]]:
    """Return the first line that is not a comment, its number, and the like lines below it."""
    blocks = (rows[~rows.column(0).begin_with(comments)] for rows in split(source.data))
    for rows in blocks:
        if rows.widths.any():
            r = (rows.widths > 0).argmax()
            below: Iterator[Rows] = chain([rows[r + 1 :]], blocks)
            if not blank_rows:
                below = (block[block.widths > 0] for block in below)
            return rows.texts(r), rows.line(r), filter(len, below)
    raise source.error("the file has only comments")


def sizes(words: list[str]) -> list[int]:
    """Return a header's numbers, or none if any word is something else."""
    valid = all(word.isascii() and word.isdigit() and len(word) < 100 for word in words)
    return [int(word) for word in words] if valid else []


def expect(source: Source, rows: Rows, valid: Mask, form: str) -> None:
    """Refuse the first row that is not valid."""
    if not valid.all():
        r = valid.argmin()
        raise source.error(f"expected {form}, not {' '.join(rows.texts(r))!r:.60}", rows.line(r))


def parse_dimacs(source: Source, options: Options) -> list[Edges]:
    """Parse ``p edge n m``, then ``e u v`` for an edge or ``a u v`` for an arc."""
    body, blocks = _problem_line(source, options)
    kinds: set[str] = set()
    for rows in blocks:
        body.last_line = rows.line(-1)
        letter = rows.column(0)
        known = letter.begin_with(b"eandvx") & (letter.ends - letter.starts == 1)
        expect(source, rows, known, "an edge such as 'e 1 2'")
        kinds |= {kind for kind in "ean" if letter.begin_with(kind.encode()).any()}
        rows = rows[letter.begin_with(b"ea")]
        expect(source, rows, (rows.widths == 3) | (rows.widths == 4), "an edge such as 'e 1 2'")
        if len(rows):
            values = rows.column(3) if (rows.widths == 4).any() else None
            body.add(body.positions(rows.column(1)), body.positions(rows.column(2)), values)
    if kinds >= {"a", "e"}:
        raise source.error("the file has both edges ('e') and arcs ('a'); use one kind")
    notes = ["node weights ignored"] * ("n" in kinds)
    edges = body.edges("directed" if "a" in kinds else "usually undirected", *notes)
    if body.count == 2 * body.declared > 0 and lacks_reverse(edges) is None:
        return [edges]  # Some writers list each edge both ways, and count it once.
    if 2 * body.count == body.declared > 0 and "a" not in kinds:
        # Others, as in the colouring benchmarks, count each edge twice.
        source.warn(
            f"the header declares {body.declared:,} edges and the file has half as many; it was "
            "taken to count each edge twice, but the file may be cut short"
        )
        return [replace(edges, notes=(*edges.notes, "the header counts each edge twice"))]
    body.check_count(body.count, "edge")
    return [edges]


def parse_pace(source: Source, options: Options) -> list[Edges]:
    """Parse ``p td n m``, then ``u v`` for each edge."""
    body, blocks = _problem_line(source, options)
    for rows in blocks:
        body.last_line = rows.line(-1)
        expect(source, rows, rows.widths == 2, "an edge such as '1 2'")
        body.add(body.positions(rows.column(0)), body.positions(rows.column(1)), None)
    body.check_count(body.count, "edge")
    return [body.edges("usually undirected")]


def parse_metis(source: Source, options: Options) -> list[Edges]:
    """Parse ``n m [fmt [ncon]]``, then a line of neighbours for each node, blank if it has none."""
    words, line, blocks = header_and_rows(source, b"%", blank_rows=True)
    header = sizes(words)
    if not 2 <= len(header) <= 4 or (flags := f"{(*header, 0)[2]:03}").strip("01") or flags[3:]:
        found = " ".join(words)
        raise source.error(f"expected a METIS header such as '34 78 0', not {found!r:.60}", line)
    body = Body(source, options.weight, header[0], header[1], line)
    check_declared(source, 1, 2 * body.declared, line)
    node_weights = min((*header[3:], 1)[0] or 1, len(source.data)) if flags[1] == "1" else 0
    skipped, step = int(flags[0]) + node_weights, 1 + int(flags[2])
    lines = _read_neighbours(body, blocks, skipped, step)
    edges = body.edges("undirected", *["node weights ignored"] * bool(skipped))
    one_way = lacks_reverse(edges)
    # An editor may drop the blank lines of isolated nodes at the end; the counts still agree.
    loops = int(np.count_nonzero(edges.tails == edges.heads))
    if lines.size < body.nodes and (one_way is not None or body.count < 2 * body.declared - loops):
        message = f"the file ends after {lines.size:,} of its {body.nodes:,} nodes"
        raise source.error(f"{message}; it may be cut short", body.last_line)
    if one_way is not None:
        tail, head = edges.tails[one_way], edges.heads[one_way]
        message = f"node {tail + 1} lists {head + 1}, but node {head + 1} does not list {tail + 1}"
        raise source.error(f"{message}; METIS needs each edge at both ends", int(lines[tail]))
    if body.count != 2 * body.declared:
        body.check_count((body.count + loops) // 2, "edge")
    return [edges]


def lacks_reverse(edges: Edges) -> int | None:
    """Return an edge that is listed one way only, if there is one."""
    forward = edges.tails.astype(np.int64) << 32 | edges.heads
    backward = np.sort(edges.heads.astype(np.int64) << 32 | edges.tails)
    if np.array_equal(np.sort(forward), backward):
        return None
    missing = backward.take(backward.searchsorted(forward), mode="clip") != forward
    return int(missing.argmax()) if missing.any() else None


def _read_neighbours(body: Body, blocks: Iterator[Rows], skipped: int, step: int) -> Indices:
    """Gather METIS's edges, and return the line of each node."""
    lines, done = [np.empty(0, np.int64)], 0
    for block in blocks:
        rows, extra = block[: body.nodes - done], block[body.nodes - done :]
        expect(body.source, extra, extra.widths == 0, f"the end after {body.nodes:,} nodes")
        degrees, odd = np.divmod(rows.widths - skipped, step)
        form = "the node's weights, then " * bool(skipped) + "its neighbours"
        expect(body.source, rows, (degrees >= 0) & (odd == 0), form + " with weights" * (step - 1))
        cells = rows.cells(skipped)
        tails = np.arange(done, done + len(rows), dtype=np.int32).repeat(degrees)
        body.add(tails, body.positions(cells[::step]), cells[1::2] if step == 2 else None)
        lines.append(rows.lines)
        done, body.last_line = done + len(rows), block.line(-1)
    return np.concatenate(lines).astype(np.int32)


def _problem_line(source: Source, options: Options) -> tuple[Body, Iterator[Rows]]:
    words, line, blocks = header_and_rows(source, b"c#%")
    if words[0] != "p" or len(words) != 4 or not (header := sizes(words[2:])):
        found = " ".join(words)
        raise source.error(f"expected a header such as 'p edge 34 78', not {found!r:.60}", line)
    if words[1] in ("cnf", "hs"):
        raise source.error(f"'p {words[1]}' declares a problem that is not a graph", line)
    one_way = options.directed or (options.directed is None and b"\na" in source.data)
    check_declared(source, header[0], header[1] * (1 if one_way else 2), line)
    return Body(source, options.weight, header[0], header[1], line), blocks
