"""`write_model`: a quantity's linear model, as a file for other solvers."""

import inspect
import re
from collections.abc import Callable, Hashable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from . import highs
from .core.arrays import Adjacency, Mask
from .core.errors import InputError
from .core.files import PathLike, checked_path, write_file
from .core.graph import FeedbackGraph, GraphLike, as_graph
from .core.scalars import choice, real
from .core.vectors import VectorLike, nonnegative
from .domination.coverage import coverage_model
from .domination.integer import cover_model
from .domination.numbers import coverage_problem, weak_problem
from .domination.problem import Covering, pose, restrict, unweighted
from .independence.conflicts import as_scipy, conflict_graph

_COMMENTS = {".mps": b"* ", ".lp": b"\\ "}
_SIGNATURE = b"A graphopt model: "
# Readers of these files take an entry under 1e-9 for zero, and refuse one from 1e15.
_SMALLEST, _LARGEST = 2e-9, 1e15
_FAINT = 1e-2  # A row whose entries are all under this would drown in a solver's tolerances.
_NOT_LINEAR = {
    "dec": "it is a conic program; dec_model gives it in cvxpy",
    "lovasz_theta": "it is a semidefinite program",
    "information_ratio": "it is not linear",
    "acyclic_number": "it needs a row for every cycle",
    "exploration_set": "it is a domination_number, with prices as costs and candidates as targets",
}


class _Named(NamedTuple):
    model: highs.Model
    columns: list[str]
    rows: list[str]
    maximise: bool = False


def write_model(path: PathLike, quantity: str, graph: GraphLike, **arguments: Any) -> None:
    """Write the LP or an integer problem, unreduced, as an MPS or LP file.

    Column ``x3_hub`` plays the action at position 3, whose label is ``hub``, and ``y3_hub`` says
    that `max_coverage` reveals it. A name keeps at most 40 of its label's ASCII letters and digits.
    Numbers keep 15 digits. A row with faint entries is scaled up, so that readers keep them.

    Parameters
    ----------
    path
        A name that ends in ``.mps`` or ``.lp``. It replaces only a model that was written here.
    quantity
        ``"fractional_domination"``, ``"domination_number"``, ``"weak_domination_number"``,
        ``"max_coverage"`` or ``"independence_number"``. The others have no compact linear model.
    graph, **arguments
        The problem, as that function takes it.

    Raises
    ------
    InputError
        If the problem is unusable, or its numbers lie beyond what readers of such files accept.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from graphopt import FeedbackGraph
    >>> graph = FeedbackGraph([[1, 1], [0, 1]], labels=["hub", "leaf"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "cover.lp")
    ...     write_model(path, "fractional_domination", graph, costs=[3, 1])
    ...     "cover1_leaf: +1 x0_hub +1 x1_leaf >= +1" in path.read_text()
    True
    """
    path = checked_path(path)
    if (suffix := path.suffix.lower()) not in _COMMENTS:
        raise InputError(f"{path} must end in .mps or .lp, which sets its format")
    if isinstance(quantity, str) and quantity in _NOT_LINEAR:
        raise InputError(f"write_model does not offer {quantity}, as {_NOT_LINEAR[quantity]}")
    build = _BUILDERS[choice(quantity, "quantity", _BUILDERS)]
    known = list(inspect.signature(build).parameters)[1:]
    if unused := [name for name in arguments if name not in known]:
        raise InputError(f"{unused[0]} is no part of the model of {quantity}; drop it")
    model, columns, rows, maximise = build(graph, **arguments)
    text = highs.model_file(_readable(model, rows), suffix, columns, rows, maximise)
    heading = _COMMENTS[suffix] + _SIGNATURE + quantity.encode() + b"\n"
    write_file(path, heading + text, kind="a model that graphopt wrote", is_kind=_is_model)


def _fractional(
    graph: GraphLike, costs: VectorLike | None = None, targets: Iterable[Hashable] | None = None
) -> _Named:
    graph = as_graph(graph)
    return _cover(graph, pose(graph, costs, targets), integer=False)


def _dominating(
    graph: GraphLike, costs: VectorLike | None = None, targets: Iterable[Hashable] | None = None
) -> _Named:
    graph = as_graph(graph, probabilities=False)
    return _cover(graph, unweighted(pose(graph, costs, targets)), integer=True)


