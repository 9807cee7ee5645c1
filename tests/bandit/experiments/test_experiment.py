"""Experiment files, and the user's own tables and graphs."""

from types import MappingProxyType

import numpy as np
import pytest

from graphbandit.experiments.experiment import load
from graphbandit.experiments.reading import built_in
from graphbandit.policies.registry import build_policy
from graphopt import InputError

FILE = """\
horizon = 4

[[scenario]]
name = "café"
environment = { kind = "paper", actions = 6 }
graph = { kind = "cliques", count = 2 }

[[policy]]
name = "option 1"
kind = "adacb-g"
"""
PETS = "size,legs,pet\n1,4,dog\n2,4,cat\n3,0,émeu\n6,4,cat\n"


def load_text(folder, text):
    (folder / "mine.toml").write_text(text, encoding="utf-8")
    return load(folder / "mine.toml")


def load_csv(folder, table, keys='label = "pet"', graph='"bandit"'):
    (folder / "data.csv").write_bytes(table.encode())
    text = FILE.replace('"paper", actions = 6', f'"csv", path = "data.csv", {keys}')
    return load_text(folder, text.replace('{ kind = "cliques", count = 2 }', graph)).scenarios[0]


def rows_of(scenario):
    contexts, _, rewards = scenario.environment.instance(np.random.default_rng(0)).draw(4)
    order = contexts[:, 0].argsort()
    return contexts[order], rewards[order]


@pytest.mark.parametrize("name", built_in())
def test_built_in_experiments_pass_their_checks(name):
    plan = load(name, repeats=2)
    assert plan.manifest.experiment["description"]
    assert not plan.own_keys
    assert {contender.repeats for contender in plan.contenders} == {2}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("horizon", "horizn", "did you mean 'horizon'"),
        ("horizon = 4", "", "'horizon' is missing"),
        ("horizon = 4", "horizon = 4.5", "horizon must be a whole number"),
        ("horizon = 4", "horizon = 4\nrepeats = 1000000000", "repeats must be .* to 10,000"),
        ("horizon = 4", "horizon = true", "horizon must be a whole number .*, not True"),
        ("horizon = 4", "horizon = 4\nseed = -1", "seed must be a whole number, 0 or more"),
        ("café", " ", "scenario 1: name must be text in quotes"),
        ("count = 2", "probability = nan", "probability must be a finite number in"),
        ("count = 2", "redraw = 1", "redraw must be true or false"),
        ("graph =", "grahp =", "did you mean 'graph'"),
        ("horizon = 4", "horizon = ", "not valid TOML.*line 1"),
        ("[[policy]]", "[policy]", "double brackets"),
        ("[[policy]]", "[[policies]]", "did you mean 'policy'"),
        ('"paper"', '"papre"', "scenario 'café': environment: .*did you mean 'paper'"),
        ("actions = 6", "action = 6", "did you mean 'actions'"),
        ("actions = 6", "actions = 1000000000000", "actions must be .* to 50,000"),
        ("actions = 6", "actions = [6, 8]", "go under grid"),
        ("actions = 6", r'path = "C:\Users\x.csv"', "single quotes"),
        ("count = 2", "count = 7", "graph: count is 7"),
        ("count = 2", "count = 2, redraw = true", "redraw needs a random graph"),
        ("count = 2", "probability = 0.5", "has edge probabilities; use SquareCB.G"),
        ('"cliques", count = 2', '"cops-and-robbers"', "'option 1' in scenario 'café'.*self-loops"),
        ('"cliques", count = 2', '"apple-tasting"', "2 nodes, but there are 6 actions"),
        ('"cliques", count = 2', '"file"', "'path' is missing"),
        ('"cliques", count = 2', '"file", path = "absent.txt"', "cannot read .*absent.txt"),
        ('kind = "adacb-g"', 'kind = "AdaCB.G"', "did you mean 'adacb-g'"),
        ('kind = "adacb-g"', "", "needs a kind"),
        ('kind = "adacb-g"', 'kind = "linucb"\noracle = "finite"', "needs a ridge oracle"),
        ('kind = "adacb-g"', 'kind = "uniform"\noracle = "ridge"', "takes no oracle"),
        ('"adacb-g"', '"adacb-g"\nelimnation = false', "did you mean 'elimination'"),
        ('"adacb-g"', '"adacb-g"\nseed = 3', "unknown key 'seed'"),
        ('"adacb-g"', '"adacb-g"\neta = nan', "eta must be a finite number"),
        ('"adacb-g"', '"adacb-g"\ntune = { eta = [1, -1] }', "eta must be a finite number above 0"),
        ('"adacb-g"', '"adacb-g"\ntune = { etta = [1, 2] }', "did you mean 'eta'"),
        ('"adacb-g"', '"adacb-g"\ngrid.eta = [1, 2]\ntune.eta = [3, 4]', "'eta' is under both"),
        (
            '"adacb-g"',
            '"greedy"\noracle = "ridge"\ngrid.oracle.penalty = [1, 2]\ntune.oracle = ["ridge"]',
            "'oracle.penalty' is under both",
        ),
        ('"adacb-g"', '"adacb-g"\ntune.max_repeats = [1, 2]', "cannot be tuned"),
        ('"adacb-g"', '"adacb-g"\ngrid = { eta = 1 }', "grid.eta must be a list"),
        ('"adacb-g"', '"adacb-g"\ngrid = { eta = [1, 1] }', "appears 2 times"),
        ('"adacb-g"', '"adacb-g"\noracle = { kind = "sklearn", estimator = "SVR" }', "eliminat"),
        ('"adacb-g"', '"greedy"\noracle = { kind = "sklearn", estimator = "os.system" }', "unkno"),
        (
            '"adacb-g"',
            '"greedy"\noracle = { kind = "sklearn", estimator = "SVR", parameters = { C = -1 } }',
            "SVR cannot be fitted",
        ),
    ],
)
def test_mistakes_are_named_with_their_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_text(tmp_path, FILE.replace(old, new))


