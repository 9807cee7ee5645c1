"""How each method chooses its sets, for one problem to a row."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask, Matrix, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, diagonal, labels_at, per_graph, rows
from ..core.results import NodeSetResult
from ..core.scalars import generator, listing
from ..core.vectors import by_label
from ..domination import cover_each, dominate, fractional_domination
from . import kernels

METHODS = ("greedy", "lp", "weighted-lp", "exact")


class Rounds(NamedTuple):
    """Checked arguments. ``costs`` has an entry for each action, and ``gamma`` one for each row."""

    graph: FeedbackGraph
    gaps: Matrix
    candidates: Mask
    costs: Vector | None
    gamma: Vector | None


def choose(rounds: Rounds, method: str, repair: bool, rng: object) -> Mask:
    """Return each row's set. It holds the best action."""
    graph, gaps, candidates, costs, _ = rounds
    indptr, indices = edges(graph)
    if method in ("greedy", "exact"):
        chosen = np.zeros(gaps.shape, np.bool_)
    else:
        chosen = _draw(rounds, method, rng)
        kernels.prune(indptr, indices, _costs(rounds), candidates, chosen)
    kernels.add_best(gaps, chosen)
    if method == "exact":
        _complete_cheaply(rounds, chosen, None)
    elif repair and costs is not None:
        _complete_cheaply(rounds, chosen, 0.0)
    elif repair or method == "greedy":
        kernels.complete(indptr, indices, gaps, candidates, chosen)
    return chosen


def cheapest(rounds: Rounds, deadline: Deadline) -> tuple[Mask, NodeSetResult, float]:
    """Solve the first row. Also return the search's result, and the price of the best action."""
    if rounds.gamma is not None and rounds.gamma[0] > kernels.MAX_COST / (
        np.ptp(rounds.gaps).item() or 1.0
    ):
        raise InputError(
            f"gamma times the spread of the gaps is over {kernels.MAX_COST:g}; lower it"
        )
    chosen, best = np.zeros(len(rounds.graph), np.bool_), rounds.gaps[0].argmin()
    chosen[best] = True
    prices = _prices(rounds)[0]
    result = _complete_row(rounds.graph, prices, rounds.candidates[0], chosen, deadline)
    return chosen, result, float(prices[best])


def uncovered(graph: FeedbackGraph, members: Indices, candidates: Mask) -> Mask:
    """Mark the candidates that no member reveals."""
    left = candidates.copy()
    kernels.strike_revealed(*edges(graph), members, left)
    return left


@per_graph
def edges(graph: FeedbackGraph) -> tuple[Indices, Indices]:
    """The rows of a graph that is fit for exploration sets."""
    if not graph.binary:
        fault = "has edge probabilities"
    elif graph.self_loop_count < len(graph):
        loopless = np.flatnonzero(diagonal(graph) == 0.0).astype(np.int32)
        fault = f"has no self-loop at {listing(labels_at(graph, loopless))}"
    else:
        return rows(graph)[:2]
    raise InputError(
        f"exploration sets need a 0/1 graph with all its self-loops, but this graph {fault}; "
        "minimize_dec gives a distribution on any graph"
    )


def _draw(rounds: Rounds, method: str, rng: object) -> Mask:
    if rng is None:
        raise InputError(f"method={method!r} draws at random; pass rng, a Generator or a seed")
    graph, gaps, candidates, costs, gamma = rounds
    draws, chosen = generator(rng), np.zeros(gaps.shape, np.bool_)
    if method == "lp":
        played, weights = _plain_vertex(graph) if costs is None else _vertex(graph, costs)
        chosen[:, played] = draws.random((len(gaps), played.size)) < weights
        return chosen
    if costs is None and gamma is None:
        rounds = rounds._replace(gamma=np.full(len(gaps), np.nan))
    weights = cover_each(graph, _prices(rounds), candidates).ravel()
    (drawn,) = (weights > 0.0).nonzero()
    chosen.ravel()[drawn] = draws.random(drawn.size) < weights[drawn]
    return chosen


def _complete_cheaply(rounds: Rounds, chosen: Mask, time_limit: float | None) -> None:
    """Add to each row the cheapest actions that cover the rest. With no time, that is greedy."""
    for prices, wanted, row in zip(_prices(rounds), rounds.candidates, chosen, strict=True):
        _complete_row(rounds.graph, prices, wanted, row, Deadline(time_limit))


def _complete_row(
    graph: FeedbackGraph, prices: Vector, candidates: Mask, chosen: Mask, deadline: Deadline
) -> NodeSetResult:
    left = uncovered(graph, chosen.nonzero()[0].astype(np.int32), candidates)
    result = dominate(graph, prices, left, deadline)
    chosen[result.indices] = True
    return result


def _costs(rounds: Rounds) -> Vector:
    return _unit_costs(rounds.graph) if rounds.costs is None else rounds.costs


def _prices(rounds: Rounds) -> Matrix:
    gamma = np.zeros(len(rounds.gaps)) if rounds.gamma is None else rounds.gamma
    return kernels.prices(_costs(rounds), rounds.gaps, gamma)


def _vertex(graph: FeedbackGraph, costs: Vector | None = None) -> tuple[Indices, Vector]:
    weights = fractional_domination(graph, costs=by_label(graph, costs)).weights
    played = np.flatnonzero(weights).astype(np.int32)
    return played, weights[played]


_plain_vertex = per_graph(_vertex)


@per_graph
def _unit_costs(graph: FeedbackGraph) -> Vector:
    return np.ones(len(graph))
