"""Pajek and GEXF, which networkx parses."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import fromstring, tostring

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.matrices import check_size
from ...core.process import warnings_muted
from ..edges import Options
from ..source import Source
from .markup import Attributes, Edge, markup_edges

_SECTION = re.compile(r"(?im)^[ \t]*\*(?!network)(\w+)(.*)\n((?:(?![ \t]*\*).*\n)*+)")


def parse_gexf(source: Source, options: Options) -> list[Edges]:
    """networkx takes no mix of directions, but reads a mutual edge as an arc each way."""
    with _networkx("GEXF") as nx:
        root = fromstring(source.raw.lstrip())
        for element in root.iter():  # It knows only some of the namespaces that are in use.
            element.tag = "{http://www.gexf.net/1.2draft}" + element.tag.rpartition("}")[2]
        for graph in root.iterfind("{*}graph"):
            for edge in graph.iterfind(".//{*}edge"):
                one_way = edge.get("type", graph.get("defaultedgetype")) == "directed"
                edge.set("type", "directed" if one_way else "mutual")
            graph.set("defaultedgetype", "directed")
        peer = nx.read_gexf(io.BytesIO(tostring(root)))
    nodes = [(node, _texts(attributes)) for node, attributes in peer.nodes.items()]
    return [markup_edges(nodes, _edges(peer, directed=True), options)]


def parse_pajek(source: Source, options: Options) -> list[Edges]:
    """Hand networkx a section at a time, as it takes all that follows ``*Edges`` for edges."""
    sections = _SECTION.findall(re.sub(r"(?m)^[ \t]*(%.*)?\n", "", source.data.decode()))
    if not (sections and (size := re.match(r"(?i)vertices\s+(\d{1,18})\b", " ".join(sections[0])))):
        raise InputError("expected Pajek's first line, such as '*Vertices 34'")
    check_size(count := int(size[1]), 0)
    named, edges = [line for line in sections[0][2].splitlines() if len(line.split()) > 1], []
    parts = [(kind.lower(), _pairs(kind.lower(), body, count)) for kind, _, body in sections[1:]]
    with _networkx("Pajek") as nx:
        for kind, pairs in parts:
            edges += _edges(nx.parse_pajek(["*vertices 0", "*arcs", *pairs]), "edges" not in kind)
        vertices = nx.parse_pajek([f"*vertices {len(named)}", *named])
    labels = {number: {"label": label} for label, number in vertices.nodes(data="id")}
    nodes = [(str(i), labels.get(str(i), {})) for i in range(1, count + 1)]
    labelled = options.label is None and len(labels) == len(nodes)
    return [markup_edges(nodes, edges, replace(options, label="label") if labelled else options)]


def _pairs(kind: str, body: str, nodes: int) -> list[str]:
    """Give each edge of a section a line. networkx reads no lists, and only integer matrices."""
    rows = list(map(str.split, body.splitlines()))
    if kind in ("arcslist", "edgeslist"):
        return [f"{row[0]} {head}" for row in rows for head in row[1:]]
    if kind == "matrix":
        if {len(rows), *map(len, rows)} != {nodes}:
            raise InputError(f"its matrix must have a row and a column for each of {nodes} nodes")
        cells = ((i, j, x) for i, row in enumerate(rows, 1) for j, x in enumerate(row, 1))
        return [f"{i} {j} {x}" for i, j, x in cells if x.strip("0.")]
    if kind not in ("arcs", "edges"):
        raise InputError(f"it has a *{kind} section; save the network alone, as .net")
    if any(len(row) < 2 for row in rows):  # networkx would pass over it.
        raise InputError("an edge lacks an end")
    return body.splitlines()


@contextmanager
def _networkx(title: str) -> Iterator[Any]:
    import networkx as nx

    try:
        with warnings_muted():
            yield nx
    except Exception as error:  # Beside its own errors, networkx lets any slip through.
        raise InputError(f"cannot read this as {title}: {error!r:.200}") from None


def _edges(peer: Any, directed: bool) -> list[Edge]:
    """In both formats, an edge with no weight has weight 1."""
    edges = peer.edges(data=True)
    return [Edge(u, v, directed, {"weight": "1"} | _texts(data)) for u, v, data in edges]


def _texts(attributes: dict[str, Any]) -> Attributes:
    return {name: str(value) for name, value in attributes.items() if value is not None}
