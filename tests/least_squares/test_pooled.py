"""The pooled regressions and their prior, against the normal equations."""

import numpy as np
import pytest

from graphopt.least_squares import FeatureSummary, LeastSquares, PooledLeastSquares

RNG = np.random.default_rng(0)
M, D, N = 4, 3, 60
X = np.c_[RNG.standard_normal((N, D - 1)), np.ones(N)]
Y = 5 + X @ RNG.standard_normal((D, M)) + RNG.standard_normal((N, M))
SEEN = RNG.random((N, M)) < [0.0, 0.05, 0.5, 1.0]
ROOT, LEVEL = np.triu(RNG.random((D, D))) + np.eye(D), np.array([0.0, 0.0, 1.0])
L = ROOT.T @ ROOT
A = np.einsum("tm,ti,tj->mij", SEEN * 1.0, X, X)


def pooled(rows=N):
    fits = LeastSquares(M, D, 7.0)
    fits.add(X[:rows], Y[:rows], SEEN[:rows])
    result = PooledLeastSquares(*fits.unpenalised())
    result.refit(ROOT, LEVEL, 2.0)
    return result


def by_formula(strength=1.0):
    prior = strength * L + (1 - strength) * np.outer(ROOT[-1], ROOT[-1])
    B, n = (SEEN * Y).T @ X, SEEN.sum(axis=0)
    R = prior - (1 - 1e-9) * np.outer(prior @ LEVEL, prior @ LEVEL) / (LEVEL @ prior @ LEVEL)
    inverses = np.linalg.inv(prior + A)
    moments = np.einsum("mij,mj->i", prior @ inverses, B)
    shared = np.linalg.solve(R + (prior @ inverses @ A).sum(axis=0), moments)
    weights = np.einsum("mij,mj->mi", inverses, B + prior @ shared)
    Q = np.einsum("mi,ij,mj->m", weights - shared, prior, weights - shared)
    S = (SEEN * (X @ weights.T - Y) ** 2).sum(axis=0) + Q
    noise = (S.sum() + shared @ R @ shared + 2) / (n.sum() + 1)
    following = (1 + np.einsum("mij,mji->", inverses, A)) / (1 + Q.sum() / (strength * noise))
    variances = np.maximum((S + 2) / (n + 1), (S.sum() + 2) / (n.sum() + 1))
    return weights, inverses, variances, following


def test_a_refit_solves_the_normal_equations_and_sets_the_next_strength():
    fits, strength = pooled(), 1.0
    for _ in range(3):
        weights, inverses, variances, strength = by_formula(strength)
        u = inverses @ X[0] @ X[0]
        right = weights @ X[0], u, np.sqrt(variances * u)
        np.testing.assert_allclose(fits.forecast(X[0], 2.0)[0], right, rtol=1e-8)
        assert 1 / 16 < strength < 0.9
        fits.refit(ROOT, LEVEL, 2.0)


def test_rows_added_one_by_one_are_as_good_as_rows_inherited():
    fits = pooled(rows=0)
    for x, y, seen in zip(X, Y, SEEN, strict=True):
        models = np.flatnonzero(seen)
        (means, u, _), _ = fits.forecast(x, 2.0)
        blind = fits.weights[models, :-1] @ x[:-1]
        surprises, miss = fits.add(x[None], models, y[models], 2.0)
        (_, later, spreads), _ = fits.forecast(x, 2.0)
        right = (y - means) / np.sqrt(1 + u) / (spreads / np.sqrt(later))
        np.testing.assert_allclose(surprises, right[models], rtol=1e-9)
        assert miss == pytest.approx((y[models] - blind).mean())
    fits.refit(ROOT, LEVEL, 2.0)
    np.testing.assert_allclose(fits.weights, by_formula()[0], rtol=1e-8)


def test_plans_shrink_the_variances_alone_until_they_are_undone():
    fits, models, chances = pooled(), np.array([0, 2]), np.array([1.0, 0.25])
    before = fits.forecast(X[0], 2.0)[0]
    fits.plan([(X[1:2], models, chances)])
    fits.amend((X[2:3], models, chances))
    fits.amend((X[1:2], models, chances), undo=True)
    means, u, _ = fits.forecast(X[0], 2.0)[0]
    planned = L + A + np.multiply.outer([1, 0, 0.25, 0], np.outer(X[2], X[2]))
    np.testing.assert_allclose(u, np.linalg.inv(planned) @ X[0] @ X[0], rtol=1e-9)
    assert np.array_equal(means, before[0])


def test_a_plan_that_cannot_be_undone_accurately_drops_them_all():
    fits, huge = pooled(), (1e9 * X[1:2], np.array([0]), np.ones(1))
    before = fits.forecast(X[0], 2.0)[0]
    fits.plan([huge])
    fits.amend(huge, undo=True)
    assert np.array_equal(fits.forecast(X[0], 2.0)[0], before)


def test_a_new_model_starts_from_the_shared_fit():
    fits = pooled()
    taken = fits.take(np.array([3, -1]))
    np.testing.assert_allclose(
        taken.forecast(X[0], 2.0)[0][:2], fits.forecast(X[0], 2.0)[0][:2, [3, 0]]
    )


def prior(rows):
    summary = FeatureSummary(np.zeros((1, rows.shape[1])))
    for row in rows:
        summary.add(row[None])
    return summary.prior()


def test_the_prior_is_the_later_rows_mean_product_and_a_fading_ridge():
    (root, level), later = prior(X[:, :2]), X[16:, :2]
    right = later.T @ later / len(later) + 2 / N * np.diag((later**2).mean(axis=0))
    np.testing.assert_allclose(root.T @ root, right, rtol=0.002)
    np.testing.assert_allclose(level, np.linalg.lstsq(later, np.ones(len(later)))[0])


def test_the_prior_ignores_the_unit_and_origin_of_a_number_that_may_be_missing():
    missing, category = RNG.random(N) < 0.3, np.eye(3)[RNG.integers(3, size=N)]
    variances = []
    for number in (X[:, 0], 1.7e9 + 3600 * X[:, 0], 1e-9 * X[:, 0]):
        rows = np.c_[number * ~missing, category, missing, np.ones(N)]
        root, level = prior(rows)
        np.testing.assert_allclose(rows @ level, 1, rtol=1e-6)
        variances.append(np.square(np.linalg.solve(root.T, rows.T)).sum(axis=0))
    np.testing.assert_allclose(variances[1:], [variances[0]] * 2, rtol=1e-5)


@pytest.mark.parametrize("when", [0, N - 1])
def test_a_wild_value_does_not_set_a_columns_size(when):
    rows = X.copy()
    rows[when, 0] = 1e12
    assert abs(prior(rows)[0][0, 0]) < 6
