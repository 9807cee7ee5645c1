"""The rows of a comparison's tables, worked out from its output folder alone."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from ..experiments.store.folder import Folder, Record
from ..experiments.store.manifest import Manifest
from .ranking import Row, estimate, rank_overall, rank_scenario

COLUMNS = {
    "summary": "repeats regret_mean regret_sd regret_low regret_high missing setting",
    "runs": "repeat regret error",
    "differences": "versus repeats difference_mean difference_low difference_high",
    "curves": "round regret_mean regret_low regret_high candidates exploration_set gamma",
    "timing": "seconds_per_decision",
    "tuning": "setting repeats regret_mean chosen",
    "ranking": "rank verdict regret_mean regret_kind ratio overall_rank overall_ratio "
    "overall_verdict",
}
_TRACES = COLUMNS["curves"].split()[-3:]
_OVERALL = ("policy", "rank", "ratio", "worst_ratio", "wins", "scenarios", "out_of", "verdict")
_TAKEN = {"scenario", "phase", *_OVERALL, *" ".join(COLUMNS.values()).split()}


@dataclass(frozen=True)
class Tables:
    """The rows that `Results` documents, and the rankings that follow from them."""

    summary: list[Row] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list, repr=False)
    differences: list[Row] = field(default_factory=list, repr=False)
    curves: list[Row] = field(default_factory=list, repr=False)
    timing: list[Row] = field(default_factory=list, repr=False)
    tuning: list[Row] = field(default_factory=list, repr=False)
    failures: list[Row] = field(default_factory=list)
    scenarios: list[Row] = field(default_factory=list, repr=False)
    policies: list[Row] = field(default_factory=list, repr=False)

    @cached_property
    def ranking(self) -> list[Row]:
        """Each scenario's policies, the best first."""
        overall = {row["policy"]: row for row in self.overall}
        kinds = {row["scenario"]: row["regret_kind"] for row in self.scenarios}
        keys, rows = columns(self, "ranking"), []
        for row in itertools.chain(*standings(self).values()):
            cells = {f"overall_{key}": value for key, value in overall[row["policy"]].items()}
            cells |= row | {"regret_kind": kinds[row["scenario"]]}
            rows.append({key: cells[key] for key in keys})
        return rows

    @cached_property
    def overall(self) -> list[Row]:
        """The policies across scenarios, the best first."""
        return rank_overall(list(standings(self).values()), self.runs)


_T = TypeVar("_T", bound=Tables)


def restricted(tables: _T, policies: list[str], scenarios: list[str]) -> _T:
    """Keep these policies and scenarios, in this order."""

    def kept(rows: list[Row]) -> list[Row]:
        wanted = [
            row
            for row in rows
            if row.get("scenario", scenarios[0]) in scenarios
            and all(row[key] in policies for key in ("policy", "versus") if key in row)
        ]
        return sorted(wanted, key=place)

    def place(row: Row) -> tuple[int, int]:
        policy = policies.index(row["policy"]) if "policy" in row else 0
        return scenarios.index(row.get("scenario", scenarios[0])), policy

    return replace(tables, **{f.name: kept(getattr(tables, f.name)) for f in fields(tables)})


def columns(tables: Tables, table: str) -> list[str]:
    """Return the keys of a table's rows, in order. The grids' keys come last."""
    if table == "overall":
        return list(_OVERALL)
    if table != "ranking" and getattr(tables, table):
        return list(getattr(tables, table)[0])
    grid = [key for row in tables.summary[:1] for key in row if key not in _TAKEN]
    if table == "failures":
        return ["scenario", "policy", "repeat", "error", *grid, "phase", "setting"]
    return ["scenario", "policy", *COLUMNS[table].split(), *grid]


def grouped(rows: list[Row], key: str) -> dict[str, list[Row]]:
    """Split rows by the value of a key, keeping their order."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row[key], []).append(row)
    return groups


def problems(tables: Tables) -> dict[str, str]:
    """Return each scenario's problem."""
    return {row["scenario"]: row["problem"] for row in tables.scenarios}


def standings(tables: Tables) -> dict[str, list[Row]]:
    """Return each scenario's rows of the summary, ranked and compared with the best."""
    pairs = grouped(tables.differences, "scenario")
    return {
        scenario: rank_scenario(rows, pairs.get(scenario, []))
        for scenario, rows in grouped(tables.summary, "scenario").items()
    }


def scenario_rows(manifest: Manifest) -> list[Row]:
    """Return what the manifest says of each scenario."""
    return [
        {"scenario": entry.name, "section": entry.section, "grid": entry.grid}
        | {"horizon": entry.checkpoints[-1], "regret_kind": entry.regret}
        | {"environment": entry.environment, "problem": entry.problem}
        | {"refusals": entry.refusals, "graph_bounds": entry.graph_bounds}
        for entry in manifest.scenarios
    ]


