"""How each method chooses its sets, for one problem to a row."""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Indices, Mask, Matrix, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, diagonal, labels_at, per_graph, rows
from ..core.results import NodeSetResult, Result
from ..core.rounding import sum_down, sum_up
from ..core.scalars import generator, listing
from ..domination.numbers import dominate
from ..domination.problem import Covering, Goal, indicator, permitted, require_permitted
from ..domination.solver import cover_each, remembered
from . import kernels

METHODS = ("greedy", "lp", "weighted-lp", "exact")

_NOISE = 1e-10  # A smaller weight is rounding, and must not use up a random number.


class Rounds(NamedTuple):
    """Checked arguments. ``costs`` has an entry for each action, and ``gamma`` one for each row.

    An action of infinite cost is never chosen, and the *best* action is the best of the others.
    """

    graph: FeedbackGraph
    gaps: Matrix
    candidates: Mask
    costs: Vector | None
    gamma: Vector | None


def choose(rounds: Rounds, method: str, repair: bool, rng: object) -> Mask:
    """Return each row's set. It holds the best action."""
    graph, gaps, candidates, costs, _ = rounds
    indptr, indices = edges(graph)
    problem = _problem(rounds)
    if method in ("greedy", "exact"):
        chosen = np.zeros(gaps.shape, np.bool_)
    else:
        chosen = _draw(rounds, problem, method, rng)
        kernels.prune(
            indptr, indices, problem.costs if costs is None else costs, candidates, chosen
        )
    kernels.add_best(_permitted_gaps(rounds), chosen)
    if method == "exact" or (repair and costs is not None):
        time_limit = None if method == "exact" else 0.0  # With no time, the search is greedy.
        for prices, wanted, row in zip(_prices(rounds, problem), candidates, chosen, strict=True):
            _complete(graph, problem._replace(costs=prices), wanted, row, Deadline(time_limit))
    elif repair or method == "greedy":
        kernels.complete(indptr, indices, gaps, candidates, chosen)
    return chosen


def cheapest(rounds: Rounds, deadline: Deadline) -> tuple[Mask, Result]:
    """Solve the first row. Also return the set's price, with its bounds."""
    if rounds.gamma is not None and rounds.gamma[0] > kernels.MAX_COST / (
        np.ptp(rounds.gaps).item() or 1.0
    ):
        raise InputError(
            f"gamma times the spread of the gaps is over {kernels.MAX_COST:g}; lower it"
        )
    edges(rounds.graph)
    problem = _problem(rounds)
    problem = problem._replace(costs=_prices(rounds, problem)[0])
    chosen, best = np.zeros(len(rounds.graph), np.bool_), _permitted_gaps(rounds)[0].argmin()
    chosen[best] = True
    rest = _complete(rounds.graph, problem, rounds.candidates[0], chosen, deadline)
    lower = sum_down(np.array([problem.costs[best], rest.lower_bound]))
    cost = sum_up(problem.costs[chosen])
    return chosen, Result(cost, lower, cost, rest.status)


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


def _problem(rounds: Rounds) -> Covering:
    """The problem of covering every node that a permitted action reveals."""
    if rounds.costs is None:
        return _unit_problem(rounds.graph)
    if rounds.costs.min() == np.inf:
        raise InputError("every cost is infinite, so no action may be played; make one finite")
    problem = permitted(rounds.graph, rounds.costs)
    require_permitted(rounds.graph, problem, np.asarray(rounds.candidates.any(axis=0)))
    return problem


def _permitted_gaps(rounds: Rounds) -> Matrix:
    if rounds.costs is None:
        return rounds.gaps
    return np.where(rounds.costs < np.inf, rounds.gaps, np.inf)


def _prices(rounds: Rounds, problem: Covering) -> Matrix:
    gamma = np.zeros(len(rounds.gaps)) if rounds.gamma is None else rounds.gamma
    return kernels.prices(problem.costs, rounds.gaps, gamma)


def _draw(rounds: Rounds, problem: Covering, method: str, rng: object) -> Mask:
    if rng is None:
        raise InputError(f"method={method!r} draws at random; pass rng, a Generator or a seed")
    graph, gaps, candidates, costs, gamma = rounds
    draws, chosen = generator(rng), np.zeros(gaps.shape, np.bool_)
    if method == "lp":
        if costs is None:
            played, weights = _unit_vertex(graph)
        else:
            played, weights = _vertex(graph, costs.tobytes(), problem)
        chosen[:, played] = draws.random((len(gaps), played.size)) < weights
        return chosen
    if costs is None and gamma is None:
        rounds = rounds._replace(gamma=np.full(len(gaps), np.nan))
    weights = cover_each(problem, _prices(rounds, problem), candidates).ravel()
    (drawn,) = (weights > _NOISE).nonzero()
    chosen.ravel()[drawn] = draws.random(drawn.size) < weights[drawn]
    return chosen


def _complete(
    graph: FeedbackGraph, problem: Covering, candidates: Mask, chosen: Mask, deadline: Deadline
) -> NodeSetResult:
    """Add to ``chosen`` the cheapest actions that cover the other candidates."""
    left = uncovered(graph, chosen.nonzero()[0].astype(np.int32), candidates)
    result = dominate(graph, problem._replace(demand=indicator(left)), deadline)
    chosen[result.indices] = True
    return result


def _vertex(graph: FeedbackGraph, key: bytes, problem: Covering) -> tuple[Indices, Vector]:
    weights = remembered(graph, key, problem, Goal(Deadline(None), vertex=True)).cover
    played = np.flatnonzero(weights > _NOISE).astype(np.int32)
    return played, weights[played]


@per_graph
def _unit_vertex(graph: FeedbackGraph) -> tuple[Indices, Vector]:
    return _vertex(graph, b"", _unit_problem(graph))


@per_graph
def _unit_problem(graph: FeedbackGraph) -> Covering:
    return permitted(graph, None)
