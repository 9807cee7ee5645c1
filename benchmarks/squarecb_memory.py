"""Run SquareCB.G through `compare` on a real network, and show a worker's peak memory and the time.

    python benchmarks/squarecb_memory.py GRAPH [--rounds 200] [--tol TOL] [--oracle finite]

The rewards are those of the `paper` environment with its defaults, an action for each node. Peak
memory includes Python, the libraries and the graph, and is read from /proc, so this needs Linux.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import graphbandit
import graphopt


def peak_mib(pid: int | None) -> float:
    """Return the most memory that a running process has held."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph", type=Path)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--tol", type=float, help="by default the policy's own")
    parser.add_argument("--oracle", default="finite", choices=["finite", "ridge"])
    options = parser.parse_args()

    graph = graphopt.read_graph(options.graph)
    scenario = {
        "environment": {"kind": "paper", "actions": len(graph)},
        "graph": {"kind": "file", "path": options.graph},
    }
    policy = {"kind": "squarecb-g", "oracle": options.oracle}
    if options.tol is not None:
        policy["tol"] = options.tol
    experiment = {"horizon": options.rounds, "scenario": [scenario], "policy": [policy]}
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as out:
        # With one job there would be no worker. The second stays idle.
        results = graphbandit.compare(experiment, out, repeats=1, jobs=2)
    seconds = time.perf_counter() - began
    if results.failures:
        sys.exit(results.failures[0]["error"])

    worker = max(peak_mib(child.pid) for child in multiprocessing.active_children())
    parent, each = peak_mib(os.getpid()), results.timing[0]["seconds_per_decision"]
    print(f"{options.graph.name}: {len(graph):,} actions, {graph.edge_count:,} edges")
    print(f"{options.rounds} rounds, regret {results.summary[0]['regret_mean']:.1f}")
    print(f"time: {seconds:.1f} s in all, {each:.3f} s a round in the policy")
    print(f"peak memory: {worker:.0f} MiB in the worker, {parent:.0f} MiB in its parent")


if __name__ == "__main__":
    main()
