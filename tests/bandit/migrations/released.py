"""Policies in mid-run as a release stores them, with what that release goes on to do.

Each archive here was written by ``python released.py NAME.zip`` under the release that it is named
after. Never write one again: they stand for the files that users keep. The classes here play a
user's own, so the tests import this module too.
"""

import json
import os
import pickle
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

import graphbandit as gb
from graphopt import FeedbackGraph, families

K, D, T = 4, 2, 64
WEIGHTS = np.random.default_rng(0).random((5, K, D))
GRAPH = families.cliques(K, 2)
OFFERS = ["tea", "cake", "bundle"]
FEATURES = {"age": float, "time": float, "device": ["phone", "desk"]}
VISITORS = [
    {"age": 25, "time": 1.7e9 + 5e4, "device": "phone"},
    {"age": 70, "time": 1.7e9 + 2e4, "device": "desk"},
    {"time": 1.7e9 + 3e4},
]


class Mean(RegressorMixin, BaseEstimator):
    def fit(self, rows, rewards):
        self.mean_ = np.mean(rewards)
        return self

    def predict(self, rows):
        return self.mean_ + rows[:, 0] / 10


class OwnRidge(gb.Ridge):
    pass


class OwnPolicy:
    """It holds a built-in policy, a graph and a decision."""

    def __init__(self):
        self.inner, self.graph, self.latest = gb.SquareCB(gb.Ridge(K, D), seed=1), GRAPH, None

    def decide(self, context, graph):
        self.latest = self.inner.decide(context, self.graph)
        return self.latest

    def learn(self, decision, rewards):
        self.inner.learn(decision, rewards)


def first(contexts):
    return contexts @ WEIGHTS[0].T


def second(contexts):
    return contexts @ WEIGHTS[1].T


def joint(contexts):
    return contexts[:, None] * WEIGHTS[2]


def oracles():
    finite = gb.FiniteLinearClass(WEIGHTS)
    module = sys.modules.get("graphbandit.oracles.product") or sys.modules["graphbandit.needles"]
    yield "ridge", gb.Ridge(K, D, penalty=2.0)
    yield "joint", gb.JointRidge(K, D, features=joint)
    yield "finite", finite
    yield "functions", gb.FiniteClass([first, second], K)
    blocks = [gb.FiniteLinearClass(WEIGHTS[..., [j]]) for j in range(D)]
    yield "product", module.ProductClass(blocks, 1)
    yield "regressor", gb.Regressor(Mean(), K, min_samples=2)
    yield "subclass", OwnRidge(K, D)
    if hasattr(gb, "Predictor"):
        yield "predictor", gb.Predictor(first, K)


def policies():
    named = dict(oracles())
    ridge, finite = named["ridge"], named["finite"]
    for name, oracle in named.items():
        yield f"squarecb-{name}", gb.SquareCB(oracle, seed=1)
    for name in ("ridge", "finite"):
        for option in (1, 2, "weighted-lp"):
            policy = gb.AdaCBG(named[name], T, option=option, beta_scale=0.02, eta=30, seed=1)
            yield f"adacb-g-{option}-{name}", policy
        yield f"thompson-{name}", gb.Thompson(named[name], seed=1)
    yield "adacb", gb.AdaCB(ridge, T, preset="practical", seed=1)
    yield "falcon", gb.FALCON(finite, T, seed=1)
    yield "falcon-regressor", gb.FALCON(named["regressor"], T, seed=1)
    yield "squarecb-g", gb.SquareCBG(ridge, seed=1)
    yield "greedy", gb.Greedy(ridge, seed=1)
    yield "linucb", gb.LinUCB(ridge)
    yield "uniform", gb.Uniform(K, seed=1)
    yield "own", OwnPolicy()
    if hasattr(gb, "IDS"):
        for name in ("ridge", "joint", "finite", "subclass"):
            yield f"ids-{name}", gb.IDS(named[name], seed=1)
        yield "ids-unknown", gb.UnknownGraph(gb.IDS(ridge, seed=1), K, estimator="counts")
        yield "squarecb-ug", gb.SquareCBUG(ridge, seed=1)
        yield "adacb-g-ties", gb.AdaCBG(finite, T, option=2, ties="random", seed=1)
        yield "exp3-g", gb.Exp3G(GRAPH, T, seed=1)
        yield "ftrl", gb.FTRL(K, seed=1)
        yield "ucb-n", gb.UCBN(K, ties="random", seed=1)


def play(policy, rounds, seed):
    """Return each round's action and its probability."""
    rng, played = np.random.default_rng(seed), []
    for context in rng.random((rounds, D)):
        decision = policy.decide(context, GRAPH)
        rewards = rng.random(K) / 4 + WEIGHTS[3] @ context / 3
        shown = np.flatnonzero(GRAPH.to_dense()[decision.action]).tolist()
        policy.learn(decision, {action: rewards[action] for action in shown})
        played.append([decision.action, decision.probability or 0.0])
    return played


