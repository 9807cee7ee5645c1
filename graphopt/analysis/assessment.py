"""`assess`: what someone else's answer is worth, and how far it is from the optimum."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.array_checks import real_array
from ..core.arrays import Vector
from ..core.constraints import KEYWORDS, checked_constraints
from ..core.display import Displayed, figure
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, labels_at
from ..core.names import Frame, are_placeholders, is_frame, match, order, unpack
from ..core.results import Result
from ..core.scalars import choice, listing
from ..core.vectors import positions, shuffled, vector
from . import constraints
from .catalogue import QUANTITIES, quantity_of, require_arguments, solve
from .certificates import Refuted, mask

ROUNDING = 1e-6
"""By how much a point may miss a constraint and be forgiven: a few roundings in float32."""


@dataclass(frozen=True, eq=False)
class Assessment(Displayed):
    """A point, held against the optimum.

    Attributes
    ----------
    feasible
        Whether the point meets every constraint, up to rounding.
    value
        Its objective, after any rounding is taken out.
    optimum
        The objective of our own answer, ``best``, whose bounds enclose the true optimum.
    gap
        A bound on how much worse ``value`` is than the true optimum, in the objective's units.
        It is infinite if the point is not feasible.
    violations
        What the point violates, and where.
    """

    feasible: bool
    value: float
    optimum: float
    gap: float
    violations: tuple[str, ...]
    best: Any = field(repr=False)


def assess(
    quantity: str, point: Any, graph: GraphLike, *, time_limit: float | None = None, **problem: Any
) -> Assessment:
    """Say whether anyone's answer is feasible, what it is worth, and how far from optimal it is.

    The problem is solved for its bounds, and the point is valued by the code of `verify`.

    Parameters
    ----------
    quantity
        ``"dec"``, ``"information_ratio"``, ``"exploration_set"``, or the name of another solver.
    point
        A distribution or the LP's weights, as a vector or by label; a list of nodes; or theta's
        primal matrix. It may miss a constraint by 1e-6. A result stands for its point.
    graph, **problem
        As for `verify`.
    time_limit
        Seconds for the solve. ``gap`` is then measured from the bound that was reached.

    Raises
    ------
    InputError
        If the problem is unusable, or the point has the wrong shape or names an unknown node.

    Examples
    --------
    >>> from graphopt import families
    >>> found = assess("independence_number", [0], families.star(4))
    >>> found.feasible, found.value, found.optimum, found.gap
    (True, 1, 3, 2)
    >>> assess("fractional_domination", [0.5, 0.5, 0.5, 0.25], families.star(4)).violations
    ('node 3 is covered only to 0.75',)
    """
    entry = QUANTITIES[choice(quantity, "quantity", QUANTITIES)]
    problem = {name: value for name, value in problem.items() if value is not None}
    for name in problem:
        choice(name, f"argument of {quantity}", entry.arguments)
    require_arguments(quantity, problem)
    loops = False if entry.packing else None
    graph = as_graph(graph, add_self_loops=loops, probabilities=entry.uses_probabilities)
    settings = {"tol": problem.pop("tol")} if "tol" in problem else {}
    for name in problem.keys() & {"targets", "candidates", "constraints"}:
        if isinstance(problem[name], Iterator):  # It is read twice.
            problem[name] = list(problem[name])
    return judge(point, solve(quantity, graph, problem | settings, time_limit), graph, problem)


def judge(point: Any, best: Any, graph: FeedbackGraph, problem: dict[str, Any]) -> Assessment:
    """Value a point as `verify` would if it stood in our own answer, `best`."""
    entry = QUANTITIES[quantity_of(best)]
    name = next(name for name in _POINTS if hasattr(best, name))
    if isinstance(point, type(best)):
        point = getattr(point, name) if name == "nodes" else _by_label(point, name)
    with np.errstate(all="ignore"):
        value, violations = _POINTS[name](point, best, graph, problem)
    optimum = best.value if isinstance(best, Result) else best.cost
    gap = math.inf
    if not violations:
        distance = best.upper_bound - value if entry.maximises else value - best.lower_bound
        gap = max(distance, 0)
    return Assessment(not violations, value, optimum, gap, tuple(violations), best)


def _by_label(result: Any, name: str) -> Any:
    values = getattr(result, name)
    if name == "primal":
        return Frame(values, result.labels, result.labels)
    return dict(zip(result.labels, values, strict=True))


def _value(answer: Any, graph: FeedbackGraph, problem: dict[str, Any]) -> tuple[float, list[str]]:
    try:
        return QUANTITIES[quantity_of(answer)].prove(answer, graph, **problem).value, []
    except Refuted as refutation:
        return refutation.value, [str(refutation)]


def _of_set(
    point: Any, best: Any, graph: FeedbackGraph, problem: dict[str, Any]
) -> tuple[float, list[str]]:
    nodes = labels_at(graph, np.unique(positions(graph, point, "point")))
    return _value(replace(best, nodes=nodes), graph, problem)


def _of_distribution(
    point: Any, best: Any, graph: FeedbackGraph, problem: dict[str, Any]
) -> tuple[float, list[str]]:
    p, violations = _clipped(graph, point)
    if not abs(p.sum() - 1.0) <= ROUNDING:
        violations.append(f"the probabilities add up to {figure(p.sum())}, not 1")
    if not 0.0 < p.sum() < math.inf:
        return math.nan, violations
    p /= p.sum()
    free = {key: value for key, value in problem.items() if key not in KEYWORDS}
    if best.quantity == "dec":
        if unseen := labels_at(graph, np.flatnonzero(graph.to_sparse().T @ p == 0.0)):
            violations.append(f"no action that is played reveals {listing(unseen)}")
        limits = checked_constraints(graph, *map(problem.get, KEYWORDS))
        violations += constraints.violations(graph, limits, p, ROUNDING)
    return _value(replace(best, probabilities=p), graph, free)[0], violations


def _of_weights(
    point: Any, best: Any, graph: FeedbackGraph, problem: dict[str, Any]
) -> tuple[float, list[str]]:
    z, violations = _clipped(graph, point)
    costs = vector(graph, problem.get("costs", 1.0), "costs", default=1.0, infinite=True)
    if (forbidden := np.flatnonzero((costs == math.inf) & (z > ROUNDING))).size:
        violations.append(f"an infinite cost forbids {listing(labels_at(graph, forbidden))}")
    z[(costs == math.inf) & (z <= ROUNDING)] = 0.0
    seen = np.asarray(graph.to_sparse().T @ z)
    cover = np.where(mask(graph, problem.get("targets")), seen, 1.0)
    value = float(costs[z > 0.0] @ z[z > 0.0])
    if cover.min() >= 1.0 - ROUNDING:
        return value / min(float(cover.min()), 1.0), violations
    others = np.count_nonzero(cover < 1.0 - ROUNDING) - 1
    worst = f"node {graph.labels[cover.argmin()]!r} is covered only to {figure(cover.min())}"
    return value, [*violations, f"{worst}, and {others:,} more fall short" if others else worst]


def _of_matrix(
    point: Any, best: Any, graph: FeedbackGraph, problem: dict[str, Any]
) -> tuple[float, list[str]]:
    X, size = _matrix_by_node(graph, point).astype(np.float64), len(graph)
    if X.shape != (size, size) or not np.isfinite(X).all():
        raise InputError(f"point must be a {size} x {size} matrix of finite numbers")
    edge = graph.to_dense() > 0.0
    edge = (edge | edge.T) & ~np.eye(size, dtype=np.bool_)
    misses = {
        "symmetric": np.abs(X - X.T).max(),
        "of trace 1": abs(X.trace() - 1.0),
        "0 on every edge": np.abs(X[edge]).max(initial=0.0),
        "positive semidefinite": -np.linalg.eigvalsh(X + X.T)[0] / 2,
    }
    wrong = [f"the matrix misses being {k} by {v:.3g}" for k, v in misses.items() if v > ROUNDING]
    return float(X.sum()), wrong


def _matrix_by_node(graph: FeedbackGraph, point: Any) -> NDArray[Any]:
    """Put both axes in the graph's order. Rows without names follow the columns."""
    if is_frame(point):
        point = unpack(point)
    if not isinstance(point, Frame):
        if shuffled(graph):
            raise InputError(
                "point has no names, and the graph's nodes are numbered out of order; "
                "pass pandas.DataFrame(point, index=nodes, columns=nodes)"
            )
        return real_array(point, "point")
    cells, rows, columns = point
    if len(rows) == len(columns) and are_placeholders(rows) and match(rows, columns) is None:
        rows = columns
    cells = real_array(cells, "point")[order(rows, graph.labels, "the rows of point")]
    return cells[:, order(columns, graph.labels, "the columns of point")]


def _clipped(graph: FeedbackGraph, point: Any) -> tuple[Vector, list[str]]:
    """Return a point with no entry below 0, and a violation if one was by more than rounding."""
    x = vector(graph, point, "point", default=0.0 if hasattr(point, "keys") else None)
    violations = []
    if x.min() < -ROUNDING:
        violations.append(f"node {graph.labels[x.argmin()]!r} has {figure(x.min())}, below 0")
    return np.maximum(x, 0.0), violations


# By the field of our own answer that holds its point.
_POINTS = {
    "nodes": _of_set,
    "probabilities": _of_distribution,
    "weights": _of_weights,
    "primal": _of_matrix,
}
