"""GraphML. Nested graphs are flattened, and an edge's own direction overrides its graph's."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, fromstring

from ...core.edges import Edges
from ...core.scalars import listing
from ..edges import Options
from ..source import Source, option
from .markup import FLAGS, Attributes, Edge, Markup, markup_edges


def parse_graphml(source: Source, options: Options) -> list[Edges]:
    try:
        root = fromstring(source.raw.lstrip())  # XML declares its own encoding.
    except (ParseError, LookupError, ValueError) as error:
        line = error.position[0] if isinstance(error, ParseError) else None
        raise source.error(f"this is not valid GraphML: {error!s:.200}", line) from None
    if _tag(root) != "graphml" or root.find("{*}graph") is None:
        raise source.error("this XML is not GraphML, which has a <graph> inside <graphml>")
    keys = root.findall("{*}key")
    graphs = [_graph(source, graph, keys, options) for graph in root.iterfind("{*}graph")]
    return [markup_edges(source, graph, options) for graph in graphs]


def _graph(source: Source, top: Element, keys: list[Element], options: Options) -> Markup:
    names = {key.get("id", ""): key.get("attr.name") or key.get("id", "") for key in keys}
    defaults = {kind: _defaults(keys, names, kind) for kind in ("node", "edge")}
    graph, repeated = Markup(), []
    for kind, element, directed in _members(source, top):
        attributes = defaults[kind] | _data(element, names)
        if kind == "edge":
            if (own := element.get("directed", str(directed)).strip().lower()) not in FLAGS:
                raise source.error(f"an edge has directed={own!r:.60}; write 'true' or 'false'")
            tail, head = _required(source, element, "source"), _required(source, element, "target")
            graph.edges.append(Edge(tail, head, FLAGS[own], attributes))
        elif graph.nodes.setdefault(_required(source, element, "id"), attributes) is not attributes:
            repeated.append(element.get("id"))
    ends = dict.fromkeys(end for edge in graph.edges for end in edge[:2])
    strays = [end for end in ends if end not in graph.nodes]
    if (repeated or strays) and not options.exact_names:
        fault = "nodes share an id" if repeated else "edges end at ids that no <node> has"
        advice = f"to make one node of each id, pass {option('exact_names', True)}"
        raise source.error(f"{fault}: {listing(repeated or strays):.200}; {advice}")
    graph.nodes |= {end: {} for end in strays}
    return graph


def _members(source: Source, top: Element) -> Iterator[tuple[str, Element, bool]]:
    """Yield nodes and edges at any depth in file order, each with its graph's default direction."""
    stack = [(top, False)]
    while stack:
        element, directed = stack.pop()
        tag = _tag(element)
        if tag in ("hyperedge", "locator"):
            raise source.error(f"a <{tag}> cannot be read; list plain nodes and edges in the file")
        if tag == "graph":
            default = element.get("edgedefault", "directed" if directed else "undirected")
            if default not in ("directed", "undirected"):
                raise source.error(f"edgedefault is {default!r:.60}, not directed or undirected")
            directed = default == "directed"
        elif tag in ("node", "edge"):
            yield tag, element, directed
        else:  # What data, descriptions and ports hold is no part of the graph.
            continue
        stack += [(child, directed) for child in reversed(element)]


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


def _required(source: Source, element: Element, name: str) -> str:
    if name not in element.attrib:
        raise source.error(f"the <{_tag(element)}> with {element.attrib!r:.100} has no {name}")
    return element.attrib[name]


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
