"""Speed of graphbandit on the paper's set-up with 50 actions, on five cliques.

    python benchmarks/bandits.py [simulation] [online] [scaling] [paper-actions] [--quick]

With no part named it runs them all. The online part needs river. The scaling part reads peak
memory from the operating system, on Linux or macOS. ``--quick`` only shows that the script works.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import numpy as np
from threadpoolctl import threadpool_limits

import graphbandit as gb
import graphopt
from graphbandit.environments.synthetic import Paper
from graphbandit.experiments.experiment import load
from graphbandit.experiments.simulation import simulate
from graphopt.compiled.jit import always_compile

ACTIONS = 50
GRAPH = graphopt.families.cliques(ACTIONS, 5)
SHOWN = [np.flatnonzero(row) for row in GRAPH.to_dense()]
POLICIES: dict[str, dict[str, Any]] = {
    "AdaCB.G option 1": {"kind": "adacb-g", "option": 1},
    "AdaCB.G option 2": {"kind": "adacb-g", "option": 2},
    "FALCON": {"kind": "falcon"},
    "AdaCB.G option 1, no elimination": {"kind": "adacb-g", "option": 1, "elimination": False},
    "AdaCB.G option 2, no elimination": {"kind": "adacb-g", "option": 2, "elimination": False},
}
Row = list[str]


def best_times(jobs: dict[str, Callable[[], float]], repeats: int) -> dict[str, float]:
    """Take turns, so that a change in the machine's load meets every job alike."""
    passes = [{name: job() for name, job in jobs.items()} for _ in range(repeats)]
    return {name: min(times[name] for times in passes) for name in jobs}


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def whole_run(name: str, horizon: int) -> Callable[[], object]:
    """Return one run as the runner does it, with the environment's draws and the regret curve."""
    scenario = {"environment": {"kind": "paper", "actions": ACTIONS}, "graph": "cliques"}
    plan = load({"horizon": horizon, "scenario": [scenario], "policy": [POLICIES[name]]})
    recipe = plan.setups[0].completed(plan.contenders[0].settings[""])
    return partial(simulate, plan.scenarios[0], recipe, horizon, np.random.SeedSequence(0))


def numpy_linucb(horizon: int, side_observations: bool) -> float:
    """Run LinUCB a round at a time with rank-one updates, and return its regret."""
    contexts, means, rewards = Paper(ACTIONS).instance(np.random.default_rng(0)).draw(horizon)
    inverses = np.tile(np.eye(contexts.shape[1]), (ACTIONS, 1, 1))
    moments = np.zeros(inverses.shape[:2])
    regret = 0.0
    for x, mean, reward in zip(contexts, means, rewards, strict=True):
        u = inverses @ x
        squares = u @ x
        action = np.argmax((u * moments).sum(axis=1) + np.sqrt(squares))
        if side_observations:
            shown = SHOWN[action]
            v = u[shown]
            inverses[shown] -= v[:, :, None] * (v / (1 + squares[shown, None]))[:, None]
            moments[shown] += reward[shown, None] * x
        else:
            inverses[action] -= np.outer(u[action], u[action]) / (1 + squares[action])
            moments[action] += reward[action] * x
        regret += mean.max() - mean[action]
    return regret


def simulation(quick: bool) -> Iterator[Row]:
    """Whole simulated runs, against a NumPy LinUCB loop without and with side observations."""
    horizon = 2**8 if quick else 2**14
    runs: dict[str, Callable[[], object]] = {
        "NumPy LinUCB": partial(numpy_linucb, horizon, False),
        "NumPy LinUCB, side observations": partial(numpy_linucb, horizon, True),
        **{name: whole_run(name, horizon) for name in POLICIES},
    }
    times = best_times({name: partial(timed, run) for name, run in runs.items()}, repeats=5)
    plain, with_side, *_ = times.values()
    yield ["policy", "rounds a second", "times LinUCB", "times LinUCB with side observations"]
    for name, seconds in times.items():
        ratios = (f"{baseline / seconds:.1f}" for baseline in (plain, with_side))
        yield [name, f"{horizon / seconds:,.0f}", *ratios]


def river_pairs(rounds: gb.Rounds) -> float:
    """Time river's LinUCB, which learns from the played action alone."""
    from river.bandit import LinUCBDisjoint

    policy: Any = LinUCBDisjoint(seed=0)
    arms = list(range(ACTIONS))
    contexts = [dict(enumerate(x)) for x in rounds.contexts.tolist()]
    start = time.perf_counter()
    for context, rewards in zip(contexts, rounds.rewards, strict=True):
        arm = policy.pull(arms, context=context)
        policy.update(arm, context, float(rewards[arm]))
    return (time.perf_counter() - start) / len(contexts)


