"""The names on pandas and polars frames, and how they are matched. Neither library is imported."""

import sys
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .errors import InputError, warn
from .scalars import listing
from .sparse_checks import rebuilt


class Frame(NamedTuple):
    """A table's cells, with the names of its rows and of its columns."""

    cells: NDArray[Any]
    rows: Sequence[Hashable]
    columns: Sequence[Hashable]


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


def split_rows(frame: Any, graphs: Sequence[Sequence[Hashable]], name: str) -> list[NDArray[Any]]:
    """Return each row of a frame in the order of its own graph's labels."""
    cells, _, columns = unpack(frame)
    subject = f"the columns of {name}"
    return [row[order(columns, labels, subject)] for row, labels in zip(cells, graphs, strict=True)]


def are_placeholders(names: Sequence[Hashable]) -> bool:
    """Whether these are the names that pandas or polars makes up where none were given."""
    return all(name in {i, f"column_{i}"} for i, name in enumerate(names))


def match(names: Sequence[Hashable], wanted: Sequence[Hashable]) -> list[int] | None:
    """Return where each wanted name lies among ``names``, if the two differ only in order.

    The number 7 matches the text "7", since a CSV's header and polars' columns are always text.
    """
    if len(names) == len(wanted):
        for given, sought in ((names, wanted), (map(str, names), map(str, wanted))):
            place = {name: i for i, name in enumerate(given)}
            found = [place.get(name, -1) for name in sought]
            if -1 not in found and len(set(found)) == len(found):
                return found
    return None


def order(
    names: Sequence[Hashable], wanted: Sequence[Hashable], subject: str, goal: str = "the nodes"
) -> list[int] | slice:
    """Return the index that puts values with these names in the wanted order.

    Other names go by position, with a warning, unless one of them shows that to be wrong.
    """
    if (found := match(names, wanted)) is not None:
        return found
    if len(names) == len(wanted) and are_placeholders(names):
        return slice(None)
    given, sought = set(names), set(wanted)
    faults = [
        f"{verb} {listing(odd)}"
        for verb, odd in [
            ("lack", [name for name in wanted if name not in given]),
            ("have", [name for name in names if name not in sought]),
        ]
        if odd
    ]
    fault = f"{subject} do not match {goal}: they {' and '.join(faults) or 'repeat a name'}"
    pairs = zip(names, wanted, strict=False)
    if len(names) != len(wanted) or any(a in sought and a not in {b} for a, b in pairs):
        raise InputError(f"{fault}; rename them, or pass .to_numpy() to go by position")
    warn(f"{fault}. They were taken by position; pass .to_numpy() if that is meant")
    return slice(None)


def aligned(values: Any, like: Any, name: str) -> Any:
    """Put the rows of a pandas object in the order of another's index. Others pass through."""
    if not all(is_series(x) or is_instance(x, "pandas", "DataFrame") for x in (values, like)):
        return values
    if values.index.equals(like.index):
        return values
    rows = values.index.tolist(), like.index.tolist()
    return values.iloc[order(*rows, f"the rows of {name}", "those of the other arguments")]


def dense_array(values: object, name: str) -> NDArray[Any]:
    """Convert as `real_array` does, but take a sparse array too."""
    return real_array(rebuilt(values, name).toarray() if sparse.issparse(values) else values, name)


def real_array(values: object, name: str) -> NDArray[Any]:
    """Convert to an array of real numbers, refusing text, complex numbers and ragged lists."""
    if isinstance(values, np.ndarray) and hasattr(values, "mask") and np.any(values.mask):
        raise InputError(f"{name} has masked entries; fill them in")
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths") from None
    if array.dtype.kind in "biuf":
        return array
    try:
        if array.dtype.kind == "O":
            if pandas := sys.modules.get("pandas"):  # Its NA is no number, not even NaN.
                array = np.where(pandas.isna(array), np.nan, array)
            truths = array.size and all(isinstance(x, bool | np.bool_) for x in array.flat)
            return array.astype(np.bool_ if truths else np.float64)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must hold real numbers, not {values!r:.60}")
