"""Graph files: which format a file has, and the functions that read any of them."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..core.arguments import choice
from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from .binary import NPY_MAGIC, ZIP_MAGIC, parse_numpy
from .edgelist import parse_edgelist
from .edges import Edges, Options, build, summary
from .gml import parse_gml
from .graph6 import HEADER, is_graph6, parse_graph6
from .graphml import parse_graphml
from .market import BANNER, parse_market
from .matrix import is_matrix, parse_matrix
from .numbered import parse_dimacs, parse_metis, parse_pace
from .source import PathLike, Source, counted, opened, option

_PARSERS: dict[str, tuple[str, Callable[[Source, Options], list[Edges]]]] = {
    "edgelist": ("an edge list", parse_edgelist),
    "matrix": ("an adjacency matrix", parse_matrix),
    "npy": ("a NumPy matrix", parse_numpy),
    "npz": ("a NumPy or SciPy matrix", parse_numpy),
    "dimacs": ("DIMACS", parse_dimacs),
    "pace": ("PACE", parse_pace),
    "metis": ("METIS", parse_metis),
    "mtx": ("Matrix Market", parse_market),
    "gml": ("GML", parse_gml),
    "graphml": ("GraphML", parse_graphml),
    "graph6": ("graph6", parse_graph6),
}
FORMATS = tuple(_PARSERS)

_SUFFIXES = {
    **dict.fromkeys([".clq", ".col", ".dimacs", ".gph", ".mis"], "dimacs"),
    **dict.fromkeys([".graph", ".metis", ".chaco"], "metis"),
    **dict.fromkeys([".g6", ".graph6", ".s6", ".d6"], "graph6"),
    **{".gr": "pace", ".mtx": "mtx", ".gml": "gml"},
}
_STATEMENT = re.compile(rb"^[ \t]*+(?!c\s|c$|[#%])\S.{0,200}", re.MULTILINE)
_PROBLEM_LINE = re.compile(rb"\s*p\s+[A-Za-z]\S*\s+\d+\s+\d+\s*")
_GML = re.compile(rb"^\s{0,80}graph\s+\[|^graph\[", re.MULTILINE)
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml\s|graphml[\s>]|!--|!DOCTYPE\s)")
_FOREIGN = re.compile(
    rb'\s*+(?:(?P<JSON>(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\[\s*+\[\s*+(?:[-+.\deE]++|"[^"\n]*+")\s*+,)'
    rb"|(?P<Pajek>\*(?i:vertices\s+\d|network\b.*\s+\*))"
    rb"|(?P<DOT>(?:strict )?(?:di)?graph\b[^\n{]{0,80}\{)|(?P<Git_LFS>version https://git-lfs))"
)


@dataclass(frozen=True)
class GraphFile:
    """A file's graphs, its format, and one line that says how it was read."""

    graphs: tuple[FeedbackGraph, ...]
    format: str
    description: str


