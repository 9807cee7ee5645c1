"""The choice of methods for one connected component, from what is measured of it.

The methods take turns in rounds, each twice as long as the last. All amounts are in the kernels'
units of work, of which a few hundred million take a second.
"""

import math
from functools import cached_property

import numpy as np

from ..compiled.bits import Counters
from ..core.arrays import Adjacency, Indices
from ..core.process import one_blas_thread
from ..covering import CoverSearch
from .bracket import Bracket
from .cliques import Partition, clique_rows
from .conflicts import as_scipy, subgraph
from .reduce.crown import crown
from .reduce.reductions import peeled_set
from .search.branch_bound import Search, degeneracy_order
from .search.branch_reduce import BranchReduce
from .search.communities import loose_communities
from .search.decomposition import Decomposition
from .search.local_search import LocalSearch, greedy_set
from .search.relaxation import even_value, solve_lp, solve_milp
from .search.vertex_cover import vertex_covers
from .theta.splitting import Splitting, step_cost

# Rounds. Three of them estimate the length of the search, and the first attempt ends with the last.
_FIRST_ROUND = 200_000
_EARLY_ROUND, _MIDDLE_ROUND, _LATE_ROUND = 2 * _FIRST_ROUND, 16 * _FIRST_ROUND, 128 * _FIRST_ROUND
_MINOR = 8  # Estimates, and a hopeless search beside a prover, get one part in this of a round.
_HEURISTIC = 200  # Times the root of a round: sets come early, so the heuristics' share falls.
_HOPELESS = 100  # A search of this many rounds has no end in sight, and the share stops falling.
_SETUP = 100  # Work for each entry of the graph, to find its communities or its clique rows.
_PASS = 10  # Work for each entry, to build a search or a partition.

_CLOSE_NODES, _CLOSE_SHARE = 2, 0.02  # Within either gap, the search for covers joins the walk.
_COVER_SHARE = 2  # It gets one part in this of a round.

_SEARCH_SIZE, _SEARCH_PAIRS = 4096, 32  # A bit for each pair: larger graphs need 1 edge in so many.
_GLANCE_SIZE, _GLANCE_WORK = 128, 300_000  # Small or dense graphs often end before a walk would.
_FAR_BETTER = 3  # Estimates are rough, so a newer order must promise a search this much shorter.

_PROVER_LEAD = 2  # A search that ends within so many rounds leaves a prover no time to pay.
_LOW_DEGREE, _LOW_ONE_IN = 5, 3  # Reductions chain where so many nodes have at most this degree.

_LP_LEAD = 4  # A search that ends within so many rounds does not need the LP.
_TIGHT = 0.15  # Branching closes the LP's gap only if it is within this share of the best set.
_LOOSE_PARTITION = 2.2  # A partition is seldom more times the best set when the LP is tight.
_PATIENCE = 100  # An LP that must be loose waits until it is this much cheaper.
_ENTRY_WORK, _FILL = 1000, 20  # An LP costs so much an entry, or entries / _FILL once it fills in.
_MILP_ROOT, _MILP_NODES = 400_000_000, 2000  # The root's cost, and nodes to make that worth while.
_MILP_SHARE, _MILP_PAUSE = 4, 8  # HiGHS cannot resume: a turn lasts, and awaits, so many rounds.

_THETA_SIZE = 1000  # Beyond this, one step overruns a time limit by too much.
_THETA_CHECK, _THETA_TURN = 2, 4  # A turn ends with a check worth so many steps, so it needs more.
_THETA_STEPS, _THETA_LEAD = 50, 20  # Theta needs so many steps, in one part in this of the search.
_THETA_TOL = 1e-3  # Closer bounds would seldom round down to another whole number.


