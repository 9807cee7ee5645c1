"""The cheapest set of actions that reveals some targets: the LP's model, in whole numbers.

With 0/1 entries the LP's reductions keep an optimal set too. The LP then gives a bound and a first
set, and its dual rules out most actions. The local search and HiGHS work among the rest.
"""

import math

import numpy as np

from .. import highs
from ..core.arrays import Mask
from ..core.deadline import Deadline
from ..core.errors import InputError
from ..core.rounding import sum_down
from ..covering import CoverSearch
from .greedy import preference, rounded, thinned
from .problem import Covering, Goal, indicator, multiply, restrict, unweighted
from .reductions import reduce
from .search import Search
from .solver import solve

_ROUNDING = 1e-9  # A relative gap this small is not worth a search.


def cheapest_cover(problem: Covering, deadline: Deadline) -> tuple[Mask, float]:
    """Return the best set found and a lower bound. Any edge counts, whatever its probability."""
    problem, costs = unweighted(problem), problem.costs
    require_finite_sum(problem)
    actions, nodes, fixed = reduce(problem, deadline)
    chosen = fixed.cover > 0.0
    lower = costs[chosen]
    if nodes.any():
        search = _Cheapest(restrict(problem, actions, nodes), deadline)
        search.finish()
        chosen[actions], lower = search.best, np.append(lower, search.bound)
    if not costs.all():  # Every free action was taken, needed or not.
        order = preference(problem, indicator(chosen))
        chosen = thinned(problem, chosen, order[costs[order] == 0.0])
    return chosen, sum_down(lower)


def require_finite_sum(problem: Covering) -> None:
    with np.errstate(over="ignore"):
        if not problem.costs.sum() < 1e308:
            raise InputError("the sum of the costs overflows; divide them by a constant")


def cover_model(problem: Covering, integer: bool) -> highs.Model:
    """A variable for each action, and a row for each node."""
    upper = 1.0 if integer else math.inf
    return highs.Model(problem.costs, problem.revealers, 1.0, upper=upper, integer=integer)


class _Cheapest(Search):
    def __init__(self, core: Covering, deadline: Deadline) -> None:
        super().__init__(core, deadline)
        relaxed = solve(core, Goal(Deadline(deadline.remaining / 3)))
        self.best = rounded(core, relaxed.cover)
        self.value = float(core.costs[self.best].sum())
        self.whole = highs.is_whole(core.costs, self.value)
        self.bound = math.ceil(relaxed.lower) if self.whole else relaxed.lower
        # A cover costs at least the packing's value plus the reduced cost of each of its members.
        self._floors = relaxed.lower + (core.costs - multiply(core.reveals, relaxed.packing))

    @property
    def closed(self) -> bool:
        return self.bound >= (self.value if self.whole else (1.0 - _ROUNDING) * self.value)

    def offer(self, chosen: Mask) -> None:
        value = float(self.problem.costs[chosen].sum())
        if value < self.value:
            self.best, self.value = chosen.copy(), value

    def local_search(self) -> tuple[CoverSearch, Mask]:
        part, among = self._promising()
        inertia = min(max(part.demand.size // 200, 30), 300)
        sides = part.reveals[:2], part.revealers[:2]
        return CoverSearch(*sides, part.costs, self.best[among], inertia=inertia), among

    def branch(self, deadline: Deadline) -> None:
        part, among = self._promising()
        if not highs.is_worth_trying(part.revealers, deadline):
            return
        shift = 0 if self.whole else highs.shift_for(self.value)
        model = cover_model(part._replace(costs=np.ldexp(part.costs, shift)), integer=True)
        start = indicator(self.best[among])
        primal, _, bound = highs.solve(model, deadline, options=highs.WELL_STARTED, start=start)
        if primal is not None:
            found = np.zeros(among.size)
            found[among] = primal.round()
            self.offer(rounded(self.problem, found))
        if self.whole:
            self.bound = highs.whole_bound(bound, int(self.bound))
        elif math.isfinite(bound):
            self.bound = max(self.bound, math.ldexp(highs.safe_bound(bound, start.size), -shift))

    def _promising(self) -> tuple[Covering, Mask]:
        """Keep the best set, and the actions that may be in a better one."""
        among = self.best | (self._floors <= (1.0 + _ROUNDING) * (self.value - self.whole))
        return restrict(self.problem, among, self.problem.demand > 0.0), among
