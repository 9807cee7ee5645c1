"""scikit-learn's estimators as oracles."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import graphbandit as gb
from graphopt import InputError

X = np.random.default_rng(0).random((400, 8))


@pytest.mark.parametrize(
    "model", [LogisticRegression(), make_pipeline(SimpleImputer(), LogisticRegression())]
)
def test_a_classifier_predicts_the_mean_of_its_classes(model):
    oracle, phase = gb.Regressor(model, 4), np.arange(400) % 20
    oracle.update(X[:, :1], np.c_[phase < 1, phase < 6, 0 * phase, np.where(phase < 5, 5, -1)])
    assert oracle.predict([[0.5]])[0] == pytest.approx([0.05, 0.3, 0, 0.5], abs=0.02)
    with pytest.raises(InputError, match=r"whole numbers.*0\.5"):
        oracle.update([[1]], [[0.5, 0, 0, 0]])


def test_a_classifier_without_probabilities_is_refused():
    with pytest.raises(InputError, match="predict_proba"):
        gb.Regressor(LinearSVC(), 2)
    with pytest.raises(InputError, match="predict_proba"):
        gb.Predictor([LinearSVC().fit(X, X[:, 0] > 0.7)], 1)


def test_only_a_fitted_model_is_refused():
    for model in (GaussianProcessRegressor(), make_pipeline(PCA(), LinearRegression())):
        gb.Regressor(model, 2)
        with pytest.raises(InputError, match="already fitted"):
            gb.Regressor(model.fit(X[:9], X[:9, 0]), 2)


@pytest.mark.parametrize(
    ("model", "needed"),
    [(KNeighborsRegressor(10), 10), (make_pipeline(PCA(8), LinearRegression()), 8)],
)
def test_the_mean_stands_in_until_a_model_has_enough_rows(model, needed):
    oracle = gb.Regressor(model, 1, growth=1)
    for n in range(1, 13):
        oracle.update(X[n - 1 : n], X[n - 1 : n, 0])
        right = X[:n, 0].mean() if n < needed else model.fit(X[:n], X[:n, 0]).predict(X[-1:])[0]
        assert oracle.predict(X[-1:]).item() == pytest.approx(right)


@pytest.mark.parametrize(
    ("model", "message"), [(KNeighborsRegressor(-1), "n_neighbors"), (PoissonRegressor(), "range")]
)
def test_a_failure_that_more_rows_would_not_mend_is_reported(model, message):
    oracle = gb.Regressor(model, 1)
    oracle.update(X[:9], X[:9, 0] - 0.5)
    for _ in range(2):
        with pytest.raises(InputError, match=message):
            oracle.predict(X[:1])


def test_missing_features_reach_only_a_model_that_takes_them():
    holed = np.where(X < 0.01, np.nan, X)
    with pytest.raises(InputError, match="hold NaN"):
        gb.Regressor(LinearRegression(), 1).update(holed, X[:, 0])
    oracle = gb.Regressor(make_pipeline(SimpleImputer(), LinearRegression()), 1)
    oracle.update(holed, X[:, 0])
    assert oracle.predict(X).ravel() == pytest.approx(X[:, 0], abs=0.05)


def test_contexts_keep_their_length():
    oracle = gb.Regressor(LinearRegression(), 1)
    oracle.update(X, X[:, 0])
    with pytest.raises(InputError, match="earlier ones had 8"):
        oracle.update(X[:, :3], X[:, 0])


class Picky(LinearRegression):
    def fit(self, rows, rewards):
        if not np.ptp(rewards) or rewards.min() < 0:
            raise RuntimeError("not these labels")
        return super().fit(rows, rewards)


def test_an_estimators_own_error_waits_for_better_data_or_is_named():
    oracle = gb.Regressor(Picky(), 1)
    oracle.update(np.zeros((9, 1)), np.ones(9))
    assert oracle.predict([[1]]).item() == 1
    oracle.update(np.ones((9, 1)), np.full(9, 3))
    assert oracle.predict([[1]]).item() == pytest.approx(3)
    oracle.update(np.ones((9, 1)), np.full(9, -1))
    with pytest.raises(InputError, match=r"Picky cannot be fitted.*not these labels"):
        oracle.predict([[1]])


def test_a_shared_model_of_too_many_actions_is_refused():
    with pytest.raises(InputError, match="shared model"):
        gb.Regressor(LinearRegression(), 50_000, shared=True)


def test_a_policy_that_fits_by_epochs_refuses_a_reward_at_once_and_goes_on():
    policy = gb.FALCON(gb.Regressor(LogisticRegression(), 2), horizon=64, seed=0)
    with pytest.raises(InputError, match="whole numbers"):
        policy.learn(policy.recall([1], 0), {0: 0.5})
    policy.learn(policy.recall([1], 1), {1: 1.0})
    assert policy.decide([1], np.eye(2)).distribution[1] > 0.5


def test_a_classifier_for_one_action_needs_numbers_as_classes():
    model = LogisticRegression().fit([[0], [1]], ["no", "yes"])
    with pytest.raises(InputError, match="classes are rewards"):
        gb.Predictor([model], 1).predict([[1]])
