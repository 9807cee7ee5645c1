"""The choice of methods for one connected component, from what is measured of it.

The methods take turns in rounds, each twice as long as the last. All amounts are in the kernels'
units of work, of which a few hundred million take a second.
"""

import math
from functools import cached_property

import numpy as np

from ..core.arrays import Adjacency, Indices
from .bracket import Bracket
from .branch_reduce import BranchReduce
from .cliques import Partition, clique_rows
from .communities import communities, share_cut
from .conflicts import subgraph
from .crown import crown
from .decomposition import Decomposition
from .local_search import LocalSearch, greedy_set
from .reductions import peeled_set
from .relaxation import even_value, lp_bound, solve_milp
from .search import Search, degeneracy_order

# The search keeps a bit for each pair of nodes. Beyond this size it is for dense graphs only.
_SEARCH_SIZE = 4096
# Up to this size, and on a dense graph, a short search comes before anything else.
_GLANCE_SIZE, _GLANCE_WORK = 128, 300_000
_FIRST_ROUND = 200_000
# These rounds estimate the length of the search. The first attempt ends with the last of them.
_EARLY_ROUND, _MIDDLE_ROUND, _LATE_ROUND = 2 * _FIRST_ROUND, 16 * _FIRST_ROUND, 128 * _FIRST_ROUND
# A proof by parts is tried if communities of up to this size cut at most this share of the edges.
_COMMUNITY_SIZE, _FEW_CUT = 400, 0.22
# Branch and reduce is tried if a third of the nodes have at most this degree.
_LOW_DEGREE = 5
# The LP counts as tight within this share of the best set.
_TIGHT = 0.15
# About what HiGHS spends on the root of a MILP, and the fewest nodes that make that worth while.
_MILP_ROOT, _MILP_NODES = 400_000_000, 2000


