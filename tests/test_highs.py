import gc
import math
import signal
import threading

import highspy
import numpy as np
import pytest
from scipy import sparse

from graphopt import families, highs
from graphopt.core.arrays import Adjacency
from graphopt.core.deadline import Deadline
from graphopt.core.graph import rows

NEVER = Deadline(None)


def covering(matrix, **settings):
    matrix = sparse.csr_array(np.array(matrix, dtype=float))
    by_rows = Adjacency(matrix.indptr, matrix.indices, matrix.data)
    return highs.Model(np.ones(matrix.shape[1]), by_rows, row_lower=1.0, **settings)


def triangle(**settings):
    return covering([[1, 1, 0], [0, 1, 1], [1, 0, 1]], **settings)


def endless():
    graph = families.random(400, 0.015, 0)
    return highs.Model(np.ones(400), rows(graph), row_lower=1.0, upper=1.0, integer=True)


def join_solves():
    for thread in threading.enumerate():
        if thread.name == "highs":
            thread.join()


def test_an_lp_gives_both_points_and_prints_nothing(capfd):
    solution = highs.solve(covering([[1, 0, 0], [0, 2, 4]]), NEVER)
    assert solution.primal == pytest.approx([1, 0, 0.25])
    assert solution.dual == pytest.approx([1, 0.25])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("integer", "optimum"), [(True, 2), (np.array([True, False, False]), 2), (False, 1.5)]
)
def test_variables_may_be_whole(integer, optimum):
    solution = highs.solve(triangle(integer=integer), NEVER)
    assert solution.primal.sum() == pytest.approx(optimum)
    assert solution.bound == (pytest.approx(2) if np.any(integer) else -math.inf)


def test_an_infeasible_milp_has_no_point():
    assert highs.solve(triangle(integer=True, row_upper=1.0), NEVER) == (None, None, math.inf)


def test_a_finished_solve_leaves_no_highs_object_behind():
    highs.solve(triangle(), NEVER)
    highs.solve(triangle(integer=True), NEVER)
    join_solves()
    gc.collect()
    assert not [found for found in gc.get_objects() if type(found) is highspy.Highs]


def test_a_misspelt_option_raises():
    with pytest.raises(RuntimeError, match="presolv="):
        highs.solve(triangle(), NEVER, options={"presolv": "off"})


def test_other_users_choose_their_own_thread_count():
    statuses = []

    def other_user():
        for _ in range(2):
            statuses.append(highs.solve(triangle(), NEVER).primal.sum())
            other = highspy.Highs()
            other.silent()
            other.setOptionValue("threads", 3)
            other.addVar(0, 1)
            statuses.append(other.run())

    thread = threading.Thread(target=other_user)
    thread.start()
    thread.join()
    assert statuses == [pytest.approx(1.5), highspy.HighsStatus.kOk] * 2


@pytest.mark.parametrize("limit", [0, 1e-4, 0.2])
def test_a_time_limit_leaves_a_valid_bound(limit):
    solution = highs.solve(endless(), Deadline(limit), start=np.ones(400))
    assert solution.bound <= (400 if solution.primal is None else solution.primal.sum())


def test_the_start_point_is_used():
    start = np.array([0.0, 1.0, 1.0])
    model = triangle(integer=True, upper=1.0)
    for point in (start, start[::-1].copy()):
        solution = highs.solve(model, NEVER, options={"presolve": "off"}, start=point)
        assert solution.primal.tolist() == point.tolist()


def test_bounds_are_reported_and_ctrl_c_ends_the_search():
    seen = []

    def interrupt(lower, upper):
        seen.append((lower, upper))
        if math.isfinite(upper - lower):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        highs.solve(endless(), NEVER, on_bounds=interrupt)
    join_solves()
    assert 0 <= seen[-1][0] < seen[-1][1] <= 400


@pytest.mark.parametrize(
    ("bound", "expected"), [(-math.inf, 2), (1.5, 2), (3.0000001, 3), (3.01, 4), (2.9999999, 3)]
)
def test_whole_bound_forgives_only_rounding(bound, expected):
    assert highs.whole_bound(bound, 2) == expected
