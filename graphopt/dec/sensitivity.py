"""How the optimum of the convex program moves with its data, by the envelope theorem."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from ..core.arrays import Vector
from ..core.constraints import KEYWORDS, ConstraintsLike, Limit
from ..core.display import Displayed
from ..core.errors import InputError
from ..core.graph import GraphLike
from ..core.matrices import row_of_entries, to_scipy
from ..core.results import DecResult
from ..core.vectors import VectorLike
from .limits import by_keyword, by_row
from .problem import Problem, judge, pose, warm_points

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Sensitivity(Displayed):
    """The derivatives of the optimal value. Vectors and both axes of ``edges`` follow ``labels``.

    Attributes
    ----------
    losses
        By each action's loss. Those by the rewards are their negatives.
    gamma
        By gamma.
    edges
        By each entry of the graph that is not zero, self-loops included. None is positive.
    """

    losses: Vector
    gamma: float
    edges: sparse.csr_array[np.float64]
    labels: tuple[Hashable, ...] = field(repr=False)

    def to_pandas(self) -> pd.DataFrame:
        """Return the derivatives by the losses, as a frame indexed by node."""
        import pandas as pd

        index = pd.Index(list(self.labels), name="node", tupleize_cols=False)
        return pd.DataFrame({"losses": self.losses}, index=index, copy=True)


def sensitivity(
    result: DecResult,
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
) -> Sensitivity:
    """Differentiate the optimum of `minimize_dec` by the losses, gamma and the edges.

    Give the arguments that the solver was given. The derivatives come from the result's two
    points, in one pass over the edges, so they are as accurate as its ``tol`` made those. Where
    the optimum has a kink, as at a tie, they are one subgradient. They are local: removing an edge
    may cost far more or less than its slope. Those by the constraints are the result's ``prices``.

    Raises
    ------
    InputError
        If the result does not answer this problem.

    Examples
    --------
    Without side observations the optimum is ``(K - 1) / gamma``, whatever the losses.

    >>> from graphopt import minimize_dec
    >>> problem = {"graph": [[1, 0], [0, 1]], "losses": [0.0, 0.3], "gamma": 10}
    >>> round(sensitivity(minimize_dec(**problem), **problem).gamma, 4)
    -0.01
    """
    limits = at_least, at_most, min_seen, constraints
    problem = pose(graph, losses, rewards, gamma, 1.0, limits=limits)
    p, (q, alpha, beta) = warm_points(result, problem.labels, "result")
    _check_answers(result, problem)
    G, prices = problem.G, result.prices or {}
    not_q = np.where(q > 0.5, q[q <= 0.5].sum(), 1.0 - q)
    w = (not_q * alpha**2 + q * beta**2) / problem.gamma
    worth = w + prices.get("min_seen", 0.0)  # Of seeing each node a little more often.
    edges = to_scipy(G._replace(data=0.0 - p[row_of_entries(G)] * worth[G.indices])).copy()
    by_gamma = -float(p @ (to_scipy(G) @ w)) / problem.gamma
    return Sensitivity(p - q, by_gamma, edges, problem.labels)


def _check_answers(result: DecResult, problem: Problem) -> None:
    """Refuse a result whose points do not give its value and its lower bound on this problem."""
    limits, prices, gamma = problem.limits, result.prices or {}, problem.gamma
    expected = {} if limits is None else by_keyword(limits, np.zeros(limits.b.size))
    for name in KEYWORDS:
        if np.shape(prices.get(name, 0)) != np.shape(expected.get(name, 0)):
            raise InputError(f"{name} differs from what the result was solved with; give the same")
    y = None if limits is None else gamma * by_row(limits, prices)
    found = judge(problem, result.probabilities, result.dual, y)
    slack = 1e-9 * found.value + 2.0 * (found.upper - found.value)
    gap = gamma * (result.upper_bound - result.lower_bound)
    same_value = abs(found.value - gamma * result.value) <= slack < np.inf
    if not (same_value and max(found.lower, 0.0) >= gamma * result.lower_bound - gap - slack):
        raise InputError(
            "result answers another problem; give the graph, the losses or rewards, gamma and "
            "the constraints that it was solved with"
        )
