"""What every parser takes, and the graph that its edges make."""

from dataclasses import dataclass

from ..core import matrices
from ..core.edges import Edges, Rules, assemble
from ..core.graph import FeedbackGraph, from_parts
from .source import Source, counted, option

UNWEIGHTED = f"pass {option('weight', False)} to take every edge as 1"
AS_MATRIX, AS_EDGES = option("format", "matrix"), option("format", "edgelist")


@dataclass(frozen=True)
class Options:
    """The keywords of `read_graph`."""

    format: str | None = None
    directed: bool | None = None
    add_self_loops: bool | None = None
    weight: str | bool | None = None
    label: str | None = None
    header: bool | None = None
    columns: tuple[str | int, str | int] | None = None
    exact_names: bool | None = None
    totals: bool | None = None
    comments: bool | None = None


def build(
    source: Source, edges: Edges, options: Options, *, probabilities: bool = True
) -> tuple[FeedbackGraph, str]:
    """Return the graph, and its size, direction, self-loops and notes in words."""
    rules = Rules(options.directed, options.add_self_loops, options.weight, probabilities, option)
    with source.blamed():
        matrix, own, column = assemble(edges, rules)
    graph, notes = from_parts(matrix, edges.labels), list(edges.notes)
    if column is not None:
        notes.append(f"{column!r} " + ("for its zeros" if graph.binary else "as probabilities"))
    loops = f"{counted(own, 'self-loop')} as written" if own else "no self-loops"
    if added := graph.self_loop_count - own:
        loops = f"{loops} and {added:,} added" if own else "self-loops added"
    size = f"{counted(len(graph), 'node')}, {counted(graph.edge_count, 'edge')}"
    summary = f"{size}, {'directed' if graph.directed else 'undirected'}, {loops}"
    return graph, f"{summary} ({'; '.join(notes)})" if notes else summary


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


def check_unweighted(source: Source, options: Options) -> None:
    """Refuse a weight for edges that have no values."""
    if options.weight:
        raise source.error("the file has no edge weights; leave out weight (--weight)")
