"""Many instances of the convex program in one call, on threads."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from time import perf_counter
from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ...core.arrays import Matrix, Vector
from ...core.deadline import Deadline
from ...core.errors import InputError, SolveError
from ...core.graph import FeedbackGraph, GraphLike, as_graph
from ...core.names import aligned, is_frame, is_series, is_table, real_array, split_rows
from ...core.results import DecResult, Status
from ...core.scalars import flag, integer, positive, truth
from ...core.vectors import VectorLike, by_node, shuffled
from ..array_graphs import compressed, numbered_nodes
from ..chain import conclude, explain, record, solve
from ..newton.steps import CONVERGED, STATUSES
from ..newton.workspace import KEPT
from ..problem import Candidate, Problem, admit, pose, scale_rows
from .chunks import Pack, on_threads, pack, run_newton
from .stacked import Stack, StackedDecResult, solve_stack

Rows: TypeAlias = Sequence[VectorLike] | Matrix
T = TypeVar("T")


@overload
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | None = None,
    rewards: Rows | None = None,
    gamma: ArrayLike,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: Literal[False] = False,
) -> list[DecResult]: ...
@overload
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | None = None,
    rewards: Rows | None = None,
    gamma: ArrayLike,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: Literal[True],
) -> StackedDecResult: ...
def minimize_dec_batch(
    graphs: GraphLike | Sequence[GraphLike],
    *,
    losses: Rows | None = None,
    rewards: Rows | None = None,
    gamma: ArrayLike,
    tol: float = 1e-6,
    check: bool = True,
    threads: int | None = None,
    stacked: bool = False,
) -> list[DecResult] | StackedDecResult:
    """Call `minimize_dec` for each vector of losses or rewards, on threads.

    Parameters
    ----------
    graphs, gamma
        One for all the problems, or a list with one for each. Graphs may differ in size.
    losses, rewards
        One of the two: a list of vectors or mappings, or a matrix or frame with a row for each
        problem. A frame's columns name the nodes.
    tol, check
        As for `minimize_dec`. An error names the first problem at fault, counting from 0.
    threads
        By default, one for each core. The answers do not depend on it.
    stacked
        Return one `StackedDecResult` of arrays in place of a list, which is about twice as fast
        at ten actions. The graphs must then have the same nodes.

    Examples
    --------
    >>> results = minimize_dec_batch([[1, 0], [0, 1]], losses=[[0, 1], [1, 0]], gamma=[10, 100])
    >>> [round(result.value, 5) for result in results]
    [0.1, 0.01]
    """
    batch = _Batch(graphs, losses, rewards, gamma, positive(tol, "tol"))
    workers = _cores() if threads is None else integer(threads, "threads")
    check = truth(check, "check")
    if flag(stacked, "stacked"):
        return solve_stack(batch.stack(), check, workers)
    largest = max(map(len, set(batch.graphs())), default=1)
    solver = _solve_together if largest <= KEPT else _solve_singly
    # A chunk is posed on its thread, so that one thread's Python overlaps another's kernel.
    solved = on_threads(
        lambda chunk, end: solver(batch.problems(chunk), end), batch.count, largest, workers
    )
    results = [result for chunk in solved for result in chunk]
    for i, result in enumerate(results if check else ()):
        if result.status is Status.INACCURATE:
            raise SolveError(f"problem {i}: {explain(result)}", result)
    return results


class _Batch:
    """The arguments, with one entry for each problem. Each problem is validated as it is posed."""

    def __init__(self, graphs: Any, losses: Any, rewards: Any, gamma: Any, tol: float) -> None:
        if (losses is None) == (rewards is None):
            raise InputError("give either losses or rewards, as a list of vectors")
        self._name, rows = ("rewards", rewards) if losses is None else ("losses", losses)
        listlike = isinstance(rows, Sequence | np.ndarray) or is_frame(rows)
        if not listlike or getattr(rows, "ndim", 1) == 0:
            raise InputError(f"{self._name} must be a list of vectors, not {rows!r:.60}")
        self.count, self._rows, self._tol = len(rows), rows, tol
        if is_series(graphs):
            graphs = aligned(graphs, rows, "graphs").tolist()
        self._one = None if _many(graphs) else as_graph(graphs)
        self._graphs: Any = [self._one] * self.count if self._one else self._each(graphs, "graphs")
        gammas = real_array(aligned(gamma, rows, "gamma"), "gamma")
        self._gammas = self._each(gammas if gammas.ndim else gammas.repeat(self.count), "gamma")
        if gammas.ndim > 1:
            raise InputError(f"gamma has shape {gammas.shape}, but needs one number a problem")
        if is_frame(rows) and self._one and not shuffled(self._one):
            self._rows = by_node(self._one, rows, self._name)
        elif is_frame(rows):
            self._rows = split_rows(rows, [graph.labels for graph in self.graphs()], self._name)

    def graphs(self) -> list[FeedbackGraph]:
        if not self._one:
            self._graphs = _numbering_errors(as_graph, self._graphs, range(self.count))
        return list(self._graphs)

    def problems(self, numbers: range) -> list[Problem]:
        return _numbering_errors(self._problem, numbers, numbers)

    def stack(self) -> Stack:
        """Validate all at once. The first problem at fault is then posed alone, for its message."""
        graphs, nodes = self._pack()
        c = by_node(nodes, self._rows, self._name).astype(np.float64, order="C")
        gamma: Vector = self._gammas.astype(np.float64)
        sign = 1.0 if self._name == "losses" else -1.0
        sound = 0 if self._gammas.dtype == bool else scale_rows(c, sign * np.maximum(gamma, 0.0))
        self.problems(range(sound, self.count))
        return Stack(graphs, nodes.labels, c, gamma, self._tol, self._problem)

    def _pack(self) -> tuple[Pack, FeedbackGraph]:
        """Return the graphs, and one with the nodes that they share."""
        if self._one:
            G, labels = admit(self._one)
            return Pack(G, np.tile([0, 0, len(labels)], (self.count, 1))), self._one
        if (whole := compressed(self._graphs, 3)) is not None:
            size = self._graphs.shape[1]
            offsets = np.arange(self.count)[:, None] * [size, 0, 0] + [0, 0, size]
            return Pack(whole, offsets), numbered_nodes(size)
        admitted = _numbering_errors(admit, self.graphs(), range(self.count))
        if not admitted:
            raise InputError("graphs is empty, so a stacked result would have no nodes")
        for i, (_, labels) in enumerate(admitted):
            if labels is not admitted[0][1] and labels != admitted[0][1]:
                raise InputError(
                    f"problem {i}: its graph has other nodes than the first, or another order, "
                    "so the results cannot be stacked"
                )
        return pack([G for G, _ in admitted]), self._graphs[0]

    def _problem(self, i: int) -> Problem:
        row = self._rows[i]
        losses, rewards = (row, None) if self._name == "losses" else (None, row)
        return pose(self._graphs[i], losses, rewards, self._gammas.item(i), self._tol)

    def _each(self, values: Any, name: str) -> Any:
        if len(values) != self.count:
            raise InputError(
                f"{name} has {len(values)} entries, but there are {self.count} problems"
            )
        return values


def _many(graphs: Any) -> bool:
    """Tell a list of graphs from one graph that is a list of rows."""
    if isinstance(graphs, np.ndarray):
        return graphs.ndim == 3 or (graphs.ndim == 1 and graphs.dtype == object)
    if not isinstance(graphs, list | tuple):
        return False
    first = graphs[0] if graphs else None
    if is_table(graphs) and not (is_frame(first) or sparse.issparse(first)):
        return False
    if isinstance(first, list | tuple):
        return bool(first) and np.iterable(first[0])
    return not isinstance(first, np.ndarray) or first.ndim == 2


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _numbering_errors(check: Callable[[Any], T], items: Iterable[Any], numbers: range) -> list[T]:
    checked: list[T] = []
    try:
        for item in items:
            checked.append(check(item))
    except InputError as error:
        raise InputError(f"problem {numbers[len(checked)]}: {error}") from None
    return checked


def _solve_singly(problems: list[Problem], deadline: Deadline) -> list[DecResult]:
    return [solve(problem, None, deadline) for problem in problems]


def _solve_together(problems: list[Problem], deadline: Deadline) -> list[DecResult]:
    """Run Newton's method on all the problems at once. One that it fails goes down the chain."""
    began, sizes = perf_counter(), [problem.c.size for problem in problems]
    costs = np.concatenate([problem.c for problem in problems])
    points, report = np.empty((len(problems), 4, max(sizes))), np.empty((len(problems), 5))
    run_newton(pack([problem.G for problem in problems]), costs, problems[0].tol, points, report)
    seconds = (perf_counter() - began) / len(problems)

    results, optimal, converged = [], Status.OPTIMAL, STATUSES[CONVERGED]
    for i, (value, lower, upper, taken, outcome) in enumerate(report.tolist()):
        if outcome == CONVERGED:
            p, dual = points[i, 0, : sizes[i]], points[i, 1:, : sizes[i]]
            found = Candidate(value, lower, upper, p, dual, converged, int(taken))
            attempts = [record("newton", found, seconds)]
            results.append(conclude(problems[i], found, found, optimal, "newton", attempts))
        else:
            results += _solve_singly([problems[i]], deadline)
    return results
