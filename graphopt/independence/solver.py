"""The independence number, from the caller's graph to a checked result."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from ..core.arrays import Mask, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.graph import FeedbackGraph, GraphLike, as_graph, labels_at, rows
from ..core.results import IndependenceProof, NodeSetResult, Status
from ..core.rounding import sum_down
from ..core.scalars import Progress, flag, listener
from ..core.vectors import VectorLike, nonnegative
from .bracket import Bracket
from .conflicts import Graph, components, conflict_graph, members, subgraph
from .portfolio import Component
from .reduce.reductions import Reduction
from .search.branch_bound import Search, degeneracy_order
from .weighted.solver import heaviest_set
from .weighted.units import Units

# A graph that fits in one machine word is searched in less time than it takes to reduce.
_TINY_SIZE, _TINY_WORK = 64, 100_000
_TOLERANCE = 1e-6  # With fractional weights, bounds this close in proportion have met.


def independence_number(
    graph: GraphLike,
    *,
    weights: VectorLike | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    proof: bool = False,
) -> NodeSetResult:
    """Find a largest, or a heaviest, set of nodes with no edge between any two.

    Self-loops are ignored, and a non-zero entry in either direction is an edge. The answer is
    exact, and can take exponential time; a sparse graph needs memory in proportion to its edges.

    Parameters
    ----------
    graph
        A ``FeedbackGraph``, or anything that one can be made from.
    weights
        A number, 0 or more, for each node: in the graph's order, or by label in a mapping or a
        Series. The value and the bounds are then floats. Optimal means the exact optimum for whole
        weights with a total under 2**58, and bounds within 1e-6 in proportion for others.
    time_limit
        Seconds after which to return the best set and bounds so far. Ctrl-C works at any time.
    progress
        Called as ``progress(lower, upper)`` whenever a bound moves.
    proof
        Whether to write a proof of ``upper_bound`` that `verify` can check, as the result's
        ``proof``. If a limit ends it early, ``upper_bound`` is the weaker bound that it proves.
        This is not offered with ``weights``.

    Returns
    -------
    NodeSetResult
        The set, checked against ``graph``, proves ``lower_bound``. Without a ``proof``,
        ``upper_bound`` rests on the reductions and the search. It is finite at any time limit.

    Raises
    ------
    InputError
        If an argument is unusable.

    Examples
    --------
    >>> from graphopt import FeedbackGraph
    >>> path = FeedbackGraph([[1, 1, 0], [0, 1, 1], [0, 0, 1]], labels="abc")
    >>> result = independence_number(path)
    >>> result.value, result.nodes, str(result.status)
    (2, ('a', 'c'), 'optimal')
    >>> independence_number(path, weights={"a": 1, "b": 3, "c": 1}).nodes
    ('b',)
    """
    deadline = Deadline(time_limit)
    progress = None if progress is None else listener(progress)
    graph = as_graph(graph, add_self_loops=False, probabilities=False)
    simple = conflict_graph(graph)
    lower: float
    upper: float
    written = None
    if flag(proof, "proof"):
        if weights is not None:
            raise InputError("a proof is not offered with weights; leave out one or the other")
        chosen, written = _prove(simple, graph.labels, deadline, progress)
        lower, upper = int(np.count_nonzero(chosen)), written.bound
        met = lower == upper
    elif weights is None:
        chosen, upper = _solve_tiny(simple, progress) or _solve(simple, deadline, progress)
        lower = int(np.count_nonzero(chosen))
        met = lower == upper
    else:
        worth = nonnegative(graph, weights, "weights")
        chosen, lower, upper, met = _solve_weighted(simple, worth, deadline, progress)
    if _has_edge(graph, chosen) or lower > upper:
        raise RuntimeError("the set that was found fails its check, which is a bug in graphopt")
    status = Status.OPTIMAL
    if not met:
        late = deadline.passed if written is None else written.stopped_by == "time_limit"
        status = Status.TIME_LIMIT if late else Status.INACCURATE
    indices = chosen.nonzero()[0].astype(np.int32)
    nodes = labels_at(graph, indices)
    return NodeSetResult(
        lower, lower, upper, status, "independence_number", nodes, indices, written
    )


def _prove(
    graph: Graph, labels: tuple[Hashable, ...], deadline: Deadline, progress: Progress | None
) -> tuple[Mask, IndependenceProof]:
    """Return the best set found, and a proof of the least bound that could be written down."""
    from .proof.writer import Writer

    def solve(
        reduction: Reduction, deadline: Deadline, progress: Progress | None = None
    ) -> tuple[Mask, bool]:
        bounds = _Bounds(reduction, progress)
        return _solve_components(reduction.graph, deadline, bounds), bounds.lower == bounds.upper

    writer = Writer(solve, deadline)
    names = np.arange(graph.size, dtype=np.uint32)
    chosen = writer.prove(graph, names, partial(solve, progress=progress))
    stopped_by = None
    if writer.bound > chosen.sum():
        stopped_by = "size_limit" if writer.too_long else "time_limit"
    return chosen, IndependenceProof(writer.bound, stopped_by, labels, tuple(writer.steps))


def _solve_weighted(
    graph: Graph, weights: Vector, deadline: Deadline, progress: Progress | None
) -> tuple[Mask, float, float, bool]:
    """Return the best set found, its weight, an upper bound, and whether the two have met."""
    units = Units(weights)

    def report(lower: float, upper: float) -> None:
        if progress is not None:
            progress(*units.bounds(int(lower), int(upper)))

    if units.counts.max() == 1:  # Counting is far faster.
        chosen = units.counts > 0
        nodes = members(chosen)
        chosen[nodes], most = _solve(subgraph(graph, nodes), deadline, report)
    else:
        chosen, most = heaviest_set(graph, units.counts, units.whole, deadline, report)
    found = int(units.counts[chosen].sum())
    lower, upper = sum_down(weights[chosen]), units.bounds(found, most)[1]
    if progress is not None:
        progress(lower, upper)
    met = found == most if units.whole else upper - lower <= _TOLERANCE * upper
    return chosen, lower, upper, met


def _has_edge(graph: FeedbackGraph, chosen: Mask) -> bool:
    """Whether the caller's own graph joins two distinct nodes of the set."""
    indptr, heads, _ = rows(graph)
    lengths = indptr[1:] - indptr[:-1]
    tails, heads = chosen.nonzero()[0].repeat(lengths[chosen]), heads[chosen.repeat(lengths)]
    return bool((chosen.take(heads) & (tails != heads)).any())


