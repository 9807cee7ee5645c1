"""The set within a budget ``B`` that reveals the most. A node's demand is its value ``v``.

For any ``0 <= y <= v``, a set reveals at most ``sum(v - y) + B * max(G @ y / c)``. The best ``y``
is a packing of the covering LP at costs ``rate * c``, in which each node may also be given up for
its value. That bound is convex in the rate, so the rate is found by cutting planes.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .. import highs
from ..core.arrays import Adjacency, Mask, Vector
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.rounding import sum_up
from ..covering import CoverSearch
from .greedy import greedy, preference, thinned
from .integer import require_finite_sum
from .problem import Covering, Goal, indicator, multiply, restrict, unweighted
from .search import Search
from .solver import solve

_DECIMAL_SLACK = 1.0 + 2.0**-51  # So that 0.1 and 0.2 fit in 0.3.
_ROUNDING = 1.0 + 1e-9  # More than any sum here can be off by.
_RATE_TOL, _MAX_RATES = 1e-4, 20


def best_coverage(problem: Covering, budget: float, deadline: Deadline) -> tuple[Mask, float]:
    """Return the best set found and an upper bound. Any edge counts, whatever its probability."""
    problem, budget = unweighted(problem), budget * _DECIMAL_SLACK
    require_finite_sum(problem)
    with np.errstate(over="ignore"):
        if not problem.demand.sum() < 1e300:
            raise InputError("the values add up to over 1e300; divide them by a constant")
    chosen = problem.costs == 0.0
    free = revealed(problem, chosen)
    nodes = ~free & (problem.demand > 0.0) & revealed(problem, problem.costs <= budget)
    actions = (problem.costs <= budget) & (multiply(problem.reveals, indicator(nodes)) > 0.0)
    upper = problem.demand[free]
    if nodes.any():
        core = restrict(problem, actions, nodes)
        search = _MostRevealing(core, min(budget, sum_up(core.costs)), deadline)
        search.finish()
        chosen[actions], upper = search.best, np.append(upper, search.bound)
    return thinned(problem, chosen, preference(problem, indicator(chosen))), sum_up(upper)


def revealed(problem: Covering, chosen: Mask) -> Mask:
    return multiply(problem.revealers, indicator(chosen)) > 0.0


def coverage_model(problem: Covering, budget: float) -> highs.Model:
    """Minus the value. Columns are the actions and then the nodes; the last row is the budget."""
    nodes = problem.demand.size
    blocks: Any = [[_as_scipy(problem), -sparse.eye_array(nodes)], [problem.costs[None], None]]
    costs = np.append(np.zeros(problem.costs.size), -problem.demand)
    lower, upper = np.append(np.zeros(nodes), -np.inf), np.append(np.full(nodes, np.inf), budget)
    return highs.Model(costs, _as_rows(sparse.block_array(blocks)), lower, upper, 1.0, True)


class _Line(NamedTuple):
    """A fractional set's value and what it leaves of the budget. No bound at any rate is less."""

    value: float
    spare: float


