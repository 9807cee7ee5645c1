"""Sweeps: the scenarios along one number of a grid."""

from typing import NamedTuple

from ..experiments.grids import describe
from .ranking import Row


class Sweep(NamedTuple):
    """``values`` holds the value of the grid's ``key`` in each scenario, in rising order."""

    title: str
    key: str
    values: dict[str, float]

    @property
    def label(self) -> str:
        return self.key.rpartition(".")[2]


def sweeps(scenarios: list[Row]) -> list[Sweep]:
    """Find the sweeps. A larger grid has one for each setting of all but its longest number."""
    sections: dict[tuple[str, ...], list[Row]] = {}
    for row in scenarios:
        sections.setdefault((row["section"], *row["grid"]), []).append(row)
    found: dict[tuple[str, str], Sweep] = {}
    for (section, *keys), rows in sections.items():
        numbers = [k for k in keys if all(type(row["grid"][k]) in (int, float) for row in rows)]
        if not numbers:
            continue
        key = max(numbers, key=lambda k: len({row["grid"][k] for row in rows}))
        for row in sorted(rows, key=lambda row: row["grid"][key]):
            others = describe({k: value for k, value in row["grid"].items() if k != key})
            title = f"{section} ({others})" if others else section
            sweep = found.setdefault((title, key), Sweep(title, key, {}))
            sweep.values[row["scenario"]] = row["grid"][key]
    return [sweep for sweep in found.values() if len(sweep.values) > 1]
