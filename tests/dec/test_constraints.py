"""The convex program under linear constraints."""

from dataclasses import replace
from fractions import Fraction

import exact
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint
from strategies import generators, graphs

import graphopt
from graphopt import FeedbackGraph, InputError, families, minimize_dec, minimize_dec_batch, verify
from graphopt.testing import dec_problems

KINDS = ["caps", "floors", "seen", "bands", "equal", "bans", "fixed", "flat", "repeated", "all"]
STAR = FeedbackGraph(families.star(4).to_dense(), labels=["hub", "a", "b", "c"])
DATA = {"rewards": [0.1, 0.9, 0.8, 0.3], "gamma": 100}
PAIR = {"coefficients": {"b": 1, "c": 1}}
LIMITS = {"at_least": 0.01, "at_most": {"a": 0.5}, "min_seen": {"c": 0.1}}
LIMITS["constraints"] = [PAIR | {"at_most": 0.3}]


def feasible_limits(kind, graph, rng):
    """Constraints that one random distribution meets."""
    G, size = graph.to_dense(), len(graph)
    p, A = rng.dirichlet(np.full(size, 2.0)), rng.integers(-2, 4, (3, size)).astype(float)
    some, x, twice = rng.random(size) < 0.4, A @ p, np.vstack([A, A[:1], np.ones(size)])
    options = {
        "caps": {"at_most": np.minimum(p * rng.uniform(1, 3, size), 1)},
        "floors": {"at_least": p * rng.random(size)},
        "seen": {"min_seen": p @ G * rng.uniform(0, 0.99, size)},
        "bands": {"constraints": [LinearConstraint(sparse.csr_array(A), x - 0.05, x + 0.05)]},
        "equal": {"constraints": LinearConstraint(A, x, x)},
        "bans": {"at_most": 1.0 - some * G[~some].any(axis=0).all()},
        "fixed": {"at_least": p * some, "at_most": np.where(some, p, 1)},
        "flat": {"constraints": [LinearConstraint(A, lb=x), LinearConstraint(A, ub=x)]},
        "repeated": {"constraints": [LinearConstraint(twice, twice @ p, twice @ p)]},
    }
    mixed = options["caps"] | options["floors"] | options["seen"] | options["equal"]
    return options.get(kind, mixed)


@st.composite
def problems(draw, max_size=8, exponents=(-2, 6)):
    graph = draw(
        graphs(
            max_size=max_size,
            probabilities=draw(st.booleans()),
            self_loops=draw(st.sampled_from([True, None])),
        )
    )
    rng, gamma = draw(generators), 10 ** draw(st.floats(*exponents))
    data = {"losses": rng.random(len(graph)), "gamma": gamma}
    return graph, data, feasible_limits(draw(st.sampled_from(KINDS)), graph, rng)


def exact_rows(graph, limits, prices):
    """Yield each row with its two sides and its signed price."""
    size = len(graph)
    for name, A, sign in [
        ("at_least", np.eye(size), -1),
        ("at_most", np.eye(size), 1),
        ("min_seen", graph.to_dense().T, -1),
    ]:
        for a, side, y in zip(A, limits.get(name, ()), prices.get(name, ()), strict=False):
            yield a, *((-np.inf, side) if sign > 0 else (side, np.inf)), sign * y
    listed, y = limits.get("constraints", []), iter(prices.get("constraints", ()))
    for each in listed if isinstance(listed, list) else [listed]:
        yield from zip(sparse.csr_array(each.A).toarray(), each.lb, each.ub, y, strict=False)


def assert_sound(result, graph, data, limits):
    """The point must be feasible, and each bound must hold in rational arithmetic."""
    p, tolls = exact.rational(result.probabilities), 0
    for a, lower, upper, y in exact_rows(graph, limits, result.prices):
        assert lower - 1e-9 <= exact.rational(a) @ p <= upper + 1e-9
        if y:
            tolls += Fraction(y) * (exact.rational(a) - Fraction(upper if y > 0 else lower))
    last_digit = 1 + Fraction(1, 2**51)
    primal = exact.objective(graph, **data, probabilities=result.probabilities)
    assert primal <= Fraction(result.upper_bound) * last_digit
    dual = exact.dual_objective(graph, **data, dual=result.dual, tolls=tolls)
    assert Fraction(result.lower_bound) <= max(dual, 0) * last_digit
    assert verify(result, graph, **data, **limits).faults == ()


@given(problems(max_size=12))
def test_the_default_certifies_with_exact_bounds(problem):
    graph, data, limits = problem
    assert_sound(minimize_dec(graph, **data, **limits), *problem)


@given(dec_problems(constrained=True))
def test_the_hard_corners_give_answers_that_verify(problem):
    result = minimize_dec(problem.graph, **problem.arguments, solvers=["newton"], check=False)
    assert verify(result, problem.graph, **problem.arguments).faults == ()


