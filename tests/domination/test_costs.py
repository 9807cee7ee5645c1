"""Cheapest covers, against brute force."""

import itertools
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy.optimize import LinearConstraint, milp
from strategies import generators, graphs, prices

from graphopt import (
    FeedbackGraph,
    InputError,
    Status,
    domination_number,
    exploration_set,
    families,
    highs,
    verify,
)
from graphopt.core.deadline import Deadline
from graphopt.domination.search import Search


def cheapest(edges, costs, wanted):
    sets = np.array(list(itertools.product([0.0, 1.0], repeat=len(edges))))
    covers = sets[(sets @ edges > 0)[:, wanted].all(axis=1)]
    close = covers[covers @ costs <= (1 + 1e-12) * (covers @ costs).min()]
    return min(sum(map(Fraction, spent)) for spent in np.unique(close * costs, axis=0))


@given(
    graphs(max_size=12)
    | graphs(max_size=12, probabilities=True, self_loops=None, observable=False),
    generators,
    st.sampled_from([None, None, 0]),
)
def test_the_bounds_enclose_brute_force_and_meet_given_time(graph, rng, time_limit):
    edges, costs = graph.to_dense(), prices(len(graph), rng)
    wanted = edges.any(axis=0) & (rng.random(len(graph)) < rng.choice([0.5, 1]))
    targets = [graph.labels[i] for i in np.flatnonzero(wanted)]
    problem = {"costs": dict(zip(graph.labels, costs, strict=True)), "targets": targets}
    result = domination_number(graph, time_limit=time_limit, **problem)
    best = cheapest(edges, costs, wanted)
    assert result.lower_bound <= best <= result.upper_bound
    assert (
        result.value == result.upper_bound == pytest.approx(costs[result.indices].sum(), 1e-14, 0)
    )
    assert verify(result, graph, **problem)
    if time_limit is None:
        assert result.status is Status.OPTIMAL
        assert result.value == pytest.approx(float(best), rel=1e-8, abs=0)
        fewest = domination_number(graph, targets=targets).value
        assert (type(fewest), fewest) == (int, cheapest(edges, np.ones(len(graph)), wanted))


@settings(max_examples=15)
@given(generators, st.sampled_from([1e-200, 1e-9, 0.37, 1, 1e12, 1e200]))
def test_a_search_at_any_scale_matches_the_plain_model(rng, scale):
    graph, costs = FeedbackGraph(nx.grid_2d_graph(5, 6)), 1.0 * rng.integers(8, 12, 30)
    cover = LinearConstraint(graph.to_dense().T, lb=1)
    plain = milp(costs, constraints=cover, integrality=1, options={"mip_rel_gap": 0})
    result = domination_number(graph, costs=scale * costs)
    assert result.status is Status.OPTIMAL
    assert result.value / scale == pytest.approx(plain.fun, rel=1e-9)


@settings(max_examples=40)
@given(generators, st.sampled_from([20, 26, 30, 36, 44, 50]), st.booleans())
def test_large_costs_that_differ_by_a_unit_never_push_the_bound_too_high(rng, bits, searching):
    graph = FeedbackGraph(nx.random_regular_graph(3, 12, seed=int(rng.integers(10**6))))
    costs = 2.0**bits + rng.integers(0, 4, 12)
    with pytest.MonkeyPatch.context() as patch:
        if not searching:
            patch.setattr(Search, "_improve", lambda *_, **__: None)
        result = domination_number(graph, costs=dict(zip(graph.labels, costs, strict=True)))
    assert result.lower_bound <= cheapest(graph.to_dense(), costs, slice(None)) <= result.value
    assert result.status is Status.OPTIMAL


@pytest.mark.parametrize("costs", [None, np.full(256, 0.3)])
def test_the_local_search_finds_the_best_set_of_a_grid_without_highs(costs, monkeypatch):
    monkeypatch.setattr(highs, "is_worth_trying", lambda *_: False)
    graph = FeedbackGraph(nx.grid_2d_graph(16, 16))  # Its domination number is 60.
    assert len(domination_number(graph, costs=costs, time_limit=0).nodes) > 65
    assert len(domination_number(graph, costs=costs).nodes) <= 61
    exact = exploration_set(graph, np.arange(256), method="exact", costs=costs)
    assert len(exact.nodes) <= 62


def test_a_solved_problem_does_not_wait_for_its_time_limit(monkeypatch):
    looks = iter(range(1000))  # One look more at the clock is an error.
    monkeypatch.setattr(Deadline, "passed", property(lambda _: next(looks) < 0))
    costs = np.random.default_rng(0).uniform(1, 1.2, 36)
    result = domination_number(nx.grid_2d_graph(6, 6), costs=costs, time_limit=1e6)
    assert result.status is Status.OPTIMAL


def test_free_actions_are_taken_only_where_needed():
    assert domination_number(families.complete(5), costs=np.zeros(5)).indices.size == 1
    assert domination_number(families.star(4), costs=np.zeros(4)).nodes == (0,)
    assert domination_number(families.star(3), costs=[0, 0, 0], targets=[]).nodes == ()


def test_a_hard_graph_with_costs_returns_at_the_limit():
    rng = np.random.default_rng(0)
    graph, costs = FeedbackGraph(rng.random((300, 300)) < 0.05), rng.uniform(1, 1.1, 300)
    result = domination_number(graph, costs=costs, time_limit=0.2)
    assert result.status is Status.TIME_LIMIT
    assert 0 < result.lower_bound < result.upper_bound < math.inf
    assert verify(result, graph, costs=costs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"costs": [1, -2]}, "-2.0 at node 'b'"),
        ({"costs": [np.nan, 1]}, "NaN at node 'a'"),
        ({"costs": {"a": 1, "b": None}}, "NaN at node 'b'"),
        ({"costs": {"a": 1}}, "no value for node 'b'"),
        ({"costs": [1e308, 1e308], "targets": ["a"]}, "overflows"),
        ({"targets": ["c"]}, "'c', which is not a node"),
        ({"targets": ["b"]}, "no action reveals node 'b'"),
    ],
)
def test_bad_costs_and_targets_are_named(options, message):
    with pytest.raises(InputError, match=message):
        domination_number(FeedbackGraph([[1, 0], [1, 0]], labels="ab"), **options)
