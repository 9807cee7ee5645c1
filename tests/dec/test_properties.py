"""Properties of the convex program, hunted across every scale that it supports."""

from fractions import Fraction

import exact
import numpy as np
import pytest
from hypothesis import given, strategies as st
from strategies import generators, graphs, relabelled, with_extra_edge

from graphopt import FeedbackGraph, families, minimize_dec, verify


@st.composite
def problems(draw, max_size=10, exponents=(-6, 12)):
    graph = draw(
        graphs(
            max_size=max_size,
            probabilities=draw(st.booleans()),
            self_loops=draw(st.sampled_from([True, None])),
        )
    )
    rng, size = draw(generators), len(graph)
    shapes = [rng.random(size), rng.integers(3, size=size) / 2, 10 ** rng.uniform(-12, 0, size)]
    return graph, shapes[draw(st.integers(0, 2))], 10 ** draw(st.floats(*exponents))


def newton(graph, losses, gamma, **options):
    return minimize_dec(graph, losses=losses, gamma=gamma, solvers=["newton"], **options)


def assert_overlap(a, b, factor=1.0):
    assert a.lower_bound <= factor * b.upper_bound * (1 + 1e-12)
    assert factor * b.lower_bound <= a.upper_bound * (1 + 1e-12)


def assert_sound(result, graph, losses, gamma):
    """Each bound must hold in exact arithmetic, up to the final division by gamma."""
    last_digit = 1 + Fraction(1, 2**52)
    primal = exact.objective(graph, losses, gamma, result.probabilities)
    assert primal <= Fraction(result.upper_bound) * last_digit
    dual = exact.dual_objective(graph, losses, gamma, result.dual)
    assert 0 <= Fraction(result.lower_bound) <= dual * last_digit


@given(problems(max_size=60), generators)
def test_newton_alone_certifies_a_distribution_that_verifies(problem, rng):
    graph, losses, gamma = problem
    result = newton(*problem)
    assert result.upper_bound - result.lower_bound <= 1e-6 * max(result.upper_bound, 1 / gamma)
    assert result.lower_bound <= result.value <= result.upper_bound
    assert result.probabilities[rng.choice(len(graph), p=result.probabilities)] > 0
    assert verify(result, graph, losses=losses, gamma=gamma).faults == ()


@given(problems(exponents=(-6, 40)))
def test_bounds_hold_exactly_even_beyond_the_supported_range(problem):
    assert_sound(newton(*problem, check=False), *problem)


@given(problems(max_size=6), st.sampled_from(["clarabel", "ecos"]))
def test_a_conic_solver_is_sound_and_agrees_with_newton(problem, solver):
    graph, losses, gamma = problem
    result = minimize_dec(graph, losses=losses, gamma=gamma, solvers=[solver], check=False)
    assert_sound(result, *problem)
    assert_overlap(result, newton(*problem))


@given(problems(max_size=60), st.booleans())
def test_the_sparse_method_is_sound_and_agrees_with_the_dense_one(problem, warm):
    graph, losses, gamma = problem
    guess = newton(graph, 1.001 * losses, gamma) if warm else None
    result = minimize_dec(
        graph, losses=losses, gamma=gamma, solvers=["sparse"], warm_start=guess, check=False
    )
    assert result.attempts[0].gap < 1e-4  # Alone, it can stall just short of 1e-6 on faint edges.
    assert verify(result, graph, losses=losses, gamma=gamma).faults == ()
    assert_overlap(result, newton(*problem))
    if len(graph) <= 10:
        assert_sound(result, *problem)


@given(problems(), generators)
def test_relabelling_leaves_the_optimum_alone(problem, rng):
    graph, losses, gamma = problem
    by_label = dict(zip(graph.labels, losses, strict=True))
    other = relabelled(graph, rng)
    result = newton(other, by_label, gamma)
    assert result.labels == other.labels
    assert_overlap(result, newton(*problem))


@given(problems(), st.integers(-(10**9), 10**9))
def test_shifting_losses_leaves_the_optimum_alone(problem, shift):
    graph, losses, gamma = problem
    losses = np.round(losses * 2**20) / 2**20  # So that the shift is exact.
    assert_overlap(newton(graph, losses + shift, gamma), newton(graph, losses, gamma))


@given(problems(), st.integers(-40, 40))
def test_scaling_losses_up_and_gamma_down_scales_the_optimum(problem, exponent):
    (graph, losses, gamma), scale = problem, 2.0**exponent
    assert_overlap(newton(graph, scale * losses, gamma / scale), newton(*problem), scale)


@given(problems())
def test_rewards_are_negated_losses(problem):
    graph, losses, gamma = problem
    assert_overlap(minimize_dec(graph, rewards=-losses, gamma=gamma), newton(*problem))


@given(problems(), generators)
def test_an_extra_edge_never_raises_the_optimum(problem, rng):
    graph, losses, gamma = problem
    denser = newton(with_extra_edge(graph, rng), losses, gamma)
    assert denser.lower_bound <= newton(*problem).upper_bound


@given(problems(max_size=30), generators, st.floats(-8, 0))
def test_a_warm_start_reaches_the_same_optimum(problem, rng, exponent):
    graph, losses, gamma = problem
    moved = with_extra_edge(graph, rng), losses + 10**exponent * rng.random(len(graph)), gamma
    assert_overlap(newton(*moved, warm_start=newton(*problem)), newton(*moved))


@given(st.integers(1, 40), generators, st.floats(-6, 12))
def test_a_plain_bandit_has_the_closed_form_optimum(size, rng, exponent):
    result = newton(families.bandit(size), rng.random(size), 10**exponent)
    assert result.lower_bound <= (size - 1) / 10**exponent <= result.upper_bound


def test_the_row_plays():
    """Only action 0 reveals anything, so it must be played although it is the worst."""
    graph = FeedbackGraph([[1, 1], [0, 0]], labels=["taste", "ship"])
    result = newton(graph, {"ship": 0.0, "taste": 1.0}, 1e4)
    assert result.value == pytest.approx(2e-4, rel=1e-3)
    assert result.probabilities[0] > 0
