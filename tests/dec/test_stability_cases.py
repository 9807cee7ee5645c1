"""Every file in stability_cases/ is a regression test."""

from pathlib import Path

import exact
import numpy as np
import pytest

from graphopt import minimize_dec
from graphopt.dec.conic.model import SOLVERS, installed
from graphopt.dec.conic.published import compare
from graphopt.dec.problem import judge, pose
from graphopt.formats import read_problem

FOLDER = Path(__file__).parents[2] / "stability_cases"
every_case = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.json")), ids=lambda p: p.stem)


def solve(problem, **options):
    return minimize_dec(problem.graph, **problem.arguments, **options)


@every_case
def test_newton_certifies_the_stated_optimum(path):
    problem = read_problem(path)
    result, data = (
        solve(problem, solvers=["newton"]),
        (problem.graph, problem.arguments["losses"], problem.arguments["gamma"]),
    )
    scale = max(problem.optimum, 1 / problem.arguments["gamma"])
    lower = exact.dual_objective(*data, result.dual)
    upper = exact.objective(*data, result.probabilities)
    assert lower - 2e-8 * scale <= problem.optimum <= upper + 2e-8 * scale  # Files give 8 digits.
    assert upper - lower <= 1e-6 * scale
    assert problem.description


@every_case
def test_the_plain_model_fails_on_some_solver(path):
    problem = read_problem(path)
    scale = max(problem.optimum, 1 / problem.arguments["gamma"])
    rows = compare(
        problem.graph, problem.arguments["losses"], problem.arguments["gamma"], 1e-6, None
    )
    assert not all(
        row.true - problem.optimum <= 1e-3 * scale and row.least_probability >= 0
        for row in rows
        if row.model == "plain"
    )
    for row in rows:
        if (row.model, row.status) == ("graphopt", "optimal"):
            assert row.true == pytest.approx(problem.optimum, abs=1.1e-6 * scale)


@pytest.mark.parametrize("solver", ["newton", *filter(installed, SOLVERS)])
def test_each_solver_alone_certifies_figure_5(solver):
    result = solve(read_problem(FOLDER / "figure5.json"), solvers=[solver])
    assert (result.status, result.solver) == ("optimal", solver)
    assert result.value == pytest.approx(0.6059488, abs=1e-6)


def test_the_bounds_reject_a_distribution_far_from_the_optimum_of_figure_5():
    stated = read_problem(FOLDER / "figure5.json")
    best, problem = (
        solve(stated),
        pose(stated.graph, stated.arguments["losses"], None, stated.arguments["gamma"], 1e-6),
    )
    for share in (1.0, 0.01):
        found = judge(
            problem, (1 - share) * best.probabilities + share * np.full(10, 0.1), best.dual
        )
        assert found.upper > 2 * found.lower
        assert found.lower / stated.arguments["gamma"] == pytest.approx(0.6059488, abs=1e-6)
