"""A proof by parts, for graphs made of communities.

However the nodes are split, alpha is at most the sum of the parts' alphas. So a set is a largest
one if it is largest within every part. A part where it is not has a *rival*: a larger set of its
own. If the rival clashes with nothing outside, the set improves. Otherwise a node that clashes
moves to the part that it clashes with, provided that this does not raise that part's alpha. If no
node can move, the two parts merge. Parts thus grow only as far as the proof needs.
"""

from collections import Counter
from collections.abc import Generator, Iterator

import numpy as np

from ...compiled.bits import Nodes
from ...core.arrays import Indices, Mask
from ..conflicts import Graph, members, subgraph
from ..reduce.reductions import Reduction
from .branch_reduce import BranchReduce, Subproblem


class Decomposition(BranchReduce):
    """Branch and reduce on parts of the graph, which start as the groups of ``label``.

    It ends when its bounds meet, or a part would need more than ``largest`` nodes.
    """

    def __init__(self, graph: Graph, start: Mask, label: Indices, largest: int) -> None:
        super().__init__(graph, start)
        self.label = label.copy()
        self._largest = largest
        self._alpha: list[int] = np.bincount(label).tolist()  # Sizes, until the parts are solved.
        self._rivals: dict[int, Nodes] = {}

    @property
    def splits(self) -> bool:
        """Whether two or more parts, given by ``label``, show that ``best`` is a largest set."""
        return self.upper == self.best.sum() and bool(np.ptp(self.label))

    def _prove(self) -> Subproblem:
        for part in range(len(self._alpha)):
            yield self._solve(part)
        while self._rivals:
            # Shrinking never raises this key, so nodes cannot move back and forth for ever.
            part = min(self._rivals, key=lambda part: (self._alpha[part], part))
            clashes = list(self._clashes(part))
            if not clashes:
                self.best[self.label == part] = False
                self.best[self._rivals.pop(part)] = True
                continue
            if not (yield from self._move_one(clashes)):
                other = Counter(other for _, other in clashes).most_common(1)[0][0]
                if not self._merge(part, other):
                    break
            yield self._solve(part)
        return None

    def _solve(self, part: int) -> Subproblem:
        """Find a part's alpha and its rival, if it has one."""
        nodes = members(self.label == part)
        held = int(np.count_nonzero(self.best[nodes]))
        found = yield self._among(nodes, held)
        self._rivals.pop(part, None)
        if found is not None:
            self._rivals[part] = nodes[found]
        alpha = held if found is None else self._rivals[part].size
        self.upper -= self._alpha[part] - alpha
        self._alpha[part] = alpha
        return None

    def _clashes(self, part: int) -> Iterator[tuple[int, int]]:
        """Yield each node of the rival with each other part where it has a neighbour in the set."""
        for v in self._rivals[part].tolist():
            around = self._graph.neighbours(v)
            for other in sorted(set(self.label[around[self.best[around]]].tolist()) - {part}):
                yield v, other

    def _move_one(self, clashes: list[tuple[int, int]]) -> Generator[Subproblem, Mask | None, bool]:
        for v, other in clashes:
            compatible = self.label == other
            compatible[self._graph.neighbours(v)] = False
            if (yield self._among(members(compatible), self._alpha[other] - 1)) is None:
                self.label[v] = other
                return True
        return False

    def _merge(self, part: int, other: int) -> bool:
        both = (self.label == part) | (self.label == other)
        if np.count_nonzero(both) > self._largest:
            return False
        self.label[both] = part
        self._alpha[part] += self._alpha[other]
        self._rivals.pop(other, None)
        return True

    def _among(self, nodes: Nodes, beat: int) -> Subproblem:
        self._work -= 2 * self._graph.size
        return self._reduced(Reduction(subgraph(self._graph, nodes)), beat)
