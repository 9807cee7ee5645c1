"""The tables of a comparison, worked out from its output folder alone."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..arrays import Floats
from ..experiments.folder import Folder, Record, RunKey

Row: TypeAlias = dict[str, Any]

COLUMNS = {
    "summary": "repeats regret_mean regret_sd regret_low regret_high missing setting",
    "runs": "repeat regret error",
    "differences": "versus repeats difference_mean difference_low difference_high",
    "curves": "round regret_mean regret_low regret_high candidates exploration_set gamma",
    "timing": "seconds_per_decision",
    "tuning": "setting repeats regret_mean chosen",
}


@dataclass(frozen=True)
class Results:
    """The rows of each CSV file of a comparison, as dicts, with NaN for an empty number.

    ``low`` and ``high`` bound a 95% Student interval for a mean. ``failures`` has the
    ``scenario``, ``policy``, ``setting``, ``phase``, ``repeat`` and ``error`` of each failed run.
    """

    summary: list[Row] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list, repr=False)
    differences: list[Row] = field(default_factory=list, repr=False)
    curves: list[Row] = field(default_factory=list, repr=False)
    timing: list[Row] = field(default_factory=list, repr=False)
    tuning: list[Row] = field(default_factory=list, repr=False)
    failures: list[Row] = field(default_factory=list)


def columns(table: str) -> list[str]:
    """Return the keys of a table's rows, in order."""
    return ["scenario", "policy", *COLUMNS[table].split()]


def tabulate(folder: Folder) -> Results:
    """Work out every table from the runs that the folder holds."""
    results = Results()
    for scenario, entry in enumerate(folder.manifest.scenarios):
        finals = []
        for policy in entry.policies:
            cell = _Cell(folder, scenario, policy)
            finals.append((cell, cell.add_to(results)))
        for (cell, own), (rival, theirs) in itertools.combinations(finals, 2):
            paired = [own[repeat] - theirs[repeat] for repeat in own if repeat in theirs]
            mean, _, low, high = map(float, estimate(paired))
            row = cell.row("differences", rival.entry.name, len(paired), mean, low, high)
            results.differences.append(row)
    return results


def estimate(samples: ArrayLike) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the mean, the sd and the ends of the mean's 95% interval, over the first axis."""
    values = np.asarray(samples, dtype=np.float64)
    n, unknown = len(values), np.full(values.shape[1:], np.nan)
    mean = values.mean(axis=0) if n else unknown
    if n < 2:
        return mean, unknown, unknown, unknown
    sd = values.std(axis=0, ddof=1)
    margin = stdtrit(n - 1, 0.975) * sd / math.sqrt(n)
    return mean, sd, mean - margin, mean + margin


class _Cell:
    """One policy in one scenario.

    ``setting`` is the one of least regret in tuning, among those whose runs all finished.
    """

    def __init__(self, folder: Folder, scenario: int, policy: int) -> None:
        self._folder, self._scenario, self._policy = folder, scenario, policy
        self.entry = folder.manifest.policies[policy]
        self._failures: list[Row] = []
        self._trials: list[list[float]] = []
        self.setting = folder.chosen(scenario, policy)
        self._marks = folder.manifest.scenarios[scenario].checkpoints
        if len(self.entry.settings) > 1:
            repeats = folder.manifest.tuning_repeats
            for setting in range(len(self.entry.settings)):
                records = self._records("tune", setting, repeats)
                self._trials.append([r.regret[-1] for _, r in records if not r.error])

    def row(self, table: str, *values: object) -> Row:
        names = self._folder.manifest.scenarios[self._scenario].name, self.entry.name
        return dict(zip(columns(table), (*names, *values), strict=True))

    def add_to(self, results: Results) -> dict[int, float]:
        """Append this cell's rows, and return its final regret by repeat."""
        records = []
        if self.setting is not None:
            records = list(self._records("run", self.setting, self.entry.repeats))
        finished = [record for _, record in records if not record.error]
        finals = {repeat: record.regret[-1] for repeat, record in records if not record.error}
        results.runs.extend(
            self.row("runs", repeat, finals.get(repeat, math.nan), record.error or "")
            for repeat, record in records
        )
        results.summary.append(self._summary(list(finals.values())))
        results.tuning.extend(self._tuning())
        results.failures.extend(self._failures)
        if finished:
            rounds = len(finished) * self._marks[-1]
            results.timing.append(self.row("timing", sum(r.seconds for r in finished) / rounds))
            results.curves.extend(self._curve(finished))
        return finals

    def _records(self, phase: str, setting: int, repeats: int) -> Iterator[tuple[int, Record]]:
        for repeat in range(repeats):
            record = self._folder.load(RunKey(phase, self._scenario, self._policy, setting, repeat))
            if record is not None:
                yield repeat, record
                if record.error:
                    failure = self.row("runs", repeat, math.nan, record.error)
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
            for name in columns("curves")[-3:]
        ]
        for t, values in zip(rounds, np.array([mean, low, high, *traces]).T.tolist(), strict=True):
            yield self.row("curves", t, *values)
