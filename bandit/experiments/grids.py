"""Parameter grids: a table of lists stands for every combination of their values."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphopt import InputError
from graphopt.core.scalars import text

from ..arguments import located
from .schema import Table, as_table, checked_table

MAX_COMBINATIONS = 1000
MAX_VARIANTS = 64


class Variant(NamedTuple):
    """A section at one point of its grid. ``section`` is the name that all its variants share."""

    name: str
    section: str
    point: dict[str, Any]
    table: Table


def variants(sections: object, key: str) -> list[Variant]:
    """Return each ``[[key]]`` section once for each point of its grid."""
    if not (isinstance(sections, list | tuple) and sections):
        raise InputError(f"{key} must be one or more sections, in double brackets: [[{key}]]")
    found = []
    for number, value in enumerate(sections, 1):
        with located(place := f"{key} {number}"):
            table = as_table(value, key)
            kind = table.get("kind", place)
            section = str(text(table.get("name", getattr(kind, "__name__", str(kind))), "name"))
            for point in combinations(table.get("grid", {}), "grid"):
                name = f"{section} ({describe(point)})" if point else section
                found.append(Variant(name, section, point, overridden(table, point)))
        if len(found) > MAX_VARIANTS:
            raise InputError(f"there are over {MAX_VARIANTS} [[{key}]] variants; split the file")
    return found


def combinations(grid: object, key: str) -> list[dict[str, Any]]:
    """List a grid's points, each as ``{"dotted.key": value}``. An empty grid has one point."""
    axes = dict(_axes(checked_table(grid, key), key))
    size = math.prod(map(len, axes.values()))
    if size > MAX_COMBINATIONS:
        raise InputError(f"{key} has {size:,} combinations, and the limit is {MAX_COMBINATIONS:,}")
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def overridden(table: Table, point: Table) -> dict[str, Any]:
    """Copy a table, with a point's values in place of its own."""
    result = dict(table)
    for path, value in point.items():
        key, _, rest = path.partition(".")
        result[key] = (
            overridden(as_table(result.get(key, {}), key), {rest: value}) if rest else value
        )
    return result


def describe(point: Table) -> str:
    """Write a point for a name or a table's cell, as in ``actions=20, count=5``."""
    last = [path.rpartition(".")[2] for path in point]
    keys = last if len(set(last)) == len(last) else list(point)
    return ", ".join(f"{k}={_shown(v)}" for k, v in zip(keys, point.values(), strict=True))


def columns(point: Table) -> dict[str, bool | int | float | str]:
    """Return a point as cells of a table: numbers and truth values, or else text."""
    values = json.loads(to_json(point))
    return {
        key: v if isinstance(v, int | float) and abs(v) < math.inf else _shown(v)
        for key, v in values.items()
    }


def to_json(value: object) -> str:
    """Write part of an experiment as JSON. Classes and functions go by their names."""
    return json.dumps(value, default=_stand_in, ensure_ascii=False, skipkeys=True)


def _axes(grid: Table, key: str, prefix: str = "") -> Iterator[tuple[str, Sequence[Any]]]:
    for name, values in grid.items():
        if isinstance(values, Mapping):
            yield from _axes(values, key, f"{prefix}{name}.")
        elif isinstance(values, np.ndarray):
            yield from _axes({name: values.tolist()}, key, prefix)
        elif isinstance(values, list | tuple | range) and values:
            yield f"{prefix}{name}", values
        else:
            raise InputError(f"{key}.{prefix}{name} must be a list of values, not {values!r:.60}")


def _shown(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).strip('"')


def _stand_in(value: Any) -> object:
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    return value.tolist() if hasattr(value, "tolist") else str(value)
