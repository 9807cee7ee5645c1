"""SquareCB.G under constraints."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import LinearConstraint

from graphbandit import Agent, Ridge, SquareCBG, load_policy, save_policy
from graphopt import FeedbackGraph, InputError

GRAPH = FeedbackGraph(np.eye(4), labels="abcd")


def policy(**limits):
    return SquareCBG(Ridge(actions=4, dimension=1), seed=0, **limits)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ({"at_most": {"b": 0.1}}, [0.3, 0.1, 0.3, 0.3]),
        ({"at_least": [0.4, 0, 0, 0]}, [0.4, 0.2, 0.2, 0.2]),
        ({"min_seen": {"d": 0.7}}, [0.1, 0.1, 0.1, 0.7]),
        ({"constraints": [LinearConstraint([1, 1, 0, 0], 0.8, 0.8)]}, [0.4, 0.4, 0.1, 0.1]),
        ({"constraints": {"coefficients": {"c": 2}, "at_least": 1.4}}, [0.1, 0.1, 0.7, 0.1]),
    ],
)
def test_constraints_hold_and_are_saved_as_plain_data(limits, expected, tmp_path):
    learner = policy(**limits)
    for _ in range(2):  # Before a graph has placed the names, and after.
        save_policy(learner, tmp_path / "policy")
        learner = load_policy(tmp_path / "policy")
        found = learner.decide([1.0], GRAPH).distribution
        assert found == pytest.approx(expected, abs=0.01)


def test_a_limit_follows_its_action_among_the_available_and_through_a_reindex():
    learner = policy(at_most={"c": 0.05}, at_least=0.01)
    assert 0.04 < learner.decide([1.0], GRAPH, available=[1, 2, 3]).distribution[2] <= 0.05 + 1e-9
    learner.reindex([2, None, 0])
    found = learner.decide([1.0], np.eye(3)).distribution
    assert 0.04 < found[0] <= 0.05 + 1e-9 < found[1:].min()


def test_bad_limits_are_refused():
    with pytest.raises(InputError, match="each of 4 nodes"):
        policy(at_most=[0.5, 0.5])
    with pytest.raises(InputError, match="'e', which is not a node"):
        policy(at_most={"e": 0.5}).decide([1.0], GRAPH, available=[0, 1])


@pytest.mark.parametrize("cap", [[np.inf, 0.1, 1, 1], pd.Series([1, 0.1, 1, 1]), {"b": 0.1}])
def test_a_limit_is_read_as_the_solver_reads_it(cap):
    assert policy(at_most=cap).decide([1.0], GRAPH).distribution[1] == pytest.approx(0.1, abs=0.01)


def test_an_agent_whose_actions_are_numbers_out_of_order_keeps_each_limit():
    agent = Agent([2, 0, 1], policy=lambda oracle: SquareCBG(oracle, at_least={0: 0.9}))
    choice = agent.decide()
    assert choice.probability == pytest.approx(0.9 if choice.action == 0 else 0.05, abs=0.01)
