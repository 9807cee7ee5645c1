"""Tables by node name: one value for each node, or a choice of nodes."""

import re
from collections.abc import Callable, Hashable
from difflib import get_close_matches
from itertools import takewhile

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.graph import FeedbackGraph
from ...core.scalars import listing
from ...core.vectors import vector
from ..source import PathLike, Source, opened
from ..text.delimited import find_layout
from ..text.values import is_number, is_value, label_finder, parse_numbers, value_of
from .table import column_texts, first_row, table_rows

_NODE_WORDS = ("node", "name", "action", "arm", "label", "id")
_REWARD_WORDS = ("reward", "estimate", "value", "mean")
_KINDS = ("reward", "weight", "cost", "target", "regret", "gain")


def read_rewards(path: PathLike, graph: FeedbackGraph) -> Vector:
    """Read each node's reward, as `read_values` does."""
    return read_values(path, graph, "reward")


def read_values(path: PathLike, graph: FeedbackGraph, kind: str) -> Vector:
    """Read a name and a value for each node, and return the values in label order.

    ``kind`` is the value's name, such as ``"cost"``, and only a ``"reward"`` may be negative. A
    header is optional with two columns. With more, it must name one ``node`` and one ``kind``.
    """
    with opened(path) as source:
        return _values(source, graph, kind)


def read_nodes(path: PathLike, graph: FeedbackGraph) -> list[Hashable]:
    """Read a name to a line, or a table that gives each node a ``target`` of 0 or 1."""
    with opened(path) as source:
        find, known = label_finder(graph.labels), set(graph.labels)
        lines = enumerate(source.data.decode().split("\n"), 1)
        cells = ((line, _only_cell(text)) for line, text in lines)
        names = {line: x for line, x in cells if x and (x[:2] != "# " or find(x) in known)}
        above = list(takewhile(lambda line: find(names[line]) not in known, names))
        if names and len(above) == len(names) and _is_row(names[above[-1]]):
            return _nodes_of_table(source, graph)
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


def _nodes_of_table(source: Source, graph: FeedbackGraph) -> list[Hashable]:
    """Take a table's flags, or the names that stand beside the row numbers which pandas writes."""
    layout = find_layout(source, source.data)
    first = first_row(layout)
    if first.cells[:-1] == [""] and first.cells[1].lower() in _NODE_WORDS:
        blocks = table_rows(layout, first)
        lines = [line for rows in blocks for line in rows.lines.tolist()]
        return _nodes(source, graph, column_texts(blocks, 1)[1:], lines[1:], "place")
    return [graph.labels[i] for i in np.flatnonzero(_values(source, graph, "target"))]


def _values(source: Source, graph: FeedbackGraph, kind: str) -> Vector:
    find, known = label_finder(graph.labels), set(graph.labels)
    layout = find_layout(source, source.data)
    blocks = table_rows(layout, first_row(layout))
    first, line = blocks[0].texts(0)[: blocks[0].filled()[0]], blocks[0].line(0)
    has_header = first[0].lower() in _NODE_WORDS or not any(map(is_value, first))
    has_header &= find(first[0]) not in known
    has_header |= not first[0] and len(first) == 2  # A pandas Series, whose name may be 0.
    blocks[0] = blocks[0][int(has_header) :]

    def lists_nodes(j: int) -> bool:
        return 2 * len(known.intersection(map(find, column_texts(blocks, j)))) > len(known)

    with source.blamed(line):
        node, column = _columns(first, has_header, kind, lists_nodes)
    lines = [line for rows in blocks for line in rows.lines.tolist()]
    nodes = _nodes(source, graph, column_texts(blocks, node), lines, kind)
    texts = column_texts(blocks, column)

    def fail(k: int, reason: str) -> InputError:
        return source.error(f"{reason} (the {kind} of node {nodes[k]!r})", lines[k])

    if kind == "target":
        values = np.array(list(map(value_of, texts)))
        wrong, rule = (values != 0) & (values != 1), "0 or 1, or the file must hold names alone"
    else:
        values = parse_numbers(texts, fail, grouping=layout.grouping)
        wrong, rule = (values < 0) & (kind != "reward"), "0 or more"
    if wrong.any():
        k = int(wrong.argmax())
        raise fail(k, f"{texts[k] or 'an empty cell':.60} must be {rule}")
    with source.blamed():
        return vector(graph, dict(zip(nodes, values, strict=True)), "the table")


def _columns(
    first: list[str], has_header: bool, kind: str, lists_nodes: Callable[[int], bool]
) -> tuple[int, int]:
    """Return the columns of the names and of the values."""
    used = [j for j, cell in enumerate(first) if cell or len(first) <= 2]
    names = {j: first[j].lower() for j in used if has_header}

    def headed(*words: str, within: bool = False) -> list[int]:
        return [j for j, n in names.items() if any(w in n if within else w == n for w in words)]

    words = _REWARD_WORDS if kind == "reward" else (kind, "value")
    nodes = headed("node") or headed(*_NODE_WORDS)
    # Among several columns, a mere mention of "value" or "mean" (p_value) is too little.
    values = headed(kind) or headed(kind, within=True) or headed(*words)
    by_header = values
    if len(used) == 2:
        swapped = nodes == used[1:] or headed(*words, within=True) == used[:1]
        nodes, values = (used[1:], used[:1]) if swapped else (used[:1], used[1:])
    if len(first) > 2 and values == by_header and not headed("node"):
        # The names may be under any header, or under none, as pandas writes an index.
        amounts = values + headed(*_KINDS, *(f"{word}s" for word in _KINDS))
        fitting = [j for j in range(len(first)) if j not in amounts and lists_nodes(j)]
        nodes = [j for j in nodes if j not in amounts]
        nodes = [j for j in nodes if j in fitting] or fitting or nodes
    if not len(nodes) == len(values) == 1:
        advice = f"keep two columns, or name them 'node' and {kind!r}"
        raise InputError(f"expected a node and its {kind}, not {listing(first):.200}; {advice}")
    if kind == "reward" and values[0] in headed("loss", "cost", "regret", within=True):
        message = f"the column {first[values[0]]!r} would be read as rewards, where more is better"
        raise InputError(f"{message}; negate it, and name it 'reward'")
    if kind == "cost" and values[0] in headed("reward", within=True):
        message = f"the column {first[values[0]]!r} would be read as costs, where less is better"
        raise InputError(f"{message}; give the file of costs, or name the column 'cost'")
    return nodes[0], values[0]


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
