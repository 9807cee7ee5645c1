"""What every parser returns, and the rules of direction and self-loops that make it a graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy import sparse

from ..core import matrices
from ..core.arrays import Indices, Mask, Vector
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.matrices import check_size, from_edges, to_scipy
from .source import Source, counted, option

UNWEIGHTED = "leave out weight (--weight) to take every edge as 1"


@dataclass(frozen=True)
class Options:
    """The keywords of `read_graph`."""

    format: str | None = None
    directed: bool | None = None
    add_self_loops: bool | None = None
    weight: str | None = None


@dataclass(frozen=True)
class Edges:
    """A file's edges, by position in ``labels``.

    ``direction`` is what the file says: ``"usually undirected"`` is its format's custom,
    ``"unknown"`` is an edge list's silence, and ``"said directed"`` is a comment in one.
    ``notes`` tell the user what was skipped or assumed.
    """

    labels: Sequence[Hashable]
    tails: Indices
    heads: Indices
    weights: Vector | None
    direction: Literal["directed", "undirected", "usually undirected", "unknown", "said directed"]
    notes: Sequence[str] = ()
    is_matrix: bool = False


def build(
    source: Source, edges: Edges, directed: bool | None, add_self_loops: bool | None
) -> tuple[FeedbackGraph, int]:
    """Return the graph, and the number of self-loops that the file itself has."""
    one_way = edges.direction == "directed"
    if directed is not None and edges.direction != "undirected":
        one_way = directed
    loops = edges.tails == edges.heads
    if edges.weights is not None:
        loops &= edges.weights != 0
    bare = np.ones(len(edges.labels), dtype=np.bool_)
    bare[edges.tails[loops]] = False
    own = bare.size - int(np.count_nonzero(bare))
    if add_self_loops is None:
        add_self_loops = _self_loops_by_default(source, edges, own)
    with blaming(source):
        # Where it is simple, loops join the edges, which spares two copies of a large matrix.
        early = add_self_loops and edges.weights is None
        matrix = _matrix(_with_loops(edges, bare) if early else edges, directed=one_way)
        graph = FeedbackGraph(
            matrix, add_self_loops=add_self_loops and not early, labels=edges.labels
        )
    del matrix
    if directed is None and edges.direction in ("unknown", "said directed"):
        _warn_of_one_way_pairs(source, edges, graph.edge_count)
    return graph, own


def summary(graph: FeedbackGraph, own_loops: int) -> str:
    """Describe a graph's size, direction and self-loops."""
    added = graph.self_loop_count - own_loops
    loops = f"{counted(own_loops, 'self-loop')} as written" if own_loops else "no self-loops"
    if added:
        loops = f"{loops} and {added:,} added" if own_loops else "self-loops added"
    direction = "directed" if graph.directed else "undirected"
    return (
        f"{counted(len(graph), 'node')}, {counted(graph.edge_count, 'edge')}, {direction}, {loops}"
    )


@contextmanager
def blaming(source: Source, line: int | None = None) -> Iterator[None]:
    """Name the file in the errors of checks that know nothing of files."""
    try:
        yield
    except InputError as error:
        raise source.error(str(error), line) from None


def check_declared(source: Source, nodes: int, edges: int, line: int | None = None) -> None:
    """Refuse a size that is past the limits, before anything is allocated for it."""
    with blaming(source, line):
        check_size(nodes, edges, "the graph")


def check_written(source: Source, data: bytes, ends: bytes, skipped: bytes, times: int = 1) -> None:
    """Refuse too many edges before any is parsed, by counting the pieces of a text.

    A piece stops at one of ``ends``, and makes ``times`` edges unless it is only ``skipped`` bytes.
    """
    if len(data) // 2 * times > matrices.MAX_ENTRIES:
        table = bytes(b"x\n"[byte in ends] for byte in range(256))
        check_declared(source, 1, times * data.translate(table, skipped).count(b"x\n"))


def no_weights(source: Source, weight: str) -> InputError:
    return source.error(f"weight is {weight!r}, but the file has no edge weights; {UNWEIGHTED}")


def _with_loops(edges: Edges, bare: Mask) -> Edges:
    nodes = np.flatnonzero(bare).astype(np.int32)
    return replace(edges, tails=np.append(edges.tails, nodes), heads=np.append(edges.heads, nodes))


def _matrix(edges: Edges, *, directed: bool) -> sparse.csr_array[np.float64]:
    if edges.is_matrix and directed and edges.weights is not None:  # No entry can repeat.
        shape = (len(edges.labels),) * 2
        return sparse.csr_array((edges.weights, (edges.tails, edges.heads)), shape=shape)
    return to_scipy(
        from_edges(edges.labels, edges.tails, edges.heads, edges.weights, directed=directed)
    )


def _self_loops_by_default(source: Source, edges: Edges, loops: int) -> bool:
    add, keep = option("add_self_loops", True), option("add_self_loops", False)
    if edges.is_matrix and not loops:
        raise source.error(
            "the matrix has no self-loop, and self-loops change the answer. If every action "
            f"reveals itself, pass {add}; to take the matrix as written, {keep}"
        )
    if not edges.is_matrix and 0 < loops < len(edges.labels):
        source.warn(
            f"self-loops are on only {loops:,} of the {len(edges.labels):,} nodes, so the others "
            f"were added. To confirm this, pass {add}; to take the file as written, {keep}"
        )
    return not edges.is_matrix


def _warn_of_one_way_pairs(source: Source, edges: Edges, pairs: int) -> None:
    kept = edges.tails != edges.heads
    if edges.weights is not None:
        kept &= edges.weights != 0
    both_ways, said = 0, edges.direction == "said directed"
    if np.count_nonzero(kept) > pairs:
        arcs = np.sort(edges.tails[kept].astype(np.int64) << 32 | edges.heads[kept])
        both_ways = int(np.count_nonzero(np.diff(arcs))) + 1 - pairs
    if both_ways < pairs and (both_ways or said):
        source.warn(
            f"{'its header says that the graph is directed, and ' * said}of {pairs:,} pairs, the "
            f"file lists {both_ways:,} both ways and the rest one way, yet it was read as "
            f"undirected. If direction matters, pass {option('directed', True)}"
        )
