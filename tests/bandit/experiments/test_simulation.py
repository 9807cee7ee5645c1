"""The simulator, its environments and its graphs."""

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.environments import datasets
from graphbandit.environments.needles import LowerBound, Needle
from graphbandit.environments.synthetic import AppleTasting, Inventory, Paper
from graphbandit.experiments.experiment import load
from graphbandit.experiments.simulation import checkpoints, simulate
from graphbandit.policies.oracle_policy import OraclePolicy

SMALL = {"kind": "paper", "actions": 12, "dimension": 3, "functions": 20}


def run(policy, environment=SMALL, graph="cliques", horizon=200, before=lambda: None):
    scenario = {"environment": environment} | ({"graph": graph} if graph else {})
    plan = load({"horizon": horizon, "scenario": [scenario], "policy": [policy]})
    before()
    recipe = plan.contenders[0].settings[""]
    return simulate(plan.scenarios[0], recipe, horizon, np.random.SeedSequence(0))


def watch(environment=SMALL, graph="cliques", horizon=200, action=0):
    """Return the (context, graph, rewards) that a policy of one's own is shown in each round."""
    log = []

    class Watcher:
        def decide(self, context, graph):
            self.shown = context, graph
            return gb.Decision(action)

        def learn(self, decision, rewards):
            log.append((*self.shown, rewards))

    run({"kind": Watcher}, environment, graph, horizon, before=log.clear)
    return log


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (gb.AdaCBG, {"option": 1}),
        (gb.AdaCBG, {"option": 2, "repair": True}),
        (gb.AdaCBG, {"option": "weighted-lp", "beta_scale": 0.3}),
        (gb.AdaCBG, {"option": 2, "elimination": False, "side_observations": False}),
        (gb.AdaCBG, {"preset": "practical", "oracle": "joint-ridge"}),
        (gb.AdaCB, {"preset": "practical", "oracle": "ridge"}),
        (gb.FALCON, {}),
    ],
)
def test_epochs_at_a_time_give_the_online_distributions(kind, options, monkeypatch):
    class Online(kind):
        def decide(self, context, graph):
            return super().decide(context, graph)

    batches, choose = [], kind._choose

    def recorded(self, *round):
        choices = choose(self, *round)
        batches.append(choices.distributions)
        return choices

    monkeypatch.setattr(kind, "_choose", recorded)
    monkeypatch.setattr("graphbandit.experiments.simulation._BLOCK", 100)  # Cuts epochs.
    batched = run({"kind": kind} | options, graph="random", horizon=300, before=batches.clear)
    by_epoch, calls = np.concatenate(batches), len(batches)
    online = run({"kind": Online} | options, graph="random", horizon=300, before=batches.clear)
    assert calls < 25
    assert len(batches) == 300
    np.testing.assert_allclose(np.concatenate(batches), by_epoch, atol=1e-9)
    assert np.array_equal(online.regret, batched.regret)


def test_regret_is_counted_on_means_up_to_each_checkpoint():
    class Drifting:
        actions = 2

        def instance(self, rng):
            clock = iter(range(1, 10**6))

            def draw(n):
                means = np.array([[0.0, next(clock)] for _ in range(n)])
                return gb.Rounds(np.ones((n, 1)), means, -means)

            return gb.Instance(draw, 1)

    outcome, t = (
        run({"kind": "greedy", "ties": "first"}, Drifting, "bandit", horizon=1500),
        checkpoints(1500),
    )
    assert (t[0], t[-1]) == (1, 1500)
    assert np.array_equal(outcome.regret, t * (t + 1) / 2)


def test_traces_are_means_over_each_window():
    outcome = run({"kind": "squarecb", "scale": 1, "exponent": 1})
    ends = checkpoints(200)
    assert np.array_equal(outcome.traces[2], (np.r_[0, ends[:-1]] + 1 + ends) / 2)
    candidates, explored, _ = run({"kind": "adacb-g", "elimination": False}).traces
    assert (set(candidates), set(explored)) == ({12}, {5})


def test_all_policies_face_the_same_draws():
    first, second = watch(graph="complete", action=0), watch(graph="complete", action=7)
    assert [rewards for *_, rewards in first] == [rewards for *_, rewards in second]


def test_the_row_plays():
    assert {tuple(seen) for *_, seen in watch("inventory", None, action=2)} == {(0, 1, 2)}
    assert not any(seen for *_, seen in watch("apple-tasting", None, action=1))


