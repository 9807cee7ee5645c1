"""`dec_model`: the scaled cone program, for callers to add to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...core.constraints import ConstraintsLike, Limit
from ...core.deadline import Deadline
from ...core.graph import GraphLike, as_graph
from ...core.vectors import VectorLike, nonnegative
from ..chain import solve
from ..problem import pose
from .isolation import quietly
from .program import ConeProgram, first_estimate

if TYPE_CHECKING:
    import cvxpy as cp


@dataclass(frozen=True, eq=False)
class DecModel:
    """The convex program in cvxpy.

    Attributes
    ----------
    problem
        Its objective is scaled to be near 1, since solvers' tolerances are absolute.
    probabilities
        The distribution, in the graph's order, as an expression to constrain and to read.
    dec
        The objective in the units of `minimize_dec`, as an expression.
    """

    problem: cp.Problem
    probabilities: cp.Expression
    dec: cp.Expression


def dec_model(
    graph: GraphLike,
    *,
    losses: VectorLike | None = None,
    rewards: VectorLike | None = None,
    gamma: float,
    at_least: Limit | None = None,
    at_most: Limit | None = None,
    min_seen: Limit | None = None,
    constraints: ConstraintsLike | None = None,
    near: VectorLike | None = None,
) -> DecModel:
    """Build the program of `minimize_dec` in cvxpy, to take constraints that are not linear.

    It has 2K second-order cones, and each variable is divided by its size at the optimum under the
    linear constraints, which is solved for here. What cvxpy then returns is not certified:
    `assess` says what a distribution is really worth.

    Parameters
    ----------
    graph, losses, rewards, gamma, at_least, at_most, min_seen, constraints
        As for `minimize_dec`.
    near
        A distribution at which to scale instead. Where your constraints move probabilities by
        orders of magnitude, build the model again near its first answer.

    Examples
    --------
    >>> import cvxpy as cp
    >>> model = dec_model([[1, 0], [0, 1]], losses=[0.0, 0.3], gamma=10)
    >>> spread = cp.sum_squares(model.probabilities) <= 0.52
    >>> problem = cp.Problem(model.problem.objective, [*model.problem.constraints, spread])
    >>> _ = problem.solve(solver="CLARABEL")
    >>> model.probabilities.value.round(3)
    array([0.6, 0.4])
    """
    graph, limits = as_graph(graph), (at_least, at_most, min_seen, constraints)
    problem = pose(graph, losses, rewards, gamma, 1e-3, limits=limits)
    if near is None:
        p = solve(problem, None, Deadline(None)).probabilities
    else:
        p = nonnegative(graph, near, "near")
    # A zero is no scale. An action that is not played keeps the size at which it would matter.
    estimate = np.maximum(p, np.minimum(first_estimate(problem), 1.0 / (p.size + problem.c)))
    with quietly():
        import cvxpy as cp

        program = ConeProgram(problem, estimate / estimate.sum())
    whole = cp.Problem(cp.Minimize(program.objective), program.constraints)
    return DecModel(whole, program.probabilities, program.unit / problem.gamma * program.objective)
