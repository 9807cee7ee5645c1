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
        rows = (
            row
            | {
                f"overall_{key}": overall[row["policy"]][key]
                for key in ("rank", "ratio", "verdict")
            }
            | {"regret_kind": kinds.get(row["scenario"], "per-round")}
            for ranked in standings(self).values()
            for row in ranked
        )
        keys = columns(self, "ranking")
        return [{key: row[key] for key in keys} for row in rows]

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
        finals = [(cell, cell.add_to(tables)) for cell in cells]
        for (cell, own), (rival, theirs) in itertools.combinations(finals, 2):
            paired = [own[repeat] - theirs[repeat] for repeat in own if repeat in theirs]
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
    """One policy in one scenario.

    ``setting`` is the one of least regret in tuning, among those whose runs all finished.
    """

    def __init__(
        self, folder: Folder, scenario: int, policy: int, names: dict[tuple[str, str], str]
    ) -> None:
        self._folder, self._scenario, self._policy = folder, scenario, policy
        self.entry, place = folder.manifest.policies[policy], folder.manifest.scenarios[scenario]
        self._names = {"scenario": place.name, "policy": self.entry.name}
        points = {"scenario": place.grid, "policy": self.entry.grid}
        self._grid = {name: points[o].get(key, math.nan) for (o, key), name in names.items()}
        self._failures: list[Row] = []
        self._trials: list[list[float]] = []
        self.setting = folder.chosen(scenario, policy)
        self._marks = place.checkpoints
        if len(self.entry.settings) > 1:
            for setting in range(len(self.entry.settings)):
                records = self._records("tune", setting)
                self._trials.append([r.regret[-1] for _, r in records if not r.error])

    def row(self, table: str, *values: object) -> Row:
        return self._names | dict(zip(COLUMNS[table].split(), values, strict=True)) | self._grid

    def add_to(self, tables: Tables) -> dict[int, float]:
        """Append this cell's rows, and return its final regret by repeat."""
        records = [] if self.setting is None else list(self._records("run", self.setting))
        finished = [record for _, record in records if not record.error]
        finals = {repeat: record.regret[-1] for repeat, record in records if not record.error}
        tables.runs.extend(
            self.row("runs", repeat, finals.get(repeat, math.nan), record.error or "")
            for repeat, record in records
        )
        tables.summary.append(self._summary(list(finals.values())))
        tables.tuning.extend(self._tuning())
        tables.failures.extend(self._failures)
        if finished:
            rounds = len(finished) * self._marks[-1]
            tables.timing.append(self.row("timing", sum(r.seconds for r in finished) / rounds))
            tables.curves.extend(self._curve(finished))
        return finals

    def _records(self, phase: str, setting: int) -> Iterator[tuple[int, Record]]:
        for key in self._folder.keys(phase, self._scenario, self._policy, setting):
            if (record := self._folder.load(key)) is not None:
                yield key.repeat, record
                if record.error:
                    failure = self.row("runs", key.repeat, math.nan, record.error)
                    del failure["regret"]
                    failure |= {"phase": phase, "setting": self.entry.settings[setting]}
                    self._failures.append(failure)

    def _summary(self, finals: list[float]) -> Row:
        setting = "" if self.setting is None else self.entry.settings[self.setting]
        missing = self.entry.repeats - len(finals)
        return self.row("summary", len(finals), *map(float, estimate(finals)), missing, setting)

    def _tuning(self) -> Iterator[Row]:
        for i, trial in enumerate(self._trials):
            mean = float(estimate(trial)[0])
            yield self.row("tuning", self.entry.settings[i], len(trial), mean, i == self.setting)

    def _curve(self, records: list[Record]) -> Iterator[Row]:
        rounds = self._marks
        mean, _, low, high = estimate([record.regret for record in records])
        absent = [math.nan] * len(rounds)
        traces = [
            np.mean([record.traces.get(name, absent) for record in records], axis=0)
            for name in COLUMNS["curves"].split()[-3:]
        ]
        for t, values in zip(rounds, np.array([mean, low, high, *traces]).T.tolist(), strict=True):
            yield self.row("curves", t, *values)
