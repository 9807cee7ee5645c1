"""Each oracle against its formula."""

import itertools

import numpy as np
import pytest
from sklearn import linear_model

import graphbandit as gb
from graphbandit.oracles.product import ProductClass
from graphopt import InputError

K, D = 4, 3
RNG = np.random.default_rng(0)
WEIGHTS = RNG.standard_normal((12, K, D))
X, QUERIES = RNG.standard_normal((2, 40, D))
SEEN = RNG.random((40, K)) < 0.5
Y = (X @ WEIGHTS[7].T + RNG.standard_normal((40, K))) * SEEN
batch_sizes = pytest.mark.parametrize("batch", [1, 8, 40])


def fed(oracle, batch=40, contexts=X):
    for start in range(0, 40, batch):
        oracle.update(*(part[start : start + batch] for part in (contexts, Y, SEEN)))
    return oracle


def one_block_an_action(contexts):
    return np.einsum("ab,nd->nabd", np.eye(K), contexts).reshape(len(contexts), K, K * D)


def generic(weights):
    return gb.FiniteClass([lambda x, w=w: x @ w.T for w in weights], K)


def joint(**options):
    return gb.JointRidge(K, K * D, features=one_block_an_action, **options)


@batch_sizes
@pytest.mark.parametrize("build", [generic, gb.FiniteLinearClass])
@pytest.mark.parametrize("weights", [WEIGHTS, WEIGHTS[6:8]], ids=["many", "fewer than features"])
def test_finite_class_is_least_squares(build, weights, batch):
    oracle = fed(build(weights), batch)
    losses = np.array([((X @ w.T - Y)[SEEN] ** 2).sum() for w in weights])
    assert np.allclose(oracle.predict(QUERIES), QUERIES @ weights[losses.argmin()].T)
    for beta in (0, 300, 500, 1e9):
        best = [(QUERIES @ w.T).argmax(axis=1) for w in weights[losses <= losses.min() + beta]]
        assert np.array_equal(oracle.candidates(QUERIES, beta), np.eye(K)[best].any(axis=0))


def test_finite_posterior_weighs_functions_by_likelihood():
    oracle = gb.FiniteLinearClass([[[0.0]], [[1.0]]])
    oracle.update(np.ones((1, 1)), np.ones((1, 1)), np.ones((1, 1), dtype=bool))
    draws = oracle.sample(np.ones((4000, 1)), 0.5, np.random.default_rng(0))
    assert draws.mean() == pytest.approx(1 / (1 + np.exp(-2)), abs=0.02)


def test_product_class_equals_the_class_of_all_combinations():
    blocks = np.random.default_rng(1).standard_normal((2, 5, K, 2))
    listed = gb.FiniteLinearClass([np.hstack(pair) for pair in itertools.product(*blocks)])
    product = ProductClass([gb.FiniteLinearClass(block) for block in blocks], 2)
    for oracle in (listed, product):
        fed(oracle, 8, np.tile(np.eye(4), (10, 1)))
    assert product.log_size == pytest.approx(listed.log_size)
    assert np.allclose(product.predict(np.eye(4)), listed.predict(np.eye(4)))
    for beta in (0, 20, 60):
        assert np.array_equal(*(o.candidates(np.eye(4), beta) for o in (product, listed)))


@batch_sizes
@pytest.mark.parametrize(
    "build",
    [
        lambda: gb.Ridge(K, D, penalty=2),
        lambda: joint(penalty=2),
        lambda: gb.Regressor(linear_model.Ridge(2, fit_intercept=False), K),
    ],
)
def test_ridge_fits_match_the_normal_equations(build, batch):
    predictions = fed(build(), batch).predict(QUERIES)
    for a in range(K):
        rows = X[SEEN[:, a]]
        weights = np.linalg.solve(rows.T @ rows + 2 * np.eye(D), rows.T @ Y[SEEN[:, a], a])
        assert np.allclose(predictions[:, a], QUERIES @ weights)


def test_an_unseen_action_does_not_keep_a_beaten_one_a_candidate():
    oracle = gb.Ridge(3, 1)
    oracle.update(np.ones((99, 1)), np.tile([1, 0, np.nan], (99, 1)))
    assert oracle.candidates([[1]], 1.0).tolist() == [[True, False, True]]


def test_candidates_among_many_actions_are_those_of_every_pair():
    rng, oracle = np.random.default_rng(0), gb.Ridge(200, D)
    seen = rng.random((len(X), 200)) < rng.random(200) ** 3  # Some are never seen, and tie.
    oracle.update(X, X @ rng.standard_normal((D, 200)), seen)
    fit, widths = oracle.predict(QUERIES), oracle.widths(QUERIES)
    radii = 2 * np.hypot(widths[:, None], widths[:, :, None])
    expected = (fit[:, None] - fit[:, :, None] <= radii).all(axis=2)
    assert 0.1 < expected.mean() < 0.9
    assert np.array_equal(oracle.candidates(QUERIES, 4), expected)


