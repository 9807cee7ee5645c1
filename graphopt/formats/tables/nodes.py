"""Tables by node name: one value for each node, or a choice of nodes."""

import re
import shlex
from collections.abc import Callable, Hashable, Sequence
from difflib import get_close_matches

import numpy as np

from ...core.arrays import Vector
from ...core.errors import InputError
from ...core.graph import FeedbackGraph
from ...core.scalars import listing
from ...core.spelling import is_total, is_value, keyword
from ...core.vectors import vector
from ..edges import Options
from ..recognition import announced_format, parse
from ..source import PathLike, Source, line_error, opened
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
        (edges,) = parse(source, Options(weight=False))[1]
        if edges.node_weights is None:
            raise InputError("the file does not give each node one weight")
        return vector(graph, dict(zip(edges.labels, edges.node_weights, strict=True)), "the file")


def read_nodes(path: PathLike, graph: FeedbackGraph, columns: Sequence[str] = ()) -> list[Hashable]:
    """Read a name to a line, or a table that gives each node a ``target`` of 0 or 1."""
    with opened(path) as source:
        text, is_node = source.data.decode(), _node_test(graph)
        if re.match(rf"(?i),({'|'.join(_NODE_WORDS)})\n", text):  # Beside pandas' row numbers.
            text = re.sub(r"(?m)^\d+,", "", text)
        cells = {line: _only_cell(row) for line, row in enumerate(text.split("\n"), 1)}
        names = {line: x for line, x in cells.items() if x and (x[:2] != "# " or is_node(x))}
        first = next((line for line in names if is_node(names[line])), len(cells))
        if names and first == len(cells) and re.search(r"[\t,;| ]", names[max(names)]):
            flags = _values(source, graph, "target", columns)
            return [graph.labels[i] for i in np.flatnonzero(flags)]
        headers = [line for line in names if _is_headed(names[line], *_NODE_WORDS, "target")]
        header = next((line for line in headers if line < first), 0)
        if not (below := {line: name for line, name in names.items() if line > header}):
            raise InputError("the file names no node")
        return _nodes(graph, below)


def _only_cell(line: str) -> str:
    cell = line.strip(" \t,;")
    return cell[1:-1].replace('""', '"').strip() if re.fullmatch(r'"([^"]|"")*+"', cell) else cell


def _node_test(graph: FeedbackGraph) -> Callable[[str], bool]:
    find, known = label_finder(graph.labels), set(graph.labels)
    return lambda name: find(name) in known


def _is_headed(head: str, *words: str) -> bool:
    return head.lower().removesuffix("s") in words


def _values(source: Source, graph: FeedbackGraph, kind: str, columns: Sequence[str]) -> Vector:
    layout, is_node = find_layout(source.data), _node_test(graph)
    line, _, first = start = first_row(layout)
    if len(first) < 2:
        raise line_error(f"each line needs a node and its {kind}, not {first[0]!r:.60}", line)
    worded = _is_headed(first[0], "", *_NODE_WORDS) or not any(map(is_value, first))
    top = int(worded and not is_node(first[0]))  # The number of header rows.
    blocks = table_rows(layout, start)
    lines = [line for rows in blocks for line in rows.lines.tolist()][top:]
    cells = [column_texts(blocks, j)[top:] for j in range(len(first))]
    heads = [cell if top and cell else str(j) for j, cell in enumerate(first, 1)]
    if columns:
        names, texts = (cells[find_column(name, heads)] for name in columns)
    else:
        listed = [j for j, x in enumerate(cells) if 2 * sum(map(is_node, set(x))) > len(graph)]
        names, texts = (cells[j] for j in _columns(source, heads, listed, kind))
    if names and not is_node(names[-1]) and (is_total(names[-1]) or not names[-1]):
        del names[-1], texts[-1], lines[-1]  # As it is no node, it leaves no doubt.
    nodes = _nodes(graph, dict(zip(lines, names, strict=True)))

    def fail(k: int, reason: str) -> InputError:
        return line_error(f"{reason} (the {kind} of node {nodes[k]!r})", lines[k])

    barred = [kind == "cost" and text.lower() in ("inf", "infinity") for text in texts]
    finite = ["0" if is_barred else text for text, is_barred in zip(texts, barred, strict=True)]
    values = np.where(barred, np.inf, parse_numbers(finite, fail, layout.separator))
    wrong = ~np.isin(values, (0, 1)) if kind == "target" else (values < 0) & (kind not in _SIGNED)
    if wrong.any():
        k = int(wrong.argmax())
        raise fail(k, f"{texts[k]:.60} must be {'0 or 1' if kind == 'target' else '0 or more'}")
    return vector(graph, dict(zip(nodes, values, strict=True)), "the table", infinite=True)


def _columns(source: Source, heads: list[str], listed: list[int], kind: str) -> list[int]:
    """Return the columns of the names and of the values. Those ``listed`` hold the nodes."""

    def headed(*words: str) -> list[int]:
        return [j for j, head in enumerate(heads) if _is_headed(head, *words)]

    values = headed(kind) or headed(*(_REWARD_WORDS if kind == "reward" else ["value"]))
    free = [j for j in range(len(heads)) if j not in values + headed(*_KINDS)]
    nodes = headed("node") or [j for j in free if j in listed] or headed(*_NODE_WORDS)
    rest = list(range(len(heads)))
    if len(heads) > 2 and heads[0] == "1" and heads[1] != "2" and nodes != [0]:
        nodes, rest = [j for j in nodes if j], rest[1:]  # Past the row numbers of pandas.
    if len(rest) == 2:  # Either may be the names, and the first is if both could be.
        nodes = (nodes or free or rest)[:1]
        values = values or [j for j in rest if j not in nodes]
    pair = heads[(nodes or [0])[0]], heads[(values or [-1])[0]]
    settle = f"{keyword('columns', pair)} ({shlex.quote(f'{source.path}:{pair[0]},{pair[1]}')})"
    if not len(nodes) == len(values) == 1:
        found = f"expected a node and its {kind}, but the columns are {listing(heads):.200}"
        raise InputError(f"{found}. Name their two columns, as in {settle}")
    if kind in _OPPOSITES and re.search(_OPPOSITES[kind], pair[1].lower()):
        found = f"the column {pair[1]!r} would be read as {kind}s, which are the opposite"
        raise InputError(f"{found}; negate it, or to take it as it is, pass {settle}")
    return nodes + values


def _nodes(graph: FeedbackGraph, names: dict[int, str]) -> list[Hashable]:
    """Find the node that is named on each line."""
    find, known, seen = label_finder(graph.labels), set(graph.labels), dict[Hashable, int]()
    for line, name in names.items():
        if (node := find(name)) not in known:
            near = get_close_matches(name, list(map(str, graph.labels[:10_000])), n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"it has {listing(graph.labels)}"
            raise line_error(f"{name!r:.60} is not a node of the graph; {hint}", line)
        if seen.setdefault(node, line) != line:
            raise line_error(f"{name!r} already came on line {seen[node]}", line)
    return list(seen)
