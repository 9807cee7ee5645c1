"""Time `minimize_dec` on large networks, with uniform losses and one thread.

    python benchmarks/networks.py GRAPHS [products] [million] [clarabel] [growth] [stall]
        [--plot FILE]

GRAPHS is a folder with the three real networks named below. With no part named, all run, in about
six minutes. A product is the time of one SciPy CSR product of the graph with a vector.
"""

import argparse
import random
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from time import perf_counter

import igraph
import networkx as nx
import numpy as np
from dec import Instance, cone_model, duration, mean, seconds, show, solver_only
from scipy import sparse
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from graphopt import DecResult, FeedbackGraph, minimize_dec, read_graph
from graphopt.compiled.jit import always_compile

GAMMAS = (1e2, 1e4, 1e6)
ENRON, FACEBOOK, LASTFM = "Email-Enron.txt", "facebook_combined.txt", "lastfm_asia_edges.csv"


def from_pairs(size: int, pairs: object) -> FeedbackGraph:
    tails, heads = np.asarray(pairs).T
    matrix = sparse.coo_array((np.ones(tails.size, bool), (tails, heads)), shape=(size, size))
    return FeedbackGraph(matrix + matrix.T, add_self_loops=True)


@cache
def attachment(size: int) -> FeedbackGraph:
    """Preferential attachment, with three edges for each new node."""
    random.seed(0)
    return from_pairs(size, igraph.Graph.Barabasi(size, 3).get_edgelist())


def geometric(size: int) -> FeedbackGraph:
    """Points in a square, each joined to about ten of the nearest."""
    points = np.random.default_rng(0).random((size, 2))
    radius = (10 / np.pi / size) ** 0.5
    return from_pairs(size, KDTree(points).query_pairs(radius, output_type="ndarray"))


def losses(graph: FeedbackGraph) -> np.ndarray:
    return np.random.default_rng(0).random(len(graph))


def timed(graph: FeedbackGraph, gamma: float, **options: object) -> tuple[float, DecResult]:
    values, began = losses(graph), perf_counter()
    result = minimize_dec(graph, losses=values, gamma=gamma, check=False, **options)
    return perf_counter() - began, result


def median_time(graph: FeedbackGraph, gamma: float, **options: object) -> float:
    """The median of three solves, or infinity if the answer is not certified."""
    runs = [timed(graph, gamma, time_limit=60, **options) for _ in range(3)]
    return np.median([took if result.status == "optimal" else np.inf for took, result in runs])


def products(folder: Path) -> Iterator[tuple[str, ...]]:
    yield "graph", "K", "tol", *(f"gamma = {gamma:g}" for gamma in GAMMAS), "products, in the mean"
    enron = read_graph(folder / ENRON, add_self_loops=True)
    for name, graph, tol in [
        ("Email-Enron", enron, 1e-3),
        ("Email-Enron", enron, 1e-6),
        ("preferential attachment", attachment(100_000), 1e-2),
        ("clustered", FeedbackGraph(nx.powerlaw_cluster_graph(30_000, 4, 0.5, seed=0)), 1e-2),
        ("geometric", geometric(30_000), 1e-2),
        ("geometric", geometric(30_000), 1e-6),
        ("square grid", FeedbackGraph(nx.grid_2d_graph(200, 200)), 1e-6),
    ]:
        product, times, counts = partial(graph.to_sparse().dot, losses(graph)), [], []
        for gamma in GAMMAS:
            times.append(median_time(graph, gamma, tol=tol))
            counts.append(times[-1] / np.median([seconds(product) for _ in range(51)]))
        yield name, f"{len(graph):,}", f"{tol:g}", *map(duration, times), f"{mean(counts):,.0f}"


