"""One connected component: its bounds, and the choice of the methods that close them.

All amounts are in the kernels' units of work, of which a few hundred million take a second.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..arrays import Adjacency, Mask
from ..deadline import Deadline
from .cliques import Partition, clique_rows
from .conflicts import Graph, subgraph
from .crown import crown
from .local_search import LocalSearch, greedy_set
from .machine import slices
from .reductions import peeled_set
from .relaxation import even_value, lp_bound, solve_milp
from .search import Search, degeneracy_order

# The search keeps a bit for each pair of nodes. Beyond this size it is for dense graphs only.
_SEARCH_SIZE = 4096
# Up to this size, a short search comes before anything else.
_GLANCE_SIZE, _GLANCE_WORK = 128, 300_000
_FIRST_ROUND = 200_000
# Rounds of this much work measure the search, and the trial of a component ends with the last.
_MEASURING_ROUNDS = (1_600_000, 12_800_000)
# About what HiGHS spends on the root of a MILP before it starts to branch.
_MILP_ROOT = 400_000_000
# The LP counts as tight within this share of the best set.
_TIGHT = 0.15


class Component:
    """A graph with the best set found in it, of size ``lower``, and a bound ``upper`` on alpha.

    ``on_change`` is told by how much the two have moved.
    """

    def __init__(
        self, graph: Graph, deadline: Deadline, on_change: Callable[[int, int], None]
    ) -> None:
        self.graph = graph
        self.best = np.zeros(graph.size, np.bool_)
        self.lower, self.upper = 0, graph.size
        self._deadline = deadline
        self._on_change = on_change
        self._round = _FIRST_ROUND
        self._search: Search | None = None
        self._search_left = math.inf  # The estimate of the work that the search still needs.
        self._lp: int | None = None

    @property
    def _active(self) -> bool:
        return self.lower < self.upper and not self._deadline.passed

    def bracket(self) -> None:
        """Find first bounds in linear time, whatever the deadline."""
        self._offer(greedy_set(self.graph, self.best))
        self._cap(self._partition.count)

    def attempt(self) -> None:
        """Try every cheap method for a short while. Most components end here."""
        size = self.graph.size
        if size <= _SEARCH_SIZE or size * size <= 64 * self.graph.indices.size:
            self._search = Search(self.graph, degeneracy_order(self.graph))
        if size <= _GLANCE_SIZE:
            self._branch(_GLANCE_WORK)
        if self.lower < self.upper:
            self.bracket()
        if self._active and self._search is None:
            self._offer(greedy_set(self.graph, peeled_set(self.graph, self._deadline)))
            self._cap(crown(self.graph, self._deadline)[1])
        while self._active and self._round <= _MEASURING_ROUNDS[-1]:
            self._play_round()

    def finish(self) -> None:
        """Go on until the bounds meet or time runs out."""
        improving = True
        while self._active and (improving or not self._suits_milp()):
            before = self.lower
            self._play_round()
            improving = self.lower > before
        if self._active and self._rows is not None:
            chosen, upper = solve_milp(self._rows, self.best, self._deadline, self._cap)
            self._offer(chosen)
            self._cap(upper)
        while self._active and self._search is not None:  # HiGHS has failed.
            self._play_round()

    def _play_round(self) -> None:
        """Give each method its share of a round, and make the next round twice as long."""
        work = self._round
        self._round *= 2
        # The heuristics' share falls as the rounds grow, unless the search has no end in sight.
        hopeless = self._search_left > 100 * max(work, _MILP_ROOT)
        share = work if hopeless and work > _MEASURING_ROUNDS[-1] else int(200 * math.sqrt(work))
        self._walk(share)
        self._repartition(share // 2)
        if self._active and work in _MEASURING_ROUNDS:
            self._measure(work // 8)
        if self._active and self._lp is None and self._lp_is_due(work):
            self._solve_lp()
        self._branch(work)

    def _walk(self, work: int) -> None:
        for _ in range(5):
            for part in slices(work // 5):
                if not self._active:
                    return
                self._local_search.run(part, self.upper)
                self._offer(self._local_search.best)
            self._local_search.cool()

    def _repartition(self, work: int) -> None:
        for _ in range(work // (2 * self.graph.indices.size + 20 * self.graph.size + 10_000)):
            if not self._active:
                return
            self._partition.improve()
            self._cap(self._partition.count)

    def _measure(self, work: int) -> None:
        """Estimate the search, and start it anew if the order of the cliques is far better."""
        if self._search is not None:
            rival = Search(self.graph, self._partition.order())
            own, other = (search.estimate(work, self.lower) for search in (self._search, rival))
            self._search_left = own
            if 3 * other < own:
                self._search, self._search_left = rival, other

    def _branch(self, work: int) -> None:
        search = self._search
        if search is None:
            return
        for part in slices(work):
            if not self._active:
                return
            search.run(part, self.lower)
            self._offer(search.best)
            if search.finished:
                self._cap(self.lower)
        if self._active and work > _MEASURING_ROUNDS[0]:
            self._cap(self.lower + Partition(subgraph(self.graph, search.open_nodes())).count)

    def _lp_is_due(self, work: int) -> bool:
        """Whether the LP is cheap beside the work so far. One that must be loose can wait."""
        entries = self.graph.indices.size
        if work < max(_MEASURING_ROUNDS[0], 50 * entries) or self._search_left < 4 * work:
            return False
        if self._rows is None:
            return False
        cost = 1000 * self._rows.indices.size
        promising = even_value(self._rows, self.graph.size) <= (1 + _TIGHT) * self.lower
        return work >= (cost if promising else 100 * cost)

    def _solve_lp(self) -> None:
        if self._rows is not None:
            self._lp = lp_bound(self._rows, self.graph.size, self._deadline)
            self._cap(self._lp)

    def _suits_milp(self) -> bool:
        """Whether to hand over to HiGHS, which wins where the LP is tight and the search long."""
        if self._lp is None:
            return False
        if self._search is None:
            return True
        gap = self._lp - self.lower
        long = max(self._search_left, self._round) > _MILP_ROOT * max(gap, 1) ** 2 / 4
        return long and gap <= _TIGHT * self.lower

    @cached_property
    def _partition(self) -> Partition:
        return Partition(self.graph)

    @cached_property
    def _local_search(self) -> LocalSearch:
        return LocalSearch(self.graph, self.best)

    @cached_property
    def _rows(self) -> Adjacency | None:
        return clique_rows(self.graph, self._deadline)

    def _offer(self, chosen: Mask) -> None:
        gain = int(np.count_nonzero(chosen)) - self.lower
        if gain > 0:
            self.best = chosen.copy()
            self.lower += gain
            self._on_change(gain, 0)

    def _cap(self, upper: int) -> None:
        change = upper - self.upper
        if change < 0:
            self.upper = upper
            self._on_change(0, change)
