"""Hypothesis strategies for graphs and problems.

Everything is drawn for a full set of nodes, of which some are then kept. So a failing example
shrinks by losing nodes, while the edges and the numbers of the others stay as they were.
"""

from collections.abc import Hashable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..core.arrays import Indices, Matrix, Vector
from ..core.constraints import KEYWORDS
from ..core.graph import FeedbackGraph
from ..core.scalars import flag, integer, real
from ..formats.problems.problem import Problem

try:
    from hypothesis import strategies as st
except ModuleNotFoundError as error:
    error.add_note("graphopt.testing needs hypothesis, which the extra `testing` installs")
    raise

_Keywords: TypeAlias = dict[str, bool]  # Optional arguments, and whether every problem has each.

_SEEDS = st.integers(0, 2**32 - 1)
_DENSITIES = st.sampled_from([0.0, 0.3, 0.1, 0.2, 0.4, 0.7, 1.0])
_FAINTEST = st.sampled_from([0, 1, 6, 12])  # Decades by which an edge may fall short of 1.
_KEPT = st.sampled_from([False, *[True] * 7])
_LOSSES = st.sampled_from([0.0, 1.0, 0.5, 1e-9, 1 - 1e-9]) | st.floats(0, 1, allow_subnormal=False)
_PRICES = st.integers(1, 9).map(float) | st.just(0.0) | st.floats(-3, 3).map(lambda e: 10.0**e)


class _Shape(NamedTuple):
    """The arguments of `graphs`. None leaves the choice to hypothesis."""

    min_size: int = 1
    max_size: int = 12
    directed: bool | None = None
    probabilities: bool | None = None
    self_loops: bool | None = None
    observable: bool = True
    named: bool = False


def graphs(
    min_size: int = 1,
    max_size: int = 12,
    *,
    directed: bool | None = None,
    probabilities: bool | None = None,
    self_loops: bool | None = None,
    observable: bool = True,
    named: bool = False,
) -> st.SearchStrategy[FeedbackGraph]:
    """Draw feedback graphs, from empty to complete. They shrink to a few nodes.

    Parameters
    ----------
    min_size, max_size
        The limits on the number of nodes, at most 300.
    directed
        Whether an edge may lack its reverse. By default, in some graphs.
    probabilities
        Whether edges may be faint, down to 1e-12, or are all 1. By default, in some graphs.
    self_loops
        Whether every node has one, or none that could do without. By default, any may lack one.
    observable
        Whether some action reveals each node, as the convex program and domination require.
    named
        Whether labels differ from positions, to catch a solver that confuses the two.

    Examples
    --------
    >>> from hypothesis import find
    >>> find(graphs(), lambda graph: graph.directed).edge_count
    1
    """
    low, high = _sizes(min_size, max_size)
    given = {"directed": directed, "probabilities": probabilities, "self_loops": self_loops}
    given |= {"observable": observable, "named": named}
    chosen = {name: flag(value, name) for name, value in given.items() if value is not None}
    shape = _Shape(low, high, **chosen)
    return _graphs(shape).map(lambda drawn: drawn[0])


def dec_problems(
    min_size: int = 1, max_size: int = 10, *, max_gamma: float = 1e9, constrained: bool = False
) -> st.SearchStrategy[Problem]:
    """Draw instances of the convex program, on any of the `graphs`, with ties and near ties.

    A problem's ``arguments`` are ``losses``, in [0, 1], and ``gamma``, from 0.001 to
    ``max_gamma``. If ``constrained``, they hold some constraints too, which can be met.

    Examples
    --------
    >>> from hypothesis import find
    >>> problem = find(dec_problems(), lambda problem: problem.arguments["gamma"] > 1e6)
    >>> len(problem.graph), sorted(problem.arguments)
    (1, ['gamma', 'losses'])
    """
    keywords = dict.fromkeys(KEYWORDS, False) if flag(constrained, "constrained") else {}
    return _dec(_Shape(*_sizes(min_size, max_size)), real(max_gamma, "max_gamma", 1), keywords)


def problems(quantity: str, keywords: _Keywords) -> st.SearchStrategy[Problem]:
    """Draw problems of a quantity, with some of these optional arguments."""
    if quantity == "dec":
        return _dec(_Shape(max_size=10), 1e9, keywords)
    if quantity == "fractional_domination":
        return _on_graph(_Shape(), quantity, keywords)
    return _on_graph(_Shape(max_size=16, probabilities=False), quantity, keywords)


