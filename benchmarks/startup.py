"""Time whole processes on small problems, beside a cvxpy script with the published model.

Usage: python benchmarks/startup.py

Each process of ours gets an empty cache of kernels. The last ones solve in a long loop.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import networkx as nx

ROOT = Path(__file__).parents[1]
FIGURE_5 = ROOT / "stability_cases" / "figure5.json"
COMMAND = Path(sys.executable).with_name("graphopt")
PASSES = 5

PEER = """
import json, sys
import cvxpy as cp, numpy as np

case = json.load(open(sys.argv[1]))
G, losses, gamma = np.array(case["graph"]), -np.array(case["rewards"]), case["gamma"]
size, p, z = len(G), cp.Variable(len(G)), cp.Variable()
seen, unit = G.T @ p, np.eye(size)
cases = [
    sum(cp.quad_over_lin(p[i] - unit[a, i], seen[i]) for i in range(size)) / gamma - losses[a] <= z
    for a in range(size)
]
print(cp.Problem(cp.Minimize(losses @ p + z), [*cases, p >= 0, cp.sum(p) == 1]).solve("CLARABEL"))
"""
LOOP = """
import sys, time, graphopt

problem, times = graphopt.read_problem(sys.argv[1]), []
for _ in range(100_000):
    began = time.perf_counter()
    graphopt.minimize_dec(problem.graph, **problem.arguments)
    times.append(time.perf_counter() - began)
print(f"{sum(times):.1f} s in all, and a median of {1e6 * sorted(times)[50_000]:.1f} µs")
"""


def run(command: list[object], cache: str) -> tuple[float, str]:
    variables = {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
    began = perf_counter()
    said = subprocess.check_output(
        list(map(str, command)), env=os.environ | variables, stderr=subprocess.DEVNULL, text=True
    )
    return perf_counter() - began, said


def seconds(command: list[object]) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return run(command, cache)[0]


def readme_example() -> str:
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    block = re.findall(r"```pycon\n(.*?)```", text, re.DOTALL)[0]
    return "\n".join(re.findall(r"^(?:>>>|\.\.\.) (.*)", block, re.MULTILINE))


def main() -> None:
    graphs = {
        "the karate club, 34 nodes": nx.karate_club_graph(),
        "Les Misérables, 77 nodes": nx.les_miserables_graph(),
        "G(90, 0.05)": nx.gnp_random_graph(90, 0.05, seed=0),
        "G(60, 0.2)": nx.gnp_random_graph(60, 0.2, seed=0),
    }
    with tempfile.TemporaryDirectory() as folder:
        commands: dict[str, list[object]] = {
            "`graphopt dec` on Figure 5": [COMMAND, "dec", FIGURE_5],
            "The README's Python example": [sys.executable, "-c", readme_example()],
        }
        for i, (name, graph) in enumerate(graphs.items()):
            nx.write_edgelist(graph, path := Path(folder, f"{i}.txt"), data=False)
            commands[f"`graphopt analyze` on {name}"] = [COMMAND, "analyze", path]
        print("| Process | graphopt (s) | cvxpy (s) | Ratio |\n|---|--:|--:|--:|")
        for name, command in commands.items():
            pairs = [
                (seconds(command), seconds([sys.executable, "-c", PEER, FIGURE_5]))
                for _ in range(PASSES)
            ]
            ours, peer = map(median, zip(*pairs, strict=True))
            print(f"| {name} | {ours:.2f} | {peer:.2f} | {ours / peer:.2f} |", flush=True)
        for cache in ("an empty", "a full"):
            said = run([sys.executable, "-c", LOOP, FIGURE_5], folder)[1]
            print(f"100,000 solves of Figure 5 with {cache} cache: {said}", end="")


if __name__ == "__main__":
    main()
