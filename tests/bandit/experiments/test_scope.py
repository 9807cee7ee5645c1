"""What a scenario and a policy may ask of each other, and where a policy runs."""

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.environments.synthetic import Paper
from graphbandit.experiments.experiment import load
from graphbandit.experiments.store.folder import open_folder
from graphopt import InputError

STAR = {"name": "star", "environment": {"kind": "paper", "actions": 4}, "graph": "star"}
LOOPLESS = STAR | {"name": "loopless", "graph": "cops-and-robbers"}


def experiment(policies, scenarios=(STAR, LOOPLESS)):
    return {"horizon": 20, "repeats": 1, "scenario": scenarios, "policy": policies}


def cells(results):
    return [(row["scenario"], row["policy"]) for row in results.summary]


def test_an_optional_policy_is_left_out_where_it_cannot_run(tmp_path, played):
    results = gb.compare(
        experiment([{"kind": "adacb-g", "optional": True}, "greedy"]), tmp_path, jobs=1
    )
    assert cells(results) == [("star", "adacb-g"), ("star", "greedy"), ("loopless", "greedy")]
    assert "self-loops" in open_folder(tmp_path).manifest.scenarios[1].refusals["adacb-g"]


def test_one_name_may_stand_for_a_policy_in_each_scenario(tmp_path, played):
    policies = [
        {"name": "best", "kind": "uniform", "scenarios": ["loopless"]},
        {"name": "best", "kind": "falcon", "scenarios": ["star"]},
    ]
    gridded = STAR | {"grid": {"environment.actions": [3]}}
    results = gb.compare(experiment(policies, [gridded, LOOPLESS]), tmp_path, jobs=1)
    assert cells(results) == [("star (actions=3)", "best"), ("loopless", "best")]
    assert [(key.scenario, key.policy) for key in played] == [(0, 1), (1, 0)]


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ([{"kind": "falcon", "eta": -1, "optional": True}, "greedy"], "in no scenario: eta must"),
        ([{"kind": "falcon", "tune": {"eta": [1, -1]}, "optional": True}], "eta must"),
        ([{"kind": "adacb-g", "optional": True}], "no policy runs in scenario 'loopless'.*loops"),
        ([{"kind": "falcon", "scenarios": ["stra"]}], "did you mean 'star'"),
        ([{"kind": "falcon", "scenarios": "star"}], "scenarios must be a list of names"),
        ([{"kind": "falcon", "scenarios": ["star"]}, "falcon"], "appears 2 times"),
        ([{"kind": "falcon", "tune": {"optional": [True, False]}}], "cannot be tuned"),
    ],
)
def test_mistakes_are_not_taken_for_a_policy_that_does_not_apply(policies, message):
    with pytest.raises(InputError, match=message):
        load(experiment(policies))


def test_a_scenario_has_its_own_horizon_oracle_and_regret(tmp_path, played):
    own = STAR | {"name": "own", "horizon": 9, "oracle": "ridge", "regret": "best-fixed"}
    policies = [{"kind": "greedy", "grid": {"oracle": ["ridge", "finite"]}}, "greedy"]
    results = gb.compare(experiment(policies, [STAR, own]), tmp_path, jobs=1)
    ridge, finite, default, own_ridge, own_finite, own_default = (r["regret"] for r in results.runs)
    assert (default, own_default) == (finite, own_ridge) != (ridge, own_finite)
    assert {row["scenario"]: row["round"] for row in results.curves} == {"star": 20, "own": 9}
    folder = open_folder(tmp_path)
    assert [entry.regret for entry in folder.manifest.scenarios] == ["per-round", "best-fixed"]
    assert [s.horizon for s in load(experiment(policies, [STAR, own]), horizon=5).setups] == [5, 5]


def test_factories_may_ask_for_the_graph_and_the_horizon():
    asked = {}

    def environment(horizon):
        asked["horizon"] = horizon
        return Paper(4)

    def policy(graph):
        asked["graph"] = graph.to_dense()
        return gb.Uniform(len(graph))

    load(experiment([policy], [{"environment": environment, "graph": np.tri(4)}]))
    assert (asked["horizon"], asked["graph"].tolist()) == (20, np.tri(4).tolist())


def test_factories_keep_keys_of_their_own_by_those_names():
    asked = []

    def environment(horizon=7):
        asked.append(horizon)
        return Paper(4)

    def policy(graph, optional, scenarios=2):
        asked.extend([graph, optional, scenarios])
        return gb.Uniform(4)

    own = {"kind": policy, "graph": "mine", "optional": 0.5, "scenarios": 3}
    load(experiment([own], [{"environment": environment, "graph": "star"}]))
    assert asked == [7, "mine", 0.5, 3]