def test_unknown_experiments_are_named(tmp_path):
    with pytest.raises(InputError, match="did you mean 'needle'"):
        load("neddle")
    with pytest.raises(InputError, match=r"absent\.toml: cannot read it"):
        load(tmp_path / "absent.toml")


def test_files_saved_by_windows(tmp_path):
    path = tmp_path / "notepad.toml"
    path.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert load(path).manifest.experiment == load_text(tmp_path, FILE).manifest.experiment
    for encoding in ("utf-16", "cp1252"):
        path.write_text(FILE, encoding=encoding)
        with pytest.raises(InputError, match="save it as UTF-8"):
            load(path)


def test_grids_make_a_variant_for_each_combination(tmp_path):
    grid = "grid = { environment.actions = [4, 8], graph.count = [1, 2] }\n\n[[policy]]"
    text = FILE.replace("[[policy]]", grid) + 'oracle = "ridge"\ntune.oracle.penalty = [1, 9]'
    plan = load_text(tmp_path, text)
    assert [s.environment.actions for s in plan.scenarios] == [4, 4, 8, 8]
    assert [s.graphs.graph.edge_count for s in plan.scenarios] == [6, 2, 28, 12]
    assert plan.scenarios[1].name == "café (actions=4, count=2)"
    assert plan.contenders[0].settings["penalty=9"].oracle.options == {"penalty": 9}


@pytest.mark.parametrize(
    "table",
    [PETS, PETS.replace("pet", "PET"), "\ufeff" + PETS.replace(",", ";").replace("\n", "\r\n")],
)
def test_csv_with_labels(tmp_path, table):
    scenario = load_csv(tmp_path, table)
    contexts, rewards = rows_of(scenario)
    assert scenario.environment.labels == ("cat", "dog", "émeu")
    assert list(rewards.argmax(axis=1)) == [1, 0, 2, 0]
    assert np.allclose(contexts[:, 0], np.array([-2, -1, 0, 3]) / 3.5**0.5)
    assert list(contexts[:, 2]) == [1, 1, 1, 1]


def test_csv_with_a_reward_column_for_each_action(tmp_path):
    table = "id,x,a,b\nr1,1,0.5,2\nr2,2,0,-1\nr3,3,1,1\nr4,4,7,8\n"
    keys = 'rewards = ["b", "a"], features = ["x"], standardize = false'
    contexts, rewards = rows_of(load_csv(tmp_path, table, keys))
    assert contexts.tolist() == [[1, 1], [2, 1], [3, 1], [4, 1]]
    assert rewards.tolist() == [[2, 0.5], [-1, 0], [1, 1], [8, 7]]


