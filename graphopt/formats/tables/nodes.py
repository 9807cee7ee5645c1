"""Tables by node name: one value for each node, or a choice of nodes."""

import re
import shlex
from collections.abc import Hashable, Sequence
from difflib import get_close_matches
from itertools import takewhile

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.graph import FeedbackGraph
from ...core.scalars import listing
from ...core.spelling import is_number, is_total, is_value, keyword, value_of
from ...core.vectors import vector
from ..edges import Options
from ..recognition import announced_format, parse
from ..source import PathLike, Source, opened
from ..text.cells import column_texts
from ..text.delimited import find_column, find_layout
from ..text.values import label_finder, parse_numbers
from .table import first_row, table_rows

_NODE_WORDS = ("node", "name", "action", "arm", "label", "id")
_REWARD_WORDS = ("reward", "estimate", "value", "mean")
_KINDS = ("reward", "weight", "cost", "target", "regret", "gain")
_OPPOSITES = {"reward": "loss|cost|regret", "cost": "reward"}
_SIGNED = ("reward", "probability")  # A solver's zeros may fall below 0.


def read_values(
    path: PathLike, graph: FeedbackGraph, kind: str, columns: Sequence[str] = ()
) -> Vector:
    """Read a name and a value for each node, and return the values in label order.

    ``kind`` is the value's name, such as ``"cost"``. Only some kinds may be negative, and only
    a ``"cost"`` infinite. A header is optional with two columns. With more, it must name one
    ``node`` and one ``kind``, or else ``columns`` names those two. A DIMACS or METIS file gives the
    weights of its nodes.
    """
    with opened(path) as source:
        if announced_format(source) not in ("dimacs", "metis"):
            return _values(source, graph, kind, columns)
        (edges,) = parse(source, Options(weight=False))[2]
    if edges.node_weights is None:
        raise source.error("the file does not give each node one weight")
    with source.blamed():
        return vector(graph, dict(zip(edges.labels, edges.node_weights, strict=True)), "the file")


def read_nodes(path: PathLike, graph: FeedbackGraph, columns: Sequence[str] = ()) -> list[Hashable]:
    """Read a name to a line, or a table that gives each node a ``target`` of 0 or 1."""
    with opened(path) as source:
        find, known = label_finder(graph.labels), set(graph.labels)
        lines = enumerate(source.data.decode().split("\n"), 1)
        cells = ((line, _only_cell(text)) for line, text in lines)
        names = {line: x for line, x in cells if x and (x[:2] != "# " or find(x) in known)}
        above = list(takewhile(lambda line: find(names[line]) not in known, names))
        if names and len(above) == len(names) and _is_row(names[above[-1]]):
            return _nodes_of_table(source, graph, columns)
        words = (*_NODE_WORDS, "target")
        header = next((line for line in above if names[line].lower().removesuffix("s") in words), 0)
        if not (below := [line for line in names if line > header]):
            raise source.error("the file names no node")
        return _nodes(source, graph, [names[line] for line in below], below, "place")


def _only_cell(line: str) -> str:
    cell = line.strip(" \t,;")
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(r'"([^"]|"")*+"', cell) else cell


def _is_row(line: str) -> bool:
    cells = re.split(r'[\s,;|"]+', line)
    return len(cells) > 1 and (any(map(is_value, cells)) or bool(re.search(r"[\t,;|]", line)))


def _nodes_of_table(source: Source, graph: FeedbackGraph, columns: Sequence[str]) -> list[Hashable]:
    """Take a table's flags, or the names that stand beside the row numbers which pandas writes."""
    layout = find_layout(source, source.data)
    first = first_row(layout)
    if first.cells[:-1] == [""] and first.cells[1].lower() in _NODE_WORDS:
        blocks = table_rows(layout, first)
        lines = [line for rows in blocks for line in rows.lines.tolist()]
        return _nodes(source, graph, column_texts(blocks, 1)[1:], lines[1:], "place")
    return [graph.labels[i] for i in np.flatnonzero(_values(source, graph, "target", columns))]


