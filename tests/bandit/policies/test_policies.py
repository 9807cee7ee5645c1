"""The online interface, on every policy."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, families, minimize_dec

K, D, T = 6, 3, 64
GRAPH = families.cliques(K, 2)
WEIGHTS = np.random.default_rng(0).standard_normal((8, K, D))
TRUTH = WEIGHTS[5]


def finite():
    return gb.FiniteLinearClass(WEIGHTS)


def ridge():
    return gb.Ridge(K, D)


def trees():
    return gb.Regressor(DecisionTreeRegressor(splitter="random"), K, growth=2)


POLICIES = {
    "option 1": lambda: gb.AdaCBG(finite(), T, option=1, preset="practical", seed=1),
    "option 2": lambda: gb.AdaCBG(ridge(), T, option=2, seed=1),
    "weighted": lambda: gb.AdaCBG(finite(), T, option="weighted-lp", repair=True, seed=1),
    "adacb": lambda: gb.AdaCB(ridge(), T, preset="practical", seed=1),
    "falcon": lambda: gb.FALCON(trees(), T, side_observations=True, seed=1),
    "squarecb": lambda: gb.SquareCB(finite(), seed=1),
    "squarecb-g": lambda: gb.SquareCBG(ridge(), seed=1),
    "greedy": lambda: gb.Greedy(trees(), seed=1),
    "thompson": lambda: gb.Thompson(finite(), seed=1),
    "thompson ridge": lambda: gb.Thompson(ridge(), seed=1),
    "linucb": lambda: gb.LinUCB(ridge(), seed=1),
    "uniform": lambda: gb.Uniform(K, seed=1),
}
every_policy = pytest.mark.parametrize("build", POLICIES.values(), ids=POLICIES)


def feedback(decision):
    shown = np.flatnonzero(GRAPH.to_dense()[decision.action])
    return {action: TRUTH[action] @ decision.context for action in shown}


def play(policy, rounds, seed=0):
    decisions = []
    for context in np.random.default_rng(seed).standard_normal((rounds, D)):
        decisions.append(policy.decide(context, GRAPH))
        policy.learn(decisions[-1], feedback(decisions[-1]))
    return decisions


def record(decisions):
    return [(d.action, d.probability) for d in decisions]


def regret(decisions):
    return sum((TRUTH @ d.context).max() - TRUTH[d.action] @ d.context for d in decisions)


@every_policy
def test_decisions_are_consistent_even_past_the_horizon(build):
    policy, rng = build(), np.random.default_rng(0)
    for decision in play(policy, 2 * T + 3):
        if isinstance(policy, gb.Thompson):
            assert decision.distribution is None
            assert decision.probability is None
        else:
            rng.choice(K, p=decision.distribution)
            assert decision.probability == decision.distribution[decision.action] > 0


@every_policy
@pytest.mark.parametrize("rounds", [13, 16])
def test_pickled_policy_goes_on_identically(build, rounds):
    policy = build()
    play(policy, rounds)
    pending = policy.decide(np.ones(D), GRAPH)
    twin, twin_pending = pickle.loads(pickle.dumps((policy, pending)))
    policy.learn(pending, feedback(pending))
    twin.learn(twin_pending, feedback(pending))
    assert record(play(twin, 40, seed=1)) == record(play(policy, 40, seed=1))


@pytest.mark.parametrize("name", ["option 1", "adacb", "squarecb-g", "thompson", "linucb"])
def test_late_and_shuffled_feedback_is_learnt_from(name):
    fed, starved = POLICIES[name](), POLICIES[name]()
    contexts = np.random.default_rng(2).standard_normal((20, D))
    buffer, decisions = np.empty(D), []
    for context in contexts:
        buffer[:] = context  # A caller may reuse its array.
        decisions.append(fed.decide(buffer, GRAPH))
        starved.decide(buffer, GRAPH)
    assert np.array_equal([d.context for d in decisions], contexts)
    for decision in decisions[:2:-1]:  # The first three never get theirs.
        fed.learn(decision, dict(enumerate(TRUTH @ decision.context)))
    later = np.random.default_rng(3).standard_normal((60, D))
    regrets = [regret([p.decide(x, GRAPH) for x in later][12:]) for p in (fed, starved)]
    assert regrets[0] < 0.3 * regrets[1]


@every_policy
def test_refused_calls_change_nothing(build):
    policy, twin = build(), build()
    decision = play(policy, 5)[-1]
    play(twin, 5)
    for context in ([1.0, np.nan, 0.0], [1e200, 0, 0], [1.0], "text", None):
        with pytest.raises(InputError, match="context"):
            policy.decide(context, GRAPH)
    with pytest.raises(InputError, match="7 nodes, but there are 6 actions"):
        policy.decide(np.ones(D), families.star(7))
    for bad in ({-1: 1.0}, {K: 1.0}, {"a": 1.0}, {1: np.nan}, {1: "1"}, {1: 1e300}):
        with pytest.raises(InputError, match="action"):
            policy.learn(decision, {0: 99.0} | bad)
    with pytest.raises(InputError, match="rewards must be like"):
        policy.learn(decision, [0.5])
    with pytest.raises(InputError, match="what decide returned"):
        policy.learn(2, {0: 1.0})
    assert record(play(policy, 30)) == record(play(twin, 30))


@every_policy
def test_a_fork_leaves_the_schedule_alone(build):
    policy, twin = build(), build()
    for each in policy, twin:
        play(each, 16)
    for _ in range(20):
        policy.fork().decide(np.ones(D), GRAPH)
    for mine, theirs in zip(policy._generators(), twin._generators(), strict=True):
        mine.bit_generator.state = theirs.bit_generator.state
    assert record(play(policy, 20)) == record(play(twin, 20))


@pytest.mark.parametrize("change", [lambda p: p.reseed(), lambda p: p.skip_draws(3)])
@pytest.mark.parametrize("build", [lambda: gb.Greedy(ridge(), seed=1), POLICIES["uniform"]])
def test_draws_can_be_renewed_or_skipped(build, change):
    policy, twin = build(), build()
    change(policy)
    draws = [[each.decide(np.ones(D), GRAPH).action for _ in range(30)] for each in (policy, twin)]
    assert draws[0] != draws[1]
    assert (policy.seeded, gb.Uniform(K).seeded) == (True, False)


@pytest.mark.parametrize("name", ["adacb", "option 2", "squarecb-g", "linucb"])
def test_estimates_include_the_latest_rewards(name):
    policy = POLICIES[name]()
    policy.learn(policy.recall([1, 0, 0], 2), {2: 3.0})
    assert policy.estimates([1, 0, 0]) == pytest.approx(1.5 * np.eye(K)[2])
    assert policy.learns


def test_some_policies_learn_nothing():
    assert not gb.Uniform(2).learns
    assert not gb.Greedy(gb.Predictor(lambda x: x, 2)).learns
    with pytest.raises(InputError, match="keeps no estimates"):
        gb.Uniform(2).estimates([])


def test_side_observations_can_be_switched_off():
    def action_after_seeing_both(side_observations):
        policy = gb.Greedy(gb.Ridge(2, 1), side_observations=side_observations, ties="first")
        policy.learn(policy.decide([1], np.ones((2, 2))), {0: 0.1, 1: np.True_})
        return policy.decide([1], np.ones((2, 2))).action

    assert (action_after_seeing_both(True), action_after_seeing_both(False)) == (1, 0)


def test_policies_leave_the_callers_oracle_alone():
    oracle = ridge()
    play(gb.Greedy(oracle), 5)
    assert not oracle.predict(np.ones((1, D))).any()


def test_squarecb_follows_its_formula():
    policy = gb.SquareCB(gb.FiniteLinearClass([[[1.0], [0.5]]]), scale=4, exponent=0.5)
    chances = [policy.decide([1], np.eye(2)).distribution[1] for _ in range(4)]
    assert chances == pytest.approx([1 / (2 + 4 * t**0.5 * 0.5) for t in (1, 2, 3, 4)])


def test_squarecb_g_plays_the_optimum_of_each_round():
    graph, rewards = families.inventory(4), np.array([0.9, 0.2, 0.5, 0.1])
    policy = gb.SquareCBG(gb.FiniteLinearClass(rewards[None, :, None]), scale=5, tol=1e-9)
    for t in (1, 2, 3):
        optimum = minimize_dec(graph, rewards=rewards, gamma=5 * t**0.5, tol=1e-9).probabilities
        assert policy.decide([1], graph).distribution == pytest.approx(optimum, abs=1e-3)


@pytest.mark.parametrize(
    "graph", [families.cops_and_robbers(K), FeedbackGraph(np.eye(K) / 2 + 0.5)], ids=repr
)
def test_adacb_g_refuses_graphs_without_exploration_sets(graph):
    settled = gb.FiniteLinearClass(WEIGHTS[:1])  # It would never need a set.
    with pytest.raises(InputError, match=r"use SquareCB\.G"):
        gb.AdaCBG(settled, T).decide(np.ones(D), graph)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: gb.AdaCBG(trees(), T), "elimination must be switched off"),
        (lambda: gb.AdaCBG(ridge(), 0), "horizon"),
        (lambda: gb.AdaCBG(ridge(), T, option=3), "option"),
        (lambda: gb.AdaCBG(ridge(), T, delta=0), "delta"),
        (lambda: gb.AdaCBG(ridge(), T, eta=10**400), "eta"),
        (lambda: gb.AdaCBG(ridge(), T, elimination="false"), "true or false"),
        (lambda: gb.AdaCBG(ridge(), T, seed=-1), "seed"),
        (lambda: gb.LinUCB(finite()), "needs a ridge oracle"),
        (lambda: gb.Thompson(trees()), "finite class or a ridge"),
        (lambda: gb.Greedy(DecisionTreeRegressor()), "must be an oracle"),
    ],
)
def test_bad_settings_are_named(build, message):
    with pytest.raises(InputError, match=message):
        build()


def fixed(*tables):
    return gb.FiniteLinearClass(np.array(tables)[:, :, None])


def explored(policy, graph):
    return set(policy.decide([1], graph).distribution.nonzero()[0])


@pytest.mark.parametrize(("option", "expected"), [(2, {0, 1}), ("weighted-lp", {1, 2, 3, 4})])
def test_only_the_weighted_lp_avoids_a_costly_hub(option, expected):
    policy = gb.AdaCBG(fixed([0, 1, 0.99, 0.98, 0.97]), T, option=option, elimination=False)
    assert explored(policy, families.star(5)) == expected


@pytest.mark.parametrize("repair", [False, True])
def test_repair_leaves_no_candidate_unseen(repair):
    cycle = np.eye(7) + np.roll(np.eye(7), 1, axis=0) + np.roll(np.eye(7), -1, axis=0)
    policy = gb.AdaCBG(fixed(range(7)), T, option=2, repair=repair, elimination=False, seed=0)
    graph = FeedbackGraph(cycle)
    assert all(cycle[list(explored(policy, graph))].any(axis=0).all() for _ in range(20)) == repair


@pytest.mark.parametrize(("count", "expected"), [(2, {1, 2}), (3, {0, 1})])
def test_a_set_as_large_as_the_candidates_gives_way_to_them(count, expected):
    policy = gb.AdaCBG(fixed(*np.eye(5)[1 : 1 + count]), T, option=2, ties="first")
    assert explored(policy, families.star(5)) == expected


@pytest.mark.parametrize("width", [0.5, 2.0])
def test_linucb_follows_its_formula(width):
    policy, rng = gb.LinUCB(ridge(), width=width, ties="first"), np.random.default_rng(0)
    grams, moments = np.tile(np.eye(D), (K, 1, 1)), np.zeros((K, D))
    for x in rng.standard_normal((40, D)):
        u = np.linalg.inv(grams) @ x
        action = np.argmax((u * moments).sum(axis=1) + width * np.sqrt(u @ x))
        decision = policy.decide(x, np.eye(K))
        assert decision.action == action
        policy.learn(decision, {action: TRUTH[action] @ x})
        grams[action] += np.outer(x, x)
        moments[action] += TRUTH[action] @ x * x


@pytest.mark.parametrize(("noise", "share"), [(0.5, 0.119), (1.0, 0.378)])
def test_thompson_plays_each_action_as_often_as_it_is_likely_best(noise, share):
    policy = gb.Thompson(fixed([1, 0], [0, 1]), noise=noise, seed=0)
    policy.learn(gb.Decision(0, context=np.ones(1)), {0: 1.0})  # The losses are now 0 and 1.
    graph = families.bandit(2)
    actions = [policy.decide([1], graph).action for _ in range(1000)]
    assert np.mean(actions) == pytest.approx(share, abs=0.05)


def test_falcon_follows_its_formula():
    policy = gb.FALCON(fixed([1, 0.5]), 16, preset="practical", delta=0.3, reward_scale=2)
    chances = [policy.decide([1], np.eye(2)).distribution[1] for _ in range(6)]
    gammas = np.sqrt(100 * 2 * np.array([0, 0, 2, 2, 4, 4]) / (2 * np.log(2 * 16**2 / 0.3))) / 2
    assert chances == pytest.approx(1 / (2 + gammas * 0.5))


@pytest.mark.parametrize("kind", [gb.AdaCB, gb.AdaCBG, gb.FALCON])
@pytest.mark.parametrize("side_observations", [False, True])
def test_epochs_learn_from_side_observations_only_if_told_to(kind, side_observations):
    policy = kind(fixed([1, 0], [1, 2]), 8, side_observations=side_observations, ties="first")
    for _ in range(2):
        policy.learn(policy.recall([1], 0), {0: 1.0, 1: 2.0})
    assert policy.decide([1], np.eye(2)).distribution.argmax() == side_observations


def test_squarecb_g_hands_the_solver_its_settings_and_its_last_answer(monkeypatch):
    calls = []

    def recorded(graph, **keys):
        calls.append((keys, minimize_dec(graph, **keys)))
        return calls[-1][1]

    monkeypatch.setattr("graphopt.minimize_dec", recorded)
    play(gb.SquareCBG(ridge(), scale=3, exponent=1, tol=0.02), 2)
    (_, first), (keys, _) = calls
    assert (keys["gamma"], keys["tol"], keys["warm_start"]) == (6, 0.02, first)


@pytest.mark.parametrize(
    ("size", "tol", "expected"),
    [(10_000, None, (1e-4, True)), (10_001, None, (1e-2, False)), (10_001, 1e-5, (1e-5, False))],
)
def test_squarecb_g_asks_less_of_the_solver_on_a_large_graph(size, tol, expected, monkeypatch):
    graph, calls = families.bandit(size), []

    def recorded(graph, **keys):
        calls.append((keys["tol"], keys["warm_start"] is not None))
        return SimpleNamespace(labels=graph.labels, probabilities=np.full(size, 1 / size))

    monkeypatch.setattr("graphopt.minimize_dec", recorded)
    policy = gb.SquareCBG(gb.Ridge(size, 1), tol=tol)
    policy.decide([1], graph)
    policy.decide([1], graph)
    assert calls[1] == expected
