"""Parameter grids: a table of lists stands for every combination of their values."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from graphopt import FeedbackGraph, InputError

from .kinds import Table, as_table

MAX_COMBINATIONS = 1000


def combinations(grid: object, key: str) -> list[dict[str, Any]]:
    """List a grid's points, each as ``{"dotted.key": value}``. An empty grid has one point."""
    if not isinstance(grid, Mapping):
        raise InputError(f"{key} must be a table such as {{ eta = [1, 10] }}, not {grid!r:.60}")
    axes = dict(_axes(grid, key))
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


def to_json(value: object) -> str:
    """Write part of an experiment as JSON. Classes and functions go by their names."""
    return json.dumps(value, default=_stand_in, ensure_ascii=False)


def _axes(grid: Table, key: str, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for name, values in grid.items():
        if isinstance(values, Mapping):
            yield from _axes(values, key, f"{prefix}{name}.")
        elif isinstance(values, list | tuple) and values:
            yield f"{prefix}{name}", list(values)
        else:
            raise InputError(f"{key}.{prefix}{name} must be a list of values, not {values!r:.60}")


def _shown(value: object) -> str:
    return value if isinstance(value, str) else to_json(value).strip('"')


def _stand_in(value: Any) -> object:
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, FeedbackGraph):
        return {"labels": value.labels, "matrix": value.to_dense()}
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    return value.tolist() if hasattr(value, "tolist") else str(value)
