"""What the comments atop an edge list, as from SNAP or KONECT, declare, held against its edges."""

import re
from dataclasses import replace

import numpy as np

from ...core.edge_columns import named_ends
from ..edges import Edges
from ..source import Source
from .columns import Columns

_COMMENTS = re.compile(rb"(?:\s*+[#%].*){0,50}")
_KIND = re.compile(rb"# *(directed|undirected) graph|% *(sym|asym|bip)\b[ \t]*(\w*)", re.IGNORECASE)
_SNAP_SIZE = re.compile(rb"# *Nodes: *(?P<nodes>\d{1,18})\s+Edges: *(?P<edges>\d{1,18})")
_ADJACENCY_LIST = re.compile(rb"^# GMT \w{3} \w{3} ", re.MULTILINE)
_KONECT_SIZE = re.compile(rb"% *(?P<edges>\d{1,18}) +(?P<nodes>\d{1,18})(?: +(?P<right>\d{1,18}))?")


def doubt_comments(source: Source, columns: Columns) -> None:
    """Warn if the comments show that the ends of edges lie in other columns than were read."""
    header = comments[0] if (comments := _COMMENTS.match(source.data)) else b""
    if columns.names:
        return
    last = header.rpartition(b"\n")[2].decode(errors="replace")
    words = re.findall(r"[^\s,;|#%]+", last)
    ends = named_ends(words) if len(words) == columns.width else None
    if ends not in (None, (columns.tail, columns.head)):
        source.warn(
            f"the comment {last:.60} was skipped, and edges run from column {columns.tail + 1} to "
            f"{columns.head + 1}; if it is the header, remove its {last.lstrip()[0]}"
        )
    elif (columns.width > 2 or columns.titles) and (
        source.suffix == ".adjlist" or _ADJACENCY_LIST.search(header)
    ):
        source.warn(
            "this looks like networkx's adjacency list, but only the first two ids of each line "
            "were read, as an edge; write the graph with write_edgelist"
        )


def as_declared(source: Source, edges: Edges) -> Edges:
    """Take the direction and the two sides that a header declares, and check its counts."""
    header = comments[0] if (comments := _COMMENTS.match(source.data)) else b""
    found = _KIND.search(header)
    kind = (found[1] or found[2]).lower() if found else b""
    if kind == b"bip":
        edges = _two_sided(edges)
    if found and found[3] == b"dynamic":
        source.warn("the header says that some lines remove an edge, but each was read as one")
    if size := _SNAP_SIZE.search(header) or (_KONECT_SIZE.search(header) if kind else None):
        nodes = int(size["nodes"]) + int((kind == b"bip" and size.groupdict().get("right")) or 0)
        for what, declared, present, cause in (
            ("edges", int(size["edges"]), edges.tails.size, "it may be cut short"),
            ("nodes", nodes, len(edges.labels), "nodes without an edge are left out"),
        ):
            if present < declared:
                claim = f"a comment declares {declared:,} {what}"
                source.warn(f"{claim}, but the file has {present:,}; {cause}")
                break
    if kind in (b"directed", b"asym"):
        return replace(edges, direction="said directed")
    return replace(edges, direction="usually undirected") if kind else edges


def _two_sided(edges: Edges) -> Edges:
    """KONECT numbers each side of a bipartite graph from 1, so one id may be two nodes."""
    left, tails = np.unique(edges.tails, return_inverse=True)
    right, heads = np.unique(edges.heads, return_inverse=True)
    if left.size + right.size == len(edges.labels):
        return edges
    labels = [f"left {edges.labels[i]}" for i in left.tolist()]
    labels += [f"right {edges.labels[i]}" for i in right.tolist()]
    notes = [*edges.notes, f"bipartite, with nodes such as {labels[0]!r} and {labels[-1]!r}"]
    ends = tails.astype(np.int32), (heads + left.size).astype(np.int32)
    return Edges(labels, *ends, edges.weights, edges.direction, notes)
