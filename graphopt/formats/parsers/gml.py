"""GML: nested lists of keys and values.

networkx's reader is not used, as it takes 1e-05 for 1, and refuses much that igraph and Gephi
write: -Inf, strings of several lines, keys that are not ASCII and ids without quotes.
"""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...core.edges import Edges
from ...core.errors import InputError
from ..edges import Options
from ..source import Source, line_error
from ..text.values import normalised
from .markup import FLAGS, Attributes, Edge, markup_edges

_GAP = r"(?:\s|#.*)*+"
_WORD = r'[^\s"#\[\]]++'
# A key with its value or bracket, a closing bracket, or else a fault or the end.
_STEP = rf'{_GAP}(?:((?!\d){_WORD}){_GAP}(%s"[^"]*+"|{_WORD}|\[)|(\])|(\S+)|\Z)'
# Gephi gives each pair a line, and neither quotes an id nor escapes the quotes in a label.
_GEPHI = re.compile(r'\s*graph\n\[\n *Creator "?Gephi')
_GEPHI_VALUE = r"(?:(?<= id )|(?<= source )|(?<= target )|(?<= label )).*\S|"
_STRUCTURE = ("id", "source", "target", "directed")


class _List(NamedTuple):
    """A list that opens at ``offset``, with its plain values and the lists inside it."""

    key: str
    offset: int
    values: Attributes
    lists: list["_List"]


def parse_gml(source: Source, options: Options) -> list[Edges]:
    text = source.data.decode()
    if graphs := [_graph(text, top, options) for top in _lists(text) if top.key == "graph"]:
        return graphs
    raise InputError("this is not valid GML, as it has no 'graph [ ... ]'")


def _lists(text: str) -> Iterator[_List]:
    """Yield the outermost lists. What lies deeper than a node or an edge is passed over."""
    stack = [_List("", 0, {}, [])]
    for step in re.finditer(_STEP % (_GEPHI_VALUE if _GEPHI.match(text) else ""), text):
        key, value, close, stray = step.groups()
        if value == "[":
            stack.append(_List(key, step.start(1), {}, []) if len(stack) < 4 else stack[-1])
        elif key:
            values = stack[-1].values
            if key in values and key in _STRUCTURE and 1 < len(stack) < 4:
                raise _invalid(text, step.start(1), f"{key!r} comes twice in one list")
            values[key] = f"{values[key]}, {_value(value)}" if key in values else _value(value)
        elif stray or (close and len(stack) == 1):
            found = f"expected a key and its value, not {stray or close!r:.60}"
            raise _invalid(text, step.end(), found)
        elif close:
            closed = stack.pop()
            if len(stack) == 1:
                yield closed
            elif len(stack) == 2:
                stack[-1].lists.append(closed)
    if len(stack) > 1:
        raise _invalid(text, len(text) - 1, "a '[' is never closed; it may be cut short")


def _value(text: str) -> str:
    if text[0] == text[-1] == '"':
        return re.sub(r"&#?\w{1,32};", lambda code: html.unescape(code[0]), normalised(text[1:-1]))
    return str(int(text)) if re.fullmatch(r"[-+]?[0-9]{1,99}", text) else normalised(text)


def _graph(text: str, top: _List, options: Options) -> Edges:
    if (directed := FLAGS.get(top.values.get("directed", "0").lower())) is None:
        raise _invalid(text, top.offset, "the graph's 'directed' must be 0 or 1")
    if "node" in top.values or "edge" in top.values:
        raise _invalid(text, top.offset, "each node and edge must be a list in brackets")
    nodes, edges = [], []
    for key, offset, values, _ in top.lists:
        if key == "node" and "id" in values:
            nodes.append((values["id"], values))
        elif key == "edge" and "source" in values and "target" in values:
            one_way = FLAGS.get(values.pop("directed", "").lower(), directed)
            edges.append(Edge(values.pop("source"), values.pop("target"), one_way, values))
        elif key in ("node", "edge"):
            raise _invalid(text, offset, "a node needs an id, and an edge a source and a target")
    # Writers other than networkx name their Creator.
    return markup_edges(nodes, edges, options, made_up_ids=text.startswith("graph [\n"))


def _invalid(text: str, offset: int, reason: str) -> InputError:
    return line_error(f"this is not valid GML: {reason}", text.count("\n", 0, offset) + 1)
