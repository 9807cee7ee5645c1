"""Tables by node name: one value for each node, or a choice of nodes."""

import re
import shlex
from collections.abc import Callable, Hashable, Sequence
from difflib import get_close_matches
from itertools import takewhile

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.graph import FeedbackGraph
from ...core.scalars import listing
from ...core.spelling import is_number, is_total, is_value, keyword
from ...core.vectors import vector
from ..graphs import read_node_weights
from ..source import PathLike, Source, opened
from ..text.delimited import find_column, find_layout
from ..text.values import label_finder, parse_numbers, value_of
from .table import column_texts, first_row, table_rows

_NODE_WORDS = ("node", "name", "action", "arm", "label", "id")
_REWARD_WORDS = ("reward", "estimate", "value", "mean")
_KINDS = ("reward", "weight", "cost", "target", "regret", "gain")


def read_values(
    path: PathLike, graph: FeedbackGraph, kind: str, columns: Sequence[str] = ()
) -> Vector:
    """Read a name and a value for each node, and return the values in label order.

    ``kind`` is the value's name, such as ``"cost"``. Only a ``"reward"`` may be negative, and only
    a ``"cost"`` infinite. A header is optional with two columns. With more, it must name one
    ``node`` and one ``kind``, or else ``columns`` names those two. A DIMACS or METIS file gives the
    weights of its nodes.
    """
    with opened(path) as source:
        if (weights := read_node_weights(source)) is not None:
            with source.blamed():
                return vector(graph, weights, "the node weights")
        return _values(source, graph, kind, columns)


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
    has_header = first[0].lower() in _NODE_WORDS or not any(map(is_value, first))
    has_header &= find(first[0]) not in known
    has_header |= not first[0] and len(first) == 2  # A pandas Series, whose name may be 0.
    blocks[0] = blocks[0][int(has_header) :]

    def lists_nodes(j: int) -> bool:
        return 2 * len(known.intersection(map(find, column_texts(blocks, j)))) > len(known)

    if columns:
        places = {str(j + 1): j for j in range(len(first))}
        if has_header:
            places |= {name: j for j, name in enumerate(first)}
        node, column = (find_column(source, name, places) for name in columns)
    else:
        with source.blamed(line):
            node, column = _columns(source, first, has_header, kind, lists_nodes)
    lines = [line for rows in blocks for line in rows.lines.tolist()]
    names, texts = column_texts(blocks, node), column_texts(blocks, column)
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
        values = np.where(barred, np.inf, parse_numbers(finite, fail, grouping=layout.grouping))
        wrong, rule = (values < 0) & (kind != "reward"), "0 or more"
    if wrong.any():
        k = int(wrong.argmax())
        raise fail(k, f"{texts[k] or 'an empty cell':.60} must be {rule}")
    with source.blamed():
        rows = vector(graph, {node: k for k, node in enumerate(nodes)}, "the table")
    return values[rows.astype(np.intp)]


def _columns(
    source: Source,
    first: list[str],
    has_header: bool,
    kind: str,
    lists_nodes: Callable[[int], bool],
) -> tuple[int, int]:
    """Return the columns of the names and of the values."""
    used = [j for j, cell in enumerate(first) if cell or len(first) <= 2]
    names = {j: first[j].lower() for j in used if has_header}

    def headed(*words: str, within: bool = False) -> list[int]:
        return [j for j, n in names.items() if any(w in n if within else w == n for w in words)]

    words = _REWARD_WORDS if kind == "reward" else (kind, "value")
    nodes = headed("node") or headed(*_NODE_WORDS)
    values = headed(kind, f"{kind}s") or headed(*words)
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
    node = nodes[0] if nodes else 0
    value = next(j for j in [*values, len(first) - 1] if j != node or j == len(first) - 1)
    pair = tuple(first[j] if has_header and first[j] else str(j + 1) for j in (node, value))
    settle = f"{keyword('columns', pair)} ({shlex.quote(f'{source.path}:{pair[0]},{pair[1]}')})"
    if not len(nodes) == len(values) == 1:
        found = f"expected a node and its {kind}, not {listing(first):.200}"
        raise InputError(f"{found}. Name their two columns, as in {settle}")
    opposite = {"reward": ("loss", "cost", "regret"), "cost": ("reward",)}.get(kind, ())
    if value in headed(*opposite, within=True):
        better = "more" if kind == "reward" else "less"
        found = f"the column {first[value]!r} would be read as {kind}s, where {better} is better"
        raise InputError(f"{found}; negate it, or to take it as it is, pass {settle}")
    return node, value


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
