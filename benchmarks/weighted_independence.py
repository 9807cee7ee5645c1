"""Time `independence_number` with weights against networkx and plain highspy, and check it.

    python benchmarks/weighted_independence.py FOLDER
    python benchmarks/weighted_independence.py FOLDER --limit 10 --only 'karate*'

FOLDER is as for independence.py. There are three tables, all in CPU seconds.

Dense: DIMACS clique graphs from anywhere under FOLDER, where node i, counting from 1, weighs
i mod 200 + 1. `networkx.max_weight_clique` is cut off at 20 times graphopt's time, or the limit.

Geometric: random graphs of mean degree ten, beside the KaMIS group's cyclic struction, from
`pip install chszlablib`. KaMIS's branch and reduce in that package is hundreds of times slower.

The folder's graphs, with weights from 1 to 200, against highspy with one row for each edge. A side
that does not finish counts as the limit, and graphs that neither finishes stay out of the mean.
"""

import argparse
import math
import signal
import statistics
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import highspy
import networkx as nx
import numpy as np
from graph_folder import cases
from scipy import sparse
from scipy.spatial import KDTree

from graphopt import FeedbackGraph, independence_number, read_graph, verify, warm_up

DENSE = {"brock200_1": 2821, "p_hat300-3": 3774, "p_hat500-2": 3920, "sanr200_0.9": 5126}


def ours(graph: FeedbackGraph, weights: np.ndarray, limit: float) -> tuple[float, float, float]:
    """Return the seconds of one call, and its bounds."""
    fresh, named = FeedbackGraph(graph), dict(zip(graph.labels, weights.tolist(), strict=True))
    given = weights if graph.labels == tuple(range(len(graph))) else named
    start = time.process_time()
    result = independence_number(fresh, weights=given, time_limit=limit)
    seconds = time.process_time() - start
    assert verify(result, graph, weights=given).valid
    return seconds, result.lower_bound, result.upper_bound


def edges(graph: FeedbackGraph) -> np.ndarray:
    matrix = graph.to_sparse()
    return np.column_stack(sparse.triu(matrix + matrix.T, 1).nonzero())


def by_networkx(
    graph: FeedbackGraph, weights: np.ndarray, limit: float
) -> tuple[float, int | None]:
    """Return the seconds and the heaviest clique's weight, or None if it was cut off."""

    def cut_off(*_: object) -> None:
        raise TimeoutError

    source = nx.Graph()
    source.add_nodes_from((v, {"weight": w}) for v, w in enumerate(weights.tolist()))
    source.add_edges_from(edges(graph).tolist())
    signal.signal(signal.SIGPROF, cut_off)
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, limit)
    try:
        weight = nx.max_weight_clique(source)[1]
    except TimeoutError:
        weight = None
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start, weight


def by_highspy(graph: FeedbackGraph, weights: np.ndarray, limit: float) -> tuple[float, ...]:
    """Return the seconds of `run` alone, and its bounds."""
    ends, size = edges(graph).ravel().astype(np.int32), len(graph)
    count, every = ends.size // 2, np.arange(size, dtype=np.int32)
    highs = highspy.Highs()
    highs.silent()
    for name, value in {"threads": 1, "mip_rel_gap": 0.0, "time_limit": limit}.items():
        highs.setOptionValue(name, value)
    highs.addVars(size, np.zeros(size), np.ones(size))
    highs.changeColsCost(size, every, -1.0 * weights)
    highs.changeColsIntegrality(size, every, np.ones(size, np.uint8))
    starts, ones = np.arange(0, ends.size, 2, dtype=np.int32), np.ones(ends.size)
    highs.addRows(count, np.full(count, -np.inf), np.ones(count), ends.size, starts, ends, ones)
    start = time.process_time()
    highs.run()
    seconds, info = time.process_time() - start, highs.getInfo()
    return seconds, -info.objective_function_value, -info.mip_dual_bound


def by_kamis(matrix: sparse.csr_array, weights: np.ndarray) -> tuple[float, int | None]:
    """Return the seconds of its reductions with struction, and the weight if they leave nothing."""
    from chszlablib import Graph, LearnAndReduceKernel

    graph = Graph.from_csr(matrix.indptr, matrix.indices, node_weights=weights)
    reducer = LearnAndReduceKernel(graph, config="cyclic_fast", gnn_filter="never")
    start = time.process_time()
    reducer.kernelize()
    return time.process_time() - start, None if reducer.kernel_nodes else reducer.offset_weight


