"""What the comments and titles atop an edge list, as from SNAP or KONECT, declare."""

import io
import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ...core.edges import Edges
from ..edges import Options, check_declared
from ..source import Source, option
from .columns import Columns, is_sizes

_KONECT = re.compile(rb"(?m)^% *(sym|asym|bip)\b *(\w*)")
_DIRECTION = re.compile(
    rb"(?i)(?<![\w-])(un|non-?|not (?:an? )?)?(?:directed|digraph)\b(?! (?:by|at|to))"
    rb"( *[:=] *(?:false|no|0)\b)?"
)
_SNAP_SIZE = re.compile(
    rb"(?im)^[#%] *(?:nodes\W+(\d{1,18})\W+edges\W+(\d{1,18})|(\d{1,18}) nodes\W+(\d{1,18}) edges)"
)
_KONECT_SIZE = re.compile(rb"% *(\d{1,18}) +(\d{1,18})(?: +(\d{1,18}))?")
_REMOVAL = re.compile(rb"^\d+[ \t]+\d+[ \t]+-1\b", re.MULTILINE)
_REGARDLESS = f"to take each line as an edge regardless, pass {option('header', False)}"


def as_declared(source: Source, columns: Columns, edges: Edges, options: Options) -> Edges:
    """Obey the direction, the two sides and the counts that are declared."""
    comments = b"".join(islice(io.BytesIO(source.data), columns.body[0].number - 1))
    kind, variant = found.groups() if (found := _KONECT.search(comments)) else (b"", b"")
    stated = {kind == b"asym"} if kind else _directions(comments, columns)
    if len(stated) == 1:
        edges = replace(edges, direction="directed" if True in stated else "usually undirected")
    elif stated and options.directed is None:
        advice = f"pass {option('directed', True)} or {option('directed', False)}"
        raise source.error(f"the comments say both directed and undirected; {advice}")
    count = nodes = right = 0
    if options.header is not False:
        if variant == b"dynamic" and _REMOVAL.search(source.data):
            raise source.error(f"some lines of this dynamic graph remove an edge; {_REGARDLESS}")
        count, nodes, right = _counts(comments, columns, edges, konect=bool(kind))
    if edges.tails.size < count:
        claim = f"the header declares {count:,} edges, but the file has {edges.tails.size:,}"
        raise source.error(f"{claim} and may be cut short; {_REGARDLESS}")
    if kind == b"bip":
        return _two_sided(source, edges, nodes, right)
    if len(edges.labels) < nodes:
        edges = edges.renamed(_with_isolated(source, edges.labels, nodes), edges.labels)
        return replace(edges, literal=edges.literal or ("header", False))
    return edges


def _directions(comments: bytes, columns: Columns) -> set[bool]:
    """Collect what is said of the direction. SNAP's own line overrules any remark."""
    if snap := re.search(rb"(?im)^# *(un)?directed graph", comments):
        return {not snap[1]}
    if any("directed" in columns.names[j].lower() for j in columns.others):
        return set()
    return {bool(no) == bool(false) for no, false in _DIRECTION.findall(comments)}


def _counts(comments: bytes, columns: Columns, edges: Edges, *, konect: bool) -> list[int]:
    """Return the declared numbers of edges, of nodes, and of nodes on a second side."""
    if size := _SNAP_SIZE.search(comments):
        return [int(size[2] or size[4]), int(size[1] or size[3]), 0]
    if konect and (size := _KONECT_SIZE.search(comments)):
        return [int(number or 0) for number in size.groups()]
    header = columns.header
    if header and is_sizes(header) and int(header.cells[-1]) == edges.tails.size:
        return [edges.tails.size, int(header.cells[0]), 0]
    return [0, 0, 0]


def _with_isolated(source: Source, ids: Sequence[Hashable], count: int) -> Sequence[Hashable]:
    """Fill the gaps among sorted ids with the nodes that have no edge."""
    if len(ids) >= count:
        return ids
    check_declared(source, count, 0)
    numbers = range(count) if ids[0] == 0 else range(1, count + 1)
    if not (isinstance(ids[0], int) and ids[0] in numbers and ids[-1] in numbers):
        claim = f"the header declares {count:,} nodes, but the edges name {len(ids):,}"
        raise source.error(f"{claim}, and the ids of the rest are unknown; {_REGARDLESS}")
    return numbers


def _two_sided(source: Source, edges: Edges, *counts: int) -> Edges:
    """KONECT numbers each side of a bipartite graph from 1, so one id may be two nodes."""
    ends = edges.tails, edges.heads
    used = [[edges.labels[i] for i in np.unique(side).tolist()] for side in ends]
    if sum(map(len, used)) == len(edges.labels) >= sum(counts):
        return edges
    labels: list[Hashable] = []
    moved = []
    for name, ids, count, side in zip(("left", "right"), used, counts, ends, strict=True):
        place = {node: k for k, node in enumerate(_with_isolated(source, ids, count), len(labels))}
        moved.append(np.array([place.get(node, 0) for node in edges.labels], np.int32)[side])
        labels += [f"{name} {node}" for node in place]
    notes = [*edges.notes, f"bipartite, with nodes such as {labels[0]!r} and {labels[-1]!r}"]
    return replace(edges, labels=labels, tails=moved[0], heads=moved[1], notes=notes)
