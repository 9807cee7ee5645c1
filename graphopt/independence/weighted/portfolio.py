"""The choice of methods for one connected component with weights.

Annealing and the search take turns in rounds, each twice as long as the last. HiGHS joins in where
the LP is tight and the search looks long. Amounts are in the kernels' units of work.
"""

import math
from collections.abc import Callable
from functools import cached_property

from ... import highs
from ...compiled.bits import Counters
from ...core.arrays import Adjacency, Mask
from ...core.deadline import Deadline
from ..bracket import Bracket
from ..cliques import clique_rows
from ..conflicts import Graph
from ..search.relaxation import solve_lp, solve_milp
from .annealing import Annealing, crossover
from .search import Search

_FIRST_ROUND = 200_000
_MIDDLE_ROUND = 3_000_000  # Longer rounds estimate the search, and may call HiGHS.
_MINOR = 8  # Estimates, and a hopeless search, get one part in this of a round.
_HEURISTIC = 200  # Times the root of a round: sets come early, so annealing's share falls.
_HOPELESS = 1e11  # A search that would take minutes.
_SEARCH_SIZE, _SEARCH_PAIRS = 4096, 32  # A bit for each pair: larger graphs need 1 edge in so many.
_SETUP = 50  # Work for each entry of the graph, to find its clique rows.
_ENTRY_WORK = 1000  # An LP, or a node of HiGHS's tree, costs so much for each entry of those rows.
_LP_LEAD = 16  # A search that ends within so many times the LP's cost does not need it.
_TIGHT = 0.15  # Branching closes the LP's gap only if it is within this share of the best set.
# The MILP waits for so much work an entry, times the square of the gap in nodes, and needs the
# search to look so many times as long as that.
_MILP_WORK, _MILP_LEAD = 20, 200
_WIDEST_GAP = 70  # It waits no longer for a wider one, as cuts may close that too.
_MILP_NODES, _MILP_PAUSE = 2000, 8  # HiGHS cannot resume, so its turns are long and far apart.
# Shares of the best weight, as shifts. HiGHS's bound gets no closer than the first. The second is
# the rounding of fractional weights, which would keep the search from pruning ties.
_HIGHS_GAP, _TIE = 26, 46


class WeightedBracket(Bracket):
    """A bracket in whole units of weight, that starts from a set and a bound."""

    def __init__(
        self,
        graph: Graph,
        weights: Counters,
        start: tuple[Mask, int],
        deadline: Deadline,
        on_change: Callable[[int, int], None],
    ) -> None:
        super().__init__(graph, deadline, on_change)
        self.weights = weights
        self.best, self.upper = start
        self.lower = self.value(self.best)

    def value(self, chosen: Mask) -> int:
        return int(self.weights[chosen].sum())


class Component:
    """The methods that work on one bracket. With ``exact``, close bounds are not enough."""

    def __init__(self, bracket: WeightedBracket, exact: bool) -> None:
        self.bracket, self._exact = bracket, exact
        self._graph, self._weights = bracket.graph, bracket.weights
        self._round = _FIRST_ROUND
        self._search_work = math.inf  # Its estimated length.
        self._lp: int | None = None
        self._milp_round = 0.0  # HiGHS's next turn comes no sooner than this round.
        self._exhausted = False  # Whether the bounds are as close as they need be, or can get.

    @property
    def active(self) -> bool:
        """Whether there is a gap, time, and a method that may close it."""
        return self.bracket.active and not self._exhausted

    def play_round(self, share: float) -> None:
        """Give each method its turn. HiGHS may have this ``share`` of the time that is left."""
        work, self._round = self._round, 2 * self._round
        hopeless = work > _MIDDLE_ROUND and self._search_work > _HOPELESS
        if work > _FIRST_ROUND or self._search is None:
            self._anneal(work if hopeless else int(_HEURISTIC * math.sqrt(work)))
        if self.active and self._search is not None:
            self._advance(self._search, work // _MINOR if hopeless else work)
        if self.active and work > _MIDDLE_ROUND:
            if self._search is not None:
                self._search_work = self._search.estimate(work // _MINOR**2, self.bracket.lower)
            self._relax(work, Deadline(share * self.bracket.deadline.remaining))

    def _anneal(self, work: int) -> None:
        bracket = self.bracket
        self._annealing.cool(work, bracket.deadline)
        found = self._annealing.best
        if self._round > _MIDDLE_ROUND:
            found = crossover(self._graph, self._weights, bracket.best, found)
        bracket.offer(found)

    def _advance(self, search: Search, work: int) -> None:
        bracket = self.bracket
        for part in bracket.slices(work):
            beaten = bracket.lower + (0 if self._exact else bracket.lower >> _TIE)
            search.run(part, beaten)
            bracket.offer(search.best)
            if search.finished:
                self._exhausted = True
                bracket.cap(max(beaten, bracket.lower))
                return
            bracket.cap(max(beaten, bracket.lower, search.upper()))

    def _relax(self, work: int, deadline: Deadline) -> None:
        """Give HiGHS the LP and then the MILP, each once it is cheap beside the other methods."""
        bracket, setup = self.bracket, _SETUP * self._graph.indices.size
        if work < setup or self._search_work < _LP_LEAD * work or (rows := self._rows) is None:
            return
        lp_work = _ENTRY_WORK * rows.indices.size
        if self._lp is None and lp_work < min(_LP_LEAD * work, self._search_work / _LP_LEAD):
            self._lp, rounded = solve_lp(rows, self._weights, deadline)
            bracket.offer(crossover(self._graph, self._weights, bracket.best, rounded))
            bracket.cap(self._lp)
        if self.active and self._milp_is_due(rows, work) and highs.is_worth_trying(rows, deadline):
            self._milp_round = _MILP_PAUSE * work
            nodes = max(_MILP_NODES, self._search_work / lp_work)
            solve_milp(rows, self._weights, bracket, nodes, deadline)
            if bracket.upper - bracket.lower <= bracket.lower >> _HIGHS_GAP:
                self._milp_round = math.inf
                self._exhausted = not self._exact or self._search_work > _HOPELESS

    def _milp_is_due(self, rows: Adjacency, work: int) -> bool:
        if self._lp is None or work < self._milp_round:
            return False
        gap = self._lp / self.bracket.lower - 1
        nodes = min(1 + gap * self.bracket.best.sum(), _WIDEST_GAP)
        wait = _MILP_WORK * rows.indices.size * nodes**2
        suits = self._search is None or (gap <= _TIGHT and self._search_work > _MILP_LEAD * wait)
        return bool(suits and work >= wait)

    @cached_property
    def _annealing(self) -> Annealing:
        return Annealing(self._graph, self._weights)

    @cached_property
    def _search(self) -> Search | None:
        size, entries = self._graph.size, self._graph.indices.size
        fits = size <= _SEARCH_SIZE or size**2 <= _SEARCH_PAIRS * entries
        return Search(self._graph, self._weights) if fits else None

    @cached_property
    def _rows(self) -> Adjacency | None:
        """The cliques of the model for HiGHS, or None if time ran out."""
        return clique_rows(self._graph, self.bracket.deadline)
