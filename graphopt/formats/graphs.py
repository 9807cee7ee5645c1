"""Graph files: which format a file has, and the functions that read any of them."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..core.errors import InputError
from ..core.graph import FeedbackGraph
from ..core.scalars import choice, flag
from .edgelist.parser import parse_edgelist
from .edges import AS_EDGES, Edges, Options, build, summary
from .parsers.dimacs import parse_dimacs, parse_metis
from .parsers.gml import parse_gml
from .parsers.graph6 import HEADER, is_graph6, parse_graph6
from .parsers.graphml import parse_graphml
from .parsers.matrix import is_matrix, parse_matrix
from .parsers.matrix_market import BANNER, parse_market
from .parsers.npy import NPY_MAGIC, ZIP_MAGIC, parse_numpy
from .source import PathLike, Source, counted, opened, option

# Each format's title, its parser, and the endings of names that suggest it.
_FORMATS: dict[str, tuple[str, Callable[[Source, Options], list[Edges]], str]] = {
    "edgelist": ("an edge list", parse_edgelist, ""),
    "matrix": ("an adjacency matrix", parse_matrix, ""),
    "npy": ("a NumPy matrix", parse_numpy, ""),
    "npz": ("a NumPy or SciPy matrix", parse_numpy, ""),
    "dimacs": ("DIMACS", parse_dimacs, ".clq .col .dimacs .gph .mis"),
    "pace": ("PACE", partial(parse_dimacs, lettered=False), ".gr"),
    "metis": ("METIS", parse_metis, ".graph .metis .chaco"),
    "mtx": ("Matrix Market", parse_market, ".mtx"),
    "gml": ("GML", parse_gml, ".gml"),
    "graphml": ("GraphML", parse_graphml, ""),
    "graph6": ("graph6", parse_graph6, ".g6 .graph6 .s6 .d6"),
}
FORMATS = tuple(_FORMATS)
_SUFFIXES = {end: format for format, (*_, ends) in _FORMATS.items() for end in ends.split()}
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
    label: str | None = None,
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
    label
        The node attribute of a GML or GraphML file whose values serve as labels, in place of the
        ids. Each node needs a value of its own.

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
    file = read_file(path, **vars(Options(format, directed, add_self_loops, weight, label)))
    logging.getLogger("graphopt").info("%s", file.description)
    return only_graph(path, file)


def read_graphs(
    path: PathLike,
    *,
    format: str | None = None,
    directed: bool | None = None,
    add_self_loops: bool | None = None,
    weight: str | None = None,
    label: str | None = None,
) -> list[FeedbackGraph]:
    """Read every graph of a file, as graph6, GML and GraphML may hold many. See `read_graph`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "connected.g6")
    ...     _ = path.write_text("BW\\nBw\\n")
    ...     [graph.edge_count for graph in read_graphs(path)]
    [2, 3]
    """
    file = read_file(path, **vars(Options(format, directed, add_self_loops, weight, label)))
    return list(file.graphs)


def read_file(path: PathLike, **keywords: Any) -> GraphFile:
    """Read a file as `read_graphs` does, and say how it was read."""
    options = _checked(Options(**keywords))
    with opened(path) as source:
        format, parsed = _parse(source, options)
        if options.directed and parsed[0].direction == "undirected":
            unused = option("directed", True)
            source.warn(f"the file says that it is undirected, so {unused} is unused")
        graphs, loops = zip(*(build(source, edges, options) for edges in parsed), strict=True)
    many = f"{counted(len(graphs), 'graph')}, the first with " * (len(graphs) > 1)
    notes = f" ({'; '.join(parsed[0].notes)})" if parsed[0].notes else ""
    contents = many + summary(graphs[0], loops[0]) + notes
    return GraphFile(graphs, format, f"Read {source.path} as {_FORMATS[format][0]}: {contents}")


def only_graph(path: PathLike, file: GraphFile) -> FeedbackGraph:
    if len(file.graphs) > 1:
        raise InputError(
            f"{path}: the file holds {len(file.graphs):,} graphs where one is needed; save that "
            "one in a file of its own, or read them all with read_graphs(path)"
        )
    return file.graphs[0]


def _checked(options: Options) -> Options:
    for name, value in vars(options).items():
        if value is not None and name in ("directed", "add_self_loops"):
            flag(value, name)
        elif value is not None and name == "format":
            choice(value, name, FORMATS)
        elif not isinstance(value, str | None):
            raise InputError(f"{name} must be text, in quotes, not {value!r:.60}")
    return options


def _parse(source: Source, options: Options) -> tuple[str, list[Edges]]:
    format = options.format or _declared_format(source)
    by_name = None if format else _SUFFIXES.get(source.suffix)
    format = format or by_name or _apparent_format(source)
    if options.weight is not None and format in ("matrix", "npy", "npz"):
        raise source.error("a matrix's entries are its probabilities; leave out weight (--weight)")
    title, parse, _ = _FORMATS[format]
    if options.label is not None and format not in ("gml", "graphml"):
        raise source.error(f"{title} has no node attributes; leave out label (--label)")
    try:
        return format, parse(source, options)
    except InputError as error:
        if format != by_name or options.weight is not None:
            raise
        advice = f"If the file is not {title}, as its name suggests, name its format (--format)"
        raise InputError(f"{error}. {advice}") from None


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
            source.warn(f"the lines were read as graph6, but each has a bar; or pass {AS_EDGES}")
        return "graph6"
    return "matrix" if is_matrix(source) else "edgelist"
