"""Both ridge oracles against least squares in exact arithmetic."""

from fractions import Fraction

import numpy as np
import pytest

import graphbandit as gb

N = 300
RNG = np.random.default_rng(0)
START, LENGTH = 1.7e9 + RNG.uniform(0, 30 * 86400, N), RNG.uniform(0, 3600, N)
PLAIN = np.c_[RNG.standard_normal((N, 2)), np.ones(N)]
NOISY = PLAIN @ [1.0, -2.0, 0.5] + RNG.standard_normal(N)


def with_huge_row(where, size):
    rows = PLAIN.copy()
    rows[where] = size, 0.7 * size, 1
    return rows, NOISY


CASES = {
    "start and end in seconds": (np.c_[START, START + LENGTH, np.ones(N)], LENGTH / 3600),
    "in milliseconds": (np.c_[START * 1e3, (START + LENGTH) * 1e3, np.ones(N)], LENGTH / 3600),
    "a repeated column": (np.c_[START, START, PLAIN[:, 0]], NOISY),
    "a huge row first": with_huge_row(0, 1e9),
    "a huge row among the rest": with_huge_row(150, 1e14),
    "a huge row last": with_huge_row(-1, 1e100),
}


def exact(rows, targets, queries):
    """Return the queries' fits and widths, by elimination on the normal equations."""
    rows, targets, queries = map(np.vectorize(Fraction, "O"), (rows, targets, queries))
    table = np.c_[rows.T @ rows + np.eye(3, dtype=int), rows.T @ targets, queries.T]
    for j in range(3):
        table[j] /= table[j, j]
        for i in {0, 1, 2} - {j}:
            table[i] -= table[i, j] * table[j]
    squares = (queries * table[:, 4:].T).sum(axis=1)
    return (queries @ table[:, 3]).astype(float), np.sqrt(squares.astype(float))


@pytest.mark.parametrize("case", CASES)
def test_fits_and_widths_are_exact_to_six_digits(case):
    rows, targets = CASES[case]
    fits, widths = exact(rows, targets, rows[1:11])
    for batch in (1, 9, N):
        for oracle in (gb.Ridge(1, 3), gb.JointRidge(1, 3, features=lambda x: x[:, None])):
            for start in range(0, N, batch):
                oracle.update(rows[start : start + batch], targets[start : start + batch, None])
            assert oracle.predict(rows[1:11]).ravel() == pytest.approx(fits, abs=1e-6)
            assert oracle.widths(rows[1:11]).ravel() == pytest.approx(widths, rel=1e-6)
            assert oracle.widths(rows[1:2]).item() == pytest.approx(widths[0], rel=1e-6)


@pytest.mark.parametrize("batch", [1, N])
def test_a_finite_class_tells_functions_apart_on_large_features(batch):
    rows, targets = CASES["in milliseconds"]
    slopes = np.array([1.3, 1.2, 1.1, 1.01, 1.0, 0.99, 0.9]) / 3.6e6
    oracle = gb.FiniteLinearClass(slopes[:, None, None] * [-1, 1, 0])
    for start in range(0, N, batch):
        oracle.update(rows[start : start + batch], targets[start : start + batch, None])
    assert oracle.predict(rows).ravel() == pytest.approx(targets, abs=1e-6)
