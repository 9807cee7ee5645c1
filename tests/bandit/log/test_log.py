"""The log: feedback after a restart, damage, and replay from it or from a table."""

import csv
import json
import os
import shutil
import stat
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import graphbandit as gb
from graphbandit.serving import learner
from graphopt import InputError, InputWarning, read_table

ACTIONS = ["quay", "hill"]
FEATURES = {"age": float, "device": ["phone", "desk"]}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shop(policy="squarecb", log="log.jsonl", actions=ACTIONS):
    return gb.Agent(actions, FEATURES, policy=policy, seed=0, log=log)


def serve(agent, rounds):
    for t in range(rounds):
        choice = agent.decide({"age": 20 + t % 9, "device": ["phone", "desk", None][t % 3]})
        if t % 4:
            agent.learn(choice, float((choice.action == "hill") == (t % 9 > 3)))
    return agent


def outlook(agent):
    """The next round's distribution, which shows both the fit and the schedule."""
    agent.log = "outlook.jsonl"
    agent.decide({"age": 27, "device": "desk"})
    return json.loads(Path("outlook.jsonl").read_text().splitlines()[-1])["chances"]


@pytest.mark.parametrize(
    "policy",
    ["squarecb", "ftrl", lambda oracle: gb.AdaCBG(oracle, 100, preset="practical", seed=0)],
)
def test_a_replay_rebuilds_the_policy_with_its_schedule(policy):
    agent = serve(shop(policy), 20)
    agent.add_actions(["pier", 7], graph=np.tri(4))
    agent.remove_actions(["quay"])
    serve(agent, 20)
    rebuilt = shop(policy, log=None)
    assert rebuilt.replay("log.jsonl") == (40, 30, 0)
    assert rebuilt.replay("log.jsonl") == (0, 0, 0)
    assert rebuilt.actions == ("hill", "pier", 7)
    assert outlook(rebuilt) == outlook(agent)


def test_the_log_has_rewards_as_given_and_the_policys_restarts():
    rng, agent = np.random.default_rng(0), shop("ids")
    for t in range(700):
        choice = agent.decide()
        rate = 0.9 if (choice.action == "quay") == (t < 400) else 0.1
        agent.learn(choice, 1e6 if t == 699 else float(rng.random() < rate))
    feedback = list(map(json.loads, Path("log.jsonl").read_text().splitlines()))[2::2]
    restarts = [t for t, record in enumerate(feedback) if record.get("restart")]
    assert 400 < restarts[0] < 450
    assert len(restarts) == agent._learner.policy.restarts
    assert feedback[-1]["rewards"] == {choice.action: 1e6}
    (rebuilt := shop("ids")).replay()
    assert rebuilt.estimates() == agent.estimates()


def test_a_replay_restores_the_decisions_that_still_wait():
    settings = {"graph": np.tri(4), "min_probability": 0.1, "seed": 0, "log": "log.jsonl"}
    gb.save_policy(agent := gb.Agent(range(4), FEATURES, **settings), "saved")
    waiting = [agent.decide({"age": t}, available=[t % 3, 3]) for t in range(30)]
    for choice in waiting[::3]:
        agent.learn(choice, choice.action / 4)
    (restarted := gb.load_policy("saved")).replay()
    for each in (agent, restarted):
        each.log = None
        each.learn(waiting[1].id, 1.0)
    ours, theirs = ([each.decide({"age": 9}) for _ in range(20)] for each in (agent, restarted))
    assert [(c.action, c.probability) for c in ours] == [(c.action, c.probability) for c in theirs]


def test_a_restart_takes_in_only_what_came_after_the_save():
    gb.save_policy(agent := serve(shop(), 12), "saved")
    serve(agent, 8)
    restarted = gb.load_policy("saved")
    assert restarted.replay() == (8, 6, 0)
    assert outlook(restarted) == outlook(agent)


