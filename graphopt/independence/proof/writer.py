"""Writing a proof: the reductions, and then for each component cliques, a tree or its parts.

The portfolio finds each component's best set by any means. Only methods that leave a trace then
prove that none is larger. They take turns, each twice as long as the last.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ...compiled.bits import SLICE, Nodes
from ...core.arrays import Indices, Mask
from ...core.deadline import Deadline
from ..cliques import Partition
from ..conflicts import Graph, components, members, subgraph
from ..reduce.reductions import Reduction
from ..search.branch_bound import Search, degeneracy_order
from ..search.communities import loose_communities
from ..search.decomposition import Decomposition
from .checker import MOST_TREE_NODES
from .trace import Step, TracedReduction
from .tree import Tree

MOST_BYTES = 100_000_000  # Of all trees together. The other steps are in proportion to the graph.

# Return an independent set of what a reduction leaves, and whether it is known to be a largest.
Solver: TypeAlias = Callable[[Reduction, Deadline], tuple[Mask, bool]]

_FIRST_ROUND, _PARTS_ROUND = 200_000, 6_400_000  # A short tree is simpler than parts.
_MINOR = 8  # Cliques and estimates get one part in this of a round.
# The share of the time left for a proof that the set is largest, if it is known to be and if not.
# The rest is for a weaker bound.
_LIKELY, _UNLIKELY = 0.75, 0.1


class Writer:
    """The ``steps`` so far, the ``bound`` that they prove, and whether a tree was ``too_long``.

    ``solver`` is for the parts of a component.
    """

    def __init__(self, solver: Solver, deadline: Deadline) -> None:
        self.steps: list[Step] = []
        self.bound, self.too_long = 0, False
        self._solver, self._deadline, self._room = solver, deadline, MOST_BYTES

    def prove(self, graph: Graph, names: Nodes, solver: Solver) -> Mask:
        """Add the steps for a graph whose node v goes by ``names[v]``, and return its best set."""
        reduction = TracedReduction(graph, names)
        reduction.exhaust(self._deadline)
        self.steps += reduction.steps
        self.bound += reduction.gain
        chosen, largest = solver(reduction, Deadline(self._deadline.remaining / 2))
        left = np.ones(chosen.size, np.bool_)
        if chosen.size:
            for nodes, part in components(reduction.graph):
                if self._deadline.passed:
                    break
                component = _Component(part, reduction.names[nodes], chosen[nodes])
                self._prove_component(component, _LIKELY if largest else _UNLIKELY)
                left[nodes] = False
        if left.any():
            rest = subgraph(reduction.graph, members(left))
            self._add_cliques(Partition(rest), reduction.names[left])
        return reduction.lift(chosen)

    def _prove_component(self, component: "_Component", share: float) -> None:
        found = self._race(component, Deadline(share * self._deadline.remaining))
        if found is None:
            found = self._best_tree(component)
        if isinstance(found, Tree):
            nodes = component.names[found.order].tolist()
            self.steps.append(("tree", found.bound, found.text(), *nodes))
            self.bound += found.bound
            self._room -= found.size
        elif isinstance(found, Decomposition):
            self._prove_parts(component, found.label)
        else:
            self._add_cliques(component.partition, component.names)

    def _add_cliques(self, partition: Partition, names: Nodes) -> None:
        self.steps += [("clique", *names[each].tolist()) for each in partition.cliques()]
        self.bound += partition.count

    def _race(
        self, component: "_Component", deadline: Deadline
    ) -> Tree | Decomposition | Partition | None:
        """Return the first method to show that the best set is largest, if one does."""
        tree, work = None, _FIRST_ROUND
        while component.partition.count > component.size and not deadline.passed:
            component.repartition(work // _MINOR, deadline)
            if component.fits_a_tree:
                if _FIRST_ROUND <= work // _MINOR <= SLICE:
                    component.reorder(work // _MINOR)
                if tree is None or tree.order is not component.order:
                    tree = Tree(component.graph, component.order, component.size)
                if self._grow(tree, work, deadline):
                    return tree
            parts = component.parts if work >= _PARTS_ROUND or tree is None else None
            for _ in _slices(work, deadline):
                if parts is None or parts.finished:
                    break
                parts.run(SLICE)
            if parts is not None and parts.finished and parts.splits:
                return parts
            stuck = tree is None or tree.refuted or tree.size > self._room
            if stuck and work > component.patience and (parts is None or parts.finished):
                self.too_long |= tree is None or not tree.refuted
                break
            work *= 2
        return component.partition if component.partition.count == component.size else None

    def _best_tree(self, component: "_Component") -> Tree | None:
        """Lower the partition's bound by one after another, for as long as a tree can be had."""
        best = None
        if component.fits_a_tree:
            for bound in range(component.partition.count - 1, component.size - 1, -1):
                if self._deadline.passed:
                    break
                tree = Tree(component.graph, component.order, bound)
                if not self._grow(tree, 2**60, self._deadline):
                    break
                best = tree
        return best

    def _grow(self, tree: Tree, work: int, deadline: Deadline) -> bool:
        """Give a tree a turn, and say whether it has ended within the room that is left."""
        for part in _slices(work, deadline):
            if tree.finished or tree.refuted or tree.size > self._room:
                break
            tree.run(part)
        return tree.finished and tree.size <= self._room

    def _prove_parts(self, component: "_Component", label: Indices) -> None:
        """Cut every edge between two parts, which leaves each to be proved alone."""
        graph, names = component.graph, component.names
        tails = np.arange(graph.size).repeat(graph.degrees)
        inside = label[tails] == label[graph.indices]
        across = ~inside & (tails < graph.indices)
        ends = names[tails[across]].tolist(), names[graph.indices[across]].tolist()
        self.steps += [("cut", u, v) for u, v in zip(*ends, strict=True)]
        indptr = np.append(0, inside.cumsum())[graph.indptr].astype(np.uint32)
        self.prove(Graph(indptr, graph.indices[inside]), names, self._solver)


class _Component:
    """A connected graph, its best set and that set's ``size``, and what the methods need of it."""

    def __init__(self, graph: Graph, names: Nodes, best: Mask) -> None:
        self.graph, self.names, self.size = graph, names, int(best.sum())
        self.partition, self.fits_a_tree = Partition(graph), graph.size <= MOST_TREE_NODES
        self.patience = 100 * _MINOR * self.partition.work  # The round of a hundred passes.
        self._best = best

    def repartition(self, work: int, deadline: Deadline) -> None:
        for _ in range(work // self.partition.work):
            if deadline.passed or self.partition.count == self.size:
                return
            self.partition.improve()

    @cached_property
    def order(self) -> Nodes:
        return degeneracy_order(self.graph)

    def reorder(self, work: int) -> None:
        """Go over to the order by cliques, if that promises a far smaller tree."""
        orders = self.order, self.partition.order()
        old, new = (Search(self.graph, each).estimate(work, self.size) for each in orders)
        self.order = orders[3 * new < old]

    @cached_property
    def parts(self) -> Decomposition | None:
        label = None if self.graph.dense else loose_communities(self.graph, Deadline(None))
        if label is None:
            return None
        return Decomposition(self.graph, self._best, label, MOST_TREE_NODES)


def _slices(work: int, deadline: Deadline) -> Iterator[int]:
    for left in range(work, 0, -SLICE):
        if deadline.passed:
            return
        yield min(left, SLICE)
