"""Exploration sets (Algorithms 2 and 3 of Gong and Zhang) and inverse gap weighting.

An action's *gap* is the best estimated reward minus its own.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Set
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.arguments import VectorLike, by_node, positions, vector
from ..core.arrays import Indices, Mask, Matrix, Vector
from ..core.errors import InputError, warn
from ..core.frames import aligned, is_frame, is_series, is_table, match, order, real_array, unpack
from ..core.graph import FeedbackGraph, GraphLike, as_graph, diagonal, labels_at, per_graph, rows
from ..core.scalars import choice, generator, listing, real
from ..domination import cover_each, fractional_domination
from . import kernels as kernels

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
    table = _gap_table(vector(graph, gaps, "gaps")[None], graph)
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
    wanted, gamma = _mask(candidates, table.shape, "candidates"), aligned(gamma, gaps, "gamma")
    return _choose(graph, _gap_table(table, graph), wanted, method, repair, rng, gamma)


def inverse_gap_weights(
    gaps: ArrayLike, gamma: ArrayLike, *, support: ArrayLike | None = None
) -> Vector:
    """Return the distribution that plays each action less as its gap grows.

    In a support of ``S`` actions, each has probability ``1 / (S + gamma * gap)``, with gaps
    measured from the smallest one there. The action with that smallest gap takes the rest.

    Parameters
    ----------
    gaps
        A vector of gaps, 0 or more, or an ``(n, K)`` array with one problem to a row.
    gamma
        0 or more, and 0 gives the uniform distribution. For rows, a number or one for each.
    support
        The positions that may be played, such as an exploration set's ``indices``, or a boolean
        mask shaped like ``gaps``. Rows need the mask. Left out, every action. Where ``gaps`` has
        names, a mask with names is matched to them, and a Series takes a list of its names too.
        The result follows the order of ``gaps``, or of its first row.

    Examples
    --------
    >>> inverse_gap_weights([0.0, 0.2, 0.8], gamma=10, support=[0, 2])
    array([0.9, 0. , 0.1])
    """
    if not isinstance(gaps, np.ndarray):
        gaps, gamma, support = _without_names(gaps, gamma, support)
    array = real_array(gaps, "gaps")
    if array.ndim not in (1, 2) or array.shape[-1] == 0:
        raise InputError(f"gaps has shape {array.shape}, but needs (K,) or (n, K) with K above 0")
    if array.ndim == 1 and support is not None:
        support = _mask_of_positions(support, array.size)
    table = _gap_table(array.reshape(-1, array.shape[-1]))
    allowed = _mask(support, array.shape, "support").reshape(table.shape)
    weights = np.zeros(table.shape)
    if not kernels.weigh(table, _gammas(gamma, len(table)), allowed, weights):
        raise InputError("support is empty; each distribution needs at least one action")
    return weights.reshape(array.shape)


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
    gammas = None if gamma is None else _gammas(gamma, len(gaps))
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


def _gap_table(gaps: Matrix, graph: FeedbackGraph | None = None) -> Matrix:
    table = np.ascontiguousarray(gaps, np.float64)
    table = table if table.flags.behaved else table.copy()  # Read-only would compile again.
    if not kernels.all_usable(table):
        row, a = np.argwhere(~(np.isfinite(table) & (table >= 0.0)))[0]
        place = f"position {a}" if graph is None else f"node {graph.labels[a]!r}"
        place += f" in row {row}" if len(table) > 1 else ""
        value = "NaN" if np.isnan(table[row, a]) else table[row, a]
        raise InputError(
            f"gaps is {value} at {place}; a gap is the best reward minus the action's own, "
            "so it is finite and 0 or more"
        )
    return table


def _gammas(gamma: ArrayLike, count: int) -> Vector:
    if gamma is None or isinstance(gamma, float | int | str):
        return np.full(count, real(gamma, "gamma", 0))
    gammas = real_array(gamma, "gamma")
    if gammas.shape not in ((), (count,)):
        raise InputError(f"gamma has shape {gammas.shape}; give one number, or one for each row")
    gammas = np.full(count, gammas, np.float64)
    if not kernels.all_usable(gammas[None]):
        for value in gammas.tolist():
            real(value, "gamma", 0)  # Raises at the first bad one.
    return gammas


def _mask(values: ArrayLike | None, shape: tuple[int, ...], name: str) -> Mask:
    if values is None:
        return np.ones(shape, np.bool_)
    mask = real_array(values, name)
    if mask.dtype != np.bool_ or mask.shape != shape:
        raise InputError(
            f"{name} must be a boolean mask of shape {shape}, "
            f"not {mask.dtype} of shape {mask.shape}"
        )
    return mask.copy()  # Contiguous and writable, as the kernels were compiled for.


def _warn_if_reordered(graph: FeedbackGraph, gaps: object) -> None:
    found = match(unpack(gaps).columns, graph.labels)
    if found is not None and found != sorted(found):
        warn(
            "candidates has no names, so it follows graph.labels, but the columns of gaps are in "
            "another order; give candidates as a frame too"
        )


def _without_names(gaps: Any, gamma: Any, support: Any) -> tuple[Any, Any, Any]:
    """Put whatever has names in the order of ``gaps``."""
    if is_series(gaps):
        return gaps, gamma, _support_of_series(support, gaps)
    if not is_table(gaps):
        return gaps, gamma, support
    cells, _, columns = unpack(gaps)
    if is_table(support):
        mask, _, names = unpack(aligned(support, gaps, "support"))
        support = mask[:, order(names, columns, "the columns of support", "those of gaps")]
    return cells, aligned(gamma, gaps, "gamma"), support


def _support_of_series(support: Any, gaps: Any) -> Any:
    if is_series(support) and support.dtype.kind == "b":
        return aligned(support, gaps, "support")
    if not np.iterable(support) or isinstance(support, str):
        return support
    given, names = list(support), gaps.index.tolist()
    if any(not isinstance(item, Real | np.bool_) for item in given):
        if strangers := [item for item in given if item not in names]:
            raise InputError(f"support names {listing(strangers)}, which gaps does not have")
        return gaps.index.isin(given)
    positional = not any(isinstance(item, bool | np.bool_) for item in given)
    if positional and any(item in names and names.index(item) != item for item in given):
        warn("support goes by position, not by the index of gaps; a mask would leave no doubt")
    return given


def _mask_of_positions(support: ArrayLike, size: int) -> Mask:
    given = real_array(list(support) if isinstance(support, Set) else support, "support")
    if given.dtype == np.bool_:
        return given
    mask = np.zeros(size, np.bool_)
    if given.size:
        if (
            given.dtype.kind not in "iu"
            or given.ndim != 1
            or given.min() < 0
            or given.max() >= size
        ):
            raise InputError(
                f"support must list positions from 0 to {size - 1}, not {support!r:.60}"
            )
        mask[given] = True
    return mask