def teach(oracle, seed):
    """Return the predictions before and after nine more rounds."""
    rng, probe = np.random.default_rng(seed), np.eye(D)
    before, seen = oracle.predict(probe).tolist(), rng.random((9, K)) < 0.7
    oracle.update(rng.random((9, D)), rng.random((9, K)) * seen, seen)
    return [before, oracle.predict(probe).tolist()]


def serve(agent, rounds, seed, price=1.0, level=0.0):
    """The young like cake, and the bundle shows both of its parts."""
    rng, played = np.random.default_rng(seed), []
    for _ in range(rounds):
        age, device = int(rng.integers(18, 80)), ["phone", "desk", None][rng.integers(3)]
        time = 1.7e9 + int(rng.integers(86400))
        choice = agent.decide({"age": age if device else None, "time": time, "device": device})
        buys = {"tea": age / 100, "cake": 1 - age / 100, "bundle": 0.3}
        shown = OFFERS if choice.action == "bundle" else [choice.action]
        sold = {name: rng.random() < buys.get(name, 0.1) for name in shown}
        agent.learn(choice, {name: level + price * bought for name, bought in sold.items()})
        played.append([choice.action, choice.probability or 0.0])
    return played


def shop(policy, **options):
    graph = FeedbackGraph.from_edges([("bundle", "tea"), ("bundle", "cake")], directed=True)
    return gb.Agent(OFFERS, FEATURES, graph=graph, policy=policy, min_probability=0.2, **options)


def estimates(agent):
    learner = agent._learner
    vectors = np.array([learner.encode(visitor)[1] for visitor in VISITORS])
    return learner.policy._oracle.predict(vectors).tolist()


def store(name, value):
    Path(f"{name}.pickle").write_bytes(pickle.dumps(value))
    if hasattr(gb, "save_policy"):
        gb.save_policy(value, f"{name}.json")


def write_policies(expected):
    for name, oracle in oracles():
        teach(oracle, seed=0)
        store(f"oracle-{name}", oracle)
        expected[f"oracle-{name}"] = teach(oracle, seed=1)
    for name, policy in policies():
        play(policy, 13, seed=0)  # In the second half of an epoch, with rounds waiting.
        pending = policy.decide(np.ones(D), GRAPH)
        store(name := f"policy-{name}", policy)
        Path(f"{name}.pending").write_bytes(pickle.dumps(pending))
        Path(f"{name}.both").write_bytes(pickle.dumps((policy, pending), protocol=2))
        if "ids-" in name and "unknown" not in name:
            expected[f"fit-{name}"] = policy._oracle.predict(np.eye(D)).tolist()
        policy.learn(pending, {pending.action: 1.0})
        expected[name] = play(policy, 30, seed=1)


def write_agents(expected):
    cases = [("ids", 40, 0.0), ("ids", 270, 50.0), ("squarecb", 40, 0.0), ("linucb", 270, 50.0)]
    for policy, rounds, level in [*cases, ("ftrl", 10, 0.0)]:
        serve(agent := shop(policy, seed=7), rounds, seed=0, level=level)
        pending = agent.decide(VISITORS[0], available=["tea"])
        store(name := f"agent-{policy}-{rounds}", agent)
        Path(f"{name}.pending").write_bytes(pickle.dumps(pending))
        fit = None if policy == "ftrl" else estimates(agent)
        agent.learn(pending, level + 1)
        played = serve(agent, 10, seed=1, level=level)
        expected[name] = {"id": pending.id, "level": level, "fit": fit, "played": played}
    store("unseeded", gb.Agent(list("abcd"), policy="uniform"))


def write_log(expected):
    """It has a save in its middle, a cut line, a change of actions and a second session."""
    agent = shop("squarecb", seed=7, log="decisions.jsonl")
    pending = agent.decide(VISITORS[1], available=["cake"]).id
    serve(agent, 12, seed=0)
    gb.save_policy(agent, "logging.json")
    with open("decisions.jsonl", "a") as file:
        file.write('{"type":"decision","sess')
    agent.add_actions([7], graph=FeedbackGraph(np.tri(4), labels=[7, "tea", "cake", "bundle"]))
    agent.remove_actions([7])
    serve(agent, 6, seed=1)
    agent = gb.load_policy("logging.json")
    agent.replay()
    serve(agent, 6, seed=2)
    value = gb.evaluate("decisions.jsonl", "tea").value
    agent.log = None
    replayed = list(gb.load_policy("logging.json").replay())
    expected["log"] = {"id": pending, "replayed": replayed, "value": value, "fit": estimates(agent)}


def write(archive):
    expected = {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        os.chdir(folder)
        write_policies(expected)
        if hasattr(gb, "Agent"):
            write_agents(expected)
            write_log(expected)
        Path("expected").write_text(json.dumps(expected))
        with zipfile.ZipFile(archive, "x", zipfile.ZIP_DEFLATED, compresslevel=9) as zipped:
            for path in sorted(Path().iterdir()):
                zipped.writestr(path.name, path.read_bytes())


if __name__ == "__main__":
    import released  # A pickle must name these classes by this module.

    released.write(Path(sys.argv[1]).absolute())
