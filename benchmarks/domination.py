"""Time `fractional_domination` against plain highspy, and check its answers.

    python benchmarks/domination.py FOLDER
    python benchmarks/domination.py FOLDER --only 'karate*' 'G(50*'

FOLDER holds graph files and an answers.csv with the columns file, directed, complement and
fractional_domination. A NAME.g6 with a NAME.answers.csv beside it is checked line by line. Random
graphs with 50 and 100 nodes are added.

Each side has one thread and gets its best of a few runs. graphopt's time is one whole call, bounds
included, on a new FeedbackGraph that remembers nothing. highspy's is `run` alone, with its default
options, on a model that is already loaded.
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
from graph_folder import Case, cases, table

from graphopt import FeedbackGraph, Status, fractional_domination, warm_up
from graphopt.formats import read_graphs

LARGE = 4000
SECONDS_OF_REPEATS = 0.2


class Run(NamedTuple):
    seconds: float
    value: float


def ours(graph: FeedbackGraph) -> Run:
    fresh = FeedbackGraph(graph)
    start = time.perf_counter()
    result = fractional_domination(fresh)
    seconds = time.perf_counter() - start
    return Run(seconds, result.value if result.status is Status.OPTIMAL else math.nan)


def peer(graph: FeedbackGraph) -> Run:
    size, cover = len(graph), graph.to_sparse().tocsc()
    ones, infinite = np.ones(size), np.full(size, np.inf)
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("threads", 1)
    highs.addVars(size, np.zeros(size), infinite)
    highs.changeColsCost(size, np.arange(size, dtype=np.int32), ones)
    highs.addRows(size, ones, infinite, cover.nnz, cover.indptr, cover.indices, cover.data)
    start = time.perf_counter()
    highs.run()
    return Run(time.perf_counter() - start, highs.getObjectiveValue())


def best_of(solver: Callable[[FeedbackGraph], Run], graph: FeedbackGraph) -> Run:
    runs = [solver(graph)]
    while len(runs) < 20 and sum(run.seconds for run in runs) < SECONDS_OF_REPEATS:
        runs.append(solver(graph))
    return min(runs)


def agree(value: float, answer: float) -> bool:
    return math.isclose(value, answer, rel_tol=1e-6, abs_tol=1e-6)


def compare(selected: list[Case]) -> int:
    """Print a row for each graph and the means, and return the number of wrong answers."""
    print("| Graph | Nodes | Value | Check | graphopt (ms) | highspy (ms) | Speed-up |")
    print("|---|--:|--:|---|--:|--:|--:|")
    wrong = 0
    groups: dict[str, list[float]] = {}
    for case in selected:
        graph = case.load()
        mine, theirs = best_of(ours, graph), best_of(peer, graph)
        right = agree(mine.value, theirs.value) and agree(mine.value, case.answer or theirs.value)
        wrong += not right
        ratio = theirs.seconds / mine.seconds
        print(
            f"| {case.name} | {len(graph):,} | {mine.value:.6f} | {'ok' if right else 'WRONG'} "
            f"| {1e3 * mine.seconds:.2f} | {1e3 * theirs.seconds:.2f} | {ratio:.2f} |",
            flush=True,
        )
        group = f"{LARGE:,} nodes or more" if len(graph) >= LARGE else f"Under {LARGE:,} nodes"
        group = f"Random, K = {len(graph)}" if case.name.startswith("G(") else group
        groups.setdefault(group, []).append(ratio)
    print("\n| Graphs | Count | Geometric mean speed-up | Least |\n|---|--:|--:|--:|")
    for group, ratios in groups.items():
        mean = statistics.geometric_mean(ratios)
        print(f"| {group} | {len(ratios)} | {mean:.2f} | {min(ratios):.2f} |")
    return wrong


def check_collection(path: Path) -> int:
    """Check every graph of a graph6 file, and return the number of wrong answers."""
    answers = table(path.with_suffix(".answers.csv"))
    wrong = sum(
        not agree(ours(graph).value, float(row["fractional_domination"]))
        for graph, row in zip(read_graphs(path), answers, strict=True)
    )
    print(f"\n{path.name}: {len(answers) - wrong} of {len(answers)} answers match.")
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns of the names to run")
    arguments = parser.parse_args()

    def wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in arguments.only)

    warm_up()
    wrong = compare(
        [
            case
            for case in cases(
                arguments.folder, "fractional_domination", (50, 100), (0.03, 0.1, 0.3, 0.5)
            )
            if wanted(case.name)
        ]
    )
    for path in sorted(arguments.folder.glob("*.g6")):
        if wanted(path.name) and path.with_suffix(".answers.csv").exists():
            wrong += check_collection(path)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
