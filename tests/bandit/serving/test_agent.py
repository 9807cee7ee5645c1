"""Names, features, actions that come and go, the floor, and refusals that change nothing."""

import datetime
import decimal
import json
import os
import pickle
import threading

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import graphbandit as gb
from graphbandit.serving import learner
from graphopt import FeedbackGraph, InputError, families

ACTIONS = ["quay", "hill", "pier"]
FEATURES = {"age": float, "device": ["phone", "desk"]}
HUB = FeedbackGraph.from_edges([("quay", "hill"), ("quay", "pier")], directed=True)


class Spy:
    """A policy of one's own, which always plays its last action."""

    def __init__(self):
        self.contexts, self.graphs, self.rewards = [], [], []

    def decide(self, context, graph):
        self.contexts.append(context.tolist())
        self.graphs.append(graph.to_dense().tolist())
        return gb.Decision(len(graph) - 1, 1.0, np.eye(len(graph))[-1])

    def learn(self, decision, rewards):
        self.rewards.append(rewards)


def last_record(path):
    return json.loads(path.read_text().splitlines()[-1])


@pytest.mark.parametrize(
    "name",
    ["ids", "squarecb", "squarecb-g", "greedy", "thompson", "linucb", "ftrl", "ucb-n", gb.IDS],
)
def test_each_named_policy_learns_the_best_action(name):
    agent = gb.Agent(ACTIONS, FEATURES, graph=np.ones((3, 3)), policy=name, seed=0)
    played = []
    for t in range(80):
        choice = agent.decide({"age": 20 + t % 7, "device": "desk"})
        agent.learn(choice, {"quay": 0, "hill": 1, "pier": 0})
        played.append(choice.action)
    assert played[40:].count("hill") >= 33


ROW = {"device": ["desk"], "age": [31]}


@pytest.mark.parametrize(
    "context",
    [
        {"device": np.str_("desk"), "age": decimal.Decimal(31)},
        pd.DataFrame(ROW),
        pd.DataFrame(ROW).iloc[0],
        next(pd.DataFrame(ROW).itertuples()),
        pl.DataFrame(ROW),
    ],
    ids=lambda context: type(context).__name__,
)
def test_a_context_is_read_by_name(context):
    gb.Agent(ACTIONS, FEATURES, policy=(spy := Spy())).decide(context)
    assert spy.contexts == [[31, 0, 1, 0, 1]]


@pytest.mark.parametrize("hole", [None, np.nan, np.float32("nan"), pd.NA])
def test_any_feature_may_be_missing(hole):
    agent = gb.Agent(ACTIONS, FEATURES, policy=(spy := Spy()))
    agent.decide({"age": hole, "device": hole})
    agent.decide({})
    assert spy.contexts == [[0, 0, 0, 1, 1]] * 2


def mistakes(unit, origin, wild=None):
    """The better action depends on a number's side of its middle, and on whether it is missing."""
    agent, wrong = gb.Agent(["a", "b", "c"], {"x": float}, seed=0), []
    agent.replay([{"action": "c", "reward": 0, "x": wild}])
    agent.remove_actions(["c"])
    for t, x in enumerate(np.random.default_rng(0).uniform(-1, 1, 300)):
        gain = -0.5 if t % 5 == 4 else x
        choice = agent.decide({"x": None if t % 5 == 4 else origin + unit * x})
        agent.learn(choice, gain if choice.action == "a" else 0.0)
        wrong.append((choice.action == "a") != (gain > 0))
    return wrong


def test_units_change_nothing():
    plain = mistakes(1.0, 0.0)
    assert sum(plain[200:]) <= 8
    assert mistakes(86400.0, 1.7e9) == mistakes(1e-7, 0.0) == plain


@pytest.mark.parametrize("level", [-300, 1e4])
def test_rewards_may_all_be_far_from_zero(level):
    rng, agent = np.random.default_rng(0), gb.Agent(ACTIONS, {"x": float}, seed=0)
    right = []
    for x in rng.uniform(-1, 1, 300).tolist():
        choice, means = agent.decide({"x": x}), {"quay": x, "hill": -x, "pier": -1}
        agent.learn(choice, rng.normal(level + means[choice.action], 0.1))
        right.append(choice.action == max(means, key=means.get))
    assert sum(right[200:]) >= 90


