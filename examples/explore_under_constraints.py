"""Explore a network with its hubs capped, see what that costs, and spend a small budget.

Run it with `python examples/explore_under_constraints.py`.
"""

import networkx as nx
import numpy as np

import graphopt

# Making an offer to a member of the club also shows how that member's friends would answer.
club = graphopt.FeedbackGraph.from_edges(list(nx.karate_club_graph().edges))
rewards = np.random.default_rng(0).random(len(club))
problem = {"rewards": rewards, "gamma": 30}

free = graphopt.minimize_dec(club, **problem)
limits = {
    "at_most": {0: 0.02, 33: 0.02},
    "min_seen": 0.05,
    "constraints": [{"coefficients": dict.fromkeys(range(10), 1), "at_least": 0.4}],
}
held = graphopt.minimize_dec(club, **problem, **limits)
print(f"dec: {free.value:.4f} when free, {held.value:.4f} within the limits ({held.status})")
print("rechecked:", graphopt.verify(held, club, **problem, **limits).proved)

for keyword, prices in held.prices.items():
    dearest = abs(prices).argmax()
    print(f"dearest of {keyword}: number {dearest}, at {prices[dearest]:.3f}")

edges = graphopt.sensitivity(held, club, **problem, **limits).edges.tocoo()
steepest = edges.data.argmin()
print(f"the edge that matters most: {edges.row[steepest]} reveals {edges.col[steepest]}")

for budget in range(1, 5):
    cover = graphopt.max_coverage(club, budget=budget)
    print(f"a budget of {budget} reveals {cover.value} of {len(club)} members ({cover.status})")
