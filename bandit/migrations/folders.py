"""Manifests of output folders of formats 1 and 2, brought to today's format.

A manifest comes and goes as plain data, and is checked afterwards. Nothing on the disk changes: a
run's file has the same contents in every format, and the manifest says how it is named.
"""

import itertools
import json
from collections.abc import Iterator
from typing import Any, TypeAlias

_Table: TypeAlias = dict[str, Any]


def upgraded(manifest: _Table) -> _Table:
    """Return a manifest of format 3."""
    if manifest["format_version"] == 1:
        manifest = _from_format_1(manifest)
    return _from_format_2(manifest)


def _from_format_1(old: _Table) -> _Table:
    """Format 1 names a run's file by positions, so those serve as the keys."""
    scenarios, policies = _heads(old, "scenario"), _heads(old, "policy")
    everyone = list(range(len(old["policies"])))
    common = {"regret": "per-round", "checkpoints": old["checkpoints"], "policies": everyone}
    return old | {
        "scenarios": [
            head | common | {"name": name, "key": str(i), "refusals": {}}
            for i, (head, name) in enumerate(zip(scenarios, old["scenarios"], strict=True))
        ],
        "policies": [
            head | policy | {"keys": [f"{i}-{j}" for j in range(len(policy["settings"]))]}
            for i, (head, policy) in enumerate(zip(policies, old["policies"], strict=True))
        ],
    }


def _from_format_2(old: _Table) -> _Table:
    """Format 2 has each scenario's environment in the experiment alone, and no graph's bounds."""
    sections = list(_sections(old, "scenario"))
    scenarios = []
    for entry in old["scenarios"]:
        named = (table for name, table in sections if name == entry["section"])
        environment = _table(next(named, {}).get("environment", entry["name"]))
        varied = {key: v for key, v in entry["grid"].items() if key.startswith("environment")}
        kind = varied.get("environment.kind", varied.get("environment", environment.get("kind")))
        problem = [environment, varied, entry["checkpoints"], entry["regret"]]
        scenarios.append(entry | {"environment": str(kind), "problem": json.dumps(problem)})
    return old | {"format_version": 3, "scenarios": scenarios}


def _heads(old: _Table, key: str) -> list[_Table]:
    """Return each variant's section and grid point, which format 1 has in the experiment alone."""
    heads = []
    for name, table in _sections(old, key):
        axes = dict(_axes(table.get("grid", {})))
        for point in itertools.product(*axes.values()):
            cells = [v if isinstance(v, str | int | float) else json.dumps(v) for v in point]
            heads.append({"section": name, "grid": dict(zip(axes, cells, strict=True))})
    return heads


def _sections(old: _Table, key: str) -> Iterator[tuple[str, _Table]]:
    for number, table in enumerate(map(_table, old["experiment"][key]), 1):
        yield str(table.get("name", table.get("kind", f"{key} {number}"))), table


def _axes(grid: _Table, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for name, values in grid.items():
        if isinstance(values, dict):
            yield from _axes(values, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", values


def _table(value: object) -> _Table:
    return value if isinstance(value, dict) else {"kind": str(value)}
