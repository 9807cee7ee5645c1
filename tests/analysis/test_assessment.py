"""`assess` values anyone's point, forgives rounding, and says what is violated."""

import math

import exact
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from strategies import generators

import graphopt
from graphopt import InputError, assess, families
from graphopt.testing import dec_problems, stability_cases

STAR, PATH = families.star(4), nx.path_graph("abcd")
FIGURE_5 = stability_cases()["figure5"]


@given(dec_problems(max_size=5, max_gamma=1e6), generators)
def test_the_value_of_a_distribution_is_its_exact_objective(problem, rng):
    p = rng.dirichlet(np.ones(len(problem.graph)))
    found = assess("dec", p, problem.graph, **problem.arguments)
    value = exact.objective(problem.graph, *problem.arguments.values(), p)
    assert found.feasible
    assert found.value == pytest.approx(float(value), rel=1e-9, abs=1e-12)
    assert found.gap == max(found.value - found.best.lower_bound, 0)


def test_float32_is_forgiven():
    best = graphopt.minimize_dec(FIGURE_5.graph, **FIGURE_5.arguments)
    found = assess("dec", best.probabilities.astype("f4"), FIGURE_5.graph, **FIGURE_5.arguments)
    assert found.feasible
    assert found.optimum == pytest.approx(FIGURE_5.optimum, rel=1e-6)
    assert found.gap < 1e-5
    third = np.full(5, 1 / 3, "f4") - np.float32(1e-7)
    found = assess("fractional_domination", third, nx.cycle_graph(5))
    assert (found.feasible, found.value) == (True, pytest.approx(5 / 3, rel=1e-12))


DEC = {"losses": [1, 0, 0, 0], "gamma": 1}


@pytest.mark.parametrize(
    ("quantity", "point", "graph", "problem", "value", "violation"),
    [
        ("dec", [0.5] * 4, np.eye(4), DEC, 3.25, "add up to 2, not 1"),
        ("dec", [1, 0, 0, -0.01], STAR, DEC, 3.0, "node 3 has -0.01, below 0"),
        ("dec", {0: 0.5, 1: 0.5}, np.eye(4), DEC, math.inf, "played reveals 2, 3"),
        ("fractional_domination", {"b": 1}, PATH, {}, 1, "node 'd' is covered only to 0"),
        ("independence_number", ["a", "b"], PATH, {"weights": [1, 2, 3, 4]}, 3, "'a' to 'b'"),
        ("domination_number", ["a"], PATH, {}, 1, "reveals 'c', 'd'"),
        ("acyclic_number", ["a", "b"], PATH, {}, 2, "a cycle among 'a', 'b'"),
        ("exploration_set", ["a"], PATH, {"gaps": [0, 1, 1, 1]}, 1, "reveals 'c', 'd'"),
        ("lovasz_theta", np.ones((4, 4)) / 4, PATH, {}, 4, "0 on every edge by 0.25"),
    ],
)
def test_an_infeasible_point_has_a_value_and_a_named_violation(
    quantity, point, graph, problem, value, violation
):
    found = assess(quantity, point, graph, **problem)
    assert (found.feasible, found.gap) == (False, math.inf)
    assert found.value == pytest.approx(value)
    assert violation in found.violations[0]


@pytest.mark.parametrize(
    ("quantity", "point", "problem", "value", "optimum"),
    [
        ("independence_number", ["b"], {}, 1, 2),
        ("domination_number", ["a", "b", "c"], {"costs": [1, 1, 5, 1]}, 7, 2),
        ("fractional_domination", [1, 1, 1, 0], {"targets": iter(["a"])}, 3, 1),
        ("exploration_set", ["a", "b", "c"], {"gaps": [0, 1, 1, 1]}, 3, 2),
        ("information_ratio", [0, 0, 0, 1], {"regrets": [1, 2, 2, 2], "gains": [1] * 4}, 2, 0.5),
        ("lovasz_theta", np.eye(4) / 4, {"tol": 1e-7}, 1, 2),
    ],
)
def test_the_gap_is_the_distance_to_the_optimum(quantity, point, problem, value, optimum):
    found = assess(quantity, point, PATH, **problem)
    expected = value, optimum, abs(value - optimum)
    assert (found.value, found.optimum, found.gap) == pytest.approx(expected, abs=1e-5)


def test_a_result_stands_for_its_point_whatever_the_order_of_its_nodes():
    other = graphopt.FeedbackGraph(PATH).subgraph(list("cadb"))
    for quantity in ("fractional_domination", "independence_number", "lovasz_theta"):
        assert assess(quantity, getattr(graphopt, quantity)(other), PATH).gap < 1e-3


def test_at_a_time_limit_the_gap_is_from_the_bound_that_was_reached():
    found = assess("independence_number", [0], nx.gnp_random_graph(300, 0.1, seed=0), time_limit=0)
    assert found.gap == found.best.upper_bound - 1 > found.optimum


def test_what_is_no_point_or_no_argument_is_refused():
    with pytest.raises(InputError, match="point has length 2"):
        assess("dec", [0.5, 0.5], STAR, **DEC)
    with pytest.raises(InputError, match="'z'"):
        assess("independence_number", ["z"], PATH)
    with pytest.raises(InputError, match="did you mean 'weights'"):
        assess("independence_number", ["a"], PATH, weight=[1] * 4)


@pytest.mark.parametrize(
    ("quantity", "missing"),
    [
        ("dec", "gamma"),
        ("max_coverage", "budget"),
        ("information_ratio", "regrets and the gains"),
        ("exploration_set", "gaps"),
    ],
)
def test_a_missing_argument_is_asked_for(quantity, missing):
    with pytest.raises(InputError, match=f"give the {missing} of"):
        assess(quantity, [], STAR)


def test_a_matrix_goes_by_its_names_and_needs_them_on_nodes_out_of_order():
    X = np.outer([1, 1, 0, 0], [1, 1, 0, 0]) / 2
    for index in (list("cabd"), None):
        found = assess("lovasz_theta", pd.DataFrame(X, index, list("cabd")), PATH)
        assert (found.feasible, found.value) == (True, 2)
    with pytest.raises(InputError, match="do not match"):
        assess("lovasz_theta", pd.DataFrame(X, list("wxyz"), list("wxyz")), PATH)
    shuffled = nx.path_graph([0, 2, 1, 3])
    with pytest.raises(InputError, match="out of order"):
        assess("lovasz_theta", X, shuffled)
    assert assess("lovasz_theta", pd.DataFrame(X), shuffled).feasible
    assert assess("lovasz_theta", graphopt.lovasz_theta(shuffled), shuffled).gap < 1e-3


def test_a_cover_that_plays_a_forbidden_action_has_that_one_violation():
    costs = [math.inf, 1, 1, 1]
    found = assess("fractional_domination", [1, 0, 0, 0], STAR, costs=costs)
    assert (found.value, found.violations) == (math.inf, ("an infinite cost forbids 0",))
    assert assess("fractional_domination", [1e-9, 1, 1, 1], STAR, costs=costs).value == 3
