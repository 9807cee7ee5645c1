"""Closing an integer problem's gap: the local search, then HiGHS, then the local search again."""

import math
from abc import ABC, abstractmethod

from ..compiled.bits import SLICE
from ..core.arrays import Mask
from ..core.deadline import Deadline
from ..covering import CoverSearch
from .problem import TOLERANCE, Covering

# HiGHS's time grows steeply with the gap, counted in members. Past this one it seldom finishes.
_WIDE_GAP = 10.0
# So the search before it gets this work for each entry, times the gap squared, up to a limit.
_WORK_PER_ENTRY, _MAX_WORK_PER_ENTRY = 60, 6000


class Search(ABC):
    """The ``best`` set of a 0/1 problem so far, its ``value``, and a ``bound`` on the optimum."""

    best: Mask
    value: float
    bound: float

    def __init__(self, problem: Covering, deadline: Deadline) -> None:
        self.problem, self.deadline = problem, deadline

    @property
    @abstractmethod
    def closed(self) -> bool:
        """Whether the bound proves the set optimal."""

    @abstractmethod
    def offer(self, chosen: Mask) -> None:
        """Keep a set, once it is made feasible, if it is the best yet."""

    @abstractmethod
    def local_search(self) -> tuple[CoverSearch, Mask]:
        """Start a search from the best set, and mark the actions among which it runs."""

    @abstractmethod
    def branch(self, deadline: Deadline) -> None:
        """Tighten the set and the bound with HiGHS, if it can get anywhere in time."""

    def finish(self) -> None:
        if self.closed or self.deadline.passed:
            return
        walk = self.local_search()
        self._improve(*walk, patient=False)
        if not self.closed:
            share = 0.5 if self._gap() > _WIDE_GAP else 1.0
            self.branch(Deadline(share * self.deadline.remaining))
        # The margin on HiGHS's bound leaves a sliver of a gap, which no search would close.
        is_open = abs(self.value - self.bound) > TOLERANCE / 2 * self.value
        if is_open and self.deadline.remaining < math.inf:
            self._improve(*walk, patient=True)

    def _gap(self) -> float:
        return abs(self.value - self.bound) / (self.value or 1.0) * int(self.best.sum())

    def _improve(self, walk: CoverSearch, among: Mask, patient: bool) -> None:
        """Search until the time is up or, unless patient, until it is HiGHS's turn."""
        entries, found, work = self.problem.reveals.data.size, among.copy(), 0
        while not (self.closed or self.deadline.passed):
            allowed = entries * min(_WORK_PER_ENTRY * self._gap() ** 2, _MAX_WORK_PER_ENTRY)
            if work >= allowed and not patient:
                return
            amount = min(work // 4 + 10 * entries, 2 * SLICE)
            walk.run(amount)
            work += amount
            found[among] = walk.best
            self.offer(found)
