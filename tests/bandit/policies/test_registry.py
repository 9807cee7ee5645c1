"""Policies by name: the order of the actions and the units of the data do not matter."""

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.oracles.scaled import ScaledRidge
from graphbandit.policies.registry import POLICIES, build_policy
from graphopt import InputError, families

TIMED = ["adacb-g", "adacb", "falcon", "exp3-g"]
NAMES = [name for name in POLICIES if name not in TIMED]
GRAPH = families.bandit(3)


def actions(name, unit=1.0, level=0.0):
    policy, rng, played = build_policy(name, 3, 1, seed=0), np.random.default_rng(1), []
    for _ in range(60):
        decision = policy.decide([1.0], GRAPH)
        reward = rng.normal(0.3 * decision.action, 0.3) ** 2
        policy.learn(decision, {decision.action: level + unit * reward})
        played.append(decision.action)
    return played


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith("ids")])
def test_the_unit_of_rewards_changes_no_action(name):
    assert actions(name) == actions(name, unit=128) == actions(name, unit=2**-12)
    assert actions(name, level=16) == actions(name, 64, 1024)


@pytest.mark.parametrize("name", NAMES)
def test_any_action_may_come_first(name):
    firsts = {build_policy(name, 3, 1, seed=s).decide([1.0], GRAPH).action for s in range(20)}
    assert firsts == {0, 1, 2}


@pytest.mark.parametrize("name", TIMED)
def test_a_policy_that_needs_a_horizon_says_so(name):
    with pytest.raises(InputError, match="needs a horizon"):
        build_policy(name, 3, 1)


def test_the_unit_is_the_largest_reward_off_the_level_unless_that_is_wild():
    oracle = ScaledRidge(1, 1)
    for reward in [7, 7, 5, 9, *[5] * 300, 25]:
        oracle.update([[1]], [[reward]])
    assert oracle.unit == 20
    oracle.update(np.ones((96, 1)), np.full((96, 1), 6))
    assert oracle.unit == pytest.approx(4 * (2 + 2 + 4 + 20 + 96) / 100)


def test_linucb_leaves_a_first_action_whose_rewards_hardly_vary():
    for seed in range(6):
        policy, rng = build_policy("linucb", 3, 1, seed=seed), np.random.default_rng(seed)
        for _ in range(40):
            decision = policy.decide([1.0], GRAPH)
            policy.learn(decision, {decision.action: 10 * decision.action + rng.random()})
        assert policy.estimates([1.0]).argmax() == 2


def test_clicks_are_fitted_as_by_ridge():
    rng, oracles = np.random.default_rng(0), (ScaledRidge(2, 3), gb.Ridge(2, 3))
    contexts, clicks = rng.random((50, 3)), rng.random((50, 2)) < 0.2
    for oracle in oracles:
        oracle.update(contexts, clicks)
    assert oracles[0].unit == 1
    assert oracles[0].predict(contexts) == pytest.approx(oracles[1].predict(contexts))
