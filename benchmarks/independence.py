"""Time `independence_number` against the fastest of six peers on each graph, and check the answers.

    python benchmarks/independence.py FOLDER                # against the peers
    python benchmarks/independence.py FOLDER --alone        # graphopt alone, with 60 s a graph
    python benchmarks/independence.py FOLDER --only 'brock*' 'G(100*'
    python benchmarks/independence.py FOLDER --against OTHER/.venv/bin/python  # another graphopt

FOLDER holds graph files and an answers.csv with the columns file, directed, complement and alpha.
A NAME.g6 with a NAME.answers.csv beside it is checked line by line. Random graphs are added.

The peers come from `pip install passagemath-mcqd chszlablib ortools igraph`. Every solver has one
thread, and its time leaves out reading the graph and building its model. A peer is stopped once it
can no longer be the fastest.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
from graph_folder import Case, cases, table
from independence_peers import PEERS
from scipy import sparse

from graphopt import FeedbackGraph, NodeSetResult, independence_number, warm_up

FLOOR = 0.005  # Shorter times count as this.


class Finish(NamedTuple):
    peer: str
    alpha: int
    seconds: float


def check_collections(folder: Path) -> bool:
    """Solve every graph of each graph6 file that has answers, and say whether all match."""
    correct = True
    for answers in sorted(folder.glob("*.answers.csv")):
        path = answers.with_name(answers.name.removesuffix("answers.csv") + "g6")
        results = [independence_number(graph) for graph in nx.read_graph6(path)]
        matches = sum(
            result.lower_bound == int(row["alpha"]) == result.upper_bound
            for result, row in zip(results, table(answers), strict=True)
        )
        print(f"{path.name}: {matches} of {len(results)} answers match.")
        correct &= matches == len(results)
    return correct


class Peers:
    """The processes of the peers that are installed."""

    def __init__(self, stack: ExitStack, names: list[str], cpsat_python: str) -> None:
        self._file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "graph.npz"
        self._servers = {}
        for name in names:
            python = cpsat_python if name == "cpsat" else sys.executable
            command = [python, str(Path(__file__).with_name("independence_peers.py")), name]
            server = stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            if server.stdout and server.stdout.readline() == "ready\n":
                self._servers[name] = server
        self.absent = [name for name in names if name not in self._servers]

    def fastest(self, graph: FeedbackGraph, cutoff: float) -> Finish | None:
        matrix = graph.to_sparse()
        edges = np.column_stack(sparse.triu(matrix + matrix.T, 1).nonzero()).astype(np.int32)
        np.savez(self._file, size=len(graph), edges=edges)
        best = None
        for limit in cutoff / 50, cutoff:  # A short pass first spares the slow peers a long one.
            for name in sorted(self._servers, key=lambda name: name != "mcqd" or len(graph) > 300):
                if best is None or best.seconds > FLOOR:
                    finish = self._run(name, best.seconds if best else limit)
                    if finish and (best is None or finish.seconds < best.seconds):
                        best = finish
            if best:
                break
        return best

    def _run(self, name: str, cutoff: float) -> Finish | None:
        server = self._servers[name]
        print(cutoff, self._file, file=server.stdin, flush=True)
        reply = server.stdout.readline().split() if server.stdout else []
        return Finish(name, int(reply[0]), float(reply[1])) if reply else None


def verdict(result: NodeSetResult, answers: list[float | None]) -> str:
    known = [alpha for alpha in answers if alpha is not None]
    if not all(result.lower_bound <= alpha <= result.upper_bound for alpha in known):
        return f"WRONG: {known}"
    return "agrees" if known else "no other answer"


def compare(chosen: list[Case], peers: Peers | None, cutoff: float) -> bool:
    """Print a row for each graph, and say whether every answer agrees with ours."""
    heads = ["Graph", "Nodes", "Edges", "Alpha", "Check", "graphopt (s)"]
    heads += ["Fastest peer", "Peer (s)", "Ratio"] if peers else []
    print("|", " | ".join(heads), "|\n" + "|---" * len(heads) + "|")
    ratios, correct = {}, True
    for case in chosen:
        graph = case.load()
        start = time.perf_counter()
        result = independence_number(graph, time_limit=cutoff)
        seconds = time.perf_counter() - start
        peer = peers.fastest(graph, cutoff) if peers else None
        check = verdict(result, [case.answer, peer.alpha if peer else None])
        correct &= not check.startswith("WRONG")
        bounds = " to ".join(map(str, sorted({result.lower_bound, result.upper_bound})))
        row = [case.name, f"{len(graph):,}", f"{graph.edge_count:,}", bounds, check]
        row.append(f"{seconds:.4f}")
        if peers:
            theirs = peer.seconds if peer else cutoff
            ratios[case.name] = max(min(seconds, cutoff), FLOOR) / max(theirs, FLOOR)
            row += [peer.peer if peer else "none", f"{theirs:.4f}", f"{ratios[case.name]:.3f}"]
        print("|", " | ".join(row), "|", flush=True)
    print()
    if ratios:
        worst = max(ratios, key=ratios.__getitem__)
        mean = statistics.geometric_mean(ratios.values())
        print(
            f"graphopt's time over the fastest peer's, on {len(ratios)} graphs, with times held "
            f"between {FLOOR} and {cutoff} s: geometric mean "
            f"{mean:.3f}, worst {ratios[worst]:.2f} ({worst})."
        )
    return correct


def alone(python: str, folder: Path, only: list[str], cutoff: float) -> dict[str, list[str]]:
    """Run this script with no peer under an interpreter, and return its table's rows by graph."""
    command = [python, __file__, str(folder), "--alone", "--cutoff", str(cutoff), "--only", *only]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    rows = [line.strip("| ").split(" | ") for line in lines.splitlines() if line.startswith("| ")]
    return {row[0]: row for row in rows[1:]}


