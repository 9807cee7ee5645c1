"""AdaCB.G against Algorithm 5 written out plainly, and against independent figures."""

import math

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.experiments.experiment import load
from graphbandit.experiments.simulation import simulate
from graphopt import FeedbackGraph, families


def algorithm_5(tables, graph, history, x, horizon, eta, beta_scale, delta=0.1):
    """Option 1's distribution, from the whole history of (context, {action: reward})."""
    size, _, actions = tables.shape
    epochs = math.ceil(math.log2(horizon))
    assert len(history) < 2**epochs
    tau = [0] + [2**m for m in range(1, epochs + 1)]
    middle = [0] + [(tau[m] + tau[m - 1]) // 2 for m in range(1, epochs + 1)]
    m = next((m for m in range(1, epochs) if len(history) < tau[m]), epochs)

    def losses(n):
        pairs = [(c, a, y) for c, seen in history[:n] for a, y in seen.items()]
        return np.array([sum((f[c, a] - y) ** 2 for c, a, y in pairs) for f in tables])

    def best_actions(m):
        beta = 16 * (epochs - m + 1) * math.log(2 * size * actions**2 * horizon**2 / delta)
        loss = losses(middle[m - 1])
        return [set(c) for c in tables[loss <= loss.min() + beta_scale * beta].argmax(axis=2).T]

    def smoothed(m):
        sets, recent = best_actions(m), history[middle[m - 1] : tau[m - 1]]
        share = np.mean([len(sets[c]) > 1 for c, _ in recent]) if m > 1 else 1
        return share + 64 * math.log(4 * epochs / delta) / (tau[m] - tau[m - 1])

    fit, candidates = tables[losses(tau[m - 1]).argmin(), x], best_actions(m)[x]
    best = fit.argmax()
    chosen = [best]
    if len(candidates) > 1:
        for a in sorted(candidates, key=lambda a: -fit[a]):
            chosen += [] if graph[chosen, a].any() else [a]
    scale = smoothed(m) / math.sqrt(smoothed(m - 1)) if m > 1 else 1
    rate = eta * len(chosen) * tau[m - 1] / (2 * math.log(2 * size * horizon**2 / delta))
    p = np.zeros(actions)
    p[chosen] = 1 / (len(chosen) + scale * math.sqrt(rate) * (fit[best] - fit[chosen]))
    p[best] += 1 - p.sum()
    return p


@pytest.mark.parametrize(("seed", "beta_scale"), [(0, 1.0), (1, 0.004), (2, 0.002), (3, 0.0005)])
def test_option_1_is_algorithm_5(seed, beta_scale):
    rng = np.random.default_rng(seed)
    tables = rng.random((7, 4, 6))
    graph = np.maximum(np.eye(6), rng.random((6, 6)) < 0.25)  # Directed.
    oracle = gb.FiniteLinearClass(tables.transpose(0, 2, 1))
    policy, history = gb.AdaCBG(oracle, 50, eta=3, beta_scale=beta_scale, ties="first", seed=0), []
    for x in rng.integers(4, size=64):
        decision = policy.decide(np.eye(4)[x], FeedbackGraph(graph))
        expected = algorithm_5(tables, graph, history, x, 50, 3, beta_scale)
        assert decision.distribution == pytest.approx(expected, abs=1e-12)
        seen = {a: rng.normal(tables[3, x, a]) for a in np.flatnonzero(graph[decision.action])}
        policy.learn(decision, seen)
        history.append((x, seen))


def test_the_horizon_doubles_when_it_is_past():
    policy = gb.FALCON(gb.FiniteLinearClass([[[1.0], [0.5]]]), 3, delta=0.3)
    chances = [policy.decide([1], np.eye(2)).distribution[1] for _ in range(17)]
    for t, earlier, horizon in (3, 2, 3), (4, 4, 8), (15, 8, 16), (16, 16, 32):
        gamma = math.sqrt(2 * earlier / (2 * math.log(2 * horizon**2 / 0.3)))
        assert chances[t] == pytest.approx(1 / (2 + gamma * 0.5))


@pytest.mark.parametrize("kind", [gb.FALCON, gb.AdaCB, gb.AdaCBG])
def test_rewards_past_the_horizon_are_learnt(kind):
    policy, graph = kind(gb.Ridge(2, 1), 8, side_observations=True, seed=0), families.bandit(2)
    for t in range(64):
        policy.learn(policy.decide([1], graph), {0: 0.5, 1: float(t >= 8)})
    assert policy.decide([1], graph).distribution.argmax() == 1


def test_reward_scale_undoes_a_change_of_units():
    def distributions(unit):
        rng = np.random.default_rng(0)
        weights = unit * rng.standard_normal((20, 6, 2))
        oracle = gb.FiniteLinearClass(weights)
        policy = gb.AdaCBG(oracle, 64, beta_scale=0.05, reward_scale=unit, seed=0)
        for x in rng.standard_normal((64, 2)):
            decision = policy.decide(x, families.cliques(6, 3))
            policy.learn(decision, {decision.action: weights[4, decision.action] @ x})
            yield decision.distribution

    assert np.allclose(list(distributions(1)), list(distributions(128)))


PAPER, NEEDLE = {"kind": "paper", "actions": 50}, {"kind": "needle", "actions": 50}
ADACB = {"kind": "adacb-g"}


# Means and sds of final regret from a separate NumPy implementation, over 30 or 50 instances.
@pytest.mark.parametrize(
    ("environment", "graph", "policy", "mean", "sd"),
    [
        (PAPER, "cliques", ADACB | {"option": 1}, 31, 11),
        (PAPER, "star", ADACB | {"option": 1}, 148, 61),
        (PAPER, "star", ADACB | {"option": 2}, 38, 18),
        (PAPER, "cliques", ADACB | {"option": 1, "elimination": False}, 2947, 124),
        (PAPER, "random", ADACB | {"option": 2, "elimination": False}, 4074, 211),
        (PAPER, "star", {"kind": "falcon"}, 11607, 370),
        (NEEDLE, "cliques", ADACB | {"option": 1}, 1353, 52),
        (NEEDLE | {"hub_reward": 0}, "star", ADACB | {"option": 2}, 1124, 31),
    ],
)
def test_regret_agrees_with_a_separate_implementation(environment, graph, policy, mean, sd):
    scenario, runs = {"environment": environment, "graph": graph}, 6
    plan = load({"horizon": 2**14, "scenario": [scenario], "policy": [policy]})
    recipe = plan.contenders[0].settings[""]
    seeds = np.random.SeedSequence(0).spawn(runs)
    finals = [simulate(plan.scenarios[0], recipe, 2**14, seed).regret[-1] for seed in seeds]
    assert abs(np.mean(finals) - mean) < 3 * sd * math.sqrt(1 / runs + 1 / 30)
