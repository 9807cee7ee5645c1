"""A heaviest independent set: reductions, and then rounds on each component that remains."""

from collections.abc import Callable

import numpy as np

from ...compiled.bits import Counters
from ...core.arrays import Mask
from ...core.deadline import Deadline
from ..cliques import clique_shares
from ..conflicts import Graph, components
from ..search.local_search import greedy_set
from .annealing import Annealing
from .portfolio import Component, WeightedBracket
from .reductions import Reduction
from .search import Search


def heaviest_set(
    graph: Graph,
    weights: Counters,
    exact: bool,
    deadline: Deadline,
    report: Callable[[int, int], None],
) -> tuple[Mask, int]:
    """Return the best set found and an upper bound. ``report`` is told both bounds as they move.

    Unless ``exact``, bounds that differ only by rounding end the search.
    """
    reduction = Reduction(graph, weights)
    reduction.exhaust(deadline)
    core, residual = reduction.graph, reduction.weights
    if not core.size:
        return reduction.lift(np.zeros(0, np.bool_)), reduction.gain
    chosen, shares = Annealing(core, residual).best, clique_shares(core, residual)
    lower, upper = reduction.gain + int(residual[chosen].sum()), reduction.gain + int(shares.sum())

    def move(lower_by: int, upper_by: int) -> None:
        nonlocal lower, upper
        lower, upper = lower + lower_by, upper + upper_by
        report(lower, upper)

    report(lower, upper)
    hard = []
    for nodes, part in components(core):
        if deadline.passed:
            break
        start = chosen[nodes], int(shares[nodes].sum())
        component = Component(WeightedBracket(part, residual[nodes], start, deadline, move), exact)
        component.play_round(1.0)
        chosen[nodes] = component.bracket.best
        if component.active:
            hard.append((nodes, component))
    while hard := [(nodes, component) for nodes, component in hard if component.active]:
        for nodes, component in hard:
            component.play_round(1.0 if len(hard) == 1 else 0.5)
            chosen[nodes] = component.bracket.best
    chosen = reduction.lift(chosen)
    return (chosen if lower == upper else greedy_set(graph, chosen)), upper


def run_each_kernel(graph: Graph, weights: Counters) -> None:
    """Compile the kernels for weights, on a small graph that the reductions shrink."""
    heaviest_set(graph, weights, True, Deadline(None), lambda *_: None)
    Annealing(graph, weights)
    clique_shares(graph, weights)
    search = Search(graph, weights)
    search.estimate(1, 0)
    search.upper()
    search.run(1, 0)
