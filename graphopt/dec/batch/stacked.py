"""A batch on one set of nodes, as arrays from end to end."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import Matrix, Vector
from ...core.deadline import Deadline
from ...core.display import Displayed
from ...core.errors import SolveError
from ...core.results import DecResult, Status
from ..chain import explain, solve
from ..newton.steps import CONVERGED
from ..newton.workspace import KEPT
from ..problem import Problem
from .chunks import Pack, numbering_errors, on_threads, run_newton

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class StackedDecResult(Displayed):
    """The answers to n convex programs, as arrays whose first axis counts the problems.

    The fields are those of `DecResult`, but ``attempts``. ``result[i]`` is one problem's
    `DecResult`, for `verify` or `save_result`.
    """

    value: Vector
    lower_bound: Vector
    upper_bound: Vector
    status: NDArray[np.object_]
    probabilities: Matrix
    dual: NDArray[np.float64] = field(repr=False)
    labels: tuple[Hashable, ...] = field(repr=False)
    solver: NDArray[np.object_] = field(repr=False)
    prices: dict[str, Matrix] | None = field(default=None, repr=False)

    def to_pandas(self) -> "pd.DataFrame":
        """Return the probabilities, with a row for each problem and a column for each node."""
        import pandas as pd

        columns = pd.Index(list(self.labels), name="node", tupleize_cols=False)
        return pd.DataFrame(self.probabilities, columns=columns, copy=True)

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, i: int) -> DecResult:
        value, lower, upper = (
            float(x[i]) for x in (self.value, self.lower_bound, self.upper_bound)
        )
        points = self.probabilities[i], self.dual[i]
        prices = self.prices and {name: each[i] for name, each in self.prices.items()}
        return DecResult(
            value, lower, upper, self.status[i], *points, self.labels, self.solver[i], (), prices
        )


@dataclass(frozen=True)
class Stack:
    """Validated problems. `problem` poses one alone, for those that need a call of their own."""

    graphs: Pack
    labels: tuple[Hashable, ...]
    c: Matrix
    gamma: Vector
    tol: float
    problem: Callable[[int], Problem]
    constrained: bool


def solve_stack(stack: Stack, check: bool, workers: int) -> StackedDecResult:
    (count, size), (G, offsets) = stack.c.shape, stack.graphs
    points, report = np.empty((count, 4, size)), np.full((count, 5), np.nan)
    status, solver = _filled(count, Status.OPTIMAL), _filled(count, "newton")
    prices: list[Any] = [None] * count if stack.constrained else []

    def solve_chunk(chunk: range, deadline: Deadline) -> None:
        at = slice(chunk.start, chunk.stop)
        if size <= KEPT and not stack.constrained:
            run_newton(Pack(G, offsets[at]), stack.c[at].ravel(), stack.tol, points[at], report[at])
            report[at, :3] /= stack.gamma[at, None]
        for i in (chunk.start + np.flatnonzero(report[at, 4] != CONVERGED)).tolist():
            (result,) = numbering_errors(
                lambda i: solve(stack.problem(i), None, deadline), [i], range(i, i + 1)
            )
            if check and result.status is Status.INACCURATE:
                raise SolveError(f"problem {i}: {explain(result)}", result)
            report[i, :3] = result.value, result.lower_bound, result.upper_bound
            points[i, 0], points[i, 1:] = result.probabilities, result.dual
            status[i], solver[i] = result.status, result.solver
            if stack.constrained:
                prices[i] = result.prices

    on_threads(solve_chunk, count, size, workers)
    value, lower, upper = report[:, :3].T.copy()
    p, dual = points[:, 0].copy(), points[:, 1:]
    stacked = None
    if prices and prices[0] is not None:
        stacked = {name: np.array([each[name] for each in prices]) for name in prices[0]}
    return StackedDecResult(value, lower, upper, status, p, dual, stack.labels, solver, stacked)


def _filled(count: int, value: Any) -> NDArray[np.object_]:
    array = np.empty(count, dtype=object)
    array.fill(value)
    return array
