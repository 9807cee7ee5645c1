"""Our solvers beside the published model: the program as Zhang et al. give it to cvxpy.

The published model is a yardstick, and never used to solve. It has one cone for each term of each
``g_a``, K^2 in all, and scales G and the gaps by ``sqrt(gamma)``, and so its objective too.
"""

import math
from typing import NamedTuple

import numpy as np

from ...core.arrays import Vector
from ...core.deadline import Deadline
from ...core.errors import InputError
from ...core.graph import FeedbackGraph
from ...core.matrices import to_scipy
from ..chain import solve
from ..problem import Problem, judge, pose
from .isolation import quietly
from .model import SOLVERS, installed

with quietly():
    import cvxpy as cp

MAX_ACTIONS = 50  # cvxpy takes minutes and gigabytes to compile the published model beyond this.


class Row(NamedTuple):
    """What a solver says, and what its point is really worth: NaN, if it gave none."""

    model: str
    solver: str
    status: str
    claimed: float
    true: float  # with negative probabilities raised to zero
    least_probability: float


def compare(
    graph: FeedbackGraph, losses: Vector, gamma: float, tol: float, time_limit: float | None
) -> list[Row]:
    """Run the published model and ours on every solver. Ours get `time_limit` each."""
    if len(graph) > MAX_ACTIONS:
        raise InputError(
            f"the published model has K^2 cones, so solvers are compared on at most {MAX_ACTIONS} "
            f"actions, and this graph has {len(graph):,}"
        )
    problem, model, rows = pose(graph, losses, None, gamma, tol), PublishedModel(len(graph)), []
    for name in ("newton", *SOLVERS):
        if name in SOLVERS and not installed(name):
            rows.append(Row("both", name, "not installed", math.nan, math.nan, math.nan))
            continue
        if name in SOLVERS:
            rows.append(_audit(problem, "plain", name, *model.solve(problem, name)))
        ours = solve(problem, [name], Deadline(time_limit))
        rows.append(_audit(problem, "graphopt", name, ours.status, ours.value, ours.probabilities))
    return rows


def _audit(
    problem: Problem, model: str, solver: str, status: str, claimed: float, p: Vector | None
) -> Row:
    if p is None:
        return Row(model, solver, status, math.nan, math.nan, math.nan)
    true = judge(problem, p, np.ones((3, p.size))).value / problem.gamma
    return Row(model, solver, status, float(claimed), true, float(p.min()))


class PublishedModel:
    """A model for `size` actions, with G and the gaps as parameters."""

    def __init__(self, size: int) -> None:
        self._reveals = cp.Parameter((size, size), nonneg=True)
        self._gaps = cp.Parameter(size)
        self._p, level = cp.Variable(size), cp.Variable()
        seen = self._reveals @ self._p
        # As a constraint, p >= 0 lets the solver's own point through; cvxpy clips `nonneg=True`.
        rows = [self._p >= 0, cp.sum(self._p) == 1]
        for a, unit in enumerate(np.eye(size)):
            terms = [cp.quad_over_lin(unit[i] - self._p[i], seen[i]) for i in range(size)]
            rows.append(cp.sum(terms) <= self._gaps[a] + level)
        self._program = cp.Problem(cp.Minimize(self._gaps @ self._p + level), rows)

    def solve(self, problem: Problem, solver: str) -> tuple[str, float, Vector | None]:
        """Return the solver's status, objective and point, at its default settings."""
        root = math.sqrt(problem.gamma)
        self._reveals.value = root * to_scipy(problem.G).toarray().T
        self._gaps.value = problem.c / root
        try:
            with quietly():
                self._program.solve(solver=solver.upper(), warm_start=False)
        except (cp.SolverError, ValueError):  # cvxpy raises the second for data that overflowed.
            return "solver_error", math.nan, None
        return self._program.status, self._program.solution.opt_val / root, self._p.value
