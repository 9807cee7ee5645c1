"""Exploration sets (Algorithms 2 and 3 of Gong and Zhang).

An action's *gap* is the best estimated reward minus its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from ..core.arguments import VectorLike, by_node, positions, vector
from ..core.arrays import Indices, Mask, Matrix, Vector
from ..core.errors import InputError, warn
from ..core.frames import aligned, is_frame, match, unpack
from ..core.graph import FeedbackGraph, GraphLike, as_graph, diagonal, labels_at, per_graph, rows
from ..core.scalars import choice, generator, listing
from ..domination import cover_each, fractional_domination
from . import kernels
from .arguments import checked_gammas, checked_gaps, checked_mask

METHODS = ("greedy", "lp", "weighted-lp")


@dataclass(frozen=True, eq=False)
class ExplorationSet:
    """Actions whose observations cover the candidates.

    Attributes
    ----------
    nodes, indices
        The set, by label and by ascending position.
    uncovered
        The labels of the candidates that no member reveals. Only a rounded LP leaves any.
    """

    nodes: tuple[Hashable, ...]
    indices: Indices = field(repr=False)
    uncovered: tuple[Hashable, ...]


def exploration_set(
    graph: GraphLike,
    gaps: VectorLike,
    *,
    method: str = "greedy",
    candidates: Iterable[Hashable] | None = None,
    repair: bool = False,
    rng: np.random.Generator | int | None = None,
    gamma: float | None = None,
) -> ExplorationSet:
    """Choose a few actions that between them reveal the candidates.

    The action with the smallest gap (the first, among ties) is always a member.

    Parameters
    ----------
    graph
        A 0/1 graph with all its self-loops, in which playing ``i`` reveals ``j`` if ``G[i, j]``.
    gaps
        Every action's gap, 0 or more, as a vector or by label.
    method
        ``"greedy"`` goes by ascending gap and takes each candidate not yet revealed. ``"lp"``
        draws each action with its weight in the fractional domination LP. ``"weighted-lp"`` draws
        from the LP that covers the candidates alone, at a cost of ``1 + gamma * gap`` an action.
    candidates
        The labels of the actions that may still be the best. Left out, all of them.
    repair
        Whether to complete a drawn set greedily. Otherwise it covers only on average.
    rng
        A generator or a seed, which both LP methods need.
    gamma
        For ``"weighted-lp"``. Left out, it is ``K**2`` over the largest gap, so that the gaps
        decide and the size of the set breaks near ties.

    Raises
    ------
    InputError
        If the graph has edge probabilities or lacks a self-loop, or an argument is unusable.

    Examples
    --------
    >>> from graphopt import families
    >>> star, gaps = families.star(4), [0.9, 0.0, 0.1, 0.2]
    >>> exploration_set(star, gaps)
    ExplorationSet(nodes=(1, 2, 3), uncovered=())
    >>> exploration_set(star, gaps, method="lp", rng=0).nodes
    (0, 1)
    >>> exploration_set(star, gaps, method="weighted-lp", gamma=100, rng=0).nodes
    (1, 2, 3)
    """
    graph = as_graph(graph)
    wanted = np.full(len(graph), candidates is None)
    if candidates is not None:
        wanted[positions(graph, candidates, "candidates")] = True
    table = checked_gaps(vector(graph, gaps, "gaps")[None], graph)
    chosen = _choose(graph, table, wanted[None], method, repair, rng, gamma)
    members = chosen[0].nonzero()[0].astype(np.int32)
    kernels.strike_revealed(*rows(graph)[:2], members, wanted)
    uncovered = wanted.nonzero()[0].astype(np.int32)
    return ExplorationSet(labels_at(graph, members), members, labels_at(graph, uncovered))


def exploration_sets(
    graph: GraphLike,
    gaps: ArrayLike,
    *,
    method: str = "greedy",
    candidates: ArrayLike | None = None,
    repair: bool = False,
    rng: np.random.Generator | int | None = None,
    gamma: ArrayLike | None = None,
) -> Mask:
    """Run `exploration_set` on each row of ``gaps``, and return the sets as a mask.

    ``gaps``, the boolean mask ``candidates`` and the result all have shape ``(n, K)``, and
    ``gamma`` is a number or one for each row. The sets are those of ``n`` single calls that share
    one generator. The columns of a frame, and rows that are Series or mappings, go by label. Those
    of a plain array, and so of the result, follow ``graph.labels``.

    Examples
    --------
    >>> from graphopt import families
    >>> exploration_sets(families.star(3), [[0.0, 0.1, 0.2], [0.5, 0.0, 0.2]])
    array([[ True, False, False],
           [False,  True,  True]])
    """
    graph = as_graph(graph)
    table = by_node(graph, gaps, "gaps")
    if candidates is not None:
        if is_frame(gaps) and isinstance(candidates, np.ndarray):
            _warn_if_reordered(graph, gaps)
        candidates = by_node(graph, aligned(candidates, gaps, "candidates"), "candidates")
    wanted = checked_mask(candidates, table.shape, "candidates")
    gamma = aligned(gamma, gaps, "gamma")
    return _choose(graph, checked_gaps(table, graph), wanted, method, repair, rng, gamma)


def _choose(
    graph: FeedbackGraph,
    gaps: Matrix,
    candidates: Mask,
    method: str,
    repair: bool,
    rng: object,
    gamma: ArrayLike | None,
) -> Mask:
    indptr, indices = _edges(graph)
    gammas = None if gamma is None else checked_gammas(gamma, len(gaps))
    chosen = np.zeros(gaps.shape, np.bool_)
    if choice(method, "method", METHODS) != "greedy":
        if rng is None:
            raise InputError(f"method={method!r} draws at random; pass rng, a Generator or a seed")
        draws = generator(rng)
        if method == "lp":
            played, weights = _lp_vertex(graph)
            chosen[:, played] = draws.random((len(gaps), played.size)) < weights
        else:
            costs = kernels.gap_costs(
                gaps, np.full(len(gaps), np.nan) if gammas is None else gammas
            )
            weights = cover_each(graph, costs, candidates).ravel()
            (drawn,) = (weights > 0.0).nonzero()
            chosen.ravel()[drawn] = draws.random(drawn.size) < weights[drawn]
        kernels.prune(indptr, indices, candidates, chosen)
    kernels.add_best(gaps, chosen)
    if repair or method == "greedy":
        kernels.complete(indptr, indices, gaps, candidates, chosen)
    return chosen


@per_graph
def _edges(graph: FeedbackGraph) -> tuple[Indices, Indices]:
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


@per_graph
def _lp_vertex(graph: FeedbackGraph) -> tuple[Indices, Vector]:
    weights = fractional_domination(graph).weights
    played = np.flatnonzero(weights).astype(np.int32)
    return played, weights[played]


def _warn_if_reordered(graph: FeedbackGraph, gaps: object) -> None:
    found = match(unpack(gaps).columns, graph.labels)
    if found is not None and found != sorted(found):
        warn(
            "candidates has no names, so it follows graph.labels, but the columns of gaps are in "
            "another order; give candidates as a frame too"
        )
