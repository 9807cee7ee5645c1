"""A hunt for false claims that `verify` accepts, judged in rational arithmetic."""

import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from exact import dual_objective, objective, rational
from hypothesis import given, settings, strategies as st
from scipy import sparse
from strategies import generators, graphs

import graphopt
from graphopt import DecResult, FeedbackGraph, NodeSetResult, Status, families, verify
from graphopt.analysis import certificates
from graphopt.core.results import InformationRatioResult, ThetaResult

SLACK = Fraction(11, 10**10)
briefly = settings(max_examples=settings().max_examples // 4)
small_graphs = graphs(max_size=5, probabilities=True, self_loops=None)
shakes = st.sampled_from([0, 1e-15, 1e-13, 1e-10, 1e-3])
# Platforms without an extended type check in doubles.
precisions = st.sampled_from([np.longdouble, np.float64])


def shaken(x, shake, rng):
    return x * (1 + shake * rng.standard_normal(x.shape))


def hunt(result, graph, lower, upper, unit, rng, **problem):
    """Try claims on both sides of the exact bounds, each with and without a huge upper bound."""
    proved = verify(result, graph, **problem)
    assert proved.lower_bound <= lower * (1 + SLACK)
    assert proved.upper_bound >= upper * (1 - SLACK)
    for _ in range(8):
        nudges = 1 + rng.choice([0, 0, 0, 3e-9, 1e-7, 1e-4], 3) * rng.choice([-1, 1], 3)
        value, low, high = np.array([upper, lower, upper], float) * nudges
        high *= rng.choice([1, 1, 1, 1e12])
        status = [Status.OPTIMAL, Status.TIME_LIMIT][rng.integers(2)]
        claim = replace(result, value=value, lower_bound=low, upper_bound=high, status=status)
        if verify(claim, graph, **problem):
            assert low <= lower * (1 + SLACK)
            assert high >= upper * (1 - SLACK)
            assert abs(value - upper) <= SLACK * upper + min(max(high - low, 0), 1e-13)
            if status is Status.OPTIMAL:
                assert max(high, upper) - min(low, lower) <= 1.00001e-6 * max(upper, unit)


@briefly
@given(small_graphs, st.integers(-3, 16), shakes, precisions, generators)
def test_no_false_claim_on_the_convex_program_is_accepted(graph, power, shake, precision, rng):
    problem = {"losses": rng.random(len(graph)), "gamma": 10.0**power}
    true = graphopt.minimize_dec(graph, solvers=["newton"], check=False, **problem)
    p, dual = shaken(true.probabilities, shake, rng), shaken(true.dual, shake, rng)
    p, dual[0] = p / p.sum(), dual[0] / dual[0].sum()
    lower = max(dual_objective(graph, dual=dual, **problem), 0)
    upper = objective(graph, probabilities=p, **problem)
    assert verify(true, graph, **problem).faults == ()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(certificates, "PRECISE", precision)
        forged = replace(true, probabilities=p, dual=dual)
        hunt(forged, graph, lower, upper, 1 / problem["gamma"], rng, **problem)


@briefly
@given(small_graphs, st.sampled_from([0, 3, 100]), shakes, generators)
def test_no_false_claim_on_the_lp_is_accepted(graph, spread, shake, rng):
    costs = 10.0 ** rng.uniform(-spread, spread, len(graph)) * (rng.random(len(graph)) < 0.9)
    wanted = rng.random(len(graph)) < 0.7
    problem = {"costs": costs, "targets": [graph.labels[i] for i in np.flatnonzero(wanted)]}
    true = graphopt.fractional_domination(graph, **problem)
    assert verify(true, graph, **problem).faults == ()
    z, y = shaken(true.weights, shake, rng), shaken(true.dual, shake, rng)
    G, c = rational(graph.to_dense()), rational(costs)
    upper = c @ rational(z) / min([1, *(G.T @ rational(z))[wanted]])
    room = min([1, *(cost / used for cost, used in zip(c, G @ rational(y), strict=True) if used)])
    lower = room * sum(rational(y)[wanted])
    hunt(replace(true, weights=z, dual=y), graph, lower, upper, 0, rng, **problem)


@briefly
@given(graphs(max_size=6, probabilities=True, self_loops=None, observable=False), generators)
def test_a_set_is_accepted_exactly_when_it_fits_the_definition(graph, rng):
    edge, size = graph.to_dense() > 0, len(graph)
    members = np.flatnonzero(rng.random(size) < rng.random())
    among = nx.DiGraph((edge & ~np.eye(size, dtype=bool))[np.ix_(members, members)])
    seen = edge[members].any(axis=0)
    weak = [j for j in range(size) if not edge[j, j] and 0 < edge[:, j].sum() < size - 1]
    nodes, count = tuple(graph.labels[i] for i in members), members.size
    for quantity, fits, bounds in [
        ("independence_number", among.size() == 0, (count, size)),
        ("acyclic_number", nx.is_directed_acyclic_graph(among), (count, size)),
        ("domination_number", seen.all(), (0, count)),
        ("weak_domination_number", seen[weak].all(), (0, count)),
    ]:
        claim = NodeSetResult(count, *bounds, Status.TIME_LIMIT, quantity, nodes, members)
        assert verify(claim, graph).valid == fits


@briefly
@given(graphs(max_size=6, self_loops=None), st.booleans(), generators)
def test_a_small_weighted_set_passes_as_optimal_only_if_it_is(graph, largest, rng):
    edge, size = graph.to_dense() > 0, len(graph)
    worth, wanted = rng.integers(0, 4, size) / 10, rng.random(size) < 0.7
    targets = [graph.labels[i] for i in np.flatnonzero(wanted)]
    problem = {"weights": worth} if largest else {"costs": worth, "targets": targets}
    quantity, sign = ("independence_number", 1) if largest else ("domination_number", -1)

    def score(chosen):
        among = edge[np.ix_(chosen, chosen)] & ~np.eye(chosen.sum(), dtype=bool)
        fits = not among.any() if largest else edge[chosen].any(axis=0)[wanted].all()
        return sign * round(10 * worth[chosen].sum()) if fits else -np.inf

    best = max(map(score, np.arange(2**size)[:, None] >> np.arange(size) & 1 > 0))
    for chosen in rng.random((6, size)) < rng.random((6, 1)):
        members, total = np.flatnonzero(chosen), float(worth[chosen].sum())
        nodes = tuple(graph.labels[i] for i in members)
        claim = NodeSetResult(total, total, total, Status.OPTIMAL, quantity, nodes, members)
        assert verify(claim, graph, **problem).valid == (-np.inf < score(chosen) >= best)
        assert not verify(replace(claim, value=total + 1e-7), graph, **problem)


def pentagon_theta():
    """Lovász's umbrella, in closed form."""
    cycle, root = nx.to_numpy_array(nx.cycle_graph(5)), 5**0.5
    primal = (np.eye(5) + (1 - np.eye(5) - cycle) * (root - 1) / 2) / 5
    dual = 1 - cycle * (5 - root) / 2
    return ThetaResult(root, root, root, Status.OPTIMAL, primal, dual, tuple("abcde"))


def test_theta_verifies_from_a_file_in_any_order_and_direction(tmp_path):
    graphopt.save_result(pentagon_theta(), tmp_path / "theta.json")
    result = graphopt.load_result(tmp_path / "theta.json")
    one_way = nx.empty_graph("cadbe", nx.DiGraph)
    nx.add_cycle(one_way, "abcde")
    check = verify(result, one_way)
    assert check.valid
    assert check.lower_bound < 5**0.5 < check.upper_bound < check.lower_bound + 1e-12
    assert "dual must be" in verify(result, nx.path_graph("abcde")).faults[0]
    assert "primal must be" in verify(result, nx.complete_graph("abcde")).faults[0]
    rough = replace(result, lower_bound=2.236)
    assert verify(rough, one_way)
    assert "status is optimal" in verify(rough, one_way, tol=1e-6).faults[0]


@pytest.mark.parametrize("name", ["primal", "dual"])
def test_theta_reads_both_triangles(name):
    result = pentagon_theta()
    getattr(result, name)[0, 2 if name == "primal" else 1] += 1
    assert "symmetric" in verify(result, nx.cycle_graph("abcde")).faults[0]


def semidefinite(matrix):
    """Decide by elimination in rationals."""
    while matrix.size and (matrix[0, 0] > 0 or not matrix[0].any()):
        matrix = matrix[1:, 1:] - np.outer(matrix[0, 1:], matrix[0, 1:]) / (matrix[0, 0] or 1)
    return not matrix.size


@briefly
@given(graphs(max_size=5, directed=False), st.sampled_from([1e-3, 1, 1e8, 1e17]), generators)
def test_any_matrices_give_true_bounds_on_theta(graph, spread, rng):
    size = len(graph)
    edge, noise = graph.to_dense() > np.eye(size), rng.standard_normal((2, size, size))
    X, M = spread * (noise + noise.transpose(0, 2, 1)) * ~np.eye(size, dtype=bool)
    X, M = np.where(edge, 0, X) + np.eye(size) / size, np.where(edge, -abs(M), 1)
    check = verify(ThetaResult(0, 0, np.inf, Status.TIME_LIMIT, X, M, graph.labels), graph)
    identity = np.eye(size, dtype=int)
    assert semidefinite(Fraction(check.upper_bound) * identity - rational(M))
    if (lower := Fraction(check.lower_bound) / (1 + SLACK)) > 1:  # Theta is 1 or more.
        X = rational(X)
        shift = (X.sum() - lower * X.trace()) / (size * (lower - 1))  # This one attains `lower`.
        assert semidefinite(X + shift * identity)


@briefly
@given(small_graphs, st.sampled_from([0, 3, 50]), shakes, generators)
def test_no_false_claim_on_the_information_ratio_is_accepted(graph, spread, shake, rng):
    regrets, gains = 10.0 ** rng.uniform(-spread, spread, (2, len(graph)))
    D, information = rational(regrets), rational(graph.to_dense()) @ rational(gains)
    best = max(range(len(graph)), key=lambda a: information[a] / D[a] ** 2)
    p, t = np.eye(len(graph))[best], float(D[best] / information[best]) * (1 + shake)
    lower = max(0, (Fraction(t) * (2 * D - Fraction(t) * information)).min())
    result = InformationRatioResult(0, 0, np.inf, Status.INACCURATE, p, t, graph.labels)
    upper = D[best] ** 2 / information[best]
    hunt(result, graph, lower, upper, 0, rng, regrets=regrets, gains=gains)


@pytest.mark.parametrize(
    ("regrets", "gains", "value", "t"),
    [([1, 3], [1, 1], 1.0, 1.0), ([0, 1], [0, 0], 0.0, 0.0), ([1, 1], [0, 0], np.inf, 0.0)],
)
def test_an_information_ratio_verifies_from_a_file(tmp_path, regrets, gains, value, t):
    result = InformationRatioResult(*[value] * 3, Status.OPTIMAL, np.eye(2)[0], t, (0, 1))
    graphopt.save_result(result, tmp_path / "ratio.json")
    loaded = graphopt.load_result(tmp_path / "ratio.json")
    assert verify(loaded, np.eye(2), regrets=regrets, gains=gains).faults == ()
    assert not verify(loaded, np.eye(2), regrets=[2, 1], gains=[1, 1])
    with pytest.raises(graphopt.InputError, match="give the gains"):
        verify(loaded, np.eye(2), regrets=regrets)


def test_a_huge_upper_bound_buys_no_slack_for_the_lower():
    star = families.star(4)
    true = graphopt.fractional_domination(star)
    loose = replace(true, weights=1e12 * true.weights, status=Status.TIME_LIMIT)
    loose = replace(loose, value=1e12, upper_bound=1e12)
    assert verify(loose, star)
    assert "lower_bound is" in verify(replace(loose, lower_bound=1.001), star).faults[0]


def test_lucky_rounding_proves_nothing():
    graph, problem = FeedbackGraph([[1, 1e-12], [0, 1e-12]]), {"losses": [0, 1], "gamma": 1e12}
    true, rng = graphopt.minimize_dec(graph, check=False, **problem), np.random.default_rng(0)
    x = 0.5001220703125e-12  # The optimum is under 0.50002e-12.
    forged = replace(
        true, value=x, lower_bound=x, upper_bound=x, probabilities=np.array([1 - x, x])
    )
    for _ in range(60):
        check = verify(replace(forged, dual=shaken(true.dual, 1e-13, rng)), graph, **problem)
        assert "lower_bound is" in check.faults[0]


def test_a_total_that_overflows_excuses_no_claim():
    claim = NodeSetResult(1.0, 1.0, 1.0, Status.OPTIMAL, "domination_number", (0, 1), np.arange(2))
    assert "a total of inf" in verify(claim, np.eye(2), costs=[1e308, 1e308]).faults[0]


def test_optimal_needs_the_claimed_bounds_to_meet():
    star = families.star(4)
    for claim in ({"lower_bound": 0.5}, {"upper_bound": np.inf}):
        check = verify(replace(graphopt.fractional_domination(star), **claim), star)
        assert "status is optimal" in check.faults[0]


@pytest.mark.parametrize(
    "claim",
    [{"value": "1"}, {"lower_bound": None}, {"upper_bound": 10**400}, {"status": "Optimal"}],
)
def test_a_claim_of_the_wrong_type_is_a_fault(claim):
    star = families.star(4)
    for solver in (graphopt.fractional_domination, graphopt.domination_number):
        assert verify(replace(solver(star), **claim), star).faults[0].startswith(*claim)


def test_a_graph_too_large_for_a_dense_matrix_is_checked():
    """With equal losses and no side observations, uniform play attains (K - 1) / gamma."""
    size = 100_000
    graph, uniform = FeedbackGraph(sparse.eye_array(size)), np.full(size, 1 / size)
    dual = np.array([uniform, np.ones(size), np.full(size, size - 1.0)])
    claims = *[size - 1.0] * 3, Status.OPTIMAL
    result = DecResult(*claims, uniform, dual, graph.labels, "algebra", ())
    assert verify(result, graph, losses=np.zeros(size), gamma=1).faults == ()


def test_checking_loads_no_solver():
    code = """if True:
        import sys, graphopt, networkx
        for path in sys.argv[1:]:
            result = graphopt.load_result(path)
            problem = {"losses": [0, 0.2, 0.4, 0.6, 0.8], "gamma": 20} if "dec." in path else {}
            assert graphopt.verify(result, networkx.cycle_graph("abcde"), **problem)
        assert "numba" not in sys.modules and len(sys.argv) > 3
    """
    saved = Path(__file__).with_name("saved").glob("*.v1.json")
    subprocess.run([sys.executable, "-c", code, *saved], check=True)
