"""How names are matched, in both packages: they match, or the call is refused.

Only data without names goes by position, and the names that pandas and polars make up are none.
Where integers could be labels or positions, and the two readings differ, the call is refused.
Neither pandas nor polars is imported.
"""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .array_checks import real_array
from .errors import InputError
from .scalars import listing

Names: TypeAlias = tuple[Hashable, ...]

_BY_POSITION = "rename them, or pass .to_numpy() to go by position"


class Frame(NamedTuple):
    """A table's cells, with the names of its rows and of its columns."""

    cells: NDArray[Any]
    rows: Sequence[Hashable]
    columns: Sequence[Hashable]


def match(names: Sequence[Hashable], wanted: Sequence[Hashable]) -> list[int] | None:
    """Return where each wanted name lies among ``names``, if the two differ only in order."""
    if len(names) != len(wanted):
        return None
    found = locate(wanted, names)
    return found if len(set(found) - {-1}) == len(found) else None


def locate(names: Sequence[Hashable], among: Sequence[Hashable]) -> list[int]:
    """Return where each name lies, or -1.

    The number 7 matches the text "7", since a CSV's header and polars' columns are always text.
    """
    place = {name: i for i, name in enumerate(among)}
    found = [place.get(name, -1) for name in names]
    if -1 not in found:
        return found
    text = {str(name): i for i, name in enumerate(among)}
    return [i if i >= 0 else text.get(str(name), -1) for i, name in zip(found, names, strict=True)]


def order(
    names: Sequence[Hashable],
    wanted: Sequence[Hashable],
    subject: str,
    goal: str = "the nodes",
    fix: str = _BY_POSITION,
) -> list[int] | slice:
    """Return the index that puts values with these names in the wanted order, or refuse them."""
    if (found := match(names, wanted)) is not None:
        return found
    if len(names) == len(wanted) and are_placeholders(names) and not are_shuffled(wanted):
        return slice(None)
    raise InputError(f"{subject} do not match {goal}: they {_difference(names, wanted)}; {fix}")


def are_placeholders(names: Sequence[Hashable]) -> bool:
    """Whether these are the names that pandas or polars makes up where none were given."""
    return all(name in {i, f"column_{i}"} for i, name in enumerate(names))


def are_numbered(labels: Sequence[Hashable]) -> bool:
    """Whether these distinct labels are the numbers 0 to K - 1, in any order."""
    return 0 in labels and set(labels) == set(range(len(labels)))


def are_shuffled(labels: Sequence[Hashable]) -> bool:
    """Whether these are 0 to K - 1 out of order, as networkx leaves them if edges come first.

    They may be text, as its readers leave them.
    """
    if tuple(labels) == tuple(range(len(labels))) or not (0 in labels or "0" in labels):
        return False
    numbers = match(range(len(labels)), labels)
    return numbers is not None and numbers != sorted(numbers)


def chosen_labels(nodes: Iterable[Hashable], size: int, name: str) -> list[Hashable]:
    """List a choice among ``size`` nodes, and refuse what may be meant as a mask."""
    if isinstance(nodes, str | bytes) or is_frame(nodes) or not np.iterable(nodes):
        raise InputError(f"{name} must be a collection of labels, such as [{nodes!r:.60}]")
    given = nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)
    if isinstance(nodes, Mapping):
        if any(isinstance(x, Real | np.bool_) and not x for x in nodes.values()):
            raise InputError(
                f"{name} is a mapping, and some keys map to 0 or False; list the nodes meant: "
                f"[node for node in {name} if {name}[node]]"
            )
    elif (len(given) == size or is_series(nodes)) and _are_repeated_bits(given):
        raise InputError(f"{name} looks like a mask; give the nodes' labels, not a mask")
    return given


def chosen_positions(given: Sequence[Any], labels: Sequence[Hashable], name: str) -> Sequence[Any]:
    """Turn labels into positions, where an argument takes either."""
    found = locate(given, labels)
    if not all(isinstance(item, Integral) and 0 <= int(item) < len(labels) for item in given):
        if strangers := [item for item, i in zip(given, found, strict=True) if i < 0]:
            raise InputError(f"{name} names {listing(strangers)}; the names are {listing(labels)}")
        return found
    if -1 not in found and set(found) != set(given):
        raise InputError(
            f"{name} holds {listing(given)}, which could be labels or positions; "
            "give a mask of booleans, such as index.isin(labels)"
        )
    return given


