"""A problem, and the text of its file."""

import json
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.constraints import UNLIMITED, limit, linear_rows
from ...core.errors import InputError
from ...core.graph import FeedbackGraph, as_graph, labels_at
from ...core.scalars import choice, real
from ...core.vectors import positions, vector
from ..documents import stored_label

# The keys that state each quantity's problem, beside the graph.
ARGUMENTS = {
    "dec": ("losses", "rewards", "gamma", *UNLIMITED, "constraints"),
    "fractional_domination": ("costs", "targets"),
    "domination_number": ("costs", "targets"),
    "weak_domination_number": (),
    "max_coverage": ("costs", "values", "budget"),
    "independence_number": ("weights",),
    "acyclic_number": (),
}
AMOUNTS = ("gamma", "budget")  # Single numbers, which a quantity that takes them needs.
_MOST_ROWS = 30  # A larger graph is written as its edges.


@dataclass(frozen=True, eq=False)
class Problem:
    """A graph and a solver's arguments, as a problem file holds them.

    Attributes
    ----------
    graph
        The graph, with exactly the self-loops that the problem has.
    arguments
        The keywords for the solver and for `verify`. A file's rewards are read as ``losses``.
    quantity
        ``"dec"`` for `minimize_dec`, or else the solver's name: ``"fractional_domination"``,
        ``"domination_number"``, ``"max_coverage"``, ``"weak_domination_number"``,
        ``"independence_number"`` or ``"acyclic_number"``.
    optimum, description
        The known optimal value and a note, if any.
    candidates
        The nodes that ``graphopt explore`` must cover, if not all.
    reading
        One line that says how the graph was read.

    Examples
    --------
    >>> problem = Problem(FeedbackGraph([[1, 1], [0, 1]]), {"costs": [2, 1]}, "domination_number")
    >>> print(problem.to_json())
    {
      "quantity": "domination_number",
      "graph": [
        [1.0, 1.0],
        [0.0, 1.0]
      ],
      "costs": [2.0, 1.0],
      "format_version": 1
    }
    """

    graph: FeedbackGraph
    arguments: dict[str, Any] = field(default_factory=dict)
    quantity: str = "dec"
    optimum: float | None = None
    description: str | None = None
    candidates: tuple[Hashable, ...] | None = field(default=None, repr=False)
    reading: str = field(default="", repr=False)

    def to_json(self) -> str:
        """Return the text of the problem's file, with every digit."""
        lines = [f'  "{key}": {_layout(key, value)}' for key, value in _document(self).items()]
        return "{\n" + ",\n".join(lines) + "\n}"


def check_names(quantity: str, arguments: Mapping[str, Any]) -> None:
    allowed = ARGUMENTS[choice(quantity, "quantity", ARGUMENTS)]
    for name in arguments:
        if name not in allowed:
            raise InputError(f"{name} is no part of a problem whose quantity is {quantity!r}")
    if quantity == "dec" and ("rewards" in arguments) == ("losses" in arguments):
        found = "both" if "rewards" in arguments else "neither"
        raise InputError(f"a problem needs one of rewards and losses, but this has {found}")
    for name in AMOUNTS:
        if name in allowed and name not in arguments:
            raise InputError(f"the problem is missing its {name}")


def checked(graph: FeedbackGraph, name: str, value: Any) -> Any:
    """Return an argument as a number, a vector in label order, or a tuple of labels."""
    if name in ("targets", "candidates"):
        return labels_at(graph, positions(graph, value, name))
    if name in AMOUNTS:
        return real(value, name, 0)
    if name in UNLIMITED:
        limits = limit(graph, value, name)
        return limits.item(0) if np.isscalar(value) else limits
    return vector(graph, value, name, infinite=name == "costs")


def _document(problem: Problem) -> dict[str, Any]:
    graph = as_graph(problem.graph)
    arguments = {name: value for name, value in problem.arguments.items() if value is not None}
    check_names(problem.quantity, arguments)
    if problem.candidates is not None:
        arguments["candidates"] = problem.candidates
    numbered = all(type(label) is int and label == i for i, label in enumerate(graph.labels))
    document = {
        "description": None if problem.description is None else str(problem.description),
        "quantity": None if problem.quantity == "dec" else problem.quantity,
        "graph": _stored_graph(graph),
        "add_self_loops": None if graph.self_loop_count else False,
        "labels": None if numbered else stored_label(graph.labels),
        **{name: _stored(graph, name, value) for name, value in arguments.items()},
        "optimum": None if problem.optimum is None else real(problem.optimum, "optimum"),
        "format_version": 1,
    }
    return {key: value for key, value in document.items() if value is not None}


def _stored_graph(graph: FeedbackGraph) -> Any:
    if len(graph) <= _MOST_ROWS:
        return graph.to_dense().tolist()
    G = graph.to_sparse().tocoo()
    edges = zip(G.row.tolist(), G.col.tolist(), G.data.tolist(), strict=True)
    return {"nodes": len(graph), "edges": list(edges)}


def _stored(graph: FeedbackGraph, name: str, value: Any) -> Any:
    if name == "constraints":
        return list(_stored_rows(graph, value))
    found = checked(graph, name, value)
    if isinstance(found, np.ndarray):
        return [None if number == np.inf else number for number in found.tolist()]
    return stored_label(found)


def _stored_rows(graph: FeedbackGraph, constraints: Any) -> Iterator[dict[str, Any]]:
    """A row goes by name, and leaves its zeros out, unless two labels are spelt alike."""
    if (found := linear_rows(graph, constraints)) is None:
        return
    names, (indptr, indices, data) = list(map(str, graph.labels)), found.A
    distinct = len(set(names)) == len(names)
    for i, sides in enumerate(zip(found.lower.tolist(), found.upper.tolist(), strict=True)):
        at = slice(indptr[i], indptr[i + 1])
        row: Any = dict(zip([names[j] for j in indices[at]], data[at].tolist(), strict=True))
        if not distinct:
            row = np.bincount(indices[at], data[at], len(graph)).tolist()
        limits = zip(("at_least", "at_most"), sides, strict=True)
        yield {"coefficients": row} | {key: x for key, x in limits if np.isfinite(x)}


def _layout(key: str, value: Any) -> str:
    """Give each row of a matrix or of the constraints a line."""
    if key in ("graph", "constraints") and isinstance(value, list) and value:
        return "[\n    " + ",\n    ".join(_layout("row", row) for row in value) + "\n  ]"
    return json.dumps(value, default=lambda escaped: json.loads(bytes(escaped)))
