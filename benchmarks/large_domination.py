"""Time the domination LP on large graphs beside four peers, and the sets of a five-second search.

    python benchmarks/large_domination.py [--limit 15] [--only 'random*'] [--sets FILE ...]

graphopt's time is one whole call to a proved gap of 1e-6, on one thread. A *product* is the time of
one SciPy CSR product with the graph. The peers are HiGHS's simplex, interior point and PDLP, and
OR-Tools' PDLP if it is installed. Each gets what graphopt's reductions leave, a process of its own,
and a tolerance of 1e-6 by its own measure. A peer is cut off at --limit, at 20 times graphopt's
time or at the best peer's time, and then counts as that limit. The grid stays out of the means.
"""

import argparse
import importlib.util
import math
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import numpy as np
from scale import attachment
from scipy import sparse, spatial

import graphopt
from graphopt.core.deadline import Deadline
from graphopt.domination.problem import pose
from graphopt.domination.reductions import reduce


def undirected(pairs: np.ndarray, size: int) -> sparse.csr_array:
    matrix = sparse.coo_array((np.ones(len(pairs), np.bool_), pairs.T), shape=(size, size))
    return sparse.csr_array(matrix + matrix.T)


def random(size: int) -> sparse.csr_array:
    """A mean degree of 6."""
    return undirected(np.random.default_rng(0).integers(size, size=(3 * size, 2)), size)


def geometric(size: int) -> sparse.csr_array:
    """A mean degree of 10."""
    tree = spatial.KDTree(np.random.default_rng(0).random((size, 2)))
    return undirected(tree.query_pairs(math.sqrt(10 / math.pi / size), output_type="ndarray"), size)


def grid(size: int) -> sparse.csr_array:
    nodes = np.arange(size).reshape(math.isqrt(size), -1)
    pairs = [np.column_stack([x[:-1].ravel(), x[1:].ravel()]) for x in (nodes, nodes.T)]
    return undirected(np.concatenate(pairs), size)


CASES = [
    *((attachment, size) for size in (5_000, 20_000, 100_000)),
    *((random, size) for size in (5_000, 50_000)),
    *((geometric, size) for size in (20_000, 100_000)),
    (grid, 10_000),
]


def highs(solver: str, rows: sparse.csr_array) -> Callable[[], float]:
    import highspy

    count, size = rows.shape
    model = highspy.Highs()
    model.silent()
    options = {"threads": 1, "solver": solver, "run_crossover": "off"}
    options |= {"ipm_optimality_tolerance": 1e-6, "pdlp_optimality_tolerance": 1e-6}
    for name, value in options.items():
        model.setOptionValue(name, value)
    model.addVars(size, np.zeros(size), np.full(size, np.inf))
    model.changeColsCost(size, np.arange(size, dtype=np.int32), np.ones(size))
    sides = np.ones(count), np.full(count, np.inf)
    model.addRows(count, *sides, rows.nnz, rows.indptr, rows.indices, rows.data)

    def run() -> float:
        model.run()
        return model.getObjectiveValue()

    return run


def or_tools(rows: sparse.csr_array) -> Callable[[], float]:
    from ortools.pdlp import solvers_pb2
    from ortools.pdlp.python import pdlp

    count, size = rows.shape
    lp, settings = pdlp.QuadraticProgram(), solvers_pb2.PrimalDualHybridGradientParams()
    lp.objective_vector, lp.constraint_matrix = np.ones(size), sparse.csc_matrix(rows)
    lp.constraint_lower_bounds, lp.constraint_upper_bounds = np.ones(count), np.full(count, np.inf)
    lp.variable_lower_bounds, lp.variable_upper_bounds = np.zeros(size), np.full(size, np.inf)
    criteria = settings.termination_criteria.simple_optimality_criteria
    criteria.eps_optimal_relative = criteria.eps_optimal_absolute = 1e-6
    return lambda: pdlp.primal_dual_hybrid_gradient(lp, settings).primal_solution.sum()


