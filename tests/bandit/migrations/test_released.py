"""What each release stored opens with all that it had learnt, and goes on."""

import json
import pickle
import shutil
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import graphbandit as gb
from graphbandit.migrations.seeds import had_seed
from graphopt import InputError, InputWarning

FOLDER = Path(__file__).parent
ARCHIVES = {path.stem: zipfile.ZipFile(path) for path in sorted(FOLDER.glob("*.zip"))}
EXPECTED = {release: json.loads(archive.read("expected")) for release, archive in ARCHIVES.items()}


def stored(prefix, endings=(".pickle", ".json")):
    return [
        (release, name)
        for release, archive in ARCHIVES.items()
        for name in archive.namelist()
        if name.startswith(prefix) and name.endswith(endings)
    ]


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The module that wrote the files, and holds the user's classes that they name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(FOLDER), *sys.path])
    return import_module("released")


def load(release, name):
    return gb.load_policy(ARCHIVES[release].extract(name), trust_pickle=True)


def saved_again(value):
    gb.save_policy(value, "again.json")
    return gb.load_policy("again.json", trust_pickle=True)


def estimates(agent, visitors):
    return np.array([list(agent.estimates(visitor).values()) for visitor in visitors])


def plain_fit(policy):
    """Predict for two contexts from the data that IDS holds, with the released oracle's penalty."""
    model = policy._oracle
    if not hasattr(model, "_fits"):
        return [policy.estimates(context) for context in np.eye(2)]
    grams = model._fits._data.mT @ model._fits._data  # Of the features, the tide and the reward.
    penalty = (1.0 if model.joint else 2.0) * np.eye(len(grams[0]) - 2)
    weights = np.linalg.solve(grams[:, :-2, :-2] + penalty, grams[:, :-2, -1:])
    return [(model.rows(x, slice(None), 0)[:, :-1] @ weights).ravel() for x in np.eye(2)]


def test_both_releases_are_here():
    assert len(stored("policy-")) == 23 + 2 * 34


@pytest.mark.parametrize(("release", "name"), stored("oracle-"))
def test_an_oracle_predicts_and_learns_as_it_did(release, name, released):
    oracle, expected = load(release, name), EXPECTED[release][Path(name).stem]
    for each in (saved_again(oracle), oracle):
        np.testing.assert_allclose(released.teach(each, seed=1), expected, atol=1e-9)


@pytest.mark.parametrize(("release", "name"), stored("policy-"))
def test_a_policy_goes_on_with_its_pending_decision(release, name, released):
    policy, case = load(release, name), Path(name).stem
    pending, expected, runs = load(release, f"{case}.pending"), EXPECTED[release], []
    if f"fit-{case}" in expected:  # The same data, under the prior that IDS now has.
        np.testing.assert_allclose(plain_fit(policy), expected[f"fit-{case}"], atol=1e-9)
    for each in (saved_again(policy), policy):
        each.learn(pending, {pending.action: 1.0})
        runs.append(released.play(each, 30, seed=1))
    assert runs[0] == runs[1]
    if "ids-" not in case:
        # SquareCB.G's distribution is known only to its solver's tolerance.
        tolerance = 1e-2 if case.endswith(("squarecb-g", "squarecb-ug")) else 1e-8
        np.testing.assert_allclose(runs[0], expected[case], atol=tolerance, rtol=0)


@pytest.mark.parametrize(("release", "name"), stored("policy-squarecb-ridge", ".both"))
def test_a_policy_and_its_decision_may_share_a_pickle(release, name, released):
    policy, pending = load(release, name)
    policy.learn(pending, {pending.action: 1.0})
    played = released.play(policy, 30, seed=1)
    np.testing.assert_allclose(played, EXPECTED[release][Path(name).stem], atol=1e-8)


@pytest.mark.parametrize(("release", "name"), stored("agent-"))
def test_an_agent_keeps_what_it_learnt_and_what_it_waited_for(release, name, released):
    agent, case = load(release, name), Path(name).stem
    expected, is_ids = EXPECTED[release][case], "ids" in case
    if expected["fit"] is not None:
        fit = estimates(agent, released.VISITORS)
        errors = np.abs(fit - expected["fit"])
        assert errors.mean() < (1e-9 if not is_ids else 0.05 if "270" in case else 0.25)
    runs = []
    for each, pending in [
        (saved_again(agent), expected["id"]),
        (pickle.loads(pickle.dumps(agent)), expected["id"]),
        (agent, load(release, f"{case}.pending")),
    ]:
        each.learn(pending, expected["level"] + 1)
        runs.append(released.serve(each, 10, seed=1, level=expected["level"]))
    assert runs[0] == runs[1] == runs[2]
    if not is_ids:
        assert [action for action, _ in runs[0]] == [action for action, _ in expected["played"]]
        assert [p for _, p in runs[0]] == pytest.approx([p for _, p in expected["played"]])


