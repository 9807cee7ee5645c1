"""Rare prizes and drifting means."""

import numpy as np
import pytest

from graphbandit.environments.drifting import Drifting
from graphbandit.environments.prizes import Prizes
from graphopt import InputError


def draw(environment, *sizes):
    instance = environment.instance(np.random.default_rng(0))
    blocks = [instance.draw(n) for n in sizes]
    return [np.concatenate(part) for part in zip(*blocks, strict=True)]


def test_each_prize_is_paid_at_its_chance():
    _, means, rewards = draw(Prizes([0.1, [1, 50], -2], [1, [0.3, 0.03], 0.5]), 100_000)
    assert means[0] == pytest.approx([0.1, 1.8, -1])
    assert set(rewards[:, 0]) == {0.1}
    shares = [np.mean(rewards[:, 1] == prize) for prize in (0, 1, 50)]
    assert shares == pytest.approx([0.67, 0.3, 0.03], abs=0.005)


def test_a_spread_keeps_the_mean():
    _, means, rewards = draw(Prizes([2, 10], [1, 0.5], spread=0.5), 100_000)
    assert rewards.mean(axis=0) == pytest.approx(means[0], rel=0.02)
    assert np.log(rewards[:, 0]).std() == pytest.approx(0.5, rel=0.02)


@pytest.mark.parametrize(
    ("prizes", "chances", "message"),
    [
        ([1, [1, 2]], [1, 0.5], "same shape"),
        ([1, [1, 2]], [1, [0.6, 0.6]], "at most 1, not 1.2"),
        ([1, 2], [1, 30], r"chances must be a finite number in \[0, 1\]"),
        (3, [1], "prizes must be a list"),
    ],
)
def test_prizes_that_do_not_add_up_are_refused(prizes, chances, message):
    with pytest.raises(InputError, match=message):
        Prizes(prizes, chances)


WAVE = np.sin(2 * np.pi * np.arange(28) / 14)


@pytest.mark.parametrize(
    ("cycle", "expected"),
    [
        ("common", 0.5 + 0.2 * WAVE),
        ("scaled", 0.5 + 0.1 * WAVE),
        ("weekend", ([0.5] * 10 + [0.3] * 4) * 2),
    ],
)
def test_a_cycle_runs_on_across_draws(cycle, expected):
    environment = Drifting(28, 2, low=0.5, high=0.5, cycle=cycle, amplitude=0.2, period=14)
    assert draw(environment, 5, 23)[1].T.tolist() == [pytest.approx(expected)] * 2


def test_separate_cycles_take_turns_to_lead():
    environment = Drifting(999, 3, low=0.5, high=0.5, cycle="separate", amplitude=0.3, period=50)
    means = draw(environment, 999)[1]
    assert set(means.argmax(axis=1)) == {0, 1, 2}
    assert np.ptp(means, axis=0) == pytest.approx(0.6, abs=0.01)


def test_each_stage_has_its_own_linear_model():
    contexts, means, _ = draw(Drifting(90, 4, dimension=3, stages=3), 40, 50)
    fits = [np.linalg.lstsq(contexts[t : t + 30], means[t : t + 30]) for t in (0, 30, 60, 1)]
    assert [fit[1].max() < 1e-20 for fit in fits] == [True, True, True, False]
    assert all(fit[0].min() > 0.3 and fit[0].max() < 0.6 for fit in fits[:3])


@pytest.mark.parametrize("noise", [None, 2.0])
def test_rewards_are_coins_or_normal_about_the_means(noise):
    _, means, rewards = draw(Drifting(20_000, amplitude=0.2, noise=noise), 20_000)
    assert (rewards - means).mean() == pytest.approx(0, abs=0.01)
    assert (rewards - means).std() == pytest.approx(noise or 0.47, rel=0.05)


def test_coins_need_means_that_are_chances():
    with pytest.raises(InputError, match=r"from -0\.2 to 1\.1.*give noise"):
        Drifting(10, amplitude=0.5)
