"""Time `minimize_dec` under caps and three rows, on one thread.

    python benchmarks/constraints.py GRAPHS [conic] [network]

GRAPHS is a folder with Email-Enron.txt. With no part named, both run, in about two minutes.
"""

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
from dec import (
    DENSITIES,
    PEERS,
    Instance,
    cone_model,
    duration,
    in_turns,
    instances,
    mean,
    seconds,
    show,
    solver_only,
)
from networks import ENRON, GAMMAS, losses, median_time
from scipy.optimize import LinearConstraint
from threadpoolctl import threadpool_limits

from graphopt import minimize_dec, read_graph
from graphopt.compiled.jit import always_compile

SIZES = {50: (24, 11), 300: (6, 3)}  # K: instances and passes


def limits(size: int, cap: float, seed: int) -> dict:
    """Cap every action, and hold three random thirds to 20% at most, 45% at least and 30%."""
    groups = np.random.default_rng(seed).random((3, size)) < 1 / 3
    rows = LinearConstraint(groups.astype(float), [-np.inf, 0.45, 0.3], [0.2, np.inf, 0.3])
    return {"at_most": cap, "constraints": [rows]}


def in_cvxpy(given: dict, p: cp.Variable) -> list:
    A = given["constraints"][0].A
    return [p <= given["at_most"], A[0] @ p <= 0.2, A[1] @ p >= 0.45, A[2] @ p == 0.3]


def ours(cases: list[Instance], given: list[dict]) -> list[float]:
    """Time one cold call on each case. It raises unless the answer is certified."""
    return [
        seconds(partial(minimize_dec, case.graph, losses=case.losses, gamma=case.gamma, **each))
        for case, each in zip(cases, given, strict=True)
    ]


def conic(_: Path) -> Iterator[tuple[str, ...]]:
    yield "K", "p", "unconstrained", "graphopt", "Clarabel or ECOS", "ratio", "least ratio"
    for size, (count, passes) in SIZES.items():
        for density in DENSITIES:
            cases = instances(size, density, count)
            given = [limits(size, 5 / size, seed) for seed in range(count)]
            models = [
                cone_model(c, partial(in_cvxpy, g)) for c, g in zip(cases, given, strict=True)
            ]
            sides = partial(ours, cases, [{}] * count), partial(ours, cases, given)
            free, own, *others = in_turns(passes, *sides, *(solver_only(models, s) for s in PEERS))
            peer = np.min(others, axis=0)
            ratios = f"{mean(peer / own):.0f}", f"{min(peer / own):.0f}"
            yield str(size), str(density), *(duration(mean(x)) for x in (free, own, peer)), *ratios


def network(folder: Path) -> Iterator[tuple[str, ...]]:
    yield "Email-Enron, with caps of", "gamma", "caps that bind", "without", "with", "ratio"
    graph = read_graph(folder / ENRON, add_self_loops=True)
    for cap in (0.05, 0.001):
        given = limits(len(graph), cap, 0)
        for gamma in GAMMAS:
            free, held = median_time(graph, gamma), median_time(graph, gamma, **given)
            p = minimize_dec(graph, losses=losses(graph), gamma=gamma, check=False, **given)
            binding = np.count_nonzero(p.probabilities > 0.999 * cap)
            times = duration(free), duration(held), f"{held / free:.1f}"
            yield f"{cap:g}", f"{gamma:g}", str(binding), *times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graphs", type=Path)
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    parts = {"conic": conic, "network": network}
    warnings.simplefilter("ignore")
    always_compile()
    with threadpool_limits(1):
        for name in arguments.parts or parts:
            show(name, parts[name](arguments.graphs))


if __name__ == "__main__":
    main()