def _weakly_dominating(graph: GraphLike) -> _Named:
    graph = as_graph(graph, probabilities=False)
    return _cover(graph, unweighted(weak_problem(graph)), integer=True)


def _cover(graph: FeedbackGraph, problem: Covering, integer: bool) -> _Named:
    actions, nodes = _lines(problem)
    model = cover_model(restrict(problem, actions, nodes), integer)
    return _Named(model, _names(graph, "x", actions), _names(graph, "cover", nodes))


def _coverage(
    graph: GraphLike,
    budget: float | None = None,
    costs: VectorLike | None = None,
    values: VectorLike | None = None,
) -> _Named:
    graph = as_graph(graph, probabilities=False)
    problem = unweighted(coverage_problem(graph, costs, values))
    actions, nodes = _lines(problem)
    model = coverage_model(restrict(problem, actions, nodes), real(budget, "budget", 0))
    columns = _names(graph, "x", actions) + _names(graph, "y", nodes)
    return _Named(model, columns, [*_names(graph, "cover", nodes), "budget"], maximise=True)


def _independent(graph: GraphLike, weights: VectorLike | None = None) -> _Named:
    graph = as_graph(graph, add_self_loops=False, probabilities=False)
    worth = np.ones(len(graph)) if weights is None else nonnegative(graph, weights, "weights")
    pairs = np.column_stack(as_scipy(*conflict_graph(graph)).nonzero()).astype(np.int32)
    pairs = pairs[pairs[:, 0] < pairs[:, 1]]
    ends = np.arange(0, pairs.size + 1, 2, dtype=np.int32)
    matrix = Adjacency(ends, pairs.ravel(), np.ones(pairs.size))
    model = highs.Model(-worth, matrix, row_upper=1.0, upper=1.0, integer=True)
    rows = [f"pair{i}_{j}" for i, j in pairs.tolist()]
    return _Named(model, _names(graph, "x", np.ones(len(graph), np.bool_)), rows, maximise=True)


_BUILDERS: dict[str, Callable[..., _Named]] = {
    "fractional_domination": _fractional,
    "domination_number": _dominating,
    "weak_domination_number": _weakly_dominating,
    "max_coverage": _coverage,
    "independence_number": _independent,
}


def _lines(problem: Covering) -> tuple[Mask, Mask]:
    """Mark the actions that are permitted and reveal something, and the nodes with a demand."""
    return np.diff(problem.reveals.indptr) > 0, problem.demand > 0.0


def _names(graph: FeedbackGraph, prefix: str, kept: Mask) -> list[str]:
    """The position keeps names distinct, whatever the labels."""
    names = []
    for i in np.flatnonzero(kept).tolist():
        word = "_".join(re.findall("[A-Za-z0-9]+", str(graph.labels[i])))[:40]
        names.append(f"{prefix}{i}" if word in ("", str(i)) else f"{prefix}{i}_{word}")
    return names


def _readable(model: highs.Model, rows: list[str]) -> highs.Model:
    """Scale up each row that has a faint entry, by a power of ten."""
    if np.abs(model.costs).max(initial=0.0) >= _LARGEST:
        raise InputError(f"readers of such files take numbers under {_LARGEST:g}; use larger units")
    indptr, _, data = model.matrix
    row_of = np.arange(len(rows)).repeat(np.diff(indptr))
    least, most = np.ones(len(rows)), np.zeros(len(rows))
    np.minimum.at(least, row_of, np.abs(data))
    np.maximum.at(most, row_of, np.abs(data))
    with np.errstate(over="ignore", divide="ignore"):
        needed = np.maximum(_SMALLEST / least, np.where(most > 0.0, _FAINT / most, 0.0))
        scale = 10.0 ** np.ceil(np.log10(np.maximum(needed, 1.0)))
        (wide,) = (scale * most >= _LARGEST).nonzero()
    if wide.size:
        raise InputError(
            f"row {rows[wide[0]]} has entries that are too far apart, or too far from 1, for "
            "readers of such files; drop the faintest, or change the units"
        )
    matrix = model.matrix._replace(data=data * scale[row_of])
    lower, upper = scale * model.row_lower, scale * model.row_upper
    return model._replace(matrix=matrix, row_lower=lower, row_upper=upper)


def _is_model(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100)[2:].startswith(_SIGNATURE)