def test_numeric_classes_go_in_numeric_order_and_constant_features_vanish(tmp_path):
    scenario = load_csv(tmp_path, "x,pet\n0.1,10\n0.1,9\n0.1,2\n0.1,9\n")
    assert scenario.environment.labels == ("2", "9", "10")
    assert not rows_of(scenario)[0][:, 0].any()


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (PETS, 'label = "pets"', "did you mean 'pet'"),
        (PETS, 'label = "pet", rewards = ["size"]', "either label"),
        (PETS, 'label = "pet", features = ["pet"]', "cannot be a feature"),
        (PETS, 'rewards = "size"', "list of columns"),
        (PETS.replace("2,4", "two,4"), 'label = "pet"', "line 3.*'size'"),
        (PETS + "7,4,Cat\n", 'label = "pet"', "both 'Cat' and 'cat'"),
        (PETS + "7,4,cat.\n", 'label = "pet"', r"both 'cat' and 'cat\.'"),
        ("x,pet\n1,1\n2,1.0\n3,2\n", 'label = "pet"', "both '1' and '1.0'"),
        ("x,pet\n1,1\n2,NaN\n3,2\n", 'label = "pet"', "'NaN'"),
    ],
)
def test_csv_mistakes_are_named(tmp_path, table, keys, message):
    with pytest.raises(InputError, match=message):
        load_csv(tmp_path, table, keys)


@pytest.mark.parametrize(
    ("word", "labels", "actions"),
    [("true", ("A", "a", "b"), [1, 2, 0, 1]), ("false", ("A", "b"), [0, 1, 0, 0])],
)
def test_classes_that_differ_only_in_case_are_settled_by_a_key(tmp_path, word, labels, actions):
    table = "x,pet\n1,a\n2,b\n3,A\n4,a\n"
    with pytest.raises(InputError, match=f"exact_names = {word}"):
        load_csv(tmp_path, table)
    scenario = load_csv(tmp_path, table, f'label = "pet", exact_names = {word}')
    assert scenario.environment.labels == labels
    assert list(rows_of(scenario)[1].argmax(axis=1)) == actions


def test_more_rounds_than_rows_must_be_meant(tmp_path):
    table = "x,pet\n1,cat\n2,dog\n"
    with pytest.raises(InputError, match=r"2 rows for 4 rounds.*reuse_rows = true"):
        load_csv(tmp_path, table)
    _, rewards = rows_of(load_csv(tmp_path, table, 'label = "pet", reuse_rows = true'))
    assert list(rewards.argmax(axis=1)) == [0, 0, 1, 1]


def test_an_old_index_is_a_feature_only_if_it_is_listed(tmp_path):
    def dimension(name, numbers="3102", keys=""):
        rows = "".join(f"{n},0.{n},{pet}\n" for n, pet in zip(numbers, "aabb", strict=True))
        scenario = load_csv(tmp_path, f"{name},x,pet\n{rows}", f'label = "pet"{keys}')
        return rows_of(scenario)[0].shape[1] - 1

    assert dimension("Unnamed: 0") == dimension("Unnamed: 0.1") == 1
    assert dimension("Unnamed: 0", keys=', features = ["Unnamed: 0", "x"]') == 2
    for name in ("index", "Id", "level_0"):
        with pytest.raises(InputError, match=r'number the rows.*features = \["x"\]'):
            dimension(name)
        assert dimension(name, keys=f', features = ["{name}", "x"]') == 2
    assert dimension("index", "1121") == dimension("age") == 2


def test_actions_that_are_numbers_out_of_order_match_a_file_and_refuse_a_matrix(tmp_path):
    table, keys = "x,0,1,2\n" + "1,2,3,5\n" * 4, 'rewards = ["2", "0", "1"]'
    (tmp_path / "g.txt").write_text("0 1\n0 2\n")
    named = load_csv(tmp_path, table, keys, '{ kind = "file", path = "g.txt", directed = true }')
    assert named.graphs.fixed.to_dense().sum(axis=1).tolist() == [1, 3, 1]
    assert named.graphs.fixed.labels == (0, 1, 2)
    family = load_csv(tmp_path, table, keys, '"star"')
    assert family.graphs.fixed.to_dense().sum(axis=1).tolist() == [3, 2, 2]
    with pytest.raises(InputError, match="out of order"):
        load_csv(tmp_path, table, keys, "[[1, 1, 1], [0, 1, 0], [0, 0, 1]]")


