"""What is known about one component, which every method reads and tightens."""

from collections.abc import Callable, Iterator

import numpy as np

from ..compiled.bits import SLICE
from ..core.arrays import Mask
from ..core.deadline import Deadline
from .conflicts import Graph


class Bracket:
    """A graph with the ``best`` set found in it, of size ``lower``, and a bound ``upper`` on alpha.

    ``on_change`` is told by how much the two bounds have moved.
    """

    def __init__(
        self, graph: Graph, deadline: Deadline, on_change: Callable[[int, int], None]
    ) -> None:
        self.graph = graph
        self.deadline = deadline
        self.best = np.zeros(graph.size, np.bool_)
        self.lower, self.upper = 0, graph.size
        self._on_change = on_change

    @property
    def active(self) -> bool:
        """Whether there is both a gap to close and time to close it."""
        return self.lower < self.upper and not self.deadline.passed

    def slices(self, work: int) -> Iterator[int]:
        """Hand out ``work`` a slice at a time, for as long as the bracket is active."""
        for left in range(work, 0, -SLICE):
            if not self.active:
                return
            yield min(left, SLICE)

    def value(self, chosen: Mask) -> int:
        return int(np.count_nonzero(chosen))

    def offer(self, chosen: Mask) -> None:
        """Keep an independent set if it is the largest yet."""
        gain = self.value(chosen) - self.lower
        if gain > 0:
            self.best = chosen.copy()
            self.lower += gain
            self._on_change(gain, 0)

    def cap(self, upper: int) -> None:
        """Keep an upper bound if it is the lowest yet."""
        change = upper - self.upper
        if change < 0:
            self.upper = upper
            self._on_change(0, change)
