"""The order of solvers, limits, failures and bad input."""

import dataclasses
import pickle
import re

import numpy as np
import pytest
from scipy import sparse

from graphopt import FeedbackGraph, InputError, SolveError, families, minimize_dec, verify
from graphopt.dec import chain
from graphopt.dec.conic import model as conic
from graphopt.dec.conic.published import compare
from graphopt.dec.newton import dense as newton

GRAPH = families.random(12, 0.1, rng=0)
LOSSES = np.random.default_rng(0).random(12)


def solve(graph=GRAPH, **options):
    return minimize_dec(graph, **{"losses": LOSSES, "gamma": 100.0, **options})


def test_the_next_solver_runs_when_newton_stops_short(monkeypatch):
    monkeypatch.setattr(newton, "MAX_ITERATIONS", 1)
    result = solve()
    first, *_, last = result.attempts
    assert (first.solver, first.status, first.iterations) == ("newton", "stopped", 1)
    assert first.gap > 1e-6 >= last.gap
    assert (result.status, result.solver, last.solver) == ("optimal", "clarabel", "clarabel")
    assert all(attempt.seconds > 0 for attempt in result.attempts)


@pytest.mark.parametrize(
    ("graph", "losses", "gamma"),
    [
        ([[1e-7, 0, 1e-4], [1e-11, 1e-11, 1e-6], [1e-10, 0, 1e-5]], [0.7, 1, 0.2], 1e7),
        ([[1e-6, 1e-9], [1e-4, 0.1]], [0.3, 1], 1e9),
    ],
)
def test_newton_recovers_where_long_steps_jam(graph, losses, gamma):
    assert solve(graph, losses=losses, gamma=gamma, solvers=["newton"]).status == "optimal"


def test_each_of_newtons_runs_is_charged_its_own_time(monkeypatch):
    runs, run_once = [], newton._run_once
    monkeypatch.setattr(newton, "_run_once", lambda *given: runs.append(1) or run_once(*given))
    monkeypatch.setattr(chain, "perf_counter", lambda: len(runs))  # One tick for each run.
    result = solve(tol=1e-18, solvers=["newton"], check=False)
    assert [attempt.seconds for attempt in result.attempts] == [1, 1]


def test_an_absent_solver_is_skipped_in_plain_sight(monkeypatch):
    monkeypatch.setattr(conic, "installed", lambda name: name != "ecos")
    result = solve(solvers=["ecos", "scs"])
    assert (result.attempts[0].status, result.solver) == ("not installed", "scs")
    with pytest.raises(SolveError, match="ecos: not installed"):
        solve(solvers=["ecos"])


def test_a_false_claim_of_success_is_not_believed(monkeypatch):
    uniform = conic.Answer(np.full(12, 1 / 12), np.ones((3, 12)), np.zeros(0))
    monkeypatch.setattr(conic, "_solve", lambda *_: ("optimal", 5, uniform))
    result = solve(solvers=["clarabel"], check=False)
    assert result.status == "inaccurate"
    assert [attempt.status for attempt in result.attempts] == ["optimal"] * conic.PASSES


def test_bounds_from_different_attempts_are_combined(monkeypatch):
    def half(**spoiled):
        return lambda *arguments: [dataclasses.replace(newton.run(*arguments)[0], **spoiled)]

    monkeypatch.setitem(chain.BACK_ENDS, "ecos", half(lower=0.0, dual=None))
    monkeypatch.setitem(chain.BACK_ENDS, "scs", half(upper=1e9, p=None))
    result = solve(solvers=["ecos", "scs"])
    assert result.solver == "ecos"
    assert verify(result, GRAPH, losses=LOSSES, gamma=100.0)


def test_an_open_gap_raises_an_error_that_carries_the_best_result():
    with pytest.raises(SolveError, match="check=False") as caught:
        solve(tol=1e-18, solvers=["newton"])
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert result.status == "inaccurate"
    assert result.value == pytest.approx(solve().value, rel=1e-6)