@pytest.mark.parametrize("name", ["unseeded.json", "unseeded.pickle"])
def test_an_agent_that_had_no_seed_draws_afresh(name, released):
    assert len({load("2356402", name).decide().action for _ in range(20)}) > 1


def test_a_generator_tells_whether_it_had_a_seed():
    def told(entropy):
        return had_seed(np.random.PCG64(entropy).state["state"]["inc"])

    seeds = [*range(20), 4096, 20240101, 2**32, 2**64 - 1]
    assert all(told(seed) and told([seed, 1]) for seed in seeds)
    assert not any(map(told, np.random.default_rng(0).integers(2**32, size=(500, 4))))


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_save_and_its_log_are_replayed_and_evaluated(elsewhere, released, monkeypatch):
    expected, folder = EXPECTED["2356402"]["log"], Path("shop").absolute()
    ARCHIVES["2356402"].extractall(folder, ["logging.json", "decisions.jsonl"])
    monkeypatch.chdir(folder.parent if elsewhere else folder)
    agent = gb.load_policy(folder / "logging.json")
    with pytest.warns(InputWarning, match="cut short"):
        assert list(agent.replay()) == expected["replayed"]
    np.testing.assert_allclose(estimates(agent, released.VISITORS), expected["fit"], atol=1e-9)
    with pytest.warns(InputWarning, match="cut short"):
        result = gb.evaluate(folder / "decisions.jsonl", "tea")
    assert result.value == pytest.approx(expected["value"])
    agent.learn(expected["id"], 1.0)
    assert agent.estimates(released.VISITORS[1])["cake"] > expected["fit"][1][1]


def test_another_agents_log_in_the_working_folder_is_passed_over(released):
    ARCHIVES["2356402"].extractall("shop", ["logging.json", "decisions.jsonl"])
    gb.Agent(["quay"], log="decisions.jsonl").decide()
    assert gb.load_policy("shop/logging.json").log == Path("shop/decisions.jsonl")


def test_a_pickled_agent_finds_its_log_from_another_folder(released, monkeypatch):
    Path("shop").mkdir()
    agent = gb.Agent(["quay", "hill"], log="shop/decisions.jsonl")
    agent.decide()
    state = agent.__getstate__() | {"log": Path("decisions.jsonl")}  # As 2356402 pickled it.
    monkeypatch.setattr(gb.Agent, "__getstate__", lambda _: state)
    Path("shop/agent.pickle").write_bytes(pickle.dumps(agent))
    agent.decide()
    assert gb.load_policy("shop/agent.pickle", trust_pickle=True).replay().decisions == 1


def test_a_pickle_may_hold_what_a_replay_returned(released):
    counts = b"cgraphbandit.serving.replaying\nReplayed\n(K\x03K\x02K\x01tR"
    policy = pickle.dumps(gb.Uniform(2), 2)[:-1]
    Path("both.pickle").write_bytes(policy + counts + b"\x86.")  # A pair of the two.
    assert gb.load_policy("both.pickle", trust_pickle=True)[1].rewards == 2


def test_a_save_whose_log_is_nowhere_does_not_replay_nothing(released):
    with pytest.raises(InputError, match="the log lacks"):
        load("2356402", "logging.json").replay()


@pytest.mark.parametrize("piece", ["decisions.jsonl.1", "decisions-may.jsonl"])
def test_a_rotated_log_is_found_from_another_folder(piece, released):
    ARCHIVES["2356402"].extractall("shop", ["logging.json", "decisions.jsonl"])
    shutil.move("shop/decisions.jsonl", f"shop/{piece}")
    with pytest.warns(InputWarning, match="cut short"):
        replayed = gb.load_policy("shop/logging.json").replay()
    assert list(replayed) == EXPECTED["2356402"]["log"]["replayed"]


def test_a_rotated_log_is_found_with_no_save(released):
    shutil.move(ARCHIVES["2356402"].extract("decisions.jsonl"), "decisions.jsonl.1")
    start = json.loads(Path("decisions.jsonl.1").read_text().partition("\n")[0])
    agent = gb.Agent(start["actions"], start["features"], log="decisions.jsonl")
    with pytest.warns(InputWarning, match="cut short"):
        assert agent.replay().decisions > EXPECTED["2356402"]["log"]["replayed"][0]


@pytest.mark.parametrize("name", ["policy-greedy.pickle", "policy-own.json"])
def test_a_pickle_needs_trust(name, released):
    with pytest.raises(InputError, match="trust_pickle=True"):
        gb.load_policy(ARCHIVES["2356402"].extract(name))
