"""Exp3.G, FTRL and UCB-N against their formulas."""

import pickle

import numpy as np
import pytest

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, families

K, T = 6, 400
REVEALING = FeedbackGraph(np.outer(np.arange(K) == 2, np.ones(K)))
FAINT = FeedbackGraph(np.maximum(np.eye(K), 0.3 * families.star(K).to_dense()))
KINDS = {
    "exp3-g": lambda size=K, **keys: gb.Exp3G(families.complete(size), T, seed=0, **keys),
    "ftrl": lambda size=K, **keys: gb.FTRL(size, seed=0, **keys),
    "ucb-n": lambda size=K, **keys: gb.UCBN(size, seed=0, **keys),
}
every_kind = pytest.mark.parametrize("build", KINDS.values(), ids=KINDS)


def rounds(policy, graph, unit=lambda reward: reward):
    """Yield each decision with the rewards that it showed, 0 where unseen, and which those were."""
    rng, matrix = np.random.default_rng(0), graph.to_dense()
    for _ in range(60):
        decision, rewards = policy.decide([], graph), rng.random(K) * np.linspace(0.2, 1, K)
        seen = rng.random(K) < matrix[decision.action]
        policy.learn(decision, {a: unit(rewards[a]) for a in np.flatnonzero(seen)})
        yield decision, rewards * seen, seen


def softmin(values):
    return np.exp(-values) / np.exp(-values).sum()


WEAK_GAMMA = (np.log(K) / T) ** (1 / 3)


@pytest.mark.parametrize(
    ("graph", "gamma", "eta", "explored"),
    [
        (families.cliques(K, 2), (2 * T) ** -0.5, 2 * (2 * T) ** -0.5, np.full(K, 1 / K)),
        (families.cops_and_robbers(K), T**-0.5, 2 * T**-0.5, np.full(K, 1 / K)),
        (FAINT, (5 * T) ** -0.5, 2 * (5 * T) ** -0.5, np.full(K, 1 / K)),
        (REVEALING, WEAK_GAMMA, WEAK_GAMMA**2, np.eye(K)[2]),
    ],
)
def test_exp3_g_is_tuned_from_the_graph(graph, gamma, eta, explored):
    losses = np.zeros(K)
    for decision, rewards, seen in rounds(gb.Exp3G(graph, T, seed=0), graph):
        p = (1 - gamma) * softmin(eta * losses) + gamma * explored
        assert decision.distribution == pytest.approx(p)
        losses += seen * (1 - rewards) / (p @ graph.to_dense())


def test_exp3_g_divides_its_rate_by_the_size_of_the_dominating_set():
    graph = FeedbackGraph(np.kron(np.eye(2), [[1, 1, 1], [0, 0, 0], [0, 0, 0]]))
    policy, gamma = gb.Exp3G(graph, T), (2 * np.log(K) / T) ** (1 / 3)
    policy.learn(gb.Decision(0, context=[], chances=np.full(K, 0.01)), {1: 0.0})
    q = softmin(gamma**2 / 2 * 100 * np.eye(K)[1])
    expected = (1 - gamma) * q + gamma * np.array([0.5, 0, 0, 0.5, 0, 0])
    assert policy.decide([], graph).distribution == pytest.approx(expected)


@pytest.mark.parametrize(("graph", "scale"), [(FAINT, 0.5), (families.cops_and_robbers(K), 2.0)])
def test_ftrl_follows_its_formula(graph, scale):
    losses, beta, entropy = np.zeros(K), scale, 0.0
    for decision, rewards, seen in rounds(gb.FTRL(K, scale=scale, seed=0), graph):
        q, gamma = softmin(losses / beta), 1 / (2 * beta)
        p = (1 - gamma) * q + gamma / K
        assert decision.distribution == pytest.approx(p)
        losses += seen * (1 - rewards) / (p @ graph.to_dense())
        entropy -= q @ np.log(q)
        beta += scale / np.sqrt(1 + entropy / np.log(K))


def test_ucb_n_follows_its_formula():
    totals, counts = np.zeros(K), np.full(K, 1e-30)
    for t, (decision, rewards, seen) in enumerate(rounds(gb.UCBN(K, ties="first"), FAINT), 1):
        assert decision.action == np.argmax(totals / counts + np.sqrt(2 * np.log(t) / counts))
        totals, counts = totals + rewards, counts + seen
    assert {gb.UCBN(K, seed=s).decide([], FAINT).action for s in range(40)} == {*range(K)}


@every_kind
def test_the_range_of_rewards_undoes_a_change_of_units(build):
    shifted = rounds(build(reward_range=(-3, 5)), FAINT, lambda reward: 8 * reward - 3)
    for (plain, *_), (other, *_) in zip(rounds(build(), FAINT), shifted, strict=True):
        assert other.distribution == pytest.approx(plain.distribution)


def test_ucb_n_without_a_range_uses_the_one_seen_so_far():
    policy, shown = gb.UCBN(2, reward_range=None), [[3.0, 5.0, 9.0], [4.0, -1.0, 2.0]]
    for first, second in zip(*shown, strict=True):
        policy.learn(policy.recall([], 0), {0: first, 1: second})
    assert policy.estimates([]) == pytest.approx(np.mean(shown, axis=1))


def test_ftrl_without_a_range_rescales_its_losses_as_the_range_widens():
    measured, told = gb.FTRL(2, reward_range=None), gb.FTRL(2, reward_range=(-1, 9))
    for policy in measured, told:
        for rewards in {0: 3.0, 1: 4.0}, {0: 5.0, 1: -1.0}, {0: 9.0, 1: 2.0}:
            policy.learn(gb.Decision(0, context=[], chances=np.ones(2)), rewards)
    shares = [policy.decide([], np.eye(2)).distribution for policy in (measured, told) * 2]
    assert shares[2] == pytest.approx(shares[3])
    assert shares[2][0] > 0.6