def nodes_of_actions(
    labels: Sequence[Hashable],
    actions: Sequence[Hashable],
    *,
    bare: bool = False,
    partial: bool = False,
) -> list[int]:
    """Return the position of each action's node in a graph with these labels.

    Nodes 0 to K - 1 that are not the K actions' names are their positions, and a ``bare`` matrix
    has no names at all. A ``partial`` graph may have spare nodes, or lack actions, which get -1.
    It may not do both, as a misspelt name would.
    """
    found, size = locate(actions, labels), len(actions)
    numbers = match(labels, range(len(labels)))
    if bare and -1 not in found and len(labels) == size and found != numbers:
        raise InputError(
            f"the actions are numbered out of order ({listing(actions)}), and graph has no names; "
            "name its rows: FeedbackGraph(matrix, labels=actions)"
        )
    if numbers is not None and len(labels) == size and -1 in found:
        return numbers
    if numbers is not None and len(labels) != size and (bare or max(found) < 0):
        raise InputError(f"graph has {len(labels)} nodes with no names, for {size} actions")
    lacks, spares = -1 in found, len(labels) > size - found.count(-1)
    if (lacks and spares) or (not partial and (lacks or spares)):
        raise InputError(
            f"the graph's nodes do not match the actions: they {_difference(labels, actions)}; "
            "check their spelling, or keep the nodes meant with graph.subgraph(names)"
        )
    return found


def is_instance(value: object, library: str, kind: str) -> bool:
    """Whoever holds a library's object has imported it, so nobody else need pay for that."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def is_frame(value: object) -> bool:
    return is_instance(value, "pandas", "DataFrame") or is_instance(value, "polars", "DataFrame")


def is_series(value: object) -> bool:
    """Whether this is a pandas Series. One from polars has no index, and is a plain vector."""
    return is_instance(value, "pandas", "Series")


def is_table(value: object) -> bool:
    """Whether this is a frame, or a list of rows that have names, such as Series or mappings."""
    if isinstance(value, list | tuple):
        return bool(value) and hasattr(value[0], "keys")
    return is_frame(value)


def names_in(values: Any) -> Names:
    """Return a table's columns, the names in one row, or those of the first of several."""
    if hasattr(values, "_fields"):
        return tuple(values._fields)
    if isinstance(values, list | tuple):
        return names_in(values[0]) if values else ()
    if hasattr(values, "toarray"):  # SciPy's DOK format is a mapping, whose keys name nothing.
        return ()
    return tuple(values.keys() if hasattr(values, "keys") else getattr(values, "columns", ()))


def unpack(table: Any) -> Frame:
    """Take apart anything that `is_table`. A list's rows are put in the order of the first."""
    if is_instance(table, "pandas", "DataFrame"):
        return Frame(table.to_numpy(), table.index.tolist(), table.columns.tolist())
    if is_frame(table):
        return Frame(table.to_numpy(), range(len(table)), table.columns)
    columns, cells = list(table[0].keys()), []
    for i, row in enumerate(table):
        if hasattr(row, "keys"):
            found = order(list(row.keys()), columns, f"the names in row {i}", "those in row 0")
            row = real_array([value for _, value in row.items()], f"row {i}")[found]
        cells.append(row)
    names = [getattr(row, "name", None) for row in table]
    return Frame(real_array(cells, "the table"), names, columns)


def split_rows(frame: Any, graphs: Sequence[Sequence[Hashable]], name: str) -> list[Any]:
    """Return each row of a frame as a vector for its own graph's labels."""
    cells, _, columns = unpack(frame)
    rows = []
    for row, labels in zip(cells, graphs, strict=True):
        rows.append(in_graph_order(labels, row[order(columns, labels, f"the columns of {name}")]))
    return rows


def in_graph_order(labels: Sequence[Hashable], values: Any) -> Any:
    """Mark values that are known to follow the labels, so that they are never held in doubt."""
    if values is None or len(values) != len(labels) or not are_shuffled(labels):
        return values
    return dict(zip(labels, values, strict=True))


def aligned(values: Any, like: Any, name: str) -> Any:
    """Put the rows of a pandas object in the order of another's index. Others pass through."""
    if not all(is_series(x) or is_instance(x, "pandas", "DataFrame") for x in (values, like)):
        return values
    if values.index.equals(like.index):
        return values
    rows = values.index.tolist(), like.index.tolist()
    return values.iloc[order(*rows, f"the rows of {name}", "those of the other arguments")]


def _are_repeated_bits(values: list[Any]) -> bool:
    bits = all(isinstance(value, Real) and value in (0, 1) for value in values)
    return bits and len(set(values)) < len(values)


def _difference(names: Sequence[Hashable], wanted: Sequence[Hashable]) -> str:
    faults = []
    for verb, these, those in (("lack", wanted, names), ("have", names, wanted)):
        if odd := [name for name, i in zip(these, locate(these, those), strict=True) if i < 0]:
            faults.append(f"{verb} {listing(odd)}")
    return " and ".join(faults) or f"repeat {Counter([*names, *wanted]).most_common(1)[0][0]!r}"
