"""The convex program's constraints, rechecked in plain NumPy: a point's and the prices' parts."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..core.array_checks import real_array
from ..core.arrays import Vector
from ..core.constraints import Constraints, rows_matrix
from ..core.errors import InputError
from ..core.graph import FeedbackGraph


class Block(NamedTuple):
    """One keyword's rows, as ``lower <= A @ p <= upper``."""

    name: str
    A: Any
    lower: Vector
    upper: Vector


def blocks(graph: FeedbackGraph, constraints: Constraints) -> Iterator[Block]:
    at_least, at_most, min_seen, rows = constraints
    identity, none = sparse.eye_array(len(graph), format="csr"), np.full(len(graph), np.inf)
    if at_least is not None:
        yield Block("at_least", identity, at_least, none)
    if at_most is not None:
        yield Block("at_most", identity, -none, at_most)
    if min_seen is not None:
        yield Block("min_seen", graph.to_sparse().T.tocsr(), min_seen, none)
    if rows is not None and rows.lower.size:
        yield Block("constraints", rows_matrix(rows.A, len(graph)), rows.lower, rows.upper)


def violations(
    graph: FeedbackGraph, constraints: Constraints, p: Any, slack: float = 1e-9
) -> Iterator[str]:
    """Describe the worst row of each keyword that p misses by more than `slack`.

    That shrinks with a row whose coefficients are all under 1, and grows once they pass 1,000.
    """
    for name, A, lower, upper in blocks(graph, constraints):
        found, largest = A.astype(p.dtype) @ p, abs(A).max(axis=1).toarray().ravel()
        allowed = slack * np.clip(1.0, largest / 1000, largest)
        missed = np.maximum(lower - found, found - upper) - allowed
        if not (missed <= 0.0).all():
            i = int(missed.argmax())
            place = f"row {i}" if name == "constraints" else f"node {graph.labels[i]!r}"
            side = f"under {lower[i]}" if found[i] < lower[i] else f"over {upper[i]}"
            yield f"{name} is not met at {place}: {float(found[i])} is {side}"


def priced_terms(
    graph: FeedbackGraph, constraints: Constraints, prices: Any, order: Any, kind: Any
) -> tuple[Any, Any]:
    """Return ``A.T @ y - b.y`` for each action, and the size of its terms, as floats of a `kind`.

    `order` puts prices by node in the graph's order. A price that is absent is 0.
    """
    if not isinstance(prices, Mapping | None):
        raise InputError(f"prices must be a mapping, not {prices!r:.60}")
    terms, sizes = np.zeros((2, len(graph)), kind)
    for name, A, lower, upper in blocks(graph, constraints):
        if prices is None or name not in prices:
            continue
        y = real_array(prices[name], f"the price of {name}").astype(kind)
        if y.shape != lower.shape:
            raise InputError(f"the price of {name} has shape {y.shape}, but needs {lower.shape}")
        if name != "constraints":
            y = y[order] if name == "at_most" else -y[order]
        # A price on a side that has no limit makes this infinite, and the bound worthless.
        charged = y * np.where(y > 0.0, upper, np.where(y < 0.0, lower, 0.0))
        terms += A.T.astype(kind) @ y - charged.sum()
        sizes += abs(A).T.astype(kind) @ abs(y) + abs(charged).sum()
    return terms, sizes