def test_a_row_of_totals_is_settled_by_a_key(tmp_path):
    table, keys = "day,a,b\nmo,1,0\ntu,0,1\nwe,1,1\nth,0,3\nTotal,2,5\n", 'rewards = ["a", "b"]'
    keys += ", features = []"
    with pytest.raises(InputError, match=r"totals = true.*totals = false"):
        load_csv(tmp_path, table, keys)
    for word, highest in (("true", 3), ("false", 5)):
        environment = load_csv(tmp_path, table, f"{keys}, totals = {word}").environment
        assert environment.reward_limits == (0, highest)


def test_a_header_of_numbers_is_settled_by_a_key(tmp_path):
    table, keys = "0.5,1.5\n" + "1,2\n" * 4, 'rewards = ["0.5", "1.5"]'
    with pytest.raises(InputError, match="header = true"):
        load_csv(tmp_path, table, keys)
    assert load_csv(tmp_path, table, f"{keys}, header = true").environment.actions == 2


@pytest.mark.parametrize(
    ("content", "message", "keys"),
    [
        ("one,other\nA,B\nB,C\n", "header = true", "header = true"),
        ("w,x,y,z\np,A,B,q\nq,B,C,p\n", r"columns = \[", 'header = true, columns = ["x", "y"]'),
        ("source,target,probability\nA,B,0.5\nB,C,0.5\n", "edge probabilities", "weight = false"),
        ("source,target\nA,B\nb,C\n", "exact_names = false", "exact_names = false"),
    ],
)
def test_a_graph_files_doubt_is_settled_by_the_key_that_is_named(tmp_path, content, message, keys):
    (tmp_path / "g.csv").write_text(content)
    table, rewards = "A,B,C\n" + "1,2,3\n" * 4, 'rewards = ["A", "B", "C"]'
    with pytest.raises(InputError, match=message) as refusal:
        load_csv(tmp_path, table, rewards, '{ kind = "file", path = "g.csv" }')
    assert "(--" not in str(refusal.value)
    scenario = load_csv(tmp_path, table, rewards, f'{{ kind = "file", path = "g.csv", {keys} }}')
    assert scenario.graphs.fixed.to_dense().tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]


def test_graph_file_is_matched_to_actions_by_name(tmp_path):
    (tmp_path / "g.txt").write_text("a b\nc b\n")
    graph = '{ kind = "file", path = "g.txt", directed = true }'
    table = "a,b,c,d\n" + "1,2,3,4\n" * 4
    scenario = load_csv(tmp_path, table, 'rewards = ["b", "c", "a"]', graph)
    assert scenario.graphs.graph.to_dense().tolist() == [[1, 0, 0], [1, 1, 0], [1, 0, 1]]
    with pytest.raises(InputError, match=r"do not match the actions.*'d'.*'c'"):
        load_csv(tmp_path, table, 'rewards = ["a", "b", "d"]', graph)
    with pytest.raises(InputError, match=r"do not match the actions.*lack 'd'"):
        load_csv(tmp_path, table, 'rewards = ["a", "b", "c", "d"]', graph)


@pytest.mark.parametrize("name", ["ids", "thompson", "linucb", "squarecb", "greedy", "ucb-n"])
def test_a_kind_is_the_policy_that_an_agent_gets_by_that_name(name):
    scenario = {"environment": {"kind": "clicks", "actions": 3}, "graph": "bandit"}
    plan = load({"horizon": 30, "scenario": [scenario], "policy": [name]})
    instance, graph = plan.scenarios[0].environment.instance(np.random.default_rng(0)), np.eye(3)
    played = []
    for policy in (
        plan.contenders[0].settings[""](instance, 3, 30, 5, graph),
        build_policy(name, 3, 1, seed=5),
    ):
        for t in range(30):
            played.append(action := (decision := policy.decide([1.0], graph)).action)
            policy.learn(decision, {action: 100.0 * ((t + action) % 3 == 0)})
    assert played[:30] == played[30:]


def test_python_may_give_numpy_numbers_tuples_and_any_mapping():
    graph = {"kind": "random", "redraw": np.True_, "probability": np.float32(0.5)}
    policy = MappingProxyType(
        {"kind": "greedy", "tune": MappingProxyType({}), "max_repeats": 10**30}
    )
    plan = load(
        {
            "horizon": np.int64(3),
            "seed": 2**100,
            "scenario": ({"name": np.str_("x"), "environment": "needle", "graph": graph},),
            "policy": (policy,),
        }
    )
    assert (plan.setups[0].horizon, plan.seed) == (3, 2**100)
    assert (plan.scenarios[0].graphs.redraw, plan.scenarios[0].graphs.probability) == (True, 0.5)
