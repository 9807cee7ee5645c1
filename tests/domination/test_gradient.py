"""The gradient method, and which cores get it."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import sparse
from strategies import generators

from graphopt import FeedbackGraph, Status, exploration_sets, fractional_domination, highs, verify
from graphopt.core.arrays import Adjacency
from graphopt.core.deadline import Deadline
from graphopt.domination import first_order, halpern, methods
from graphopt.domination.problem import Goal, pose
from graphopt.domination.solver import solve

ATTACHMENT = FeedbackGraph(nx.barabasi_albert_graph(1500, 3, seed=0)).to_sparse()


def as_rows(dense):
    matrix = sparse.csr_array(dense)
    return Adjacency(matrix.indptr, matrix.indices, matrix.data)


@given(generators, st.booleans())
def test_the_loop_follows_its_formula_on_any_working_set(rng, binary):
    G = (rng.random((11, 14)) < 0.3) * (1.0 if binary else rng.random((11, 14)))
    played, wanted = rng.random(11) < rng.random(), rng.random(14) < rng.random()
    rows = halpern.measure(as_rows(G), played, 1.0 * wanted)
    columns = halpern.measure(as_rows(G.T), wanted, 1.0 * played)
    A = G[np.ix_(rows.order, columns.order)]
    assert rows.sums == pytest.approx(A.sum(axis=1))
    z0, y0 = rng.random(len(A)), rng.random(A.shape[1])
    tau, sigma = 1 / (1 + rows.sums), 1 / (1 + columns.sums)
    by_action = halpern.interleave(as_rows(G), rows, columns.order, 14, binary)
    by_node = halpern.interleave(as_rows(G.T), columns, rows.order, 11, binary)
    primal = halpern.anchored(by_action, z0, tau * (A @ y0 - 1), tau)
    dual = halpern.anchored(by_node, y0, sigma * (1 - z0 @ A), -sigma)
    z, y = z0, y0
    for k in range(5):
        z1 = np.maximum(z - tau * (1 - A @ y), 0)
        y1 = np.maximum(y + sigma * (1 - (2 * z1 - z) @ A), 0)
        residual = ((z1 - z) ** 2 / tau).sum() + ((y1 - y) ** 2 / sigma).sum()
        z, y = (((k + 1) * (2 * b - a) + x) / (k + 2) for a, b, x in [(z, z1, z0), (y, y1, y0)])
    assert halpern.iterate(primal, dual, 0, 5) == pytest.approx(residual, abs=1e-4)
    assert z0 + primal.image[: z.size] == pytest.approx(z1, abs=1e-5)
    assert y0 + dual.image[: y.size] == pytest.approx(y1, abs=1e-5)


@pytest.mark.parametrize("faintness", [0, 4, 60])
@pytest.mark.parametrize("spread", [0, 1, 40])
def test_it_meets_the_tolerance_alone_at_any_scale(spread, faintness, monkeypatch):
    monkeypatch.delattr(highs, "solve")
    rng, matrix = np.random.default_rng(0), ATTACHMENT.copy()
    matrix.data = 10 ** rng.uniform(-faintness, 0, matrix.nnz)
    costs = 10 ** rng.uniform(-spread, spread, 1500)
    result = fractional_domination(matrix, costs=costs)
    assert result.status is Status.OPTIMAL
    assert verify(result, matrix, costs=costs).proved


def test_the_working_set_ends_small(monkeypatch):
    sizes, iterate = [], halpern.iterate

    def counting(actions, *rest):
        sizes.append(actions.layout.indices.size)
        return iterate(actions, *rest)

    monkeypatch.setattr(halpern, "iterate", counting)
    assert fractional_domination(ATTACHMENT).status is Status.OPTIMAL
    assert sizes[-1] < 0.3 * sizes[0]


def test_tol_sets_the_gap_and_verify_honours_it():
    graph = FeedbackGraph(ATTACHMENT)
    rough, fine = (fractional_domination(graph, tol=tol) for tol in (1e-2, 1e-9))
    assert rough.status is fine.status is Status.OPTIMAL
    assert 1e-5 < 1 - rough.lower_bound / rough.upper_bound <= 1e-2
    assert 1 - fine.lower_bound / fine.upper_bound <= 1e-9
    assert verify(rough, graph, tol=1e-2)
    assert not verify(rough, graph)


def test_a_tolerance_out_of_reach_ends_with_its_bounds():
    result = fractional_domination(ATTACHMENT, tol=1e-300)
    assert result.status is Status.INACCURATE
    assert result.lower_bound == pytest.approx(result.upper_bound, rel=1e-9)


def test_a_stall_hands_over_to_highs(monkeypatch):
    monkeypatch.setattr(halpern, "iterate", lambda *_: 1.0)
    assert fractional_domination(ATTACHMENT).status is Status.OPTIMAL


def test_neither_a_time_limit_nor_a_listener_changes_the_answer():
    matrix, heard = sparse.block_diag([ATTACHMENT, np.eye(50)]), []
    costs = np.full(1550, 7.0)
    plain = fractional_domination(matrix, costs=costs)
    other = fractional_domination(
        matrix, costs=costs, time_limit=1000, progress=lambda *bounds: heard.append(bounds)
    )
    assert (plain.weights == other.weights).all()
    assert len(heard) > 2
    assert heard[-1] == (other.lower_bound, other.upper_bound)
    assert all(0.9 * plain.value < low <= plain.value for low, _ in heard)
    assert all(plain.lower_bound <= high < 1.1 * plain.value for _, high in heard)


def is_vertex(matrix, weights):
    tight = matrix[np.ix_(weights > 0, weights @ matrix < 1 + 1e-7)]
    return np.linalg.matrix_rank(tight) == len(tight)


def test_exploration_draws_from_a_vertex_even_of_a_large_core():
    graph = FeedbackGraph(ATTACHMENT)
    weights = solve(pose(graph, None, None), Goal(Deadline(None), vertex=True)).cover
    assert is_vertex(graph.to_dense(), weights)
    assert not is_vertex(graph.to_dense(), fractional_domination(graph).weights)
    sets = exploration_sets(graph, np.zeros((40, 1500)), method="lp", rng=0)
    assert not sets[:, 1:][:, weights[1:] == 0].any()


@pytest.mark.parametrize(
    ("graph", "first"),
    [
        (nx.grid_2d_graph(3, 600), methods.interior_point),
        (nx.grid_2d_graph(40, 40), methods.gradient),
        (nx.disjoint_union_all([nx.petersen_graph()] * 150), methods.gradient),
    ],
)
def test_only_a_thin_core_goes_straight_to_highs(graph, first):
    assert methods.plan(pose(FeedbackGraph(graph), None, None), vertex=False)[0] is first


def test_highs_cut_short_leaves_close_bounds(monkeypatch):
    monkeypatch.setattr(highs, "solve", lambda *_, **__: highs.Solution())
    monkeypatch.setattr(methods, "plan", lambda *_: [methods.interior_point])
    result = fractional_domination(ATTACHMENT)
    assert result.upper_bound < 1.03 * result.lower_bound


def test_the_limit_on_steps_holds(monkeypatch):
    monkeypatch.setattr(methods, "plan", lambda *_: [lambda *a: first_order.solve(*a, 200)])
    result = fractional_domination(ATTACHMENT)
    assert 1e-5 < 1 - result.lower_bound / result.upper_bound < 1e-2
