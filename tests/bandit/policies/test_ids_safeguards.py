"""Each thing that keeps IDS from getting stuck, on a problem where it is needed."""

import itertools
import pickle

import numpy as np
import pytest

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, families


def table_class(values, size):
    return gb.FiniteLinearClass(np.array([*itertools.product(values, repeat=size)])[:, :, None])


def one_hot_joint(size):
    return gb.JointRidge(size, size, features=lambda x: np.tile(np.eye(size), (len(x), 1, 1)))


def oracles(values, size):
    built = gb.Ridge(size, 1), one_hot_joint(size), table_class(values, size)
    return pytest.mark.parametrize("oracle", built, ids=["ridge", "joint", "finite"])


def coins(means, rounds, seed=7):
    return 1.0 * (np.random.default_rng(seed).random((rounds, np.shape(means)[-1])) < means)


def play(policy, rewards, contexts=None, graph=None, batch=1):
    graph = graph or FeedbackGraph(np.eye(rewards.shape[1]))
    shown = [np.flatnonzero(row).tolist() for row in graph.to_dense()]
    contexts = np.ones((len(rewards), 1)) if contexts is None else contexts
    actions = []
    for start in range(0, len(rewards), batch):
        made = [policy.decide(x, graph) for x in contexts[start : start + batch]]
        for decision, row in zip(made, rewards[start:], strict=False):
            policy.learn(decision, {a: row[a] for a in shown[decision.action]})
        actions += [decision.action for decision in made]
    return np.array(actions)


@oracles([0, 0.3, 1.2], 2)
def test_a_lottery_that_begins_with_blanks_is_found(oracle):
    policy = gb.IDS(oracle, seed=0)
    play(policy, np.tile([0.3, 0.0], (20, 1)))
    assert play(policy, coins([1, 0.1], 800) * [0.3, 12])[-200:].mean() > 0.8


def test_a_rival_that_has_never_beaten_a_sure_leader_is_kept_in_sight():
    policy = gb.IDS(gb.Ridge(2, 1), seed=0)
    rewards = np.tile([[1.0, 0.0], [1.0, 0.5]], (50, 1))
    play(policy, rewards, graph=FeedbackGraph(np.ones((2, 2))))
    assert policy.decide([1.0], np.eye(2)).distribution[1] > 0.1


@oracles([0.2, 0.8], 2)
def test_one_wild_reward_is_fenced(oracle):
    policy = gb.IDS(oracle, seed=0)
    play(policy, coins([0.2, 0.8], 200), graph=FeedbackGraph(np.ones((2, 2))))
    policy.learn(policy.decide([1.0], np.eye(2)), {0: 1e4})
    assert policy.estimates([1.0]) == pytest.approx([0.2, 0.8], abs=0.15)


@oracles([0.2, 0.8], 2)
@pytest.mark.parametrize(("wild", "at"), [(1e4, 0), (-1e4, 5), (1e15, 25)])
def test_a_wild_reward_that_comes_before_the_fence_is_forgotten(oracle, wild, at):
    policy, rewards = gb.IDS(oracle, seed=0), coins([0.2, 0.8], 400)
    rewards[at] = wild
    assert play(policy, rewards)[-200:].mean() > 0.9
    assert policy.restarts == 1
    assert policy.estimates([1.0])[1] == pytest.approx(0.8, abs=0.1)


def test_a_wild_reward_among_zeros_is_forgotten_at_the_first_click(tmp_path):
    policy, rewards = gb.IDS(gb.Ridge(2, 1), seed=0), np.zeros((100, 2))
    rewards[50] = 1e4
    play(policy, rewards)
    gb.save_policy(policy, tmp_path / "ids.json")
    assert policy.restarts == 0  # So far it looks like a prize.
    policy = gb.load_policy(tmp_path / "ids.json")
    play(policy, coins([0.2, 0.8], 300))
    assert policy.estimates([1.0])[1] == pytest.approx(0.8, abs=0.1)