@every_kind
def test_rewards_out_of_range_are_refused_and_change_nothing(build):
    policy = build()
    decision = policy.decide([], FAINT)
    before = pickle.dumps(policy)
    for reward in (1.5, -0.5):
        with pytest.raises(InputError, match=f"from 0 to 1, but one is {reward}"):
            policy.learn(decision, {0: 0.5, 1: reward})
    assert pickle.dumps(policy) == before
    for bad in ((1, 1), 3, (0, np.inf), "01"):
        with pytest.raises(InputError, match="reward_range"):
            build(reward_range=bad)


@pytest.mark.parametrize(
    ("name", "graph", "message"),
    [
        ("exp3-g", np.diag([1, 1, 1, 1, 1, 0]), "no action reveals these nodes: 5"),
        ("ftrl", np.diag([1, 1, 1, 1, 1, 0]), "no action reveals these nodes: 5"),
        ("ftrl", REVEALING, "weakly observable: 0, 1, 3, 4, 5"),
        ("ucb-n", families.cops_and_robbers(K), "self-loops"),
    ],
)
def test_graphs_that_a_policy_cannot_take_are_refused(name, graph, message):
    with pytest.raises(InputError, match=message):
        KINDS[name]().decide([], graph)


def test_late_feedback_is_weighted_by_the_chances_of_its_own_round():
    first, second = gb.Exp3G(FAINT, T, seed=0), gb.Exp3G(FAINT, T, seed=0)
    for policy, order in ((first, 1), (second, -1)):
        decisions = [policy.decide([], graph) for graph in (FAINT, families.bandit(K))]
        for decision, action in list(zip(decisions, (0, 3), strict=True))[::order]:
            policy.learn(decision, {action: 0.0})
    assert np.array_equal(*(p.decide([], FAINT).distribution for p in (first, second)))
    with pytest.raises(InputError, match="needs chances"):
        first.learn(first.recall([], 0), {0: 0.0})
    with pytest.raises(InputError, match="action 4 has a reward, but had no chance"):
        first.learn(first.decide([], FAINT, available=[0, 1]), {0: 0.0, 4: 0.0})


@every_kind
def test_what_was_learnt_follows_an_action_that_moves(build):
    policy, graph = build(3), families.complete(3)
    for _ in range(80):
        policy.learn(policy.decide([], graph), {0: 0.0, 1: 0.0, 2: 1.0})
    assert policy.decide([], graph, available=[0, 2]).distribution[2] > 0.9
    policy.reindex([2, 0, None])
    assert policy.decide([], graph, available=[0, 1]).distribution[0] > 0.9
    assert policy.decide([], graph).distribution[2] > 0.4


@pytest.mark.parametrize("name", ["ftrl", "ucb-n"])
def test_recalled_rounds_rebuild_the_schedule(name):
    live, rebuilt = KINDS[name](), KINDS[name]()
    for decision, rewards, seen in rounds(live, FAINT):
        rebuilt.recall([], decision.action)
        rebuilt.learn(decision, {a: rewards[a] for a in np.flatnonzero(seen)})
    for _ in range(200):  # With no more feedback, only the schedule moves.
        expected = live.decide([], FAINT).distribution
        assert rebuilt.decide([], FAINT).distribution == pytest.approx(expected)


@every_kind
def test_one_action_is_enough(build):
    policy = build(1)
    policy.learn(policy.decide([], [[1]]), {0: 0.0})
    assert policy.decide([], [[1]]).probability == 1


@every_kind
def test_a_reward_may_pass_its_limit_by_rounding(build):
    exact, rounded = (build(reward_range=(0, 0.1)) for _ in range(2))
    for policy, reward in (exact, 0.1), (rounded, np.float32(0.1)):
        policy.learn(policy.decide([], FAINT), {0: reward, 1: 0.0})
    assert np.array_equal(*(p.decide([], FAINT).distribution for p in (exact, rounded)))


@every_kind
def test_any_context_is_ignored(build):
    blank, given = build(), build()
    for context in None, [1, 2], {"age": 3}:
        decisions = blank.decide([], FAINT), given.decide(context, FAINT)
        assert np.array_equal(*(decision.distribution for decision in decisions))
        for policy, decision in zip((blank, given), decisions, strict=True):
            policy.learn(decision, {decision.action: 0.0})


@pytest.mark.parametrize("name", ["exp3-g", "ftrl"])
def test_an_action_gains_nothing_by_being_absent(name):
    policy, graph = KINDS[name](2), families.complete(2)
    agent = gb.Agent(actions=["a", "b"], graph=np.ones((2, 2)), policy=KINDS[name](2))
    for _ in range(50):
        policy.learn(policy.decide([], graph, available=[0]), {0: 0.0})
        agent.learn(agent.decide({}, available=["a"]), {"a": 0.0})
    assert policy.decide([], graph).probability == pytest.approx(0.5)
    assert agent.decide({}).probability == pytest.approx(0.5)


@pytest.mark.parametrize("graph", [families.bandit(K), REVEALING], ids=["strong", "weak"])
def test_past_its_horizon_exp3g_is_tuned_for_a_doubled_one(graph):
    policies = [gb.Exp3G(graph, horizon, seed=0) for horizon in (32, 128)]
    for policy in policies:
        for _ in range(100):
            policy.recall([], 0)
        policy.learn(gb.Decision(2, context=np.ones(0), chances=np.ones(K)), {0: 0.0, 1: 1.0})
    short, long = (policy.decide([], graph).distribution for policy in policies)
    assert short == pytest.approx(long)
