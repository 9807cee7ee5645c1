"""Pajek and GEXF, which networkx parses."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import fromstring, tostring

from ...core.edges import Edges
from ...core.process import warnings_muted
from ..edges import Options, check_declared
from ..source import Source
from .markup import Attributes, Edge, Markup, markup_edges

_SECTION = re.compile(r"^[ \t]*\*(\w+)(.*)\n((?:(?![ \t]*\*).*\n)*+)", re.MULTILINE)


def parse_gexf(source: Source, options: Options) -> list[Edges]:
    peer = _parsed(source, "GEXF", lambda nx: nx.read_gexf(_all_directed(source.raw)))
    nodes = {node: _texts(attributes) for node, attributes in peer.nodes.items()}
    return [markup_edges(source, Markup(nodes, _edges(peer, directed=True)), options)]


def _all_directed(text: bytes) -> io.BytesIO:
    """networkx takes no mix of directions, but reads a mutual edge as an arc each way."""
    root = fromstring(text.lstrip())
    for element in root.iter():  # It knows only some of the namespaces that are in use.
        element.tag = "{http://www.gexf.net/1.2draft}" + element.tag.rpartition("}")[2]
    for graph in root.iterfind("{*}graph"):
        for edge in graph.iterfind(".//{*}edge"):
            one_way = edge.get("type", graph.get("defaultedgetype")) == "directed"
            edge.set("type", "directed" if one_way else "mutual")
        graph.set("defaultedgetype", "directed")
    return io.BytesIO(tostring(root))


def parse_pajek(source: Source, options: Options) -> list[Edges]:
    """Hand networkx a section at a time, as it takes all that follows ``*Edges`` for edges."""
    text = re.sub(r"(?m)^[ \t]*(%.*)?\n", "", source.data.decode())
    sections = [(kind.lower(), rest, body) for kind, rest, body in _SECTION.findall(text)]
    sections = [section for section in sections if section[0] != "network"]
    size = re.match(r"\s+(\d{1,18})\b", sections[0][1]) if sections else None
    if not size or sections[0][0] != "vertices":
        raise source.error("expected Pajek's first line, such as '*Vertices 34'")
    check_declared(source, int(size[1]), 0)
    graph = Markup({str(i): {} for i in range(1, int(size[1]) + 1)})
    for kind, _, body in sections[1:]:
        if kind in ("arcslist", "edgeslist"):
            rows = map(str.split, body.splitlines())
            body = "".join(f"{row[0]} {head}\n" for row in rows for head in row[1:])
        elif kind == "matrix":  # networkx reads only one of integers.
            rows = map(str.split, body.splitlines())
            cells = ((i, j, x) for i, row in enumerate(rows, 1) for j, x in enumerate(row, 1))
            body = "".join(f"{i} {j} {x}\n" for i, j, x in cells if x.strip("0."))
        elif kind not in ("arcs", "edges"):
            raise source.error(f"a *{kind} section cannot be read; save the network alone, as .net")
        peer = _pajek(source, f"*vertices 0\n*arcs\n{body}")
        if strays := [node for node in peer if node not in graph.nodes]:
            raise source.error(f"an edge ends at {strays[0]!r:.60}; vertices are 1 to {size[1]}")
        graph.edges += _edges(peer, not kind.startswith("edges"))
    named = [line for line in sections[0][2].splitlines() if len(line.split()) > 1]
    vertices = _pajek(source, "\n".join([f"*vertices {len(named)}", *named]))
    for label, number in vertices.nodes(data="id"):
        graph.nodes.get(number, {})["label"] = label
    labelled = options.label is None and all(graph.nodes.values())
    return [markup_edges(source, graph, replace(options, label="label") if labelled else options)]


def _pajek(source: Source, text: str) -> Any:
    return _parsed(source, "Pajek", lambda nx: nx.parse_pajek(text))


def _parsed(source: Source, title: str, read: Callable[[Any], Any]) -> Any:
    import networkx as nx

    try:
        with warnings_muted():
            return read(nx)
    except (MemoryError, RecursionError):
        raise
    except Exception as error:  # Beside its own errors, networkx lets any slip through.
        raise source.error(f"networkx cannot read this as {title}: {error!s:.200}") from None


def _edges(peer: Any, directed: bool) -> list[Edge]:
    """In both formats, an edge with no weight has weight 1."""
    edges = peer.edges(data=True)
    return [Edge(u, v, directed, {"weight": "1"} | _texts(data)) for u, v, data in edges]


def _texts(attributes: dict[str, Any]) -> Attributes:
    return {name: str(value) for name, value in attributes.items() if value is not None}
