"""Time `minimize_dec` beside the conic solvers, and measure its other costs.

    python benchmarks/dec.py [conic] [published] [batch] [warm] [large] [--plot FILE]

With no part named, all run, in about five minutes. Everything but the batch uses one thread.
"""

import argparse
import gc
import json
import os
import statistics
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from graphopt import FeedbackGraph, minimize_dec, minimize_dec_batch
from graphopt.compiled.jit import always_compile
from graphopt.core.arrays import Matrix, Vector
from graphopt.dec.conic.model import installed
from graphopt.dec.conic.published import PublishedModel
from graphopt.dec.problem import pose

SIZES = {10: (48, 31), 50: (24, 11), 100: (12, 7), 300: (6, 3)}  # K: instances and passes
DENSITIES, GAMMAS = (0.03, 0.1, 0.3), (10.0, 100.0, 1000.0)
BATCHES = [
    (10, 40_000, True),
    (10, 4000, True),
    (10, 4000, False),
    (50, 2000, False),
    (300, 150, False),
]
PEERS = [name for name in ("clarabel", "ecos") if installed(name)]


class Instance(NamedTuple):
    matrix: Matrix
    graph: FeedbackGraph
    losses: Vector
    gamma: float


def instances(size: int, density: float, count: int) -> list[Instance]:
    """G(K, p) with self-loops, every other one directed, with uniform losses and each gamma."""
    rng, drawn = np.random.default_rng([size, int(1000 * density)]), []
    for i in range(count):
        edges = rng.random((size, size)) < density
        edges = edges if i % 2 else np.triu(edges) | np.triu(edges).T
        matrix = np.maximum(edges, np.eye(size))
        drawn.append(Instance(matrix, FeedbackGraph(matrix), rng.random(size), GAMMAS[i % 3]))
    return drawn


def seconds(call: Callable[[], object]) -> float:
    began = perf_counter()
    call()
    return perf_counter() - began


def ours(cases: list[Instance], *, validate: bool = False) -> list[float]:
    """Time one cold call on each case. It raises unless the answer is certified."""
    times = []
    for matrix, graph, losses, gamma in cases:
        began = perf_counter()
        minimize_dec(matrix if validate else graph, losses=losses, gamma=gamma)
        times.append(perf_counter() - began)
    return times


