import itertools
import math
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.optimize import linprog
from strategies import generators, graphs, relabelled, with_extra_edge

from graphopt import (
    DominationResult,
    FeedbackGraph,
    InputError,
    Status,
    families,
    fractional_domination,
)
from graphopt.core.deadline import Deadline
from graphopt.domination import methods, solver
from graphopt.domination.bounds import bracket
from graphopt.domination.problem import TOLERANCE, Point, origin, pose

METHODS = [methods.dense_simplex, methods.simplex, methods.interior_point, methods.gradient]
KNOWN = {
    "karate club": (nx.karate_club_graph(), 4),
    "Petersen": (nx.petersen_graph(), 2.5),
    "cycle": (nx.cycle_graph(7), 7 / 3),
    "directed cycle": (nx.cycle_graph(5, nx.DiGraph), 2.5),
    "hypercube": (nx.hypercube_graph(5), 32 / 6),
    "cops and robbers": (families.cops_and_robbers(6), 6 / 5),
    "faint cycle": (1e-12 * (np.eye(3) + np.eye(3, k=1) + np.eye(3, k=-2)), 1.5e12),
    "inventory": (families.inventory(9), 1),
    "one node": ([[0.25]], 4),
}
any_graph = graphs(max_size=14, self_loops=None) | graphs(
    max_size=14, probabilities=True, self_loops=None
)


def extras(graph, rng, decades=2):
    """Costs, some of them zero, and targets."""
    costs = 10 ** rng.uniform(-decades, decades, len(graph)) * (rng.random(len(graph)) < 0.9)
    return {"costs": costs, "targets": [label for label in graph.labels if rng.random() < 0.7]}


def assert_proved(graph, result, costs=None, targets=None):
    """Check both points with plain NumPy."""
    matrix = graph.to_dense()
    costs = np.ones(len(graph)) if costs is None else np.array(costs)
    demand = np.array([targets is None or label in targets for label in graph.labels])
    assert min(result.weights.min(), result.dual.min()) >= 0
    assert (result.weights @ matrix >= demand * (1 - 1e-12)).all()
    assert (matrix @ result.dual <= costs * (1 + 1e-12)).all()
    assert not result.dual[~demand].any()
    assert result.value == result.upper_bound == pytest.approx(costs @ result.weights, 1e-12, 0)
    assert result.lower_bound == pytest.approx(result.dual.sum(), 1e-12, 0)
    assert result.lower_bound <= result.upper_bound < math.inf
    closed = result.upper_bound - result.lower_bound <= TOLERANCE * result.upper_bound
    assert (result.status is Status.OPTIMAL) == closed


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", KNOWN)
def test_each_method_alone_finds_the_known_optimum(name, method, monkeypatch):
    monkeypatch.setattr(methods, "plan", lambda *_: [method])
    graph, optimum = FeedbackGraph(KNOWN[name][0]), KNOWN[name][1]
    result = fractional_domination(graph)
    assert result.status is Status.OPTIMAL
    assert result.value == pytest.approx(optimum, rel=TOLERANCE)
    assert_proved(graph, result)


@given(any_graph, generators, st.sampled_from([None, 0, 2, 15]))
def test_the_bounds_meet(graph, rng, decades):
    options = {} if decades is None else extras(graph, rng, decades)
    result = fractional_domination(graph, **options)
    assert result.status is Status.OPTIMAL
    assert_proved(graph, result, **options)


