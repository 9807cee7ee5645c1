import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from graphopt import (
    FeedbackGraph,
    InputError,
    SolveError,
    families,
    minimize_dec,
    minimize_dec_batch,
    verify,
)
from graphopt.dec import batch

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("sizes", [[1, 30, 2, 17] * 20, [5, 330]], ids=["small", "large"])
def test_a_batch_equals_single_calls(sizes, threads):
    graphs = [families.random(size, 0.05, rng=size) for size in sizes]
    rewards, gammas = [RNG.random(size) for size in sizes], 10 ** RNG.uniform(0, 4, len(sizes))
    results = minimize_dec_batch(graphs, rewards=rewards, gamma=gammas, threads=threads)
    for result, graph, values, gamma in zip(results, graphs, rewards, gammas, strict=True):
        single = minimize_dec(graph, rewards=values, gamma=gamma)
        assert result.value == pytest.approx(single.value, rel=1e-6, abs=1e-6 / gamma)
        assert verify(result, graph, rewards=values, gamma=gamma).faults == ()


@pytest.mark.parametrize(
    "graphs",
    [
        np.tri(3),
        np.tri(3).tolist(),
        list(np.tri(3)),
        sparse.csr_matrix(np.tri(3)).todense(),
        families.inventory(3),
        [np.tri(3)] * 3,
        [sparse.dok_array(np.tri(3))] * 3,
        [pd.DataFrame(np.tri(3))] * 3,
        pd.DataFrame(np.tri(3))[[2, 0, 1]],
        np.tri(3)[None][[0] * 3],
    ],
)
def test_one_graph_is_told_from_many(graphs):
    expected = [minimize_dec(np.tri(3), losses=row, gamma=9).value for row in np.eye(3)]
    results = minimize_dec_batch(graphs, losses=np.eye(3), gamma=9)
    assert [result.value for result in results] == pytest.approx(expected, rel=1e-6)


def test_a_frame_goes_by_the_names_of_its_columns_and_rows():
    graph = FeedbackGraph(np.tri(3), labels=["a", "b", "c"])
    other = FeedbackGraph(np.tri(3), labels=["c", "b", "a"])
    losses = pd.DataFrame({"c": [1, 0.2], "a": [0, 0.9], "b": [0.5, 0]}, index=["mon", "tue"])
    gamma, graphs = pd.Series({"tue": 50, "mon": 5}), pd.Series({"tue": other, "mon": graph})
    for given, each in ((graph, {"mon": graph, "tue": graph}), (graphs, graphs)):
        results = minimize_dec_batch(given, losses=losses, gamma=gamma)
        for result, (day, row) in zip(results, losses.iterrows(), strict=True):
            assert verify(result, each[day], losses=dict(row), gamma=gamma[day]).faults == ()
    with pytest.raises(InputError, match="lack 'c'"):
        minimize_dec_batch(graph, losses=losses[["a", "b"]], gamma=1)


def test_an_empty_batch_is_empty():
    assert minimize_dec_batch(np.eye(2), losses=[], gamma=1) == []


def test_what_the_compiled_call_leaves_open_goes_down_the_chain(monkeypatch):
    monkeypatch.setattr(batch, "MAX_ITERATIONS", 0)
    results = minimize_dec_batch(families.star(6), losses=RNG.random((4, 6)), gamma=30)
    assert all(result.status == "optimal" and result.attempts[0].iterations for result in results)


def test_errors_name_the_problem():
    with pytest.raises(InputError, match="problem 1: losses is NaN"):
        minimize_dec_batch(np.eye(2), losses=[[0, 1], [np.nan, 1]], gamma=1)
    with pytest.raises(InputError, match="gamma has 1 entries, but there are 2"):
        minimize_dec_batch(np.eye(2), losses=np.eye(2), gamma=[1])
    with pytest.raises(InputError, match="gamma must hold real numbers"):
        minimize_dec_batch(np.eye(2), losses=np.eye(2), gamma={1: 5, 2: 6})
    with pytest.raises(SolveError, match="problem 0"):
        minimize_dec_batch(np.eye(2), losses=[[0, 1]], gamma=1, tol=1e-18)
