"""Compare three built-in policies and one of your own, with and without side observations.

Run it with `python examples/compare_policies.py`. The report goes to a temporary folder; give
`compare` a folder of your own to keep it, and a second call then reuses the saved runs.
"""

import tempfile

import numpy as np

from graphbandit import Decision, compare


class FollowTheLeader:
    """Play the action with the best mean so far. Each begins with one reward of ``prior``."""

    def __init__(self, actions, prior=1.0):
        self.totals, self.counts = np.full(actions, prior), np.ones(actions)

    def decide(self, context, graph):
        return Decision(int(np.argmax(self.totals / self.counts)))

    def learn(self, decision, rewards):
        for action, reward in rewards.items():  # Every reward that the graph revealed.
            self.totals[action] += reward
            self.counts[action] += 1


CLICKS = {"kind": "clicks", "actions": 10, "top_rate": 0.5}
EXPERIMENT = {
    "horizon": 300,
    "repeats": 5,
    "scenario": [
        {"name": "no side observations", "environment": CLICKS, "graph": "bandit"},
        {"name": "two cliques", "environment": CLICKS, "graph": {"kind": "cliques", "count": 2}},
    ],
    "policy": ["ids", "thompson", "uniform", {"kind": FollowTheLeader}],
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        results = compare(EXPERIMENT, out, jobs=1)
    for scenario in results.scenarios:
        alpha, _ = scenario["graph_bounds"]["independence_number"]
        print(f"{scenario['scenario']} (independence number {alpha:.0f})")
        for row in results.ranking:
            if row["scenario"] == scenario["scenario"]:
                print(f"  {row['policy']:16} regret {row['regret_mean']:5.1f}  {row['verdict']}")