def fill(tables: Tables, folder: Folder) -> None:
    """Add the rows for the runs that a folder holds."""
    names = _grid_columns(folder.manifest)
    tables.scenarios.extend(scenario_rows(folder.manifest))
    tables.policies.extend(
        {"policy": entry.name, "section": entry.section, "grid": entry.grid}
        for entry in folder.manifest.policies
    )
    for scenario, entry in enumerate(folder.manifest.scenarios):
        cells = [_Cell(folder, scenario, policy, names) for policy in entry.policies]
        for cell in cells:
            cell.add_to(tables)
        for cell, rival in itertools.combinations(cells, 2):
            paired = [own - rival.finals[i] for i, own in cell.finals.items() if i in rival.finals]
            mean, _, low, high = map(float, estimate(paired))
            row = cell.row("differences", rival.entry.name, len(paired), mean, low, high)
            for owner, key in names:
                if owner == "policy":
                    row[f"versus.{key}"] = rival.entry.grid.get(key, math.nan)
            tables.differences.append(row)


def _grid_columns(manifest: Manifest) -> dict[tuple[str, str], str]:
    """Name a column for each grid key. One whose name is taken gets its owner as a prefix."""
    keys = {
        "scenario": [key for entry in manifest.scenarios for key in entry.grid],
        "policy": [key for entry in manifest.policies for key in entry.grid],
    }
    shared = set(keys["scenario"]) & set(keys["policy"])
    return {
        (owner, key): f"{owner}.{key}" if key in shared or key.split(".")[0] in _TAKEN else key
        for owner, own in keys.items()
        for key in own
    }


class _Cell:
    """One policy in one scenario. ``finals`` has its final regret by repeat."""

    def __init__(
        self, folder: Folder, scenario: int, policy: int, names: dict[tuple[str, str], str]
    ) -> None:
        self._folder, self._place = folder, (scenario, policy)
        self.entry, site = folder.manifest.policies[policy], folder.manifest.scenarios[scenario]
        self._names = {"scenario": site.name, "policy": self.entry.name}
        self._marks = site.checkpoints
        points = {"scenario": site.grid, "policy": self.entry.grid}
        self._grid = {name: points[o].get(key, math.nan) for (o, key), name in names.items()}
        self.finals: dict[int, float] = {}

    def row(self, table: str, *values: object) -> Row:
        return self._names | dict(zip(COLUMNS[table].split(), values, strict=True)) | self._grid

    def add_to(self, tables: Tables) -> None:
        """Append this cell's rows. Its runs are those of the setting that tuning chose."""
        chosen, settings = self._folder.chosen(*self._place), self.entry.settings
        if len(settings) > 1:
            for i, name in enumerate(settings):
                trials = [r.regret[-1] for r in self._finished("tune", i, tables).values()]
                mean = float(estimate(trials)[0])
                tables.tuning.append(self.row("tuning", name, len(trials), mean, i == chosen))
        records = {} if chosen is None else self._finished("run", chosen, tables)
        self.finals = {repeat: record.regret[-1] for repeat, record in records.items()}
        figures = map(float, estimate(list(self.finals.values())))
        missing = self.entry.repeats - len(records)
        name = "" if chosen is None else settings[chosen]
        tables.summary.append(self.row("summary", len(records), *figures, missing, name))
        if records:
            seconds = sum(record.seconds for record in records.values()) / len(records)
            tables.timing.append(self.row("timing", seconds / self._marks[-1]))
            tables.curves.extend(self._curve(list(records.values())))

    def _finished(self, phase: str, setting: int, tables: Tables) -> dict[int, Record]:
        """Return a setting's finished runs by repeat, and append their rows and the failures'."""
        finished = {}
        for key in self._folder.keys(phase, *self._place, setting):
            if (record := self._folder.load(key)) is None:
                continue
            final = math.nan if record.error else record.regret[-1]
            row = self.row("runs", key.repeat, final, record.error or "")
            if phase == "run":
                tables.runs.append(row)
            if record.error:
                failure = row | {"phase": phase, "setting": self.entry.settings[setting]}
                del failure["regret"]
                tables.failures.append(failure)
            else:
                finished[key.repeat] = record
        return finished

    def _curve(self, records: list[Record]) -> Iterator[Row]:
        mean, _, low, high = estimate([record.regret for record in records])
        absent = [math.nan] * len(self._marks)
        traces = [
            np.mean([r.traces.get(name, absent) for r in records], axis=0) for name in _TRACES
        ]
        for t, values in zip(self._marks, np.array([mean, low, high, *traces]).T, strict=True):
            yield self.row("curves", t, *values.tolist())
