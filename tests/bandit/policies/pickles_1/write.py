"""Run under version 0.1.0 to write policies.pickle.gz: policies in mid-run, and how they go on."""

import gzip
import pickle
from pathlib import Path

import numpy as np

import graphbandit as gb
from graphopt import families

K, D, T = 6, 2, 64
WEIGHTS = np.random.default_rng(0).standard_normal((8, K, D))
GRAPH = families.cliques(K, 2)


def play(policy, rounds, seed):
    """Return each round's action and its probability."""
    rng, played = np.random.default_rng(seed), []
    for context in rng.standard_normal((rounds, D)):
        decision = policy.decide(context, GRAPH)
        rewards = rng.normal(WEIGHTS[5] @ context)
        shown = np.flatnonzero(GRAPH.to_dense()[decision.action]).tolist()
        policy.learn(decision, {action: rewards[action] for action in shown})
        played.append((decision.action, decision.probability or 0.0))
    return played


def policies():
    yield "uniform", gb.Uniform(K, seed=1)
    yield "linucb", gb.LinUCB(gb.Ridge(K, D))
    for name, oracle in [("finite", gb.FiniteLinearClass(WEIGHTS)), ("ridge", gb.Ridge(K, D))]:
        for option in (1, 2, "weighted-lp"):
            policy = gb.AdaCBG(oracle, T, option=option, beta_scale=0.02, eta=30, seed=1)
            yield f"option {option}, {name}", policy
        yield f"adacb, {name}", gb.AdaCB(oracle, T, preset="practical", seed=1)
        yield f"falcon, {name}", gb.FALCON(oracle, T, seed=1)
        for kind in (gb.SquareCB, gb.SquareCBG, gb.Greedy, gb.Thompson):
            yield f"{kind.__name__.lower()}, {name}", kind(oracle, seed=1)


if __name__ == "__main__":
    stored = {}
    for name, policy in policies():
        play(policy, 13, seed=0)
        pending = policy.decide(np.ones(D), GRAPH)
        frozen = pickle.dumps((policy, pending))
        policy.learn(pending, {pending.action: 1.0})
        stored[name] = frozen, play(policy, 40, seed=1)
    Path(__file__).with_name("policies.pickle.gz").write_bytes(gzip.compress(pickle.dumps(stored)))
