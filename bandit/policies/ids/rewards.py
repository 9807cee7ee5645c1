"""What the rewards so far say of their unit, their limits and the actions that have yet to pay."""

import math
from typing import Self

import numpy as np

from graphopt.exploration.monitors import (
    AT_HIGHEST,
    COUNT,
    HIGHEST,
    LEAST,
    MEAN,
    REPEATS,
    VARIANCE,
    summarise,
)
from graphopt.least_squares import KernelState

from ...arrays import Among, Floats, Integers, Mask
from ..rows import carried

_ENOUGH = 30  # The rewards after which their range is trusted.
_REACH = 10.0  # The fence lies this many ranges beyond the least and the highest reward.
_WILD = 100.0  # A reward that came before the fence is wild so many ranges beyond the others.
_SHORT_LAG = 16  # Rounds. Sorted over so few, rewards make no run that passes for a change.
_CORRELATED = 0.1  # A weaker correlation of lags and rewards hardly disturbs their order.
_UNKNOWN = -1e300  # The highest reward of an action whose rewards the policy was not shown.


class RewardSummary(KernelState):
    """The mean, variance and extremes of all rewards, which outlast a restart.

    Parameters
    ----------
    tried
        The actions of which the oracle had rewards beforehand. Each is unpaid until it pays.
    review
        Whether to look back at the first rewards, which no fence could stop, for a wild one.

    Attributes
    ----------
    spoilt
        Whether that review has found one.
    """

    def __init__(self, tried: Mask, review: bool) -> None:
        self._summary = np.zeros(7)
        self._extremes = np.full((2, tried.size), np.nan)
        self._extremes[1, tried] = _UNKNOWN
        self._lags = 0.0, 0.0, 0.0  # The sums of each reward's lag, its square, and lag x reward.
        self._ends: list[float] | None = [] if review else None  # The two least and two highest.
        self.spoilt = False

    @property
    def varied(self) -> bool:
        return self._summary.item(VARIANCE) > 0.0

    @property
    def scale(self) -> float:
        """The rewards' variance, or while all are equal their square."""
        return self._summary.item(VARIANCE) or self._summary.item(MEAN) ** 2

    @property
    def discrete(self) -> bool:
        """Whether a reward has been 0, or just what its action's least or highest was before."""
        return bool(self._summary[REPEATS])

    @property
    def at_highest(self) -> float:
        """How many actions have paid the highest reward, and at least 1."""
        return max(self._summary.item(AT_HIGHEST), 1.0)

    @property
    def ceiling(self) -> float:
        """The highest reward, if two actions have paid just that, as with clicks or ratings."""
        return self._summary.item(HIGHEST) if self.at_highest > 1 and self.varied else math.inf

    @property
    def sorted_by_delay(self) -> bool:
        """Whether a reward's lag tells its size, as when sales come at once and zeros at night."""
        lags, squares, products = self._lags
        if not lags:
            return False
        count, mean, variance = (self._summary.item(i) for i in (COUNT, MEAN, VARIANCE))
        spread = math.sqrt(max(squares - lags * lags / count, 0.0) * variance)
        # The correlation must be 3 sds from 0, and large enough to matter.
        return abs(products - lags * mean) > spread * max(3.0, _CORRELATED * math.sqrt(count))

    def fence(self, actions: Integers, rewards: Floats, lag: int) -> Self:
        """Clip wild rewards in place, and return the summary with them and their `Pending.lag`.

        An action whose rewards were all equal is not fenced, so a lottery's first prize passes,
        unless the other actions show that rewards have a ceiling.
        """
        after = object.__new__(type(self))
        after._summary, after._extremes = self._summary.copy(), self._extremes.copy()
        reach = _REACH if self._summary[COUNT] >= _ENOUGH else math.inf
        summarise(after._summary, after._extremes, actions, rewards, reach)
        after._lags = lags, squares, products = self._lags
        if lag > _SHORT_LAG:
            added = lag * rewards.size
            after._lags = lags + added, squares + lag * added, products + lag * float(rewards.sum())
        after._ends, after.spoilt = None, False
        if self._ends is not None:
            after._review(sorted(self._ends + rewards.tolist()))
        return after

    def has_new_unit(self, before: "RewardSummary") -> bool:
        """Whether the rewards have just begun to vary, or a large prize has dwarfed the rest."""
        if not before.varied:
            return self.varied
        return self._summary.item(COUNT) > _ENOUGH and self.scale > 4 * before.scale

    def unpaid(self, among: Among, leader: int, count: int) -> Mask:
        """Mark the actions that have been seen, but only with the least reward of any action.

        If the leader's ``count`` rewards are many and all equal, to have paid is to have beaten it.
        """
        level = self._summary.item(LEAST)
        if count >= _ENOUGH and self._extremes.item(0, leader) == self._extremes.item(1, leader):
            level = self._extremes.item(1, leader)
        marks: Mask = self._extremes[1, among] <= level
        return marks

    def reindex(self, sources: Integers) -> None:
        self._extremes = np.ascontiguousarray(carried(self._extremes, sources, np.nan))

    def _review(self, ends: list[float]) -> None:
        """Judge the least and the highest reward, as soon as the others have a range to trust."""
        if self._summary[COUNT] < _ENOUGH or ends[1] == ends[-2]:
            self._ends = ends[:2] + ends[2:][-2:]
        else:
            gap = max(ends[1] - ends[0], ends[-1] - ends[-2])
            self.spoilt = gap > _WILD * (ends[-2] - ends[1])
