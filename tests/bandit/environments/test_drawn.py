"""The adversary's coins, and the environments that draw their graphs."""

import numpy as np
import pytest

from graphbandit.environments.auction import Auction
from graphbandit.environments.hubs import HiddenHubs
from graphbandit.environments.phases import Phases
from graphbandit.environments.synthetic import Inventory


def draw(environment, *sizes, seed=0):
    instance = environment.instance(np.random.default_rng(seed))
    return [instance.draw(n) for n in sizes]


@pytest.mark.parametrize(
    "environment",
    [Phases(100, 4), Phases(40_000, 4, "switch"), HiddenHubs(6, 2), Auction(6, 2)],
    ids=lambda environment: type(environment).__name__,
)
def test_means_are_the_rewards_expectation(environment):
    contexts, means, rewards, *_ = draw(environment, 20_000)[0]
    errors = rewards - means
    assert np.abs(contexts.T @ errors).max() / 20_000 < 0.03 * errors.std(axis=0).max()
    assert errors.std() > 0.01


@pytest.mark.parametrize(
    ("pattern", "others", "best"),
    [
        (
            "phases",
            np.repeat([0, 0.9, 0, 0.9], [2, 3, 5, 6]),
            np.repeat([0.1, 1] * 2, [2, 3, 5, 6]),
        ),
        ("steady", [0.5] * 16, [0.6] * 16),
        ("switch", [0.3] * 16, [0.1] * 4 + [0.95] * 12),
    ],
)
def test_each_pattern_runs_on_across_draws(pattern, others, best):
    means = np.concatenate([block.means for block in draw(Phases(16, 3, pattern), 3, 13)])
    assert means[:, 0] == pytest.approx(others)
    assert means[:, 1] == pytest.approx([0.6] * 16 if pattern == "switch" else others)
    assert means[:, 2] == pytest.approx(best)


@pytest.mark.parametrize("environment", [Auction(), Inventory(4, cost=0.3), HiddenHubs()])
def test_reward_limits_hold_the_rewards_and_are_not_far_out(environment):
    rewards, (low, high) = draw(environment, 20_000)[0].rewards, environment.reward_limits
    assert 2 * rewards.min() < low <= rewards.min() + 1e-12
    assert 2 * rewards.max() > high >= rewards.max() - 1e-12


def test_the_best_coin_is_any_but_the_first_two():
    assert {draw(Phases(9, 5), 1, seed=s)[0].means.argmax() for s in range(30)} == {2, 3, 4}


@pytest.mark.parametrize("self_loops", [False, True])
def test_the_context_is_the_chance_of_each_hub(self_loops):
    environment = HiddenHubs(5, 3, hub_reward=0.1, noise=2, self_loops=self_loops)
    contexts, means, rewards, graphs = draw(environment, 3000)[0]
    hub_of = {graph: graph.to_dense().sum(axis=1).argmax() for graph in set(graphs)}
    for graph, hub in hub_of.items():
        expected = np.eye(5) * self_loops
        expected[hub] = 1
        assert np.array_equal(graph.to_dense(), expected)
    drawn = np.eye(3)[[hub_of[graph] for graph in graphs]]
    assert np.linalg.lstsq(contexts, drawn)[0] == pytest.approx(np.eye(3), abs=0.05)
    assert means[:, :3] == pytest.approx(0.1)
    assert (rewards - means).std() == pytest.approx(2, rel=0.05)


def test_a_bid_reveals_those_whose_outcome_it_settles():
    _, _, rewards, graphs = draw(Auction(6), 40)[0]
    assert len(set(graphs)) > 1
    for paid, graph in zip(rewards, graphs, strict=True):
        wins = paid != 0
        assert np.diff(paid[wins]) == pytest.approx(-0.2)
        for bid, row in enumerate(graph.to_dense()):
            assert np.array_equal(row, np.arange(6) >= bid if wins[bid] else ~wins)


def test_the_auctions_side_observations_are_biased():
    contexts, means, rewards, _ = draw(Auction(dimension=1), 100_000)[0]
    near = np.abs(contexts[:, 0]) < 0.1
    shown_by_low_bid = near & (rewards[:, 9] == 0) | near & (rewards[:, 6] != 0)
    assert means[near, 9].mean() == pytest.approx(0.168, abs=0.005)
    assert rewards[shown_by_low_bid, 9].mean() == pytest.approx(0.025, abs=0.008)
