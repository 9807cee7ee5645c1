"""The heaviest independent set: brute force, limits, progress and bad weights."""

import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from strategies import generators, graphs, prices

from graphopt import FeedbackGraph, InputError, Status, highs, independence_number, verify
from graphopt.core.deadline import Deadline
from graphopt.independence import solver
from graphopt.independence.conflicts import conflict_graph, members
from graphopt.independence.weighted.reductions import Transfers

any_graph = graphs(max_size=12, weighted=True, loops=False, revealed=False)


def heaviest(graph, weights):
    edges = (graph.to_dense() > 0) & ~np.eye(len(graph), dtype=bool)
    sets = np.arange(2 ** len(graph))[:, None] >> np.arange(len(graph)) & 1
    free = sets[((sets @ edges) * sets).sum(axis=1) == 0]
    return free[(free @ weights).argmax()].astype(bool)


@given(any_graph, generators)
def test_brute_force_agrees_at_any_scale(graph, rng):
    weights = prices(len(graph), rng) * rng.choice([1, 1, 1e-250, 1e-9, 1e9, 1e250])
    best = weights @ heaviest(graph, weights)
    result = independence_number(graph, weights=weights)
    assert result.status == Status.OPTIMAL
    assert [result.value, result.upper_bound] == pytest.approx([best, best], rel=1e-9, abs=0)
    rushed = independence_number(graph, weights=weights, time_limit=0)
    assert best <= (1 + 1e-12) * rushed.upper_bound
    for answer in (result, rushed):
        assert type(answer.value) is type(answer.upper_bound) is float
        assert verify(answer, graph, weights=weights)


@given(any_graph, generators)
def test_the_reductions_keep_the_optimum(graph, rng):
    weights = prices(len(graph), rng)
    transfers = Transfers(conflict_graph(graph), weights)
    transfers.exhaust(Deadline(None))
    rest = heaviest(graph, transfers.weights) & (transfers.weights > 0)
    best = pytest.approx(weights @ heaviest(graph, weights), rel=1e-12, abs=0)
    assert transfers.gain + transfers.weights @ rest == best
    assert weights @ transfers.lift(members(rest)) == best


@pytest.mark.parametrize("scale", [1, 1e-200, 1e-7, 1e12])
def test_a_clique_search_agrees_where_highs_must_branch(scale):
    source = nx.disjoint_union_all(nx.random_regular_graph(5, 20, seed=k) for k in range(2))
    weights = np.random.default_rng(0).integers(1000, 1100, 40)
    complement = nx.complement(source)
    nx.set_node_attributes(complement, dict(enumerate(weights.tolist())), "weight")
    result = independence_number(source, weights=weights * scale)
    assert result.status == Status.OPTIMAL
    assert weights[result.indices].sum() == nx.max_weight_clique(complement)[1]


def test_a_tree_needs_no_highs(monkeypatch):
    monkeypatch.setattr(highs, "solve", None)
    weights = np.random.default_rng(0).random(5000)
    result = independence_number(nx.random_labeled_tree(5000, seed=0), weights=weights)
    assert result.status == Status.OPTIMAL


def test_equal_weights_are_counted(monkeypatch):
    monkeypatch.setattr(solver, "heaviest_set", None)
    result = independence_number(nx.cycle_graph(9), weights=[0.5] * 7 + [0, 0])
    assert (result.value, result.upper_bound, result.nodes) == (2.0, 2.0, (0, 2, 4, 6))


def test_a_time_limit_leaves_bounds_that_closed_step_by_step():
    graph = FeedbackGraph(nx.disjoint_union_all([nx.gnp_random_graph(200, 0.1, seed=0)] * 2))
    weights, seen = np.random.default_rng(0).random(400), []
    result = independence_number(
        graph, weights=weights, time_limit=0.3, progress=lambda *bounds: seen.append(bounds)
    )
    assert result.status == Status.TIME_LIMIT
    assert verify(result, graph, weights=weights)
    assert seen[0][0] < result.value
    assert seen[-1] == (result.lower_bound, result.upper_bound)
    for before, after in itertools.pairwise(seen):
        assert before[0] - 1e-9 <= after[0] <= after[1] <= before[1] + 1e-9


def test_a_model_too_large_for_its_time_gets_the_bound_of_the_lp(monkeypatch):
    monkeypatch.setattr(highs, "is_worth_trying", lambda *_: False)
    result = independence_number(nx.cycle_graph(5), weights=[1, 1, 1, 1, 1.2], time_limit=60)
    assert (result.value, result.upper_bound) == pytest.approx((2.2, 2.6))


@pytest.mark.parametrize("wrong", [{"b": -1}, {"b": math.nan}, {"b": math.inf}, {"b": None}, {}])
def test_a_bad_weight_names_its_node(wrong):
    with pytest.raises(InputError, match="'b'"):
        independence_number(nx.path_graph("abc"), weights={"a": 1, "c": 2} | wrong)


def test_weights_that_overflow_are_refused():
    with pytest.raises(InputError, match="divide them"):
        independence_number(nx.empty_graph(2), weights=[1e308, 1.5e308])
