"""Time `domination_number` with random costs against plain highspy, and check its answers.

    python benchmarks/weighted_domination.py FOLDER
    python benchmarks/weighted_domination.py FOLDER --whole --limit 10 --only 'karate*'

FOLDER is as for domination.py. Costs are uniform on [0.01, 1], or with --whole on 1..100. highspy
gets one row for each node, one thread and no relative gap. Its time is `run` alone, and graphopt's
is one whole call on a new FeedbackGraph. Both are CPU time, and a side that does not finish counts
as the limit. Graphs that neither finishes stay out of the mean, and their gaps are shown.
"""

import argparse
import math
import statistics
import sys
import time
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import highspy
import numpy as np
from graph_folder import Case, cases
from scipy import sparse

from graphopt import FeedbackGraph, domination_number, warm_up


class Run(NamedTuple):
    seconds: float
    lower: float
    upper: float

    @property
    def gap(self) -> float:
        return 1.0 - max(self.lower, 0.0) / self.upper

    @property
    def finished(self) -> bool:
        return self.gap <= 1e-6


class Contest(NamedTuple):
    """The two sides, the random graphs to add, and the default limit."""

    ours: Callable[[FeedbackGraph, np.ndarray, float], Run]
    peer: Callable[[FeedbackGraph, np.ndarray, float], Run]
    sizes: tuple[int, ...]
    densities: tuple[float, ...]
    limit: float


def ours(graph: FeedbackGraph, costs: np.ndarray, limit: float) -> Run:
    fresh = FeedbackGraph(graph)
    start = time.process_time()
    result = domination_number(fresh, costs=costs, time_limit=limit)
    return Run(time.process_time() - start, result.lower_bound, result.upper_bound)


def peer(graph: FeedbackGraph, costs: np.ndarray, limit: float) -> Run:
    return run_highs(costs, graph.to_sparse().T.tocsr(), (1.0, np.inf), limit)


def run_highs(
    costs: np.ndarray, rows: sparse.csr_array, sides: tuple[float, float], limit: float
) -> Run:
    """Minimise the cost of a 0/1 vector, with each row between the two sides."""
    size, count = costs.size, rows.shape[0]
    ones, every = np.ones(size), np.arange(size, dtype=np.int32)
    highs = highspy.Highs()
    highs.silent()
    for name, value in {"threads": 1, "mip_rel_gap": 0.0, "time_limit": limit}.items():
        highs.setOptionValue(name, value)
    highs.addVars(size, np.zeros(size), ones)
    highs.changeColsCost(size, every, costs)
    highs.changeColsIntegrality(size, every, np.ones(size, np.uint8))
    low, high = (np.full(count, side) for side in sides)
    highs.addRows(count, low, high, rows.nnz, rows.indptr, rows.indices, rows.data)
    start = time.process_time()
    highs.run()
    seconds, info = time.process_time() - start, highs.getInfo()
    return Run(seconds, info.mip_dual_bound, info.objective_function_value)


def compare(contest: Contest, selected: list[Case], whole: bool, limit: float) -> int:
    """Print a row for each graph and the mean, and return the number of disagreements."""
    print("| Graph | Nodes | Upper bound | Check | graphopt (ms) | highspy (ms) | Speed-up |")
    print("|---|--:|--:|---|--:|--:|--:|")
    wrong, ratios = 0, []
    for case in selected:
        graph, rng = case.load(), np.random.default_rng(0)
        size = len(graph)
        costs = 1.0 * rng.integers(1, 101, size) if whole else rng.uniform(0.01, 1.0, size)
        runs = mine, theirs = [side(graph, costs, limit) for side in (contest.ours, contest.peer)]
        right = max(mine.lower, theirs.lower) <= (1 + 1e-6) * min(mine.upper, theirs.upper)
        wrong += not right
        seconds = [run.seconds if run.finished else limit for run in runs]
        ratio = seconds[1] / seconds[0] if mine.finished or theirs.finished else math.nan
        ratios += [] if math.isnan(ratio) else [ratio]
        shown = [f"{1e3 * r.seconds:.1f}" if r.finished else f"gap {r.gap:.1%}" for r in runs]
        print(
            f"| {case.name} | {size:,} | {mine.upper:.6g} | {'ok' if right else 'WRONG'} "
            f"| {shown[0]} | {shown[1]} | {ratio:.2f} |",
            flush=True,
        )
    if ratios:
        mean = statistics.geometric_mean(ratios)
        print(f"\nSpeed-up on {len(ratios)}: geometric mean {mean:.2f}, least {min(ratios):.2f}")
    return wrong


def main(contest: Contest, description: str | None) -> int:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--whole", action="store_true", help="draw whole numbers")
    parser.add_argument("--limit", type=float, default=contest.limit, help="seconds for each side")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns of the names to run")
    arguments = parser.parse_args()
    selected = [
        case
        for case in cases(arguments.folder, "alpha", contest.sizes, contest.densities)
        if any(fnmatch(case.name, pattern) for pattern in arguments.only)
    ]
    cycle = FeedbackGraph(np.eye(5) + np.roll(np.eye(5), 1, axis=1))
    warm_up()
    for solver in (contest.ours, contest.peer):  # Both sides load HiGHS here.
        solver(cycle, np.linspace(1, 1.1, 5), 1.0)
    return 1 if compare(contest, selected, arguments.whole, arguments.limit) else 0


if __name__ == "__main__":
    sys.exit(main(Contest(ours, peer, (100, 200), (0.03, 0.1), limit=10.0), __doc__))
