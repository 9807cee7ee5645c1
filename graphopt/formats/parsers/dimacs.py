"""DIMACS, PACE and METIS: a header with the size, then nodes numbered from 1."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from ...core.arrays import Indices, Mask, Vector
from ...core.edges import Direction, Edges
from ...core.errors import InputError, warn
from ...core.matrices import check_size
from ..edges import Options, check_count
from ..source import Source, line_error
from ..text.cells import Cells, Rows, split
from ..text.values import values_of


class _Body:
    """The edges below a header, gathered block by block."""

    def __init__(self, nodes: int, options: Options) -> None:
        self.nodes, self.weight = nodes, options.weight
        self.ends = [np.empty((2, 0), np.int32)]
        self.values: list[Vector] = []
        self.node_weights: Vector | None = None

    def positions(self, cells: Cells) -> Indices:
        ids, plain = cells.integers()
        if (wrong := ~plain | (ids < 1) | (ids > self.nodes)).any():
            message = f"{cells[wrong].texts()[0]!r:.40} is not a node; the header numbers them"
            raise line_error(f"{message} 1 to {self.nodes}", cells.lines[wrong][0])
        return (ids - 1).astype(np.int32)

    def add(self, tails: Indices, heads: Cells, values: Cells | None) -> None:
        self.ends.append(np.stack([tails, self.positions(heads)]))
        if values is not None and self.weight is not False:
            self.values.append(values_of(values))

    def weigh(self, nodes: Indices, weights: Cells) -> None:
        if self.node_weights is None:
            self.node_weights = np.ones(self.nodes)  # As DIMACS has it for a node with no line.
        self.node_weights[nodes] = values_of(weights)

    def edges(self, direction: Direction) -> Edges:
        tails, heads = np.concatenate(self.ends, axis=1)
        edges = Edges(range(1, self.nodes + 1), tails, heads, direction)
        if self.node_weights is not None:
            note = "for its node weights, pass the file as --weights too"
            edges = replace(edges, node_weights=self.node_weights, notes=[note])
        if self.values:
            edges = replace(edges, values={self.weight or "edge data": np.concatenate(self.values)})
        return edges


def _expect(rows: Rows, valid: Mask, form: str) -> None:
    if not valid.all():
        r = int(valid.argmin())
        raise line_error(f"expected {form}, not {' '.join(rows.texts(r))!r:.60}", rows.lines[r])


def parse_dimacs(source: Source, options: Options, *, lettered: bool = True) -> list[Edges]:
    """Parse ``p edge n m``, then ``e u v`` for an edge or ``a u v`` for an arc. PACE: ``u v``."""
    form = r"p (?!cnf |hs )\S+ (\d{1,99}) (\d{1,99})", "a header such as 'p edge 34 78'"
    (nodes, declared), blocks = _header(source, b"c#%", *form)
    one_way = options.directed or re.search(rb"\n[ \t]*a[ \t]", source.data[: 2**20])
    check_size(nodes, declared * (1 if one_way else 2))
    body, kinds, first = _Body(nodes, options), set[str](), int(lettered)
    for rows in blocks:
        rows, edge = rows[rows.widths > 0], f"an edge such as {'e 1 2' if lettered else '1 2'!r}"
        if lettered:
            letter = rows.column(0)
            known = letter.begin_with(b"eandvx") & (letter.ends == letter.starts + 1)
            _expect(rows, known, edge)
            kinds |= {kind for kind in "ea" if letter.begin_with(kind.encode()).any()}
            if len(weighed := rows[letter.begin_with(b"n")]):
                body.weigh(body.positions(weighed.column(1)), weighed.column(2))
            rows = rows[letter.begin_with(b"ea")]
        _expect(rows, (rows.widths == 2 + first) | (rows.widths == 2 + 2 * first), edge)
        if len(rows):
            values = rows.column(3) if (rows.widths == 4).any() else None
            body.add(body.positions(rows.column(first)), rows.column(first + 1), values)
    if kinds >= {"a", "e"}:
        raise InputError("the file has both edges ('e') and arcs ('a'); use one kind")
    edges = body.edges("directed" if "a" in kinds else "usually undirected")
    if "e" in kinds and 2 * edges.tails.size == declared:  # As in the colouring benchmarks.
        warn(f"{source.path}: its header of {declared:,} edges was taken to count each edge twice")
    # Other writers list each edge both ways, and count it once.
    elif not (lettered and edges.tails.size == 2 * declared and _one_way(edges) is None):
        check_count(source, edges.tails.size, declared, "edge")
    return [edges]


def parse_metis(source: Source, options: Options) -> list[Edges]:
    """Parse ``n m [fmt [ncon]]``, then a line of neighbours for each node, blank if it has none."""
    form = r"(\d{1,99}) (\d{1,99})(?: 0*([01]{1,3})(?: (\d{1,9}))?)?", "a header such as '34 78 0'"
    (nodes, declared, flags, node_weights), blocks = _header(source, b"%", *form)
    check_size(nodes, 2 * declared)
    skipped, step = flags // 100 + flags // 10 % 10 * (node_weights or 1), 1 + flags % 10
    row = "its neighbours with weights" if step == 2 else "its neighbours"
    row = f"the node's weights, then {row}" if skipped else row
    body, lines = _Body(nodes, options), list[int]()
    for block in blocks:
        rows, extra = block[: nodes - len(lines)], block[nodes - len(lines) :]
        _expect(extra, extra.widths == 0, f"the end after {nodes:,} nodes")
        degrees, odd = np.divmod(rows.widths - skipped, step)
        _expect(rows, (degrees >= 0) & (odd == 0), row)
        owners = np.arange(len(lines), len(lines) + len(rows), dtype=np.int32)
        if flags // 10 % 10 and node_weights <= 1:  # It comes after the node's size, if any.
            body.weigh(owners, rows.column(flags // 100))
        cells = rows.cells(skipped)
        body.add(owners.repeat(degrees), cells[::step], cells[1::2] if step == 2 else None)
        lines += rows.lines.tolist()
    edges = body.edges("undirected")
    k, found = _one_way(edges), edges.tails.size + int((edges.tails == edges.heads).sum())
    # An editor may drop the blank lines of isolated nodes at the end; the counts still agree.
    if len(lines) < nodes and (k is not None or found < 2 * declared):
        check_count(source, len(lines), nodes, "node")
    if k is not None:
        tail, head = edges.tails[k] + 1, edges.heads[k] + 1
        message = f"node {tail} lists {head}, but node {head} does not list {tail}"
        raise line_error(f"{message}; METIS needs each edge at both ends", lines[tail - 1])
    if edges.tails.size != 2 * declared:
        check_count(source, found // 2, declared, "edge")
    return [edges]


def _header(
    source: Source, comments: bytes, pattern: str, form: str
) -> tuple[list[int], Iterator[Rows]]:
    """Return the numbers on the first line that is no comment, and the lines below."""
    blocks = (rows[~rows.column(0).begin_with(comments)] for rows in split(source.data))
    for rows in blocks:
        if rows.widths.any():
            r = int((rows.widths > 0).argmax())
            if not (numbers := re.fullmatch(pattern, text := " ".join(rows.texts(r)))):
                raise line_error(f"expected {form} for a graph, not {text!r:.60}", rows.lines[r])
            below = filter(len, chain([rows[r + 1 :]], blocks))
            return [int(number) for number in numbers.groups("0")], below
    raise InputError("the file has only comments")


def _one_way(edges: Edges) -> int | None:
    """Return an edge that is listed one way only, if there is one."""
    forward = edges.tails.astype(np.int64) << 32 | edges.heads
    backward = np.sort(edges.heads.astype(np.int64) << 32 | edges.tails)
    if np.array_equal(np.sort(forward), backward):
        return None
    missing = backward.take(backward.searchsorted(forward), mode="clip") != forward
    return int(missing.argmax()) if missing.any() else None
