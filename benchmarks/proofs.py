"""Proofs of alpha: their size, what writing one adds to a solve, and the time to check it.

Usage: python benchmarks/proofs.py FOLDER [--limit SECONDS] [--only TEXT]

Writing gets the limit. A graph counts as proved if writing and checking together stay within it.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
from graph_folder import Case, cases

import graphopt


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def megabytes(result: graphopt.NodeSetResult) -> float:
    with tempfile.TemporaryDirectory() as folder:
        graphopt.save_result(result, path := Path(folder, "result.json"))
        return path.stat().st_size / 1e6


def measure(case: Case, limit: float) -> bool:
    graph = case.load()
    result, writing = timed(
        lambda: graphopt.independence_number(graph, time_limit=limit, proof=True)
    )
    if result.status != "optimal":
        bounds = f"{result.lower_bound} to {result.upper_bound}"
        print(f"| {case.name} | {bounds} | | | {writing:.3g} | | |")
        return False
    _, solving = timed(lambda: graphopt.independence_number(graph))
    check, checking = timed(lambda: graphopt.verify(result, graph))
    if not check.proved or case.answer not in (None, result.value):
        raise SystemExit(f"{case.name}: {result}, {check}")
    cells = megabytes(result), solving, writing, writing / solving, checking
    print(f"| {case.name} | {result.value} | {' | '.join(f'{x:.3g}' for x in cells)} |", flush=True)
    return writing + checking <= limit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=float, default=60.0)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    graphopt.warm_up()
    print("| Graph | Alpha | Saved (MB) | Solve (s) | With a proof (s) | Slow-down | Check (s) |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    chosen = [case for case in cases(options.folder, "alpha", (), ()) if options.only in case.name]
    missed = [case.name for case in chosen if not measure(case, options.limit)]
    attachment = graphopt.FeedbackGraph(nx.barabasi_albert_graph(100_000, 3, seed=0))
    measure(Case("Attachment, 100,000", lambda: attachment), options.limit)
    print(f"\nProved: {len(chosen) - len(missed)} of {len(chosen)}. Not: {', '.join(missed)}")


if __name__ == "__main__":
    main()