def test_an_action_that_is_always_wild_costs_one_restart_at_most():
    policy, rng = gb.IDS(gb.Ridge(3, 1), seed=0), np.random.default_rng(1)
    play(policy, rng.normal([0, 1, -1e4], 0.3, (500, 3)))
    assert policy.restarts <= 1
    assert policy.estimates([1.0])[2] < -1000


def test_an_early_large_reward_does_not_cost_the_data_given_beforehand():
    oracle, rewards = gb.Ridge(2, 1), coins([0.2, 0.8], 60)
    oracle.update(np.ones((60, 1)), rewards, np.ones((60, 2), bool))
    policy, rewards[3] = gb.IDS(oracle, seed=0), 500
    play(policy, rewards)
    assert policy.restarts == 0


@pytest.mark.parametrize(("other", "is_fenced"), [(0.5, True), (1.0, False)])
def test_a_first_prize_is_fenced_only_among_clicks(other, is_fenced):
    policy = gb.IDS(gb.Ridge(3, 1), seed=0)
    play(policy, coins([0.0, 0.5, other], 50), graph=FeedbackGraph(np.ones((3, 3))))
    policy.learn(policy.decide([1.0], np.eye(3)), {0: 1e4})
    assert (policy.estimates([1.0])[0] < 1) == is_fenced


@oracles([0.2, 0.8], 2)
def test_a_change_brings_a_restart_and_steady_rewards_none(oracle):
    policy = gb.IDS(oracle, seed=0)
    play(policy, coins([0.2, 0.8], 1000))
    assert policy.restarts == 0
    assert play(policy, coins([0.8, 0.2], 300))[-150:].mean() < 0.15
    assert policy.restarts == 1


def test_an_unwatched_rivals_rise_is_found():
    policy, noise = (
        gb.IDS(gb.Ridge(2, 1), seed=0),
        np.random.default_rng(1).normal(0, 0.3, (2000, 2)),
    )
    play(policy, noise[:1000] + np.array([0.5, 0.0]))
    assert play(policy, noise[1000:] + np.array([0.5, 1.0]))[-200:].mean() > 0.9


def test_a_model_that_never_fitted_is_not_restarted_for_ever():
    rng = np.random.default_rng(0)
    policy, rewards = gb.IDS(gb.Ridge(2, 1), seed=0), rng.normal([1, -1], 0.3, (1500, 2))
    play(policy, rewards, rng.standard_normal((1500, 1)), FeedbackGraph(np.ones((2, 2))))
    assert policy.restarts <= 3


def test_a_cycle_that_all_actions_share_is_explained_by_the_tide():
    cycle = 0.3 * np.sin(np.arange(3000) / 100)[:, None]
    rewards = np.random.default_rng(0).normal(cycle + np.array([0.4, 0.5, 0.7]), 0.3)
    policy, estimates = gb.IDS(gb.Ridge(3, 1), seed=0), []
    for part in np.split(rewards, 60):
        play(policy, part)
        estimates.append(policy.estimates([1.0])[2])
    assert np.corrcoef(estimates[30:], cycle[49::50, 0][30:])[0, 1] > 0.7


@pytest.mark.parametrize("oracle", [gb.Ridge(8, 1), one_hot_joint(8)], ids=["ridge", "joint"])
def test_a_batch_of_waiting_decisions_is_spread(oracle):
    policy = gb.IDS(oracle, ties="first", seed=0)
    counts = np.bincount(play(policy, coins(np.full(8, 0.5), 160), batch=160), minlength=8)
    assert counts.min() >= 12


def test_decisions_whose_feedback_is_lost_stop_counting():
    """Else the uncertainty that they promised to remove would never be explored again."""
    policy, graph = gb.IDS(gb.Ridge(2, 1), seed=0), FeedbackGraph(np.eye(2))
    play(policy, coins([0.4, 0.6], 4), batch=4)
    for _ in range(50):
        policy.decide([1.0], graph)
    assert len(policy._pending.plans) == 2 * 3 + 1


def test_memory_does_not_grow_with_decisions_that_are_never_answered():
    policy, graph, sizes = gb.IDS(gb.Ridge(3, 1), seed=0), families.star(3), []
    for _ in range(2):
        for _ in range(1200):
            policy.decide([1.0], graph)
        sizes.append(len(pickle.dumps(policy)))
    assert sizes[1] < 1.02 * sizes[0]