@given(problems(), st.sampled_from(["sparse", "sparse", "sparse", "clarabel"]))
def test_the_methods_are_sound_and_agree(problem, solver):
    graph, data, limits = problem
    dense, other = (
        minimize_dec(graph, **data, **limits, solvers=[name], check=False)
        for name in ("newton", solver)
    )
    assert_sound(other, *problem)
    assert max(dense.lower_bound, other.lower_bound) <= (1 + 1e-7) * min(
        dense.upper_bound, other.upper_bound
    )


@pytest.mark.parametrize("solver", ["newton", "sparse", "clarabel"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_method_alone_certifies_each_kind(kind, solver):
    rng, graph = np.random.default_rng(1), families.random(20, 0.2, rng=0)
    data, limits = {"losses": rng.random(20), "gamma": 300}, feasible_limits(kind, graph, rng)
    result = minimize_dec(graph, **data, **limits, solvers=[solver])
    assert_sound(result, graph, data, limits)
    assert result.lower_bound > minimize_dec(graph, **data).upper_bound


@pytest.mark.parametrize("gamma", [1e2, 1e6])
def test_a_network_is_certified_under_every_keyword(gamma):
    rng, graph = np.random.default_rng(0), families.random(3000, 0.001, rng=0)
    rows = LinearConstraint(rng.random((3, 3000)) < 0.3, [0, 0.45, 0.3], [0.2, 1, 0.3])
    data = {"losses": rng.random(3000), "gamma": gamma, "constraints": rows}
    data |= {"at_least": 1e-6, "at_most": 0.01, "min_seen": 1e-5}
    result = minimize_dec(graph, **data, solvers=["sparse"])
    assert verify(result, graph, **data).faults == ()


@pytest.mark.parametrize(
    "limits",
    [
        {"at_most": {"a": 0}},
        {"constraints": {"coefficients": {"a": 2}, "at_most": 0}},
        {"constraints": LinearConstraint([1, 0, 1, 1], 1, 1)},
    ],
)
def test_forbidding_an_action_has_one_answer_however_it_is_said(limits):
    result = minimize_dec(STAR, **DATA, **limits, solvers=["newton"])
    banned = minimize_dec(STAR, **DATA, at_most=[1, 0, 1, 1])
    assert banned.probabilities[1] == 0
    assert result.value == pytest.approx(banned.value, rel=2e-6)
    assert verify(result, STAR, **DATA, **limits).faults == ()


@pytest.mark.parametrize(
    ("name", "place", "tighter"),
    [
        ("at_most", 1, {"at_most": {"a": 0.5 - 1e-5}}),
        ("min_seen", 3, {"min_seen": {"c": 0.3 + 1e-5}}),
        ("at_least", 3, {"at_least": {"c": 0.05 + 1e-5}}),
        ("constraints", 0, {"constraints": PAIR | {"at_most": 0.1 - 1e-5}}),
    ],
)
def test_a_price_is_the_slope_of_the_optimum(name, place, tighter):
    looser = {"at_most": {"a": 0.5}, "min_seen": {"c": 0.3}, "at_least": {"c": 0.05}}
    looser["constraints"] = PAIR | {"at_most": 0.1}
    result = minimize_dec(STAR, **DATA, **{name: looser[name]}, tol=1e-10)
    slope = (minimize_dec(STAR, **DATA, **tighter, tol=1e-10).value - result.value) / 1e-5
    assert slope > 0.01
    assert result.prices[name][place] == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("solver", ["newton", "sparse"])
@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"at_least": 0.3}, "at_least adds up to 1.2 over nodes 'hub'"),
        ({"at_most": 0.2}, "at_most adds up to only 0.8"),
        ({"at_most": 0}, "at_most adds up to only 0"),
        ({"at_least": {"a": 0.2}, "at_most": {"a": 0}}, "over at_most for node 'a'"),
        ({"min_seen": {"c": 0.5}, "at_most": {"hub": 0.1, "c": 0.1, "a": 0.9}},
         "in at_most for nodes 'hub', 'c', and min_seen for node 'c';"),
        ({"at_least": {"b": 0.4}, "constraints": [PAIR | {"at_least": 0}, PAIR | {"at_most": 0.3}]},
         "in at_least for node 'b', and row 1 of constraints;"),
        ({"constraints": [LinearConstraint([[0, 1, 1, 0]] * 2, [0.5, 0.6], [0.5, 0.6])]},
         "rows 0, 1 of constraints"),
        ({"constraints": LinearConstraint([0, 0, 0, 0], 1, 2)}, "row 0 of constraints"),
        ({"at_most": {"hub": 0, "c": 0}}, "nodes 'hub', 'c', no action that reveals node 'c'"),
        ({"at_least": {"a": 0.5, "b": 0.5}}, "at_least .* no action that reveals node 'c'"),
        ({"constraints": LinearConstraint([1, 0, 0, 1], ub=0)}, "row 0 .* reveals node 'c'"),
        ({"at_most": 5}, r"at_most must be a finite number in \[0, 1\]"),
        ({"at_least": {"a": -0.1}}, "at_least is -0.1 at node 'a'"),
        ({"min_seen": {"d": 0.1}}, "'d', which is not a node"),
        ({"constraints": [[1, 0, 0, 0]]}, "must be a scipy.optimize.LinearConstraint"),
        ({"constraints": LinearConstraint([1, 0], 0, 1)}, "a column for each of 4 nodes"),
        ({"constraints": LinearConstraint([np.nan] * 4, 0, 1)}, "not finite"),
        ({"constraints": LinearConstraint([1] * 4, np.nan, 1)}, "nothing lies from nan"),
        ({"constraints": PAIR | {"atmost": 1}}, "did you mean 'at_most'"),
    ],
)  # fmt: skip
def test_bad_constraints_are_refused_by_name(limits, message, solver):
    with pytest.raises(InputError, match=message):
        minimize_dec(STAR, **DATA, **limits, solvers=[solver])


