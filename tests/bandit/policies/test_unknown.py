"""Learning the graph."""

import pickle

import joblib
import numpy as np
import pytest

import graphbandit as gb
from graphopt import FeedbackGraph, InputError

K, D = 4, 2


class Spy:
    """Plays in turn, and keeps the graph that it was given."""

    rounds = 0

    def decide(self, context, graph):
        self.graph, self.rounds = graph.to_dense(), self.rounds + 1
        return gb.Decision(self.rounds % K)

    def learn(self, decision, rewards):
        self.rewards = rewards


@pytest.mark.parametrize("feedback", ["row", "graph"])
@pytest.mark.parametrize("estimator", ["logistic", "counts"])
def test_the_estimators_follow_their_formulas(feedback, estimator):
    spy, rng = Spy(), np.random.default_rng(0)
    policy = gb.UnknownGraph(spy, K, feedback=feedback, estimator=estimator)
    w, squares = np.zeros((K, K, D)), np.full((K, K), 1e-8)
    fired, shown = np.zeros((2, K, K))
    for x in rng.standard_normal((30, D)):
        actual = rng.random((K, K)) < np.tri(K) * (x[0] > 0)
        graph = FeedbackGraph(actual, add_self_loops=False)
        decision = policy.decide(x, graph)
        chances = np.maximum(1e-6, 1 / (1 + np.exp(-w @ x)))
        expected = chances if estimator == "logistic" else (fired + 0.5) / (shown + 1)
        assert spy.graph == pytest.approx(expected)
        rewards = dict.fromkeys(np.flatnonzero(actual[decision.action]), 0.0)
        policy.learn(decision, rewards, graph if feedback == "graph" else None)
        assert spy.rewards == rewards
        for i in range(K) if feedback == "graph" else [decision.action]:
            g = chances[i] - actual[i]
            squares[i] += g**2 * (x @ x) ** 2
            w[i] -= 4 * np.outer(g / np.sqrt(squares[i]), x)
            fired[i] += actual[i]
            shown[i] += 1


def test_squarecb_ug_is_squarecb_g_on_the_predicted_graph():
    settings = {"scale": 3, "exponent": 0.7, "tol": 1e-8, "seed": 1}
    policy = gb.SquareCBUG(gb.Ridge(K, D), feedback="graph", estimator="counts", **settings)
    informed = gb.SquareCBG(gb.Ridge(K, D), **settings)
    for t, x in enumerate(np.random.default_rng(0).random((8, D))):
        predicted = (t * np.tri(K) + 0.5) / (t + 1)
        assert policy.predict_graph(x).to_dense() == pytest.approx(predicted)
        decision, expected = policy.decide(x), informed.decide(x, predicted)
        assert decision.distribution == pytest.approx(expected.distribution, abs=1e-9)
        rewards = {a: a * x[0] for a in range(decision.action + 1)}
        policy.learn(decision, rewards, np.tri(K))
        informed.learn(expected, rewards)
        policy = pickle.loads(pickle.dumps(policy))


def test_names_in_a_context_count():
    policy = gb.SquareCBUG(gb.Ridge(K, D))
    policy.learn(policy.decide({"a": 1, "b": 0}), {0: 1.0})
    by_name = policy.predict_graph({"b": 0, "a": 1}).to_dense()
    assert np.array_equal(by_name, policy.predict_graph([1, 0]).to_dense())
    assert by_name.max() > 0.9


def test_names_count_in_the_order_of_an_oracle_that_has_data():
    oracle = gb.Ridge(K, D)
    oracle.update([{"a": 1, "b": 1}], np.zeros((1, K)))
    policy = gb.SquareCBUG(oracle, feedback="graph")
    policy.learn(policy.decide({"b": 0, "a": 1}), {}, np.ones((K, K)))
    assert policy.predict_graph({"b": 0, "a": 1}).to_dense().min() > 0.9
    assert policy.predict_graph({"b": 1, "a": 0}).to_dense().max() == 0.5


def test_a_graph_is_learnt_without_a_context():
    policy = gb.UnknownGraph(gb.FTRL(K), K, feedback="graph")
    policy.learn(policy.decide([]), {}, np.tri(K))
    assert policy.predict_graph([]).to_dense() == pytest.approx(np.tri(K), abs=0.02)


@pytest.mark.parametrize("estimator", ["logistic", "counts"])
def test_a_policy_goes_on_from_read_only_arrays(estimator, tmp_path):
    policy = gb.SquareCBUG(gb.Ridge(K, D), estimator=estimator, seed=0)
    decision = policy.decide([1, 2])
    joblib.dump(policy, tmp_path / "policy")
    mapped = joblib.load(tmp_path / "policy", mmap_mode="r")
    for each in policy, mapped:
        each.learn(decision, {0: 1.0})
    assert np.array_equal(mapped.decide([1, 2]).distribution, policy.decide([1, 2]).distribution)


def test_refused_calls_change_nothing():
    row, whole = (gb.SquareCBUG(gb.Ridge(K, D), feedback=way) for way in ("row", "graph"))
    decision, _ = row.decide([1, 2]), whole.decide([1, 2])
    before = pickle.dumps((row, whole))
    for call, message in [
        (lambda: row.decide([1, 2, 3]), "3 numbers, but the first had 2"),
        (lambda: row.learn(decision, {K: 1.0}), "action"),
        (lambda: row.learn(3, {}), "what decide returned"),
        (lambda: row.learn(decision, {}, np.eye(K)), "only if"),
        (lambda: whole.learn(decision, {}), "only if"),
        (lambda: whole.learn(decision, {}, np.eye(3)), "3 nodes"),
        (lambda: whole.learn(decision, {0: np.nan}, np.eye(K)), "reward"),
        (lambda: gb.UnknownGraph(gb.Ridge(K, D), K), "decide and learn"),
        (lambda: gb.UnknownGraph(Spy(), 10**5), "actions x actions"),
        (lambda: gb.UnknownGraph(Spy(), K, feedback="all"), "feedback"),
        (lambda: gb.UnknownGraph(gb.AdaCBG(gb.Ridge(K, 1), 9), K).decide([1]), "probabilities"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert pickle.dumps((row, whole)) == before


def test_the_estimates_are_those_of_the_policy_within():
    policy = gb.SquareCBUG(gb.Ridge(2, 1), seed=0)
    policy.learn(policy.decide([1.0]), {0: 1.0, 1: 3.0})
    assert policy.estimates([1.0]) == pytest.approx([0.5, 1.5])