def test_a_wild_first_value_does_not_fix_the_units():
    assert sum(mistakes(1.0, 0.0, wild=1e9)[200:]) <= 8


def test_a_number_that_first_varies_late_is_learnt():
    agent = gb.Agent(["a", "b"], {"x": float}, graph=np.ones((2, 2)), policy="greedy", seed=0)
    agent.replay([{"action": a, "reward": 0, "x": 1e-6} for a in "ab" * 130])
    for x in [0.0, 2e-6] * 10:
        agent.learn(agent.decide({"x": x}), {"a": x * 1e6 - 1, "b": 0})
    assert [agent.decide({"x": x}).action for x in (0.0, 2e-6)] == ["b", "a"]


@pytest.mark.parametrize(
    ("actions", "graph", "expected"),
    [
        (ACTIONS, HUB, [[1, 1, 1], [0, 1, 0], [0, 0, 1]]),
        (ACTIONS, nx.DiGraph([("pier", "quay")]), [[1, 0, 0], [0, 1, 0], [1, 0, 1]]),
        (ACTIONS, None, np.eye(3).tolist()),
        (["pier", "quay"], HUB, [[1, 0], [1, 1]]),
        ([5, 3], [[1, 1], [0, 1]], [[1, 1], [0, 1]]),
        ([1, 0], FeedbackGraph([[1, 1], [0, 1]]), [[1, 0], [1, 1]]),
        (["a", "b"], nx.DiGraph([(1, 0)]), [[1, 0], [1, 1]]),
    ],
)
def test_a_graph_is_matched_to_the_actions(actions, graph, expected):
    gb.Agent(actions, graph=graph, policy=(spy := Spy())).decide()
    gb.Agent(actions, policy=spy).decide(graph=graph)
    assert spy.graphs == [expected] * 2


def test_a_graph_may_have_spare_nodes_or_lack_actions_but_not_both():
    with pytest.raises(InputError, match="lack 'peir' and have 'pier'"):
        gb.Agent(["quay", "hill", "peir"], graph=HUB)
    agent = gb.Agent(["quay", "hill"], graph=HUB)
    with pytest.raises(InputError, match="lack 'peir' and have 'pier'"):
        agent.add_actions(["peir"])
    agent.add_actions(["pier"])
    agent.remove_actions(["hill"])
    agent.add_actions(["mole"])  # The node of an action that has gone is no misspelling.
    assert agent.actions == ("quay", "pier", "mole")


def test_a_matrix_for_actions_numbered_out_of_order_is_refused():
    with pytest.raises(InputError, match="labels=actions"):
        gb.Agent([1, 0], graph=[[1, 1], [0, 1]])


@pytest.mark.parametrize("policy", ["ids", "greedy", "linucb", "ucb-n"])
def test_decisions_that_wait_together_are_spread(policy):
    agent = gb.Agent(range(6), policy=policy, seed=0)
    assert {agent.decide().action for _ in range(120)} == set(range(6))


@pytest.mark.parametrize("policy", ["ids", "linucb"])
def test_estimates_are_in_the_rewards_units_and_change_nothing(policy, tmp_path):
    agent = gb.Agent(["a", 7], {"x": float}, graph=np.ones((2, 2)), policy=policy, seed=0)
    for x in np.random.default_rng(0).uniform(10, 20, 300).tolist():
        agent.learn(agent.decide({"x": x}), {"a": 500 + 10 * x, 7: 700 - x})
    gb.save_policy(agent, tmp_path / "before")
    assert agent.estimates({"x": 12}) == pytest.approx({"a": 620, 7: 688}, abs=2)
    gb.save_policy(agent, tmp_path / "after")
    assert (tmp_path / "before").read_bytes() == (tmp_path / "after").read_bytes()


@pytest.mark.parametrize("policy", ["uniform", Spy()])
def test_a_policy_with_no_estimates_says_so(policy):
    with pytest.raises(InputError, match="estimates"):
        gb.Agent(ACTIONS, policy=policy).estimates()


def test_available_restricts_the_round_and_its_chances(tmp_path):
    agent = gb.Agent(ACTIONS, graph=HUB, policy="uniform", seed=0, log=tmp_path / "log")
    assert {agent.decide(available={"hill", "quay"}).action for _ in range(30)} == {"quay", "hill"}
    record = last_record(tmp_path / "log")
    assert record["chances"] == {"quay": 0.5, "hill": 1.0}
    assert (record["available"], record["probability"]) == (["quay", "hill"], 0.5)


