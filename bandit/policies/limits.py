"""The constraints that `SquareCBG` passes to the solver, kept as plain data."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from graphopt import FeedbackGraph, InputError
from graphopt.core.array_checks import finite_array, real_array
from graphopt.core.names import locate
from graphopt.core.scalars import choice, listing, real

from ..arrays import Floats, Integers

# The keyword; the nodes that a mapping names, until a graph has placed them; a number or numbers;
# and the two sides of a row.
Limit: TypeAlias = tuple[str, tuple[Hashable, ...] | None, Any, float | None, float | None]
Limits: TypeAlias = tuple[Limit, ...]

UNLIMITED = {"at_least": 0.0, "at_most": 1.0, "min_seen": 0.0, "constraints": 0.0}


def checked_limits(size: int, constraints: Any, **by_action: Any) -> Limits:
    """Copy the solver's keywords, with a `Limit` for each row of the constraints."""
    limits: list[Limit] = []
    for name, given in by_action.items():
        if np.isscalar(given):
            limits.append((name, None, real(given, name, 0, 1), None, None))
        elif given is not None:
            limits.append((name, *_values(given, size, name), None, None))
    if constraints is not None:
        alone = isinstance(constraints, Mapping | str) or not isinstance(constraints, Iterable)
        for each in [constraints] if alone else constraints:
            limits += _rows(each, size)
    return tuple(limits)


def _values(given: Any, size: int, name: str) -> tuple[tuple[Hashable, ...] | None, Floats]:
    if hasattr(given, "keys"):
        nodes = tuple(given.keys())
        return nodes, finite_array([given[node] for node in nodes], name)
    values = finite_array(given, name)
    if values.shape != (size,):
        raise InputError(f"{name} has shape {values.shape}, but there are {size:,} actions")
    return None, values


def _rows(given: Any, size: int) -> Iterator[Limit]:
    rows: Iterable[tuple[Any, Any, Any]]
    if isinstance(given, Mapping) and "coefficients" in given:
        for key in given:
            choice(key, "key of constraints", ("coefficients", "at_least", "at_most"))
        rows = [(given["coefficients"], given.get("at_least"), given.get("at_most"))]
    elif all(hasattr(given, part) for part in ("A", "lb", "ub")):
        A = real_array(given.A.toarray() if sparse.issparse(given.A) else given.A, "constraints")
        rows = zip(A, *(np.broadcast_to(x, len(A)) for x in (given.lb, given.ub)), strict=True)
    else:
        raise InputError(
            "constraints must list scipy.optimize.LinearConstraint, or mappings with coefficients "
            f"and at_least or at_most, not {given!r:.60}"
        )
    for coefficients, lower, upper in rows:
        low = None if lower in (None, -np.inf) else real(lower, "a constraint's lower side")
        high = None if upper in (None, np.inf) else real(upper, "a constraint's upper side")
        yield ("constraints", *_values(coefficients, size, "constraints"), low, high)


def placed(limits: Limits, graph: FeedbackGraph) -> Limits:
    """Turn each mapping into a vector over the actions, which are this graph's nodes."""
    return tuple(limit if limit[1] is None else _place(limit, graph) for limit in limits)


def _place(limit: Limit, graph: FeedbackGraph) -> Limit:
    name, nodes, values, lower, upper = limit
    assert nodes is not None
    places = locate(nodes, graph.labels)
    if -1 in places:
        raise InputError(
            f"{name} names {nodes[places.index(-1)]!r:.60}, which is not a node; "
            f"the graph's labels are {listing(graph.labels)}"
        )
    if len(set(places)) < len(places):
        raise InputError(f"{name} names a node twice")
    vector = np.full(len(graph), UNLIMITED[name])
    vector[places] = values
    return name, None, vector, lower, upper


def among(limits: Limits, sources: Integers | slice) -> Limits:
    """Keep the limits of the actions at these positions. A source of -1 is new, and has none."""
    kept = []
    for name, nodes, values, lower, upper in limits:
        if nodes is None and np.ndim(values):
            new = False if isinstance(sources, slice) else sources < 0
            values = np.where(new, UNLIMITED[name], values[sources])
        kept.append((name, nodes, values, lower, upper))
    return tuple(kept)


def keywords(limits: Limits) -> dict[str, Any]:
    """Return placed limits as the solver takes them."""
    given: dict[str, Any] = {}
    for name, _, values, lower, upper in limits:
        if name == "constraints":
            row = {"coefficients": values, "at_least": lower, "at_most": upper}
            given.setdefault(name, []).append(row)
        else:
            given[name] = values
    return given
