"""What the comments and titles atop an edge list, as from SNAP or KONECT, declare."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size
from ..edges import Options
from ..source import Source, option
from .columns import Columns

_KONECT = re.compile(r"(?m)^% *(sym|asym|bip)\b *(\w*)")
_DIRECTION = re.compile(
    r"(?i)(?<![\w-])(un|non-?|not (?:an? )?)?(?:directed|digraph)\b(?! (?:by|at|to))"
    r"( *[:=] *(?:false|no|0)\b)?"
)
_SNAP_SIZE = re.compile(
    r"(?im)^[#%] *(?:nodes\W+(\d{1,18})\W+edges\W+(\d{1,18})|(\d{1,18}) nodes\W+(\d{1,18}) edges)"
)
_KONECT_SIZE = re.compile(r"% *(\d{1,18}) +(\d{1,18})(?: +(\d{1,18}))?")
_REMOVAL = re.compile(rb"^\d+[ \t]+\d+[ \t]+-1\b", re.MULTILINE)
_REGARDLESS = f"to take each line as an edge regardless, pass {option('header', False)}"


def as_declared(source: Source, columns: Columns, edges: Edges, options: Options) -> Edges:
    """Obey the direction, the two sides and the counts that are declared."""
    top = "".join(source.lines_above(columns.body[0].number))
    kind, variant = found.groups() if (found := _KONECT.search(top)) else ("", "")
    stated = {kind == "asym"} if kind else _directions(top, columns)
    if len(stated) == 1:
        edges = replace(edges, direction="directed" if True in stated else "usually undirected")
    elif stated and options.directed is None:
        advice = f"pass {option('directed', True)} or {option('directed', False)}"
        raise InputError(f"the comments say both directed and undirected; {advice}")
    count = nodes = right = 0
    if options.header is not False:
        if variant == "dynamic" and _REMOVAL.search(source.data):
            raise InputError(f"some lines of this dynamic graph remove an edge; {_REGARDLESS}")
        count, nodes, right = _counts(top, edges.tails.size, konect=bool(kind))
    if edges.tails.size < count:
        claim = f"the header declares {count:,} edges, but the file has {edges.tails.size:,}"
        raise InputError(f"{claim} and may be cut short; {_REGARDLESS}")
    if kind == "bip":
        return _two_sided(edges, nodes, right)
    if nodes in (0, len(edges.labels)):
        return edges
    edges = edges.renamed(_with_isolated(edges.labels, nodes), edges.labels)
    return replace(edges, literal=edges.literal or ("header", False))


def _directions(top: str, columns: Columns) -> set[bool]:
    """Collect what is said of the direction. SNAP's own line overrules any remark."""
    if snap := re.search(r"(?im)^# *(un)?directed graph", top):
        return {not snap[1]}
    if any("directed" in columns.names[j].lower() for j in columns.others):
        return set()
    return {bool(no) == bool(false) for no, false in _DIRECTION.findall(top)}


def _counts(top: str, edges: int, *, konect: bool) -> list[int]:
    """Return the declared numbers of edges, of nodes, and of nodes on a second side."""
    if size := _SNAP_SIZE.search(re.sub(r"(?<=\d),(?=\d{3})", "", top)):
        return [int(size[2] or size[4]), int(size[1] or size[3]), 0]
    if konect and (size := _KONECT_SIZE.search(top)):
        return [int(number or 0) for number in size.groups()]
    size = re.search(rf"(?m)^\W*([1-9]\d{{0,17}})\W+(?:\1\W+)?{edges}\W*\Z", top)  # As "34 78".
    return [edges, int(size[1]), 0] if size else [0, 0, 0]


def _with_isolated(ids: Sequence[Hashable], count: int) -> Sequence[Hashable]:
    """Fill the gaps among sorted ids with the nodes that have no edge."""
    if count in (0, len(ids)):
        return ids
    check_size(count, 0)
    numbers = range(count) if ids[0] == 0 else range(1, count + 1)
    if not (isinstance(ids[0], int) and ids[0] in numbers and ids[-1] in numbers):
        claim = f"the header declares {count:,} nodes, but the edges name {len(ids):,}"
        raise InputError(f"{claim}, and not by numbers up to that; {_REGARDLESS}")
    return numbers


def _two_sided(edges: Edges, *counts: int) -> Edges:
    """KONECT numbers each side of a bipartite graph from 1, so one id may be two nodes."""
    ends = edges.tails, edges.heads
    used = [[edges.labels[i] for i in np.unique(side).tolist()] for side in ends]
    if sum(map(len, used)) == len(edges.labels) >= sum(counts):
        return edges
    labels: list[Hashable] = []
    moved = []
    for name, ids, count, side in zip(("left", "right"), used, counts, ends, strict=True):
        place = {node: k for k, node in enumerate(_with_isolated(ids, count), len(labels))}
        moved.append(np.array([place.get(node, 0) for node in edges.labels], np.int32)[side])
        labels += [f"{name} {node}" for node in place]
    notes = [*edges.notes, f"bipartite, with nodes such as {labels[0]!r} and {labels[-1]!r}"]
    return replace(edges, labels=labels, tails=moved[0], heads=moved[1], notes=notes)
