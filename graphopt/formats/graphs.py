"""The functions that read a graph file of any format."""

import logging
from dataclasses import dataclass
from typing import Any, Literal

from ..core.errors import InputError, warn
from ..core.graph import FeedbackGraph
from ..core.scalars import choice, flag, text
from .edges import Options, build
from .recognition import FORMATS, parse
from .source import PathLike, counted, opened, option


@dataclass(frozen=True)
class GraphFile:
    """A file's graphs, and one line that says how it was read."""

    path: PathLike
    graphs: tuple[FeedbackGraph, ...]
    description: str
    literal: tuple[str, object] | None  # As in `Edges`.

    @property
    def graph(self) -> FeedbackGraph:
        if len(self.graphs) > 1:
            raise InputError(
                f"{self.path}: the file holds {len(self.graphs):,} graphs where one is needed; "
                "save that one in a file of its own, or read them all with read_graphs(path)"
            )
        return self.graphs[0]


def read_graph(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | Literal[False] | None = None,
    label: str | None = None,
    header: bool | None = None,
    columns: tuple[str | int, str | int] | None = None,
    exact_names: bool | None = None,
    totals: bool | None = None,
    comments: bool | None = None,
) -> FeedbackGraph:
    """Read a graph from a file, which may be gzipped, in time and memory linear in its size.

    An edge from ``u`` to ``v``, or an entry in row ``u``, means that playing ``u`` reveals ``v``.
    The labels are the file's own ids (integers if all are plain integers, else text), in declared
    order, or sorted where the file declares none. What the file states is obeyed. What it leaves in
    doubt is an error, which names the keyword that settles it.

    Parameters
    ----------
    path
        The file.
    format
        One of ``edgelist``, ``matrix``, ``npy``, ``npz``, ``dimacs``, ``pace``, ``metis``, ``mtx``,
        ``gml``, ``graphml``, ``gexf``, ``pajek``, ``sif``, ``adjlist`` and ``graph6``. Left out, it
        is found from the contents and the name.
    directed
        Left out, the file decides. A list that states no direction is undirected if none or all of
        its pairs come both ways, and directed if at least half do. ``False`` makes every edge go
        both ways.
    add_self_loops
        ``True`` gives every node a self-loop, and ``False`` takes the file as written. Left out, a
        file of edges gets those that it does not mention, and a matrix is taken as written but
        must have one.
    weight
        The column (by name, or by number from 1) or the edge attribute that holds probabilities.
        Any name serves where the edges have one unnamed value. ``False`` takes every edge as 1.
        Left out, a column named ``probability`` is used.
    label
        The node attribute whose values serve as labels, or ``"id"``. Each node needs its own.
    header
        Whether an edge list's first row, below any titles, is a header.
    columns
        An edge list's two ends, by name or by number from 1.
    exact_names
        ``True`` makes each spelling of an id a node. ``False`` makes one node of ids that differ
        only in case or spacing.
    totals
        Whether an edge list's last row holds totals, and is to be left out.
    comments
        Whether a line such as ``#python,go`` is a comment, and no edge.

    Raises
    ------
    InputError
        If the file is missing, malformed, ambiguous, past the limits or holds several graphs.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "friends.csv")
    ...     _ = path.write_text("source,target\\nBo,Al\\nBo,Cy\\n")
    ...     graph = read_graph(path)
    >>> graph.labels, graph.edge_count
    (('Al', 'Bo', 'Cy'), 2)
    """
    file = read_file(**locals())
    logging.getLogger("graphopt").info("%s", file.description)
    return file.graph


def read_graphs(path: PathLike, **options: Any) -> list[FeedbackGraph]:
    """Read every graph of a file, as graph6, GML and GraphML may hold many.

    The keywords are those of `read_graph`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "connected.g6")
    ...     _ = path.write_text("BW\\nBw\\n")
    ...     [graph.edge_count for graph in read_graphs(path)]
    [2, 3]
    """
    return list(read_file(path, **options).graphs)


def read_file(path: PathLike, *, probabilities: bool = True, **keywords: Any) -> GraphFile:
    """Read a file as `read_graphs` does, and say how it was read.

    For a quantity in which every edge counts alike, ``probabilities=False`` asks nothing of them.
    """
    options = checked_options(keywords)
    with opened(path) as source:
        title, parsed = parse(source, options)
        built = [build(edges, options, probabilities) for edges in parsed]
    if options.directed and parsed[0].direction == "undirected":
        warn(
            f"{path}: the file says that it is undirected, so {option('directed', True)} is unused"
        )
    graphs, (contents, *_) = zip(*built, strict=True)
    if len(graphs) > 1:
        contents = f"{counted(len(graphs), 'graph')}, the first with {contents}"
    return GraphFile(path, graphs, f"Read {path} as {title}: {contents}", parsed[0].literal)


def checked_options(keywords: dict[str, Any]) -> Options:
    for name, value in keywords.items():
        choice(name, "keyword", Options.__dataclass_fields__)
        if value is None or (name == "weight" and value is False):
            continue
        if name == "format":
            choice(value, name, FORMATS)
        elif name in ("weight", "label"):
            text(value, name)
        elif name != "columns":
            keywords[name] = flag(value, name)
        elif not (isinstance(value, tuple | list) and len(value) == 2):
            raise InputError(f"columns must be two names or numbers, not {value!r:.60}")
    return Options(**keywords)
