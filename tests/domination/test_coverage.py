"""`max_coverage` against brute force in exact arithmetic."""

import itertools
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import LinearConstraint, milp
from strategies import generators, graphs, prices

from graphopt import (
    FeedbackGraph,
    InputError,
    Status,
    families,
    highs,
    load_result,
    max_coverage,
    save_result,
    verify,
)
from graphopt.domination import coverage, search

any_graph = graphs(max_size=9) | graphs(
    max_size=9, probabilities=True, self_loops=None, observable=False
)


def exact_sum(numbers):
    return sum(map(Fraction, numbers))


def most_revealed(edges, costs, values, budget):
    allowed = np.flatnonzero(costs < np.inf)
    sets = (list(s) for n in range(len(allowed) + 1) for s in itertools.combinations(allowed, n))
    fitting = (s for s in sets if exact_sum(costs[s]) <= budget * (1 + 2**-51))
    return max(map(exact_sum, {tuple(values[edges[s].any(axis=0)]) for s in fitting}))


def instance(graph, rng):
    """The budget is often just what some set costs, or just short of it."""
    costs, values = prices(len(graph), rng), prices(len(graph), rng)
    budget = costs[rng.random(len(graph)) < 0.35].sum() * rng.choice([1, 1 - 1e-10, 1.2])
    costs[rng.random(len(graph)) < 0.1] = np.inf
    return costs, values, budget


def check(graph, costs, values, budget, time_limit=None):
    edges, named = graph.to_dense() > 0, lambda x: dict(zip(graph.labels, x, strict=True))
    problem = {"budget": budget, "costs": named(costs), "values": named(values)}
    result = max_coverage(graph, **problem, time_limit=time_limit)
    assert result.lower_bound <= most_revealed(edges, costs, values, budget) <= result.upper_bound
    assert exact_sum(costs[result.indices]) <= budget * (1 + 2**-51)
    counts = edges[result.indices].sum(axis=0)
    assert result.value == result.lower_bound == pytest.approx(values[counts > 0].sum(), 1e-12, 0)
    assert (edges[result.indices] @ ((counts == 1) & (values > 0))).all()  # None is needless.
    assert verify(result, graph, **problem)
    return result


@given(any_graph, generators, st.sampled_from([None, None, 0]))
def test_the_bounds_enclose_brute_force_and_meet_given_time(graph, rng, time_limit):
    result = check(graph, *instance(graph, rng), time_limit)
    assert result.status is Status.OPTIMAL or time_limit == 0


@given(any_graph, generators)
def test_highs_alone_reaches_the_optimum(graph, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coverage._MostRevealing, "_relax", lambda *_: None)
        patch.setattr(search.Search, "_improve", lambda *_, **__: None)
        assert check(graph, *instance(graph, rng)).status is Status.OPTIMAL


@given(any_graph, generators)
def test_the_bounds_hold_without_highs(graph, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(highs, "is_worth_trying", lambda *_: False)
        check(graph, *instance(graph, rng))


@pytest.mark.parametrize("seed", range(6))
def test_ruling_out_actions_keeps_the_optimum_of_the_plain_model(seed, monkeypatch):
    monkeypatch.setattr(coverage._MostRevealing, "_round", lambda *_: None)
    graph = FeedbackGraph(nx.gnm_random_graph(60, 150, seed=seed))
    costs, values = np.random.default_rng(seed).uniform(1, 2, (2, 60))
    rows = np.block([[-graph.to_dense().T, np.eye(60)], [costs, np.zeros(60)]])
    plain = milp(
        np.append(np.zeros(60), -values),
        constraints=LinearConstraint(rows, ub=[0] * 60 + [12]),
        integrality=1,
        bounds=(0, 1),
        options={"mip_rel_gap": 0},
    )
    result = max_coverage(graph, budget=12, costs=costs, values=values)
    assert (result.value, result.status) == (pytest.approx(-plain.fun), Status.OPTIMAL)


@given(any_graph, st.integers(0, 4))
def test_without_costs_or_values_it_counts(graph, budget):
    ones, result = np.ones(len(graph)), max_coverage(graph, budget=budget + 0.5)
    assert type(result.value) is type(result.upper_bound) is int
    assert result.value == result.upper_bound == most_revealed(graph.to_dense(), ones, ones, budget)


def test_the_lp_and_the_local_search_come_close_on_their_own(monkeypatch):
    monkeypatch.setattr(highs, "is_worth_trying", lambda *_: False)
    graph = FeedbackGraph(nx.grid_2d_graph(30, 30))
    rough, result = (max_coverage(graph, budget=170, time_limit=t) for t in (0, None))
    assert rough.value < 0.99 * result.value
    graph = FeedbackGraph(nx.barabasi_albert_graph(2000, 3, seed=0))
    rough, result = (max_coverage(graph, budget=100, time_limit=t) for t in (0, None))
    assert result.upper_bound <= 1.003 * result.value < 0.98 * rough.upper_bound


def test_decimals_fit_as_written_and_a_whole_unit_over_does_not():
    assert max_coverage(np.eye(3), budget=0.3, costs=[0.1, 0.2, 0.25]).nodes == (0, 1)
    costs = 2.0**40 + np.arange(12)
    result = max_coverage(np.eye(12), budget=3 * 2**40 + 2, costs=costs)
    assert (result.value, result.status) == (2, Status.OPTIMAL)


def test_a_result_is_saved_and_held_to_its_problem(tmp_path):
    graph, path = nx.path_graph(7), tmp_path / "result.json"
    save_result(max_coverage(graph, budget=2), path)
    result = load_result(path)
    assert (result.quantity, result.value) == ("max_coverage", 6)
    assert verify(result, graph, budget=2)
    assert "budget" in verify(result, graph, budget=1).faults[0]
    assert "gives 7" in verify(result, graph, budget=3).faults[0]
    assert not verify(result, graph, budget=2, costs=[math.inf] * 7)
    assert not verify(result, graph, budget=2, values=[2] * 7)
    with pytest.raises(InputError, match="budget"):
        verify(result, graph)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": -1}, "budget must be"),
        ({"budget": "2"}, "budget must be"),
        ({"budget": 1, "values": [1, math.inf, 1]}, "values is inf at node 1"),
        ({"budget": 1, "values": [1e308] * 3}, "add up"),
        ({"budget": 1, "costs": [1, -math.inf, 1]}, "costs is -inf at node 1"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        max_coverage(families.star(3), **options)