def test_neither_the_rewards_level_nor_the_contexts_units_matter():
    rng, graph = np.random.default_rng(0), families.cliques(6, 3)
    contexts = np.c_[rng.standard_normal((400, 2)), np.ones(400)]
    means = 0.5 * contexts @ rng.standard_normal((3, 6))
    rewards = rng.normal(means, 0.3)

    def run(shift=0.0, scale=1.0):
        return play(gb.IDS(gb.Ridge(6, 3), seed=0), rewards + shift, contexts * scale, graph)

    assert np.array_equal(run(), run(scale=np.array([1e-6, 1e6, 0.01])))
    for actions in (run(), run(shift=1000), run(shift=-1000)):
        assert (means.max(axis=1) - means[range(400), actions]).sum() < 20


def test_data_given_beforehand_are_kept_without_the_penalty():
    rng = np.random.default_rng(0)
    days, oracle = rng.random(2000), gb.Ridge(2, 2, penalty=1e-6)
    contexts = np.c_[2e4 + days, np.ones(2000)]
    oracle.update(contexts, rng.normal(100 + np.c_[days, -days], 0.1))
    policy = gb.IDS(oracle, seed=0)
    for _ in range(2):
        assert policy.estimates([2e4 + 1, 1]) == pytest.approx([101, 99], abs=0.05)
        play(policy, 100 + np.c_[days, -days][:40], contexts[:40])
    assert policy.restarts == 0


def test_every_action_keeps_a_chance_of_being_seen():
    graph = FeedbackGraph([[1, 0, 0, 0], [0, 0, 0.5, 1], [0, 1, 0, 0], [0, 0, 0, 0]])
    policy, rng = gb.IDS(gb.Ridge(4, 1), seed=0), np.random.default_rng(0)
    play(policy, rng.normal([5, 0, 0, 0], 1, (100, 4)), graph=FeedbackGraph(np.ones((4, 4))))
    chances = policy.decide([1.0], graph).distribution @ graph.to_dense()
    assert chances[0] > 0.98
    assert chances.min() > 5e-4


@pytest.mark.parametrize("available", [None, [0, 2, 3]])
def test_recalled_rounds_leave_the_state_of_the_live_ones(available):
    graph, rewards = families.star(4), coins([0.2, 0.4, 0.5, 0.6], 90)
    live, told = (gb.IDS(gb.Ridge(4, 1), ties="first", seed=0) for _ in range(2))
    waiting = []
    for row in rewards:
        made = live.decide([1.0], graph, available=available)
        waiting.append((made, told.recall([1.0], made.action, graph=graph, available=available)))
        if len(waiting) > 5:
            for policy, decision in zip((live, told), waiting.pop(0), strict=True):
                policy.learn(decision, {decision.action: row[decision.action]})
    assert np.array_equal(*(policy.decide([1.0], graph).distribution for policy in (live, told)))


@oracles([0.2, 0.8], 3)
def test_a_save_in_mid_batch_goes_on_identically(oracle, tmp_path):
    if isinstance(oracle, gb.JointRidge):
        oracle, context = gb.JointRidge(3, 3), np.eye(3)
    else:
        context = np.ones(1)
    policy, rewards = gb.IDS(oracle, seed=0), coins([0.2, 0.8, 0.8], 100)
    play(policy, rewards[:40], [context] * 40, batch=8)
    waiting = [policy.decide(context, np.eye(3)) for _ in range(5)]
    gb.save_policy(policy, tmp_path / "ids.json")
    ends = []
    for each in (policy, gb.load_policy(tmp_path / "ids.json")):
        each.learn(waiting[3], {waiting[3].action: 1.0})
        play(each, rewards[40:], [context] * 60, batch=3)
        ends.append(each.decide(context, np.eye(3)).distribution)
    assert np.array_equal(*ends)


