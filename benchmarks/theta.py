"""Time `lovasz_theta` against SCS through cvxpy, each to the same proved gap.

    python benchmarks/theta.py FOLDER
    python benchmarks/theta.py FOLDER --only 'keller*' --tol 1e-6

FOLDER is as for independence.py. SCS's answers get the repair that graphopt's get, and its gap is
recomputed from them. Its `eps` falls by factors of 3 until that gap is within the tolerance. Only
that last run counts, by SCS's own clock, which leaves out cvxpy's work. graphopt's time is a whole
call. Both have one thread. If SCS does not get there within the limit, the limit counts.
"""

import argparse
import statistics
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import cvxpy as cp
import numpy as np
from graph_folder import cases
from threadpoolctl import threadpool_limits

from graphopt import FeedbackGraph, Status, lovasz_theta, verify
from graphopt.compiled.jit import always_compile

GRAPHS = ["C125*", "keller4*", "brock200_1*", "brock400_1*", "sloane_1zc*", "football*", "jazz*"]
GRAPHS += ["G(100,*", "G(200, 0.1)"]


def proved(edge: np.ndarray, X: np.ndarray, on_edges: np.ndarray) -> tuple[float, float]:
    """Bound theta from a primal matrix and the multipliers of the edges."""
    X = np.where(edge, 0.0, X)
    X += max(-np.linalg.eigvalsh(X)[0], 0.0) * np.eye(len(X))
    E = np.zeros_like(X)
    E[np.triu(edge)] = on_edges / 2
    return X.sum() / X.trace(), np.linalg.eigvalsh(1 - E - E.T)[-1]


def scs(graph: FeedbackGraph, tol: float, limit: float) -> tuple[float, float, float]:
    """Return the seconds of the first run that proves the gap, and its bounds."""
    edge = graph.to_dense() > 0
    edge = (edge | edge.T) & ~np.eye(len(graph), dtype=bool)
    size = len(edge)  # With this trace, SCS is several times as fast as with a trace of 1.
    X = cp.Variable(edge.shape, PSD=True)
    zeros = X[np.triu(edge).nonzero()] == 0
    problem = cp.Problem(cp.Maximize(cp.sum(X) / size), [cp.trace(X) == size, zeros])
    for eps in tol / 3.0 ** np.arange(12):
        problem.solve("SCS", eps_abs=eps, eps_rel=eps, time_limit_secs=limit, warm_start=False)
        stats = problem.solver_stats
        seconds = stats.setup_time + stats.solve_time
        lower, upper = proved(edge, X.value, size * zeros.dual_value)
        if upper - lower <= tol * upper or seconds >= limit:
            break
    return min(seconds, limit), lower, upper


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=GRAPHS, metavar="PATTERN", help="pick graphs")
    parser.add_argument("--tol", type=float, default=1e-4, help="the relative gap to prove")
    parser.add_argument("--limit", type=float, default=15.0, help="seconds for each run")
    args = parser.parse_args()
    always_compile()
    lovasz_theta(np.eye(5) + np.roll(np.eye(5), 1, axis=1))
    print("| Graph | Nodes | Theta | Check | graphopt (s) | SCS (s) | Its gap | Speed-up |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    ratios, correct = [], True
    for case in cases(args.folder, "alpha", (100, 200, 400), (0.1, 0.5)):
        if not any(fnmatch(case.name, pattern) for pattern in args.only):
            continue
        graph, start = case.load(), time.perf_counter()
        result = lovasz_theta(graph, tol=args.tol, time_limit=args.limit)
        ours = time.perf_counter() - start
        theirs, lower, upper = scs(graph, args.tol, args.limit)
        agrees = max(lower, result.lower_bound) <= (1 + 1e-9) * min(upper, result.upper_bound)
        right = agrees and result.status == Status.OPTIMAL and bool(verify(result, graph))
        correct &= right
        ratios.append(theirs / ours)
        print(
            f"| {case.name} | {len(graph)} | {result.value:.3f} | {'ok' if right else 'FAILS'} "
            f"| {ours:.3f} | {theirs:.3f} | {1 - lower / upper:.0e} | {ratios[-1]:.1f} |",
            flush=True,
        )
    mean = statistics.geometric_mean(ratios)
    print(f"\nSpeed-up on {len(ratios)}: geometric mean {mean:.1f}, least {min(ratios):.1f}")
    return 0 if correct else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main())
