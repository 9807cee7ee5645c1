import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from strategies import generators, graphs, relabelled

from graphopt import (
    FeedbackGraph,
    InputError,
    Status,
    acyclic_number,
    domination_number,
    exploration_set,
    families,
    highs,
    independence_number,
    observability,
    weak_domination_number,
)
from graphopt.domination import numbers
from graphopt.domination.search import Search
from graphopt.independence import acyclic, acyclic_number as acyclic_solver

FUNCTIONS = [domination_number, weak_domination_number, acyclic_number]
any_graph = graphs() | graphs(self_loops=None) | graphs(self_loops=None, probabilities=True)


def weakly_observable(edges):
    return [
        j
        for j, column in enumerate(edges.T)
        if column.any() and not column[j] and not np.delete(column, j).all()
    ]


def is_witness(function, edges, members):
    members = list(members)
    if function is acyclic_number:
        inside = (edges & ~np.eye(len(edges), dtype=bool))[np.ix_(members, members)]
        return not np.linalg.matrix_power(inside, len(members)).any()
    targets = weakly_observable(edges) if function is weak_domination_number else slice(None)
    return edges[members].any(axis=0)[targets].all()


def brute_force(function, edges):
    sizes = range(len(edges) + 1)
    for size in reversed(sizes) if function is acyclic_number else sizes:
        subsets = itertools.combinations(range(len(edges)), size)
        if any(is_witness(function, edges, members) for members in subsets):
            return size
    return None


@pytest.mark.parametrize("function", FUNCTIONS)
@given(graph=any_graph, time_limit=st.sampled_from([None, None, 0]))
def test_the_bounds_enclose_brute_force_and_meet_given_time(function, graph, time_limit):
    edges = graph.to_dense() > 0
    result = function(graph, time_limit=time_limit)
    assert result.lower_bound <= brute_force(function, edges) <= result.upper_bound
    closed = result.lower_bound == result.upper_bound
    assert result.status is (Status.OPTIMAL if closed else Status.TIME_LIMIT)
    assert closed or time_limit == 0
    assert result.quantity == function.__name__
    assert is_witness(function, edges, result.indices)
    assert result.nodes == tuple(graph.labels[i] for i in result.indices)
    assert len(result.nodes) == result.value


@pytest.mark.parametrize("seed", range(8))
def test_cycles_from_highs_alone_reach_the_optimum(seed, monkeypatch):
    monkeypatch.setattr(acyclic, "_PASSES", 1)
    upper = np.triu(np.random.default_rng(seed).random((11, 11)) < 0.5, 1)
    tournament = upper | np.tril(~upper.T, -1)
    result = acyclic_number(tournament)
    assert result.lower_bound == result.upper_bound == brute_force(acyclic_number, tournament)


def test_the_queens_problem_needs_the_search():
    row, column = np.divmod(np.arange(49), 7)
    down, across = abs(row[:, None] - row), abs(column[:, None] - column)
    result = domination_number((down == 0) | (across == 0) | (down == across))
    assert (result.value, result.status) == (4, Status.OPTIMAL)


@pytest.mark.parametrize("function", FUNCTIONS)
@given(graph=graphs(max_size=14, self_loops=None), rng=generators)
def test_relabelling_changes_nothing(function, graph, rng):
    assert function(graph).value == function(relabelled(graph, rng)).value


@given(graphs(), generators)
def test_the_acyclic_number_bounds_the_greedy_set_and_alpha(graph, rng):
    largest, alpha = acyclic_number(graph).value, independence_number(graph).value
    assert len(exploration_set(graph, rng.random(len(graph))).nodes) <= largest
    assert alpha <= largest
    assert graph.directed or alpha == largest


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("time_limit", [0, 0.01, 0.3])
def test_a_hard_graph_returns_at_the_limit(function, time_limit):
    edges = np.random.default_rng(0).random((300, 300)) < 0.05
    result = function(edges, time_limit=time_limit)
    assert result.status is Status.TIME_LIMIT
    assert 0 < result.lower_bound < result.upper_bound <= 300
    assert is_witness(function, edges, result.indices)


@pytest.mark.parametrize("point", [np.zeros, np.ones])
def test_a_wrong_point_from_highs_is_not_passed_on(point, monkeypatch):
    monkeypatch.setattr(highs, "solve", lambda m, *_, **__: highs.Solution(point(m.costs.size)))
    monkeypatch.setattr(Search, "_improve", lambda *_, **__: None)
    result = domination_number(nx.grid_2d_graph(7, 7))
    assert result.status is Status.INACCURATE
    assert result.lower_bound <= 12 < result.upper_bound


def test_the_witness_and_the_bounds_are_rechecked(monkeypatch):
    for chosen, lower, fault in [(1, 1.0, "no member of the set reveals 2"), (0, 2.0, "cross")]:
        answer = np.arange(3) == chosen, lower
        monkeypatch.setattr(numbers, "cheapest_cover", lambda *_, answer=answer: answer)
        with pytest.raises(RuntimeError, match=fault):
            domination_number(families.star(3))
    whole = np.arange(3, dtype=np.int32), 3
    monkeypatch.setattr(acyclic_solver, "largest_acyclic_set", lambda *_: whole)
    with pytest.raises(RuntimeError, match="fails its check"):
        acyclic_number(nx.cycle_graph(3, nx.DiGraph))


@given(graphs(self_loops=None, observable=False, probabilities=True))
def test_observability_follows_the_definition(graph):
    edges = graph.to_dense() > 0
    hidden, weak = np.flatnonzero(~edges.any(axis=0)).tolist(), weakly_observable(edges)
    found = observability(graph)
    assert found.kind == ("none" if hidden else "weak" if weak else "strong")
    assert found.indices.tolist() == (hidden or weak)
    assert found.nodes == tuple(graph.labels[i] for i in hidden or weak)


@pytest.mark.parametrize("graph", [families.apple_tasting(), families.cops_and_robbers(4)])
def test_a_graph_can_be_strongly_observable_without_self_loops(graph):
    assert observability(graph).kind == "strong"
    assert weak_domination_number(graph).nodes == ()


@pytest.mark.parametrize("function", FUNCTIONS[:2])
def test_a_node_that_nothing_reveals_is_named(function):
    with pytest.raises(InputError, match="no action reveals node 'b'"):
        function(FeedbackGraph([[1, 0], [1, 0]], labels="ab"))