def test_changing_the_actions_keeps_what_was_learnt():
    agent = gb.Agent(["quay", "hill"], FEATURES, policy="greedy", seed=0)
    late = agent.decide({"age": 1})
    agent.learn(agent.decide({"age": 2}), {"quay": 0.9, "hill": 0.5})
    agent.add_actions(["pier"])
    assert agent.decide().action == "quay"
    agent.remove_actions(["quay"])
    assert (agent.actions, agent.decide().action) == (("hill", "pier"), "hill")
    agent.learn(late, {"quay": 9.0, "pier": 2.0})  # This refits the early rounds.
    assert agent.decide().action == "pier"
    assert agent.decide(available=["hill", "pier"]).probability == 1.0


def test_an_added_action_takes_its_edges_from_the_graph(tmp_path):
    agent = gb.Agent(["quay", "hill"], graph=HUB, policy="uniform", log=tmp_path / "log")
    agent.add_actions(["pier", "mole"])
    agent.decide()
    assert list(last_record(tmp_path / "log")["chances"].values()) == [0.25, 0.5, 0.5, 0.25]
    agent.add_actions(["dock"], graph=np.ones((5, 5)))
    agent.decide()
    assert last_record(tmp_path / "log")["chances"] == dict.fromkeys(agent.actions, 1.0)


def test_the_floor_is_kept_by_playing_the_hub_as_little_as_will_do(tmp_path):
    agent = gb.Agent(ACTIONS, graph=HUB, policy=Spy(), min_probability=0.2, seed=0)
    played = [agent.decide() for _ in range(500)]
    shares = {choice.action: choice.probability for choice in played}
    assert shares == pytest.approx({"quay": 0.2, "pier": 0.8})
    assert sum(choice.action == "quay" for choice in played) == pytest.approx(100, abs=30)
    agent = gb.Agent(ACTIONS, graph=HUB, policy="uniform", min_probability=0.3)
    assert agent.decide().probability == 1 / 3


def test_a_floor_that_is_missed_only_by_rounding_leaves_the_policy_alone():
    agent = gb.Agent(range(14), graph=np.ones((14, 14)), policy="uniform", min_probability=1.0)
    assert agent.decide().probability == 1 / 14


@pytest.mark.parametrize("seed", range(3))
def test_the_floor_holds_on_any_graph_and_offer(seed, tmp_path):
    rng = np.random.default_rng(seed)
    graph = np.maximum(rng.random((8, 8)) * (rng.random((8, 8)) < 0.3), np.eye(8))
    agent = gb.Agent(range(8), graph=graph, min_probability=0.1, seed=0, log=tmp_path / "log")
    for _ in range(20):
        offer = rng.permutation(8)[: rng.integers(1, 9)]
        agent.learn(agent.decide(available=offer), rng.random())
        chances = json.loads((tmp_path / "log").read_text().splitlines()[-2])["chances"]
        assert chances.keys() == set(map(str, offer))
        assert min(chances.values()) >= 0.1 - 1e-12


def test_a_fitted_model_gets_its_own_columns_in_natural_units():
    frame = pd.DataFrame({"device_desk": [0, 1, 0], "age": [20, 20, 60]})
    model = LinearRegression().fit(frame, [[1, 0], [0, 1], [0, 3]])
    agent = gb.Agent(["a", "b"], FEATURES, policy=gb.Greedy(gb.Predictor(model, 2)))
    contexts = [(20, "phone"), (20, "desk"), (60, "phone")]
    assert [agent.decide({"age": a, "device": d}).action for a, d in contexts] == ["a", "b", "b"]
    with pytest.raises(InputError, match="'age' is missing"):
        agent.decide({"device": "desk"})


def test_a_policy_that_has_played_keeps_its_order_of_the_actions():
    fresh, used = (gb.Exp3G(HUB, 100, seed=0) for _ in range(2))
    agent = gb.Agent(ACTIONS, graph=HUB, policy=fresh)
    agent.learn(agent.decide(available=["quay"]), {"quay": 1, "hill": 0})  # Hill has no weight.
    assert agent.decide().probability == pytest.approx(1 / 3)
    used.decide(np.ones(1), HUB)
    with pytest.raises(InputError, match="in the order hill, pier, quay"):
        gb.Agent(ACTIONS, graph=HUB, policy=used)


