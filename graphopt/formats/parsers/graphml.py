"""GraphML. Nested graphs are flattened, and an edge's own direction overrides its graph's."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from ...core.edges import Edges
from ...core.errors import InputError
from ...core.scalars import choice
from ..edges import Options
from ..source import Source
from .markup import FLAGS, Attributes, Edge, markup_edges


def parse_graphml(source: Source, options: Options) -> list[Edges]:
    try:
        root = fromstring(source.raw.lstrip())  # XML declares its own encoding.
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"this is not valid GraphML: {error!s:.200}") from None
    if _tag(root) != "graphml" or root.find("{*}graph") is None:
        raise InputError("this XML is not GraphML, which has a <graph> inside <graphml>")
    return [_graph(graph, root.findall("{*}key"), options) for graph in root.iterfind("{*}graph")]


def _graph(top: Element, keys: list[Element], options: Options) -> Edges:
    names = {key.get("id", ""): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {kind: _defaults(keys, names, kind) for kind in ("node", "edge")}
    nodes, edges = [], []
    for kind, element, default in _members(top):
        attributes = defaults[kind] | _data(element, names)
        if kind == "node":
            nodes.append((_required(element, "id"), attributes))
            continue
        own = element.get("directed", str(default == "directed")).strip().lower()
        if own not in FLAGS:
            raise InputError(f"an edge has directed={own!r:.60}; write 'true' or 'false'")
        tail, head = _required(element, "source"), _required(element, "target")
        edges.append(Edge(tail, head, FLAGS[own], attributes))
    return markup_edges(nodes, edges, options)


def _members(top: Element) -> Iterator[tuple[str, Element, str]]:
    """Yield nodes and edges at any depth in file order, each with its graph's ``edgedefault``."""
    stack = [(top, "undirected")]
    while stack:
        element, default = stack.pop()
        tag = _tag(element)
        if tag in ("hyperedge", "locator"):
            raise InputError(f"a <{tag}> cannot be read; list plain nodes and edges in the file")
        if tag == "graph":
            default = element.get("edgedefault", default)
            choice(default, "edgedefault", ("directed", "undirected"))
        elif tag in ("node", "edge"):
            yield tag, element, default
        else:  # What data, descriptions and ports hold is no part of the graph.
            continue
        stack += [(child, default) for child in reversed(element)]


def _defaults(keys: list[Element], names: Attributes, kind: str) -> Attributes:
    return {
        names[key.get("id", "")]: default
        for key in keys
        if key.get("for", "all") in (kind, "all") and (default := key.findtext("{*}default"))
    }


def _data(element: Element, names: Attributes) -> Attributes:
    values = {}
    for data in (child for child in element if _tag(child) == "data"):
        key = data.get("key", "")
        values[names.get(key, key)] = data.text or ""
        if len(data) and (drawn := data.findtext(".//{*}NodeLabel")):  # As yEd keeps a label.
            values.setdefault("label", drawn)
    return values


def _required(element: Element, name: str) -> str:
    if name not in element.attrib:
        raise InputError(f"the <{_tag(element)}> with {element.attrib!r:.100} has no {name}")
    return element.attrib[name]


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
