"""Unknown and drawn graphs, adversaries, and what a policy cannot take."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest

import graphbandit as gb
from graphbandit.experiments.experiment import load
from graphbandit.experiments.simulation import checkpoints, simulate
from graphopt import FeedbackGraph, InputError, families


def run(policy, horizon=40, before=lambda: None, **scenario):
    plan = load({"horizon": horizon, "scenario": [scenario], "policy": [policy]})
    before()
    recipe = plan.contenders[0].settings[""]
    return simulate(plan.scenarios[0], recipe, horizon, np.random.SeedSequence(0))


def watch(sees_graph=None, actions=(0,), **keys):
    """Return, for each round, the graph that came before, the rewards, and what came after."""
    log = []

    class Watcher:
        def __init__(self):
            self.sees_graph = sees_graph

        def decide(self, context, graph):
            self.graph = graph
            return gb.Decision(actions[len(log) % len(actions)])

        def learn(self, decision, rewards, *after):
            log.append((self.graph, rewards, after))

    return run(Watcher, before=log.clear, **keys), log


class Scripted:
    """Action 0 pays 1 for ten rounds and action 1 afterwards. Even rounds reveal everything."""

    actions, draws_graphs = 2, True

    def instance(self, rng):
        clock = iter(range(10**6))

        def draw(n):
            rounds = [next(clock) for _ in range(n)]
            means = np.eye(2)[[int(t >= 10) for t in rounds]]
            graphs = [np.eye(2) if t % 2 else np.ones((2, 2)) for t in rounds]
            return gb.GraphRounds(np.ones((n, 1)), means, means, graphs)

        return gb.Instance(draw, 1)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("graphbandit.experiments.simulation._BLOCK", 7)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("sees_graph", [None, "after", "never"])
def test_each_rounds_graph_reveals_and_is_shown_when_it_may_be(sees_graph):
    _, log = watch(sees_graph, environment=Scripted)
    assert [len(rewards) for _, rewards, _ in log] == [2, 1] * 20
    for t, (before, _, after) in enumerate(log):
        assert (before is not None, len(after)) == (sees_graph is None, sees_graph == "after")
        assert all(graph.edge_count == 1 - t % 2 for graph in (before, *after) if graph is not None)


@pytest.mark.parametrize("nodes", [[0, 1, 2], ["a", "b", "c"]])
def test_drawn_graphs_are_matched_by_name_in_whatever_order_their_nodes_come(nodes):
    def shuffled(rng):
        graph = nx.DiGraph()
        graph.add_nodes_from(nodes[i] for i in rng.permutation(3))
        graph.add_edges_from((nodes[0], node) for node in nodes[1:])
        return graph

    scenario = {"environment": {"kind": "clicks", "actions": 3}}
    _, log = watch(graph={"kind": shuffled, "redraw": True}, **scenario)
    assert len({graph.to_dense().tobytes() for graph, _, _ in log}) == 1
    assert log[0][0].to_dense()[log[0][0].labels.index(nodes[0])].all()
    assert log[0][0].labels == (0, 1, 2) or set(log[0][0].labels) == set("abc")


def test_a_scenarios_graph_overrides_the_drawn_ones():
    _, log = watch(environment=Scripted, graph="bandit")
    assert {len(rewards) for _, rewards, _ in log} == {1}


def test_a_policy_in_batches_meets_each_drawn_graph():
    outcome = run({"kind": "adacb-g", "elimination": False}, environment=Scripted)
    assert outcome.traces[1].tolist() == [1, 2] * 20


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("regret", "best"), [("per-round", lambda t: t), ("best-fixed", None)])
def test_regret_is_against_each_rounds_best_or_the_best_fixed_action(regret, best):
    outcome, _ = watch(actions=(1,), environment=Scripted, regret=regret)
    t = checkpoints(40)
    earned = np.maximum(t - 10, 0)
    comparator = best(t) if best else np.maximum(np.minimum(t, 10), earned)
    assert np.array_equal(outcome.regret, comparator - earned)


def test_an_environment_reacts_to_each_action_before_the_next_round():
    class Spiteful:
        actions = 3

        def instance(self, rng):
            played = [0]

            def draw(n):
                means = 1 - np.eye(3)[played[-1:]]
                return gb.Rounds(np.ones((n, 1)), means, means)

            return gb.Instance(draw, 1, react=played.append)

    _, log = watch(actions=(1, 1, 2, 0), environment=Spiteful, graph="bandit")
    assert [rewards for _, rewards, _ in log] == [{1: 1}, {1: 0}, {2: 1}, {0: 1}] * 10
    assert run("exp3-g", environment=Spiteful, graph="bandit").regret[-1] > 0


def test_a_factory_may_ask_for_the_first_graph_unless_it_decides_without():
    given = []

    def factory(graph, actions, hidden=False):
        given.append(graph)
        return gb.UnknownGraph(gb.Uniform(actions), actions) if hidden else gb.Uniform(actions)

    run(factory, environment=Scripted)
    assert given[-1].edge_count == 1
    with pytest.raises(InputError, match="decides without the graph"):
        run({"kind": factory, "hidden": True}, environment=Scripted)


def test_ids_on_a_learnt_graph_takes_ties():
    first, drawn = (
        run({"kind": "ids-ug", "ties": ties}, environment="hidden-hubs").regret
        for ties in ("first", "random")
    )
    assert first[-1] != drawn[-1]


@pytest.mark.parametrize("kind", ["squarecb-ug", "ids-ug"])
@pytest.mark.parametrize("feedback", ["row", "graph"])
def test_the_kinds_that_learn_the_graph_get_the_feedback_they_ask_for(kind, feedback, monkeypatch):
    shown, learn = [], gb.UnknownGraph.learn

    def recorded(self, decision, rewards, graph=None):
        shown.append(graph is not None)
        learn(self, decision, rewards, graph)

    monkeypatch.setattr(gb.UnknownGraph, "learn", recorded)
    run({"kind": kind, "feedback": feedback}, 3, shown.clear, environment="hidden-hubs")
    assert shown == [feedback == "graph"] * 3


SHIFT = {"reward_shift": 5, "first_round": 4000}


class LateOutlier:
    actions = 2

    def instance(self, rng):
        def draw(n):
            rewards = 2.0 * (np.arange(2 * n).reshape(n, 2) == 999)
            return gb.Rounds(np.ones((n, 1)), rewards, rewards)

        return gb.Instance(draw, 1)


class Forgetful(LateOutlier):
    draws_graphs = True


@pytest.mark.parametrize(
    ("policy", "scenario", "message"),
    [
        ("exp3-g", {"environment": "paper", "graph": "star"}, "rewards from 0 to 1"),
        ("exp3-g", {"environment": LateOutlier, "graph": "bandit"}, "run from 0 to 2"),
        ("exp3-g", {"environment": {"kind": "needle", "noise": 0.07}, "graph": "star"}, "to 1.12"),
        ("exp3-g", {"environment": "apple-tasting", "distort": SHIFT}, "from 0 to 6"),
        ("ucb-n", {"environment": "apple-tasting"}, "self-loops"),
        ("ftrl", {"environment": {"kind": "hidden-hubs", "self_loops": False}}, "strongly"),
        ("uniform", {"environment": Forgetful}, "must return GraphRounds"),
    ],
)
def test_what_cannot_run_says_so_before_any_run(policy, scenario, message):
    with pytest.raises(InputError, match=message):
        load({"horizon": 5000, "scenario": [scenario], "policy": [policy]})


def test_a_wider_range_admits_other_rewards():
    policy = {"kind": "exp3-g", "reward_range": [-0.5, 0.5]}
    assert run(policy, environment="inventory").regret[-1] > 0


def test_a_large_graph_reveals_by_its_sparse_rows():
    graph = FeedbackGraph(np.eye(600) + np.eye(600, k=5) + 0.5 * np.eye(600, k=9))
    _, log = watch(actions=(7,), environment={"kind": "phases", "actions": 600}, graph=graph)
    assert {tuple(rewards) for _, rewards, _ in log} == {(7, 12), (7, 12, 16)}


def test_one_model_for_all_actions_is_a_key_of_the_oracle():
    oracle = {"kind": "sklearn", "estimator": "LinearRegression", "shared": "yes"}
    with pytest.raises(InputError, match="shared must be true or false"):
        run({"kind": "greedy", "oracle": oracle}, environment="inventory")


@pytest.mark.parametrize("policy", ["ids", "exp3-g", "ftrl", "ucb-n", "falcon", "adacb-g"])
def test_fifty_thousand_actions_take_memory_in_proportion(policy):
    keys = {"elimination": False} if policy == "adacb-g" else {}
    graph = {"kind": "star", "probability": 1.0 if keys else 0.5}
    scenario = {"environment": {"kind": "clicks", "actions": 50_000}, "graph": graph}
    try:
        outcome = run({"kind": policy} | keys, 5, tracemalloc.start, **scenario)
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()
    assert outcome.regret[-1] > 0


def test_blocks_of_rounds_shrink_as_the_actions_grow():
    sizes = []

    class Wide:
        actions = 8000

        def instance(self, rng):
            def draw(n):
                sizes.append(n)
                return gb.Rounds(np.ones((n, 1)), *np.zeros((2, n, 8000)))

            return gb.Instance(draw, 1)

    run("uniform", 300, sizes.clear, environment=Wide, graph=families.bandit(8000))
    assert sizes == [256, 44]
