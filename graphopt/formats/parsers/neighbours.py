"""Cytoscape's SIF and networkx's adjacency list: a node to a line, and then its neighbours."""

from typing import Any

import numpy as np

from ...core.edge_columns import named_ends
from ...core.edges import Edges
from ..edges import AS_EDGES, Options
from ..source import Source, line_error
from ..text.values import as_labels, normalised


def parse_neighbours(source: Source, options: Options, *, related: bool) -> list[Edges]:
    """If ``related``, as in SIF, a line's second cell is the kind of its edges and no node."""
    text = normalised(source.data.decode())
    separator = "\t" if related and "\t" in text else None  # Then names may hold spaces.
    code: dict[str, int] = {}
    ends = []
    for number, line in enumerate(text.split("\n"), 1):
        cells = list(filter(None, map(str.strip, line.split(separator))))
        if not cells or cells[0].startswith("#"):
            continue
        # In networkx's list of many lines to a node, each neighbour has its {attributes}.
        if len(cells) == 2 if related else line.endswith("}"):
            form = "a node, a relation and nodes" if related else "a node and its neighbours"
            raise line_error(f"expected {form}, not {line!r:.60}", number)
        if related and not code and named_ends(cells[:3]) == (0, 2):
            raise line_error(f"SIF has no header; pass {AS_EDGES}", number)
        tail = code.setdefault(cells[0], len(code))
        ends += [(tail, code.setdefault(name, len(code))) for name in cells[1 + related :]]
    names: list[Any] = as_labels(list(code))
    tails, heads = np.array(ends, np.int32).reshape(-1, 2).T
    return [Edges(names, tails, heads, "").renamed(sorted(names), names)]
