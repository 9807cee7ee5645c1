"""The Lovász number, from the caller's graph to two matrices that prove its bounds.

Dominated nodes are set aside, each component of the rest is solved alone, and the components'
matrices are joined into those of the whole graph.
"""

import math
from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from ...core.arrays import Indices, Mask, Matrix
from ...core.deadline import Deadline
from ...core.errors import InputError
from ...core.graph import GraphLike, as_graph
from ...core.process import one_blas_thread
from ...core.results import Status, ThetaResult
from ...core.scalars import positive
from . import interior
from .splitting import Splitting, repaired, spectrum, step_cost

MAX_NODES = 2000  # A step then takes about a second, and cannot be interrupted.
_MARGIN = 0.99  # The components aim inside the tolerance, as joining them adds rounding.
_CALLS = 50_000  # What NumPy's calls add to the work of a step.


def lovasz_theta(
    graph: GraphLike, *, tol: float = 1e-4, time_limit: float | None = None
) -> ThetaResult:
    """Compute the Lovász number, an upper bound on the independence number that can be rechecked.

    It is the least largest eigenvalue of a symmetric matrix that is 1 on the diagonal and on every
    pair with no edge. Self-loops are ignored, and a non-zero entry in either direction is an edge.
    It takes a hundred steps or more, each cubic in the size of a component.

    Parameters
    ----------
    graph
        A ``FeedbackGraph`` of at most 2,000 nodes, or anything that one can be made from.
    tol
        The answer is optimal once ``upper_bound - lower_bound <= tol * upper_bound``.
    time_limit
        Seconds after which to return the best bounds so far. Ctrl-C works between steps.

    Returns
    -------
    ThetaResult
        Both bounds are recomputed from its matrices and widened for rounding. The status is
        ``inaccurate`` if they stopped closing short of ``tol``.

    Raises
    ------
    InputError
        If an argument is unusable, or the graph is too large.

    Examples
    --------
    >>> import networkx as nx
    >>> result = lovasz_theta(nx.cycle_graph(5))
    >>> result.lower_bound <= 5**0.5 <= result.upper_bound, round(result.value, 3)
    (True, 2.236)
    """
    deadline, tol = Deadline(time_limit), positive(tol, "tol")
    graph = as_graph(graph, add_self_loops=False, probabilities=False)
    if len(graph) > MAX_NODES:
        raise InputError(
            f"the Lovász number needs dense matrices, so it takes at most {MAX_NODES:,} nodes, "
            f"not {len(graph):,}; independence_number bounds alpha on a graph of any size"
        )
    edge = graph.to_dense() > 0.0
    edge = (edge | edge.T) & ~np.eye(len(graph), dtype=np.bool_)
    with one_blas_thread:  # NumPy and SciPy each have a pool, and the two get in the way.
        primal, dual, finished = _solve(edge, _MARGIN * tol, deadline)
        primal = repaired(primal)
        _, value, error = spectrum(dual)
    lower, upper = float(primal.sum()) - error, value + error
    short = Status.INACCURATE if finished else Status.TIME_LIMIT
    status = Status.OPTIMAL if upper - lower <= tol * upper else short
    return ThetaResult(value, lower, upper, status, primal, dual, graph.labels)


def _solve(edge: Mask, tol: float, deadline: Deadline) -> tuple[Matrix, Matrix, bool]:
    """Return the primal and the dual matrix, and whether every component ran to its end."""
    proxy = _proxies(edge, deadline)
    kept = np.unique(proxy)
    count, label = connected_components(edge[np.ix_(kept, kept)], directed=False)
    groups = [kept[label == k] for k in range(count)]
    blocks = [edge[np.ix_(nodes, nodes)] for nodes in groups]
    parts = [Splitting(block, tol) for block in blocks]
    waiting = deque(map(_steps, parts, blocks))
    while waiting and not deadline.passed:  # Components take turns, so that none is starved.
        if next(waiting[0], False):
            waiting.rotate()
        else:
            waiting.popleft()
    for part in parts:
        if not part.met:
            part.check()
    dual = _join_duals(groups, parts, proxy)
    return _join_primals(groups, parts, len(edge)), np.where(edge, dual, 1.0), not waiting


def _steps(part: Splitting, edge: Mask) -> Iterator[bool]:
    """Close the bounds of one component, and yield after each step.

    The splitting crawls where an eigenvalue of the optimal X or Z is tiny. The interior-point
    method does not, so it takes over once the splitting has cost as much as it would.
    """
    handover = interior.cost(edge) / (_CALLS + step_cost(len(edge)))
    while not part.finished and part.steps < handover:
        part.step()
        yield True
    if not part.met and handover < math.inf:
        for X, M in interior.iterates(edge):
            part.offer(X, M)
            if part.met:
                return
            yield True
    while not part.finished:
        part.step()
        yield True


def _proxies(edge: Mask, deadline: Deadline) -> Indices:
    """Map each node to itself, or to a kept node that stands in for it.

    If N[u] lies within N[v], then theta is the same without v, whose row of the dual can copy u's.
    Such nodes make the program degenerate, which slows the splitting badly.
    """
    proxy = np.arange(len(edge), dtype=np.int32)
    closed = edge | np.eye(len(edge), dtype=np.bool_)
    degree, kept = closed.sum(axis=1), np.ones(len(edge), np.bool_)
    waiting = dict.fromkeys(degree.argsort(kind="stable")[::-1].tolist())
    bits = np.packbits(closed, axis=1)
    while waiting and not deadline.passed:
        u, _ = waiting.popitem()
        around = np.flatnonzero(closed[u] & kept)
        if not kept[u] or around.size == 1:
            continue
        mine = bits[u] & np.packbits(kept)
        covering = around[((bits[around] & mine) == mine).all(axis=1) & (around != u)]
        if covering.size:
            kept[covering] = False
            proxy[np.isin(proxy, covering)] = u
            waiting |= dict.fromkeys(np.flatnonzero(closed[covering].any(axis=0) & kept).tolist())
    return proxy


def _join_primals(groups: list[Indices], parts: list[Splitting], size: int) -> Matrix:
    """Join the parts' X so that their sums add up.

    With r the row sums of a part's X and s its sum, s X - r r' is positive semidefinite. So is the
    matrix with s X in each part's block and r r' between the parts.
    """
    sums = np.zeros(size)
    for nodes, part in zip(groups, parts, strict=True):
        sums[nodes] = part.primal.sum(axis=1)
    X = np.outer(sums, sums)
    for nodes, part in zip(groups, parts, strict=True):
        X[np.ix_(nodes, nodes)] = part.lower * part.primal
    return X


def _join_duals(groups: list[Indices], parts: list[Splitting], proxy: Indices) -> Matrix:
    """Return the edges' entries of an M whose largest eigenvalue is the sum of the parts' bounds.

    M has no eigenvalue over t just if A = I + (1 - M) / t is at least 1 / t, in the semidefinite
    order. By Cauchy-Schwarz, the parts' A on a block diagonal are such a matrix for the sum.
    """
    A = np.eye(proxy.size)
    for nodes, part in zip(groups, parts, strict=True):
        A[np.ix_(nodes, nodes)] += (1 - part.dual) / part.upper
    return 1 - sum(part.upper for part in parts) * A[np.ix_(proxy, proxy)]
