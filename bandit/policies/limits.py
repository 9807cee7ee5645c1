"""The constraints that `SquareCBG` passes to the solver, kept as plain data."""

import math
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from graphopt import FeedbackGraph
from graphopt.core import constraints as core
from graphopt.core.names import are_placeholders, is_series, names_in
from graphopt.core.vectors import by_label, vector

from ..arrays import Among, Floats

# The keyword; the nodes that a mapping names, until a graph has placed them; a number or numbers;
# and the two sides of a row.
Limit: TypeAlias = tuple[str, tuple[Hashable, ...] | None, Any, float | None, float | None]
Limits: TypeAlias = tuple[Limit, ...]


def checked_limits(size: int, constraints: Any, **by_action: Any) -> Limits:
    """Copy the solver's keywords, with a `Limit` for each row of the constraints."""
    stated = [(name, x, -math.inf, math.inf) for name, x in by_action.items() if x is not None]
    for each in core.one_by_one([] if constraints is None else constraints):
        if isinstance(each, Mapping):
            stated.append(("constraints", *core.named_row(each, "constraints")))
        elif (rows := core.linear_rows(_stand_in(size), [each])) is not None:
            A = core.rows_matrix(rows.A, size).toarray()
            stated += [("constraints", *row) for row in zip(A, rows.lower, rows.upper, strict=True)]
    return tuple(_limit(size, *parts) for parts in stated)


def placed(limits: Limits, graph: FeedbackGraph) -> Limits:
    """Turn each mapping into a vector over the actions, which are this graph's nodes."""
    vectors = []
    for name, nodes, values, lower, upper in limits:
        if nodes is not None:
            values = _vector(graph, dict(zip(nodes, values, strict=True)), name)
        vectors.append((name, None, values, lower, upper))
    return tuple(vectors)


def among(limits: Limits, sources: Among) -> Limits:
    """Keep the limits of the actions at these positions. A source of -1 is new, and has none."""
    kept = []
    for name, nodes, values, lower, upper in limits:
        if nodes is None and np.ndim(values):
            new = False if isinstance(sources, slice) else sources < 0
            values = np.where(new, core.UNLIMITED.get(name, 0.0), values[sources])
        kept.append((name, nodes, values, lower, upper))
    return tuple(kept)


def keywords(limits: Limits, graph: FeedbackGraph) -> dict[str, Any]:
    """Return placed limits as the solver takes them."""
    given: dict[str, Any] = {}
    for name, _, values, lower, upper in limits:
        values = by_label(graph, values) if np.ndim(values) else values
        if name == "constraints":
            row = {"coefficients": values, "at_least": lower, "at_most": upper}
            given.setdefault(name, []).append(row)
        else:
            given[name] = values
    return given


def _limit(size: int, name: str, given: Any, lower: float, upper: float) -> Limit:
    nodes = names_in(given)
    if is_series(given) and len(nodes) == size and are_placeholders(nodes):
        nodes = ()
    values = _vector(_stand_in(len(nodes) or size, nodes), given, name)
    low, high = (float(side) if math.isfinite(side) else None for side in (lower, upper))
    return name, nodes or None, values.item(0) if np.isscalar(given) else values, low, high


def _vector(graph: FeedbackGraph, given: Any, name: str) -> Floats:
    if name == "constraints":
        return vector(graph, given, name, default=0.0)
    return core.limit(graph, given, name)


def _stand_in(size: int, labels: tuple[Hashable, ...] = ()) -> FeedbackGraph:
    """A graph on which the solver's own checks can run before the first round."""
    return FeedbackGraph(sparse.eye_array(size), labels=labels or None)
