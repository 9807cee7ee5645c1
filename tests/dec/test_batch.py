import threading
import time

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
from graphopt.dec.batch import chunks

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


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("size", [1, 7, 140])
@pytest.mark.parametrize("form", ["one", "list", "array"])
def test_a_stacked_batch_holds_what_the_list_does(form, size, threads):
    graphs = [families.random(size, 0.05, rng=seed) for seed in range(30)]
    given = {"one": graphs[0], "list": graphs, "array": np.array([g.to_dense() for g in graphs])}
    problems = {"rewards": RNG.random((30, size)), "gamma": 10 ** RNG.uniform(0, 4, 30)}
    stack = minimize_dec_batch(given[form], **problems, threads=threads, stacked=True)
    listed = minimize_dec_batch(given[form], **problems)
    assert (len(stack), stack.labels) == (30, graphs[0].labels)
    assert (stack.status == "optimal").all()
    for name in ("probabilities", "dual", "value", "lower_bound", "upper_bound"):
        np.testing.assert_array_equal(getattr(stack, name), [getattr(r, name) for r in listed])
    last = {name: values[-1] for name, values in problems.items()}
    assert verify(stack[-1], graphs[0 if form == "one" else -1], **last).faults == ()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"losses": [[0, 1], [np.inf, 1]]}, "problem 1: losses is inf at node 0"),
        ({"gamma": [1, 0]}, "problem 1: gamma must be"),
        ({"gamma": [1, np.inf]}, "problem 1: gamma must be"),
        ({"losses": np.eye(2, 3)}, "needs .n, 2."),
        ({"losses": [0, 1]}, "losses must be a list of vectors"),
        ({"graphs": np.array([np.eye(2), 2 * np.eye(2)])}, "problem 1: graph has 2.0"),
        ({"graphs": np.array([np.eye(2), [[1, 0], [1, 0]]])}, "problem 1: no action reveals"),
        ({"graphs": np.array([np.eye(2), 1 - np.eye(2)])}, "problem 1: the matrix has no self"),
        ({"graphs": [np.eye(2), FeedbackGraph(np.eye(2), labels=[1, 0])]}, "cannot be stacked"),
    ],
)
def test_a_stacked_batch_names_the_problem_at_fault(options, message):
    with pytest.raises(InputError, match=message):
        minimize_dec_batch(
            **{"graphs": np.eye(2), "losses": np.eye(2), "gamma": 1, **options}, stacked=True
        )


def test_a_stacked_batch_says_which_problems_stayed_open():
    problems = {"losses": [[0, 1]], "gamma": 1, "tol": 1e-18, "stacked": True}
    assert minimize_dec_batch(np.eye(2), **problems, check=False).status.tolist() == ["inaccurate"]
    with pytest.raises(SolveError, match="problem 0"):
        minimize_dec_batch(np.eye(2), **problems)


def test_an_interrupt_ends_the_solves_that_other_threads_have_begun():
    begun, ended = threading.Event(), []

    def solve(chunk, deadline):
        if chunk.start == 0:
            begun.wait()
            raise KeyboardInterrupt
        begun.set()
        ended.append(any(deadline.passed or time.sleep(0.01) for _ in range(3000)))

    with pytest.raises(KeyboardInterrupt):
        chunks.on_threads(solve, 2, 200, 2)
    assert ended == [True]


def test_an_empty_batch_is_empty():
    assert minimize_dec_batch(np.eye(2), losses=[], gamma=1) == []
    assert minimize_dec_batch(np.eye(2), losses=[], gamma=1, stacked=True).dual.shape == (0, 3, 2)


def test_what_the_compiled_call_leaves_open_goes_down_the_chain(monkeypatch):
    monkeypatch.setattr(chunks, "MAX_ITERATIONS", 0)
    results = minimize_dec_batch(
        families.star(6), losses=np.random.default_rng(1).random((4, 6)), gamma=5
    )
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


@pytest.mark.parametrize(("solver", "losses"), [(minimize_dec, [0]), (minimize_dec_batch, [[0]])])
def test_text_is_no_truth_value(solver, losses):
    with pytest.raises(InputError, match="check must be true or false"):
        solver([[1]], losses=losses, gamma=1, check="false")
