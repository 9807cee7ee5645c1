"""Validation of what comes with a graph: numbers, vectors and sets of nodes."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Indices, Vector
from .errors import InputError
from .graph import FeedbackGraph, labels_at, per_graph, rows
from .matrices import real_array

VectorLike: TypeAlias = ArrayLike | Mapping[Any, float]

_REAL = (int, float, Real)  # The abstract class is slow to check, so it comes last.


def number(value: object, name: str, *, allow_zero: bool = False) -> float:
    """Return a finite number that is positive or, where allowed, zero."""
    if type(value) is float and 0.0 < value < math.inf:  # The usual case, on a hot path.
        return value
    if isinstance(value, _REAL) and not isinstance(value, bool):
        try:
            result = float(value)
        except OverflowError:
            result = math.inf
        if 0.0 < result < math.inf or (allow_zero and result == 0.0):
            return result
    wanted = "a finite number, 0 or more" if allow_zero else "a finite number above 0"
    raise InputError(f"{name} must be {wanted}, not {value!r:.60}")


def whole_number(value: object, name: str) -> int:
    """Return an integer that is 1 or more."""
    if isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    raise InputError(f"{name} must be a whole number, 1 or more, not {value!r:.60}")


def generator(rng: object) -> "np.random.Generator":
    """Return the caller's generator, or a new one from the caller's seed."""
    if isinstance(rng, np.random.Generator):
        return rng
    if isinstance(rng, Integral) and int(rng) >= 0:
        return np.random.default_rng(int(rng))
    raise InputError(f"rng must be a numpy Generator or a seed of 0 or more, not {rng!r:.60}")


def choice(value: object, name: str, options: Iterable[str]) -> str:
    """Return one of the options, or name the nearest."""
    options = list(options)
    if isinstance(value, str) and value in options:
        return value
    nearest = get_close_matches(str(value).lower(), options, n=1)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r:.60}{hint}")


def vector(graph: FeedbackGraph, values: VectorLike, name: str) -> Vector:
    """Return a fresh array with one finite number for each node, from a list or a mapping."""
    if hasattr(values, "keys"):  # A pandas Series goes by label too.
        values = _in_label_order(graph, values, name)
    array = real_array(values, name).astype(np.float64)
    if array.shape != (len(graph),):
        found = f"length {array.size}" if array.ndim == 1 else f"shape {array.shape}"
        raise InputError(f"{name} has {found}, but needs one value for each of {len(graph)} nodes")
    finite = np.isfinite(array)
    if np.count_nonzero(finite) < finite.size:
        i = finite.argmin()
        value = "NaN" if np.isnan(array[i]) else array[i]
        raise InputError(f"{name} is {value} at node {graph.labels[i]!r}; values must be finite")
    return array


def positions(graph: FeedbackGraph, nodes: Iterable[Hashable], name: str) -> Indices:
    """Return the position of each label, in the order given."""
    if isinstance(nodes, str | bytes) or not np.iterable(nodes):
        raise InputError(f"{name} must be a collection of labels, such as [{nodes!r:.60}]")
    position = _position_of_label(graph)
    found = []
    for node in nodes.tolist() if isinstance(nodes, np.ndarray) else nodes:
        if isinstance(node, bool | np.bool_) and not isinstance(graph.labels[0], bool):
            raise InputError(f"{name} holds {node}; give the nodes' labels, not a mask")
        try:
            found.append(position[node])
        except (KeyError, TypeError):
            raise InputError(
                f"{name} names {node!r:.60}, which is not a node; "
                f"the graph's labels are {listing(graph.labels)}"
            ) from None
    return np.array(found, dtype=np.int32)


def require_revealed(graph: FeedbackGraph, among: Indices | None = None) -> None:
    """Refuse a graph in which nothing reveals some node (or some node of ``among``)."""
    hidden = unrevealed(graph)
    if among is not None and hidden.size:
        hidden = np.intersect1d(hidden, among)
    if hidden.size:
        raise InputError(
            f"no action reveals node{'s' * (hidden.size > 1)} {listing(labels_at(graph, hidden))}; "
            "add an edge into each such node, or self-loops with add_self_loops=True"
        )


@per_graph
def unrevealed(graph: FeedbackGraph) -> Indices:
    """The nodes with no edge into them, not even a self-loop."""
    seen = np.zeros(len(graph), dtype=np.bool_)
    seen[rows(graph).indices] = True
    return (~seen).nonzero()[0].astype(np.int32)


def listing(labels: Sequence[Hashable], most: int = 5) -> str:
    """Show the first few labels, for a message."""
    shown = ", ".join(map(repr, labels[:most]))
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


@per_graph
def _position_of_label(graph: FeedbackGraph) -> dict[Hashable, int]:
    return {label: i for i, label in enumerate(graph.labels)}


def _in_label_order(graph: FeedbackGraph, values: Any, name: str) -> list[float]:
    positions(graph, list(values.keys()), name)
    missing = [label for label in graph.labels if label not in values]
    if missing:
        raise InputError(
            f"{name} has no value for node{'s' * (len(missing) > 1)} {listing(missing)}"
        )
    return [values[label] for label in graph.labels]
