"""Measure the errors of `evaluate`, and how often its interval covers the truth.

    python benchmarks/evaluation.py [--logs 500] [--rounds 1000]

The digits are shuffled. Ridge fits on 500, 30 and 267 of them give the greedy target, an old policy
and the reward model, and each log draws its rounds from the other 1,000. Each log is played on
two cliques, and again with no graph, which gives the ordinary estimates. It needs scikit-learn.
The figures do not depend on the machine's load.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.json import Encoder

import graphbandit as gb
import graphopt
from graphbandit.environments.datasets import digits
from graphbandit.log.records import Feedback, Round, Start
from graphopt.compiled.jit import always_compile

ACTIONS = 10
# The share of uniform play, and the probability of an edge within a clique.
LOGGERS = {
    "Uniform": (1.0, 1.0),
    "Old policy, uniform one time in ten": (0.1, 1.0),
    "The same, edge probability 0.3": (0.1, 0.3),
}


class Digits:
    """The rows that logs draw from. A context is a row's number."""

    def __init__(self, seed: int) -> None:
        drawn = digits().instance(np.random.default_rng(seed)).draw(1797)
        contexts, self.rewards = drawn.contexts, drawn.rewards
        fits = []
        for rows in (slice(0, 500), slice(500, 530), slice(530, 797)):
            oracle = gb.Ridge(ACTIONS, contexts.shape[1])
            oracle.update(contexts[rows], self.rewards[rows])
            fits.append(oracle.predict(contexts[797:]))
        self.rewards = self.rewards[797:]
        self.target, self.old = (fit.argmax(axis=1) for fit in fits[:2])
        # Only the target's own action enters the doubly robust estimate.
        self.model = [{a: fits[2][i, a].clip(0, 1)} for i, a in enumerate(self.target.tolist())]

    def value(self, actions: Any) -> float:
        return float(self.rewards[np.arange(len(actions)), actions].mean())


def records(data: Digits, uniform: float, edge: float, rounds: int, seed: int) -> Iterator[Any]:
    """Play the old policy, mixed with uniform play. An agent would take five times as long."""
    rng = np.random.default_rng(seed)
    graph = np.maximum(edge * graphopt.families.cliques(ACTIONS, 2).to_dense(), np.eye(ACTIONS))
    shares = (1 - uniform) * np.eye(ACTIONS) + uniform / ACTIONS  # For each of the old choices.
    chances = [{str(a): c for a, c in enumerate(row) if c} for row in (shares @ graph).tolist()]
    rows = rng.integers(len(data.rewards), size=rounds)
    old = data.old[rows]
    played = np.where(rng.random(rounds) < uniform, rng.integers(ACTIONS, size=rounds), old)
    seen = rng.random((rounds, ACTIONS)) < graph[played]
    yield Start(1, "digits", 0.0, list(range(ACTIONS)), {"row": None})
    columns = (each.tolist() for each in (rows, old, played, seen, data.rewards[rows]))
    for t, (row, first, action, shown, rewards) in enumerate(zip(*columns, strict=True)):
        share = shares.item(first, action)
        yield Round(
            "digits", 2 * t + 1, 0.0, str(t), {"row": row}, None, action, share, chances[first]
        )
        given = {str(a): reward for a, reward in enumerate(rewards) if shown[a]}
        yield Feedback("digits", 2 * t + 2, 0.0, str(t), given)


def one_log(data: Digits, uniform: float, edge: float, rounds: int, seed: int) -> gb.Evaluation:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log.jsonl")
        log.write_bytes(Encoder().encode_lines(records(data, uniform, edge, rounds, seed)))
        return gb.evaluate(
            log,
            lambda context: data.target.item(context["row"]),
            model=lambda context: data.model[context["row"]],
        )


def figures(results: list[gb.Evaluation], truth: float) -> list[str]:
    estimates = np.array([[r.plain, r.value, r.doubly_robust] for r in results])
    errors = np.sqrt(np.square(estimates - truth).mean(axis=0))
    covered = np.mean([r.low <= truth <= r.high for r in results])
    width = np.mean([r.high - r.low for r in results])
    return [*(f"{error:.3f}" for error in errors), f"{covered:.1%}", f"{width:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle")
    options = parser.parse_args()
    always_compile()
    data = Digits(options.seed)
    truth = data.value(data.target)
    print(f"The target is worth {truth:.3f}, and the old policy {data.value(data.old):.3f}.")
    print("Errors are root mean squares. Each cell is without the graph, then with it.\n")
    print("| Logging policy | IPS | Self-normalised | Doubly robust | Covered | Width |")
    print("|---" * 6 + "|")
    done: dict[tuple[float, float], list[str]] = {}
    for name, (uniform, edge) in LOGGERS.items():
        for case in {(uniform, 0.0), (uniform, edge)} - done.keys():
            results = [one_log(data, *case, options.rounds, seed) for seed in range(options.logs)]
            done[case] = figures(results, truth)
        cells = map(" → ".join, zip(done[uniform, 0.0], done[uniform, edge], strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