def read_graph(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
) -> FeedbackGraph:
    """Read a graph from a file, which may be gzipped, in time and memory linear in its size.

    An edge from ``u`` to ``v``, or an entry in row ``u``, means that playing ``u`` reveals ``v``.
    The labels are the file's own ids (integers if all are plain integers, else text), in declared
    order, or sorted where the file declares none.

    Parameters
    ----------
    path
        The file.
    format
        One of ``edgelist``, ``matrix``, ``npy``, ``npz``, ``dimacs``, ``pace``, ``metis``, ``mtx``,
        ``gml``, ``graphml`` and ``graph6``. Left out, it is found from the contents and the name.
    directed
        Left out, the file decides, and an edge list is undirected. ``False`` makes every edge go
        both ways.
    add_self_loops
        ``True`` gives every node a self-loop, and ``False`` takes the file as written. Left out,
        a file of edges gets them, and a matrix is taken as written but must have one.
    weight
        The column (by name, or by number from 1) or the edge attribute that holds probabilities.
        Any name serves where the edges have one unnamed value. Left out, each edge is 1.

    Raises
    ------
    InputError
        If the file is missing, malformed, ambiguous, past the limits or holds several graphs.

    Warns
    -----
    InputWarning
        If the file may not have been read as its author meant.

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
    file = read_file(
        path, format=format, directed=directed, add_self_loops=add_self_loops, weight=weight
    )
    logging.getLogger("graphopt").info("%s", file.description)
    return only_graph(path, file)


def read_graphs(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
) -> list[FeedbackGraph]:
    """Read every graph of a file, as graph6 and GraphML may hold many. See `read_graph`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "connected.g6")
    ...     _ = path.write_text("BW\\nBw\\n")
    ...     [graph.edge_count for graph in read_graphs(path)]
    [2, 3]
    """
    file = read_file(
        path, format=format, directed=directed, add_self_loops=add_self_loops, weight=weight
    )
    return list(file.graphs)


def read_file(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
) -> GraphFile:
    """Read a file as `read_graphs` does, and say how it was read."""
    _check_options(format, directed, add_self_loops, weight)
    with opened(path) as source:
        return _read(source, Options(format, directed, add_self_loops, weight))


def _read(source: Source, options: Options) -> GraphFile:
    directed, add_self_loops, weight = options.directed, options.add_self_loops, options.weight
    format = options.format or _declared_format(source)
    by_name = None if format else _SUFFIXES.get(source.suffix)
    format = format or by_name or _apparent_format(source)
    if weight is not None and format in ("matrix", "npy", "npz"):
        raise source.error("a matrix's entries are its probabilities; leave out weight (--weight)")
    title, parse = _PARSERS[format]
    try:
        parsed = parse(source, options)
    except InputError as error:
        if format != by_name or weight is not None:
            raise
        advice = f"If the file is not {title}, as its name suggests, name its format (--format)"
        raise InputError(f"{error}. {advice}") from None
    if directed and parsed[0].direction == "undirected":
        source.warn(f"the file says that it is undirected, so {option('directed', True)} is unused")
    graphs, loops = zip(*(build(source, e, directed, add_self_loops) for e in parsed), strict=True)
    contents = summary(graphs[0], loops[0])
    if len(graphs) > 1:
        contents = f"{counted(len(graphs), 'graph')}, the first with {contents}"
    notes = f" ({'; '.join(parsed[0].notes)})" if parsed[0].notes else ""
    return GraphFile(graphs, format, f"Read {source.path} as {title}: {contents}{notes}")


def only_graph(path: PathLike, file: GraphFile) -> FeedbackGraph:
    if len(file.graphs) > 1:
        raise InputError(
            f"{path}: the file holds {len(file.graphs):,} graphs where one is needed; save that "
            "one in a file of its own, or read them all with read_graphs(path)"
        )
    return file.graphs[0]


def _check_options(format: object, directed: object, loops: object, weight: object) -> None:
    if format is not None:
        choice(format, "format", FORMATS)
    for name, value in ("directed", directed), ("add_self_loops", loops):
        if not (value is None or isinstance(value, bool | np.bool_)):
            raise InputError(f"{name} must be True or False, not {value!r:.60}")
    if not (weight is None or isinstance(weight, str)):
        raise InputError(f"weight must be text, such as 'weight' or '3', not {weight!r:.60}")


def _declared_format(source: Source) -> str | None:
    """Return the format that a file's first bytes or lines announce."""
    if source.raw.startswith((NPY_MAGIC, ZIP_MAGIC)) or source.suffix in (".npy", ".npz"):
        return "npz" if source.raw.startswith(ZIP_MAGIC) else "npy"
    if _XML.match(source.raw) or source.suffix == ".graphml":
        return "graphml"
    data = source.data
    if BANNER.match(data):
        return "mtx"
    lines = [match[0].strip() for match in islice(_STATEMENT.finditer(data), 2)]
    if lines and _PROBLEM_LINE.fullmatch(lines[0]):
        return "pace" if lines[-1][:1].isdigit() else "dimacs"
    if lines and re.fullmatch(rb"e \d+ \d+", lines[0]) and lines[-1].startswith(b"e "):
        return "dimacs"  # Its header is lost, and the parser says so.
    return "gml" if _GML.search(data, 0, 2**12) else None


def _apparent_format(source: Source) -> str:
    """Judge by the shape of the lines."""
    data = source.data
    if foreign := _FOREIGN.match(data):
        kind = str(foreign.lastgroup).replace("_", " ")
        raise source.error(f"this is a {kind} file; the graph formats are {', '.join(FORMATS)}")
    lines = data[: data.find(b"\n", 200)].split(b"\n")
    if data.startswith(HEADER) or all(map(is_graph6, lines)):
        if all(line[1:-1].count(b"|") == 1 for line in lines):
            advice = f"if they are edges, pass {option('format', 'edgelist')}"
            source.warn(f"the lines were read as graph6, but each has a bar; {advice}")
        return "graph6"
    return "matrix" if is_matrix(source) else "edgelist"
