"""Linear rewards, rare clicks and the revealing graph are what they say."""

import numpy as np
import pytest

from graphbandit.environments.basic import Clicks, Linear, revealing


def test_linear_means_are_linear_with_a_fixed_hub():
    environment = Linear(actions=4, dimension=3, hub_reward=-1, noise=2)
    contexts, means, rewards = environment.instance(np.random.default_rng(0)).draw(4000)
    weights = np.linalg.lstsq(contexts, means)[0]
    assert weights.shape == (3, 4)
    assert contexts @ weights == pytest.approx(means)
    assert weights[:, 0] == pytest.approx(-1)
    assert np.abs(weights[:, 1:] - 0.5).max() <= 0.3
    assert (rewards - means).std() == pytest.approx(2, rel=0.03)


def test_clicks_come_at_their_rates():
    _, means, rewards = Clicks(30, top_rate=0.4).instance(np.random.default_rng(0)).draw(8000)
    assert 0.3 < means.max() <= 0.4
    assert set(np.unique(rewards)) == {0, 1}
    assert rewards.mean(axis=0) == pytest.approx(means[0], abs=0.02)


def test_one_action_reveals():
    assert revealing(3).to_dense().tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0]]
