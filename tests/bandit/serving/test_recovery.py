"""An agent outlives kills, and any mixture of its calls."""

import gzip
import json
import os
import pickle
import random
import signal
import tempfile
import threading
import time
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings, strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, consumes, precondition, rule

import graphbandit as gb
from graphopt import FeedbackGraph, InputError, InputWarning
from graphopt.compiled.forks import compiler_lock

FEATURES = {"age": float, "device": ["phone", "desk"]}


def restart(folder):
    agent = gb.load_policy(folder / "saved")
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # Of a cut line.
        agent.replay()
    return agent


def serve_for_ever(folder, receipts):
    """Say on a pipe what each call returned, once it has."""
    agent, waiting = restart(folder), []
    while True:
        waiting.append(agent.decide({"age": random.random()}).id)
        os.write(receipts, f"decided {waiting[-1]}\n".encode())
        if len(waiting) > 3:
            answered = waiting.pop(random.randrange(4))
            agent.learn(answered, 1.0)
            os.write(receipts, f"learnt {answered}\n".encode())
        if random.random() < 0.2:
            gb.save_policy(agent, folder / "saved")


def killed(folder, delay):
    """Return the receipts of a serving process that is killed this long after its first."""
    source, sink = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = (
            os.fork()
        )  # It has the compiled kernels, which a new process would take seconds for.
    if not child:
        try:
            serve_for_ever(folder, sink)
        finally:
            os._exit(1)
    os.close(sink)
    with open(source) as pipe:
        first = pipe.readline()
        time.sleep(delay)
        os.kill(child, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return [line.split() for line in [first, *pipe]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_killed_service_loses_nothing_that_a_call_returned_from(tmp_path):
    warm = gb.Agent(["a", "b"], policy="squarecb")
    warm.learn(warm.decide(), 1.0)
    agent = gb.Agent(["a", "b"], FEATURES, policy="squarecb", log=tmp_path / "log.jsonl")
    agent.decide()
    gb.save_policy(agent, tmp_path / "saved")
    rng, decided, learnt = random.Random(0), set(), set()
    for kills in range(1, 13):
        for event, key in killed(tmp_path, rng.uniform(0, 0.04)):
            (decided if event == "decided" else learnt).add(key)
        policy = restart(tmp_path)._learner.policy
        # Each kill may also have caught one call between its record and its return.
        assert 0 <= policy._round - 1 - len(decided) <= kills
        assert 0 <= policy._oracle._ridge._fits._counts.sum() - len(learnt) <= kills
    assert learnt
    agent = restart(tmp_path)
    for key in decided - learnt:
        agent.learn(key, 1.0)
    assert agent._learner.policy._oracle._ridge._fits._counts.sum() == len(decided)


def draws(agent):
    return "".join(agent.decide().action for _ in range(40))


def in_child(call):
    """Return the text that a call gives in a forked process."""
    source, sink = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        try:
            signal.alarm(60)  # Better to fail than to hang.
            os.write(sink, call().encode())
        finally:
            os._exit(0)
    os.close(sink)
    os.waitpid(child, 0)
    with open(source) as pipe:
        return pipe.read()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    ("options", "same"),
    [
        ({}, False),
        ({"policy": "uniform"}, False),
        ({"policy": gb.Uniform(3)}, False),
        ({"policy": gb.Greedy(gb.Ridge(3, 1), ties="first"), "min_probability": 0.3}, False),
        ({"seed": 0}, True),
        ({"policy": gb.Uniform(3, seed=0)}, True),
    ],
)
def test_copies_draw_alike_only_under_a_seed(options, same, tmp_path):
    agent = gb.Agent(list("abc"), **options)
    agent.decide()
    gb.save_policy(agent, tmp_path / "saved")
    loaded = {draws(gb.load_policy(tmp_path / "saved")) for _ in range(2)}
    unpickled = {draws(pickle.loads(pickle.dumps(agent))) for _ in range(2)}
    forked = {in_child(lambda: draws(agent)) for _ in range(2)}
    assert len(loaded | unpickled | forked | {draws(agent)}) == (1 if same else 7)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("waits_for_the_fork", [False, True])
def test_a_fork_during_another_threads_call_leaves_an_agent_that_works(
    waits_for_the_fork, monkeypatch
):
    inside, forked = threading.Event(), threading.Event()

    def predict(contexts):
        if not inside.is_set():
            inside.set()
            forked.wait(None if waits_for_the_fork else 0.1)
        return np.tile([0.0, 1.0], (len(contexts), 1))

    if waits_for_the_fork:
        monkeypatch.setattr("graphbandit.serving.locks._PATIENCE", 0.05)
    agent = gb.Agent(["a", "b"], policy=gb.Greedy(gb.Predictor(predict, 2)))
    (thread := threading.Thread(target=agent.decide)).start()
    inside.wait()
    answer = in_child(lambda: agent.decide().action)
    forked.set()
    thread.join()
    assert answer == agent.decide().action == "b"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(("delay", "answer"), [("compiles", "1"), ("waits", "refused")])
def test_a_child_never_gets_half_of_a_lesson(delay, answer, monkeypatch):
    inside, forked = threading.Event(), threading.Event()

    class Slow(Tally):
        def learn(self, decision, rewards):
            inside.set()
            if delay == "waits":
                forked.wait()
            for _ in range(2):
                with compiler_lock():
                    time.sleep(0.3)
            super().learn(decision, rewards)

    def lessons():
        try:
            agent.decide()
        except RuntimeError:
            return "refused"
        return str(policy.taught.total())

    gb.Agent(["a", "b"]).decide()  # It loads the compiler.
    monkeypatch.setattr("graphbandit.serving.locks._PATIENCE", 0.2)
    agent = gb.Agent(["a"], policy=(policy := Slow()))
    (thread := threading.Thread(target=agent.learn, args=(agent.decide(), 1.0))).start()
    inside.wait()
    found = in_child(lessons)
    forked.set()
    thread.join()
    assert (found, lessons()) == (answer, "1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_can_compile_though_another_thread_was_compiling():
    inside = threading.Event()

    def compile_slowly():
        with compiler_lock():
            inside.set()
            time.sleep(0.2)
        return "done"

    gb.Agent(["a", "b"]).decide()  # It loads the compiler.
    (thread := threading.Thread(target=compile_slowly)).start()
    inside.wait()
    assert in_child(compile_slowly) == "done"
    thread.join()


class Tally:
    """A policy that counts the rewards that it is taught, by decision and action."""

    def __init__(self):
        self.taught = Counter()

    def decide(self, context, graph):
        return gb.Decision(0)

    def learn(self, decision, rewards):
        self.taught.update((decision.ticket, action) for action in rewards)


@pytest.mark.parametrize(("seed", "remembered"), [(0, 1), (1, 3), (2, 50)])
def test_workers_learn_each_reward_once_through_retries_restarts_and_rotations(
    seed, remembered, tmp_path, monkeypatch
):
    monkeypatch.setattr("graphbandit.serving.learner.REMEMBERED", remembered)
    rng, log = random.Random(seed), tmp_path / "log.jsonl"
    workers = [gb.Agent([0, 1], policy=Tally(), log=log) for _ in range(4)]
    saves, ids, given = list(map(pickle.dumps, workers)), [workers[0].decide().id], set()
    for step in range(300):
        i, draw = rng.randrange(3), rng.random()  # The last worker only replays, at the end.
        if draw < 0.35:
            ids.append(workers[i].decide().id)
        elif draw < 0.8:
            key, actions = rng.choice(ids), rng.sample([0, 1], rng.randint(1, 2))
            workers[i].learn(key, dict.fromkeys(actions, 1.0))
            given |= {(key, action) for action in actions}
        elif draw < 0.88:
            workers[i].replay()
        elif draw < 0.92:
            saves[i] = pickle.dumps(workers[i])
        elif draw < 0.96:
            workers[i] = pickle.loads(saves[i])
        elif log.exists():
            log.rename(f"{log}.{step}")
    for worker in workers:
        worker.replay()
        assert worker._learner.policy.taught == Counter(given)


NAMES = ["quay", "hill", "pier", "mole", 7]
GRAPH = FeedbackGraph(np.maximum(np.tri(5) / 2, np.eye(5)), labels=NAMES)
CONTEXTS = st.fixed_dictionaries(
    {},
    optional={
        "age": st.none() | st.floats(-1e9, 1e9),
        "device": st.sampled_from(["phone", "desk"]),
    },
)


class Service(RuleBasedStateMachine):
    """One agent is saved, loaded and recovered. Its twin never is, and they must agree."""

    choices = Bundle("choices")

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name)
        self.agent, self.twin = self.new(self.path / "log.jsonl"), self.new(None)
        gb.save_policy(self.agent, self.path / "saved")

    def new(self, log):
        return gb.Agent(NAMES[:2], FEATURES, graph=GRAPH, min_probability=0.05, seed=0, log=log)

    def teardown(self):
        self.folder.cleanup()

    @rule(target=choices, context=CONTEXTS, data=st.data())
    def decide(self, context, data):
        offer = data.draw(st.none() | st.sets(st.sampled_from(self.agent.actions), min_size=1))
        ours, theirs = (each.decide(context, available=offer) for each in (self.agent, self.twin))
        assert (ours.action, ours.probability) == (theirs.action, theirs.probability)
        assert ours.action in (offer or self.agent.actions)
        chances = json.loads(self.agent.log.read_text().splitlines()[-1])["chances"]
        assert min(chances[str(name)] for name in offer or self.agent.actions) >= 0.05 - 1e-12
        return ours.id, theirs

    @rule(pair=consumes(choices), reward=st.floats(-5, 5))
    def learn(self, pair, reward):
        self.agent.learn(pair[0], reward)
        self.twin.learn(pair[1], reward)

    @precondition(lambda self: len(self.agent.actions) < len(NAMES))
    @rule(data=st.data())
    def add(self, data):
        name = data.draw(st.sampled_from([n for n in NAMES if n not in self.agent.actions]))
        for agent in (self.agent, self.twin):
            agent.add_actions([name])

    @precondition(lambda self: len(self.agent.actions) > 1)
    @rule(data=st.data())
    def remove(self, data):
        name = data.draw(st.sampled_from(self.agent.actions))
        for agent in (self.agent, self.twin):
            agent.remove_actions([name])

    @rule()
    def save_and_load(self):
        gb.save_policy(self.agent, self.path / "saved")
        self.agent = gb.load_policy(self.path / "saved")

    @rule(from_nothing=st.booleans())
    def recover(self, from_nothing):
        agent = self.new(None) if from_nothing else gb.load_policy(self.path / "saved")
        agent.replay(self.path / "log.jsonl")
        assert agent.actions == self.twin.actions
        for context in ({}, {"age": 3, "device": "desk"}):
            assert agent.estimates(context) == self.twin.estimates(context)


TestService = Service.TestCase
TestService.settings = settings(max_examples=settings().max_examples // 6, stateful_step_count=30)


@pytest.mark.parametrize("saved", [False, True])
def test_a_restart_misses_a_newest_piece_that_was_gzipped(tmp_path, saved):
    log, packed = tmp_path / "log.jsonl", tmp_path / "log.jsonl.1.gz"
    agent = gb.Agent(["a", "b"], log=log)
    gb.save_policy(agent, tmp_path / "saved")
    agent.decide()
    log.rename(tmp_path / "log.jsonl.2")
    agent.decide()
    packed.write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    again = gb.load_policy(tmp_path / "saved") if saved else gb.Agent(["a", "b"], log=log)
    with pytest.raises(InputError, match=r"lacks the events in .*log\.jsonl\.1\.gz"):
        again.replay()
    packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    assert again.replay().decisions == 2


def test_a_gzipped_piece_from_before_the_save_is_not_needed(tmp_path):
    agent = gb.Agent(["a", "b"], log=(log := tmp_path / "log.jsonl"))
    agent.decide()
    (tmp_path / "log.jsonl.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.unlink()
    gb.save_policy(agent, tmp_path / "saved")
    agent.decide()
    assert restart(tmp_path).replay().decisions == 0