def against(python: str, folder: Path, only: list[str], cutoff: float) -> bool:
    """Compare with the graphopt that `python` imports. Say whether no set of ours is smaller."""
    ours, theirs = (alone(side, folder, only, cutoff) for side in (sys.executable, python))
    print("| Graph | Alpha | Other's | Seconds | Other's | Ratio |\n" + "|---" * 6 + "|")
    ratios, smaller = [], []
    for name in ours:
        bounds, seconds = ([side[name][column] for side in (ours, theirs)] for column in (3, 5))
        mine, other = np.clip(np.array(seconds, float), FLOOR, cutoff)
        ratios.append(mine / other)
        smaller += [name] * (int(bounds[0].split()[0]) < int(bounds[1].split()[0]))
        print("|", " | ".join([name, *bounds, *seconds, f"{ratios[-1]:.2f}"]), "|")
    mean = statistics.geometric_mean(ratios)
    print(f"\nOur time over the other's: geometric mean {mean:.3f}. Smaller sets: {smaller}.")
    return not smaller


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--alone", action="store_true", help="run no peer")
    parser.add_argument("--only", nargs="+", default=["*"], metavar="PATTERN", help="pick graphs")
    parser.add_argument("--cutoff", type=float, help="seconds for each solve (10, or 60 if alone)")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--cpsat-python", default=sys.executable, help="a Python with ortools")
    parser.add_argument("--against", metavar="PYTHON", help="compare with its graphopt, not peers")
    args = parser.parse_args()
    if args.against:
        return 0 if against(args.against, args.folder, args.only, args.cutoff or 10.0) else 1
    chosen = [
        c
        for c in cases(args.folder, "alpha", (50, 100, 200), (0.1, 0.3, 0.5))
        if any(fnmatch(c.name, p) for p in args.only)
    ]
    warm_up()
    with ExitStack() as stack:
        peers = None if args.alone else Peers(stack, args.peers, args.cpsat_python)
        correct = compare(chosen, peers, args.cutoff or (60.0 if args.alone else 10.0))
    if peers and peers.absent:
        print(f"Absent peers: {', '.join(peers.absent)}.")
    return 0 if check_collections(args.folder) and correct else 1


if __name__ == "__main__":
    sys.exit(main())
