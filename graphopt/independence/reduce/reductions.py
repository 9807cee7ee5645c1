"""Rounds of reductions until none applies, and the way back to the original graph."""

from collections.abc import Callable

import numpy as np

from ...compiled.bits import SLICE, Nodes
from ...core.arrays import Mask
from ...core.deadline import Deadline
from ..conflicts import Graph, members, subgraph
from .crown import crown
from .editable import LOGGED, Editable, editable, lifter, remainder
from .rules import Marks, Rule, apply_rules, marks

_NO_NODES = np.empty(0, np.uint32)
# Each round passes over the whole graph, so one that removes less than this share is the last.
_WORTHWHILE = 0.002
# Up to this size a search is quicker than the LP.
_SMALL = 64


class Reduction:
    """A graph, shrunk so that alpha(original) = ``gain`` + alpha(``graph``).

    ``upper`` is a bound on alpha(original).
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.gain = 0
        self.upper = graph.size
        self._lifts: list[Callable[[Mask], Mask]] = []

    def exhaust(self, deadline: Deadline) -> None:
        """Apply every rule until they stop paying or time runs out."""
        while self.graph.size and not deadline.passed:
            target = self.graph.size * (1 - _WORTHWHILE)
            self.apply_local(Rule.ALL, deadline)
            if self.graph.size >= max(target, _SMALL) and not self.graph.dense:
                self.apply_crown(deadline)
            if self.graph.size >= target:
                break

    def apply_local(self, rules: Rule, deadline: Deadline) -> None:
        """Examine each node, and again whenever it changes."""
        g, scratch = self.edit(), marks(self.graph.size)
        if self.graph.dense:  # Examining every node can take cubic time, so try a few first.
            apply_rules(g, scratch, int(rules), _NO_NODES, min(self.graph.indices.size, SLICE))
            if g.alive.all():
                return
        _settle(g, scratch, rules, _NO_NODES, deadline)
        if not g.alive.all():
            self.keep_edits(g)

    def edit(self) -> Editable:
        return editable(self.graph)

    def keep_edits(self, g: Editable) -> None:
        self._shrink(remainder(g), int(g.counters[LOGGED]), lifter(g))

    def apply_crown(self, deadline: Deadline) -> None:
        """Take the nodes that the LP decides."""
        taken, bound = crown(self.graph, deadline)
        self.upper = min(self.upper, self.gain + bound)
        if taken.any():
            self.take_crown(taken)

    def take_crown(self, taken: Mask) -> None:
        self.decide(taken, np.zeros_like(taken))

    def decide(self, taken: Mask, dropped: Mask) -> None:
        """Put the independent set ``taken`` in the answer, and keep ``dropped`` out of it."""
        kept = ~(taken | dropped)
        kept[self.graph.indices[taken.repeat(self.graph.degrees)]] = False

        def lift(chosen: Mask) -> Mask:
            lifted = taken.copy()
            lifted[kept] = chosen
            return lifted

        self._shrink(subgraph(self.graph, members(kept)), int(np.count_nonzero(taken)), lift)

    def lift(self, chosen: Mask) -> Mask:
        """Turn an independent set of ``graph`` into one of the original with ``gain`` more."""
        for lift in reversed(self._lifts):
            chosen = lift(chosen)
        return chosen

    def _shrink(self, graph: Graph, gain: int, lift: Callable[[Mask], Mask]) -> None:
        self.graph = graph
        self.gain += gain
        self._lifts.append(lift)


def peeled_set(graph: Graph, deadline: Deadline) -> Mask:
    """Find a large set by reducing, and giving up nodes of high degree whenever that is stuck.

    This is the reducing-peeling of Chang, Li and Zhang. The set need not be maximal.
    """
    g, scratch = editable(graph), marks(graph.size)
    while (nodes := members(g.alive)).size and not deadline.passed:
        doomed = nodes[g.degree.take(nodes).argsort(kind="stable")[-1 - nodes.size // 100 :]]
        _settle(g, scratch, Rule.ALL, doomed, deadline)
    return lifter(g)(np.zeros(nodes.size, np.bool_))


def _settle(g: Editable, scratch: Marks, rules: Rule, doomed: Nodes, deadline: Deadline) -> None:
    left = doomed.size
    while left >= 0 and not deadline.passed:
        left = apply_rules(g, scratch, int(rules), doomed[:left], SLICE)