def _sizes(min_size: int, max_size: int) -> tuple[int, int]:
    low = integer(min_size, "min_size", 1, 300)
    return low, integer(max_size, "max_size", low, 300)


@st.composite
def _graphs(draw: st.DrawFn, shape: _Shape) -> tuple[FeedbackGraph, Indices]:
    """Draw a graph, and say which of the full set of nodes it has."""
    size = draw(st.integers(shape.min_size, shape.max_size))
    kept = np.flatnonzero([i < shape.min_size or draw(_KEPT) for i in range(size)])
    rng = np.random.default_rng(draw(_SEEDS))
    directed = draw(st.booleans()) if shape.directed is None else shape.directed
    matrix = _full_matrix(draw, shape, rng)
    if not directed:
        matrix = np.triu(matrix) + np.triu(matrix, 1).T
    matrix = matrix[np.ix_(kept, kept)]
    if shape.observable:
        for node in np.flatnonzero(~matrix.any(axis=0)):
            other = (node + 1) % kept.size
            matrix[other, node] = 1.0
            if not directed:
                matrix[node, other] = 1.0
    labels: list[Hashable] | None = None
    if shape.named:
        order = rng.permutation(kept.size).tolist()
        labels = [f"n{i}" for i in order] if draw(st.booleans()) else [i + 1 for i in order]
    return FeedbackGraph(matrix, add_self_loops=False, labels=labels), kept.astype(np.int32)


def _full_matrix(draw: st.DrawFn, shape: _Shape, rng: np.random.Generator) -> Matrix:
    chances, decades = rng.random((2, shape.max_size, shape.max_size))
    matrix: Matrix = 1.0 * (chances < draw(_DENSITIES))
    looped = draw(st.sampled_from([1, 0.5, 0])) if shape.self_loops is None else shape.self_loops
    np.fill_diagonal(matrix, chances.diagonal() < looped)
    if (shape.probabilities is None and draw(st.booleans())) or shape.probabilities:
        matrix *= 10.0 ** (-draw(_FAINTEST) * decades)
    if shape.self_loops:
        np.fill_diagonal(matrix, 1.0)
    return matrix


def _by_node(draw: st.DrawFn, values: st.SearchStrategy[Any], shape: _Shape, kept: Indices) -> Any:
    return np.array([draw(values) for _ in range(shape.max_size)])[kept]


@st.composite
def _dec(draw: st.DrawFn, shape: _Shape, max_gamma: float, keywords: _Keywords) -> Problem:
    gamma = 10.0 ** draw(st.integers(0, int(np.log10(max_gamma))) | st.integers(-3, 0))
    gamma = min(gamma * draw(st.just(1.0) | st.floats(1, 10)), max_gamma)
    losses = [draw(_LOSSES) for _ in range(shape.max_size)]
    graph, kept = draw(_graphs(shape))
    arguments = {"losses": np.array(losses)[kept], "gamma": gamma}
    if keywords:
        shares = _by_node(draw, st.integers(1, 20), shape, kept)
        offered = _constraints(draw, graph, shares / shares.sum())
        arguments |= {key: offered[key] for key in keywords if keywords[key] or draw(st.booleans())}
    return Problem(graph, arguments)


def _constraints(draw: st.DrawFn, graph: FeedbackGraph, inside: Vector) -> dict[str, Any]:
    """Return constraints of each kind that the distribution `inside` meets."""
    from scipy.optimize import LinearConstraint

    slack = draw(st.sampled_from([0.5, 0.9, 0.01]))
    group = np.arange(len(graph)) % draw(st.integers(2, 4)) == 0
    share = inside[group].sum()
    return {
        "at_least": (1 - slack) * inside,
        "at_most": np.minimum((1 + slack) * inside, 1.0),
        "min_seen": (1 - slack) * (graph.to_sparse().T @ inside),
        "constraints": [LinearConstraint(1.0 * group, draw(st.sampled_from([0, share])), share)],
    }


@st.composite
def _on_graph(draw: st.DrawFn, shape: _Shape, quantity: str, keywords: _Keywords) -> Problem:
    graph, kept = draw(_graphs(shape))
    arguments: dict[str, Any] = {"budget": draw(_PRICES)} if quantity == "max_coverage" else {}
    for key, always in keywords.items():
        if always or draw(st.booleans()):
            values = _by_node(draw, st.booleans() if key == "targets" else _PRICES, shape, kept)
            arguments[key] = np.flatnonzero(values).tolist() if key == "targets" else values
    return Problem(graph, arguments, quantity)
