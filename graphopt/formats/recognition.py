"""The table of graph formats, and which of them a file has."""

import re
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

from ..core.edges import Edges
from ..core.errors import InputError
from .edgelist.parser import parse_edgelist
from .edges import AS_EDGES, Options
from .parsers.dimacs import parse_dimacs, parse_metis
from .parsers.gml import parse_gml
from .parsers.graph6 import HEADER, is_graph6, parse_graph6
from .parsers.graphml import parse_graphml
from .parsers.matrix import is_matrix, parse_matrix
from .parsers.matrix_market import BANNER, parse_market
from .parsers.neighbours import parse_neighbours
from .parsers.npy import NPY_MAGIC, ZIP_MAGIC, parse_numpy
from .parsers.through_networkx import parse_gexf, parse_pajek
from .source import Source, option


class _Format(NamedTuple):
    title: str
    parse: Callable[[Source, Options], list[Edges]]
    suffixes: str = ""  # The endings of names that suggest it.
    keywords: str = "weight"  # Those that it takes, beside the ones that all take.


_LAYOUT = "header columns exact_names totals comments"
_MARKUP = "weight label exact_names"
_FORMATS = {
    "edgelist": _Format("an edge list", parse_edgelist, "", f"weight {_LAYOUT}"),
    "matrix": _Format("an adjacency matrix", parse_matrix, "", ""),
    "npy": _Format("a NumPy matrix", parse_numpy, "", ""),
    "npz": _Format("a NumPy or SciPy matrix", parse_numpy, "", ""),
    "dimacs": _Format("DIMACS", parse_dimacs, ".clq .col .dimacs .gph .mis"),
    "pace": _Format("PACE", partial(parse_dimacs, lettered=False), ".gr"),
    "metis": _Format("METIS", parse_metis, ".graph .metis .chaco"),
    "mtx": _Format("Matrix Market", parse_market, ".mtx"),
    "gml": _Format("GML", parse_gml, ".gml", _MARKUP),
    "graphml": _Format("GraphML", parse_graphml, "", _MARKUP),
    "gexf": _Format("GEXF", parse_gexf, "", _MARKUP),
    "pajek": _Format("Pajek", parse_pajek, "", _MARKUP),
    "sif": _Format("SIF", partial(parse_neighbours, related=True), ".sif"),
    "adjlist": _Format("an adjacency list", partial(parse_neighbours, related=False), ".adjlist"),
    "graph6": _Format("graph6", parse_graph6, ".g6 .graph6 .s6 .d6"),
}
FORMATS = tuple(_FORMATS)
_SUFFIXES = {end: name for name, format in _FORMATS.items() for end in format.suffixes.split()}
_STATEMENT = re.compile(rb"^[ \t]*+(?!c\s|c$|[#%])\S.{0,200}", re.MULTILINE)
_PROBLEM_LINE = re.compile(rb"\s*p\s+[A-Za-z]\S*\s+\d+\s+\d+\s*")
_GML = re.compile(rb"^\s{0,80}graph\s+\[|^graph\[", re.MULTILINE)
_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml\s|graphml[\s>]|gexf[\s>]|!--|!DOCTYPE\s)")
_PAJEK = re.compile(rb"(?:\s*+%.*)*+\s*+\*(?i:vertices\s+\d|network\b.*\s+\*)")
_FOREIGN = re.compile(
    rb'\s*+(?:(?P<JSON>(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:|\[\s*+\[\s*+(?:[-+.\deE]++|"[^"\n]*+")\s*+,)'
    rb"|(?P<DOT>(?:/[*/].*\n)*+(?:strict )?(?:di)?graph\b[^\n{]{0,80}\s?\{)|(?P<GDF>nodedef>)"
    rb"|(?P<UCINET>(?i:dl\s+n[rm]?\s*=))|(?P<VNA>(?i:\*(?:node|tie) data))"
    rb"|(?P<Git_LFS>version https://git-lfs)"
    rb"|(?P<LEDA>(?:#.*\n)*+LEDA\.GRAPH)|(?P<Tulip>\(tlp )|(?P<TSPLIB>NAME *:.*\n[A-Z_]+ *:)"
    rb"|(?P<TGF>(?:\d++(?: ++[^\s\d].*)?\n)++#\s*\n\d))"  # Nodes, a line with only #, and edges.
)
_NETWORKX_STAMP = re.compile(rb"#.*\n# GMT \w{3} \w{3} ")


def parse(source: Source, options: Options) -> tuple[str, list[Edges]]:
    """Return the title of a file's format, and the edges of each graph."""
    name = options.format or announced_format(source) or _apparent_format(source, options)
    format = _FORMATS[name]
    for keyword in ("weight", "label", *_LAYOUT.split()):
        if getattr(options, keyword) is not None and keyword not in format.keywords.split():
            flag = keyword.replace("_", "-")
            advice = "leave it out, or name the file's format (--format)"
            raise InputError(f"{keyword} (--{flag}) does not apply to {format.title}; {advice}")
    try:
        return format.title, format.parse(source, options)
    except InputError as error:
        if name != _SUFFIXES.get(source.suffix) or options.format or options.weight:
            raise
        advice = f"If the file is not {format.title}, as its name suggests, name its format"
        raise InputError(f"{error}. {advice} (--format)") from None


def announced_format(source: Source) -> str | None:
    """Return the format that a file's start, or else its name, announces."""
    if source.raw.startswith((NPY_MAGIC, ZIP_MAGIC)) or source.suffix in (".npy", ".npz"):
        return "npz" if source.raw.startswith(ZIP_MAGIC) else "npy"
    if _XML.match(source.raw) or source.suffix in (".graphml", ".gexf"):
        return "gexf" if source.suffix == ".gexf" or b"<gexf" in source.raw[: 2**12] else "graphml"
    data = source.data
    if BANNER.match(data):
        return "mtx"
    if _PAJEK.match(data):
        return "pajek"
    lines = [match[0].strip() for match in islice(_STATEMENT.finditer(data), 2)]
    if lines and _PROBLEM_LINE.fullmatch(lines[0]):
        return "pace" if lines[-1][:1].isdigit() else "dimacs"
    return "gml" if _GML.search(data, 0, 2**12) else _SUFFIXES.get(source.suffix)


def _apparent_format(source: Source, options: Options) -> str:
    """Judge by the shape of the lines."""
    data, foreign = source.data, _FOREIGN.match(source.data)
    if foreign or source.suffix in (".tgf", ".lgl"):
        kind = str(foreign.lastgroup).replace("_", " ") if foreign else source.suffix[1:].upper()
        raise InputError(f"{kind} files are not read; the formats are {', '.join(FORMATS)}")
    if options.columns is not None:
        return "edgelist"
    if _NETWORKX_STAMP.match(data):
        advice = f"pass {option('format', 'adjlist')} or {AS_EDGES}"
        raise InputError(f"this begins as networkx's adjacency lists do; {advice}")
    lines = data[: data.find(b"\n", 200)].split(b"\n")
    if data.startswith(HEADER) or all(map(is_graph6, lines)):
        if all(line[1:-1].count(b"|") == 1 for line in lines):
            advice = f"pass {option('format', 'graph6')} or {AS_EDGES}"
            raise InputError(f"the lines fit graph6, but each has a bar; {advice}")
        return "graph6"
    return "matrix" if is_matrix(source) else "edgelist"
