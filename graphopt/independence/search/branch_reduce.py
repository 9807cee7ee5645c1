"""Branch and reduce, for graphs so sparse that each decision sets off a chain of reductions.

A subproblem is a generator that yields the subproblems it needs, and is sent their answers. They
wait on a list, not on Python's stack, so the search can go to any depth and can pause.
"""

from collections.abc import Generator
from typing import TypeAlias

import numpy as np

from ...core.arrays import Mask
from ...core.deadline import Deadline
from ..conflicts import Graph, components
from ..reduce.reductions import Reduction
from .branch_bound import Search, degeneracy_order
from .local_search import LocalSearch

# The answer is a largest set, or None if no set has more than the size to beat.
Subproblem: TypeAlias = "Generator[Subproblem, Mask | None, Mask | None]"

# The bitset search has this long to finish a subproblem before it is split.
_LEAF_WORK = 300_000
_NEVER = Deadline(None)


class BranchReduce:
    """An attempt to improve on the independent set ``start``, or to prove that nothing can.

    Between runs, ``best`` is the largest set known and ``upper`` is a bound on alpha.
    """

    def __init__(self, graph: Graph, start: Mask) -> None:
        self.best = start.copy()
        self.upper = graph.size
        self._graph = graph
        self._work = 0
        self._waiting = [self._prove()]
        self._answer: Mask | None = None

    @property
    def finished(self) -> bool:
        return not self._waiting

    def run(self, work: int) -> None:
        """Go on for about so much ``work``."""
        self._work += work
        while self._waiting and self._work > 0:
            try:
                self._waiting.append(self._waiting[-1].send(self._answer))
                self._answer = None
            except StopIteration as solved:
                self._waiting.pop()
                self._answer = solved.value

    def _prove(self) -> Subproblem:
        found = yield self._connected(self._graph, int(self.best.sum()))
        self.best = self.best if found is None else found
        self.upper = int(self.best.sum())
        return None

    def _connected(self, graph: Graph, beat: int) -> Subproblem:
        """Search briefly, and failing that, try the busiest node out of the set and then in it."""
        best, finished = self._search_briefly(graph, beat)
        if finished:
            return best
        degrees = graph.degrees.astype(np.int64)
        around = np.add.reduceat(degrees.take(graph.indices), graph.indptr[:-1])
        nothing = np.zeros(graph.size, np.bool_)
        pivot = np.arange(graph.size) == ((degrees << 32) + around).argmax()
        for taken, dropped in (nothing, pivot), (pivot, nothing):
            reduction = Reduction(graph)
            reduction.decide(taken, dropped)
            found = yield self._reduced(reduction, beat if best is None else int(best.sum()))
            best = best if found is None else found
        return best

    def _reduced(self, reduction: Reduction, beat: int) -> Subproblem:
        """Solve each component exactly but the largest, which only has to make up the rest."""
        self._work -= 100_000 + 50 * reduction.graph.indices.size
        reduction.exhaust(_NEVER)
        if reduction.upper <= beat:
            return None
        chosen = np.zeros(reduction.graph.size, np.bool_)
        beat -= reduction.gain
        parts = list(components(reduction.graph)) if chosen.size else []
        for nodes, part in parts:
            found = yield self._connected(part, max(beat, 0) if part is parts[-1][1] else 0)
            if found is None:
                return None
            chosen[nodes] = found
            beat -= int(found.sum())
        return reduction.lift(chosen) if beat < 0 else None

    def _search_briefly(self, graph: Graph, beat: int) -> tuple[Mask | None, bool]:
        """Return the best set found above ``beat``, and whether there is no better one."""
        best = np.zeros(graph.size, np.bool_)
        if beat == 0:
            walk = LocalSearch(graph, best)
            walk.run(50 * graph.indices.size, graph.size)
            best = walk.best
        search = Search(graph, degeneracy_order(graph))
        search.run(_LEAF_WORK + 100 * graph.indices.size, max(beat, int(best.sum())))
        self._work -= search.work + graph.size**2 // 2
        best = max(best, search.best, key=np.count_nonzero)
        return best if best.sum() > beat else None, search.finished