def stacked(cases: list[Instance]) -> list[float]:
    """Time a stacked batch on each case's graph and gamma, with fresh losses, for each problem."""
    size = len(cases[0].graph)
    losses = np.random.default_rng(0).random((max(20_000 // size**2, 2), size))
    solve = partial(minimize_dec_batch, losses=losses, threads=1, stacked=True)
    return [seconds(partial(solve, case.graph, gamma=case.gamma)) / len(losses) for case in cases]


def in_turns(passes: int, *sides: Callable[[], list[float]]) -> Matrix:
    """Return each side's median time on each case. Taking turns evens out a noisy machine."""
    return np.median([[side() for side in sides] for _ in range(passes)], axis=0)


def cone_model(case: Instance, more: Callable[[cp.Variable], list] = lambda _: []) -> cp.Problem:
    """The model with 2K cones, as sparse as it can be written."""
    c = case.gamma * (case.losses - case.losses.min())
    p, t, u = cp.Variable(c.size, nonneg=True), cp.Variable(c.size), cp.Variable(c.size)
    z, total, v = cp.Variable(), cp.Variable(), sparse.csr_array(case.matrix.T) @ p
    cones = [cp.SOC(a + v, cp.vstack([2 * b, a - v])) for a, b in ((t, p), (u, 1 - p))]
    rows = [cp.sum(p) == 1, total == cp.sum(t), total - t + u <= c + z]
    return cp.Problem(cp.Minimize(c @ p + z), cones + rows + more(p))


def solver_only(models: list[cp.Problem], solver: str) -> Callable[[], list[float]]:
    """Return a call that gives the times which the solver itself reports, failures included."""
    compiled = [(model, *model.get_problem_data(solver.upper())[:2]) for model in models]

    def times() -> list[float]:
        runs = (chain.solve_via_data(model, data) for model, data, chain in compiled)
        return [r["info"]["timing"]["tsolve"] if solver == "ecos" else r.solve_time for r in runs]

    return times


def conic(plot: Path | None = None) -> Iterator[tuple[str, ...]]:
    yield (
        "K",
        "p",
        "graphopt",
        "Clarabel or ECOS",
        "ratio",
        "least ratio",
        "ratio from an array",
        "stacked",
    )
    times = {}
    for size, (count, passes) in SIZES.items():
        for density in DENSITIES:
            cases = instances(size, density, count)
            peers = [solver_only(list(map(cone_model, cases)), solver) for solver in PEERS]
            sides = (
                partial(ours, cases, validate=True),
                partial(ours, cases),
                partial(stacked, cases),
                *peers,
            )
            raw, own, together, *others = in_turns(passes, *sides)
            peer = np.min(others, axis=0)
            times[size, density] = a, b = mean(own), mean(peer)
            ratios = (
                f"{x:.0f}" for x in (b / a, min(peer / own), b / mean(raw), b / mean(together))
            )
            yield str(size), str(density), duration(a), duration(b), *ratios
    if plot is not None:
        draw(times, plot)


def published() -> Iterator[tuple[str, ...]]:
    yield "solver", "re-solving the published model", "graphopt", "ratio"
    cases, model = instances(10, 0.2, 12), PublishedModel(10)
    problems = [pose(case.graph, case.losses, None, case.gamma, 1e-6) for case in cases]

    def resolve(solver: str) -> list[float]:
        return [seconds(partial(model.solve, problem, solver)) for problem in problems]

    for solver in PEERS:
        peer, own = map(mean, in_turns(5, partial(resolve, solver), partial(ours, cases)))
        yield solver, duration(peer), duration(own), f"{peer / own:.0f}"


def batch() -> Iterator[tuple[str, ...]]:
    yield (
        "K",
        "problems",
        "result",
        "each, on one thread",
        "on two",
        "ratio",
        "the machine's own ratio",
    )
    gc.freeze()  # Or full collections, which walk all of cvxpy, fall on one side in lockstep.
    angles = np.linspace(0, 1, 100_000)

    def control(threads: int) -> None:  # Work that shares nothing, to show what two cores give.
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda _: np.sin(angles).sum(), range(100)))

    for size, count, stack in BATCHES:
        graph = instances(size, 0.1, 1)[0].graph
        losses = np.random.default_rng(0).random((count, size))
        solve = partial(minimize_dec_batch, graph, losses=losses, gamma=100.0, stacked=stack)
        jobs = [partial(job, threads=n) for job in (solve, control) for n in (1, 2)]
        one, two, alone, both = np.array([list(map(seconds, jobs)) for _ in range(21)]).T
        times = (duration(np.median(side) / count) for side in (one, two))
        ratios = (f"{np.median(ratio):.2f}" for ratio in (one / two, alone / both))
        yield str(size), f"{count:,}", "stacked" if stack else "a list", *times, *ratios


def warm() -> Iterator[tuple[str, ...]]:
    yield "change in the losses (K = 50)", "cold", "warm", "ratio"
    cases, rng = instances(50, 0.1, 60), np.random.default_rng(0)
    earlier = [minimize_dec(case.graph, losses=case.losses, gamma=case.gamma) for case in cases]
    for change in (1e-4, 1e-3, 1e-2, 1e-1):
        runs = []
        for case, result in list(zip(cases, earlier, strict=True)) * 5:
            moved = case.losses + change * rng.normal(size=50)
            solve = partial(minimize_dec, case.graph, losses=moved, gamma=case.gamma)
            runs.append([seconds(partial(solve, warm_start=start)) for start in (None, result)])
        cold, hot = np.median(runs, axis=0)
        yield f"{change:g}", duration(cold), duration(hot), f"{cold / hot:.2f}"


LARGE = """
import json, sys, time, numpy as np, graphopt
from graphopt.compiled.jit import always_compile
always_compile()
size, factor = int(sys.argv[1]), float(sys.argv[2])
graph = graphopt.families.random(size, factor, rng=0)
for solver in ("newton", "sparse"):
    small = graphopt.families.random(200, 0.03, rng=0)
    graphopt.minimize_dec(small, losses=np.linspace(0, 1, 200), gamma=1, solvers=[solver])
began = time.perf_counter()
result = graphopt.minimize_dec(graph, losses=np.random.default_rng(0).random(size), gamma=100)
took = time.perf_counter() - began
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(json.dumps([graph.edge_count, result.solver, took, int(peak.split()[1]) / 1024]))
"""


def large() -> Iterator[tuple[str, ...]]:
    yield "K", "edges", "solver", "time", "peak memory of the process"
    for size, factor in ((2000, 0.001), (2000, 0.05), (2000, 1.0), (5000, 0.001), (5000, 0.05)):
        command = [sys.executable, "-c", LARGE, str(size), str(factor)]
        said = subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        edges, solver, took, peak = json.loads(said)
        yield str(size), f"{edges:,}", solver, duration(took), f"{peak:.0f} MiB"


def mean(values: Vector | list[float]) -> float:
    return statistics.geometric_mean(values)


def duration(time: float) -> str:
    unit, scale = ("µs", 1e6) if time < 1e-3 else ("ms", 1e3) if time < 1 else ("s", 1)
    return f"{time * scale:.3g} {unit}"


def draw(times: dict[tuple[int, float], tuple[float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 3.4), layout="constrained")
    panels = figure.subplots(1, len(DENSITIES), sharey=True)
    for axes, density in zip(panels, DENSITIES, strict=True):
        own, peer = np.array([times[size, density] for size in SIZES]).T
        axes.loglog(
            list(SIZES), peer, "s-", color="0.5", label="faster of Clarabel and ECOS, solver only"
        )
        axes.loglog(
            list(SIZES), own, "o-", color="C0", label="minimize_dec, whole call with bounds"
        )
        for size, a, b in zip(SIZES, own, peer, strict=True):
            axes.text(size, (a * b) ** 0.5, f"{b / a:.0f}x", ha="center", va="center")
        axes.set(title=f"G(K, {density})", xlabel="actions, K", xlim=(7, 450))
        axes.set_xticks(list(SIZES), map(str, SIZES))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("seconds")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False
    )
    figure.savefig(path, dpi=120)


def show(title: str, rows: Iterator[tuple[str, ...]]) -> None:
    print(f"\n### {title}\n")
    for i, row in enumerate(rows):
        rule = "" if i else "\n" + "|---" * len(row) + "|"
        print("| " + " | ".join(row) + " |" + rule, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    parts = {"conic": partial(conic, arguments.plot), "published": published, "batch": batch}
    parts |= {"warm": warm, "large": large}
    always_compile()
    minimize_dec_batch([[1]], losses=[[0]], gamma=1)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            show(name, parts[name]())


if __name__ == "__main__":
    main()