def dense_row(path: Path, limit: float) -> bool:
    graph, optimum = read_graph(path), DENSE[path.stem]
    weights = np.arange(1, len(graph) + 1) % 200 + 1
    seconds, lower, upper = ours(graph.complement(), weights, 60.0)
    theirs, weight = by_networkx(graph, weights, max(20 * seconds, limit))
    right, over = lower == upper == optimum and weight in (None, optimum), "" if weight else ">"
    print(
        f"| {path.stem} | {upper:.0f} | {'ok' if right else 'WRONG'} | {seconds:.3f} "
        f"| {over}{theirs:.1f} | {over}{theirs / seconds:.0f} |",
        flush=True,
    )
    return right


def geometric_row(size: int) -> bool:
    rng = np.random.default_rng(0)
    pairs = KDTree(rng.random((size, 2))).query_pairs(
        (10 / np.pi / size) ** 0.5, output_type="ndarray"
    )
    matrix = sparse.csr_array((np.ones(len(pairs)), pairs.T), shape=(size, size))
    matrix, weights = matrix + matrix.T, rng.integers(1, 201, size)
    seconds, lower, upper = ours(FeedbackGraph(matrix, add_self_loops=True), weights, 60.0)
    theirs, weight = by_kamis(matrix, weights)
    check = "ok" if lower == upper == weight else "WRONG"
    print(f"| {size:,} | {upper:.0f} | {check} | {seconds:.3f} | {theirs:.3f} |", flush=True)
    return check == "ok"


def folder_row(name: str, graph: FeedbackGraph, limit: float) -> tuple[bool, float]:
    """Print a row. Return whether the sides agree, and the speed-up if either finished."""
    weights = np.random.default_rng(0).integers(1, 201, len(graph))
    runs = [side(graph, weights, limit) for side in (ours, by_highspy)]
    right = max(run[1] for run in runs) <= min(run[2] for run in runs) + 0.5
    done = [upper - lower < 0.5 for _, lower, upper in runs]
    seconds = [run[0] if finished else limit for run, finished in zip(runs, done, strict=True)]
    ratio = seconds[1] / seconds[0] if any(done) else math.nan
    shown = [
        f"{spent:.4f}" if upper - lower < 0.5 else f"gap {1 - max(lower, 0) / upper:.1%}"
        for spent, lower, upper in runs
    ]
    print(
        f"| {name} | {len(graph):,} | {runs[0][2]:.0f} | {'ok' if right else 'WRONG'} "
        f"| {shown[0]} | {shown[1]} | {ratio:.1f} |",
        flush=True,
    )
    return right, ratio


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=float, default=2.0, help="seconds for each side")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns of the names to run")
    args = parser.parse_args()

    def wanted(name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in args.only)

    warm_up()
    print("| Graph | Optimum | Check | graphopt | networkx | Speed-up |\n|---|--:|---|--:|--:|--:|")
    paths = [path for name in DENSE for path in args.folder.rglob(f"{name}.clq")]
    checks = [dense_row(path, args.limit) for path in paths if wanted(path.name)]
    print("\n| Geometric | Optimum | Check | graphopt | KaMIS |\n|--:|--:|---|--:|--:|")
    checks += [geometric_row(size) for size in (20_000, 200_000) if wanted(f"geometric {size}")]
    print("\n| Graph | Nodes | Upper bound | Check | graphopt | highspy | Speed-up |")
    print("|---|--:|--:|---|--:|--:|--:|")
    selected = cases(args.folder, "alpha", (50, 100, 200), (0.1, 0.3, 0.5))
    rows = [folder_row(c.name, c.load(), args.limit) for c in selected if wanted(c.name)]
    if ratios := [ratio for _, ratio in rows if not math.isnan(ratio)]:
        mean = statistics.geometric_mean(ratios)
        print(f"\nSpeed-up on {len(ratios)}: geometric mean {mean:.1f}, least {min(ratios):.2f}")
    return 0 if all(checks) and all(right for right, _ in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
