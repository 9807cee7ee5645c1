"""Time `read_graph` against `networkx.read_edgelist` on random edge lists.

Run as ``python benchmarks/reading.py [--edges N]``. Each reading has a fresh process, so that its
peak memory is its own. Imports are not timed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np

from graphopt import read_graph

EDGES_PER_NODE = 10


class Case(NamedTuple):
    name: str
    share: float  # Of the number of edges asked for.
    prefix: str
    separator: str


class Reading(NamedTuple):
    seconds: float
    mebibytes: float
    nodes: int
    edges: int


CASES = (
    Case("integers, tabs", 0.1, "", "\t"),
    Case("integers, tabs", 1, "", "\t"),
    Case("names, commas", 1, "user", ","),
)


def write(path: Path, case: Case, edges: int) -> None:
    """Write random pairs in random order, which is the worst order for both readers."""
    rng = np.random.default_rng(0)
    nodes = max(edges // EDGES_PER_NODE, 2)
    with path.open("w") as file:
        file.write("# A random graph\n")
        for done in range(0, edges, 100_000):
            tails = rng.integers(nodes, size=min(100_000, edges - done))
            heads = (tails + rng.integers(1, nodes, size=tails.size)) % nodes
            pairs = np.sort(np.column_stack([tails, heads])).tolist()
            file.writelines(f"{case.prefix}{u}{case.separator}{case.prefix}{v}\n" for u, v in pairs)


def read(reader: str, path: Path, case: Case) -> Reading:
    start = time.perf_counter()
    if reader == "graphopt":
        graph = read_graph(path)
        seconds = time.perf_counter() - start
        size = len(graph), graph.edge_count
    else:
        peer = nx.read_edgelist(
            path, delimiter=case.separator, nodetype=str if case.prefix else int
        )
        seconds = time.perf_counter() - start
        size = len(peer), peer.number_of_edges()
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Reading(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, *size)


def in_fresh_process(reader: str, path: Path, case: Case) -> Reading:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(read, reader, path, case).result()


def compare(path: Path, case: Case, edges: int) -> str:
    write(path, case, edges)
    ours, theirs = (in_fresh_process(reader, path, case) for reader in ("graphopt", "networkx"))
    if (ours.nodes, ours.edges) != (theirs.nodes, theirs.edges):
        raise SystemExit(f"the readers disagree: {ours} and {theirs}")
    return (
        f"| {case.name} | {edges:,} | {path.stat().st_size / 2**20:.0f} | {ours.seconds:.2f} "
        f"| {theirs.seconds:.2f} | {theirs.seconds / ours.seconds:.1f} "
        f"| {ours.mebibytes:.0f} | {theirs.mebibytes:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=5_000_000)
    edges = parser.parse_args().edges
    print(
        "| Edge list | Edges | File (MiB) | graphopt (s) | networkx (s) | Times as fast "
        "| graphopt peak (MiB) | networkx peak (MiB) |"
    )
    print("|---|" + "---:|" * 7)
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            print(compare(Path(folder, "edges.txt"), case, int(edges * case.share)), flush=True)


if __name__ == "__main__":
    main()
