"""Every built-in policy and oracle goes on identically, and a bad file is refused."""

import base64
import copy
import hashlib
import json
import os
import pickle

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import graphbandit as gb
from graphbandit.oracles.product import ProductClass
from graphbandit.saving.schema import CATALOGUE
from graphopt import InputError, families

K, D = 4, 2
GRAPH = families.cliques(K, 2)
WEIGHTS = np.random.default_rng(0).random((5, K, D))
RIDGE, FINITE = gb.Ridge(K, D), gb.FiniteLinearClass(WEIGHTS)
PLAIN = {
    "adacb": gb.AdaCB(RIDGE, 64, preset="practical", seed=1),
    "adacb-g": gb.AdaCBG(FINITE, 64, option=2, ties="random", seed=1),
    "falcon": gb.FALCON(RIDGE, 64, seed=1),
    "greedy": gb.Greedy(ProductClass([gb.FiniteLinearClass(WEIGHTS[..., :1])] * 2, 1), seed=1),
    "ids": gb.IDS(RIDGE, seed=1),
    "ids, finite": gb.IDS(FINITE, seed=1),
    "linucb": gb.LinUCB(gb.JointRidge(K, D), ties="random", seed=1),
    "thompson": gb.Thompson(RIDGE, seed=1),
    "squarecb": gb.SquareCB(RIDGE, seed=1),
    "squarecb-g": gb.SquareCBG(RIDGE, seed=1),
    "uniform": gb.Uniform(K, seed=1),
    "exp3-g": gb.Exp3G(GRAPH, 64, seed=1),
    "ftrl": gb.FTRL(K, seed=1),
    "ucb-n": gb.UCBN(K, ties="random", seed=1),
    "unknown": gb.UnknownGraph(gb.IDS(RIDGE, seed=1), K, estimator="counts"),
    "squarecb-ug": gb.SquareCBUG(RIDGE, seed=1),
}
MODEL = LinearRegression().fit(WEIGHTS[:, 0], WEIGHTS[..., 1])
OWN = {
    "regressor": gb.SquareCB(gb.Regressor(DecisionTreeRegressor(), K, shared=True), seed=1),
    "predictor": gb.SquareCB(gb.Predictor(MODEL, K), seed=1),
    "functions": gb.Thompson(gb.FiniteClass([MODEL.predict], K), seed=1),
}


def play(policy, rounds, seed):
    rng, played = np.random.default_rng(seed), []
    for _ in range(rounds):
        decision = policy.decide(rng.random((K, D) if type(policy) is gb.LinUCB else D), GRAPH)
        policy.learn(decision, {action: rng.random() for action in GRAPH.reveals(decision.action)})
        played.append([decision.action, decision.probability or 0.0])
    return played


def trained(name):
    policy = copy.deepcopy((PLAIN | OWN)[name])
    play(policy, 13, seed=0)  # In the second half of an epoch, with rounds waiting.
    return policy


def parts(value):
    """Yield every object of a saved kind within a value."""
    if isinstance(value, list):
        for item in value:
            yield from parts(item)
    elif type(value).__name__ in CATALOGUE.kinds:
        yield value
        for _, item in sorted(vars(value).items()):
            yield from parts(item)


def rewritten(path, state):
    """Store another state under a checksum that matches it."""
    body = json.dumps(state)
    digest = hashlib.sha256(body.encode()).hexdigest()
    head = f'"format": "graphbandit-policy", "version": 2, "sha256": "{digest}"'
    path.write_text(f'{{{head}, "state": {body}}}')
    return path


def test_every_public_policy_and_oracle_is_saved_and_tested_here():
    classes = [
        each for each in (getattr(gb, name) for name in gb.__all__) if isinstance(each, type)
    ]
    public = {each for each in classes if hasattr(each, "decide") or hasattr(each, "predict")}
    tested = {type(part) for policy in (PLAIN | OWN).values() for part in parts(policy)}
    assert public - tested == {gb.Agent, gb.Oracle, gb.Policy}


@pytest.mark.parametrize("name", PLAIN | OWN)
def test_a_loaded_policy_goes_on_identically(name, tmp_path):
    gb.save_policy(policy := trained(name), tmp_path / "saved")
    loaded = gb.load_policy(tmp_path / "saved", trust_pickle=name in OWN)
    for old, new in zip(parts(policy), parts(loaded), strict=True):
        assert vars(old).keys() - vars(new).keys() <= {"_squared_weights"}  # That is a cache.
    assert play(loaded, 25, seed=1) == play(policy, 25, seed=1)


def test_an_oracle_is_saved_with_its_names(tmp_path):
    oracle = gb.Ridge(1, 2)
    oracle.update([{"a": 1, ("b", 2): 0}], [[4.0]])
    gb.save_policy(oracle, tmp_path / "saved")
    (tmp_path / "saved").write_text((tmp_path / "saved").read_text(), "utf-8-sig", newline="\r\n")
    fit = gb.load_policy(tmp_path / "saved").predict([{("b", 2): 0, "a": 1}])
    assert fit.item() == pytest.approx(2.0)


@pytest.mark.parametrize("name", OWN)
def test_your_own_objects_need_trust(name, tmp_path):
    gb.save_policy(OWN[name], tmp_path / "saved")
    with pytest.raises(InputError, match=r"holds .*(Regress|predict).* trust_pickle=True"):
        gb.load_policy(tmp_path / "saved")


