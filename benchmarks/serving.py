"""Time an `Agent` against river's LinUCB, and show how its memory and `evaluate` grow.

    python benchmarks/serving.py [--quick] [--cpu]

There are 50 actions and 10 numeric features. It needs river. ``--quick`` only shows that the script
works, and ``--cpu`` counts processor time, for a machine that is busy.
"""

import argparse
import gc
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from river.bandit import LinUCBDisjoint

import graphbandit as gb
import graphopt
from graphopt.compiled.jit import always_compile

ACTIONS = [f"offer {i}" for i in range(50)]
FEATURES = {f"x{j}": float for j in range(10)}
CLIQUES = graphopt.FeedbackGraph(graphopt.families.cliques(50, 5), labels=ACTIONS)

Rounds = Iterator[tuple[dict[str, float], dict[str, float]]]
Clock = Callable[[], float]


def rounds(count: int) -> Rounds:
    """Yield contexts, and every action's reward: linear, with noise."""
    rng = np.random.default_rng(0)
    weights = rng.standard_normal((len(ACTIONS), len(FEATURES))) / 3
    for _ in range(count):
        x = rng.standard_normal(len(FEATURES))
        rewards = rng.normal(weights @ x, 0.5)
        yield (
            dict(zip(FEATURES, x.tolist(), strict=True)),
            dict(zip(ACTIONS, rewards.tolist(), strict=True)),
        )


def play_river(played: Any, _: Path) -> None:
    policy: Any = LinUCBDisjoint(seed=0)
    for context, rewards in played:
        action = policy.pull(ACTIONS, context=context)
        policy.update(action, context, rewards[action])


def play(played: Any, log: Path, **options: Any) -> gb.Agent:
    log.unlink(missing_ok=True)
    agent, graph = gb.Agent(ACTIONS, FEATURES, seed=0, log=log, **options), options.get("graph")
    shown = {action: graph.reveals(action) if graph else [action] for action in ACTIONS}
    for context, rewards in played:
        choice = agent.decide(context)
        agent.learn(choice, {action: rewards[action] for action in shown[str(choice.action)]})
    return agent


def seconds(job: Callable[[], object], clock: Clock) -> float:
    start = clock()
    job()
    return clock() - start


def speed(log: Path, count: int, clock: Clock) -> Iterator[list[str]]:
    """The best of three runs, taken in turns."""
    jobs: dict[str, Any] = {
        "river's LinUCB": play_river,
        "Agent, IDS": play,
        "Agent, IDS, five cliques": partial(play, graph=CLIQUES),
        "The same, min_probability 0.02": partial(play, graph=CLIQUES, min_probability=0.02),
        "Agent, LinUCB": partial(play, policy="linucb"),
    }
    played = list(rounds(count))
    for job in jobs.values():
        job(played[:20], log)
    runs = [[seconds(partial(j, played, log), clock) for j in jobs.values()] for _ in range(3)]
    best = np.min(runs, axis=0)
    yield ["Decide and learn, with a log", "Microseconds", "Times as fast as river"]
    for name, taken in zip(jobs, best, strict=True):
        yield [name, f"{taken / count * 1e6:.0f}", f"{best[0] / taken:.1f}"]


def memory(log: Path, count: int) -> Iterator[list[str]]:
    """What Python and NumPy hold, less what they held before the agent was made."""
    yield ["Feedback", f"KiB after {count:,} decisions", f"After {10 * count:,}"]
    for answered in (True, False):
        log.unlink(missing_ok=True)
        tracemalloc.start()
        agent, sizes = gb.Agent(ACTIONS, FEATURES, seed=0, log=log), []
        for t, (context, rewards) in enumerate(rounds(10 * count), 1):
            choice = agent.decide(context)
            if answered:
                agent.learn(choice, rewards[str(choice.action)])
            if t in (count, 10 * count):
                gc.collect()
                sizes.append(f"{tracemalloc.get_traced_memory()[0] / 1024:,.0f}")
        tracemalloc.stop()
        yield ["always" if answered else "never", *sizes]


def evaluation(log: Path, count: int, clock: Clock) -> Iterator[list[str]]:
    times: dict[str, list[float]] = {"one action": [], "an agent": []}
    for length in (count, 10 * count):
        agent = play(rounds(count), log, graph=CLIQUES)  # It must not have learnt from the log.
        agent.log = None
        play(rounds(length), log, graph=CLIQUES, min_probability=0.05)
        for name, target in zip(times, (ACTIONS[0], agent), strict=True):
            job = partial(gb.evaluate, log, target)
            times[name].append(min(seconds(job, clock) for _ in range(2)))
    yield ["Target", f"Seconds to evaluate {count:,} rounds", f"{10 * count:,} rounds", "Ratio"]
    for name, (short, long) in times.items():
        yield [name, f"{short:.2f}", f"{long:.2f}", f"{long / short:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    always_compile()
    count = 200 if options.quick else 2000
    clock = time.process_time if options.cpu else time.perf_counter
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "decisions.jsonl")
        for table in (speed(log, count, clock), memory(log, count), evaluation(log, count, clock)):
            header, *rows = table
            for row in (header, ["---"] * len(header), *rows):
                print(f"| {' | '.join(row)} |")
            print(flush=True)


if __name__ == "__main__":
    main()