class Component:
    """The methods that work on one bracket."""

    def __init__(self, bracket: Bracket) -> None:
        self.bracket = bracket
        self._graph, self._entries = bracket.graph, bracket.graph.indices.size
        self._round = _FIRST_ROUND
        self._searches: list[Search] = []  # The last is the one in use.
        self._search_work = math.inf  # Its estimated length.
        self._provers: list[BranchReduce] = []
        self._provers_lower = 0  # The best set that they know of.
        self._covers: CoverSearch | None = None
        self._lp: int | None = None
        self._milp_round = 0  # HiGHS's next turn comes no sooner than this round.
        self._theta: Splitting | None = None
        self._theta_done = False

    def sketch(self) -> None:
        """Find first bounds in a few passes over the edges, whatever the deadline."""
        self.bracket.offer(greedy_set(self._graph, self.bracket.best))
        self.bracket.cap(self._partition.count)

    def attempt(self) -> None:
        """Try the cheap methods for a short while. Most components end here."""
        bracket, graph = self.bracket, self._graph
        if graph.size <= _SEARCH_SIZE or graph.size**2 <= _SEARCH_PAIRS * graph.indices.size:
            self._searches.append(Search(graph, degeneracy_order(graph)))
        if graph.size <= _GLANCE_SIZE or graph.dense:
            self._search(_GLANCE_WORK + _PASS * graph.indices.size)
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
            if self._cover_is_due():
                self._search_covers(self._round // _COVER_SHARE)
            if self.bracket.active and self._milp_is_due():
                self._solve_milp()
            self._play_round()

    def _play_round(self) -> None:
        bracket, work = self.bracket, self._round
        self._round *= 2
        hopeless = self._search_work > _HOPELESS * max(work, _MILP_ROOT)
        share = work if hopeless and work > _LATE_ROUND else int(_HEURISTIC * math.sqrt(work))
        self._walk(share)
        # Theta's turn comes out of the partition's and the search's, so that no walk is delayed.
        lent = work // (2 * _MINOR if hopeless and self._proving else 2)
        if bracket.active and work > _LATE_ROUND and self._theta_is_due(share // 2 + lent):
            self._tighten_theta(share // 2 + lent)
        else:
            lent = 0
            self._repartition(0 if self._outdone else share // 2)
        if bracket.active and self._searches and work in (_EARLY_ROUND, _MIDDLE_ROUND, _LATE_ROUND):
            self._choose_search(work // _MINOR)
        if bracket.active and self._lp_is_due(work):
            self._solve_lp()
        if bracket.active and self._provers_are_due(work):
            self._start_provers()
        for prover in self._provers:
            self._advance(prover, work)
        self._search(max((work // _MINOR if hopeless and self._proving else work) - lent, 0))

    def _walk(self, work: int) -> None:
        bracket, before = self.bracket, self.bracket.lower
        for heat in LocalSearch.HEATS:
            for part in bracket.slices(work // len(LocalSearch.HEATS)):
                self._local_search.run(part, bracket.upper, heat)
                bracket.offer(self._local_search.best)
        if bracket.lower > before:  # The walk finds sets far faster than HiGHS, so let it go on.
            self._milp_round = max(self._milp_round, 2 * self._round)

    def _cover_is_due(self) -> bool:
        """Whether the upper bound is so close that it may be the set which falls short."""
        lower, upper = self.bracket.lower, self.bracket.upper
        close = upper - lower <= max(_CLOSE_NODES, _CLOSE_SHARE * lower)
        return close and _SETUP * self._entries <= self._round < self._search_work / _LP_LEAD

    def _search_covers(self, work: int) -> None:
        bracket, before = self.bracket, self.bracket.lower
        if self._covers is None or np.count_nonzero(~self._covers.best) < before:
            self._covers = vertex_covers(self._graph, bracket.best)
        for part in bracket.slices(work):
            self._covers.run(part)
            bracket.offer(~self._covers.best)
        if bracket.lower > before:
            self._milp_round = max(self._milp_round, 2 * self._round)

    def _repartition(self, work: int) -> None:
        for _ in range(work // self._partition.work):
            if not self.bracket.active:
                return
            self._partition.improve()
            self.bracket.cap(self._partition.count)

    def _choose_search(self, work: int) -> None:
        """Compare the order by degeneracy with the order by cliques, which suits planted graphs."""
        searches = [*self._searches, Search(self._graph, self._partition.order())]
        estimates = np.array([search.estimate(work, self.bracket.lower) for search in searches])
        chosen = int((estimates * _FAR_BETTER ** np.arange(len(searches))).argmin())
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
        if bracket.active and work > _PASS * self._entries + _MIDDLE_ROUND:
            bracket.cap(bracket.lower + Partition(subgraph(self._graph, search.open_nodes())).count)

    @property
    def _proving(self) -> bool:
        return any(not prover.finished for prover in self._provers)

    def _provers_are_due(self, work: int) -> bool:
        due = max(_MIDDLE_ROUND, _SETUP * self._entries) <= work < self._search_work / _PROVER_LEAD
        return due and self._provers_lower < self.bracket.lower and not self._graph.dense

    def _start_provers(self) -> None:
        """Start the provers that suit the shape, or start them anew from a better set."""
        graph, best = self._graph, self.bracket.best
        self._provers, self._provers_lower = [], self.bracket.lower
        if self._communities is not None:
            self._provers.append(Decomposition(graph, best, self._communities, _SEARCH_SIZE))
        if self._searches and _LOW_ONE_IN * (graph.degrees <= _LOW_DEGREE).sum() >= graph.size:
            self._provers.append(BranchReduce(graph, best))

    def _advance(self, prover: BranchReduce, work: int) -> None:
        for part in self.bracket.slices(work):
            if prover.finished:
                return
            prover.run(part)
            self._provers_lower = max(self._provers_lower, int(np.count_nonzero(prover.best)))
            self.bracket.offer(prover.best)
            self.bracket.cap(prover.upper)

    @property
    def _outdone(self) -> bool:
        """Whether theta has ended below the partition, which can then never catch up."""
        return self._theta_done and self.bracket.upper < self._partition.count

    @property
    def _theta_step(self) -> int:
        return step_cost(self._graph.size)

    def _theta_is_due(self, work: int) -> bool:
        long = self._search_work > _THETA_LEAD * _THETA_STEPS * self._theta_step
        fits = self._graph.size <= _THETA_SIZE and work >= _THETA_TURN * self._theta_step
        return long and fits and not self._theta_done

    def _tighten_theta(self, work: int) -> None:
        """Go on with theta until it cannot lower the bound, or has had its part of the search."""
        bracket = self.bracket
        theta = self._theta or Splitting(as_scipy(*self._graph).toarray() > 0.0, _THETA_TOL)
        most = self._search_work / _THETA_LEAD / self._theta_step
        with one_blas_thread:
            for left in reversed(range(work // self._theta_step - _THETA_CHECK)):
                theta.step()
                if not left or theta.steps >= most:
                    theta.check()
                bracket.cap(math.floor(theta.upper))
                self._theta_done = theta.finished or theta.lower >= bracket.upper
                self._theta_done |= theta.steps >= most
                if self._theta_done or not bracket.active:
                    break
        self._theta = None if self._theta_done else theta  # Its matrices are large.

    def _lp_is_due(self, work: int) -> bool:
        """Whether the LP is cheap beside the work so far. One that must be loose can wait."""
        if self._lp is not None or not _EARLY_ROUND <= work < self._search_work / _LP_LEAD:
            return False
        lower = self.bracket.lower
        patience = 1 if self._partition.count <= _LOOSE_PARTITION * lower else _PATIENCE
        if work < _SETUP * patience * self._entries or self._rows is None:
            return False
        if even_value(self._rows, self._graph.size) > (1 + _TIGHT) * lower:
            patience = _PATIENCE
        entries = self._rows.indices.size
        return work >= patience * entries * max(_ENTRY_WORK, entries // _FILL)

    def _solve_lp(self) -> None:
        if self._rows is not None:
            self._lp, _ = solve_lp(self._rows, self._ones, self.bracket.deadline)
            self.bracket.cap(self._lp)

    def _milp_is_due(self) -> bool:
        """Whether HiGHS should have a turn. It wins where the LP is tight and the search long."""
        if self._lp is None or self._round < self._milp_round:
            return False
        if self._proving and (self._round < _MILP_ROOT / 2 or self._lp > self.bracket.upper + 1):
            return False
        gap = self._lp - self.bracket.lower
        long = max(self._search_work, self._round) > _MILP_ROOT * (max(gap, 1) / 2) ** 2
        return not self._searches or (long and gap <= _TIGHT * self.bracket.lower)

    def _solve_milp(self) -> None:
        if self._rows is not None:
            node_work = _ENTRY_WORK * self._rows.indices.size
            nodes = max(_MILP_NODES, _MILP_SHARE * self._round // node_work)
            self._milp_round = max(_MILP_PAUSE * self._round, nodes * node_work)
            solve_milp(self._rows, self._ones, self.bracket, nodes, self.bracket.deadline)

    @property
    def _ones(self) -> Counters:
        return np.ones(self._graph.size, np.int64)

    @cached_property
    def _partition(self) -> Partition:
        return Partition(self._graph)

    @cached_property
    def _local_search(self) -> LocalSearch:
        return LocalSearch(self._graph, self.bracket.best)

    @cached_property
    def _communities(self) -> Indices | None:
        return loose_communities(self._graph, self.bracket.deadline)

    @cached_property
    def _rows(self) -> Adjacency | None:
        """The cliques of the model for HiGHS, or None if time ran out."""
        return clique_rows(self._graph, self.bracket.deadline)
