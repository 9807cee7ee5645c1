"""The Lovász number: known values, a conic solver's, certificates and limits."""

import _thread
import itertools
import math
import threading

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse
from strategies import graphs

from graphopt import FeedbackGraph, InputError, Status, independence_number, lovasz_theta, verify
from graphopt.independence.theta import interior, solver
from graphopt.independence.theta.splitting import Splitting


def odd_cycle(size):
    return size / (1 + 1 / math.cos(math.pi / size))


C5, PETERSEN = nx.cycle_graph(5), nx.petersen_graph()
KNOWN = {
    "one node": (nx.empty_graph(1), 1),
    "no edges": (nx.empty_graph(30), 30),
    "complete": (nx.complete_graph(30), 1),
    "five-cycle": (C5, 5**0.5),
    "long cycle": (nx.cycle_graph(41), odd_cycle(41)),
    "antihole": (nx.complement(nx.cycle_graph(21)), 21 / odd_cycle(21)),
    "its complement": (nx.complement(nx.cycle_graph(41)), 41 / odd_cycle(41)),
    "directed cycle": (nx.cycle_graph(7, nx.DiGraph), odd_cycle(7)),
    "Petersen": (PETERSEN, 4),
    "Kneser": (nx.kneser_graph(8, 3), 21),
    "Paley": (nx.Graph(nx.paley_graph(61)), 61**0.5),
    "grid": (nx.grid_2d_graph(5, 7), 18),
    "tree": (nx.balanced_tree(2, 6), 85),
    "strong product": (nx.strong_product(C5, PETERSEN), 4 * 5**0.5),
    "twins": (nx.strong_product(C5, nx.complete_graph(3)), 5**0.5),
    "components": (nx.disjoint_union_all([C5, PETERSEN, nx.path_graph(3), C5]), 6 + 2 * 5**0.5),
}


@pytest.mark.parametrize("tol", [1e-4, 1e-8])
@pytest.mark.parametrize(("source", "theta"), KNOWN.values(), ids=KNOWN)
def test_known_values(source, theta, tol):
    result = lovasz_theta(source, tol=tol)
    assert result.status == Status.OPTIMAL
    assert result.lower_bound <= theta <= result.upper_bound <= result.lower_bound / (1 - tol)
    assert verify(result, source, tol=tol)


@pytest.mark.parametrize("density", [0.1, 0.3, 0.8])
def test_a_conic_solver_agrees(density):
    import cvxpy as cp

    source = nx.gnp_random_graph(30, density, seed=1)
    X = cp.Variable((30, 30), PSD=True)
    zeros = X[tuple(np.array(source.edges).T)] == 0
    theta = cp.Problem(cp.Maximize(cp.sum(X)), [cp.trace(X) == 1, zeros]).solve("SCS", eps=1e-7)
    assert lovasz_theta(source, tol=1e-6).value == pytest.approx(theta, rel=1e-5)


@settings(max_examples=60)
@given(graphs(max_size=16, probabilities=True, self_loops=None, observable=False))
def test_the_matrices_prove_the_bounds_with_or_without_time(graph):
    solved, rushed = lovasz_theta(graph), lovasz_theta(graph, time_limit=0)
    assert solved.status == Status.OPTIMAL
    assert solved.labels == graph.labels
    assert independence_number(graph).value <= solved.upper_bound
    assert verify(solved, graph)
    assert verify(rushed, graph)


def test_a_random_graph_takes_few_steps():
    run = Splitting(nx.to_numpy_array(nx.gnp_random_graph(80, 0.2, seed=0)) > 0, 1e-4)
    while not run.finished:
        run.step()
    assert run.upper - run.lower <= 1e-4 * run.upper
    assert run.steps < 200


def test_a_nearly_degenerate_program_is_solved():
    graph = nx.from_graph6_bytes(b"PQTisRhEXLATys?mZ[qq@va?")  # The splitting alone stalls on it.
    result = lovasz_theta(graph, tol=1e-6)
    assert result.status == Status.OPTIMAL
    assert result.value == pytest.approx(5.050084, rel=2e-6)
    assert verify(result, graph, tol=1e-6)


@pytest.mark.parametrize("name", ["long cycle", "antihole", "Petersen", "grid", "components"])
def test_the_interior_point_method_alone_takes_few_steps(name):
    source, theta = KNOWN[name]
    edge = nx.to_numpy_array(source) > 0
    bounds = Splitting(edge, 1e-7)
    for X, M in itertools.islice(interior.iterates(edge), 15):
        bounds.offer(X, M)
    assert bounds.lower <= theta <= bounds.upper <= (1 + 1e-7) * bounds.lower


@pytest.mark.parametrize("name", ["long cycle", "Paley", "strong product", "components"])
def test_the_splitting_alone_serves_a_graph_with_too_many_edges(name, monkeypatch):
    monkeypatch.setattr(interior, "_MAX_EDGES", 0)
    monkeypatch.setattr(interior, "iterates", None)
    source, theta = KNOWN[name]
    result = lovasz_theta(source, tol=1e-8)
    assert result.lower_bound <= theta <= result.upper_bound <= (1 + 1e-8) * result.lower_bound


@pytest.mark.parametrize(
    ("factor", "finished", "status"),
    [(1.01, True, "optimal"), (0.99, True, "inaccurate"), (0.99, False, "time_limit")],
)
def test_only_bounds_within_the_tolerance_are_optimal(factor, finished, status, monkeypatch):
    rough = lovasz_theta(nx.gnp_random_graph(20, 0.3, seed=0), tol=1e-2)
    gap = 1 - rough.lower_bound / rough.upper_bound
    monkeypatch.setattr(solver, "_solve", lambda *_: (rough.primal, rough.dual, finished))
    assert lovasz_theta(nx.gnp_random_graph(20, 0.3, seed=0), tol=factor * gap).status == status


def test_a_tolerance_under_the_rounding_error_ends_as_inaccurate():
    result = lovasz_theta(C5, tol=1e-17)
    assert result.status == Status.INACCURATE
    assert result.lower_bound <= 5**0.5 <= result.upper_bound < result.lower_bound + 1e-9


def test_a_time_limit_leaves_proved_bounds():
    graph = FeedbackGraph(nx.gnp_random_graph(400, 0.05, seed=0))
    result = lovasz_theta(graph, tol=1e-9, time_limit=0.1)
    assert result.status == Status.TIME_LIMIT
    assert verify(result, graph)


def test_ctrl_c_ends_a_run():
    graph = FeedbackGraph(nx.gnp_random_graph(400, 0.05, seed=0))
    timer = threading.Timer(0.1, _thread.interrupt_main)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        lovasz_theta(graph, tol=1e-12)
    timer.join()


def test_a_large_graph_is_refused_before_any_dense_matrix():
    with pytest.raises(InputError, match="at most 2,000 nodes, not 300,000"):
        lovasz_theta(sparse.eye_array(300_000))


@pytest.mark.parametrize("arguments", [{"tol": 0}, {"tol": math.nan}, {"time_limit": -1}])
def test_a_bad_argument_is_named(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        lovasz_theta(C5, **arguments)