PEERS = {f"HiGHS {name}": partial(highs, name) for name in ("pdlp", "ipm", "simplex")}
if importlib.util.find_spec("ortools"):
    PEERS = {"OR-Tools PDLP": or_tools} | PEERS


def serve(name: str, rows: sparse.csr_array, pipe) -> None:
    run = PEERS[name](rows)
    pipe.send("loaded")
    start = time.perf_counter()
    value = run()
    pipe.send((time.perf_counter() - start, value))


def time_peer(name: str, rows: sparse.csr_array, optimum: float, limit: float) -> float:
    """Return the peer's seconds, or infinity if it is cut off or far from the optimum."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(name, rows, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        seconds, value = ours.recv() if ours.poll(limit) else (math.inf, optimum)
    finally:
        process.kill()
        process.join()
    return seconds if math.isclose(value, optimum, rel_tol=1e-4) else math.inf


def fastest_peer(graph: graphopt.FeedbackGraph, optimum: float, limit: float) -> tuple[float, str]:
    actions, nodes, fixed = reduce(pose(graph, None, None), Deadline(None))
    rows = sparse.csr_array(graph.to_sparse()[actions][:, nodes].T)
    best = limit, "all cut off"
    for name in PEERS:
        best = min(best, (time_peer(name, rows, optimum - fixed.cover.sum(), best[0]), name))
    return best


def product_seconds(graph: graphopt.FeedbackGraph) -> float:
    matrix, x, times = graph.to_sparse(), np.ones(len(graph)), []
    for _ in range(30):
        start = time.perf_counter()
        matrix @ x
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(patterns: list[str], limit: float) -> int:
    """Print a row for each graph and the means, and return how many stayed open."""
    print(f"Peers: {', '.join(PEERS)}\n")
    print("| Graph | Status | Time (s) | Products | Fastest peer | Its time (s) | Speed-up |")
    print("|---|---|--:|--:|---|--:|--:|")
    still_open, products, ratios = 0, [], []
    for family, size in CASES:
        name = f"{family.__name__} {size:,}"
        if not any(fnmatch(name, pattern) for pattern in patterns):
            continue
        graph = graphopt.FeedbackGraph(family(size), add_self_loops=True)
        start = time.perf_counter()
        result = graphopt.fractional_domination(graph)
        seconds = time.perf_counter() - start
        count = seconds / product_seconds(graph)
        theirs, peer = fastest_peer(graph, result.value, min(limit, 20 * seconds))
        print(
            f"| {name} | {result.status} | {seconds:.2f} | {count:,.0f} | {peer} | {theirs:.2f} "
            f"| {theirs / seconds:.1f} |",
            flush=True,
        )
        still_open += result.status != "optimal"
        if family is not grid:
            ratios.append(theirs / seconds)
        if size >= 50_000:
            products.append(count)
    for title, figures in {"speed-up": ratios, "products from 50,000 nodes": products}.items():
        if figures:
            print(f"\nGeometric mean of the {title}: {statistics.geometric_mean(figures):,.1f}")
    return still_open


def search(paths: list[Path]) -> None:
    print("\n| Graph | Nodes | Lower bound | Set after 5 s |\n|---|--:|--:|--:|")
    for path in paths:
        graph = graphopt.read_graph(path)
        result = graphopt.domination_number(graph, time_limit=5)
        print(
            f"| {path.name} | {len(graph):,} | {result.lower_bound} | {result.value} |", flush=True
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--limit", type=float, default=15.0, help="the most seconds for a peer")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns of the names to run")
    parser.add_argument("--sets", nargs="+", type=Path, help="graph files to find sets in")
    arguments = parser.parse_args()
    graphopt.warm_up()
    still_open = compare(arguments.only, arguments.limit)
    if arguments.sets:
        search(arguments.sets)
    return 1 if still_open else 0


if __name__ == "__main__":
    sys.exit(main())