class Trap(gb.Uniform):
    """Unpickling it makes a folder."""

    def __reduce__(self):
        return os.mkdir, (self.folder,)


def test_no_code_runs_without_trust(tmp_path):
    trap = Trap(2)
    trap.folder = str(tmp_path / "made")
    gb.save_policy(trap, tmp_path / "saved")
    (tmp_path / "pickled").write_bytes(pickle.dumps(trap))
    for name in ("saved", "pickled"):
        with pytest.raises(InputError, match="trust_pickle=True"):
            gb.load_policy(tmp_path / name)
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_of_this_release_opens_unchanged(protocol, tmp_path):
    for name in PLAIN:
        (tmp_path / "pickled").write_bytes(pickle.dumps(policy := trained(name), protocol))
        loaded = gb.load_policy(tmp_path / "pickled", trust_pickle=True)
        assert play(loaded, 5, seed=1) == play(policy, 5, seed=1)


def test_a_failed_save_leaves_the_previous_file_alone(tmp_path, monkeypatch):
    gb.save_policy(RIDGE, tmp_path / "saved")
    before = (tmp_path / "saved").read_bytes()
    with pytest.raises(InputError, match=r"cannot save .*lambda"):
        gb.save_policy(gb.Predictor(lambda x: x, 2), tmp_path / "saved")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        gb.save_policy(FINITE, tmp_path / "saved")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_a_save_never_replaces_the_log(tmp_path):
    with pytest.raises(InputError, match="is the agent's log"):
        gb.save_policy(gb.Agent(["a"], log=tmp_path / "log"), tmp_path / "log")
    before = (tmp_path / "log").read_bytes()
    with pytest.raises(InputError, match="is not a saved policy"):
        gb.save_policy(RIDGE, tmp_path / "log")
    assert (tmp_path / "log").read_bytes() == before


@pytest.mark.parametrize(
    ("cause", "damage"),
    [
        ("damaged", lambda data: data[:-40]),
        ("damaged", lambda data: b""),
        ("not written by save_policy", lambda data: b'{"format": "other", "version": 7}'),
        ("checksum", lambda data: data.replace(b'"penalty":1.0', b'"penalty":2.0')),
        ("version 3 .* upgrade", lambda data: b'{"format": "graphbandit-policy", "version": 3}'),
        ("could not be loaded", lambda data: pickle.dumps(RIDGE)[:-9]),
        ("holds a list", lambda data: pickle.dumps([])),
    ],
)
def test_a_damaged_or_newer_file_is_refused(cause, damage, tmp_path):
    gb.save_policy(RIDGE, path := tmp_path / "saved")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=cause):
        gb.load_policy(path, trust_pickle=True)


def saved_state(name, folder):
    if name == "agent":
        value = gb.Agent(["a", "b"], {"age": float}, policy="squarecb")
        value.learn(value.decide({"age": 31}), 1.0)
    else:
        value = trained(name)
    gb.save_policy(value, folder / "whole")
    return json.loads((folder / "whole").read_text())["state"]


def places(node):
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key, value
        if isinstance(value, dict | list):
            yield from places(value)


@pytest.mark.parametrize("name", ["agent", "adacb", "greedy", "linucb", "squarecb-ug", "ucb-n"])
def test_no_array_of_another_shape_or_type_is_let_through(name, tmp_path):
    state = saved_state(name, tmp_path)
    arrays = [
        place for place in places(state) if isinstance(place[2], dict) and "dtype" in place[2]
    ]
    assert arrays
    for node, key, array in arrays[:14]:
        shape, other = array["shape"], "int64" if array["dtype"] == "float64" else "float64"
        for fault in (
            {"dtype": other},
            {"shape": [*shape, 1]},
            {"shape": [0, *shape[1:]], "data": ""},
        ):
            node[key] = array | fault
            with pytest.raises(InputError, match="is damaged"):
                gb.load_policy(rewritten(tmp_path / "saved", state))
        node[key] = array
    assert gb.load_policy(rewritten(tmp_path / "saved", state))


@pytest.mark.parametrize(
    "fault",
    [{"size": 5}, {"context_shape": [3]}, {"kind": "Popen"}, {"kind": "Epochs"}, {"rng": 1}],
)
def test_fields_that_disagree_are_refused(fault, tmp_path):
    state = saved_state("squarecb", tmp_path)
    with pytest.raises(InputError, match="is damaged"):
        gb.load_policy(rewritten(tmp_path / "saved", state | fault))


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_an_array_that_is_not_finite_is_refused(number, tmp_path):
    state = saved_state("ftrl", tmp_path)
    state["losses"]["data"] = base64.b64encode(np.full(K, number).tobytes()).decode()
    with pytest.raises(InputError, match="losses: it holds a number that is not finite"):
        gb.load_policy(rewritten(tmp_path / "saved", state))


def test_a_field_that_is_lacking_is_named(tmp_path):
    state = saved_state("squarecb", tmp_path)
    del state["seeded"]
    with pytest.raises(InputError, match="SquareCB lacks seeded"):
        gb.load_policy(rewritten(tmp_path / "saved", state))