class _MostRevealing(Search):
    def __init__(self, core: Covering, budget: float, deadline: Deadline) -> None:
        super().__init__(core, deadline)
        self.budget, self.bound = budget, sum_up(core.demand)
        self.whole = highs.is_whole(core.demand, self.bound)
        self.best, self.value = np.zeros(core.costs.size, np.bool_), 0.0
        self._ceilings = np.full(core.costs.size, np.inf)  # On a set that holds each action.
        self.offer(np.arange(core.costs.size) == multiply(core.reveals, core.demand).argmax())
        self.offer(greedy(core, preference(core, np.zeros(core.costs.size)), budget * _ROUNDING))
        self._tighten(core.demand)
        self._tighten(core.demand * ~revealed(core, self.best))
        self._relax(Deadline(deadline.remaining / 2))

    @property
    def closed(self) -> bool:
        return self.bound <= (self.value if self.whole else _ROUNDING**2 * self.value)

    def offer(self, chosen: Mask) -> None:
        chosen, costs = chosen.copy(), self.problem.costs
        while not self._fits(chosen):
            chosen[np.where(chosen, costs, np.inf).argmin()] = False
        value = float(self.problem.demand[revealed(self.problem, chosen)].sum())
        if value > self.value:
            self.best, self.value = chosen, value

    def local_search(self) -> tuple[CoverSearch, Mask]:
        part, among = self._promising()
        sides, budget = (part.reveals[:2], part.revealers[:2]), self.budget * (1.0 + 1e-11)
        walk = CoverSearch(*sides, part.costs, self.best[among], budget=budget, values=part.demand)
        return walk, among

    def branch(self, deadline: Deadline) -> None:
        part, among = self._promising()
        if not highs.is_worth_trying(part.revealers, deadline):
            return
        shift, count = 0 if self.whole else highs.shift_for(self.bound), part.costs.size
        # HiGHS may overspend by its tolerance. Each set that does is cut off, and it starts again.
        shares = np.where(part.costs < 1e-8 * self.budget, 0.0, part.costs / self.budget)
        model = coverage_model(
            part._replace(costs=shares, demand=np.ldexp(part.demand, shift)), 1.0
        )
        found = among.copy()
        while not self.closed:
            start = indicator(np.append(self.best[among], revealed(part, self.best[among])))
            primal, _, bound = highs.solve(model, deadline, options=highs.WELL_STARTED, start=start)
            if self.whole:
                self.bound = -highs.whole_bound(bound, -int(self.bound))
            elif math.isfinite(bound):
                self._cap(math.ldexp(-highs.safe_bound(bound, start.size), -shift))
            if primal is None:
                return
            found[among] = primal[:count] > 0.5
            self.offer(found)
            if self._fits(found):
                return
            model = _with_cut(model, part.costs, found[among], self.budget)

    def _fits(self, chosen: Mask) -> bool:
        return sum_up(self.problem.costs[chosen]) <= self.budget

    def _cap(self, bound: float) -> None:
        if bound < self.bound:
            self.bound = float(math.floor(bound)) if self.whole else bound

    def _promising(self) -> tuple[Covering, Mask]:
        """Keep the best set, the actions that may be in a better one, and what they reveal."""
        among = self.best | (self._ceilings >= self.value + self.whole)
        return restrict(self.problem, among, revealed(self.problem, among)), among

    def _tighten(self, y: Vector) -> float:
        """Apply the bound that ``y`` proves, and return it."""
        reveals, _, costs, values = self.problem
        y, shares = np.minimum(y, values), np.maximum(costs / self.budget, 1e-300) / _ROUNDING
        load = multiply(reveals, y)
        with np.errstate(over="ignore", invalid="ignore"):
            spent = float((load / shares).max())  # What the whole budget is worth.
            bound = _ROUNDING * (float((values - y).sum()) + spent)
            self._ceilings = np.fmin(self._ceilings, bound - (spent * shares - load))
        self._cap(bound)
        return bound

    def _relax(self, deadline: Deadline) -> None:
        """Search for the best rate, and round each LP's cover."""
        core, total = self.problem, float(self.problem.demand.sum())
        shares = core.costs / self.budget
        under, over = _Line(0.0, 1.0), _Line(total, 1.0 - float(shares.sum()))
        # The LP's objective counts what is missed, which may dwarf what is revealed.
        goal = Goal(deadline, tol=max(0.5 * _RATE_TOL * self.value / total, 1e-7))
        rate, least = self.value / 2, math.inf  # The rate is for the whole budget.
        for _ in range(_MAX_RATES):
            if self.closed or deadline.passed:
                return
            z, y = _cover_or_give_up(core._replace(costs=rate * shares), goal)
            least = min(least, self._tighten(y))
            self._round(z)
            value = float((core.demand * np.minimum(multiply(core.revealers, z), 1.0)).sum())
            line = _Line(value, 1.0 - float((shares * z).sum()))
            under, over = (line, over) if line.spare > 0.0 else (under, line)
            rate = max((over.value - under.value) / max(under.spare - over.spare, 1e-300), 0.0)
            if least <= (1.0 + _RATE_TOL) * (under.value + rate * under.spare):
                return

    def _round(self, z: Vector) -> None:
        """Take the actions of weight over a half, and spend the rest greedily."""
        core, order = self.problem, preference(self.problem, z)
        sure = z > 0.5
        spare = self.budget * _ROUNDING - float(core.costs[sure].sum())
        if spare >= 0.0:
            rest = core._replace(demand=core.demand * ~revealed(core, sure))
            self.offer(sure | greedy(rest, order, spare))


def _cover_or_give_up(problem: Covering, goal: Goal) -> tuple[Vector, Vector]:
    """Solve the LP in which each node has an action of its own, which costs its value."""
    useful = multiply(problem.reveals, problem.demand) > problem.costs
    part = restrict(problem, useful, problem.demand > 0.0)
    matrix = sparse.hstack([_as_scipy(part), sparse.eye_array(part.demand.size)])
    costs, demand = np.append(part.costs, part.demand), np.ones(part.demand.size)
    found = solve(Covering(_as_rows(matrix.T), _as_rows(matrix), costs, demand), goal)
    z = np.zeros(useful.size)
    z[useful] = found.cover[: part.costs.size]
    return z, found.packing


def _with_cut(model: highs.Model, costs: Vector, chosen: Mask, budget: float) -> highs.Model:
    """Forbid as many members as overspend, from among them and the actions that are dearer yet."""
    members = np.flatnonzero(chosen)[costs[chosen].argsort()]
    while sum_up(costs[members[1:]]) > budget:
        members = members[1:]
    row = np.union1d(members, np.flatnonzero(costs >= costs[members[-1]])).astype(np.int32)
    indptr, indices, data = model.matrix
    matrix = Adjacency(
        np.append(indptr, np.int32(indptr[-1] + row.size)),
        np.append(indices, row),
        np.append(data, np.ones(row.size)),
    )
    lower, upper = np.append(model.row_lower, -np.inf), np.append(model.row_upper, members.size - 1)
    return model._replace(matrix=matrix, row_lower=lower, row_upper=upper)


def _as_scipy(problem: Covering) -> "sparse.csr_array[np.float64]":
    indptr, indices, data = problem.revealers
    return sparse.csr_array((data, indices, indptr), (problem.demand.size, problem.costs.size))


def _as_rows(matrix: Any) -> Adjacency:
    rows = sparse.csr_array(matrix)
    rows.eliminate_zeros()
    rows.sort_indices()
    return Adjacency(rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data)
