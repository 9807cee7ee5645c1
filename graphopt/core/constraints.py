"""Linear constraints on a distribution over the nodes, validated once."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from .array_checks import real_array
from .arrays import Adjacency, Vector
from .errors import InputError
from .graph import FeedbackGraph
from .scalars import choice, real
from .sparse_checks import rebuilt
from .vectors import VectorLike, shuffled, vector

if TYPE_CHECKING:
    from scipy.optimize import LinearConstraint

Limit: TypeAlias = float | VectorLike
Constraint: TypeAlias = "LinearConstraint | Mapping[str, Any]"
ConstraintsLike: TypeAlias = "Constraint | Iterable[Constraint]"

# The limits by node, each with the value that sets no limit.
UNLIMITED = {"at_least": 0.0, "at_most": 1.0, "min_seen": 0.0}
KEYWORDS = (*UNLIMITED, "constraints")


class LinearRows(NamedTuple):
    """The rows ``lower <= A @ p <= upper``, of all the general constraints in turn."""

    A: Adjacency
    lower: Vector
    upper: Vector


class Constraints(NamedTuple):
    """The solver's keywords, in the graph's order. One that was not given is None."""

    at_least: Vector | None
    at_most: Vector | None
    min_seen: Vector | None
    rows: LinearRows | None


def checked_constraints(
    graph: FeedbackGraph,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
) -> Constraints:
    """Check the form of each keyword. Whether they can all be met is for the solver to find."""
    return Constraints(
        None if at_least is None else limit(graph, at_least, "at_least"),
        None if at_most is None else limit(graph, at_most, "at_most"),
        None if min_seen is None else limit(graph, min_seen, "min_seen"),
        None if constraints is None else linear_rows(graph, constraints),
    )


def limit(graph: FeedbackGraph, given: Any, name: str) -> Vector:
    """Return a probability for each node, from a number, a vector or a mapping of some nodes."""
    if np.isscalar(given) and given != math.inf:
        return np.full(len(graph), real(given, name, 0, 1))
    values = vector(graph, given, name, default=UNLIMITED[name], infinite=name == "at_most")
    values[values == math.inf] = 1.0
    if values.min() < 0.0 or values.max() > 1.0:
        i = int(((values < 0.0) | (values > 1.0)).argmax())
        raise InputError(
            f"{name} is {values[i]} at node {graph.labels[i]!r}; use a probability, in [0, 1]"
        )
    return values


def linear_rows(graph: FeedbackGraph, given: Any) -> LinearRows | None:
    """Stack the rows of one constraint or of several. Return None if there are none."""
    parts = [_rows(graph, each, f"constraints[{i}]") for i, each in enumerate(one_by_one(given))]
    if len(parts) <= 1:
        return parts[0] if parts else None
    indptrs, indices, data = zip(*(part.A for part in parts), strict=True)
    indptr = np.concatenate([[0], *map(np.diff, indptrs)]).cumsum(dtype=np.int32)
    return LinearRows(
        Adjacency(indptr, np.concatenate(indices), np.concatenate(data)),
        np.concatenate([part.lower for part in parts]),
        np.concatenate([part.upper for part in parts]),
    )


def one_by_one(given: Any) -> Iterable[Any]:
    """Return the constraints, of which one may be given alone."""
    return [given] if isinstance(given, Mapping | str) or not isinstance(given, Iterable) else given


def named_row(row: Mapping[str, Any], name: str) -> tuple[Any, float, float]:
    """Return the coefficients of a constraint that is a mapping, unchecked, and its two sides."""
    for key in row:
        choice(key, f"key of {name}", ("coefficients", "at_least", "at_most"))
    if "coefficients" not in row:
        raise InputError(f"{name} needs coefficients, such as {{node: 1}}")
    lower, upper = (
        default if row.get(key) is None else real(row[key], f"{key} of {name}")
        for key, default in (("at_least", -math.inf), ("at_most", math.inf))
    )
    return row["coefficients"], lower, upper


def rows_matrix(A: Adjacency, size: int) -> sparse.csr_array[np.float64]:
    """View rows over `size` nodes as a SciPy array."""
    return sparse.csr_array((A.data, A.indices, A.indptr), shape=(A.indptr.size - 1, size))


def _rows(graph: FeedbackGraph, given: Any, name: str) -> LinearRows:
    if isinstance(given, Mapping):
        coefficients, lower, upper = named_row(given, name)
        matrix = vector(graph, coefficients, name, default=0.0)
    elif all(hasattr(given, part) for part in ("A", "lb", "ub")):
        matrix, lower, upper = given.A, given.lb, given.ub
        if shuffled(graph):
            raise InputError(
                f"the columns of {name} could be labels or positions, as the nodes are numbers "
                'out of order; name them: {"coefficients": {node: 1, ...}, "at_most": 0.5}'
            )
    else:
        raise InputError(
            f"{name} must be a scipy.optimize.LinearConstraint, or a mapping with coefficients "
            f"and at_least or at_most, not {given!r:.60}"
        )
    A = _compressed(matrix, len(graph), name)
    sides = np.empty((2, A.indptr.size - 1))
    try:
        sides[0], sides[1] = lower, upper
    except (TypeError, ValueError):
        raise InputError(f"{name} needs one number, or one for each row, on each side") from None
    if not (sound := (sides[0] <= sides[1]) & (sides[0] < math.inf) & (sides[1] > -math.inf)).all():
        i = int(sound.argmin())
        raise InputError(f"nothing lies from {sides[0, i]} to {sides[1, i]}, in row {i} of {name}")
    return LinearRows(A, sides[0], sides[1])


def _compressed(matrix: Any, size: int, name: str) -> Adjacency:
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(rebuilt(matrix, name), copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        indptr, indices, data = matrix.indptr, matrix.indices, real_array(matrix.data, name)
    else:  # SciPy would take longer than a small solve does.
        matrix = np.atleast_2d(real_array(matrix, name))
        places = matrix.nonzero()
        indptr = places[0].searchsorted(np.arange(len(matrix) + 1))
        indices, data = places[-1], matrix[places]
    if matrix.shape[1:] != (size,):
        raise InputError(
            f"{name} has shape {matrix.shape}, but needs a column for each of {size} nodes"
        )
    if not np.isfinite(data).all():
        raise InputError(f"{name} has a coefficient that is not finite")
    return Adjacency(indptr.astype(np.int32), indices.astype(np.int32), data.astype(np.float64))