def test_probabilistic_edges_reveal_at_their_rate():
    log = watch(graph={"kind": "star", "probability": 0.3}, horizon=500)
    assert all(0 in seen and graph.to_dense()[0, 1] == 0.3 for _, graph, seen in log[::50])
    assert np.mean([len(seen) - 1 for *_, seen in log]) / 11 == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("redraw", "distinct"), [(False, 1), (True, 20)])
def test_random_graphs_are_drawn_for_a_run_or_a_round(redraw, distinct):
    log = watch(graph={"kind": "random", "redraw": redraw}, horizon=20)
    assert len({graph.to_dense().tobytes() for _, graph, _ in log}) == distinct
    assert all(list(seen) == list(graph.to_dense()[0].nonzero()[0]) for _, graph, seen in log)


@pytest.mark.parametrize(
    "environment",
    [Paper(5, 2), Needle(5, 3), LowerBound(5, 2, 0.4, 0.2), Inventory(6), AppleTasting()],
    ids=lambda environment: type(environment).__name__,
)
def test_means_are_the_rewards_expectation_and_the_oracle_can_find_them(environment):
    instance = environment.instance(np.random.default_rng(0))
    contexts, means, rewards = instance.draw(40_000)
    assert np.abs(contexts.T @ (rewards - means)).max() / 40_000 < 0.02
    oracle = instance.finite_class or gb.Ridge(environment.actions, 5, penalty=1e-9)
    oracle.update(contexts, means, np.ones(means.shape, dtype=bool))
    np.testing.assert_allclose(oracle.predict(contexts), means, atol=1e-6)


def test_joint_features_of_the_paper_are_exact():
    instance = Paper(30, 3).instance(np.random.default_rng(0))
    contexts, means, _ = instance.draw(20)
    oracle = gb.JointRidge(30, 8, features=instance.features, penalty=1e-9)
    oracle.update(contexts, means, np.ones(means.shape, dtype=bool))
    np.testing.assert_allclose(oracle.predict(contexts), means, atol=1e-6)


def test_the_needle_is_neither_the_hub_nor_the_safe_action():
    instances = (Needle(4, hub_reward=0).instance(np.random.default_rng(s)) for s in range(20))
    found = {tuple(instance.draw(1).means[0].round(9)) for instance in instances}
    assert found == {(0, 0.6, 0.7, 0.5), (0, 0.6, 0.5, 0.7)}


def test_digits_are_replayed_in_whole_shuffled_passes():
    instance = datasets.digits().instance(np.random.default_rng(0))
    first = np.concatenate([instance.draw(n).rewards for n in (1024, 773)])
    second = instance.draw(1797).rewards
    assert instance.dimension == 31
    assert list(first.sum(axis=0)) == [178, 182, 177, 183, 181, 182, 181, 179, 174, 180]
    assert list(second.sum(axis=0)) == list(first.sum(axis=0))
    assert not np.array_equal(first, second)


def test_time_is_that_spent_in_the_policy(monkeypatch):
    clock, observe = [0.0], OraclePolicy._observe

    def slow(self, *rounds):
        clock[0] += 1.0
        observe(self, *rounds)

    monkeypatch.setattr("graphbandit.experiments.game.perf_counter", lambda: clock[0])
    monkeypatch.setattr(OraclePolicy, "_observe", slow)
    assert run({"kind": "greedy"}, horizon=30).seconds == 30.0


@pytest.mark.parametrize("kind", [Paper, Needle])
def test_noise_is_the_sd_of_a_reward(kind):
    _, means, rewards = kind(5, noise=0.2).instance(np.random.default_rng(0)).draw(1000)
    assert (rewards - means).std() == pytest.approx(0.2, rel=0.05)


def test_a_level_above_the_demand_loses_its_cost():
    rewards = Inventory(5, cost=0.2).instance(np.random.default_rng(0)).draw(50).rewards
    assert set((4 * np.diff(rewards)).round(9).flat) == {0.8, -0.2}


def test_a_policys_seconds_leave_out_compiling_late_in_the_run(monkeypatch):
    clock = {"now": 0.0, "compiling": 0.0}
    monkeypatch.setattr("graphbandit.experiments.game.perf_counter", lambda: clock["now"])
    monkeypatch.setattr("graphbandit.experiments.game.seconds_waited", lambda: clock["compiling"])

    class Slow(gb.Uniform):
        def decide(self, context, graph):
            clock["now"] += 101
            clock["compiling"] += 100
            return super().decide(context, graph)

    assert run({"kind": Slow}, horizon=20).seconds == 20