def test_a_retry_is_learnt_once():
    agent = gb.Agent(ACTIONS, policy=(spy := Spy()))
    choice = agent.decide()
    agent.learn(choice, 1)
    agent.learn(choice.id, {"pier": True, "quay": 0.5})
    agent.learn(pickle.loads(pickle.dumps(choice)), {"quay": 0.5})
    assert spy.rewards == [{2: 1.0}, {0: 0.5}]


def test_only_the_latest_decisions_stay_in_memory(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 5)
    agent = gb.Agent(ACTIONS, policy=(spy := Spy()))
    choices = [agent.decide() for _ in range(6)]
    with pytest.raises(InputError, match="with a log, older ones are found"):
        agent.learn(choices[0].id, 1.0)
    agent.learn(choices[1].id, 1.0)
    agent.learn(choices[0], 2.0)
    assert spy.rewards == [{2: 1.0}, {2: 2.0}]


def test_a_late_retry_with_no_log_is_never_learnt_twice(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    agent = gb.Agent(ACTIONS, policy=(spy := Spy()))
    choices = [agent.decide() for _ in range(12)]
    for choice in choices[::2]:
        agent.learn(choice, 1.0)
    for choice in choices[:8:2]:
        with pytest.raises(InputError, match="may already have these rewards"):
            agent.learn(pickle.loads(pickle.dumps(choice)), 1.0)
    for choice in choices[1::2]:
        agent.learn(choice, 0.0)
    assert spy.rewards == [{2: 1.0}] * 6 + [{2: 0.0}] * 6


@pytest.mark.parametrize("answered", [0, 3])
def test_the_state_does_not_grow_with_decisions_that_are_never_answered(answered, monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 10)
    monkeypatch.setattr(learner, "GAPS", 10)
    agent, sizes = gb.Agent(ACTIONS, policy="squarecb", seed=0), []
    for _ in range(2):
        for t in range(1000):
            choice = agent.decide()
            if t % 10 < answered:
                agent.learn(choice, 1.0)
        sizes.append(len(pickle.dumps(agent)))
    assert sizes[1] <= sizes[0] + 20


def test_a_floor_does_not_swell_the_save(tmp_path):
    sizes = []
    for floor in (0.0, 0.001):
        agent = gb.Agent(range(200), policy="greedy", min_probability=floor, seed=0)
        agent.learn(agent.decide(), {0: 1.0, 1: 0.0})
        for _ in range(100):
            agent.decide(available=range(150))
        gb.save_policy(agent, tmp_path / "saved")
        sizes.append((tmp_path / "saved").stat().st_size)
    assert sizes[1] < 1.1 * sizes[0] < 60_000


REFUSED = {
    "did you mean 'age'": lambda a, c: a.decide({"agee": 1}),
    "unknown category 'tv' of 'device'": lambda a, c: a.decide({"device": "tv"}),
    r"unknown category \[\]": lambda a, c: a.decide({"device": []}),
    "'age' must be a number": lambda a, c: a.decide({"age": "31"}),
    "not inf": lambda a, c: a.decide({"age": np.inf}),
    "timestamp": lambda a, c: a.decide({"age": datetime.datetime(2026, 1, 1)}),
    "must name its features": lambda a, c: a.decide([31, "desk"]),
    "frame of 2 rows": lambda a, c: a.decide(pd.DataFrame({"age": [1, 2]})),
    "available is empty": lambda a, c: a.decide(available=[]),
    "available must be a list": lambda a, c: a.decide(available="quay"),
    "did you mean 'hill'": lambda a, c: a.decide(available=["quay", "hil"]),
    "do not match the actions": lambda a, c: a.decide(graph=nx.Graph([("x", "y")])),
    "2 nodes with no names": lambda a, c: a.decide(graph=np.eye(2)),
    "more than a 0.0333333 chance": lambda a, c: a.decide(graph=np.eye(3) / 10),
    "unknown action 'mole'": lambda a, c: a.learn(c, {"hill": 1, "mole": 1}),
    "reward of 'pier'": lambda a, c: a.learn(c, {"hill": 1, "pier": np.nan}),
    "already has the reward 1": lambda a, c: a.learn(c, {"hill": 1, "quay": 0}),
    "unknown id": lambda a, c: a.learn(c.id + "0", 1),
    "choice must be": lambda a, c: a.learn(None, 1),
    "already an action": lambda a, c: a.add_actions(["mole", "quay"]),
    "has 'mole' twice": lambda a, c: a.add_actions(["mole", "mole"]),
    "min_probability is 0.2": lambda a, c: a.add_actions(range(9)),
    "unknown action 'x'": lambda a, c: a.remove_actions(["quay", "x"]),
    "at least one action": lambda a, c: a.remove_actions(ACTIONS),
    r"row 1 .*unknown action": lambda a, c: a.replay(
        [{"action": name, "reward": 1, "age": 1, "device": None} for name in ("quay", "x")]
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause_and_changes_nothing(cause, tmp_path):
    log, saved = tmp_path / "log.jsonl", tmp_path / "saved"
    agent = gb.Agent(ACTIONS, FEATURES, graph=HUB, policy="squarecb", min_probability=0.2, log=log)
    agent.learn(choice := agent.decide(), {"quay": 1.0})
    gb.save_policy(agent, saved)
    before = log.read_bytes(), saved.read_bytes()
    with pytest.raises(InputError, match=cause):
        REFUSED[cause](agent, choice)
    gb.save_policy(agent, saved)
    assert (log.read_bytes(), saved.read_bytes()) == before


@pytest.mark.parametrize(
    ("cause", "options"),
    [
        ("actions must be a list", {"actions": "quay"}),
        ("has '1' twice", {"actions": [1, "1"]}),
        ("must be text", {"actions": [("a", "b")]}),
        ("features must be like", {"features": ["age"]}),
        ("list of its categories", {"features": {"town": str}}),
        ("did you mean 'ids'", {"policy": "IDS"}),
        ("needs a horizon", {"policy": gb.AdaCBG}),
        ("from an oracle alone", {"policy": lambda: None}),
        ("policy must be a name", {"policy": gb.Ridge(3, 5)}),
        ("policy has 2 actions", {"policy": gb.Uniform(2)}),
        ("5 columns, or the first 3", {"policy": gb.IDS(gb.Ridge(3, 4))}),
        ("needs the graph", {"policy": gb.SquareCBUG}),
        ("more than a 0.333333", {"min_probability": 0.4}),
        ("an ordinary file", {"log": os.devnull}),
        ("cannot write the log", {"log": "no/such/folder/log"}),
    ],
)
def test_bad_settings_are_refused(cause, options):
    with pytest.raises(InputError, match=cause):
        gb.Agent(**{"actions": ACTIONS, "features": FEATURES} | options)


def test_what_a_policy_cannot_do_is_refused():
    agent = gb.Agent(ACTIONS, policy=Spy())
    with pytest.raises(InputError, match="does not take available"):
        agent.decide(available=["quay"])
    with pytest.raises(InputError, match="actions of Spy are fixed"):
        agent.add_actions(["mole"])
    assert agent.actions == tuple(ACTIONS)
    agent._learner.policy.lock = threading.Lock()
    with pytest.raises(InputError, match="cannot copy Spy"):
        agent.replay([])


def test_threads_share_an_agent(tmp_path):
    settings = {"features": FEATURES, "graph": families.star(3), "log": tmp_path / "log"}
    agent, ids = gb.Agent(ACTIONS, **settings), []

    def serve(name):
        agent.add_actions([name])
        for age in range(50):
            choice = agent.decide({"age": age})
            ids.append(choice.id)
            agent.learn(choice.id, age % 3)

    threads = [threading.Thread(target=serve, args=(name,)) for name in "abcd"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    rebuilt = gb.Agent(ACTIONS, **settings)
    assert (len(set(ids)), rebuilt.replay()) == (200, (200, 200, 0))
    assert rebuilt.actions == agent.actions
    assert rebuilt.estimates({"age": 9}) == agent.estimates({"age": 9})


def test_a_table_may_be_sorted_by_its_rewards():
    counts = {("a", 0): 900, ("b", 0): 700, ("a", 1): 100, ("b", 1): 300}
    table = [{"action": a, "reward": r} for (a, r), n in counts.items() for _ in range(n)]
    agent = gb.Agent(["a", "b"])
    assert agent.replay(table) == (2000, 2000, 0)
    assert agent.estimates() == pytest.approx({"a": 0.1, "b": 0.3}, abs=0.02)