class Component:
    """The methods that work on one bracket."""

    def __init__(self, bracket: Bracket) -> None:
        self.bracket = bracket
        self._graph = bracket.graph
        self._round = _FIRST_ROUND
        self._searches: list[Search] = []  # The last is the one in use.
        self._search_work = math.inf  # Its estimated length.
        self._provers: list[BranchReduce] = []
        self._provers_lower = 0  # The best set that they know of.
        self._lp: int | None = None
        self._milp_round = 0  # HiGHS's next turn comes no sooner than this round.

    def sketch(self) -> None:
        """Find first bounds in a few passes over the edges, whatever the deadline."""
        self.bracket.offer(greedy_set(self._graph, self.bracket.best))
        self.bracket.cap(self._partition.count)

    def attempt(self) -> None:
        """Try the cheap methods for a short while. Most components end here."""
        bracket, graph = self.bracket, self._graph
        if graph.size <= _SEARCH_SIZE or graph.size**2 <= 32 * graph.indices.size:
            self._searches.append(Search(graph, degeneracy_order(graph)))
        if graph.size <= _GLANCE_SIZE or graph.dense:
            self._search(_GLANCE_WORK + 10 * graph.indices.size)
        if bracket.lower < bracket.upper:
            self.sketch()
        if bracket.active and not self._searches:
            bracket.offer(greedy_set(graph, peeled_set(graph, bracket.deadline)))
            bracket.cap(crown(graph, bracket.deadline)[1])
        while bracket.active and self._round <= _LATE_ROUND:
            self._play_round()

    def finish(self) -> None:
        """Go on until the bounds meet or time runs out."""
        while self.bracket.active:
            if self._milp_is_due():
                self._solve_milp()
            self._play_round()

    def _play_round(self) -> None:
        bracket, work = self.bracket, self._round
        self._round *= 2
        # The heuristics' share falls as the rounds grow, unless the search has no end in sight.
        hopeless = self._search_work > 100 * max(work, _MILP_ROOT)
        share = work if hopeless and work > _LATE_ROUND else int(200 * math.sqrt(work))
        self._walk(share)
        self._repartition(share // 2)
        if bracket.active and self._searches and work in (_EARLY_ROUND, _MIDDLE_ROUND, _LATE_ROUND):
            self._choose_search(work // 8)
        if bracket.active and self._lp_is_due(work):
            self._solve_lp()
        if bracket.active and self._provers_are_due(work):
            self._start_provers()
        for prover in self._provers:
            self._advance(prover, work)
        self._search(work // 8 if hopeless and self._proving else work)

    def _walk(self, work: int) -> None:
        bracket, before = self.bracket, self.bracket.lower
        for heat in LocalSearch.HEATS:
            for part in bracket.slices(work // len(LocalSearch.HEATS)):
                self._local_search.run(part, bracket.upper, heat)
                bracket.offer(self._local_search.best)
        if bracket.lower > before:  # The walk finds sets far faster than HiGHS, so let it go on.
            self._milp_round = max(self._milp_round, 2 * self._round)

    def _repartition(self, work: int) -> None:
        for _ in range(work // (2 * self._graph.indices.size + 20 * self._graph.size + 10_000)):
            if not self.bracket.active:
                return
            self._partition.improve()
            self.bracket.cap(self._partition.count)

    def _choose_search(self, work: int) -> None:
        """Compare the order by degeneracy with the order by cliques, which suits planted graphs."""
        searches = [*self._searches, Search(self._graph, self._partition.order())]
        estimates = np.array([search.estimate(work, self.bracket.lower) for search in searches])
        # The estimates are rough, so a newer order has to be far better.
        chosen = int((estimates * 3 ** np.arange(len(searches))).argmin())
        self._searches = [searches[0], searches[chosen]] if chosen else searches[:1]
        self._search_work = estimates[chosen]

    def _search(self, work: int) -> None:
        if not self._searches:
            return
        bracket, search = self.bracket, self._searches[-1]
        for part in bracket.slices(work):
            search.run(part, bracket.lower)
            bracket.offer(search.best)
            if search.finished:
                bracket.cap(bracket.lower)
        if bracket.active and work > 10 * self._graph.indices.size + _MIDDLE_ROUND:
            bracket.cap(bracket.lower + Partition(subgraph(self._graph, search.open_nodes())).count)

    @property
    def _proving(self) -> bool:
        return any(not prover.finished for prover in self._provers)

    def _provers_are_due(self, work: int) -> bool:
        return (
            self._provers_lower < self.bracket.lower
            and max(_MIDDLE_ROUND, 100 * self._graph.indices.size) <= work < self._search_work / 2
            and not self._graph.dense
        )

    def _start_provers(self) -> None:
        """Start the provers that suit the shape, or start them anew from a better set."""
        graph, best = self._graph, self.bracket.best
        self._provers, self._provers_lower = [], self.bracket.lower
        if self._communities is not None:
            self._provers.append(Decomposition(graph, best, self._communities, _SEARCH_SIZE))
        if self._searches and 3 * np.count_nonzero(graph.degrees <= _LOW_DEGREE) >= graph.size:
            self._provers.append(BranchReduce(graph, best))

    def _advance(self, prover: BranchReduce, work: int) -> None:
        for part in self.bracket.slices(work):
            if prover.finished:
                return
            prover.run(part)
            self._provers_lower = max(self._provers_lower, int(np.count_nonzero(prover.best)))
            self.bracket.offer(prover.best)
            self.bracket.cap(prover.upper)

    def _lp_is_due(self, work: int) -> bool:
        """Whether the LP is cheap beside the work so far. One that must be loose can wait."""
        if self._lp is not None or not _EARLY_ROUND <= work < self._search_work / 4:
            return False
        lower = self.bracket.lower
        # A partition is seldom further than this from a tight LP, and costs less than the rows.
        patience = 1 if self._partition.count <= 2.2 * lower else 100
        if work < 100 * patience * self._graph.indices.size or self._rows is None:
            return False
        if even_value(self._rows, self._graph.size) > (1 + _TIGHT) * lower:
            patience = 100
        entries = self._rows.indices.size  # The factorisations fill in as the model grows.
        return work >= patience * entries * max(1000, entries // 20)

    def _solve_lp(self) -> None:
        if self._rows is not None:
            self._lp = lp_bound(self._rows, self._graph.size, self.bracket.deadline)
            self.bracket.cap(self._lp)

    def _milp_is_due(self) -> bool:
        """Whether HiGHS should have a turn. It wins where the LP is tight and the search long."""
        if self._lp is None or self._round < self._milp_round:
            return False
        if self._proving and (self._round < _MILP_ROOT / 2 or self._lp > self.bracket.upper + 1):
            return False
        gap = self._lp - self.bracket.lower
        long = max(self._search_work, self._round) > _MILP_ROOT * max(gap, 1) ** 2 / 4
        return not self._searches or (long and gap <= _TIGHT * self.bracket.lower)

    def _solve_milp(self) -> None:
        """Give HiGHS a turn. It cannot resume, so its turns are few, and each is far longer."""
        if self._rows is not None:
            node_work = 1000 * self._rows.indices.size
            nodes = max(_MILP_NODES, 4 * self._round // node_work)
            self._milp_round = max(8 * self._round, nodes * node_work)
            solve_milp(self._rows, self.bracket, nodes)

    @cached_property
    def _partition(self) -> Partition:
        return Partition(self._graph)

    @cached_property
    def _local_search(self) -> LocalSearch:
        return LocalSearch(self._graph, self.bracket.best)

    @cached_property
    def _communities(self) -> Indices | None:
        label = communities(self._graph, _COMMUNITY_SIZE, self.bracket.deadline)
        return label if label.any() and share_cut(self._graph, label) <= _FEW_CUT else None

    @cached_property
    def _rows(self) -> Adjacency | None:
        """The cliques of the model for HiGHS, or None if time ran out."""
        return clique_rows(self._graph, self.bracket.deadline)