def test_large_plans_that_are_never_answered_are_given_up(monkeypatch):
    monkeypatch.setattr("graphbandit.policies.ids.pending._MOST_NUMBERS", 1000)
    policy, sizes = gb.IDS(gb.JointRidge(20, 9), seed=0), []
    for context in np.random.default_rng(0).random((20, 20, 9)):
        policy.decide(context, np.ones((20, 20)))
        sizes.append(len(pickle.dumps(policy)))
    assert sizes[-1] - sizes[9] < 8 * 20 * 9  # Ten more decisions take less than one plan.


def test_waiting_decisions_follow_their_actions_to_new_positions():
    policy = gb.IDS(gb.Ridge(3, 1), ties="first", seed=0)
    for action in [0] * 9 + [1] * 9:
        policy.recall([1.0], action)
    policy.reindex([1, 2])
    assert policy.decide([1.0], np.eye(2)).distribution[1] > 0.9


def test_an_agent_decides_as_the_policy_does():
    agent, policy = gb.Agent([0, 1, 2], {"x": float}, seed=3), gb.IDS(gb.Ridge(3, 3), seed=3)
    rng = np.random.default_rng(0)
    for x in rng.normal(40, 10, 100).tolist():
        choice, decision = agent.decide({"x": x}), policy.decide([x, 0, 1], np.eye(3))
        assert (choice.action, choice.probability) == (decision.action, decision.probability)
        reward = rng.normal(x * choice.action - 20 * choice.action**2)
        agent.learn(choice, reward)
        policy.learn(decision, {decision.action: reward})


@pytest.mark.parametrize("belief", [([0, 1], [1], [0, 0], 1), ([0, 1], [np.nan, 1], [1, 0], 1)])
def test_a_malformed_belief_is_refused(belief):
    class Broken(gb.Ridge):
        def belief(self, context, among):
            return belief

    with pytest.raises(InputError, match="belief must be"):
        gb.IDS(Broken(2, 1)).decide([1.0], np.eye(2))


def play_late(policy, rewards, due):
    """Give each reward in the round that ``due(round, reward)`` names."""
    graph, waiting, actions = families.bandit(rewards.shape[1]), {}, []
    for t, row in enumerate(rewards):
        actions.append((made := policy.decide([1.0], graph)).action)
        waiting.setdefault(due(t, row[made.action]), []).append((made, row[made.action]))
        for decision, reward in waiting.pop(t, ()):
            policy.learn(decision, {decision.action: reward})
    return np.array(actions)


@pytest.mark.parametrize(
    "due",
    [
        lambda t, sold: t if sold else t + 300,
        lambda t, sold: t if sold else t // 500 * 500 + 499,
        lambda t, sold: t if sold else t // 2000 * 2000 + 1999,
        lambda t, sold: t + 300 if sold else t,
    ],
    ids=["zeros at a timeout", "zeros at night", "more zeros than notes", "late sales"],
)
def test_rewards_that_their_delays_have_sorted_are_no_change(due):
    policy = gb.IDS(gb.Ridge(3, 1), seed=0)
    play_late(policy, coins([0.05, 0.1, 0.3], 4000), due)
    assert policy.restarts == 0
    assert policy.estimates([1.0])[2] == pytest.approx(0.3, abs=0.06)


def test_a_change_is_noticed_through_random_delays():
    policy, rng = gb.IDS(gb.Ridge(2, 1), seed=0), np.random.default_rng(0)
    rewards = np.vstack([coins([0.8, 0.4], 2000), coins([0.2, 0.6], 1000)])
    actions = play_late(policy, rewards, lambda t, _: t + rng.integers(100))
    assert policy.restarts > 0
    assert actions[-500:].mean() > 0.8


@pytest.mark.parametrize("delay", [800, 10**6], ids=["late", "never"])
def test_an_action_that_is_slow_to_report_does_not_take_every_round(delay):
    policy, rewards = gb.IDS(gb.Ridge(3, 1), seed=0), coins([0.3, 0.6, 0.2], 1000)
    rewards[:, 2] += 0.01  # This marks the slow action's rewards.
    actions = play_late(policy, rewards, lambda t, reward: t + delay * bool(reward % 1))
    assert (actions == 2).mean() < 0.25
    assert (actions[-200:] == 1).mean() > 0.8
