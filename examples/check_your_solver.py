"""Catch a solver that calls wrong answers optimal: SquareCB.G's program, written plainly in cvxpy.

This needs the extra `testing`.
"""

import warnings

import cvxpy as cp
import numpy as np
from numpy.typing import NDArray

import graphopt
from graphopt.testing import check_solver, dec_problems, stability_cases


def with_cvxpy(
    graph: graphopt.FeedbackGraph, losses: NDArray[np.float64], gamma: float
) -> NDArray[np.float64]:
    """Minimise the worst case over the best action, with a cone for each pair of actions."""
    size = len(graph)
    p = cp.Variable(size, nonneg=True)
    seen, unit = graph.to_dense().T @ p, np.eye(size)
    cases = [
        sum(cp.quad_over_lin(p[i] - unit[best, i], seen[i]) for i in range(size)) / gamma
        + losses @ p
        - losses[best]
        for best in range(size)
    ]
    with warnings.catch_warnings(action="ignore"):
        cp.Problem(cp.Minimize(cp.max(cp.hstack(cases))), [cp.sum(p) == 1]).solve("SCS")
    return np.asarray(p.value)


def main() -> None:
    case = stability_cases()["figure5"]
    answer = with_cvxpy(case.graph, **case.arguments)
    print(graphopt.assess("dec", answer, case.graph, **case.arguments))
    try:
        check_solver(with_cvxpy, "dec", inputs=dec_problems(max_size=4))
    except AssertionError as failure:
        print(failure)
    check_solver(graphopt.minimize_dec, "dec", examples=30)
    print("graphopt.minimize_dec passes.")


if __name__ == "__main__":
    main()
