"""Tables of estimated rewards by node name."""

from collections.abc import Hashable
from difflib import get_close_matches

from ..core.arguments import vector
from ..core.arrays import Vector
from ..core.graph import FeedbackGraph
from ..core.scalars import listing
from .delimited import find_layout
from .source import PathLike, Source, opened
from .table import column_texts, first_row, table_rows
from .values import is_value, normalised, parse_numbers, value_of

_NODE_WORDS = ("node", "name", "action", "arm", "label", "id")
_REWARD_WORDS = ("reward", "estimate", "value", "mean")


def read_rewards(path: PathLike, graph: FeedbackGraph) -> Vector:
    """Read a table with a name and a reward for each node, and return the rewards in label order.

    A header is optional with two columns. With more, it must name one ``node`` and one ``reward``.
    """
    with opened(path) as source:
        return _rewards(source, graph)


def _rewards(source: Source, graph: FeedbackGraph) -> Vector:
    layout = find_layout(source, source.data)
    blocks = table_rows(layout, first_row(layout))
    label = {normalised(str(label)): label for label in graph.labels}
    first = blocks[0].texts(0)[: blocks[0].filled()[0]]
    has_header = not any(map(is_value, first)) and label.keys().isdisjoint(first[:1])
    has_header |= not first[0] and first[1:] == ["0"]  # A pandas Series with no name.
    node, reward = _columns(source, first, has_header, blocks[0].line(0))
    blocks[0] = blocks[0][int(has_header) :]
    lines = [line for rows in blocks for line in rows.lines.tolist()]
    nodes = _nodes(source, column_texts(blocks, node), lines, label)
    values = parse_numbers(
        column_texts(blocks, reward),
        lambda k, why: source.error(why, lines[k]),
        grouping=layout.grouping,
    )
    with source.blamed():
        return vector(graph, dict(zip(nodes, values, strict=True)), "the table")


def _columns(source: Source, first: list[str], has_header: bool, line: int) -> tuple[int, int]:
    """Return the columns of the names and of the rewards."""
    used = [j for j, cell in enumerate(first) if cell] if len(first) > 2 else range(len(first))
    names = {j: first[j].lower() for j in used} if has_header else {}
    nodes = _named(names, "node") or _named(names, *_NODE_WORDS)
    if len(used) == 2:
        swapped = nodes == [used[1]] or _mentioning(names, *_REWARD_WORDS) == [used[0]]
        node, reward = used[::-1] if swapped else used
    else:
        # Among several columns, a mere mention of "value" or "mean" (p_value) is too little.
        rewards = (
            _named(names, "reward") or _mentioning(names, "reward") or _named(names, *_REWARD_WORDS)
        )
        if not len(nodes) == len(rewards) == 1:
            raise source.error(
                f"expected a node and its reward, not {listing(first):.200}; "
                "keep two columns, or name them 'node' and 'reward'",
                line,
            )
        node, reward = nodes[0], rewards[0]
    if reward in _mentioning(names, "loss", "cost", "regret"):
        message = f"the column {first[reward]!r} would be read as rewards, where more is better"
        raise source.error(f"{message}; negate it, and name it 'reward'", line)
    return node, reward


def _named(names: dict[int, str], *words: str) -> list[int]:
    return [j for j, name in names.items() if name in words]


def _mentioning(names: dict[int, str], *words: str) -> list[int]:
    return [j for j, name in names.items() if any(word in name for word in words)]


def _nodes(
    source: Source, names: list[str], lines: list[int], label: dict[str, Hashable]
) -> list[Hashable]:
    seen: dict[Hashable, int] = {}
    for name, line in zip(names, lines, strict=True):
        if name not in label and value_of(name).is_integer() and len(name) < 16:
            name = whole if (whole := str(int(value_of(name)))) in label else name  # 7.0 is 7.
        if name not in label:
            nearest = get_close_matches(name, list(label)[:10_000], n=1)
            known = f"the nodes are {listing(list(label.values()))}"
            hint = f"did you mean {nearest[0]!r}?" if nearest else known
            raise source.error(f"{name!r:.60} is not a node of the graph; {hint}", line)
        if label[name] in seen:
            raise source.error(f"{name!r} already has a reward on line {seen[label[name]]}", line)
        seen[label[name]] = line
    return list(seen)