def test_a_conflict_on_a_network_is_refused_with_no_linear_program(monkeypatch):
    monkeypatch.delattr("graphopt.highs.solve")
    graph = families.random(3000, 0.001, rng=0)
    with pytest.raises(InputError, match="the conflict is in min_seen for nodes"):
        minimize_dec(graph, losses=np.linspace(0, 1, 3000), gamma=100, min_seen=0.01)


def test_columns_are_refused_where_they_could_be_labels_or_positions():
    graph = FeedbackGraph(np.eye(3), labels=[2, 0, 1])
    data = {"losses": {0: 0, 1: 1, 2: 1}, "gamma": 100}
    with pytest.raises(InputError, match="labels or positions"):
        minimize_dec(graph, **data, constraints=LinearConstraint([1, 0, 0], ub=0.5))
    result = minimize_dec(graph, **data, constraints={"coefficients": {0: 1}, "at_most": 0.5})
    assert result.probabilities[1] == pytest.approx(0.5, abs=1e-5)


def test_the_point_is_feasible_however_short_the_time():
    limits = {"constraints": LinearConstraint([[1, 2, 3, 4], [4, 1, 1, 2]], [3.5, 2], [3.5, 2])}
    result = minimize_dec(STAR, **DATA, **limits, time_limit=0)
    assert result.status == "time_limit"
    assert verify(result, STAR, **DATA, **limits).faults == ()


def test_verify_refutes_a_missed_constraint_and_a_false_price():
    result = minimize_dec(STAR, **DATA, **LIMITS)
    for name, tighter in [
        ("at_least", 0.3),
        ("at_most", {"a": 0.5 - 1e-6}),
        ("min_seen", 0.9),
        ("constraints", PAIR | {"at_most": 0.2}),
    ]:
        (fault,) = verify(result, STAR, **DATA, **LIMITS | {name: tighter}).faults
        assert fault.startswith(f"{name} is not met")
    for prices in (None, {"at_most": [1.0]}, {k: -x for k, x in result.prices.items()}):
        assert not verify(replace(result, prices=prices), STAR, **DATA, **LIMITS)
    assert "lower_bound" in verify(result, STAR, **DATA).faults[0]


def test_prices_are_saved_with_the_result(tmp_path):
    graphopt.save_result(minimize_dec(STAR, **DATA, **LIMITS), tmp_path / "result.json")
    loaded = graphopt.load_result(tmp_path / "result.json")
    assert loaded.to_pandas()["price of at_most"]["a"] > 0.1
    assert list(loaded.prices) == list(LIMITS)
    assert verify(loaded, STAR, **DATA, **LIMITS).faults == ()


@pytest.mark.parametrize("stacked", [False, True])
@pytest.mark.parametrize("graph", [STAR, [STAR] * 3])
def test_a_batch_takes_constraints_and_one_vector_for_many_gammas(graph, stacked):
    rewards, gammas = dict(zip(STAR.labels, DATA["rewards"], strict=True)), [1, 30, 1000]
    for limits in (LIMITS, {}):
        batch = minimize_dec_batch(graph, rewards=rewards, gamma=gammas, stacked=stacked, **limits)
        for i, gamma in enumerate(gammas):
            assert batch[i].status == "optimal"
            assert verify(batch[i], STAR, rewards=rewards, gamma=gamma, **limits).faults == ()
    with pytest.raises(InputError, match=r"problem 0: .* adds up to only"):
        minimize_dec_batch(graph, rewards=rewards, gamma=gammas, stacked=stacked, at_most=0.1)