@pytest.mark.parametrize("method", METHODS[:3])
@given(graph=graphs(min_size=8, max_size=25, probabilities=True, self_loops=None), rng=generators)
def test_each_exact_method_copes_with_faint_edges(method, graph, rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(methods, "plan", lambda *_: [method])
        assert fractional_domination(graph, **extras(graph, rng)).status is Status.OPTIMAL


@given(graphs(self_loops=None), generators)
def test_the_value_is_scipys(graph, rng):
    options = extras(graph, rng)
    demand = [-float(label in options["targets"]) for label in graph.labels]
    expected = linprog(options["costs"], -graph.to_dense().T, demand).fun
    assert fractional_domination(graph, **options).value == pytest.approx(expected)


@given(any_graph, generators)
def test_relabelling_changes_nothing(graph, rng):
    options = extras(graph, rng)
    options["costs"] = dict(zip(graph.labels, options["costs"], strict=True))
    first = fractional_domination(graph, **options)
    second = fractional_domination(relabelled(graph, rng), **options)
    assert first.value == pytest.approx(second.value, rel=TOLERANCE)


@given(any_graph, generators)
def test_an_extra_edge_never_raises_the_optimum(graph, rng):
    denser = fractional_domination(with_extra_edge(graph, rng))
    assert denser.lower_bound <= fractional_domination(graph).upper_bound * (1 + 1e-12)


def test_the_row_plays():
    result = fractional_domination(nx.DiGraph([("b", "a"), ("b", "c")]))
    assert dict(zip(result.labels, result.weights, strict=True)) == {"a": 0, "b": 1, "c": 0}


@pytest.mark.parametrize("size", [40, 500])
@pytest.mark.parametrize("time_limit", [None, 1000])
def test_the_answer_is_a_vertex_and_always_the_same(size, time_limit):
    matrix = nx.to_numpy_array(nx.circulant_graph(size, range(1, 13))) + np.eye(size)
    weights = fractional_domination(matrix, time_limit=time_limit).weights
    tight = matrix[np.ix_(weights > 0, weights @ matrix < 1 + 1e-9)]
    assert np.linalg.matrix_rank(tight) == len(tight)
    assert (weights == fractional_domination(matrix).weights).all()


@given(any_graph, generators)
def test_no_time_at_all_still_gives_finite_bounds(graph, rng):
    options = extras(graph, rng)
    result = fractional_domination(graph, time_limit=0, **options)
    assert result.status is not Status.INACCURATE
    assert_proved(graph, result, **options)


@pytest.mark.parametrize("looks", [1, 2, 5, 30])
def test_a_limit_at_any_stage_gives_valid_bounds(looks, monkeypatch):
    clock = itertools.count()
    monkeypatch.setattr(Deadline, "passed", property(lambda _: next(clock) >= looks))
    graph = FeedbackGraph(nx.barabasi_albert_graph(1500, 3, seed=0))
    result = fractional_domination(graph, time_limit=1000)
    assert result.status is Status.TIME_LIMIT
    assert_proved(graph, result)


@given(any_graph, generators, st.sampled_from([None, 0, 2, 15]), st.sampled_from([None, 0]))
def test_the_bounds_hold_in_exact_arithmetic(graph, rng, decades, time_limit):
    costs = np.ones(len(graph)) if decades is None else extras(graph, rng, decades)["costs"]
    result = fractional_domination(graph, costs=costs, time_limit=time_limit)
    exact = np.frompyfunc(Fraction, 1, 1)
    G, c, z, y = map(exact, (graph.to_dense(), costs, result.weights, result.dual))
    assert c @ z / min(1, *z @ G) <= result.upper_bound
    loads = [load / cost for load, cost in zip(G @ y, c, strict=True) if load]
    assert result.lower_bound <= y.sum() / max([1, *loads])


def test_a_wrong_answer_moves_on_to_the_next_method(monkeypatch):
    def wrong(problem, goal):
        return origin(problem)

    monkeypatch.setattr(methods, "dense_simplex", wrong)
    assert fractional_domination(nx.petersen_graph()).value == pytest.approx(2.5)
    monkeypatch.setattr(methods, "plan", lambda *_: [wrong])
    assert fractional_domination(nx.petersen_graph()).status is Status.INACCURATE


@given(any_graph, generators)
def test_any_point_is_repaired_to_valid_bounds(graph, rng):
    options = extras(graph, rng)
    junk = rng.choice([np.nan, np.inf, -1, 0, 1e-20, 0.3, 1, 1e15], size=(2, len(graph)))
    found = bracket(pose(graph, **options), Point(*junk))
    status = Status.OPTIMAL if found.meets(TOLERANCE) else Status.INACCURATE
    bounds = found.upper, min(found.lower, found.upper), found.upper
    result = DominationResult(*bounds, status, found.cover, found.packing, graph.labels)
    assert_proved(graph, result, **options)


def test_answers_are_remembered_and_safe_from_the_caller(monkeypatch):
    graph = families.star(4)
    calls = [{}, {"costs": [9, 1, 1, 1]}, {"targets": []}]
    for options in calls:
        result = fractional_domination(graph, **options)
        result.weights[:] = result.dual[:] = -1
    monkeypatch.delattr(solver, "solve")
    for options, value in zip(calls, [1, 3, 0], strict=True):
        result = fractional_domination(graph, time_limit=0, **options)
        assert result.value == value
        assert_proved(graph, result, **options)


def test_an_unfinished_answer_is_not_remembered():
    graph = FeedbackGraph(nx.petersen_graph())
    assert fractional_domination(graph, time_limit=0).status is Status.TIME_LIMIT
    assert fractional_domination(graph).status is Status.OPTIMAL


def test_only_targets_need_to_be_revealed():
    assert fractional_domination([[1, 0], [0, 0]], targets=[0]).value == 1


def test_an_edge_at_the_limit_of_double_precision_does_no_harm():
    matrix = nx.to_numpy_array(nx.cycle_graph(7)) + np.eye(7) + 5e-324
    assert fractional_domination(matrix).value == pytest.approx(7 / 3)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (FeedbackGraph([[1, 0], [1, 0]], labels="ab"), {}, "no action reveals node 'b'"),
        (np.eye(2), {"costs": [1, -1]}, "costs is -1.0 at node 1"),
        (np.eye(2), {"costs": [1]}, "costs has length 1"),
        (np.eye(2), {"targets": [2]}, "targets names 2"),
        (np.eye(2), {"tol": 0}, "tol must be"),
        (np.eye(2), {"progress": True}, "progress must be"),
        (np.eye(2), {"time_limit": -1}, "time_limit"),
        (np.eye(2), {"costs": [1e308, 1e308]}, "overflows"),
        (1e-320 * (np.eye(3) + np.eye(3, k=1) + np.eye(3, k=-2)), {}, "overflows"),
    ],
)
def test_bad_input_is_named(graph, options, message):
    with pytest.raises(InputError, match=message):
        fractional_domination(graph, **options)