@pytest.mark.parametrize("solver", chain.BACK_ENDS)
def test_a_time_limit_returns_a_distribution_and_valid_bounds(solver):
    result = solve(time_limit=0, solvers=[solver])
    assert result.status == "time_limit"
    assert 0 <= result.lower_bound <= solve().value <= result.upper_bound < np.inf
    assert verify(result, GRAPH, losses=LOSSES, gamma=100.0).faults == ()


@pytest.mark.parametrize("solver", [*filter(conic.installed, conic.SOLVERS)])
def test_a_distant_time_limit_changes_nothing(solver):
    assert solve(time_limit=1e6, solvers=[solver]).status == "optimal"


@pytest.mark.parametrize("solver", [*filter(conic.installed, conic.SOLVERS)])
def test_a_conic_solver_that_would_overrun_is_ended_at_the_limit(solver, monkeypatch):
    graph, losses = families.random(3000, 0.002, rng=0), np.linspace(0, 1, 3000)
    monkeypatch.setattr(
        conic, "ConeProgram", lambda *_: pytest.fail("begun where it cannot be ended")
    )
    result = solve(graph, losses=losses, solvers=[solver], time_limit=0.2)
    assert result.status == "time_limit"
    assert [attempt.status for attempt in result.attempts] == ["out of time"]
    assert verify(result, graph, losses=losses, gamma=100.0).faults == ()


def test_a_conic_solver_that_is_run_apart_gives_its_answer(monkeypatch):
    monkeypatch.setattr(conic, "_longest_stretch", lambda *_: 1e9)
    monkeypatch.setattr(conic, "ConeProgram", None)
    assert solve(solvers=["clarabel"], time_limit=1000, tol=1e-3).status == "optimal"


def test_newton_begins_no_step_that_would_end_long_after_the_limit():
    graph, losses = families.random(10_000, 0.0001, rng=0), np.linspace(0, 1, 10_000)
    result = solve(graph, losses=losses, solvers=["newton"], time_limit=1)
    assert result.status == "time_limit"
    assert [(each.status, each.iterations) for each in result.attempts] == [("out of time", 0)]


@pytest.mark.parametrize("density", [0.001, 0.02])
def test_a_large_problem_resumes_across_calls_of_the_kernel(density):
    graph, losses = families.random(700, density, rng=1), np.random.default_rng(1).random(700)
    result = minimize_dec(graph, losses=losses, gamma=30, solvers=["newton"])
    assert result.attempts[0].iterations > 1
    assert verify(result, graph, losses=losses, gamma=30).faults == ()


@pytest.mark.parametrize(
    ("solver", "info"), [("scs", {"status_val": -5}), ("ecos", {"exitFlag": -4})]
)
def test_ctrl_c_that_a_solver_caught_is_passed_on(monkeypatch, solver, info):
    if not conic.installed(solver):
        pytest.skip(f"{solver} is not installed")
    method = "cvxpy.reductions.solvers.solving_chain.SolvingChain.solve_via_data"
    monkeypatch.setattr(method, lambda *_, **__: {"info": info})
    with pytest.raises(KeyboardInterrupt):
        solve(solvers=[solver, "newton"])


def test_no_back_end_speaks(capfd):
    graph, losses = FeedbackGraph([[1, 1e-12], [0, 0]]), np.array([0.0, 1.0])
    assert len(compare(graph, losses, 100.0, 1e-18, None)) >= 5
    assert capfd.readouterr() == ("", "")


def test_a_close_warm_start_saves_iterations_and_a_distant_one_costs_none():
    earlier, cold = solve(), solve(losses=LOSSES + 1e-5 * LOSSES[::-1])
    warm = solve(losses=LOSSES + 1e-5 * LOSSES[::-1], warm_start=earlier)
    assert warm.attempts[0].iterations < cold.attempts[0].iterations
    distant = solve(losses=-LOSSES, warm_start=earlier)
    assert distant.attempts[0].iterations == solve(losses=-LOSSES).attempts[0].iterations


@pytest.mark.parametrize("junk", [np.nan, -1.0, 0.0, np.inf])
def test_a_spoiled_warm_start_cannot_spoil_the_answer(junk):
    spoiled = dataclasses.replace(solve(), probabilities=np.full(12, junk))
    assert verify(solve(warm_start=spoiled), GRAPH, losses=LOSSES, gamma=100.0)


