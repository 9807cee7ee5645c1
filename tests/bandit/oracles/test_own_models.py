"""Oracles from the user's models, and oracles whose actions come and go."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import graphbandit as gb
from graphbandit import Predictor
from graphopt import InputError

RNG = np.random.default_rng(0)
X = RNG.random((60, 2))
Y = X @ np.array([[1.0, 0, 2], [0, 3, -1]])
FRAME = pd.DataFrame(X, columns=["age", "price"])


@pytest.mark.parametrize(
    "model",
    [
        lambda x: x @ np.array([[1.0, 0, 2], [0, 3, -1]]),
        LinearRegression().fit(X, Y),
        [LinearRegression().fit(X, y) for y in Y.T],
        [lambda x: x[:, 0], lambda x: 3 * x[:, 1], lambda x: 2 * x[:, :1] - x[:, 1:]],
    ],
    ids=["function", "model", "models", "functions"],
)
def test_a_predictor_gives_its_models_rewards_whatever_it_is_told(model):
    oracle = Predictor(model, 3)
    oracle.update(X, -Y)
    assert oracle.predict(X) == pytest.approx(Y)
    assert gb.Greedy(oracle).decide(X[0], np.eye(3)).action == Y[0].argmax()


@pytest.mark.filterwarnings("error")
def test_a_model_fitted_on_a_frame_gets_its_columns_by_name():
    by_name = make_pipeline(make_column_transformer(("passthrough", ["price"])), LinearRegression())
    flipped = FRAME[["price", "age"]]
    models = [LinearRegression().fit(FRAME, Y[:, 0]), by_name.fit(FRAME, Y[:, 1])]
    oracle = Predictor([*models, LinearRegression().fit(flipped, Y[:, 2])], 3)
    assert oracle.predict(flipped) == pytest.approx(Y)
    assert oracle.predict(X) == pytest.approx(Y)


def test_one_classifier_picks_among_the_actions_and_several_predict_rewards():
    oracle = Predictor(DecisionTreeClassifier().fit([[0], [1], [2]], ["quay", "hill", "pier"]), 3)
    assert oracle.action_names == ("hill", "pier", "quay")
    assert oracle.predict([[0], [1]]).tolist() == [[0, 0, 1], [1, 0, 0]]
    clicks = [LogisticRegression().fit(np.zeros((10, 1)), np.arange(10) < k) for k in (1, 3)]
    assert Predictor(clicks, 2).predict([[0]])[0] == pytest.approx([0.1, 0.3], abs=0.01)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (LinearRegression(), "not fitted"),
        (LinearRegression, "function or a fitted model"),
        ("model.pkl", "function or a fitted model"),
        ([np.sin], "1 models for 3 actions"),
        (LogisticRegression().fit(X, X[:, 0] > 0.5), "2 classes"),
        ([LinearRegression().fit(X[:, :d], Y[:, 0]) for d in (1, 2, 2)], "different features"),
        (LinearRegression().fit(X, Y[:, 0]), r"must return \(60, 3\)"),
        (lambda x: np.full((len(x), 3), np.nan), "prediction holds nan"),
    ],
)
def test_an_unusable_model_is_named(model, message):
    with pytest.raises(InputError, match=message):
        Predictor(model, 3).predict(X)


def test_a_shared_model_carries_what_one_action_taught_to_the_others():
    rewards = np.full((60, 3), np.nan)
    rewards[:, 0], rewards[0, 1], rewards[1, 2] = X[:, 0], X[0, 0] + 1, X[1, 0] - 2
    shared, apart = (gb.Regressor(LinearRegression(), 3, shared=s) for s in (True, False))
    for oracle in (shared, apart):
        oracle.update(X, rewards)
    assert shared.predict(X) == pytest.approx(X[:, :1] + [0, 1, -2])
    assert apart.predict(X)[:, 1] == pytest.approx(rewards[0, 1])


@pytest.mark.parametrize(
    "build",
    [
        lambda: gb.Ridge(3, 2, penalty=1e-9),
        lambda: gb.Regressor(LinearRegression(), 3),
        lambda: gb.Regressor(DecisionTreeRegressor(), 3, shared=True),
    ],
)
def test_actions_come_and_go_without_loss(build):
    oracle = build()
    oracle.update(X, Y)
    changed = oracle.reindexed([2, -1, 0, -1])
    assert changed.actions == 4
    assert changed.predict(X)[:, [0, 2]] == pytest.approx(Y[:, [2, 0]], abs=1e-6)
    changed.update(X, np.c_[np.full(60, np.nan), 5 * X[:, 0], Y[:, 0], -X[:, 1]])
    assert changed.predict(X) == pytest.approx(
        np.c_[Y[:, 2], 5 * X[:, 0], Y[:, 0], -X[:, 1]], abs=1e-6
    )
    assert oracle.predict(X) == pytest.approx(Y, abs=1e-6)
    for sources in ([], [3], [-2], [0.0], [1, 1], [[0]]):
        with pytest.raises(InputError, match="sources"):
            oracle.reindexed(sources)


def test_a_new_action_has_the_same_penalty():
    assert gb.Ridge(1, 1, penalty=4).reindexed([-1]).widths([[1]]).item() == 0.5


def test_a_joint_fit_serves_any_number_of_actions():
    oracle = gb.JointRidge(1, 2, penalty=1e-9)
    oracle.update(X[:, None], Y[:, 2])
    assert oracle.reindexed([-1] * 60).predict(X[None])[0] == pytest.approx(Y[:, 2])
    with pytest.raises(InputError, match="fixes the actions"):
        gb.JointRidge(1, 2, features=lambda x: x[:, None]).reindexed([0, -1])


@pytest.mark.parametrize("shared", [False, True])
def test_a_regressor_without_its_cache_makes_the_same_fits(shared):
    oracle = gb.Regressor(DecisionTreeRegressor(), 3, shared=shared, growth=2)
    oracle.update(X[:40], Y[:40])
    before = oracle.predict(X)
    oracle.update(X[40:], Y[40:])
    oracle._models = {}
    assert np.array_equal(oracle.predict(X), before)


def test_the_frames_that_functions_return_go_by_their_columns():
    def best_is(name, order):
        return lambda x: pd.DataFrame({each: x[:, 0] * (each == name) for each in order})

    orders = iter(["cab", "abc"])
    oracle = Predictor(lambda x: best_is("c", next(orders))(x), 3)
    assert oracle.predict([[1]]).tolist() == oracle.predict([[1]]).tolist() == [[1, 0, 0]]
    assert oracle.action_names == ("c", "a", "b")
    finite = gb.FiniteClass([best_is("b", "bca"), best_is("a", "cab")], 3)
    finite.update([[1]], pd.DataFrame({"a": [1], "b": [0], "c": [0]}))
    assert finite.predict([[2]]).tolist() == [[2, 0, 0]]


def test_features_that_are_zero_have_their_widths():
    rows = RNG.random((9, 4)) * (RNG.random((9, 4)) < 0.5)
    oracle, inverse = gb.Ridge(1, 4), np.linalg.inv(rows.T @ rows + np.eye(4))
    oracle.update(rows, np.ones(9))
    for row in rows:
        assert oracle.widths([row]).item() ** 2 == pytest.approx(row @ inverse @ row)
