"""Rounds of the weighted rules until they stop paying, and the way back to the original graph."""

import numpy as np

from ...compiled.bits import SLICE, Counters
from ...core.arrays import Mask
from ...core.deadline import Deadline
from ..conflicts import Graph, members, subgraph
from ..reduce.editable import WORK, Editable, remainder
from .rules import apply_rules
from .workspace import GAIN, Stage, replay, workspace

# Thrifty stages go first, since new edges stand in their way. The later ones may add nodes, in the
# hope that the rules then remove more.
STAGES = (Stage(-1, 1), Stage(0, 2), Stage(1, 4), Stage(2, 8), Stage(4, 8), Stage(8, 8))
_WORTHWHILE = 0.01  # A round passes over the whole graph, so it must remove this share to repeat.
_CROWDED = 16  # Above this mean degree, a stage that does not pay is the last.
_BUDGET = 400  # Work for each entry of the graph, in a round that need not end by itself.


class Reduction:
    """A ``graph`` with positive ``weights``, whose optimum is the original's less ``gain``."""

    def __init__(self, graph: Graph, weights: Counters) -> None:
        self._useful = weights > 0
        self.graph = graph if self._useful.all() else subgraph(graph, members(self._useful))
        self.weights = weights[self._useful]
        self.gain = 0
        self._rounds: list[tuple[Editable, int]] = []  # With the size of the graph before it.

    def exhaust(self, deadline: Deadline) -> None:
        """Go through the stages, each for as long as it shrinks the graph."""
        for stage in STAGES:
            size = self.graph.size
            while self.graph.size and not deadline.passed:
                target = self.graph.size * (1 - _WORTHWHILE)
                self.apply(stage, deadline)
                if self.graph.size >= target:
                    break
            paid = self.graph.size < size * (1 - _WORTHWHILE)
            if not paid and self.graph.indices.size > _CROWDED * size:
                return

    def apply(self, stage: Stage, deadline: Deadline) -> None:
        """Examine each node, and again whenever it changes. Keep the outcome if it is smaller."""
        g, s = workspace(self.graph, self.weights, stage)
        budget = SLICE + _BUDGET * self.graph.indices.size
        work = self.graph.indices.size if self.graph.dense else SLICE
        while apply_rules(g, s, min(work, SLICE)) and not deadline.passed:
            # Examining every node of a dense graph takes cubic time, so a few must pay first.
            idle = self.graph.dense and g.alive[: self.graph.size].all()
            if idle or (stage.extra > 0 and g.counters[WORK] > budget):
                break
        if np.count_nonzero(g.alive) < self.graph.size:
            self._rounds.append((g, self.graph.size))
            self.graph, self.weights = remainder(g), s.weights[g.alive]
            self.gain += int(s.counters[GAIN])

    def lift(self, chosen: Mask) -> Mask:
        """Turn an independent set of ``graph`` into one of the original with ``gain`` more."""
        for g, size in reversed(self._rounds):
            lifted = np.zeros_like(g.alive)
            lifted[g.alive] = chosen
            replay(g, lifted)
            chosen = lifted[:size]
        lifted = self._useful.copy()
        lifted[self._useful] = chosen
        return lifted
