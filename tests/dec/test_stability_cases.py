"""Every file in stability_cases/ is a regression test."""

import re
from pathlib import Path

import exact
import numpy as np
import pytest

import graphopt
from graphopt import minimize_dec
from graphopt.dec.conic.model import SOLVERS, installed
from graphopt.dec.conic.published import compare
from graphopt.dec.problem import judge, pose
from graphopt.formats import read_problem

FOLDER = Path(__file__).parents[2] / "stability_cases"
PATHS = sorted(FOLDER.glob("*.json"))
# The cases on which the published model fails. Others may come from any solver that has failed.
PUBLISHED = [
    p for p in PATHS if re.search("published model|ECOS|Clarabel|[Ss]olvers", p.read_text())
]
every_case = pytest.mark.parametrize("path", PUBLISHED, ids=lambda p: p.stem)


def solve(problem, **options):
    return minimize_dec(problem.graph, **problem.arguments, **options)


@pytest.mark.parametrize("path", PATHS, ids=lambda p: p.stem)
def test_the_default_solver_proves_the_stated_optimum(path):
    problem = read_problem(path)
    solver = getattr(graphopt, "minimize_dec" if problem.quantity == "dec" else problem.quantity)
    result = solver(problem.graph, **problem.arguments)
    assert result.status == "optimal"
    assert graphopt.verify(result, problem.graph, **problem.arguments).faults == ()
    if problem.optimum is not None:
        slack = 2e-6 / problem.arguments.get("gamma", np.inf)
        assert result.value == pytest.approx(problem.optimum, rel=2e-6, abs=slack)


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


@every_case
def test_the_published_model_fails_on_some_solver(path):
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