def _alone(path: Path, gamma: float) -> tuple[float, float, float]:
    always_compile()
    graph = FeedbackGraph(sparse.load_npz(path))
    with threadpool_limits(1):
        timed(graph.subgraph(range(2000)), 1.0, tol=1e-2)
        took, result = timed(graph, gamma, tol=0.05, time_limit=60)
    status = Path("/proc/self/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    return took, 1 - result.lower_bound / result.upper_bound, peak


def million(_: Path) -> Iterator[tuple[str, ...]]:
    yield "gamma", "time", "gap", "peak memory of the process"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.npz")
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            sparse.save_npz(path, attachment(1_000_000).to_sparse(), compressed=False)
            for gamma in GAMMAS:
                took, gap, peak = pool.submit(_alone, path, gamma).result()
                yield f"{gamma:g}", f"{took:.1f} s", f"{gap:.1%}", f"{peak:,.0f} MiB"


def clarabel_time(graph: FeedbackGraph) -> float:
    model = cone_model(Instance(graph.to_sparse(), graph, losses(graph), 1e4))
    return solver_only([model], "clarabel")()[0]


def clarabel(folder: Path) -> Iterator[tuple[str, ...]]:
    yield "graph", "K", "graphopt", "Clarabel", "ratio"
    graphs = {name: read_graph(folder / name, add_self_loops=True) for name in (FACEBOOK, LASTFM)}
    graphs["G(5000, 12,500 edges)"] = FeedbackGraph(nx.gnm_random_graph(5000, 12_500, seed=0))
    ratios = []
    for name, graph in graphs.items():
        own, peer = median_time(graph, 1e4), clarabel_time(graph)
        ratios.append(peer / own)
        yield name, f"{len(graph):,}", duration(own), duration(peer), f"{peer / own:,.0f}"
    yield "geometric mean", "", "", "", f"{mean(ratios):,.0f}"


def growth(plot: Path | None, _: Path) -> Iterator[tuple[str, ...]]:
    sides = {  # Each with the largest K at which it is run.
        "Clarabel, solver only": (clarabel_time, 3000),
        "newton": (partial(median_time, gamma=1e4, solvers=["newton"]), 3000),
        "sparse": (partial(median_time, gamma=1e4, solvers=["sparse"]), 30_000),
        "sparse, tol=0.01": (
            partial(median_time, gamma=1e4, solvers=["sparse"], tol=1e-2),
            300_000,
        ),
    }
    yield "K", *sides
    curves: dict[str, dict[int, float]] = {name: {} for name in sides}
    for size in (100, 300, 1000, 3000, 10_000, 30_000, 100_000, 300_000):
        for name, (solve, largest) in sides.items():
            if size <= largest:
                curves[name][size] = solve(attachment(size))
        yield f"{size:,}", *(duration(c[size]) if size in c else "" for c in curves.values())
    if plot is not None:
        draw(curves, plot)


def stall(_: Path) -> Iterator[tuple[str, ...]]:
    """A default call on a graph whose last digits are out of reach."""
    yield "K", "ending", "time", "gap"
    size, rng = 50_000, np.random.default_rng(0)
    ends = rng.integers(size, size=3 * size), np.arange(size).repeat(3)
    matrix = sparse.csr_array((np.ones(3 * size, bool), ends), shape=(size, size))
    graph, degrees, began = (
        FeedbackGraph(matrix, add_self_loops=False),
        matrix.sum(axis=1),
        perf_counter(),
    )
    result = minimize_dec(graph, losses=degrees / degrees.max(), gamma=1, check=False)
    took, last = perf_counter() - began, result.attempts[-1]
    yield f"{size:,}", last.status, duration(took), f"{last.gap:.1e}"


def draw(curves: dict[str, dict[int, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    styles = [("s-", "0.5"), ("^-", "C1"), ("o-", "C0"), ("o--", "C0")]
    for (name, curve), (style, colour) in zip(curves.items(), styles, strict=True):
        axes.loglog(list(curve), list(curve.values()), style, color=colour, label=name)
    axes.set(xlabel="actions, K", ylabel="seconds", title="Preferential attachment, gamma = 10,000")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graphs", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    parts = {"million": million, "products": products, "clarabel": clarabel, "stall": stall}
    parts["growth"] = partial(growth, arguments.plot)
    warnings.simplefilter("ignore")
    always_compile()
    with threadpool_limits(1):
        for solver in ("newton", "sparse"):
            timed(attachment(2000), 1.0, solvers=[solver], time_limit=1)
        for name in arguments.parts or parts:
            show(name, parts[name](arguments.graphs))


if __name__ == "__main__":
    main()
