"""What every parser takes and returns, and the rules of direction and self-loops."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from ..core import matrices
from ..core.arrays import Indices, Mask, Vector
from ..core.conversion import doubt_zero_loops
from ..core.graph import FeedbackGraph
from .source import Source, counted, option

UNWEIGHTED = "leave out weight (--weight) to take every edge as 1"
AS_MATRIX, AS_EDGES = option("format", "matrix"), option("format", "edgelist")
# What a file says: outright, by its format's custom, in an edge list's comment, or not at all.
Direction: TypeAlias = Literal["directed", "undirected", "usually undirected", "said directed", ""]


@dataclass(frozen=True)
class Options:
    """The keywords of `read_graph`."""

    format: str | None = None
    directed: bool | None = None
    add_self_loops: bool | None = None
    weight: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Edges:
    """A file's edges, by position in ``labels``. ``notes`` say what was skipped or assumed."""

    labels: Sequence[Hashable]
    tails: Indices
    heads: Indices
    weights: Vector | None
    direction: Direction
    notes: Sequence[str] = ()
    is_matrix: bool = False


def build(source: Source, edges: Edges, options: Options) -> tuple[FeedbackGraph, int]:
    """Return the graph, and the number of self-loops that the file itself has."""
    tails, heads, weights, size = edges.tails, edges.heads, edges.weights, len(edges.labels)
    directed = edges.direction == "directed"
    if options.directed is not None and edges.direction != "undirected":
        directed = options.directed
    present = True if weights is None else weights != 0
    loops = np.unique(tails[(tails == heads) & present]).size
    add = options.add_self_loops
    if add is None:
        add = _self_loops_by_default(source, edges, loops)
        if add and weights is not None and not loops:
            doubt_zero_loops(edges.labels, tails, heads, weights)
    if add and weights is None:  # Loops that join the edges spare two copies of a large matrix.
        nodes = np.arange(size, dtype=np.int32)
        tails, heads, add = np.append(tails, nodes), np.append(heads, nodes), False
    with source.blamed():
        if edges.is_matrix and directed and weights is not None:  # No entry can repeat.
            matrix = sparse.csr_array((weights, (tails, heads)), shape=(size, size))
        else:
            rows = matrices.from_edges(edges.labels, tails, heads, weights, directed=directed)
            matrix = matrices.to_scipy(rows)
        del tails, heads
        graph = FeedbackGraph(matrix, add_self_loops=add, labels=edges.labels)
    if options.directed is None and edges.direction in ("", "said directed"):
        _check_symmetry(source, edges, (edges.tails != edges.heads) & present, graph.edge_count)
    return graph, loops


def summary(graph: FeedbackGraph, own_loops: int) -> str:
    """Describe a graph's size, direction and self-loops."""
    loops = f"{counted(own_loops, 'self-loop')} as written" if own_loops else "no self-loops"
    if added := graph.self_loop_count - own_loops:
        loops = f"{loops} and {added:,} added" if own_loops else "self-loops added"
    size = f"{counted(len(graph), 'node')}, {counted(graph.edge_count, 'edge')}"
    return f"{size}, {'directed' if graph.directed else 'undirected'}, {loops}"


def check_declared(source: Source, nodes: int, entries: int, line: int | None = None) -> None:
    """Refuse a size that is past the limits, before anything is allocated for it."""
    with source.blamed(line):
        matrices.check_size(nodes, entries, "the graph")


def count_pieces(data: bytes, ends: bytes, skipped: bytes) -> int:
    """Count the pieces of a text that stop at one of ``ends``, and are not all ``skipped``."""
    return data.translate(bytes(b"x\n"[byte in ends] for byte in range(256)), skipped).count(b"x\n")


def check_written(source: Source, data: bytes, ends: bytes, skipped: bytes, times: int = 1) -> None:
    """Refuse too many edges before any is parsed. Each piece of the text makes ``times`` edges."""
    if len(data) // 2 * times > matrices.MAX_ENTRIES:
        check_declared(source, 1, times * count_pieces(data, ends, skipped))


def check_count(source: Source, found: int, declared: int, what: str) -> None:
    """Refuse a body that does not fit its header."""
    if found != declared:
        cause = "it may be cut short" if found < declared else "correct the header"
        message = f"the file ends after {counted(found, what)}, but its header declares"
        raise source.error(f"{message} {declared:,}; {cause}", source.data.count(b"\n"))


def weight_notes(source: Source, options: Options, valued: bool) -> list[str]:
    """Say what became of the edges' one value, and refuse a weight where they have none."""
    if options.weight is not None and not valued:
        raise source.error(f"the file has no edge weights; {UNWEIGHTED}")
    use = "ignored" if options.weight is None else "as probabilities"
    return [f"edge weights {use}"] * valued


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


def _check_symmetry(source: Source, edges: Edges, kept: Mask, pairs: int) -> None:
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