def _solve_tiny(graph: Graph, progress: Progress | None) -> tuple[Mask, int] | None:
    if graph.size > _TINY_SIZE:
        return None
    search = Search(graph, degeneracy_order(graph))
    search.run(_TINY_WORK, 0)
    if not search.finished:
        return None
    chosen = search.best
    alpha = int(np.count_nonzero(chosen))
    if progress is not None:
        progress(alpha, alpha)
    return chosen, alpha


def _solve(graph: Graph, deadline: Deadline, progress: Progress | None) -> tuple[Mask, int]:
    """Return the best set found, and an upper bound."""
    reduction = Reduction(graph)
    reduction.exhaust(deadline)
    bounds = _Bounds(reduction, progress)
    return reduction.lift(_solve_components(reduction.graph, deadline, bounds)), bounds.upper


class _Bounds:
    """The bounds of the whole graph: what the reductions gained, plus those of the components."""

    def __init__(self, reduction: Reduction, progress: Progress | None) -> None:
        self.lower = reduction.gain
        self._sum = reduction.gain + reduction.graph.size
        self.upper = min(reduction.upper, self._sum)
        self._progress = progress
        if progress is not None:
            progress(self.lower, self.upper)

    def move(self, lower_by: int, upper_by: int) -> None:
        before = self.lower, self.upper
        self.lower += lower_by
        self._sum += upper_by
        self.upper = min(self.upper, self._sum)
        if self._progress is not None and (self.lower, self.upper) != before:
            self._progress(self.lower, self.upper)


def _solve_components(graph: Graph, deadline: Deadline, bounds: _Bounds) -> Mask:
    """Give every component a short attempt first, so that a hard one cannot starve the others."""
    chosen, unseen = np.zeros(graph.size, np.bool_), np.ones(graph.size, np.bool_)
    hard = []
    if not graph.size:
        return chosen
    for nodes, part in components(graph):
        if deadline.passed:
            break
        bracket = Bracket(part, deadline, bounds.move)
        component = Component(bracket)
        component.attempt()
        chosen[nodes], unseen[nodes] = bracket.best, False
        if bracket.lower < bracket.upper:
            hard.append((nodes, component))
    for nodes, component in hard:
        component.finish()
        chosen[nodes] = component.bracket.best
    if unseen.any():
        bracket = Bracket(subgraph(graph, members(unseen)), deadline, bounds.move)
        Component(bracket).sketch()
        chosen[unseen] = bracket.best
    return chosen
