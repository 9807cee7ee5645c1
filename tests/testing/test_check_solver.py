"""`check_solver` passes right solvers, and fails wrong ones with a small problem file."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import find

import graphopt
from graphopt.testing import check_solver, dec_problems, graphs, stability_cases

SOLVERS = {
    name: getattr(graphopt, name)
    for name in (
        "fractional_domination",
        "domination_number",
        "weak_domination_number",
        "independence_number",
        "acyclic_number",
        "max_coverage",
    )
} | {"dec": graphopt.minimize_dec}


@pytest.mark.parametrize("quantity", SOLVERS)
def test_our_solvers_pass(quantity):
    check_solver(SOLVERS[quantity], quantity, tol=2e-6, examples=60)


@pytest.mark.parametrize("name", stability_cases())
def test_each_stability_case_has_its_stated_optimum(name):
    case = stability_cases()[name]
    result = SOLVERS[case.quantity](case.graph, **case.arguments)
    assert result.status == "optimal"
    unit = 1 / case.arguments.get("gamma", np.inf)
    assert result.value == pytest.approx(case.optimum, rel=2e-6, abs=2e-6 * unit)


@pytest.fixture
def failure(tmp_path):
    def check(*arguments, **options):
        with pytest.raises(AssertionError) as caught:
            check_solver(*arguments, **options)
        fault, _, file = str(caught.value).partition("\n")
        (tmp_path / "case.json").write_text(file)
        return fault, graphopt.read_problem(tmp_path / "case.json")

    return check


def least_degree_first(graph):
    left, chosen = nx.Graph(graph.to_dense() * ~np.eye(len(graph), dtype=bool) > 0), []
    while left:
        chosen.append(min(left, key=left.degree))
        left.remove_nodes_from([chosen[-1], *left[chosen[-1]]])
    return chosen


def test_a_greedy_independent_set_fails_on_a_small_case_that_can_be_read_back(failure):
    fault, case = failure(least_degree_first, "independence_number")
    assert len(case.graph) <= 10
    assert len(least_degree_first(case.graph)) < case.optimum
    assert f"the optimum is {case.optimum:g}" in fault


def test_the_stability_cases_catch_what_the_drawn_problems_miss(failure):
    _, case = failure(least_degree_first, "independence_number", examples=1)
    assert case.description == stability_cases()["least_degree_first"].description


def test_an_error_or_an_infeasible_answer_fails_on_the_least_graph(failure):
    for solver, fault, size in [
        (lambda graph: 1 / 0, "raised ZeroDivisionError", 1),
        (lambda graph: None, "is no point", 1),
        (lambda graph: list(graph.labels), "is not feasible", 2),
    ]:
        found, case = failure(solver, "independence_number")
        assert fault in found
        assert len(case.graph) == size


def test_optional_arguments_come_only_if_the_solver_names_them(failure):
    check_solver(
        lambda graph, **_: graphopt.domination_number(graph), "domination_number", examples=30
    )
    _, case = failure(
        lambda graph, costs=None: graphopt.domination_number(graph), "domination_number"
    )
    assert list(case.arguments) == ["costs"]


def test_an_argument_with_no_default_always_comes():
    def cheapest(graph, costs):
        return graphopt.fractional_domination(graph, costs=costs)

    def capped(graph, losses, gamma, at_most):
        return graphopt.minimize_dec(graph, losses=losses, gamma=gamma, at_most=at_most)

    check_solver(cheapest, "fractional_domination", examples=10)
    check_solver(capped, "dec", examples=10)


def test_a_solver_with_no_signature_is_tried(failure):
    assert "raised TypeError" in failure(max, "acyclic_number", examples=1)[0]


def test_a_coverage_is_drawn_with_a_budget(failure):
    fault, case = failure(lambda graph, budget: [], "max_coverage")
    assert fault.startswith("The answer is worth 0, but the optimum is 1.")
    assert (len(case.graph), case.arguments) == (1, {"budget": 1})
    with pytest.raises(graphopt.InputError, match="inputs must draw problems"):
        check_solver(graphopt.max_coverage, "max_coverage", inputs=graphs())


def test_tol_and_inputs_set_what_must_hold(failure):
    def generous(graph):
        return 1.01 * graphopt.fractional_domination(graph).weights

    failure(generous, "fractional_domination")
    check_solver(generous, "fractional_domination", tol=0.011, examples=20)
    check_solver(least_degree_first, "independence_number", inputs=graphs(max_size=4), examples=20)


def test_a_solver_that_fails_only_once_still_fails(failure):
    answers = iter([None])
    failure(lambda g: next(answers, graphopt.acyclic_number(g)), "acyclic_number", examples=5)


@pytest.mark.parametrize(
    ("corner", "size"),
    [
        (lambda G, losses, gamma: G[G > 0].min() < 1e-9, 2),
        (lambda G, losses, gamma: not G.diagonal().any(), 2),
        (lambda G, losses, gamma: gamma >= 1e8, 1),
        (lambda G, losses, gamma: (losses == losses.min()).sum() == 2 < len(G), 3),
    ],
    ids=["faint edges", "no self-loops", "huge gamma", "ties"],
)
def test_the_strategies_reach_each_hard_corner_and_shrink_to_a_few_nodes(corner, size):
    problem = find(dec_problems(), lambda p: corner(p.graph.to_dense(), **p.arguments))
    assert len(problem.graph) <= size + 1
