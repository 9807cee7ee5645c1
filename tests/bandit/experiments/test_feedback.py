"""Feedback that is late, batched, lost or distorted."""

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.experiments.experiment import load
from graphbandit.experiments.simulation import simulate
from graphopt import InputError

LINEAR = {"environment": {"kind": "linear", "actions": 3, "dimension": 2}, "graph": "bandit"}


def run(policy, horizon, **keys):
    plan = load({"horizon": horizon, "scenario": [LINEAR | keys], "policy": [policy]})
    recipe = plan.contenders[0].settings[""]
    return simulate(plan.scenarios[0], recipe, horizon, np.random.SeedSequence(0))


def watch(horizon, **keys):
    """Return the last run's policy, with each answer's round, its decision's round and its data."""
    built = []

    class Watcher:
        def __init__(self):
            self.round, self.answers = 0, []
            built.append(self)

        def decide(self, context, graph):
            self.round += 1
            return gb.Decision(1, probability=self.round, context=context)

        def learn(self, decision, rewards):
            self.answers.append((self.round, decision.probability, *decision.context, rewards[1]))

    regret = run({"kind": Watcher}, horizon, **keys).regret
    return np.array(built[-1].answers), regret


@pytest.mark.parametrize(
    ("keys", "arrivals"),
    [
        ({}, [1, 2, 3, 4, 5, 6, 7]),
        ({"delay": 2}, [3, 4, 5, 6, 7]),
        ({"batch": 3}, [3, 3, 3, 6, 6, 6]),
        ({"batch": 3, "delay": 1}, [3, 3, 6, 6, 6]),
    ],
)
def test_feedback_comes_when_it_is_due_with_its_own_rewards(keys, arrivals, monkeypatch):
    monkeypatch.setattr("graphbandit.experiments.simulation._BLOCK", 4)
    answers, prompt = watch(7, **keys)[0], watch(7)[0]
    assert answers[:, 0].tolist() == arrivals
    assert np.array_equal(answers[:, 1:], prompt[: len(arrivals), 1:])


def test_lost_feedback_never_comes_and_changes_no_other_draw():
    (some, regret), (every, usual) = watch(2000, lost=0.8), watch(2000)
    assert len(some) == pytest.approx(400, abs=50)
    assert np.array_equal(some, every[some[:, 0].astype(int) - 1])
    assert np.array_equal(regret, usual)


@pytest.mark.parametrize("kind", [gb.IDS, gb.FALCON, gb.Thompson])
def test_a_built_in_policy_plays_late_feedback_as_through_decide_and_learn(kind):
    class Online(kind):
        def learn(self, decision, rewards):
            super().learn(decision, rewards)

    late = {"delay": 9, "batch": 4, "lost": 0.3}
    regret = run({"kind": kind}, 150, **late).regret
    assert np.array_equal(regret, run({"kind": Online}, 150, **late).regret)
    assert not np.array_equal(regret, run({"kind": kind}, 150).regret)


def test_a_distortion_changes_what_is_shown_in_its_rounds_but_not_the_regret(monkeypatch):
    monkeypatch.setattr("graphbandit.experiments.simulation._BLOCK", 3)
    distort = {"reward_shift": 100, "context_scale": [1, 7], "first_round": 3, "last_round": 4}
    (shown, regret), (expected, usual) = watch(6, distort=distort), watch(6)
    expected[2:4] = expected[2:4] * [1, 1, 1, 7, 1] + [0, 0, 0, 0, 100]
    assert np.array_equal(shown, expected)
    assert np.array_equal(regret, usual)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"dealy": 1}, "did you mean 'delay'"),
        ({"batch": 0}, "batch must be a whole number from 1"),
        ({"lost": 80}, "lost must be a finite number in"),
        ({"distort": "rewards"}, "distort must be a table"),
        ({"grid": "delay"}, "grid must be a table"),
        ({"distort": {"shift": 1}}, "did you mean 'reward_shift'"),
        ({"distort": {"context_scale": "big"}}, "context_scale must be a number"),
        ({"distort": {"context_scale": [1, 2, 3]}}, "has 3 numbers, but a context has 2"),
        (
            {"distort": {"first_round": 3, "last_round": 2}},
            "last_round must be a whole number from 3",
        ),
    ],
)
def test_mistakes_are_named(keys, message):
    with pytest.raises(InputError, match=message):
        run("uniform", 5, **keys)
