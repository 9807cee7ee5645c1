"""Exploration sets (Algorithms 2 and 3 of Gong and Zhang).

An action's *gap* is the best estimated reward minus its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..compiled.jit import always_compile
from ..core.array_checks import checked_mask
from ..core.arrays import Indices, Mask, Matrix
from ..core.deadline import Deadline
from ..core.display import Displayed
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, labels_at
from ..core.names import aligned, is_frame, is_table, match, unpack
from ..core.results import Status
from ..core.scalars import choice, flag
from ..core.vectors import VectorLike, by_node, nonnegative, positions, vector
from .arguments import checked_gammas, checked_gaps
from .selection import METHODS, Rounds, cheapest, choose, uncovered


@dataclass(frozen=True, eq=False)
class ExplorationSet(Displayed):
    """Actions whose observations cover the candidates.

    Attributes
    ----------
    nodes, indices
        The set, by label and by ascending position.
    uncovered
        The labels of the candidates that no member reveals. Only a rounded LP leaves any.
    cost, lower_bound, status
        For ``"exact"``, the set's total price, a bound on that of any such set, and whether the
        two meet. The bound rests on the search. For the other methods, ``None``.
    """

    nodes: tuple[Hashable, ...]
    indices: Indices = field(repr=False)
    uncovered: tuple[Hashable, ...]
    cost: float | None = field(default=None, repr=False)
    lower_bound: float | None = field(default=None, repr=False)
    status: Status | None = field(default=None, repr=False)


def exploration_set(
    graph: GraphLike,
    gaps: VectorLike,
    *,
    method: str = "greedy",
    candidates: Iterable[Hashable] | None = None,
    repair: bool = False,
    rng: np.random.Generator | int | None = None,
    gamma: float | None = None,
    costs: VectorLike | None = None,
    time_limit: float | None = None,
) -> ExplorationSet:
    """Choose a few actions that between them reveal the candidates.

    The permitted action with the smallest gap (the first, among ties) is always a member.

    Parameters
    ----------
    graph
        A 0/1 graph with all its self-loops, in which playing ``i`` reveals ``j`` if ``G[i, j]``.
    gaps
        Every action's gap, 0 or more, as a vector or by label.
    method
        ``"greedy"`` goes by ascending gap and takes each candidate not yet revealed. ``"lp"``
        draws each action with its weight in the fractional domination LP. ``"weighted-lp"`` draws
        from the LP that covers the candidates alone, at a price of ``cost + gamma * gap`` for each
        action. ``"exact"`` finds a cheapest set at those prices, which is NP-hard.
    candidates
        The labels of the actions that may still be the best. Left out, all of them.
    repair
        Whether to complete a drawn set greedily. Otherwise it covers only on average.
    rng
        A generator or a seed, which both LP methods need.
    gamma
        The weight of the gaps in the price. Left out, it is 0, except for ``"weighted-lp"`` with no
        ``costs``: there it is ``K**2`` over the largest gap, so that size only breaks near ties.
    costs
        The cost of each action, 0 or more, as a vector or by label, for any method but
        ``"greedy"``. Left out, each is 1. An infinite cost forbids the action.
    time_limit
        For ``"exact"``, the seconds after which to return the best set so far.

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
    >>> found = exploration_set(star, gaps, method="exact", costs=[5, 1, 1, 1])
    >>> found.nodes, found.cost
    ((1, 2, 3), 3.0)
    """
    graph = as_graph(graph)
    wanted = np.full(len(graph), candidates is None)
    if candidates is not None:
        wanted[positions(graph, candidates, "candidates")] = True
    table = checked_gaps(vector(graph, gaps, "gaps")[None], graph)
    rounds = _rounds(graph, table, wanted[None], method, repair, gamma, costs)
    proof: dict[str, Any] = {}
    if method == "exact":
        chosen, price = cheapest(rounds, Deadline(time_limit))
        proof = {"cost": price.value, "lower_bound": price.lower_bound, "status": price.status}
    elif time_limit is None:
        chosen = choose(rounds, method, repair, rng)[0]
    else:
        raise InputError(f"time_limit is for method='exact'; leave it out for {method!r}")
    members = chosen.nonzero()[0].astype(np.int32)
    missed = uncovered(graph, members, wanted).nonzero()[0].astype(np.int32)
    return ExplorationSet(labels_at(graph, members), members, labels_at(graph, missed), **proof)


def exploration_sets(
    graph: GraphLike,
    gaps: ArrayLike,
    *,
    method: str = "greedy",
    candidates: ArrayLike | None = None,
    repair: bool = False,
    rng: np.random.Generator | int | None = None,
    gamma: ArrayLike | None = None,
    costs: VectorLike | None = None,
) -> Mask:
    """Run `exploration_set` on each row of ``gaps``, and return the sets as a mask.

    ``gaps``, the boolean mask ``candidates`` and the result all have shape ``(n, K)``, and
    ``gamma`` is a number or one for each row. One vector of ``costs`` serves every row. The sets
    are those of ``n`` single calls that share one generator. The columns of a frame, and rows that
    are Series or mappings, go by label. Those of a plain array, and so of the result, follow
    ``graph.labels``.

    Examples
    --------
    >>> from graphopt import families
    >>> exploration_sets(families.star(3), [[0.0, 0.1, 0.2], [0.5, 0.0, 0.2]])
    array([[ True, False, False],
           [False,  True,  True]])
    """
    always_compile("covering", "domination", "exploration")
    graph = as_graph(graph)
    table = by_node(graph, gaps, "gaps")
    if candidates is None:
        wanted = np.ones(table.shape, np.bool_)
    else:
        if is_frame(gaps) and not is_table(candidates):
            _require_graph_order(graph, gaps)
        marks = by_node(graph, aligned(candidates, gaps, "candidates"), "candidates")
        wanted = checked_mask(marks, table.shape, "candidates")
    gamma = aligned(gamma, gaps, "gamma")
    rounds = _rounds(graph, checked_gaps(table, graph), wanted, method, repair, gamma, costs)
    return choose(rounds, method, repair, rng)


def _rounds(
    graph: FeedbackGraph,
    gaps: Matrix,
    candidates: Mask,
    method: str,
    repair: bool,
    gamma: ArrayLike | None,
    costs: VectorLike | None,
) -> Rounds:
    choice(method, "method", METHODS)
    flag(repair, "repair")
    if costs is not None and method == "greedy":
        raise InputError("method='greedy' goes by the gaps alone; for costs, use method='exact'")
    gammas = None if gamma is None else checked_gammas(gamma, len(gaps))
    checked = None if costs is None else nonnegative(graph, costs, "costs", infinite=True)
    return Rounds(graph, gaps, candidates, checked, gammas)


def _require_graph_order(graph: FeedbackGraph, gaps: object) -> None:
    found = match(unpack(gaps).columns, graph.labels)
    if found is not None and found != sorted(found):
        raise InputError(
            "candidates has no names, and the columns of gaps are not in the order of "
            "graph.labels; give candidates as a frame too"
        )
