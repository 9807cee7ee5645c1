"""What every parser takes, and the graph that its edges make."""

from dataclasses import dataclass

from ..core import matrices
from ..core.edges import Edges, Rules, assemble
from ..core.graph import FeedbackGraph, from_parts
from ..core.scalars import listing
from .source import Source, counted, line_error, option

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


def build(edges: Edges, options: Options, probabilities: bool = True) -> tuple[FeedbackGraph, str]:
    """Return the graph, and its size, direction, self-loops and notes in words."""
    rules = Rules(options.directed, options.add_self_loops, options.weight, probabilities, option)
    matrix, own, column = assemble(edges, rules)
    graph, notes = from_parts(matrix, edges.labels), list(edges.notes)
    if column is not None:
        zeros = graph.binary and not options.weight
        notes.append(f"{column!r} for its zeros" if zeros else f"{column!r} as probabilities")
    if others := [name for name in edges.values if name != column]:
        notes.append(f"other columns: {listing(others)}")
    loops = f"{counted(own, 'self-loop')} as written" if own else "no self-loops"
    if added := graph.self_loop_count - own:
        loops = f"{loops} and {added:,} added" if own else "self-loops added"
    size = f"{counted(len(graph), 'node')}, {counted(graph.edge_count, 'edge')}"
    summary = f"{size}, {'directed' if graph.directed else 'undirected'}, {loops}"
    return graph, f"{summary} ({'; '.join(notes)})" if notes else summary


def count_pieces(data: bytes, ends: bytes, skipped: bytes) -> int:
    """Count the pieces of a text that stop at one of ``ends``, and are not all ``skipped``."""
    return data.translate(bytes(b"x\n"[byte in ends] for byte in range(256)), skipped).count(b"x\n")


def check_written(data: bytes, ends: bytes, skipped: bytes, times: int = 1) -> None:
    """Refuse too many edges before any is parsed. Each piece of the text makes ``times`` edges."""
    if len(data) // 2 * times > matrices.MAX_ENTRIES:
        matrices.check_size(1, times * count_pieces(data, ends, skipped))


def check_count(source: Source, found: int, declared: int, what: str) -> None:
    """Refuse a body that does not fit its header."""
    if found != declared:
        cause = "it may be cut short" if found < declared else "correct the header"
        message = f"the file ends after {counted(found, what)}, but its header declares"
        raise line_error(f"{message} {declared:,}; {cause}", source.data.count(b"\n"))
