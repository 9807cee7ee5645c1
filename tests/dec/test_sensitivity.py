"""The derivatives of the optimum, and the model for cvxpy."""

import numpy as np
import pytest

from graphopt import FeedbackGraph, InputError, dec_model, minimize_dec, sensitivity

LIMITS = [{}, {"at_most": 0.3, "min_seen": 0.15}]


def instance(seed, size=8):
    rng = np.random.default_rng(seed)
    edges = np.maximum(rng.random((size, size)) < 0.3, np.eye(size))
    return edges * rng.uniform(0.5, 0.95, edges.shape), rng.random(size), 10 ** rng.uniform(1, 3)


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("seed", range(8))
def test_derivatives_match_finite_differences(seed, limits):
    (G, losses, gamma), rng, h = instance(seed), np.random.default_rng(seed), 1e-5
    dG, dl = G * rng.random(G.shape), rng.normal(size=8)

    def solve(a, b, c):
        moved = {"losses": losses + b * dl, "gamma": gamma * (1 + c)}
        return minimize_dec(G + a * dG, **moved, **limits, tol=1e-10)

    found = sensitivity(solve(0, 0, 0), G, losses=losses, gamma=gamma, **limits)
    slopes = [(solve(*step).value - solve(*-step).value) / (2 * h) for step in h * np.eye(3)]
    expected = [(found.edges * dG).sum(), found.losses @ dl, found.gamma * gamma]
    assert slopes == pytest.approx(expected, rel=1e-3, abs=2e-6)


@pytest.mark.parametrize("change", [{"gamma": 1}, {"losses": np.zeros(8)}, {"at_most": 1}])
def test_the_result_of_another_problem_is_refused(change):
    G, losses, gamma = instance(0)
    data = {"losses": losses, "gamma": gamma}
    with pytest.raises(InputError, match="solved with"):
        sensitivity(minimize_dec(G, **data), G, **data | change)


def row(**sides):
    return {"constraints": [{"coefficients": {0: 1}, **sides}]}


@pytest.mark.parametrize(
    ("solved", "asked"),
    [
        ({"at_most": 0.6}, {"at_most": 0.7}),
        ({"min_seen": 0.4}, {"min_seen": 0.3}),
        ({"at_least": {0: 0.5}, "at_most": {0: 0.5}}, {"at_least": {0: 0.5}, "at_most": 1}),
        (row(at_least=0.1, at_most=0.6), row(at_least=0.1, at_most=0.7)),
        (row(at_most=0.6), {"constraints": 2 * row(at_most=0.6)["constraints"]}),
    ],
)
def test_the_result_under_tighter_constraints_is_refused(solved, asked):
    data = {"graph": np.eye(2), "losses": [0, 1], "gamma": 100}
    result = minimize_dec(**data, **solved)
    assert sensitivity(result, **data, **solved).gamma < 0
    with pytest.raises(InputError, match="solved with"):
        sensitivity(result, **data, **asked)


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("gamma", [1, 1e3, 1e6])
def test_the_model_reaches_the_optimum_at_the_solvers_defaults(gamma, limits):
    G, losses, _ = instance(1)
    data = {"losses": losses, "gamma": gamma} | limits
    model, best = dec_model(G, **data), minimize_dec(G, **data)
    model.problem.solve(solver="CLARABEL")
    assert model.dec.value == pytest.approx(best.value, rel=1e-5)
    assert model.probabilities.value == pytest.approx(best.probabilities, abs=5e-3)


def test_the_model_takes_further_constraints_and_another_scale():
    import cvxpy as cp

    graph, data = FeedbackGraph(np.eye(3), labels="abc"), {"losses": [0, 1, 1], "gamma": 1e7}
    model = dec_model(graph, **data, near={"a": 0.5, "b": 0.25, "c": 0.25})
    more = [*model.problem.constraints, cp.norm(model.probabilities, "inf") <= 0.5]
    cp.Problem(model.problem.objective, more).solve(solver="CLARABEL")
    assert model.dec.value == pytest.approx(
        minimize_dec(graph, **data, at_most=0.5).value, rel=1e-5
    )
