"""Bounds on the numbers of a scenario's graph, against which its regret is to be read."""

import math
from contextlib import suppress

import graphopt
from graphopt import FeedbackGraph, InputError

QUANTITIES = (
    "independence_number",
    "fractional_domination",
    "domination_number",
    "weak_domination_number",
)
_SECONDS = 1.0  # For each quantity. Bounds that meet within this are the same on every machine.


def graph_bounds(graph: FeedbackGraph) -> dict[str, tuple[float, float]]:
    """Return each quantity's lower and upper bound, by its solver's name."""
    bounds = {}
    for name in QUANTITIES:
        with suppress(InputError):  # Nothing dominates a graph in which some node is never seen.
            result = getattr(graphopt, name)(graph, time_limit=_SECONDS)
            if math.isfinite(result.upper_bound):  # JSON has no infinity.
                bounds[name] = float(result.lower_bound), float(result.upper_bound)
    return bounds
