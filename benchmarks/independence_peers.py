"""The peers of benchmarks/independence.py, each served by a process of its own.

    python independence_peers.py PEER

The process answers `ready` or `absent`. Then it takes lines of `CUTOFF FILE.npz`, and answers each
with `ALPHA SECONDS`, or with an empty line if the peer proved nothing in time. It imports NumPy and
the peer alone, so that it can run in another environment. It needs `fork`.
"""

import os
import signal
import sys
import time
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Clique solvers need the complement, which is too dense to build beyond this size.
COMPLEMENT_SIZE = 2000

Edges = NDArray[np.int32]  # One row (u, v) for each edge, with u < v.
Solve = Callable[[], int]


def complement(size: int, edges: Edges) -> NDArray[np.bool_]:
    if size > COMPLEMENT_SIZE:
        raise MemoryError
    matrix = ~np.eye(size, dtype=np.bool_)
    matrix[edges[:, 0], edges[:, 1]] = matrix[edges[:, 1], edges[:, 0]] = False
    return matrix


def mcqd(module: Any, size: int, edges: Edges) -> Solve:
    later = [row.nonzero()[0].tolist() for row in np.triu(complement(size, edges))]

    class SageGraph(SimpleNamespace):
        """The part of Sage's interface that the wrapper uses."""

        def __iter__(self) -> Any:
            return iter(range(size))

    graph = SageGraph(
        order=lambda: size, vertices=lambda sort: list(range(size)), neighbors=later.__getitem__
    )
    return lambda: len(module.mcqd(graph))


def kamis(module: Any, size: int, edges: Edges) -> Solve:
    both = np.unique(np.concatenate([edges, edges[:, ::-1]]), axis=0)
    graph = module.Graph.from_csr(np.searchsorted(both[:, 0], np.arange(size + 1)), both[:, 1])
    # KaMIS does not say when it ran out of time, so its own limit must never be the one to end it.
    return lambda: int(module.IndependenceProblems.branch_reduce(graph, time_limit=1e6).size)


def highs(module: Any, size: int, edges: Edges) -> Solve:
    solver, count = module.Highs(), len(edges)
    for name, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(name, value)
    nodes, ones = np.arange(size, dtype=np.int32), np.ones(size)
    solver.addVars(size, 0 * ones, ones)
    solver.changeColsCost(size, nodes, -ones)
    solver.changeColsIntegrality(size, nodes, ones.astype(np.uint8))
    starts = np.arange(0, 2 * count, 2, dtype=np.int32)
    limits = np.full(count, -np.inf), np.ones(count)
    solver.addRows(count, *limits, 2 * count, starts, edges.ravel(), np.ones(2 * count))

    def solve() -> int:
        solver.run()
        return round(-float(solver.getInfo().objective_function_value))

    return solve


def cpsat(module: Any, size: int, edges: Edges) -> Solve:
    model, solver = module.CpModel(), module.CpSolver()
    chosen = [model.new_bool_var("") for _ in range(size)]
    for u, v in edges.tolist():
        model.add_at_most_one(chosen[u], chosen[v])
    model.maximize(module.LinearExpr.sum(chosen))
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2

    def solve() -> int:
        solver.solve(model)
        return round(float(solver.objective_value))

    return solve


def igraph(module: Any, size: int, edges: Edges) -> Solve:
    graph = module.Graph(n=size, edges=edges.tolist())
    return lambda: int(graph.independence_number())


def networkx(module: Any, size: int, edges: Edges) -> Solve:
    graph = module.from_numpy_array(complement(size, edges), edge_attr=None)
    return lambda: int(module.max_weight_clique(graph, weight=None)[1])


class Peer(NamedTuple):
    module: str
    prepare: Callable[[Any, int, Edges], Solve]


PEERS = {
    "kamis": Peer("chszlablib", kamis),
    "mcqd": Peer("sage.graphs.mcqd", mcqd),
    "cpsat": Peer("ortools.sat.python.cp_model", cpsat),
    "highs": Peer("highspy", highs),
    "igraph": Peer("igraph", igraph),
    "networkx": Peer("networkx", networkx),
}


def timed(solve: Solve, cutoff: float) -> str:
    """Time the solve alone. At the cut-off the alarm kills this process."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, cutoff)
    start = time.perf_counter()
    alpha = solve()
    seconds = time.perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    return f"{alpha} {seconds}"


def serve(peer: Peer) -> None:
    replies = os.dup(sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Some peers print.
    try:
        module = import_module(peer.module)
    except ImportError:
        os.write(replies, b"absent\n")
        return
    os.write(replies, b"ready\n")
    for request in sys.stdin:
        cutoff, path = request.rstrip("\n").split(maxsplit=1)
        if (child := os.fork()) == 0:
            try:
                # A peer's first call may load code, which is no part of its solve.
                peer.prepare(module, 3, np.array([[0, 1]], np.int32))()
                with np.load(path) as graph:
                    solve = peer.prepare(module, int(graph["size"]), graph["edges"])
                os.write(replies, timed(solve, float(cutoff)).encode())
            except (MemoryError, RecursionError):
                pass
            os._exit(0)
        os.waitpid(child, 0)
        os.write(replies, b"\n")


if __name__ == "__main__":
    serve(PEERS[sys.argv[1]])