def our_pairs(build: Callable[[], gb.Policy], rounds: gb.Rounds) -> float:
    """Time ``decide`` and ``learn`` on all that is revealed, less the time in `minimize_dec`."""
    policy, solve, solving = build(), graphopt.minimize_dec, 0.0
    feedback = [
        [{a: row[a] for a in shown.tolist()} for shown in SHOWN[::10]]
        for row in rounds.rewards.tolist()
    ]

    def timed_solve(*args: Any, **kwargs: Any) -> Any:
        nonlocal solving
        began = time.perf_counter()
        result = solve(*args, **kwargs)
        solving += time.perf_counter() - began
        return result

    with mock.patch.object(graphopt, "minimize_dec", timed_solve):
        start = time.perf_counter()
        for context, by_clique in zip(rounds.contexts, feedback, strict=True):
            decision = policy.decide(context, GRAPH)
            policy.learn(decision, by_clique[decision.action // 10])
        return (time.perf_counter() - start - solving) / len(feedback)


def online(quick: bool) -> Iterator[Row]:
    """A decide and learn pair, against river's LinUCB."""
    horizon = 2**6 if quick else 2**11
    instance = Paper(ACTIONS).instance(np.random.default_rng(0))
    rounds, oracle = instance.draw(horizon), instance.finite_class
    assert oracle is not None
    ridge = gb.Ridge(ACTIONS, instance.dimension)
    builders: dict[str, Callable[[], gb.Policy]] = {
        "AdaCB.G option 1": partial(gb.AdaCBG, oracle, horizon, option=1, seed=0),
        "AdaCB.G option 2": partial(gb.AdaCBG, oracle, horizon, option=2, seed=0),
        "FALCON": partial(gb.FALCON, oracle, horizon, seed=0),
        "SquareCB.G, outside the solver": partial(gb.SquareCBG, oracle, seed=0),
        "AdaCB.G option 1, ridge": partial(gb.AdaCBG, ridge, horizon, option=1, seed=0),
        "FALCON, ridge": partial(gb.FALCON, ridge, horizon, seed=0),
        "SquareCB.G, ridge, outside the solver": partial(gb.SquareCBG, ridge, seed=0),
        "LinUCB": partial(gb.LinUCB, ridge),
        "IDS, ridge": partial(gb.IDS, ridge, seed=0),
        "IDS": partial(gb.IDS, oracle, seed=0),
    }
    jobs: dict[str, Callable[[], float]] = {"river's LinUCB": partial(river_pairs, rounds)}
    jobs |= {name: partial(our_pairs, build, rounds) for name, build in builders.items()}
    times = best_times(jobs, repeats=5)
    yield ["policy", "microseconds a pair", "times as fast as river"]
    river, *_ = times.values()
    for name, seconds in times.items():
        yield [name, f"{seconds * 1e6:.1f}", f"{river / seconds:.1f}"]


def measure_child(name: str, horizon: int) -> None:
    """Print a run's seconds and this process's peak memory in MiB."""
    import resource

    run = whole_run(name, horizon)
    seconds = min(timed(run) for _ in range(3))
    unit = 1 if sys.platform == "darwin" else 1024
    print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20)


def scaling(quick: bool) -> Iterator[Row]:
    """Time and a worker's peak memory as the horizon grows tenfold, each in a fresh process."""
    yield ["policy", "horizon", "seconds", "times the first", "peak MiB"]
    for name in ("AdaCB.G option 1", "AdaCB.G option 2, no elimination", "FALCON"):
        first = None
        for horizon in (2**7, 10 * 2**7) if quick else (2**14, 10 * 2**14):
            command = [sys.executable, __file__, "--child", name, str(horizon)]
            seconds, memory = map(float, subprocess.check_output(command).split())
            first = first or seconds
            yield [
                name,
                f"{horizon:,}",
                f"{seconds:.3f}",
                f"{seconds / first:.1f}",
                f"{memory:.0f}",
            ]


def paper_actions(quick: bool) -> Iterator[Row]:
    """The whole `paper-actions` experiment on two processes, report included."""
    repeats, horizon = (1, 64) if quick else (None, None)
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        results = gb.compare("paper-actions", out, repeats=repeats, horizon=horizon, jobs=2)
        seconds = time.perf_counter() - start
    yield ["runs", "failed", "seconds"]
    yield [f"{len(results.runs):,}", str(len(results.failures)), f"{seconds:.0f}"]


# Scaling goes first: a child's peak memory starts from that of the process that spawned it.
PARTS = {
    "scaling": scaling,
    "simulation": simulation,
    "online": online,
    "paper-actions": paper_actions,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"unknown part: {', '.join(unknown)}")
    always_compile()
    with threadpool_limits(1):
        if arguments.child:
            measure_child(arguments.child[0], int(arguments.child[1]))
            return
        for name, part in PARTS.items():
            if name in (arguments.parts or PARTS):
                header, *rows = part(arguments.quick)
                lines = (f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
                print(f"{part.__doc__}\n", *lines, "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