def _values(source: Source, graph: FeedbackGraph, kind: str, columns: Sequence[str]) -> Vector:
    find, known = label_finder(graph.labels), set(graph.labels)
    layout = find_layout(source, source.data)
    blocks = table_rows(layout, first_row(layout))
    first, line = blocks[0].texts(0)[: blocks[0].filled()[0]], blocks[0].line(0)
    if len(first) < 2:
        raise source.error(f"each line needs a node and its {kind}, not {first[0]!r:.60}", line)
    has_header = first[0].lower() in _NODE_WORDS or not any(map(is_value, first))
    has_header &= find(first[0]) not in known
    has_header |= not first[0] and len(first) == 2  # A pandas Series, whose name may be 0.
    blocks[0] = blocks[0][int(has_header) :]
    lines = [line for rows in blocks for line in rows.lines.tolist()]
    cells = [column_texts(blocks, j) for j in range(len(first))]
    heads = [cell if has_header and cell else str(j) for j, cell in enumerate(first, 1)]
    if columns:
        node, column = (find_column(source, name, heads) for name in columns)
    else:
        lists_nodes = [2 * len(known.intersection(map(find, x))) > len(known) for x in cells]
        with source.blamed(line):
            node, column = _columns(source, heads, lists_nodes, kind)
    names, texts = cells[node], cells[column]
    if names and find(names[-1]) not in known and (is_total(names[-1]) or not names[-1]):
        del names[-1], texts[-1], lines[-1]  # As it is no node, it leaves no doubt.
    nodes = _nodes(source, graph, names, lines, kind)

    def fail(k: int, reason: str) -> InputError:
        return source.error(f"{reason} (the {kind} of node {nodes[k]!r})", lines[k])

    if kind == "target":
        values = np.array(list(map(value_of, texts)))
        wrong, rule = (values != 0) & (values != 1), "0 or 1, or the file must hold names alone"
    else:
        barred = [kind == "cost" and text.lower() in ("inf", "infinity") for text in texts]
        finite = ["0" if is_barred else text for text, is_barred in zip(texts, barred, strict=True)]
        values = np.where(barred, np.inf, parse_numbers(finite, fail, layout.grouping))
        wrong, rule = (values < 0) & (kind not in _SIGNED), "0 or more"
    if wrong.any():
        k = int(wrong.argmax())
        raise fail(k, f"{texts[k] or 'an empty cell':.60} must be {rule}")
    with source.blamed():
        rows = vector(graph, {node: k for k, node in enumerate(nodes)}, "the table")
    return values[rows.astype(np.intp)]


def _columns(source: Source, heads: list[str], lists_nodes: list[bool], kind: str) -> list[int]:
    """Return the columns of the names and of the values. Their headings match whole."""

    def headed(*words: str) -> list[int]:
        return [j for j, head in enumerate(heads) if head.lower().removesuffix("s") in words]

    values = headed(kind) or headed(*(_REWARD_WORDS if kind == "reward" else ["value"]))
    free = [j for j in range(len(heads)) if j not in values + headed(*_KINDS)]
    nodes = headed("node") or [j for j in free if lists_nodes[j]] or headed(*_NODE_WORDS)
    rest = list(range(len(heads)))
    if len(heads) > 2 and heads[0] == "1" and heads[1] != "2" and nodes != [0]:
        nodes, rest = [j for j in nodes if j], rest[1:]  # Past the row numbers of pandas.
    if len(rest) == 2:  # Either may be the names, and the first is if both could be.
        nodes = (nodes or free or rest)[:1]
        values = values or [j for j in rest if j not in nodes]
    elif len(named := [j for j in headed(*_NODE_WORDS) if j in nodes]) == 1:
        nodes = named
    pair = heads[(nodes or [0])[0]], heads[(values or [-1])[0]]
    settle = f"{keyword('columns', pair)} ({shlex.quote(f'{source.path}:{pair[0]},{pair[1]}')})"
    if not len(nodes) == len(values) == 1:
        found = f"expected a node and its {kind}, but the columns are {listing(heads):.200}"
        raise InputError(f"{found}. Name their two columns, as in {settle}")
    if kind in _OPPOSITES and re.search(_OPPOSITES[kind], pair[1].lower()):
        found = f"the column {pair[1]!r} would be read as {kind}s, which are the opposite"
        raise InputError(f"{found}; negate it, or to take it as it is, pass {settle}")
    return nodes + values


def _nodes(
    source: Source, graph: FeedbackGraph, names: list[str], lines: list[int], kind: str
) -> list[Hashable]:
    find, known, seen = label_finder(graph.labels), set(graph.labels), dict[Hashable, int]()
    for name, line in zip(names, lines, strict=True):
        node = find(name)
        if node not in known and is_number(name) and value_of(name).is_integer() and len(name) < 16:
            node = find(str(int(value_of(name))))  # 7.0 is 7.
        if node not in known:
            near = get_close_matches(name, list(map(str, graph.labels[:10_000])), n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {listing(graph.labels)}"
            raise source.error(f"{name!r:.60} is not a node of the graph; {hint}", line)
        if seen.setdefault(node, line) != line:
            raise source.error(f"{name!r} already has a {kind} on line {seen[node]}", line)
    return list(seen)