@pytest.mark.parametrize("build", [lambda: gb.Ridge(K, D), joint])
def test_widths_candidates_and_posterior_follow_the_ellipsoid(build):
    oracle, rows, phi = fed(build()), one_block_an_action(X)[SEEN], one_block_an_action(QUERIES)
    inverse, fit = np.linalg.inv(rows.T @ rows + np.eye(K * D)), oracle.predict(QUERIES)
    widths = np.sqrt(np.einsum("nai,ij,naj->na", phi, inverse, phi))
    assert np.allclose(oracle.widths(QUERIES), widths)

    apart = phi[:, :, None] - phi[:, None]
    radii = np.sqrt(4 * np.einsum("nabi,ij,nabj->nab", apart, inverse, apart))
    expected = (fit[:, None] - fit[:, :, None] <= radii).all(axis=2)
    assert 0.3 < expected.mean() < 0.9
    assert np.array_equal(oracle.candidates(QUERIES, 4), expected)
    assert oracle.candidates(QUERIES, 1e4).all()
    many = np.tile(QUERIES, (150, 1))  # Enough for the rivals to be taken in groups.
    assert np.array_equal(oracle.candidates(many, 4), np.tile(expected, (150, 1)))

    draws = oracle.sample(np.tile(QUERIES[0], (4000, 1)), 2.0, np.random.default_rng(0))
    assert draws.mean(axis=0) == pytest.approx(fit[0], abs=0.1)
    assert draws.std(axis=0) == pytest.approx(2 * widths[0], rel=0.05)


@pytest.mark.parametrize("scale", [1e-3, 1.0, 1e3, 1e7])
def test_rank_one_updates_stay_with_the_exact_fit(scale):
    rng, stepwise, whole = np.random.default_rng(0), gb.Ridge(K, D), gb.Ridge(K, D)
    contexts, seen = rng.random((1500, D)) * [scale, scale, 1], rng.random((1500, K)) < 0.3
    rewards = rng.random((1500, K)) * seen
    for t in range(1500):
        stepwise.predict(contexts[t : t + 1])
        stepwise.update(contexts[t : t + 1], rewards[t : t + 1], seen[t : t + 1])
    whole.update(contexts, rewards, seen)
    np.testing.assert_allclose(stepwise.predict(contexts), whole.predict(contexts), atol=1e-9)
    np.testing.assert_allclose(stepwise.widths(contexts), whole.widths(contexts), rtol=1e-9)


@pytest.mark.parametrize("build", [lambda: gb.Ridge(K, D), joint])
def test_ridge_survives_huge_collinear_features(build):
    oracle, context = build(), np.full((1, D), 1e10)
    assert not oracle.predict(context).any()
    oracle.update(context, np.ones((1, K)), np.ones((1, K), dtype=bool))
    assert oracle.predict(context) == pytest.approx(np.ones((1, K)), abs=1e-2)


@pytest.mark.parametrize(
    "oracle",
    [generic(WEIGHTS), gb.Ridge(K, D), joint(), gb.Regressor(linear_model.Ridge(), K)],
    ids=lambda oracle: type(oracle).__name__,
)
def test_a_copy_ignores_later_updates(oracle):
    before, twin = oracle.predict(QUERIES), oracle.copy()
    assert not np.allclose(fed(oracle).predict(QUERIES), before)
    assert np.array_equal(twin.predict(QUERIES), before)


def test_regressor_refits_when_its_data_has_grown_and_when_copied():
    oracle = gb.Regressor(linear_model.LinearRegression(), 1, growth=2, min_samples=1)
    one, means = np.ones((1, 1)), []
    for reward in (0, 2, 4, 6, 8):
        oracle.update(one, reward * one, one > 0)
        means.append(oracle.predict(one).item())
    assert means == pytest.approx([0, 1, 1, 3, 3])
    assert oracle.copy().predict(one).item() == pytest.approx(4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gb.FiniteClass([], 2), "list of callables"),
        (lambda: gb.FiniteClass([np.sin], K).predict(X), r"must return \(40, 4\)"),
        (lambda: gb.FiniteLinearClass(np.ones((2, 2))), "functions x actions x features"),
        (lambda: gb.Ridge(1000, 10**6), "the limit is"),
        (lambda: gb.Ridge(2, 2, penalty=0), "penalty"),
        (lambda: gb.JointRidge(K, 5, features=one_block_an_action).predict(X), "joint features"),
        (lambda: gb.Regressor(linear_model.Ridge, 2), "scikit-learn regressor"),
    ],
)
def test_bad_oracles_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("base", [gb.Ridge, gb.JointRidge])
def test_a_subclasss_predictions_reach_its_draws_and_candidates(base):
    class Biased(base):
        def predict(self, contexts):
            return super().predict(contexts) + np.array([0, 100])

    oracle = Biased(2, 1)
    contexts = np.ones((1, *oracle.context_shape))
    assert oracle.sample(contexts, 0.1, RNG)[0] == pytest.approx([0, 100], abs=1)
    assert oracle.candidates(contexts, 1.0).tolist() == [[False, True]]
