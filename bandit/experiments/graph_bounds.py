"""Bounds on the numbers of a scenario's graph, against which its regret is to be read."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress

import graphopt
from graphopt import FeedbackGraph, InputError, Result

_SECONDS = 1.0  # For each quantity. Bounds that meet within this are the same on every machine.


def graph_bounds(graph: FeedbackGraph) -> dict[str, tuple[float, float]]:
    """Return each quantity's lower and upper bound, by its solver's name."""
    solvers: Mapping[str, Callable[..., Result]] = {
        "independence_number": graphopt.independence_number,
        "fractional_domination": graphopt.fractional_domination,
        "domination_number": graphopt.domination_number,
        "weak_domination_number": graphopt.weak_domination_number,
    }
    bounds = {}
    for name, solve in solvers.items():
        with suppress(InputError):  # Nothing dominates a graph in which some node is never seen.
            result = solve(graph, time_limit=_SECONDS)
            if math.isfinite(result.upper_bound):  # JSON has no infinity.
                bounds[name] = float(result.lower_bound), float(result.upper_bound)
    return bounds