@pytest.mark.parametrize("moved", [False, True])
def test_feedback_finds_its_decision_in_the_log(moved, monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    first = serve(shop("greedy"), 0)
    choices = [first.decide({"age": age}) for age in range(9)]
    if moved:  # Every offset is now too large.
        lines = Path("log.jsonl").read_text().splitlines(keepends=True)
        Path("log.jsonl").write_text("".join([lines[0], *lines[5:]]))
    first.log, second = None, shop("greedy")
    for choice, rewards in ((choices[4], {"quay": 1, "hill": 0}), (choices[6], {"quay": -3})):
        first.learn(choice, rewards)
        second.learn(choice.id, rewards)
    rebuilt = shop("greedy", log=None)
    assert rebuilt.replay("log.jsonl").rewards == 3
    fits = [each.estimates({"age": 5}) for each in (first, second, rebuilt)]
    assert fits[0] == fits[1] == fits[2] != {"quay": 0, "hill": 0}


def lessons(agent):
    return agent._learner.policy._oracle._ridge._fits._counts.tolist()


@pytest.mark.parametrize("by_id", [False, True])
def test_a_retry_is_learnt_once_however_late(by_id, monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    agent = shop("greedy")
    for _ in range(2):  # The second time, the file has been emptied and has grown past its size.
        before, choices = lessons(agent), [agent.decide() for _ in range(150)]
        keys = [np.str_(choice.id) if by_id else choice for choice in choices[::-7]]
        for rewards in ({"quay": 1}, {"quay": 1, "hill": 0}, {"hill": 0}):
            for key in keys:
                agent.learn(key, rewards)
        with pytest.raises(InputError, match="already has the reward 1"):
            agent.learn(keys[0], {"quay": 0})
        assert lessons(agent) == [count + len(keys) for count in before]
        os.truncate("log.jsonl", 0)
        for _ in range(300):
            agent.decide()


def test_a_retry_that_came_before_the_replay_is_learnt_once(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    gb.save_policy(agent := shop("greedy"), "saved")
    agent.learn(choice := agent.decide(), {"quay": 1})
    restarted = gb.load_policy("saved")
    restarted.learn(choice.id, {"quay": 1})
    assert lessons(restarted) == [1, 0]
    for _ in range(3):
        restarted.decide()
    assert (restarted.replay(), lessons(restarted)) == ((1, 0, 0), [1, 0])


def test_a_decision_whose_reward_came_before_the_replay_awaits_nothing():
    choice, restarted = shop("ids").decide(), shop("ids")
    restarted.learn(choice.id, 1.0)
    assert restarted.replay() == (1, 0, 0)
    assert restarted._learner.policy._pending.plans is None


def test_of_two_workers_rewards_for_one_decision_the_first_stands(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    one, two, rebuilt = shop("greedy"), shop("greedy"), shop("greedy")
    one.learn(choice := one.decide(), 1.0)
    two.learn(choice.id, 5.0)
    one.decide(), one.decide()
    assert rebuilt.replay() == (3, 1, 0)
    with pytest.raises(InputError, match="already has the reward 1 "):
        rebuilt.learn(choice.id, 5.0)


def test_a_reward_without_its_decision_is_learnt_once_that_has_been_replayed():
    (agent := shop()).learn(agent.decide(), 1.0)
    start, decision, feedback = Path("log.jsonl").read_text().splitlines(keepends=True)
    Path("early.jsonl").write_text(start + decision)
    Path("late.jsonl").write_text(start.replace('"time":', '"time":1') + feedback)
    rebuilt = shop(log=None)
    found = [rebuilt.replay(f"{name}.jsonl") for name in ("late", "early", "late")]
    assert found == [(0, 0, 1), (1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize("policy", ["uniform", "squarecb", "greedy"])
def test_a_restart_does_not_make_the_same_draws_again(policy):
    settings = {"policy": policy, "min_probability": 0.2, "seed": 0}
    gb.save_policy(gb.Agent(ACTIONS, log="log.jsonl", **settings), "saved")
    steady = gb.Agent(ACTIONS, **settings)
    for _ in range(12):
        (restarted := gb.load_policy("saved")).replay()
        ours, theirs = restarted.decide(), steady.decide()
        assert ours.action == theirs.action
        restarted.learn(ours, {"quay": 1})
        steady.learn(theirs, {"quay": 1})


def test_a_piece_that_was_rotated_away_is_missed_and_can_be_replayed_later():
    gb.save_policy(agent := serve(shop(), 4), "saved")
    late = serve(agent, 4).decide()
    os.rename("log.jsonl", "old.jsonl")
    restarted = gb.load_policy("saved")
    with pytest.raises(InputError, match="lacks the piece"):
        restarted.replay()
    serve(agent, 4).learn(late, 1.0)
    with pytest.raises(InputError, match="lacks events from before line 2"):
        shop().replay()
    assert restarted.replay(restarted.log) == (4, 4, 0)
    assert restarted.replay() == (0, 0, 0)
    gb.save_policy(restarted, "saved")
    restarted = gb.load_policy("saved")
    assert (restarted.replay("old.jsonl"), restarted.replay()) == ((5, 3, 0), (0, 0, 0))
    assert lessons(restarted) == lessons(agent)
    Path("both").write_text(Path("log.jsonl").read_text() + Path("old.jsonl").read_text())
    assert gb.evaluate("both", "quay", unanswered="skip").rounds == 10
    with pytest.raises(InputError, match=r"line 12: .* oldest first"):
        shop(log=None).replay("both")


@pytest.mark.parametrize("joint", [b"", b"\r\n", b"\xef\xbb\xbf"])
def test_a_log_that_was_cut_can_be_joined_to_the_next(joint):
    old, new = (serve(shop(log=name), 4).log.read_bytes() for name in "ab")
    Path("log.jsonl").write_bytes(b"\xef\xbb\xbf" + old[:-1] + joint + new.replace(b"\n", b"\r\n"))
    assert shop(log=None).replay("log.jsonl") == (8, 6, 0)
    Path("log.jsonl").write_bytes(old[:-30] + joint + new)
    with pytest.warns(InputWarning, match="line 8 was cut short"):
        assert shop(log=None).replay("log.jsonl") == (8, 5, 0)


def test_a_log_may_be_emptied_in_the_middle_of_a_call():
    def predict(contexts):
        while emptying:
            os.truncate(emptying.pop(), 0)
        return np.zeros((len(contexts), 2))

    emptying = []
    agent = serve(shop(gb.SquareCB(gb.Predictor(predict, 2), seed=0)), 4)
    emptying.append("log.jsonl")
    serve(agent, 4).learn(agent.decide({"age": 30, "device": "desk"}), 2.0)
    assert shop(log=None).replay("log.jsonl") == (5, 4, 0)
    assert gb.evaluate("log.jsonl", shop("uniform", None), unanswered="skip").rounds == 4


def test_a_line_that_another_writer_has_begun_is_not_marked_as_cut():
    fcntl, agent = pytest.importorskip("fcntl"), serve(shop(), 1)
    line = shop(log="other").log.read_bytes()
    with open("log.jsonl", "ab", buffering=0) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(line[:20])
        (thread := threading.Thread(target=agent.decide)).start()
        thread.join(0.05)
        file.write(line[20:])
    thread.join()
    types = [json.loads(line)["type"] for line in Path("log.jsonl").read_text().splitlines()]
    assert types == ["start", "decision"] * 2


def test_a_policy_that_weights_rewards_refuses_a_log_with_no_chances():
    serve(shop("thompson"), 2)
    with pytest.raises(InputError, match=r"line 4: .* needs chances"):
        shop("ftrl", log=None).replay("log.jsonl")


def test_an_id_from_before_a_crash_never_names_another_decision():
    gb.save_policy(agent := shop(log=None), "saved")
    lost, restarted = agent.decide(), gb.load_policy("saved")
    restarted.decide()
    with pytest.raises(InputError, match="unknown id"):
        restarted.learn(lost.id, 1.0)


@pytest.mark.parametrize("lost", [2, 30])
def test_a_cut_last_line_is_reported_and_loses_nothing_else(lost):
    serve(shop(), 4)
    Path("log.jsonl").write_bytes(kept := Path("log.jsonl").read_bytes()[:-lost])
    with pytest.warns(InputWarning, match="line 8 was cut short"):
        assert shop(log=None).replay("log.jsonl") == (4, 2, 0)
    serve(shop(), 4)
    assert Path("log.jsonl").read_bytes().startswith(kept)
    with pytest.warns(InputWarning, match="line 8 was cut short"):
        assert (again := shop(log=None)).replay("log.jsonl") == (8, 5, 0)
    assert again.replay("log.jsonl") == (0, 0, 0)  # And it is not reported again.


def test_a_record_that_met_a_full_disk_goes_out_once_there_is_room(monkeypatch):
    agent, write, room = shop(), os.write, [20]
    choice = agent.decide()

    def scarce(file, data):
        if not room:
            raise OSError(28, "No space left on device")
        return write(file, data[: room.pop()])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", scarce)
        for call in (lambda: agent.learn(choice, 1.0), agent.decide):
            with pytest.raises(OSError, match="No space"):
                call()
    agent.learn(choice, 1.0)
    with pytest.warns(InputWarning, match="cut short"):
        assert (rebuilt := shop(log=None)).replay("log.jsonl") == (1, 1, 0)
    assert outlook(rebuilt) == outlook(agent)


def test_agents_share_a_log_and_it_may_be_rotated():
    first, second = shop(), shop()
    choice = first.decide()
    second.learn(choice.id, 1.0)
    late = second.decide()
    os.rename("log.jsonl", "old.jsonl")
    second.learn(late, 1.0)
    serve(first, 2)
    assert shop(log=None).replay("log.jsonl") == (2, 2, 0)
    Path("both.jsonl").write_text(Path("old.jsonl").read_text() + Path("log.jsonl").read_text())
    assert shop(log=None).replay("both.jsonl") == (4, 3, 0)


def test_an_old_log_does_not_undo_the_agents_own_changes():
    old = shop("uniform")
    old.learn(old.decide(), {"quay": 1, "hill": 1})
    old.add_actions(["mole"])
    agent = shop(log=None)
    agent.add_actions(["pier"])
    agent.remove_actions(["hill"])
    assert (agent.replay("log.jsonl"), agent.actions) == ((1, 1, 1), ("quay", "pier"))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["quay", "hill"], ("quay", "mole")),
        (["quay", "hill", "pier"], ("quay", "pier", "mole")),
        (["hill"], ("mole",)),
    ],
)
def test_a_restart_with_no_save_makes_the_changes_of_actions_again(given, expected):
    first = serve(shop("uniform"), 8)
    first.add_actions(["mole"])
    first.remove_actions(["hill"])
    serve(first, 8)
    for _ in range(2):
        (agent := shop(actions=given)).replay()
        assert agent.actions == expected


def test_an_action_given_at_a_restart_is_added_by_a_replay():
    serve(shop(), 2)
    serve(shop(actions=[*ACTIONS, "pier"]), 2)
    (agent := shop(log=None)).replay("log.jsonl")
    assert agent.actions == ("quay", "hill", "pier")


@pytest.mark.parametrize(
    ("cause", "old", "new"),
    [
        ("line 7: the log is damaged", '"n":6,', '"n":6'),
        ("line 4: the log is damaged .*rewards", '"rewards":{', '"rewards":{"hill":"x",'),
        ("version 2, .* upgrade", '"version":1', '"version":2'),
        ("version 2, .* upgrade", '"version":1,"session"', '"version":2,"writer"'),
        ("not an agent's log", '"start"', '"other"'),
        ("line 4: unknown action 'mole'", '"rewards":{', '"rewards":{"mole":1,'),
        ("line 3: unknown category 'tv'", '"device":"desk"', '"device":"tv"'),
        ("line 2: unknown feature 'size'", '{"age":2', '{"size":2'),
    ],
)
def test_a_bad_log_is_refused_whole(cause, old, new):
    serve(shop(), 8)
    Path("log.jsonl").write_text(Path("log.jsonl").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        (agent := shop(log=None)).replay("log.jsonl")
    assert outlook(agent) == {"quay": 0.5, "hill": 0.5}
    assert agent._learner.policy._round == 1


@pytest.mark.parametrize(
    "text", ["action,reward\n", "\nnotes", '{\n"a": 1}', '{"type":"start","version":2}\n']
)
def test_nothing_is_appended_to_another_kind_of_file(text):
    Path("log.jsonl").write_text(text)
    with pytest.raises(InputError, match=r"not an agent's log|damaged|version 2"):
        shop()
    assert Path("log.jsonl").read_text() == text


@pytest.mark.parametrize("pattern", ["log.jsonl.{}", "log.{}.jsonl", "log-2031-0{}.jsonl"])
@pytest.mark.parametrize(
    "rotate", [os.rename, lambda *names: (shutil.copy(*names), os.truncate(names[0], 0))]
)
def test_a_replay_follows_the_log_through_rotations(pattern, rotate):
    serve(shop(log="log-eu.jsonl"), 4)  # It is another agent's, though its name is alike.
    gb.save_policy(agent := serve(shop(), 4), "log.json")
    late = agent.decide({"age": 50})
    for number in (3, 2, 1):
        serve(agent, 4)
        rotate("log.jsonl", pattern.format(number))
    shutil.copy(pattern.format(2), "log.copy")
    serve(agent, 4).learn(late.id, 1.0)
    restarted, rebuilt = gb.load_policy("log.json"), shop()
    assert (restarted.replay(), rebuilt.replay()) == ((17, 13, 0), (21, 16, 0))
    assert outlook(restarted) == outlook(rebuilt) == outlook(agent)


def test_a_piece_that_is_missing_from_the_middle_is_noticed():
    gb.save_policy(agent := shop(), "saved")
    for name in ("log.2", "gone", "log.1"):
        serve(agent, 4)
        os.rename("log.jsonl", name)
    restarted = gb.load_policy("saved")
    with pytest.raises(InputError, match=r"lacks events from before line 2 of .*log\.1"):
        restarted.replay()
    os.rename("gone", "log.gone")
    assert restarted.replay() == (12, 9, 0)


@pytest.mark.parametrize("saved", [False, True])
def test_a_missing_piece_is_noticed_though_each_has_a_process_of_its_own(saved):
    gb.save_policy(shop(), "saved")
    for name in ("log.jsonl.2", "log.jsonl.1"):
        serve(shop(), 4)
        os.rename("log.jsonl", name)
    serve(shop(), 4)
    os.rename("log.jsonl.1", "gone")
    restarted = gb.load_policy("saved") if saved else shop()
    with pytest.raises(InputError, match="lacks events from before line 1"):
        restarted.replay()
    assert (restarted.replay("gone"), restarted.replay()) == ((4, 3, 0), (8, 6, 0))


def test_only_an_agent_that_wrote_the_oldest_piece_may_do_without_it():
    agent = serve(shop(), 4)
    os.rename("log.jsonl", "log.jsonl.1")
    serve(shop(), 4)
    os.remove("log.jsonl.1")
    assert agent.replay() == (4, 3, 0)
    with pytest.raises(InputError, match="lacks events from before line 1"):
        (restarted := shop()).replay()
    assert (restarted.replay(restarted.log), restarted.replay()) == ((4, 3, 0), (0, 0, 0))


def test_pieces_may_be_joined_into_the_log():
    agent = serve(shop(), 4)
    os.rename("log.jsonl", "log.jsonl.1")
    gb.save_policy(agent, "saved")
    serve(agent, 4)
    Path("log.jsonl").write_text(Path("log.jsonl.1").read_text() + Path("log.jsonl").read_text())
    os.rename("log.jsonl", "log.jsonl.1")
    serve(agent, 4)
    assert gb.load_policy("saved").replay() == (8, 6, 0)


def test_a_log_that_was_given_another_name_can_be_rotated():
    serve(shop(log="first.jsonl"), 4)
    os.rename("first.jsonl", "log.jsonl")
    gb.save_policy(agent := shop(), "saved")
    serve(agent, 4)
    os.rename("log.jsonl", "log.jsonl.1")
    assert gb.load_policy("saved").replay() == (8, 6, 0)


def test_pieces_from_before_the_save_may_be_deleted():
    other, agent = serve(shop(), 4), serve(shop(), 4)
    os.remove("log.jsonl")
    gb.save_policy(agent, "saved")
    serve(agent, 4), serve(other, 4)
    assert gb.load_policy("saved").replay() == (8, 6, 0)


def test_a_late_reward_is_learnt_once_though_its_decision_is_in_another_piece(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    first, second = (agent := shop("greedy")).decide(), agent.decide()
    agent.learn(first, {"quay": 1})
    os.rename("log.jsonl", "log.jsonl.1")
    gb.save_policy(agent, "saved")
    for _ in range(2):
        for choice in (first, second):
            agent.learn(choice.id, {"quay": 1, "hill": 0})
            agent.decide(), agent.decide()
    assert lessons(agent) == [2, 2]
    os.remove("log.jsonl.1")
    with pytest.raises(InputError, match="may already have"):
        agent.learn(first, {"quay": 1})
    (restarted := gb.load_policy("saved")).replay()
    assert lessons(restarted) == [2, 2]


def test_a_replay_reads_on_from_where_it_stopped(monkeypatch):
    monkeypatch.setattr(learner, "REMEMBERED", 2)
    writer, reader = shop(), shop()
    late = writer.decide()
    serve(writer, 40)
    assert reader.replay() == (41, 30, 0)
    gb.save_policy(reader, "saved")
    text = Path("log.jsonl").read_text()
    Path("log.jsonl").write_text(text.replace('"n":9,', '"n":9!'))  # It would be refused if read.
    writer.learn(late, 1.0)
    assert (reader.replay(), gb.load_policy("saved").replay()) == ((0, 1, 0), (0, 1, 0))


def test_a_log_that_was_edited_is_read_from_its_start():
    writer, reader = serve(shop(), 8), shop()
    reader.replay()
    serve(writer, 8)
    lines = Path("log.jsonl").read_text().splitlines(keepends=True)
    Path("log.jsonl").write_text("".join(lines[:2] + lines[6:]))
    assert reader.replay() == (8, 6, 0)


def test_an_edit_is_noticed_though_a_line_ends_where_the_replay_stopped():
    writer, reader = serve(shop(), 8), shop()
    reader.replay()
    read = Path("log.jsonl").read_bytes()
    serve(writer, 8)
    first, rest = Path("log.jsonl").read_bytes().removeprefix(read).split(b"\n", 1)
    head = read.splitlines(keepends=True)[0] + first
    Path("log.jsonl").write_bytes(head.ljust(len(read) - 1) + b"\n" + rest)
    assert reader.replay() == (8, 6, 0)


def test_a_save_is_not_given_another_agents_log_of_the_same_name():
    os.mkdir("other")
    gb.save_policy(agent := shop(), "saved")
    serve(agent, 8), serve(shop(log="other/log.jsonl"), 4)
    assert gb.load_policy(shutil.copy("saved", "other")).replay() == (8, 6, 0)


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("how", ["elsewhere", "moved", "copied"])
def test_a_restart_finds_the_log_from_any_folder(how, rotated):
    os.mkdir("shop")
    gb.save_policy(agent := shop(log="shop/log.jsonl"), "shop/saved")
    serve(agent, 8)
    if rotated:
        os.rename("shop/log.jsonl", "shop/log.jsonl.1")
    if how != "elsewhere":
        (shutil.move if how == "moved" else shutil.copytree)("shop", "branch")
    folder = Path("shop" if how == "elsewhere" else "branch").absolute()
    os.chdir(folder)
    restarted = gb.load_policy("saved")
    assert (restarted.replay(), restarted.log) == ((8, 6, 0), folder / "log.jsonl")


@pytest.mark.parametrize("restarts", [False, True])
def test_another_workers_changes_wipe_nothing_and_the_last_word_stands(restarts):
    one, two = shop("greedy"), shop("greedy")
    for change in ("remove_actions", "add_actions"):
        for worker in (one, two):
            getattr(worker, change)(["hill"])
    one.learn(one.decide(), {"hill": 1})
    one.add_actions(["pier"])
    two.add_actions(["pier", "mole"])
    one.remove_actions(["pier"])
    if restarts:
        gb.save_policy(one, "saved")
        one = gb.load_policy("saved")
    one.replay(), two.replay()
    assert one.actions == two.actions == ("quay", "hill", "mole")
    assert lessons(one) == lessons(two) == [0, 1, 0]


def test_a_live_worker_keeps_what_it_learnt_of_an_action_that_another_brings_back():
    one, two = shop("greedy"), shop("greedy")
    one.learn(one.decide(), {"hill": 1})
    two.remove_actions(["hill"])
    two.add_actions(["hill"])
    one.replay()
    assert lessons(one) == [0, 1]


def test_a_record_that_met_a_full_disk_follows_the_log_to_another_file(monkeypatch):
    agent, write = shop(), os.write
    choice, full = agent.decide(), os.stat("log.jsonl").st_ino

    def scarce(file, data):
        if os.fstat(file).st_ino == full:
            raise OSError(28, "No space left on device")
        return write(file, data)

    monkeypatch.setattr(os, "write", scarce)
    with pytest.raises(OSError, match="No space"):
        agent.learn(choice, 1.0)
    agent.log = "new.jsonl"
    agent.learn(choice, 1.0)
    assert shop(log=None).replay("new.jsonl") == (0, 1, 0)


def test_a_busy_log_reaches_the_disk_within_a_second_and_at_each_save(monkeypatch):
    now, flushed = [0.0], []
    monkeypatch.setattr("graphbandit.log.writer.time.monotonic", lambda: now[0])
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file).st_ino, now[0])))
    agent, inode = shop(), os.stat("log.jsonl").st_ino
    assert flushed == [(os.stat(".").st_ino, 0.0)]
    for tick in range(100):
        now[0] = tick / 10
        agent.decide()
    times = [time for file, time in flushed if file == inode]
    assert len(times) < 30
    assert np.diff([0, *times, 10]).max() <= 1
    flushed.clear()
    gb.save_policy(agent, "saved")
    assert flushed[0][0] == inode


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
def test_other_users_cannot_read_the_visitors_features():
    Path("made.jsonl").touch()
    os.chmod("made.jsonl", 0o644)
    gb.save_policy(shop(), "saved")
    shop(log="made.jsonl")
    modes = [stat.S_IMODE(os.stat(name).st_mode) for name in ("log.jsonl", "saved", "made.jsonl")]
    assert modes == [0o600, 0o600, 0o640]


TABLE = """order;device;shown;age;sold
1;phone;quay;31,5;1
2;;hill;44;0
3;desk;hill;;1
4;desk;quay;52;
"""
ROWS = {
    "order": [1, 2, 3, 4],
    "device": ["phone", None, "desk", "desk"],
    "shown": ["quay", "hill", "hill", "quay"],
    "age": [31.5, 44.0, None, 52.0],
    "sold": [1, 0, 1, None],
}


@pytest.mark.parametrize(
    "source",
    [
        lambda: "sales.csv",
        lambda: read_table("sales.csv"),
        lambda: pd.DataFrame(ROWS),
        lambda: pd.DataFrame(ROWS).convert_dtypes(),
        lambda: pl.DataFrame(ROWS),
        lambda: iter(pl.DataFrame(ROWS).to_dicts()),
        lambda: csv.DictReader(TABLE.replace(",", ".").splitlines(), delimiter=";"),
    ],
)
def test_a_table_teaches_what_its_rounds_would_have(source):
    Path("sales.csv").write_text(TABLE)
    live, agent = shop(log=None), shop(log=None)
    for _, device, shown, age, sold in zip(*ROWS.values(), strict=True):
        choice = live.decide({"age": age, "device": device}, available=[shown])
        if sold is not None:
            live.learn(choice, sold)
    assert agent.replay(source(), action="shown", reward="sold") == (4, 3, 0)
    assert outlook(agent) == outlook(live) != {"quay": 0.5, "hill": 0.5}


def test_a_last_row_is_a_round_whatever_it_sums_to():
    Path("t.csv").write_text("action,reward\n1,1\n2,2\n4,4\n7,7\n")
    assert gb.Agent([1, 2, 4, 7], policy="uniform").replay("t.csv") == (4, 4, 0)
    Path("t.csv").write_text("action,reward\n1,1\n2,2\nTotal,3\n")
    with pytest.raises(InputError, match="line 4: unknown action 'Total'"):
        gb.Agent([1, 2], policy="uniform").replay("t.csv")


def test_cells_are_matched_to_names_that_are_not_text():
    Path("t.csv").write_text("action,reward,size,new,land\n7,1,2.0,TRUE,NA\n8.0,0,NA,false,\n")
    features = {"size": [1, 2], "new": [False, True], "land": ["NA", "EU"]}
    agent = gb.Agent([7, 8], features, policy="greedy")
    agent.replay("t.csv")
    values = [
        {"size": 2},
        {"new": True},
        {"land": "NA"},
        {"size": 1},
        {"new": False},
        {"land": "EU"},
    ]
    raised = [agent.estimates(each)[7] > agent.estimates()[7] + 0.01 for each in values]
    assert raised == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("cause", "old", "new"),
    [
        ("line 4: unknown action 'hil'", "desk;hill", "desk;hil"),
        ("line 2: unknown category 'tv'", "phone", "tv"),
        ("line 3: the action is missing", ";hill;44", ";;44"),
        ("line 3: in column 'age'", "44", "old"),
        ("'age'", "age", "years"),
    ],
)
def test_a_bad_table_is_refused(cause, old, new):
    Path("sales.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=cause):
        shop().replay("sales.csv", action="shown", reward="sold")