def test_every_form_of_input_gives_one_answer_and_is_left_alone():
    losses, dense = LOSSES.copy(), GRAPH.to_dense()
    strided = np.repeat(LOSSES, 2)[::2]
    strided.flags.writeable = False
    results = [
        solve(graph, losses=values)
        for graph in (
            GRAPH,
            dense,
            np.asfortranarray(dense, ">f4"),
            dense > 0,
            dense.tolist(),
            sparse.coo_array(dense),
        )
        for values in (losses, strided, losses.tolist(), dict(enumerate(losses)))
    ]
    assert {result.value for result in results} == {solve().value}
    assert np.array_equal(losses, LOSSES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gamma": 0}, "gamma must be a finite number above 0, not 0"),
        ({"gamma": float("nan")}, "gamma must be"),
        ({"gamma": "10"}, "not '10'"),
        ({"gamma": 1e-300}, "at least 1e-200"),
        ({"gamma": 1e300, "losses": 1e300 * LOSSES}, "floating-point range"),
        ({"losses": LOSSES[:5]}, "losses has length 5"),
        ({"losses": np.where(np.arange(12) == 3, np.nan, LOSSES)}, "losses is NaN at node 3"),
        ({"losses": np.where(np.arange(12) == 0, -np.inf, LOSSES)}, "losses is -inf at node 0"),
        ({"losses": None}, "neither"),
        ({"rewards": LOSSES}, "both"),
        ({"tol": 0}, "tol must be"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"solvers": "newton"}, "list of names"),
        ({"solvers": []}, "solvers is empty"),
        ({"solvers": ["clarabell"]}, "did you mean 'clarabel'"),
        ({"warm_start": LOSSES}, "result of minimize_dec"),
        ({"graph": [[1, 0], [1, 0]], "losses": [0, 1]}, "no action reveals node 1"),
        ({"graph": np.array([[1.0, 0], [1, 0]]), "losses": [0, 1]}, "no action reveals node 1"),
        ({"graph": np.array([[1.0, np.nan], [0, 1]]), "losses": [0, 1]}, "NaN on the edge"),
        ({"graph": np.array([[1.0, -1], [0, 1]]), "losses": [0, 1]}, "must lie in [0, 1]"),
        ({"graph": np.array([[0.0, 1], [1, 0]]), "losses": [0, 1]}, "no self-loop"),
        ({"graph": np.ones((2, 3)), "losses": [0, 1]}, "square"),
        ({"progress": 1}, "progress must be a function"),
        (
            {"graph": families.bandit(10_001), "losses": np.zeros(10_001), "solvers": ["newton"]},
            "newton takes at most 10,000",
        ),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        solve(**options)


def test_a_graph_past_the_limit_is_refused():
    with pytest.raises(InputError, match="at most 2,000,000"):
        solve(sparse.eye_array(2_000_001))


@pytest.mark.parametrize(
    ("size", "degree", "order"),
    [
        (300, 1, ["newton", *conic.SOLVERS]),
        (1000, 5, ["sparse", "newton", *conic.SOLVERS]),
        (1000, 300, ["newton", "sparse", *conic.SOLVERS]),
        (9000, 1000, ["sparse", "newton"]),
        (10_001, 3, ["sparse"]),
    ],
)
def test_the_default_order_follows_the_shape_and_holds_only_what_fits(size, degree, order):
    assert list(chain.default_order(size, size * degree)) == order


@pytest.mark.parametrize("solver", ["newton", "sparse"])
def test_progress_shows_bounds_that_only_close(solver):
    graph, losses, seen = families.random(700, 0.002, rng=1), np.linspace(0, 1, 700), []
    result = solve(graph, losses=losses, solvers=[solver], progress=lambda *pair: seen.append(pair))
    lower, upper = zip(*seen, strict=True)
    assert (list(lower), list(upper)) == (sorted(lower), sorted(upper, reverse=True))
    assert len(set(seen)) > 3
    assert seen[-1] == (result.lower_bound, result.upper_bound)


def test_a_warm_start_for_other_nodes_is_refused():
    with pytest.raises(InputError, match="other nodes"):
        solve(FeedbackGraph(GRAPH, labels=range(1, 13)), warm_start=solve())
