"""The information ratio against cvxpy, exact arithmetic and known answers."""

import itertools
import math
from fractions import Fraction

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from scipy import sparse
from strategies import generators, graphs

import graphopt
from graphopt import InputError, Status, minimize_information_ratio


@settings(max_examples=40)
@given(graphs(max_size=15, probabilities=True), generators)
def test_the_value_is_cvxpys(graph, rng):
    regrets, gains = rng.uniform(0.05, 1, (2, len(graph))) ** [[1], [2]]
    p = cp.Variable(len(graph), nonneg=True)
    ratio = cp.quad_over_lin(regrets @ p, (graph.to_dense() @ gains) @ p)
    best = cp.Problem(cp.Minimize(ratio), [cp.sum(p) == 1]).solve(solver="CLARABEL")
    result = minimize_information_ratio(graph, regrets=regrets, gains=gains)
    assert result.value == pytest.approx(best, rel=1e-5, abs=1e-7)


def exact_optimum(regrets, information):
    """Try every pair of actions, at its best mixture."""
    points = list(zip(regrets, information, strict=True))
    for (low, less), (high, more) in itertools.permutations(list(points), 2):
        if low < high and less < more:
            share = min(1, max(0, low / (high - low) - 2 * less / (more - less)))
            points.append((low + share * (high - low), less + share * (more - less)))
    return min(0 if d == 0 else d * d / i if i else math.inf for d, i in points)


@given(
    graphs(probabilities=True, self_loops=None, observable=False),
    generators,
    st.sampled_from([0, 1e-15, 1, 10, 60]),
    st.sampled_from([0, 0.2]),
)
def test_the_bounds_hold_in_exact_arithmetic_and_meet(graph, rng, spread, zeros):
    shape = 2, len(graph)
    regrets, gains = 10.0 ** rng.uniform(-spread, spread, shape) * (rng.random(shape) >= zeros)
    result = minimize_information_ratio(graph, regrets=regrets, gains=gains)
    exact = np.vectorize(Fraction, "O")
    optimum = exact_optimum(exact(regrets), exact(graph.to_dense()) @ exact(gains))
    assert result.lower_bound <= optimum <= result.upper_bound
    assert result.upper_bound == pytest.approx(result.lower_bound, rel=1e-12, abs=0)
    assert result.status == Status.OPTIMAL
    assert np.count_nonzero(result.probabilities) <= 2
    assert graphopt.verify(result, graph, regrets=regrets, gains=gains)


def test_rows_play_and_values_go_by_label():
    graph = graphopt.FeedbackGraph([[0, 1], [0, 0]], add_self_loops=False, labels=["ask", "go"])
    result = minimize_information_ratio(
        graph, regrets={"go": 1, "ask": 5}, gains={"go": 2, "ask": 9}
    )
    assert (result.labels, result.probabilities.tolist()) == (("ask", "go"), [0.25, 0.75])
    assert result.value == 8


def test_with_nothing_to_learn_the_least_regret_is_played():
    result = minimize_information_ratio(np.eye(3), regrets=[2, 1, 3], gains=[0, 0, 0])
    assert (result.probabilities.tolist(), result.lower_bound) == ([0, 1, 0], math.inf)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_ratio_out_of_range_still_has_its_distribution(scale):
    problem = {"regrets": [scale, 5 * scale], "gains": [0, 1]}
    result = minimize_information_ratio(np.eye(2), **problem)
    assert result.probabilities == pytest.approx([0.75, 0.25])
    assert (result.status, result.lower_bound) == (Status.INACCURATE, 0)
    assert graphopt.verify(result, np.eye(2), **problem)


def test_a_large_graph_stays_sparse_with_every_action_on_the_hull():
    regrets = np.linspace(1, 2, 200_000)
    gains = np.sqrt(regrets - 1)
    result = minimize_information_ratio(sparse.eye_array(200_000), regrets=regrets, gains=gains)
    assert result.status == Status.OPTIMAL
    assert result.value == pytest.approx((4 / 3) ** 2 * 3**0.5)


@pytest.mark.parametrize(
    ("regrets", "gains", "message"),
    [
        ([1, -1], [1, 1], "regrets is -1"),
        ([1, 1], [np.nan, 1], "gains is NaN"),
        ([np.inf, 1], [1, 1], "regrets is inf"),
        ([1, 1], [1, -2], "gains is -2"),
        ([1], [1, 1], "length 1"),
        ([1, 1], [1e308, 1e308], "overflow"),
    ],
)
@pytest.mark.parametrize("form", [list, np.float64])
def test_bad_input_is_named(regrets, gains, message, form):
    with pytest.raises(InputError, match=message):
        minimize_information_ratio(np.ones((2, 2)), regrets=form(regrets), gains=form(gains))
