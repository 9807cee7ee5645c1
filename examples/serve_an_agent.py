"""Serve offers to visitors, survive a crash, and ask what other policies would have earned.

python examples/serve_an_agent.py
"""

import random
import tempfile
from pathlib import Path

from graphbandit import Agent, evaluate, load_policy, save_policy
from graphopt import FeedbackGraph

OFFERS = ["tea", "cake", "bundle"]
# Whoever is shown the bundle also sees both of its parts.
GRAPH = FeedbackGraph.from_edges([("bundle", "tea"), ("bundle", "cake")], directed=True)


def serve(agent: Agent, visitors: int, world: random.Random) -> None:
    """The young like cake, and the old tea."""
    for _ in range(visitors):
        age = world.randint(18, 80)
        choice = agent.decide({"age": age})
        buys = {"tea": age / 100, "cake": 1 - age / 100, "bundle": 0.3}
        shown = map(str, GRAPH.reveals(choice.action))
        agent.learn(choice, {offer: world.random() < buys[offer] for offer in shown})


def main(folder: Path) -> None:
    log, save, world = folder / "decisions.jsonl", folder / "shop.json", random.Random(0)
    agent = Agent(OFFERS, {"age": float}, graph=GRAPH, min_probability=0.2, seed=0, log=log)
    serve(agent, 400, world)
    save_policy(agent, save)
    serve(agent, 600, world)

    agent = load_policy(save)  # As after a crash.
    print(f"The log gives back the {agent.replay().decisions} decisions since the save.")

    print("\nExpected sales:")
    for age in (20, 75):
        estimates = agent.estimates({"age": age})
        print(f"  at {age}: " + ", ".join(f"{k} {value:.2f}" for k, value in estimates.items()))

    print("\nOff-policy evaluation, with 95% intervals:")
    targets = {
        "always tea": "tea",
        "always the bundle": "bundle",
        "cake up to 50": lambda context: "cake" if context["age"] <= 50 else "tea",
        "the saved agent": load_policy(save),
    }
    for name, target in targets.items():
        result = evaluate(log, target)
        interval = f"{result.low:.2f} to {result.high:.2f}"
        print(f"  {name:18} {result.value:.2f} ({interval}), from {result.rounds:,} rounds")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
