"""Show how time and memory grow on preferential-attachment graphs, with three edges a node.

    python benchmarks/scale.py [--sizes 100000 300000 1000000] [--time-limit 60]

Each solve has a process of its own. Its peak memory includes Python, the libraries and the graph.
"""

import argparse
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy import sparse

import graphopt

SOLVERS = ("independence_number", "fractional_domination")
EDGES_PER_NODE = 3


def attachment(size: int) -> sparse.csr_array:
    """Draw a graph of Barabasi and Albert's model, which networkx would need gigabytes to build."""
    rng = random.Random(0)
    ends = [end for leaf in range(1, EDGES_PER_NODE + 1) for end in (0, leaf)]
    for node in range(EDGES_PER_NODE + 1, size):
        targets: set[int] = set()
        while len(targets) < EDGES_PER_NODE:
            targets.add(rng.choice(ends))  # A node stands in `ends` once for each of its edges.
        ends += [end for target in targets for end in (node, target)]
    tails, heads = np.array(ends, np.int32).reshape(-1, 2).T
    matrix = sparse.coo_array((np.ones(tails.size, np.bool_), (tails, heads)), shape=(size, size))
    return sparse.csr_array(matrix + matrix.T)


def write_graph(size: int, path: Path) -> None:
    sparse.save_npz(path, attachment(size), compressed=False)


def solve(solver: str, path: Path, time_limit: float) -> str:
    graph = graphopt.FeedbackGraph(cast(Any, sparse.load_npz(path)), add_self_loops=True)
    graphopt.warm_up()
    start = time.perf_counter()
    result = getattr(graphopt, solver)(graph, time_limit=time_limit)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    mebibytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    lower, upper = result.lower_bound, result.upper_bound
    return (
        f"| `{solver}` | {len(graph):,} | {seconds:.2f} | {mebibytes:,.0f} | {lower:,.10g} "
        f"| {upper:,.10g} | {upper / lower - 1:.1e} | {result.status} |"
    )


def in_fresh_process(job: Callable[..., Any], *arguments: object) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *arguments).result()


def compile_kernels() -> None:
    graphopt.warm_up()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 300_000, 1_000_000])
    parser.add_argument("--time-limit", type=float, default=60.0)
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    args = parser.parse_args()
    in_fresh_process(compile_kernels)  # The compiler's memory is no part of a solve's.
    print("| Solver | Nodes | Time (s) | Peak (MiB) | Lower | Upper | Gap | Status |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        for size in args.sizes:
            in_fresh_process(write_graph, size, path)
            for solver in args.solvers:
                print(in_fresh_process(solve, solver, path, args.time_limit), flush=True)


if __name__ == "__main__":
    main()
