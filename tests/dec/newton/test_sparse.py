"""The sparse back end: its linear algebra against NumPy's, and graphs too large for the other."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from graphopt import FeedbackGraph, SolveError, families, minimize_dec, verify
from graphopt.compiled.jit import kernel
from graphopt.compiled.packs import padded, span
from graphopt.core.arrays import Adjacency
from graphopt.core.deadline import Deadline
from graphopt.dec.newton import gradients, pace, preconditioner
from graphopt.dec.newton.squares import Squares

CAVES = nx.to_numpy_array(nx.connected_caveman_graph(300, 8))


def random_system(n, length, outer):
    """A matrix with columns of about this length and one hub, as `Squares` and as an array."""
    rng = np.random.default_rng(n)
    B = rng.normal(size=(n, n)) * (rng.random((n, n)) < length / n) * 10 ** rng.uniform(-1, 2, n)
    B[:, 0], B[0] = 1.0, 0.5
    D, rows, columns = np.ones(padded(n)), np.zeros((4, padded(n))), sparse.csc_array(B)
    rows[:, :n] = outer * rng.normal(size=(2, n))[[0, 0, 1, 1]]
    M = Squares(D[:n], Adjacency(columns.indptr, columns.indices, columns.data), rows)
    return M, np.eye(n) + B @ B.T + rows[::2, :n].T @ rows[1::2, :n]


@kernel
def apply(factor, x):
    result = np.empty_like(x)
    preconditioner.apply(factor, span(x, x.size), span(result, x.size))
    return result


@pytest.mark.parametrize(("n", "length"), [(1, 1), (30, 2), (400, 1), (400, 6)])
def test_with_no_threshold_the_preconditioner_is_the_inverse(n, length, monkeypatch):
    monkeypatch.setattr(preconditioner, "FIRST_THRESHOLD", 0.0)
    (M, matrix), x = random_system(n, length, 0), np.arange(1.0, n + 1)
    factor = preconditioner.Preconditioner(n, n * n).factorise(M, 1e9, sharper=False)
    assert (factor.members.size > 0) == (length == 6)
    np.testing.assert_allclose(matrix @ apply(factor, x), x, rtol=1e-6)


@pytest.mark.parametrize("side", [6, 30])
def test_twins_on_a_mesh_keep_the_factor_exact(side, monkeypatch):
    monkeypatch.setattr(preconditioner, "FIRST_THRESHOLD", 0.0)
    n, B = side * side, FeedbackGraph(nx.grid_2d_graph(side, side)).to_sparse()
    B.data = np.random.default_rng(0).uniform(-3, 3, B.nnz)
    M = Squares(np.ones(n), Adjacency(B.indptr, B.indices, B.data), np.zeros((4, padded(n))))
    factor = preconditioner.Preconditioner(n, n * n).factorise(M, 1e9, sharper=False)
    x = np.arange(1.0, n + 1)
    solved = apply(factor, x)
    np.testing.assert_allclose(solved + B.T @ (B @ solved), x, rtol=1e-9)


def test_a_small_budget_raises_the_threshold_until_the_fill_fits():
    M, _ = random_system(400, 6, 0)
    rich, poor = (
        preconditioner.Preconditioner(400, 400**2).factorise(M, budget, sharper=False)
        for budget in (1e9, 1e3)
    )
    assert poor.work < rich.work


@pytest.mark.parametrize("nanoseconds", [gradients.SLICE, 1])
def test_conjugate_gradients_solve_on_the_plane_across_slices(nanoseconds, monkeypatch):
    monkeypatch.setattr(gradients, "SLICE", nanoseconds)
    monkeypatch.setattr(gradients, "FIRST_STEPS", 2000)
    (M, matrix), ones = random_system(200, 3, 10), np.ones((1, 200))
    solver = gradients.Gradients(200, 200**2, Deadline(None))
    solver.prepare(M, ones[0])
    for side in np.random.default_rng(0).normal(size=(2, 200)):
        expected = np.linalg.solve(np.block([[matrix, ones.T], [ones, 0]]), [*side, 0])[:-1]
        solver.solve(side, 1e-8)
        np.testing.assert_allclose(side, expected, atol=1e-8)


def network(kind, size=12_000):
    rng, matrix = np.random.default_rng(0), families.star(size).to_sparse()
    if kind != "star":
        matrix = nx.to_scipy_sparse_array(nx.barabasi_albert_graph(size, 2, seed=0), dtype=float)
    if kind == "directed":
        matrix = sparse.triu(matrix)
    if kind == "weighted":
        matrix.data = 10 ** rng.uniform(-3, 0, matrix.nnz)
    return FeedbackGraph(matrix, add_self_loops=kind != "loopless"), rng.random(size)


@pytest.mark.parametrize("gamma", [1e2, 1e6, 1e9])
@pytest.mark.parametrize("kind", ["plain", "directed", "weighted", "loopless", "star"])
def test_a_network_past_the_dense_limit_is_certified(kind, gamma):
    graph, losses = network(kind)
    result = minimize_dec(graph, losses=losses, gamma=gamma)
    assert (result.status, result.solver) == ("optimal", "sparse")
    assert verify(result, graph, losses=losses, gamma=gamma).faults == ()


def test_a_close_warm_start_saves_steps():
    graph, losses = network("plain", 3000)
    earlier, moved = minimize_dec(graph, losses=losses, gamma=1e4), losses + 1e-4 * losses[::-1]
    cold, warm = (
        minimize_dec(graph, losses=moved, gamma=1e4, warm_start=guess).attempts[0]
        for guess in (None, earlier)
    )
    assert warm.solver == "sparse"
    assert warm.iterations < cold.iterations


def test_a_tolerance_out_of_reach_ends_as_inaccurate():
    graph, losses = network("plain", 200)
    result = minimize_dec(
        graph, losses=losses, gamma=100, tol=1e-18, solvers=["sparse"], check=False
    )
    assert (result.status, result.attempts[0].iterations < 100) == ("inaccurate", True)
    assert result.attempts[0].gap < 1e-7


@pytest.mark.parametrize("seed", range(6))
def test_faint_edges_that_break_the_recurrence_are_certified_at_the_first_attempt(seed):
    rng, matrix = np.random.default_rng(seed), sparse.csr_array(CAVES)
    matrix.data = 10 ** rng.uniform(-8, 0, matrix.nnz)
    graph = FeedbackGraph(matrix, add_self_loops=False)
    result = minimize_dec(graph, losses=rng.random(len(graph)), gamma=100, solvers=["sparse"])
    assert [attempt.status for attempt in result.attempts] == ["converged"]


def test_a_run_that_jams_on_hubs_is_followed_by_one_that_retires_nothing(monkeypatch):
    monkeypatch.setattr("graphopt.dec.newton.sparse.MAX_ITERATIONS", 30)  # Most jams last longer.
    graph, retried = FeedbackGraph(nx.complete_bipartite_graph(3, 12_000)), 0
    for seed in range(8):
        losses = np.random.default_rng(seed).random(len(graph))
        result = minimize_dec(graph, losses=losses, gamma=1000)
        assert verify(result, graph, losses=losses, gamma=1000).faults == ()
        retried += len(result.attempts) == 2
    assert retried


def test_a_run_that_works_too_long_on_one_halving_ends_unless_it_has_a_time_limit(monkeypatch):
    monkeypatch.setattr(pace, "SLOW", 1e6)
    monkeypatch.setattr(pace, "SLOW_EACH", 0)
    graph, losses = network("plain")
    with pytest.raises(SolveError, match=r"too slow.* give a time_limit") as error:
        minimize_dec(graph, losses=losses, gamma=1e6)
    assert len(error.value.result.attempts) == 1
    assert verify(error.value.result, graph, losses=losses, gamma=1e6).faults == ()
    assert minimize_dec(graph, losses=losses, gamma=1e6, time_limit=600).status == "optimal"
